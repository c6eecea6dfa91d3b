"""Defining tasks: `Task`, and the decorators `task`, `durable` and `transaction`."""

from __future__ import annotations

import functools
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from functools import partial
from inspect import Parameter, iscoroutinefunction
from typing import (
    TYPE_CHECKING,
    Any,
    Concatenate,
    Generic,
    Literal,
    ParamSpec,
    Protocol,
    TypeAlias,
    TypeVar,
    overload,
)

from attrs import evolve

from perdure._runtime.undos import undo_function
from perdure.storage.errors import DefinitionError
from perdure.storage.internals import internals
from perdure.tasks.definition import Code, Retry, Spec, StoredTask, defined
from perdure.tasks.limits import Limit, check_agreement
from perdure.tasks.phases import FIRST_PHASE, Annotations, Checkpoint, Phase, UndefinedName
from perdure.tasks.rules.undoing import undo_name

if TYPE_CHECKING:
    from perdure._runtime.context import Context
    from perdure._runtime.runtime import Runtime
    from perdure._runtime.tx import Tx

I = TypeVar("I")
R = TypeVar("R")
P = ParamSpec("P")
Undo: TypeAlias = Callable[["Context", I, R | None], object]


class Task(Generic[I, R]):
    """A kind of task. Make one with `@task`, and list it in `Harness.open(tasks=…)` to run it."""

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
        priority: int = 0,
        fair_by: str | None = None,
        limits: Sequence[Limit] = (),
    ) -> None:
        """Do what `@task` does. A subclass calls this with its first phase."""
        self._define(
            Spec(
                name, "phases", version, retry, timeout, replay, effects, priority, fair_by, limits
            ),
            first,
        )

    def _define(self, spec: Spec, first: Callable[..., Any]) -> None:
        self.name = name = spec.name
        self.version = spec.version
        self.requires: Sequence[Task[Any, Any]] = ()
        self._internals = spec
        self._undo: Task[Any, Any] | None = None
        is_function = spec.form != "phases"
        phase = Phase(
            name, FIRST_PHASE, first, takes_input=is_function, may_be_plain=spec.form == "durable"
        )
        spec.code.phases[FIRST_PHASE], parameters = phase, phase.annotations.parameters
        if is_function and (len(parameters) != 2 or parameters[1].kind == Parameter.KEYWORD_ONLY):
            first_parameter = "ctx" if spec.form == "durable" else "tx"
            raise DefinitionError(
                f"Function {name} must take exactly ({first_parameter}, input). Put several values"
                " into one class, or annotate the input as None."
            )
        if not is_function and len(parameters) > 1:
            raise DefinitionError(
                f"The first phase of {name} takes only the runtime. Read its input from `rt.input`."
            )
        with suppress(UndefinedName):
            spec.check_types()
        defined[name, spec.version] = spec

    def __repr__(self) -> str:
        return f"Task({self.name!r}, version={self.version})"

    def lifespan(self) -> AbstractAsyncContextManager[object]:
        """For a subclass to override: what is to be open as long as a worker lists this task."""
        return nullcontext()

    def phase(
        self, fn: Callable[Concatenate[Runtime[I, R], P], Awaitable[None]]
    ) -> Callable[P, Checkpoint]:
        """Add a phase. Calling what this returns builds a checkpoint, and does not run it."""
        if self._internals.form != "phases":
            raise DefinitionError(f"{self.name} is one function. For phases, define it with @task.")
        phase, phases = (
            Phase(self.name, getattr(fn, "__name__", "?"), fn),
            self._internals.code.phases,
        )
        if phase.name in phases:
            raise DefinitionError(
                f"Task {self.name} has a phase named `{phase.name}` already. Phases are stored by"
                " their function's name, so rename this one."
            )
        with suppress(UndefinedName):
            phase.codecs  # noqa: B018
        phases[phase.name] = phase

        @functools.wraps(fn, assigned=("__module__", "__name__", "__qualname__", "__doc__"))
        def checkpoint(*args: P.args, **kwargs: P.kwargs) -> Checkpoint:
            return phase.checkpoint(*args, **kwargs)

        return checkpoint

    def on_abort(
        self, fn: Callable[[Runtime[I, R]], Awaitable[None]], *, effects: bool = True
    ) -> Callable[[Runtime[I, R]], Awaitable[None]]:
        """Set the handler that undoes an aborted task's work, after its children have ended.

        With `effects=False` it only tidies the conversation, so an eval may run the task.
        """
        label, code = f"The abort handler of {self.name}", self._internals.code
        if any(p.default is p.empty for p in Annotations(fn, label).parameters[1:]):
            raise DefinitionError(f"{label} takes only the runtime. Read `rt.state` for the rest.")
        if code.abort_handler is not None:
            raise DefinitionError(f"Task {self.name} has an abort handler already. Keep one.")
        code.abort_handler, code.handler_has_effects = fn, bool(effects)
        return fn

    def prepare_input(self, fn: Callable[[Any], I]) -> Callable[[Any], I]:
        """Set the function that turns what a caller passes into the input that is stored."""
        self._internals.code.prepare_input = fn
        return fn

    def undo(self, fn: Undo[I, R]) -> Undo[I, R]:
        """Set the function `(ctx, input, result)` that takes this task's work back.

        It runs if the task began, and it or an owner ends badly. `result` is None if it gave none.
        """
        spec, label = self._internals, f"The undo of {self.name}"
        if len(Annotations(fn, label, may_be_plain=True).parameters) != 3:
            raise DefinitionError(f"{label} must take exactly (ctx, input, result).")
        if spec.code.undo is not None:
            raise DefinitionError(f"Task {self.name} has an undo already. Keep one.")
        own = Spec(
            undo_name(self.name),
            "durable",
            retry=spec.retry,
            timeout=spec.timeout,
            fair_by=spec.fair_by,
            limits=spec.limits,
        )
        self._undo = _Decorated(own, undo_function(spec, fn))
        spec.code.undo = internals(self._undo)
        return fn

    def _needed(self) -> Sequence[Task[Any, Any]]:
        return [*self.requires, *([self._undo] if self._undo else [])]

    def migrate(self, fn: Callable[[StoredTask], StoredTask]) -> Callable[[StoredTask], StoredTask]:
        """Set the function that brings a task of any older version up to this one."""
        if iscoroutinefunction(fn) or not callable(fn):
            raise DefinitionError(
                f"The migration of {self.name} must be a plain `def` function, not an `async def`."
            )
        if self._internals.code.migration is not None:
            raise DefinitionError(
                f"Task {self.name} has a migration already. Use one for all older versions, and"
                " branch on `stored.version`."
            )
        self._internals.code.migration = fn
        return fn


