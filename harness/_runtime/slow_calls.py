"""Storing the eager calls that are slow to end. One timer serves a whole worker's."""

import asyncio
import contextvars
from typing import Protocol

_QUICKLY = 0.025  # how long a call may run before it is stored
_SHORTEST_PAUSE = 0.005


class Unstored(Protocol):
    def store_unless_leaving(self) -> None: ...


class SlowCalls:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._due: dict[Unstored, float] = {}  # the earliest first
        self._has_timer = False

    def add(self, call: Unstored) -> None:
        self._due[call] = due = self._loop.time() + _QUICKLY
        if not self._has_timer:
            self._look_at(due)

    def discard(self, call: Unstored) -> None:
        self._due.pop(call, None)

    def _look_at(self, when: float) -> None:
        self._has_timer = True
        self._loop.call_at(when, self._look, context=contextvars.Context())

    def _look(self) -> None:
        now, self._has_timer = self._loop.time(), False
        for call in [call for call, due in self._due.items() if due <= now]:
            del self._due[call]
            self._due[call] = now + _QUICKLY
            call.store_unless_leaving()
        if self._due:
            self._look_at(max(next(iter(self._due.values())), now + _SHORTEST_PAUSE))
