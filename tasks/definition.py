"""Defining tasks: `task`, its phases, its abort handler, its migration and its retry policy."""

from __future__ import annotations

import functools
import random
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from inspect import Parameter, iscoroutinefunction
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Concatenate,
    Generic,
    Literal,
    ParamSpec,
    TypeVar,
    get_args,
)

from attrs import field, frozen

from perdure.storage.codec import Codec
from perdure.storage.codec.json_text import Json
from perdure.storage.errors import DefinitionError
from perdure.storage.names import check_name
from perdure.storage.settings import check_choice, check_number, check_version
from perdure.tasks.phases import FIRST_PHASE, Annotations, Checkpoint, Phase, UndefinedName

if TYPE_CHECKING:
    from perdure._runtime.runtime import Runtime

I = TypeVar("I")
R = TypeVar("R")
P = ParamSpec("P")

_A_CENTURY = 100 * 365 * 86_400


@frozen(kw_only=True)
class StoredTask:
    """A task as it is stored, in plain JSON. A migration gets one and returns one."""

    version: int
    input: Json
    phase: str
    args: dict[str, Json]


@frozen
class Retry:
    """Rerun the last checkpoint after an error, up to `attempts` runs in all."""

    attempts: int = 3
    delay: float = field(default=1, kw_only=True)
    factor: float = field(default=2, kw_only=True)
    max_delay: float = field(default=60, kw_only=True)
    on: tuple[type[Exception], ...] = field(default=(Exception,), kw_only=True)

    def __attrs_post_init__(self) -> None:
        check_number(self.attempts, "Retry's `attempts`", least=1, most=2**31 - 1, whole=True)
        check_number(self.delay, "Retry's `delay`", least=0, most=_A_CENTURY)
        check_number(self.factor, "Retry's `factor`", least=1)
        check_number(self.max_delay, "Retry's `max_delay`", least=0, most=_A_CENTURY)
        kinds = self.on if isinstance(self.on, tuple) else (self.on,)
        if not all(isinstance(kind, type) and issubclass(kind, Exception) for kind in kinds):
            raise DefinitionError(
                f"Retry's `on` is {self.on!r}. Give a tuple of exception classes."
            )


def backoff(retry: Retry | None, attempt: int, error: BaseException) -> float | None:
    """How long to wait after this attempt failed, or None if there is to be no other."""
    if retry is None or attempt >= retry.attempts or not isinstance(error, retry.on):
        return None
    if not retry.delay:
        return 0
    try:
        delay = min(retry.delay * float(retry.factor) ** (attempt - 1), retry.max_delay)
    except OverflowError:
        delay = retry.max_delay
    return min(delay * random.uniform(0.8, 1.2), retry.max_delay)


@frozen
class Options:
    retry: Retry | None = None
    timeout: float | None = None
    unsafe: bool = False
    effects: bool = False


def check_options(
    name: str,
    version: int,
    retry: Retry | None = None,
    timeout: float | None = None,
    replay: str = "safe",
) -> None:
    if callable(name):
        raise DefinitionError('A task needs a name, which is stored. Write @task("app.name").')
    check_name(name, "a task's name")
    check_version(version, f"The version of task {name}")
    if retry is not None and not isinstance(retry, Retry):
        raise DefinitionError(f"`retry` of task {name} is {retry!r}. Write retry=Retry(attempts).")
    if timeout is not None:
        check_number(timeout, f"The timeout of task {name}", least=0.001)
    check_choice(replay, f"`replay` of task {name}", ("safe", "unsafe"))


