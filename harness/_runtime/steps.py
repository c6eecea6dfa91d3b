"""`step`: a call of any function, which only its owner has, and so only its owner can start."""

import asyncio
import contextvars
import inspect
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any, get_type_hints

from perdure._runtime.attempt import Attempt, Running
from perdure._runtime.branches import CURRENT
from perdure._runtime.calls import Calls
from perdure._runtime.decorators import Task
from perdure._runtime.eager import EagerRun
from perdure._runtime.planning import Planned
from perdure.storage import observer
from perdure.storage.codec import JSON, Codec, codec_for, to_plain_json
from perdure.storage.codec.annotations import annotations_of
from perdure.storage.codec.json_text import Json, dump
from perdure.storage.errors import DefinitionError, InvalidValue
from perdure.storage.rows.records import TaskRow
from perdure.storage.settings import Settings
from perdure.storage.shielding import shield
from perdure.tasks.definition import Spec
from perdure.tasks.queue.starting import Claim, start_step
from perdure.tasks.rules.lifecycle import NewTask
from perdure.tasks.rules.parking import Terms
from perdure.tasks.rules.record import call_name
from perdure.tasks.rules.work import TaskWork

_PLAIN_OWNERS = (
    type,
    ModuleType,
    type(None),
)  # to which a function may be bound, and hold no state


def function_inside(function: Callable[..., Any]) -> tuple[Any, list[Any], dict[str, Any]]:
    """A function without its `partial`, and the arguments which that gives it."""
    if isinstance(function, partial):
        return function.func, list(function.args), dict(function.keywords)
    return function, [], {}


def step_name(function: object) -> str:
    if isinstance(function, Task) or not callable(function):
        raise InvalidValue(
            f"A step takes a function, and this is a {type(function).__name__}. Write"
            " ctx.step(function, argument), or ctx.call(task, input) for a task."
        )
    inner = function_inside(function)[0]
    return str(getattr(inner, "__name__", type(inner).__name__)).strip("<>")


def step_result(function: Callable[..., Any], name: str, declared: Any) -> Codec[Any]:
    """The type of a step's result: as declared, as annotated, or else plain JSON."""
    inner = inspect.unwrap(function_inside(function)[0])
    try:
        if declared is None and inspect.isclass(inner):
            declared = inner
        elif declared is None and "return" in (hints := annotations_of(inner)):
            holder = type("Holder", (), {"__annotations__": {"it": hints["return"]}})
            names = getattr(inner, "__globals__", {})
            declared = get_type_hints(holder, names, {}, include_extras=True)["it"]
        return JSON if declared is None else codec_for(declared)
    except (NameError, DefinitionError) as error:
        raise DefinitionError(
            f"Step {name} cannot store its result: {error} Say what it is with `type=`."
        ) from None


def new_step(
    name: str, function: Callable[..., Any], args: tuple[Any, ...], settings: Settings
) -> NewTask:
    """A step's row. Its input lists its arguments, with a type's name for an unstorable one."""
    inner, leading, keywords = function_inside(function)
    holds_state = not (inspect.isroutine(inner) or inspect.isclass(inner)) or not isinstance(
        getattr(inner, "__self__", None), _PLAIN_OWNERS
    )
    captures = getattr(inner, "__closure__", None) or (
        "<locals>" in getattr(inner, "__qualname__", "") and getattr(inner, "__defaults__", None)
    )
    new = NewTask("", name, 1, "", is_step=True, opaque=holds_state or bool(captures))
    values = [*leading, *args]
    share = settings.max_value_bytes // (len(values) + len(keywords) + 1)

    def stored(value: object) -> Json:
        try:
            return to_plain_json(value, "an argument", share, settings.secret_keys or ())
        except (InvalidValue, DefinitionError):
            new.opaque = True
            return f"<{type(value).__name__}>"

    named = [{key: stored(value) for key, value in keywords.items()}] if keywords else []
    new.input = dump([*map(stored, values), *named])
    new.trace = observer.current.trace_here(f"start {name}")
    return new


class Step(Calls):
    leaves_places = False  # its code is its owner's

    def __init__(self, attempt: Attempt, spec: Spec, call: Planned) -> None:
        super().__init__(attempt, call_name(str(call.new.identity)), spec, [call])
        self._step, self._call = spec, call
        self._context = contextvars.copy_context()
        self._context.run(CURRENT.set, None)  # the step is no branch of its owner
        self._execution: Running | None = None

    def park(self, terms: Terms) -> bool:
        return False

    def put_down(self, *, for_good: bool) -> None:
        if self._execution is not None:
            self._execution.interrupt("forced" if for_good else "handover")

    async def _start(self) -> None:
        attempt, call = self.attempt, self._call
        if refusal := attempt.refusal():
            raise refusal
        self._begun.append(self._to_start.popleft())
        if self._runs_eagerly(call.new):
            eager = EagerRun(attempt, self._step, call.new, attempt.slot.only_wait, self._context)
            self._execution = eager.execution
            self._watch(call, eager.ended)
        else:
            with self._watching([call]):
                await self._claim([call.new])

    async def _wait_for_news(self) -> None:
        """Wait for the step's end, and start it again each time that it stops short of one."""
        timers = self.store.timers
        while not self._finished and self._running:
            (ended,), execution = self._running, self._execution
            if execution is not None and not execution.is_gone:
                either: list[asyncio.Future[Any]] = [ended, execution.gone()]
                await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
                continue
            self._news = timers.loop.create_future()
            if execution is not None and execution.retry_delay:
                await timers.sleep_until(timers.latest_now() + execution.retry_delay, self._news)
                self._news = timers.loop.create_future()
            self._execution = None
            if not (ended.done() or self._finished):
                await self._claim([])
            if self._execution is None and not self._finished:
                await self._news

    async def _claim(self, to_make: list[NewTask]) -> None:
        attempt, id = self.attempt, self._call.new.id
        scheduler = attempt.scheduler

        def claim(work: TaskWork, owner: TaskRow) -> Claim | None:
            attempt.make_calls(to_make, work, owner)
            if scheduler.turns_away(owner.id):
                return None
            step = work.get(TaskRow, id, owner.family_id)
            return start_step(work, step, self._step, scheduler.worker_id)

        def launch(commit: asyncio.Future[Claim | None]) -> None:
            # Whatever has become of the wait, the row says that the step runs here.
            if commit.exception() is None and (claimed := commit.result()) is not None:
                self._execution = scheduler.start_eagerly(claimed, self._context)
                if attempt.is_put_down or attempt.over:
                    self.put_down(for_good=not attempt.is_put_down)

        commit = attempt.commit(claim, despite_abort=attempt.branches.aborted or not to_make)
        commit.add_done_callback(launch)
        await shield(commit)
