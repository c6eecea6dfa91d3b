"""A task's definition as the kernel sees it: its options, its code and its types."""

import inspect
import random
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import cached_property, partial
from typing import (
    Any,
    Literal,
    TypeAlias,
    get_args,
)

from attrs import Factory, define, field, frozen

from perdure.storage.checks import check_choice, check_name, check_number, check_version
from perdure.storage.codec import JSON, Codec
from perdure.storage.codec.json_text import Json
from perdure.storage.errors import DefinitionError, InvalidValue
from perdure.storage.settings import Settings
from perdure.tasks.limits import Limit, as_limits, check_option_name, check_priority
from perdure.tasks.outcomes import ResultReader, shown_result
from perdure.tasks.phases import FIRST_PHASE, Phase

Form: TypeAlias = Literal["phases", "durable", "transaction", "step"]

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


@define
class Code:
    """A task's functions. Its decorators add to them after the task has been defined."""

    phases: dict[str, Phase] = Factory(dict)
    abort_handler: Callable[..., Awaitable[None]] | None = None
    handler_has_effects: bool = False
    migration: Callable[[StoredTask], StoredTask] | None = None
    prepare_input: Callable[[Any], Any] | None = None
    undo: "Spec | None" = None
    # A step has no phases, only a function that has its arguments, and the type of its result.
    step: Callable[[], Any] | None = None
    step_result: Codec[Any] = JSON


@frozen(eq=False)
class Spec:
    """All that the kernel knows about one kind of task. A new option is a field here."""

    name: str
    form: Form
    version: int = 1
    retry: Retry | None = None
    timeout: float | None = None
    replay: Literal["safe", "unsafe"] = "safe"
    effects: bool = field(default=False, converter=bool)
    priority: int = 0
    fair_by: str | None = None
    limits: tuple[Limit, ...] = field(default=(), converter=as_limits)
    code: Code = Factory(Code)

    def __attrs_post_init__(self) -> None:
        name = self.name
        if callable(name):
            raise DefinitionError('A task needs a name, which is stored. Write @task("app.name").')
        check_name(name, "a task's name")
        check_version(self.version, f"The version of task {name}")
        if self.retry is not None and not isinstance(self.retry, Retry):
            raise DefinitionError(
                f"`retry` of task {name} is {self.retry!r}. Write retry=Retry(attempts)."
            )
        if self.timeout is not None:
            check_number(self.timeout, f"The timeout of task {name}", least=0.001)
        check_choice(self.replay, f"`replay` of task {name}", ("safe", "unsafe"))
        try:
            check_priority(self.priority, f"The priority of task {name}")
        except InvalidValue as error:
            raise DefinitionError(error.problem, advice=error.advice) from None
        if self.fair_by is not None:
            check_option_name(self.fair_by, f"`fair_by` of task {name}")

    @cached_property
    def line_labels(self) -> tuple[str, ...]:
        """The labels by which its tasks stand in lines. Empty if nothing sorts them."""
        keys = sorted({limit.by for limit in self.limits if limit.by})
        return (self.fair_by or "", *keys) if self.fair_by or keys or self.priority else ()

    @property
    def unsafe(self) -> bool:
        return self.replay == "unsafe"

    @property
    def has_effects(self) -> bool:
        return self.effects or self.unsafe or self.code.undo is not None

    @cached_property
    def function(self) -> Callable[..., Any]:
        return self.code.step or self.code.phases[FIRST_PHASE].function

    @cached_property
    def in_thread(self) -> bool:
        return not inspect.iscoroutinefunction(self.function)

    @cached_property
    def _listens(self) -> bool:
        names = (getattr(p.function, "__code__", None) for p in self.code.phases.values())
        return any({"receive", "signal_value"} & set(code.co_names) for code in names if code)

    @property
    def must_be_stored_first(self) -> bool:
        """Whether a call of it needs a row before it starts: to be undone, or signalled."""
        return self.has_effects or self.code.abort_handler is not None or self._listens

    @cached_property
    def input(self) -> Codec[Any]:
        return self._codec(0, "its input")

    @cached_property
    def result(self) -> Codec[Any]:
        return self._codec(1, "its result")

    def _codec(self, index: int, what: str) -> Codec[Any]:
        if self.form == "step":
            return self.code.step_result if index else JSON
        annotations = self.code.phases[FIRST_PHASE].annotations
        if self.form == "phases":
            types = get_args(annotations.type_of(annotations.parameters[0].name))
            return annotations.codec_of(types[index] if len(types) == 2 else Any, what)
        name = "return" if index else annotations.parameters[1].name
        return annotations.codec_of(annotations.type_of(name), what)

    def check_types(self) -> None:
        """Read every annotation, which raises for a type that cannot be stored."""
        self.input, self.result, [phase.codecs for phase in self.code.phases.values()]


# Every task that this process has defined, listed in a harness or not, by name and version.
defined: dict[tuple[str, int | None], Spec] = {}


def result_type(
    listed: Mapping[str, Spec], name: str, version: int | None, declared: Spec | None = None
) -> Codec[Any] | None:
    """The type that a stored result is read as, if it is known.

    `declared` is the task that the reader's own code names, whose type that code relies on.
    Without one, only the very version that stored the result can say what it is.
    """
    spec = declared or listed.get(name)
    return spec.result if spec is not None and (declared or spec.version == version) else None


def result_reader(codec: Codec[Any] | None, settings: Settings) -> ResultReader:
    return shown_result if codec is None else partial(codec.load, settings=settings)


def may_hold_secrets(name: str) -> bool:
    """Whether a task's input may, as far as this process knows."""
    with suppress(DefinitionError):
        known = [spec.input.has_secrets for (each, _), spec in defined.items() if each == name]
        return any(known) or not known
    return True
