"""Cancelling a task's code for an abort or its last timeout, and letting it clean up."""

import asyncio
import sys
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from perdure._runtime.branches import is_handling
from perdure._runtime.waits import Wait
from perdure.storage.shielding import shield
from perdure.tasks.rules.transitions import Marked, begin_cleanup

if TYPE_CHECKING:
    from perdure._runtime.sequencer import Sequencer

Why: TypeAlias = Literal["abort", "timeout"]


class Aborting:
    """An abort is `pending` while the code still gets the results of calls that completed.

    Then it is delivered as a cancellation, and from there only code that handles that may wait.
    """

    def __init__(self, sequencer: "Sequencer") -> None:
        self._sequencer, self._branches = sequencer, sequencer.attempt.branches
        self.pending: Why | None = None
        self.why: Why | None = None
        # The last read that took no turn, and so is in no entry, with the record's length then.
        self.last_read: tuple[str, int] | None = None
        self._subtree: asyncio.Task[None] | None = None

    def request(self, why: Why) -> None:
        sequencer = self._sequencer
        if self.why is not None or self.pending is not None:
            return
        self.pending = why
        has_begun = sequencer.recorder.length or self.last_read
        if has_begun or sequencer.open or sequencer.attempt.claim.aborting:
            sequencer.poke()  # it waits for the code to block, as on a rerun
        else:
            self.go_on()

    def withholds(self, wait: Wait[Any]) -> bool:
        return self.pending is not None and not (wait.cancelled or wait.outlasts_abort)

    def go_on(self) -> None:
        """Take the next step, now that the code is blocked and has been told all else."""
        sequencer = self._sequencer
        if self.pending is None:
            if self.why is not None and sequencer.open and not self.cancel_leftovers():
                self._remind_of_leftovers()
        elif not self._sequencer.attempt.claim.records_order and self._is_on_its_way():
            sequencer.remind()
        elif not any(wait.makes_calls and wait.is_running for wait in sequencer.open.values()):
            self._record(self.pending)
            self.deliver(self.pending)

    def _is_on_its_way(self) -> bool:
        """Whether a rerun that has no record is yet to reach the point where it was cut off."""
        return self._sequencer.attempt.has_unreached_past and self._sequencer.has_own_work

    def _record(self, why: Why) -> None:
        recorder = self._sequencer.recorder
        if self.last_read is not None and self.last_read[1] == recorder.length:
            recorder.add(["read", self.last_read[0]], due=False)  # a rerun must come this far
        recorder.add(["abort", why], due=False, decisive=True)

    def deliver(self, why: Why) -> None:
        if self.why is None and self._branches.main is not None:
            self._branches.main.cancel()
        self._note(why)
        self._sequencer.poke()

    def _note(self, why: Why) -> None:
        self.why, self.pending, self._branches.aborted = why, None, True

    def admits(self, wait: Wait[Any]) -> bool:
        """Whether a wait may begin. One that may, after the abort, is part of the clean-up."""
        refused = sys.exception() is not None and is_handling(Marked)
        if refused and self.why is None:  # a phase has learned of the abort from its own commit
            if self._sequencer.follower is None:
                self._record("abort")
            self._note("abort")
        wait.cleans_up = self.why is not None and (refused or self._branches.is_cleaning_up())
        return self.why is None or wait.cleans_up

    def _leftovers(self) -> list[Wait[Any]]:
        """The waits that the cancellation has not reached, once no clean-up is under way."""
        waits = list(self._sequencer.open.values())
        return [] if any(wait.cleans_up or wait.cancelled for wait in waits) else waits

    def _remind_of_leftovers(self) -> None:
        if self._leftovers():
            self._sequencer.remind()

    def cancel_leftovers(self) -> bool:
        """Cancel such waits if the main branch is held up by them. Returns whether it did."""
        if self.why is None or not (waits := self._leftovers()):
            return False
        if self._branches.main not in self._sequencer.blocked_branches():
            return False
        for wait in waits:
            wait.task.cancel()
        self._sequencer.poke()
        return True

    async def outlast_branches(self) -> None:
        """After the main branch has ended, see that all which have made waits clean up too."""
        sequencer = self._sequencer
        while waiters := [task for task in sequencer.waiters if not task.done()]:
            blocked = sequencer.blocked_branches()
            for task in waiters:
                if not (task in blocked or task.cancelling() or self._branches.others.get(task)):
                    task.cancel()
            sequencer.poke()
            await asyncio.wait(waiters)

    @property
    def awaits_subtree(self) -> bool:
        return self._subtree is not None and not self._subtree.done()

    async def subtree_ended(self) -> None:
        """Wait until all that the task began before the abort has ended."""
        if self._subtree is None:
            database = self._sequencer.attempt.committer.store.database
            self._subtree = database.spawn(self._end_subtree())
        await shield(self._subtree)

    async def _end_subtree(self) -> None:
        attempt = self._sequencer.attempt
        await attempt.store_calls()
        await attempt.outlast_threads()
        while not await attempt.commit_aside(begin_cleanup):
            await attempt.committer.store.subtrees.watch(attempt.claim.fence.task_id)

    def close(self) -> None:
        if self._subtree is not None:
            self._subtree.cancel()
