"""The code's own timers, such as sleeps, which are not durable and can still win a race.

Each is known by its length and by how many of that length came before it. The record says where
each fired among the waits' ends, and a rerun fires it there, without that time passing again.
"""

import math
import time
from collections.abc import Callable

from perdure._runtime.branches import Branches, OwnTimer, Timeout
from perdure.tasks.rules.record import RecordEntry, Recorder, Script

_LEAST_PATIENCE = 1.0


class Ticks:
    def __init__(
        self, branches: Branches, script: Script, recorder: Recorder, poke: Callable[[], None]
    ) -> None:
        self._branches, self._recorder, self._poke = branches, recorder, poke
        self._recorded = {
            (entry[1], number)
            for entry in script.order
            if entry[0] == "ticks"
            for number in range(entry[2], entry[2] + entry[3])
        }
        self._fired = self._stand_ins = 0  # of the entry that a rerun has come to
        self._give_up_at = math.inf

    def fire(self, timer: OwnTimer, *, replaying: bool) -> None:
        """Fire one that has run out, unless the record has a later place for it."""
        if timer.cancelled():
            return
        if not replaying:
            self._recorder.add_tick(*timer.name)
        elif timer.name in self._recorded:
            return
        elif self._give_up_at < math.inf:
            self._stand_ins += 1
        timer.fire()

    def is_held(self, timer: OwnTimer) -> bool:
        return timer.name in self._recorded

    def replay(self, entry: RecordEntry, may_come: bool) -> bool | None:
        """Fire an entry's next timer. Returns whether that was its last, or None to be patient.

        A timer of random length, or of a library's, may not come again. Then another stands in
        for it, or the rerun goes on without it.
        """
        length, first, count = float(entry[1]), int(entry[2]), int(entry[3])
        if timer := self._branches.timers.get((length, first + self._fired)):
            timer.fire()
        elif self._stand_ins:
            self._stand_ins -= 1
        else:
            now = time.monotonic()
            self._give_up_at = min(self._give_up_at, now + 2 * length + _LEAST_PATIENCE)
            if may_come and now < self._give_up_at:
                return None
            self._fired = count
        self._fired, self._give_up_at = self._fired + 1, math.inf
        self._poke()
        if is_done := self._fired >= count:
            self._fired = 0
        return is_done

    def resume(self) -> None:
        """The record is used up, so no timer waits for its place any more."""
        self._recorded.clear()
        for timer in [each for each in self._branches.timers.values() if each.ran_out]:
            if not isinstance(timer, Timeout):
                self.fire(timer, replaying=False)
