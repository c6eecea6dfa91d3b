"""Hooks on an event loop, which show what a task's code starts: timeouts, asyncio tasks, threads.

They are set on the loop object, and act only in the context of a task's code, so the host's own
timers and tasks pass through untouched.
"""

import asyncio
import concurrent.futures
import contextvars
import socket
import sys
import threading
from collections.abc import AsyncGenerator, Callable
from functools import partial
from typing import Any

from perdure._runtime.branches import CURRENT, Branches, OwnTimer, Timeout
from perdure._runtime.exits import ExitGuard

# The callbacks by which asyncio's and anyio's timeouts fire. A sleep has none of these.
_TIMEOUT_CALLBACKS = frozenset({"_on_timeout", "_handle_timeout", "_release_waiter", "_timeout"})
_TIMEOUT_MODULES = ("asyncio.", "anyio.", "async_timeout")
_SLEEP_CALLBACK = "_set_result_unless_cancelled"
_WAKERS = (asyncio.Future, asyncio.Event, asyncio.Queue)
_MOST_TURNS = 200  # to wait for quiet. Code that spins on `sleep(0)` never gives any.


def _branches_in(context: contextvars.Context | None) -> Branches | None:
    branches = CURRENT.get() if context is None else context.get(CURRENT)
    return branches if branches is not None and branches.main is not None else None


def _stand_in_for(branches: Branches, callback: object) -> type[OwnTimer] | None:
    """The kind of timer that takes this one's place, if it can decide the code's path."""
    name, module = getattr(callback, "__name__", None), str(getattr(callback, "__module__", ""))
    if name in _TIMEOUT_CALLBACKS and module.startswith(_TIMEOUT_MODULES):
        kind: type[OwnTimer] = Timeout
    elif (
        (name == _SLEEP_CALLBACK and branches.others)
        or name == "<lambda>"
        or isinstance(getattr(callback, "__self__", None), _WAKERS)
    ):  # alone, a sleep races with nothing
        kind = OwnTimer
    else:
        return None
    return None if asyncio.current_task() in branches.in_waits else kind  # or it is a wait's own


def hooks_of(loop: asyncio.AbstractEventLoop) -> "LoopHooks":
    """The loop's hooks, which are set at the first call and stay for its life."""
    hooks: LoopHooks = vars(loop).get("perdure_hooks") or LoopHooks(loop)
    return hooks


class LoopHooks:
    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        self._call_soon, self._call_at = loop.call_soon, loop.call_at
        self._call_later, self._create_task = loop.call_later, loop.create_task
        self._run_in_executor = loop.run_in_executor
        self._no_context = contextvars.Context()
        self._watchers, self._thread = 0, threading.get_ident()
        self._finalize = sys.get_asyncgen_hooks().finalizer
        sys.set_asyncgen_hooks(finalizer=self._close_generator)
        self._resolver = concurrent.futures.ThreadPoolExecutor(8, "perdure resolver")
        vars(loop).update(
            perdure_hooks=self,
            call_at=self.call_at,
            call_later=self.call_later,
            create_task=self.create_task,
            run_in_executor=self.run_in_executor,
        )

    def call_at(self, when: float, callback: Any, *args: Any, context: Any = None) -> Any:
        if (branches := _branches_in(context)) and (kind := _stand_in_for(branches, callback)):
            return kind(branches, when - self._loop.time(), callback, args)
        return self._call_at(when, callback, *args, context=context)

    def call_later(self, delay: float, callback: Any, *args: Any, context: Any = None) -> Any:
        if (branches := _branches_in(context)) and (kind := _stand_in_for(branches, callback)):
            return kind(branches, delay, callback, args)
        return self._call_later(delay, callback, *args, context=context)

    def create_task(self, coro: Any, **options: Any) -> asyncio.Task[Any]:
        if (branches := _branches_in(options.get("context"))) is None:
            return self._create_task(coro, **options)
        task = self._create_task(ExitGuard(coro) if asyncio.iscoroutine(coro) else coro, **options)
        branches.add(task)
        return task

    def run_in_executor(self, executor: Any, func: Any, *args: Any) -> asyncio.Future[Any]:
        if executor is None and func is socket.getaddrinfo:
            # Threads that tasks have leaked may fill the default one, and we must still reconnect.
            return self._run_in_executor(self._resolver, func, *args)
        in_thread = isinstance(executor, concurrent.futures.ThreadPoolExecutor | None)
        if (branches := _branches_in(None)) is None or not in_thread:
            return self._run_in_executor(executor, func, *args)
        return branches.threads.follow(partial(self._run_in_executor, executor), func, args)

    def _close_generator(self, generator: AsyncGenerator[Any, Any]) -> None:
        """Close a dropped generator at once, in a branch, since its `finally` may make calls."""
        if (branches := _branches_in(None)) and threading.get_ident() == self._thread:
            branches.closers.append(closer := self.create_task(generator.aclose()))
            closer.add_done_callback(branches.closers.remove)
        elif self._finalize is not None:
            self._finalize(generator)

    def when_quiet(self, branches: Branches, then: Callable[[], None]) -> None:
        """Call `then` after the first turn of the loop in which this code schedules nothing."""

        def check(seen: int, turns: int) -> None:
            if branches.activity != seen and turns < _MOST_TURNS:
                self._call_soon(check, branches.activity, turns + 1, context=self._no_context)
                return
            self._watch(-1)
            then()

        self._watch(+1)
        self._call_soon(check, branches.activity, 0, context=self._no_context)

    def _watch(self, change: int) -> None:
        # call_soon is the loop's busiest method, so it is hooked only while somebody watches.
        self._watchers += change
        vars(self._loop)["call_soon"] = self._count_and_call if self._watchers else self._call_soon

    def _count_and_call(self, callback: Any, *args: Any, context: Any = None) -> asyncio.Handle:
        if (branches := _branches_in(context)) is not None:
            branches.activity += 1
        return self._call_soon(callback, *args, context=context)
