"""Running one claimed task, phase after phase, until it leaves this process."""

import asyncio
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from functools import partial
from typing import Any

from attrs import evolve
from structlog.typing import FilteringBoundLogger

from perdure._runtime.attempt import Attempt, Scheduler
from perdure._runtime.places import Places
from perdure._runtime.running import outcome_of_code
from perdure._runtime.sequencer import Sequencer
from perdure._runtime.slots import Slot
from perdure._worker.endings import (
    Ender,
    Interruption,
    Transition,
    cutting_off,
    deciding,
    leaving_unstarted,
    unless_aborted,
    unwinds_at_timeout,
)
from perdure.storage import observer
from perdure.storage.errors import InvalidValue, NotFound
from perdure.tasks.forks.past import load_past
from perdure.tasks.outcomes import StoredOutcome
from perdure.tasks.queue.starting import Claim, log_for, warn_of_thread
from perdure.tasks.rules import transitions
from perdure.tasks.rules.children import drop_calls
from perdure.tasks.rules.eager import nearest_stored
from perdure.tasks.rules.labels import load_labels
from perdure.tasks.rules.output import Output
from perdure.tasks.rules.parking import Terms
from perdure.tasks.rules.pending_writes import PendingWrites
from perdure.tasks.rules.work import TaskWork


