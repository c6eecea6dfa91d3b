"""A running task's share of its worker's concurrency, and the clock of its timeout."""

import asyncio
import time
from collections.abc import Callable
from types import TracebackType

from perdure._runtime.places import Places

_LINGERING = 0.5
_CLOSE_ENOUGH = 0.005


class Slots:
    """A worker's capacity: how many tasks may run their code at once."""

    def __init__(
        self,
        count: int,
        on_freed: Callable[[], None],
        blocked_time: Callable[[], float] = lambda: 0,
    ) -> None:
        self.blocked_time = blocked_time  # for which the event loop has been blocked, in all
        # `free` decides what is started. It counts a slot as free a moment early, while its
        # task's last commit is in flight, so `running` is what limits the code that really runs.
        self.free = count
        self.running = asyncio.Semaphore(count)
        self._on_freed = on_freed

    def change(self, by: int) -> None:
        self.free += by
        if by > 0:
            self._on_freed()


class Slot:
    """One task's share of `Slots`. Inside `async with slot` it is free, and no timeout runs."""

    def __init__(self, slots: Slots, on_waiting: Callable[[], None], *, borrowed: bool) -> None:
        """A `borrowed` slot goes back to the task's owner, so it is never offered to others."""
        self._borrowed = borrowed
        self._slots = slots
        self.places: Places | None = None  # if limits cap how many of its kind run at once
        self._on_waiting = on_waiting
        self.waiting_since = self.leaving_since = 0.0
        self._held = False
        self._counts_as_free = False
        self.is_leaving = False
        self._waits = 0
        self._in_use = False
        self.blocking_time = 0.0  # the part of `Slots.blocked_time` that is its own doing
        self._time_left: float | None = None
        self._due = 0.0  # on `_clock`
        self._on_timeout: Callable[[], None] = on_waiting
        self._timer: asyncio.TimerHandle | None = None
        self._eviction: asyncio.TimerHandle | None = None

    @property
    def waiting(self) -> bool:
        return self._waits > 0

    @property
    def only_wait(self) -> bool:
        return self._waits == 1

    def offer(self, leaving: bool) -> None:
        """Count the slot as free while the task's last commit is in flight, which may refill it."""
        if leaving and not self.is_leaving:
            self.leaving_since = time.monotonic()
        self.is_leaving = leaving
        self._count()

    def vacate(self) -> None:
        self._borrowed = False
        self.offer(True)

    def _count(self) -> None:
        free = (self.is_leaving and not self._borrowed) or self._waits > 0
        if free != self._counts_as_free:
            self._counts_as_free = free
            self._slots.change(+1 if free else -1)

    async def take(self) -> None:
        self._in_use = True
        await self._acquire()

    def give_up_soon(self) -> None:
        """Release the slot shortly, even if the phase keeps running after its last commit."""
        if self._in_use and self._eviction is None:
            self._eviction = asyncio.get_running_loop().call_later(_LINGERING, self.give_up)

    def give_up(self) -> None:
        if self._eviction is not None:
            self._eviction.cancel()
            self._eviction = None  # a timer holds its context, which leads back here
        self._in_use = False
        self._release()

    async def _acquire(self) -> None:
        if not self._held:
            await self._slots.running.acquire()
            if self._held or self._waits or not self._in_use:
                self._slots.running.release()
            else:
                self._held = True

    def _release(self) -> None:
        if self._held:
            self._held = False
            self._slots.running.release()

    def start_clock(self, seconds: float, on_timeout: Callable[[], None]) -> None:
        self._pause_clock()
        self._time_left, self._on_timeout = seconds, on_timeout
        self._run_clock()

    def stop_clock(self) -> None:
        self._pause_clock()
        self._time_left = None

    def _clock(self) -> float:
        """A time that stands still while other code blocks the event loop."""
        return time.monotonic() - max(0, self._slots.blocked_time() - self.blocking_time)

    @property
    def is_overdue(self) -> bool:
        return self._timer is not None and self._clock() >= self._due

    def _run_clock(self) -> None:
        if self._time_left is not None and self._timer is None and not self._waits:
            self._due = self._clock() + self._time_left
            self._timer = asyncio.get_running_loop().call_later(self._time_left, self._check_clock)

    def _check_clock(self) -> None:
        if (left := self._due - self._clock()) > _CLOSE_ENOUGH:
            self._timer = asyncio.get_running_loop().call_later(left, self._check_clock)
        else:
            self._on_timeout()

    def _pause_clock(self) -> None:
        if self._timer is not None:
            self._time_left = self._due - self._clock()
            self._timer.cancel()
            self._timer = None

    async def __aenter__(self) -> None:
        self._waits += 1
        self.waiting_since = time.monotonic()
        if self._waits == 1:
            self._release()
            self._pause_clock()
            self._count()
            self._on_waiting()

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._waits -= 1
        if self._waits == 0:
            self._count()
            # Cancelled code must not queue for a slot: its abort would wait for other tasks.
            cancelled = isinstance(error, asyncio.CancelledError | GeneratorExit)
            try:
                if self._in_use and not (cancelled and self._slots.running.locked()):
                    await self._acquire()
            finally:
                self._run_clock()
