"""Task code that runs in threads, which no cancellation reaches."""

import asyncio
import contextvars
import inspect
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import anyio

_LOOK_EVERY = 0.02


async def call_in_thread(function: Callable[[], Any]) -> Any:
    """Run a plain function in a thread that is not the loop's default executor's."""
    # The worker limits how many tasks run, so the threads need no shared limit.
    result = await anyio.to_thread.run_sync(
        function, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1)
    )
    return await result if inspect.isawaitable(result) else result  # as from a lambda


class Threads:
    """The threads in which one run's code is still at work."""

    def __init__(self, is_ours: Callable[[contextvars.Context], bool]) -> None:
        self._is_ours = is_ours
        self._jobs: set[Future[None]] = set()
        self._deadline: float | None = None

    def follow(
        self,
        submit: Callable[[Callable[[], Any]], asyncio.Future[Any]],
        function: Callable[..., Any],
        args: tuple[Any, ...],
    ) -> asyncio.Future[Any]:
        """Submit a function to an executor, and count it until it returns or is dropped."""
        job: Future[None] = Future()

        def run() -> Any:
            if not job.set_running_or_notify_cancel():
                return None
            try:
                return function(*args)
            finally:
                job.set_result(None)

        result = submit(run)
        result.add_done_callback(lambda _: job.cancel())
        self._jobs.add(job)
        job.add_done_callback(self._jobs.discard)
        return result

    @property
    def busy(self) -> bool:
        return bool(self._jobs) or self._in_anyio_thread()

    def _in_anyio_thread(self) -> bool:
        """anyio bypasses the loop's executor, so its threads are asked whose context they run."""
        ids = [thread.ident for thread in threading.enumerate() if thread.name.startswith("AnyIO")]
        stacks = sys._current_frames() if ids else {}  # noqa: SLF001 (a documented function)
        return any(
            isinstance(context := frame.f_locals.get("context"), contextvars.Context)
            and self._is_ours(context)
            for id in ids
            if id in stacks
            for frame, _ in traceback.walk_stack(stacks[id])
            if frame.f_code.co_qualname == "WorkerThread.run" and frame is not stacks[id]
        )

    async def finish(self, seconds: float) -> bool:
        """Wait for them for so long in all, and return whether they have finished."""
        self._deadline = self._deadline or anyio.current_time() + seconds
        while self.busy:
            if anyio.current_time() >= self._deadline:
                return False
            await asyncio.sleep(_LOOK_EVERY)
        return True
