"""Parking the tasks whose code only waits, so that they hold no memory."""

import asyncio
import time

from perdure._commit.store import Store
from perdure._worker.execution import Execution
from perdure._worker.executions import Executions

_SHORTEST_PAUSE = 0.02
_LONGEST_PAUSE = 0.5
_GRACE_FOR_CALLS = 0.5  # on a crowded worker, for a call to get a slot or to end elsewhere
_PER_ENTRY = 0.002  # a long record is slow to follow, so its run is kept for longer


class ParkingLoop:
    def __init__(self, store: Store, executions: Executions) -> None:
        self._store, self._executions = store, executions

    async def serve(self) -> None:
        executions, clock = self._executions, asyncio.get_running_loop().time
        pause = min(self._store.settings.park_after / 2, _LONGEST_PAUSE)
        while True:
            await asyncio.sleep(_SHORTEST_PAUSE)
            if not executions.crowded:
                await executions.crowding.sleep_until(clock() + pause)
            crowded, now = executions.crowded, time.monotonic()
            for execution in list(executions.running):
                if execution.slot.waiting:
                    self._consider(execution, now - execution.slot.waiting_since, crowded)

    def _consider(self, execution: Execution, waited: float, crowded: bool) -> None:
        patience = self._store.settings.park_after
        is_long = waited >= patience * (1 + _PER_ENTRY * execution.record_length)
        if not (is_long or crowded) or (terms := execution.parking_terms()) is None:
            return
        calls = [id for ids, _ in terms.calls for id in ids]
        is_imminent = terms.until - self._store.timers.earliest_now() < min(
            patience, _SHORTEST_PAUSE
        )
        calls_are_quick = bool(calls) and (
            waited < _GRACE_FOR_CALLS or any(map(self._executions.has, calls))
        )
        if not is_imminent and (is_long or not calls_are_quick):
            execution.park(terms)
