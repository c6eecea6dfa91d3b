"""Waiting for a place in a limit, as a task does that has begun and has left its own."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

from perdure._watch.hints import Hints
from perdure._watch.waiters import Alarm
from perdure.storage.rows.work import hint_for


class Openings:
    def __init__(self, hints: Hints) -> None:
        self.wanted: Counter[str] = Counter()  # by bucket
        self._turns: WeakValueDictionary[tuple[str, ...], asyncio.Lock] = WeakValueDictionary()
        self._alarms: dict[Alarm, set[str]] = {}
        hints.subscribe(self._hear)

    @asynccontextmanager
    async def first_in_line(self, buckets: tuple[str, ...]) -> AsyncIterator[Alarm]:
        """One task at a time asks for the same buckets. Its alarm rings when a place is left."""
        turn, alarm = self._turns.setdefault(buckets, asyncio.Lock()), Alarm()
        self.wanted.update(buckets)
        try:
            async with turn:
                self._alarms[alarm] = set(map(hint_for, buckets))
                yield alarm
        finally:
            self._alarms.pop(alarm, None)
            self.wanted -= Counter(buckets)

    def _hear(self, hints: Collection[str], local: bool) -> None:
        for alarm, wanted in self._alarms.items():
            if not wanted.isdisjoint(hints):
                alarm.ring()