class _Decorated(Task[I, R]):
    def __init__(self, options: Spec, first: Callable[..., Any]) -> None:
        self._define(evolve(options, code=Code()), first)  # one decorator may be applied twice


def task(
    name: str,
    *,
    version: int = 1,
    retry: Retry | None = None,
    timeout: float | None = None,
    replay: Literal["safe", "unsafe"] = "safe",
    effects: bool = False,
    priority: int = 0,
    fair_by: str | None = None,
    limits: Sequence[Limit] = (),
) -> Callable[[Callable[[Runtime[I, R]], Awaitable[None]]], Task[I, R]]:
    """Define a task. The decorated function is its first phase, named "start".

    The types of its input and result are read from that function's `Runtime[I, R]` annotation.
    """
    return partial(
        _Decorated,
        Spec(name, "phases", version, retry, timeout, replay, effects, priority, fair_by, limits),
    )


class DurableDecorator(Protocol):
    @overload
    def __call__(self, function: Callable[[Context, I], Awaitable[R]], /) -> Task[I, R]: ...

    @overload
    def __call__(self, function: Callable[[Context, I], R], /) -> Task[I, R]: ...


def durable(
    name: str,
    *,
    version: int = 1,
    retry: Retry | None = None,
    timeout: float | None = None,
    replay: Literal["safe", "unsafe"] = "safe",
    effects: bool = False,
    priority: int = 0,
    fair_by: str | None = None,
    limits: Sequence[Limit] = (),
) -> DurableDecorator:
    """Define a task as `async def function(ctx, input) -> result`, or as a plain `def`.

    After a crash it reruns from its top, and the calls that it had finished return at once. A plain
    function runs in a thread, and cannot wait.
    """
    return partial(
        _Decorated,
        Spec(name, "durable", version, retry, timeout, replay, effects, priority, fair_by, limits),
    )


def transaction(
    name: str,
    *,
    version: int = 1,
    priority: int = 0,
    fair_by: str | None = None,
    limits: Sequence[Limit] = (),
) -> Callable[[Callable[[Tx, I], Awaitable[R]]], Task[I, R]]:
    """Define a task as `async def function(tx, input) -> result`, which is one commit.

    Its writes and its result are stored together, once. After a conflict it is run again.
    """
    return partial(
        _Decorated,
        Spec(name, "transaction", version, priority=priority, fair_by=fair_by, limits=limits),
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
            internals(definition).check_types()
            definitions[definition.name] = definition
            pending.extend(definition._needed())  # noqa: SLF001 (its own module's)
        elif known is not definition:
            raise DefinitionError(
                f"Two tasks are named {definition.name}. Rename one, or if one is an older"
                " version, list only the newest and give it a migration."
            )
    check_agreement(limit for each in definitions.values() for limit in internals(each).limits)
    return definitions
