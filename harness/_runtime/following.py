"""Leading a rerun along its record, and telling when its code no longer fits."""

from typing import TYPE_CHECKING, Any

from perdure._runtime.waits import Wait
from perdure.tasks.rules.record import BEGINS, RecordEntry

if TYPE_CHECKING:
    from perdure._runtime.attempt import Attempt
    from perdure._runtime.sequencer import Sequencer

WAYS_OUT = (
    "Deploy the code that it began with, put the change behind `if ctx.changed(name)`, or abort it."
)
_CALLS = ("call ", "map ")


class Follower:
    """Goes through the record's order. It waits for what the code must do, and does the rest."""

    def __init__(self, sequencer: "Sequencer") -> None:
        self._sequencer, self._script = sequencer, sequencer.attempt.past.script
        self._order, self._at = self._script.order, 0
        self.begun: dict[str, Wait[Any]] = {}  # until the record's beginning of each is passed

    @property
    def goes_further(self) -> bool:
        """Whether the record has anything that the code has yet to do or to be told."""
        self._pass_what_is_done()
        return self._at < len(self._order)

    @property
    def abort_is_next(self) -> bool:
        return self.goes_further and self._order[self._at][0] == "abort"

    def go_on(self) -> bool:
        """Take one step, now that the code is blocked. Returns whether the record is used up."""
        if not self.goes_further:
            return True
        entry = self._order[self._at]
        if (misfit := self._misfit(entry)) is None and (self._tell(entry) or self._is_slow(entry)):
            return False
        if misfit is None and self._unblock(entry):
            return False
        if self._is_inherited:
            self._drop_the_rest()
            return True
        self._sequencer.attempt.diverge(f"{misfit or self._describe_stall(entry)} {WAYS_OUT}")
        return False

    def _pass_what_is_done(self) -> None:
        while self._at < len(self._order):
            match self._order[self._at]:
                case ["begin" | "branch", name, _] if name in self.begun:
                    self._sequencer.setbacks.began(self.begun.pop(name), self._at)
                case ["cancel", name] if (
                    wait := self._sequencer.open.get(name)
                ) and wait.cancelled:
                    wait.cancel_recorded = True
                case ["void" | "fork"]:
                    pass
                case _:
                    return
            self._at += 1

    def _misfit(self, entry: RecordEntry) -> str | None:
        wait = self._sequencer.open.get(entry[1]) if entry[0] == "end" else None
        if wait is None or wait.cancel_recorded or isinstance(entry[2], dict):
            return None
        if wait.cancelled:
            return f"This rerun cancelled {wait.name}, whose result the run had been given."
        return "edited" if self._is_inherited and wait.is_edited else wait.misfit(entry[2])

    def _tell(self, entry: RecordEntry) -> bool:
        sequencer, told = self._sequencer, False
        match entry:
            case ["end", name, found] if wait := sequencer.open.get(name):
                wait.found = found
                told = sequencer.tell(wait)
            case ["end", name, _] if timeout := sequencer.timeouts.named(name):
                sequencer.fire(timeout)
                told = True
            case ["read", name]:
                told = sequencer.tell_reader(name)
            case ["ticks", *_]:
                is_done = sequencer.ticks.replay(entry, sequencer.has_own_work)
                self._at += bool(is_done)
                return is_done is not None
            case ["abort", why] if not sequencer.attempt.branches.in_reads:
                sequencer.aborting.deliver(why)
                told = True
        self._at += told
        return told

    def _is_slow(self, entry: RecordEntry) -> bool:
        """Whether the code is busy by itself, and may yet do what the record says."""
        sequencer, main = self._sequencer, self._sequencer.attempt.branches.main
        main_is_stuck = entry[0] == "begin" and any(
            wait.task is main and wait.is_new for wait in sequencer.open.values()
        )
        if main_is_stuck or not sequencer.has_own_work:
            return False
        for name in sequencer.readers.keys() - self._script.reads if entry[0] in BEGINS else ():
            sequencer.tell_reader(name)  # the other branch may be slow for want of this one
        sequencer.aborting.cancel_leftovers()
        sequencer.remind()
        return True

    def _unblock(self, entry: RecordEntry) -> bool:
        sequencer = self._sequencer
        # Code may gain and lose reads, and its branches may come to them in another order.
        if any(map(sequencer.tell_reader, list(sequencer.readers))):
            return True
        if entry[0] == "read":
            self._at += 1
        elif entry[0] == "end":
            sequencer.timeouts.adopt(sequencer.open.values(), replaying=True)
            if not sequencer.timeouts.match_late(entry[1]):
                return False
        elif not sequencer.aborting.cancel_leftovers():
            return False
        sequencer.poke()
        return True

    @property
    def _is_inherited(self) -> bool:
        """Whether all that is left came from a fork's source, which a fork is free to leave."""
        return self._order[-1] == ["fork"]

    def _drop_the_rest(self) -> None:
        for entry in (["afresh", self._at, self._at], ["rewind", self._at, []]):
            self._sequencer.recorder.add(entry)
            self._script.append(entry)
        self._script.index()
        self._sequencer.timeouts.start_afresh()

    def _describe_stall(self, entry: RecordEntry) -> str:
        kind, name = entry[:2]
        held = [wait.name for wait in self._sequencer.open.values() if wait.is_new]
        if kind in BEGINS and held:
            return f"This rerun reached {held[0]} where the run had {name}."
        if kind in BEGINS:
            return f"This rerun does not reach {name}, which the run had reached by this point."
        if kind == "cancel":
            return f"This rerun does not cancel {name}, as the run did."
        return "This rerun lacks a timeout that fired in the run."

    def unreached_wait(self) -> str | None:
        """A recorded call, or the wait that the run was in, that the code has ended without."""
        left = () if self._is_inherited else self._order[self._at :]
        names = (entry[1] for entry in left if entry[0] in BEGINS and entry[1] not in self.begun)
        over = {entry[1] for entry in left if entry[0] == "end"}
        return next((name for name in names if name.startswith(_CALLS) or name not in over), None)


def unreached_wait(attempt: "Attempt", how: str) -> str | None:
    """Describe the divergence of code that has ended, if it has left a recorded wait unmade."""
    follower = attempt.started_sequencer.follower if attempt.started_sequencer else None
    if follower is None or attempt.checkpoints or (name := follower.unreached_wait()) is None:
        return None
    return f"This rerun {how} before it reached {name}, which the run had made. {WAYS_OUT}"
