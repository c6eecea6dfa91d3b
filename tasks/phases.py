"""Phases: reading their types from their signatures, and their arguments as stored."""

import inspect
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, get_type_hints

from attrs import field, frozen

from perdure.storage.codec import Codec, codec_for
from perdure.storage.codec.annotations import annotations_of, signature_of
from perdure.storage.codec.json_text import dump, load
from perdure.storage.errors import DefinitionError, InvalidValue
from perdure.storage.settings import Settings

FIRST_PHASE = "start"


@frozen(kw_only=True)
class Checkpoint:
    """A phase and its arguments: where a task goes on from."""

    phase: str
    args: Mapping[str, Any]
    # The name of the task whose phase it is.
    _internals: str | None = field(default=None, eq=False, repr=False, alias="task_name")


class UndefinedName(DefinitionError):
    """An annotation names something that is not defined, or not yet."""


class Annotations:
    """A function's parameters, whose annotations may name classes defined further down."""

    def __init__(
        self, function: Callable[..., Any], label: str, *, may_be_plain: bool = False
    ) -> None:
        plain = inspect.isroutine(function) and not (
            inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function)
        )
        if not (inspect.iscoroutinefunction(function) or (may_be_plain and plain)):
            raise DefinitionError(f"{label} must be an `async def` function.")
        self.parameters = list(signature_of(function).parameters.values())
        self._function = function
        self._label = label
        self._locals = _defining_locals(function)
        if any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in self.parameters):
            raise DefinitionError(f"{label} takes *args or **kwargs. Name each parameter.")
        if not self.parameters or self.parameters[0].kind == inspect.Parameter.KEYWORD_ONLY:
            raise DefinitionError(
                f"{label} takes no runtime. Begin a phase with `rt: Runtime[I, R]`, and a"
                " function with `ctx: Context` or `tx: Tx`."
            )

    def type_of(self, name: str) -> Any:
        """One annotation at a time, so that one which we never read cannot get in the way."""
        annotation = annotations_of(self._function).get(name, Any)
        holder = type("Holder", (), {"__annotations__": {name: annotation}})
        # Only the arguments of `Runtime[I, R]` are read, so a tuple can stand in for its name.
        names = {"Runtime": tuple, **inspect.unwrap(self._function).__globals__, **self._locals}
        try:
            return get_type_hints(holder, names, {}, include_extras=True)[name]
        except NameError as error:
            raise UndefinedName(
                f"The annotation of `{name}` in {self._label} cannot be read: {error}. perdure"
                " reads it at run time, so import that name outside `if TYPE_CHECKING`."
            ) from None

        except (SyntaxError, TypeError, AttributeError) as error:
            raise DefinitionError(
                f"The annotation of `{name}` in {self._label} is not a type: {error}. Fix it."
            ) from None

    def codec_of(self, annotation: Any, what: str) -> Codec[Any]:
        try:
            return codec_for(annotation)
        except DefinitionError as error:
            raise DefinitionError(f"{self._label} cannot store {what}. {error}") from None


def _defining_locals(function: Callable[..., Any]) -> dict[str, Any]:
    """Under `from __future__ import annotations`, a nested function's types are only there."""
    if "<locals>" not in getattr(function, "__qualname__", "") or not any(
        isinstance(annotation, str) for annotation in annotations_of(function).values()
    ):
        return {}
    frame: Any = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__name__", "").startswith("perdure."):
        frame = frame.f_back
    return {} if frame is None else dict(frame.f_locals)


class Phase:
    def __init__(
        self,
        task_name: str,
        name: str,
        function: Callable[..., Any],
        *,
        takes_input: bool = False,
        may_be_plain: bool = False,
    ) -> None:
        self.name = name
        self.function = function
        self.label = f"Function {task_name}" if takes_input else f"Phase `{name}` of {task_name}"
        self.annotations = Annotations(function, self.label, may_be_plain=may_be_plain)
        self._task_name = task_name
        self._signature = inspect.Signature(self.annotations.parameters[1 + takes_input :])
        self._names = tuple(self._signature.parameters)
        kinds = {parameter.kind for parameter in self._signature.parameters.values()}
        self._all_positional = inspect.Parameter.KEYWORD_ONLY not in kinds
        if inspect.Parameter.POSITIONAL_ONLY in kinds:
            raise DefinitionError(
                f"{self.label} has a positional-only argument, but arguments are stored by name."
                " Remove the `/`."
            )

    @cached_property
    def codecs(self) -> dict[str, Codec[Any]]:
        return {
            name: self.annotations.codec_of(
                self.annotations.type_of(name), f"its argument `{name}`"
            )
            for name in self._signature.parameters
        }

    def checkpoint(self, /, *args: Any, **kwargs: Any) -> Checkpoint:
        # The two ways in which every step binds them, where `bind` would cost a tenth of the step.
        if not args and tuple(kwargs) == self._names:
            return Checkpoint(phase=self.name, args=kwargs, task_name=self._task_name)
        if not kwargs and len(args) == len(self._names) and self._all_positional:
            return self.checkpoint(**dict(zip(self._names, args, strict=True)))
        try:
            bound = self._signature.bind(*args, **kwargs)
        except TypeError as error:
            raise InvalidValue(
                f"{self.label} cannot take these arguments: {error}. Pass its parameters after"
                " the runtime, and not the runtime itself."
            ) from None
        bound.apply_defaults()
        return Checkpoint(phase=self.name, args=bound.arguments, task_name=self._task_name)

    def _what(self, name: str) -> str:
        return f"the argument `{name}` of {self._task_name}'s phase `{self.name}`"

    def encode(self, args: Mapping[str, Any], settings: Settings) -> str:
        data = {
            name: self.codecs[name].to_json(value, self._what(name), settings)
            for name, value in self.checkpoint(**args).args.items()
        }
        what = f"the checkpoint `{self.name}` of {self._task_name}"
        return dump(data, limit=settings.max_value_bytes, what=what)

    def decode(self, text: str, settings: Settings, *, will_store: bool = False) -> Checkpoint:
        """Raises Unpinned for a new field's random default, unless the caller `will_store` it."""
        args = load(text)
        for name, data in args.items():
            # An unknown name goes through, for `checkpoint` to report.
            if (codec := self.codecs.get(name)) and will_store:
                args[name] = codec.pin(dump(data), self._what(name), settings)[0]
            elif codec:
                args[name] = codec.from_json(data, self._what(name), settings)
        return self.checkpoint(**args)
