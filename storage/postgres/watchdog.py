"""A deadline on every round trip, for connections that stay open and pass nothing.

It measures silence and not time, so a large value may cross a slow link. It counts ticks of the
event loop, so a loop that was blocked blames no connection.
"""

import asyncio
import contextvars
import math
import os
import selectors
import socket
from collections.abc import Callable, Generator
from contextlib import suppress
from typing import Any

import psycopg

from perdure.storage.postgres.racing import DriverConnection

_TICK = 0.25
_SUSPICIOUS = 1.5  # seconds of silence, after which the server may have been replaced
_SHORT_PATIENCE = 8  # longer than any wait for a lock
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)


def has_hung_up(driver: DriverConnection) -> bool:
    """Whether the server has closed an idle connection, which then has something to read.

    Finding that out beforehand keeps a commit from ending in doubt.
    """
    if driver.closed:
        return True
    with _Selector() as selector:
        selector.register(driver.fileno(), selectors.EVENT_READ)
        return bool(selector.select(0))


def hang_up(driver: DriverConnection) -> None:
    """Break a connection so that whoever waits on it wakes with an error."""
    with suppress(OSError, psycopg.Error), socket.socket(fileno=os.dup(driver.fileno())) as line:
        line.shutdown(socket.SHUT_RDWR)


class Line:
    """One connection under a watchdog. `patience` is the silence that it may keep, in seconds."""

    def __init__(self, driver: DriverConnection, patience: float) -> None:
        self.driver, self.patience = driver, patience
        self.silence = 0.0
        self.is_stale = False  # its server is no longer the primary, or another has gone silent

    def shorten_patience(self) -> None:
        if self.patience < math.inf:
            self.patience = min(self.patience, _SHORT_PATIENCE)


class Watchdog:
    def __init__(self, on_suspicion: Callable[[], None], on_silence: Callable[[], None]) -> None:
        self._on_suspicion, self._on_silence = on_suspicion, on_silence
        self._waiting: set[Line] = set()
        self._ticking = False

    def guard(self, driver: DriverConnection, patience: float) -> Line:
        """Watch all that psycopg sends on a connection."""
        line, wait = Line(driver, patience), driver.wait

        async def watched_wait(steps: Any, *args: Any, **options: Any) -> Any:
            self.expect_reply(line)
            try:
                return await wait(_noting_progress(steps, line), *args, **options)
            finally:
                self.got_reply(line)

        vars(driver).update(wait=watched_wait, perdure_line=line)
        return line

    def expect_reply(self, line: Line) -> None:
        line.silence = 0
        self._waiting.add(line)
        if not self._ticking:
            self._tick_later()

    def got_reply(self, line: Line) -> None:
        self._waiting.discard(line)

    def _tick_later(self) -> None:
        self._ticking = True
        asyncio.get_running_loop().call_later(_TICK, self._tick, context=contextvars.Context())

    def _tick(self) -> None:
        self._ticking = False
        for line in [line for line in self._waiting if line.patience < math.inf]:
            line.silence += _TICK
            if line.silence > line.patience:
                hang_up(line.driver)
                self._on_silence()
            if line.silence > min(line.patience, _SUSPICIOUS):
                self._on_suspicion()
        if self._waiting:
            self._tick_later()


def line_of(driver: Any) -> Line:
    line: Line = driver.perdure_line
    return line


def _noting_progress(steps: Generator[Any, Any, Any], line: Line) -> Generator[Any, Any, Any]:
    """psycopg sends its generators the socket's readiness, or 0 when a wait has timed out."""
    try:
        wanted = next(steps)
        while True:
            if ready := (yield wanted):
                line.silence = 0
            wanted = steps.send(ready)
    except StopIteration as end:
        return end.value
