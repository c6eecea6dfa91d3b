"""A worker's look at the backlog, for telemetry."""

import asyncio
import math
import time

from perdure._commit.store import Store
from perdure.storage import observer
from perdure.tasks.queue.backlog import read_backlog

_INTERVAL = 5.0


class BacklogGauge:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._read_at = -math.inf
        self._reading: asyncio.Task[None] | None = None

    def refresh(self) -> None:
        """Counting a long queue takes time, so no claim waits for it."""
        due = observer.current.active and time.monotonic() > self._read_at + _INTERVAL
        if due and (self._reading is None or self._reading.done()):
            self._read_at = time.monotonic()
            self._reading = self._store.database.spawn(self._report())

    async def _report(self) -> None:
        backlog = await self._store.database.read(read_backlog)
        due = dict.fromkeys(self._store.specs, (0, 0.0))
        due |= {each.name: (each.due, each.oldest_seconds) for each in backlog}
        observer.current.backlog(self._store.settings.schema, due)
