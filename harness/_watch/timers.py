"""Waiting in this process for a deadline that is on the database's clock."""

import asyncio
import contextvars
import math
from collections.abc import Callable
from typing import Any

from perdure.storage.postgres.pool import Database

_DRIFT = 0.0005  # seconds per second by which two clocks may part
_JUMP = 0.01  # a larger change of the offset moves the timers that are set
_LONGEST_SLEEP = 300  # this process's clock is trusted only so far
NOW = "SELECT extract(epoch FROM $schema.now())::float"


class Timers:
    """Tells the database's time without asking it, as the loop's time plus an offset.

    Each reading of that clock bounds the offset from both sides. Deadlines are set by the upper
    bound and judged by the lower one, so that none comes early.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self.loop = asyncio.get_running_loop()
        self._least, self._most, self._asked_at = 0.0, -math.inf, -math.inf
        self.pending: dict[Timer, None] = {}

    def earliest_now(self) -> float:
        return self.loop.time() + self._least

    def latest_now(self) -> float:
        return self.loop.time() + self._most

    @property
    def first_deadline(self) -> float:
        return min((timer.deadline for timer in self.pending), default=math.inf)

    async def synchronise(self) -> None:
        asked_at = self.loop.time()
        self.note_reading(await self._database.read(lambda sql: sql.value(NOW)), asked_at)

    def note_reading(self, now: float, asked_at: float) -> None:
        if asked_at < self._asked_at:
            return
        # uvloop's clock moves in whole milliseconds.
        least, most = now - self.loop.time() - 0.001, now - asked_at + 0.001
        drift, before = _DRIFT * min(asked_at - self._asked_at, _LONGEST_SLEEP), self._least
        if least <= self._most + drift and most >= self._least - drift:
            least, most = max(least, self._least - drift), min(most, self._most + drift)
        self._least, self._most, self._asked_at = least, most, asked_at
        if least - before > _JUMP:
            for timer in list(self.pending):
                timer.set()

    async def sleep_until(self, deadline: float | None, unless: asyncio.Future[Any]) -> None:
        """Wait until a deadline, if there is one, or for a future."""

        def wake() -> None:
            if not unless.done():
                unless.set_result(None)

        timer = None if deadline is None else Timer(self, deadline, wake)
        try:
            await unless
        finally:
            if timer is not None:
                timer.cancel()


class Timer:
    def __init__(self, timers: Timers, deadline: float, callback: Callable[[], None]) -> None:
        self.deadline = deadline
        self._timers, self._callback = timers, callback
        self._handle: asyncio.TimerHandle | None = None
        self.set()

    def set(self) -> None:
        self.cancel()
        left = min(self.deadline - self._timers.earliest_now(), _LONGEST_SLEEP)
        self._handle = self._timers.loop.call_later(
            max(left, 0.001), self._ring, context=contextvars.Context()
        )
        self._timers.pending[self] = None

    def cancel(self) -> None:
        if self._handle is not None:
            self._handle.cancel()
            self._handle = None
            del self._timers.pending[self]

    def _ring(self) -> None:
        if self._timers.earliest_now() < self.deadline:
            self.set()
        else:
            self.cancel()
            self._callback()
