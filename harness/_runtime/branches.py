"""What one run of a task's code has under way: its asyncio tasks, its timeouts and its threads."""

import asyncio
import contextvars
import math
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, Protocol, TypeAlias

import anyio

from perdure._runtime.threads import Threads

Branch: TypeAlias = asyncio.Task[Any]

CURRENT: contextvars.ContextVar["Branches | None"] = contextvars.ContextVar(
    "perdure_branches", default=None
)


def errors_behind(error: BaseException | None) -> Iterator[BaseException]:
    """An error, those that it groups, and those from which or during which it was raised."""
    stack, seen = [error], set()
    while stack:
        if (error := stack.pop()) is not None and id(error) not in seen:
            seen.add(id(error))
            yield error
            stack += [error.__cause__, error.__context__]
            stack += error.exceptions if isinstance(error, BaseExceptionGroup) else ()


def is_handling(*kinds: type[BaseException]) -> bool:
    """Whether the caller is in an `except`, `finally` or `__aexit__` that such an error led to."""
    return any(isinstance(error, kinds) for error in errors_behind(sys.exception()))


class Branches:
    """The asyncio tasks of one run. `main` runs its function, and is None once that is over."""

    def __init__(self, main: Branch | None) -> None:
        self.main = main
        self.others: dict[Branch, bool] = {}  # and whether each was started in order to clean up
        self.timeouts: dict[Timeout, None] = {}
        self.timers: dict[tuple[float, int], OwnTimer] = {}  # those that may race with a wait
        self.closers: list[Branch] = []  # they close the async generators that the code has dropped
        self.activity = 0  # callbacks scheduled, counted while somebody waits for quiet
        self.is_step = self.aborted = False
        # Hears of a timeout that is set, and of a timer that has run out.
        # False lets the latter fire at once.
        self.on_timeout: Callable[[OwnTimer], bool] | None = None

    @cached_property
    def in_waits(self) -> set[Branch]:
        return set()

    @cached_property
    def in_reads(self) -> set[Branch]:
        return set()

    @cached_property
    def threads(self) -> Threads:
        return Threads(lambda context: context.get(CURRENT) is self)

    @cached_property
    def timers_made(self) -> Counter[float]:
        return Counter()

    def add(self, task: Branch) -> None:
        if task is not self.main and task not in self.others:
            self.others[task] = self.aborted and self.is_cleaning_up()
            task.add_done_callback(self.others.pop)

    def is_cleaning_up(self) -> bool:
        """Whether the caller handles a cancellation, or was started by code that did."""
        task = asyncio.current_task()
        started_to = task is not None and self.others.get(task, False)
        return started_to or is_handling(asyncio.CancelledError, GeneratorExit)


class Cancellable(Protocol):
    def cancel(self) -> None: ...


class OwnTimer:
    """Stands in for a timer that the code has set, so that it can be held back or fired early."""

    def __init__(
        self, branches: Branches, length: float, callback: Callable[..., Any], args: tuple[Any, ...]
    ) -> None:
        loop = asyncio.get_running_loop()
        self.length, self.ran_out = round(length, 2), False
        self._branches, self._callback, self._args = branches, callback, args
        self._when, self._context = loop.time() + length, contextvars.copy_context()
        self.timer: Cancellable = loop.call_later(length, self._run_out)
        branches.timers_made[self.length] += 1
        self.name = self.length, branches.timers_made[self.length]
        branches.timers[self.name] = self

    def when(self) -> float:
        return self._when

    def cancel(self) -> None:
        self.timer.cancel()
        self._branches.timers.pop(self.name, None)

    def cancelled(self) -> bool:
        return self.name not in self._branches.timers

    def _run_out(self) -> None:
        self.ran_out, on_timeout = True, self._branches.on_timeout
        if on_timeout is None or not on_timeout(self):
            self.fire()

    def fire(self) -> None:
        self.cancel()
        scope = getattr(self._callback, "__self__", None)
        if isinstance(scope, anyio.CancelScope):
            self._context.run(setattr, scope, "deadline", -math.inf)  # it checks the clock itself
        else:
            self._context.copy().run(self._callback, *self._args)


class Timeout(OwnTimer):
    """The timer of one of asyncio's or anyio's timeouts, which is durable if around a wait."""

    def __init__(
        self, branches: Branches, length: float, callback: Callable[..., Any], args: tuple[Any, ...]
    ) -> None:
        super().__init__(branches, length, callback, args)
        self.task = asyncio.current_task()
        self.number: int | None = None  # in the record, once it is found to be around a wait
        self.deadline = math.inf  # by the database's clock, once it has a number
        self.is_around_wait = False
        branches.timeouts[self] = None
        if branches.on_timeout is not None:
            branches.on_timeout(self)

    def cancel(self) -> None:
        super().cancel()
        self._branches.timeouts.pop(self, None)


def held_up_by(task: Branch, seen: set[asyncio.Future[Any]]) -> Iterator[Branch]:
    """The task, and all that wait for it through asyncio's and anyio's ways of joining tasks.

    asyncio has no public way to ask this, so it follows each future's done callbacks to the
    futures that they would resolve. What it cannot follow counts as work of the code's own.
    """
    stack: list[asyncio.Future[Any]] = [task]
    while stack:
        if (future := stack.pop()) in seen:
            continue
        seen.add(future)
        if isinstance(future, asyncio.Task):
            yield future
        for callback, _ in getattr(future, "_callbacks", None) or ():
            for other in _futures_of(callback):
                if (
                    not isinstance(other, asyncio.Task)
                    or getattr(other, "_fut_waiter", 0) is future
                ):
                    stack.append(other)


def _futures_of(callback: Any) -> Iterator[asyncio.Future[Any]]:
    parts = [getattr(callback, "__self__", None)]
    parts += callback.args if isinstance(callback, partial) else ()
    for cell in getattr(callback, "__closure__", None) or ():
        with suppress(ValueError):  # the cell is empty
            parts.append(cell.cell_contents)
    for part in parts:
        queue = getattr(part, "_done", part)  # that of as_completed
        getters = getattr(queue, "_getters", ()) if isinstance(queue, asyncio.Queue) else ()
        for found in (part, getattr(part, "_on_completed_fut", None), *getters):
            if isinstance(found, asyncio.Future):
                yield found