class Execution:
    """One stay of a task in this process: its phases in turn, and then its last commit."""

    def __init__(
        self,
        scheduler: Scheduler,
        claim: Claim,
        predecessors: list["Execution"],
        on_given_up: Callable[["Execution"], None],
    ) -> None:
        self.claim = claim
        self.is_gone = self._is_given_up = False
        self._gone: asyncio.Future[None] | None = None
        self._on_given_up = on_given_up
        self._scheduler = scheduler
        self._store = scheduler.committer.store
        self._predecessors = predecessors
        self._interruption: Interruption | None = None
        self._attempt: Attempt | None = None  # while its code runs
        self._terms: Terms | None = None
        self.retry_delay = 0.0
        self._thread_timer: asyncio.TimerHandle | None = None
        self._pending, self._output = PendingWrites(), Output()
        self.slot = Slot(
            scheduler.slots,
            partial(scheduler.cleared, claim.fence.task_id),
            borrowed=claim.inherits_slot,
        )
        if claim.has_places:
            self.slot.places = Places(scheduler.committer, claim)

    @property
    def log(self) -> FilteringBoundLogger:
        return log_for(self.claim)

    @property
    def knows_of_abort(self) -> bool:
        return self._interruption == "abort" or self.claim.aborting

    def interrupt(self, why: Interruption) -> None:
        already, attempt = self._interruption, self._attempt
        if why == "abort" and self.claim.aborting:
            return
        if already is None or (already in ("timeout", "abort") and why != "timeout"):
            self._interruption = why
        if attempt is None or already == self._interruption:
            return
        spec, loop = self.claim.spec, asyncio.get_running_loop()
        if why == "abort" and spec.in_thread and self._others_act_on_its_end:
            # Nothing can stop a thread, and its result tells them what it has done.
            self._thread_timer = loop.call_later(
                self._store.settings.lease, self._give_up_on_thread
            )
            return
        if why == "abort" and not attempt.concluded:
            attempt.sequencer.aborting.request("abort")
        elif why == "timeout" and unwinds_at_timeout(attempt):
            attempt.sequencer.aborting.request("timeout")
        else:
            attempt.put_down("forced" if why == "abort" else why)
        if already is None:
            self._start_grace()

    def revoke(self) -> None:
        """Keep the code from storing anything, whatever its task's row says, and stop it."""
        self.claim.fence.revoked = True
        self.interrupt("handover")

    def gone(self) -> asyncio.Future[None]:
        self._gone = self._gone or asyncio.get_running_loop().create_future()
        if self.is_gone and not self._gone.done():
            self._gone.set_result(None)
        return self._gone

    def leave(self) -> None:
        self.is_gone = True
        self.slot.vacate()
        if self._gone is not None:
            self.gone()

    @property
    def stays_in_memory(self) -> bool:
        """Whether a rerun would fail or do harm, so that cutting it off gains nothing."""
        attempt = self._attempt
        return attempt is not None and attempt.stays_in_memory and not attempt.is_put_down

    def has_branch(self, task: asyncio.Task[Any]) -> bool:
        attempt = self._attempt
        return attempt is not None and task in attempt.branches.others

    @property
    def _others_act_on_its_end(self) -> bool:
        code = self.claim.spec.code
        return self.claim.called or code.abort_handler is not None or code.undo is not None

    def _give_up_on_thread(self) -> None:
        if self._attempt is not None:
            warn_of_thread(self.claim)
            self._pending.may_still_act = True
            self._attempt.put_down("forced")

    @property
    def _sequencer(self) -> Sequencer | None:
        return self._attempt.started_sequencer if self._attempt else None

    @property
    def record_length(self) -> int:
        return self._sequencer.recorder.length if self._sequencer else 0

    @property
    def is_settling(self) -> bool:
        attempt, sequencer = self._attempt, self._sequencer
        if not (self.slot.waiting and attempt and sequencer):
            return False
        return attempt.is_put_down or sequencer.is_settling

    def parking_terms(self) -> Terms | None:
        attempt, sequencer = self._attempt, self._sequencer
        if attempt is None or sequencer is None or attempt.stays_in_memory or attempt.is_put_down:
            return None
        # A worker of an older release would take it for a phase that sleeps.
        return None if self._store.older_workers else sequencer.parking_terms()

    def park(self, terms: Terms) -> None:
        assert self._attempt is not None
        self._terms = terms
        self._attempt.sequencer.recorder.make_all_due()
        self._attempt.put_down("parked")

    def _start_grace(self) -> None:
        """Cancelled code may work for one more lease, not counting its waits."""
        self.slot.start_clock(self._store.settings.lease, self._give_up_on_code)

    def _give_up_on_code(self) -> None:
        """End the task without its code, which has not let its cancellation through."""
        if (attempt := self._attempt) is None or self._is_given_up or self._store.database.closed:
            return
        self.log.warning("task code ignores its cancellation; let CancelledError through")
        if not (attempt.concluded or attempt.branches.aborted):
            attempt.put_down("timeout" if self._interruption == "timeout" else "handover")
        ender = Ender(attempt, None, None, self._terms)
        transition = None if attempt.concluded else ender.transition()
        self._pending.may_still_act = True
        self._is_given_up, self.retry_delay = True, ender.retry_delay
        attempt.stopped_by = attempt.stopped_by or "forced"
        self.slot.give_up()

        async def end() -> None:
            await attempt.finish()
            await self._end(None if attempt.concluded else transition)

        self._store.database.spawn(end()).add_done_callback(lambda _: self._on_given_up(self))

    async def run(self) -> None:
        await self._outlast_predecessors()
        try:
            await self.slot.take()
            transition = await self._run_phases()
        finally:
            self.slot.give_up()
        if not self._is_given_up:
            await self._end(transition)

    async def _end(self, transition: Transition | None) -> None:
        if transition is not None or self._pending:
            self.slot.offer(True)
            try:
                await self._store_transition(transition)
            except Exception as error:
                # Whatever one task's ending runs into must not take its worker down.
                self._store.database.check_open()
                await self._store_transition(
                    unless_aborted(deciding(StoredOutcome.of_error(error)))
                )

    def abandon(self) -> asyncio.Future[None]:
        """Hand the task over without waiting for its code. The fence keeps that code out."""
        commit = self._store_transition(cutting_off())
        commit.add_done_callback(asyncio.Future.exception)
        return commit

    async def _outlast_predecessors(self) -> None:
        """Before an abort handler, stop any phase of the task that ran on after its last commit."""
        predecessors, self._predecessors = self._predecessors, []
        if self.claim.unwinding and predecessors:
            for earlier in predecessors:
                earlier.interrupt("forced")
            await asyncio.wait([earlier.gone() for earlier in predecessors])

    async def _run_phases(self) -> Transition | None:
        """Run phases until the task leaves this process, and return what is left to store."""
        while True:
            claim, past = self.claim, None
            if claim.rerun_of is not None:
                read = partial(load_past, task=claim.rerun_of)
                past = await self._store.database.read_patiently(read)
            # A phase that ends in the middle of a wait has left its places.
            lacks_places = self.slot.places is not None and not self.slot.places.are_held
            if self._interruption or lacks_places or self._scheduler.turns_away(claim.owner_id):
                return leaving_unstarted(self._interruption)
            attempt = Attempt(self._scheduler, self.slot, self._pending, self._output, claim, past)
            call = self._call_observed if observer.current.active else self._call
            returned, error = await call(attempt)
            if self._is_given_up:
                return None
            await attempt.finish()
            if self._must_outlast_threads(attempt, error):
                await attempt.outlast_threads()
            if attempt.concluded:
                self._report_late_error(error)
                return None
            ending = Ender(attempt, returned, error, self._terms)
            if transition := ending.transition():
                self.retry_delay = ending.retry_delay
                return transition
            if unreached := attempt.unreached_calls():
                await self._store_transition(partial(drop_calls, ids=unreached))
            try:
                self.claim = self._next_phase(attempt)
            except InvalidValue as invalid:
                return unless_aborted(deciding(StoredOutcome.of_error(invalid)))
            if claim.probation is not None:
                self._scheduler.cleared(claim.fence.task_id)

    def _must_outlast_threads(self, attempt: Attempt, error: BaseException | None) -> bool:
        if attempt.is_put_down and attempt.stopped_by != "timeout":
            return False
        if self.claim.spec.code.undo is not None and error is not None:
            return True
        return attempt.branches.aborted and not attempt.is_put_down and self._others_act_on_its_end

    async def _call_observed(self, attempt: Attempt) -> tuple[object, BaseException | None]:
        claim = attempt.claim
        phase = "abort" if claim.unwinding else claim.at.phase
        attributes: observer.Attributes = {
            "perdure.task.id": claim.fence.task_id,
            "perdure.conversation.id": claim.conversation_id,
            "perdure.attempt": claim.attempt,
            "perdure.restarts": claim.restarts,
            **{f"perdure.label.{name}": value for name, value in load_labels(claim.labels).items()},
        }
        with observer.current.phase(claim.spec.name, phase, claim.trace, attributes) as added:
            returned, error = await self._call(attempt)
            if self._interruption is not None:
                added["perdure.interrupted_by"] = self._interruption
            if self._interruption == "timeout":
                added["error.type"] = "TimeoutError"
            elif error is not None and self._interruption is None:
                added["error.type"] = type(error).__name__
        return returned, error

    async def _call(self, attempt: Attempt) -> tuple[object, BaseException | None]:
        if attempt.claim.aborting:
            self._start_grace()
        elif (timeout := attempt.claim.spec.timeout) is not None:
            self.slot.start_clock(timeout, partial(self.interrupt, "timeout"))
        self._attempt, began = attempt, time.monotonic()
        try:
            return await outcome_of_code(attempt)
        finally:
            if attempt.claim.spec.name in self._scheduler.paces.peers:
                ended = self.slot.leaving_since if attempt.concluded else time.monotonic()
                self._scheduler.paces.note(attempt.claim.spec.name, ended - began)
            self._attempt = None
            self.slot.stop_clock()
            if self._thread_timer is not None:
                self._thread_timer.cancel()

    def _next_phase(self, attempt: Attempt) -> Claim:
        claim, spec = copy(attempt.claim), attempt.claim.spec
        settings = self._store.settings
        claim.input = spec.input.load(claim.input_text, f"the input of {spec.name}", settings)
        claim.checkpoint = spec.code.phases[attempt.at.phase].decode(attempt.at.args, settings)
        claim.at, claim.step, claim.wake = attempt.at, claim.step + attempt.checkpoints, "null"
        claim.made_before = claim.made_before or attempt.has_made_tasks
        claim.attempt, claim.restarts = 1, 0
        fork, claim.probation, claim.rerun_of = claim.rerun_of, None, None
        if fork is not None and attempt.unreached_calls():
            claim.rerun_of = evolve(fork, step=claim.step, last_made_in=claim.step)
        return claim

    def _report_late_error(self, error: BaseException | None) -> None:
        if error is not None and self._interruption is None:
            # Not its message, which may quote a payload.
            where = traceback.extract_tb(error.__traceback__)[-1]
            self.log.warning(
                "phase raised after its last commit, which stands",
                error_type=type(error).__name__,
                at=f"{where.filename}:{where.lineno}",
            )

    def _store_transition(self, transition: Transition | None) -> asyncio.Future[None]:
        fence, pending = self.claim.fence, self._pending.take()

        def end(work: TaskWork) -> None:
            try:
                work.family(fence.family_id)
            except NotFound:
                return  # the task ended without this code, and has been removed since
            task = fence.holds(work)
            # Money that was spent counts, even if the task is no longer ours.
            if pending:
                with suppress(NotFound):  # the store has gone back to before the task
                    pending.store(work, nearest_stored(work, fence))
            if task is not None and transition is not None:
                self._output.store(work, task)
                (transitions.release if task.cleanup == "forced" else transition)(work, task)

        committer = self._scheduler.committer
        return committer.submit(fence.family_id, end, fence.task_id, reads=self.claim.reads)