class Task(Generic[I, R]):
    """A kind of task. Make one with `@task`, and list it in `Harness.open(tasks=…)` to run it."""

    _form: ClassVar[Literal["phases", "durable", "transaction"]] = "phases"

    def __init__(
        self,
        name: str,
        first: Callable[..., Awaitable[Any]],
        *,
        version: int = 1,
        retry: Retry | None = None,
        timeout: float | None = None,
        replay: Literal["safe", "unsafe"] = "safe",
        effects: bool = False,
    ) -> None:
        """What `@task` does. A subclass calls it with its first phase."""
        check_options(name, version, retry, timeout, replay)
        options, form = Options(retry, timeout, replay == "unsafe", bool(effects)), self._form
        self.name = name
        self.version = version
        self.requires: Sequence[Task[Any, Any]] = ()
        self._options = options
        self._phases = {FIRST_PHASE: Phase(name, FIRST_PHASE, first, takes_input=form != "phases")}
        self._abort_handler: Callable[..., Awaitable[None]] | None = None
        self._migration: Callable[[StoredTask], StoredTask] | None = None
        parameters = self._phases[FIRST_PHASE].annotations.parameters
        if form != "phases" and (
            len(parameters) != 2 or parameters[1].kind == Parameter.KEYWORD_ONLY
        ):
            first_parameter = "ctx" if form == "durable" else "tx"
            raise DefinitionError(
                f"Function {name} must take exactly ({first_parameter}, input). Put several values"
                " into one class, or annotate the input as None."
            )
        if form == "phases" and len(parameters) > 1:
            raise DefinitionError(
                f"The first phase of {name} takes only the runtime. Read its input from `rt.input`."
            )
        with suppress(UndefinedName):
            self._check_types()
        newest_definitions[name, version] = self

    def __repr__(self) -> str:
        return f"Task({self.name!r}, version={self.version})"

    def phase(
        self, fn: Callable[Concatenate[Runtime[I, R], P], Awaitable[None]]
    ) -> Callable[P, Checkpoint]:
        """Add a phase. Calling what this returns builds a checkpoint, and does not run it."""
        if self._form != "phases":
            raise DefinitionError(f"{self.name} is one function. For phases, define it with @task.")
        phase = Phase(self.name, getattr(fn, "__name__", "?"), fn)
        if phase.name in self._phases:
            raise DefinitionError(
                f"Task {self.name} has a phase named `{phase.name}` already. Phases are stored by"
                " their function's name, so rename this one."
            )
        with suppress(UndefinedName):
            phase.codecs  # noqa: B018
        self._phases[phase.name] = phase

        @functools.wraps(fn, assigned=("__module__", "__name__", "__qualname__", "__doc__"))
        def checkpoint(*args: P.args, **kwargs: P.kwargs) -> Checkpoint:
            return phase.checkpoint(*args, **kwargs)

        return checkpoint

    def on_abort(
        self, fn: Callable[[Runtime[I, R]], Awaitable[None]]
    ) -> Callable[[Runtime[I, R]], Awaitable[None]]:
        """Set the handler that undoes an aborted task's work, after its children have ended."""
        label = f"The abort handler of {self.name}"
        if any(p.default is p.empty for p in Annotations(fn, label).parameters[1:]):
            raise DefinitionError(f"{label} takes only the runtime. Read `rt.state` for the rest.")
        if self._abort_handler is not None:
            raise DefinitionError(f"Task {self.name} has an abort handler already. Keep one.")
        self._abort_handler = fn
        return fn

    def migrate(self, fn: Callable[[StoredTask], StoredTask]) -> Callable[[StoredTask], StoredTask]:
        """Set the function that brings a task of any older version up to this one."""
        if iscoroutinefunction(fn) or not callable(fn):
            raise DefinitionError(
                f"The migration of {self.name} must be a plain `def` function, not an `async def`."
            )
        if self._migration is not None:
            raise DefinitionError(
                f"Task {self.name} has a migration already. Use one for all older versions, and"
                " branch on `stored.version`."
            )
        self._migration = fn
        return fn

    def _declared_types(self) -> tuple[Any, Any]:
        annotations = self._phases[FIRST_PHASE].annotations
        if self._form != "phases":
            return annotations.type_of(annotations.parameters[1].name), annotations.type_of(
                "return"
            )
        types = get_args(annotations.type_of(annotations.parameters[0].name))
        return (types[0], types[1]) if len(types) == 2 else (Any, Any)

    @functools.cached_property
    def _codecs(self) -> tuple[Codec[I], Codec[R]]:
        input, result = self._declared_types()
        codec_of = self._phases[FIRST_PHASE].annotations.codec_of
        return codec_of(input, "its input"), codec_of(result, "its result")

    def _check_types(self) -> None:
        self._codecs  # noqa: B018
        for phase in self._phases.values():
            phase.codecs  # noqa: B018


# So that a phase can read its children's results as their types, though they run elsewhere.
newest_definitions: dict[tuple[str, int | None], Task[Any, Any]] = {}


def task(
    name: str,
    *,
    version: int = 1,
    retry: Retry | None = None,
    timeout: float | None = None,
    replay: Literal["safe", "unsafe"] = "safe",
    effects: bool = False,
) -> Callable[[Callable[[Runtime[I, R]], Awaitable[None]]], Task[I, R]]:
    """Define a task. The decorated function is its first phase, named "start".

    The types of its input and result are read from that function's `Runtime[I, R]` annotation.
    """
    check_options(name, version, retry, timeout, replay)
    return functools.partial(
        Task, name, version=version, retry=retry, timeout=timeout, replay=replay, effects=effects
    )


def collect_definitions(tasks: Any) -> dict[str, Task[Any, Any]]:
    """These tasks and all that they require, by name."""
    if isinstance(tasks, str) or not isinstance(tasks, Iterable):
        raise DefinitionError("`tasks` takes a list. Write tasks=[…].")
    definitions: dict[str, Task[Any, Any]] = {}
    pending = list(tasks)
    for definition in pending:
        if not isinstance(definition, Task):
            name = getattr(definition, "__name__", None) or repr(definition)
            raise DefinitionError(
                f"{name} is not a task. List what @task returned, and not a phase or a name."
            )
        known = definitions.get(definition.name)
        if known is None:
            definition._check_types()
            definitions[definition.name] = definition
            pending.extend(definition.requires)
        elif known is not definition:
            raise DefinitionError(
                f"Two tasks are named {definition.name}. Rename one, or if one is an older"
                " version, list only the newest and give it a migration."
            )
    return definitions
