"""Waiting in this process for a deadline that is on the database's clock."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from perdure._watch.hints import Hints

CLOCK_HINT = "clock"  # a test has moved the database's clock
_LONGEST_SLEEP = 300  # this process's clock is trusted only so far


class Timers:
    """Sleeps on this process's clock. A sleeper then asks the database if its time has come."""

    def __init__(self, hints: Hints) -> None:
        self.deadlines: dict[asyncio.Timeout, float] = {}  # by the event loop's clock
        hints.subscribe(self._hear)

    async def sleep(self, seconds: float | None, unless: asyncio.Future[Any]) -> None:
        if seconds is None:
            await unless
            return
        with suppress(TimeoutError):
            async with asyncio.timeout(min(seconds, _LONGEST_SLEEP)) as timeout:
                self.deadlines[timeout] = asyncio.get_running_loop().time() + seconds
                try:
                    await unless
                finally:
                    del self.deadlines[timeout]

    def _hear(self, hints: Collection[str], local: bool) -> None:
        if CLOCK_HINT in hints:
            for timeout in self.deadlines:
                if not timeout.expired():
                    timeout.reschedule(0)
