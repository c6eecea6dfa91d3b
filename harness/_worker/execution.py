"""Running one claimed task, phase after phase, until it leaves this process."""

import asyncio
import traceback
from copy import copy
from functools import partial
from typing import Any

from structlog.typing import FilteringBoundLogger

from perdure._runtime.attempt import Attempt, Scheduler
from perdure._runtime.context import Context
from perdure._runtime.runtime import Runtime
from perdure._runtime.slots import Slot
from perdure._worker.endings import (
    Interruption,
    Transition,
    cutting_off,
    deciding,
    dropping,
    transition_after,
)
from perdure.storage import observer
from perdure.storage.codec.json_text import load
from perdure.storage.errors import InvalidValue, NotFound
from perdure.storage.rows.sql import Sql
from perdure.tasks.forks.replay import Replay, load_replay
from perdure.tasks.outcomes import StoredOutcome
from perdure.tasks.queue.starting import Claim, log_for
from perdure.tasks.rules import transitions
from perdure.tasks.rules.children import drop_calls
from perdure.tasks.rules.eager import nearest_stored
from perdure.tasks.rules.identities import Earlier, made_in_step
from perdure.tasks.rules.output import Output
from perdure.tasks.rules.pending_writes import PendingWrites
from perdure.tasks.rules.work import TaskWork

_CLEANUP = 0.25  # seconds that well-behaved code may take to unwind
_NOTHING: dict[str, Earlier] = {}


async def _run_code(attempt: Attempt) -> object:
    """Run the task's code. Returns what a phase returned, or a durable function's outcome."""
    claim, spec = attempt.claim, attempt.claim.spec
    function = spec.code.phases[claim.at.phase].function
    if claim.unwinding and spec.code.abort_handler is not None:
        await spec.code.abort_handler(Runtime(attempt))
    elif spec.form == "durable":
        return attempt.completion(await function(Context(attempt), claim.input))
    elif spec.form == "transaction":
        async with Runtime[Any, Any](attempt).commit() as tx:
            tx.complete(await function(tx, claim.input))
    else:
        return await function(Runtime(attempt), **claim.checkpoint.args)
    return None


class Execution:
    """One stay of a task in this process: its phases in turn, and then its last commit."""

    def __init__(self, scheduler: Scheduler, claim: Claim, predecessors: list["Execution"]) -> None:
        self.claim = claim
        self.task: asyncio.Task[None] | None = None
        self._scheduler = scheduler
        self._store = scheduler.committer.store
        self._predecessors = predecessors
        self._interruption: Interruption | None = None
        self._in_user_code = False
        self._stubbornness: asyncio.TimerHandle | None = None
        self._pending, self._output = PendingWrites(), Output()
        self.slot = Slot(
            scheduler.slots,
            partial(scheduler.cleared, claim.fence.task_id),
            borrowed=claim.inherits_slot,
        )

    @property
    def log(self) -> FilteringBoundLogger:
        return log_for(self.claim)

    def interrupt(self, why: Interruption) -> None:
        already = self._interruption
        if already in (None, "timeout") or why == "handover":
            self._interruption = why
        if self._in_user_code and self.task is not None and already != self._interruption:
            self.task.cancel()
            self._stubbornness = self._stubbornness or asyncio.get_running_loop().call_later(
                max(self._store.settings.drain, _CLEANUP), self._warn_of_stubborn_code
            )

    def _warn_of_stubborn_code(self) -> None:
        self.log.warning("task code ignores its cancellation; let CancelledError through")

    async def run(self) -> None:
        await self._outlast_predecessors()
        try:
            await self.slot.take()
            transition = await self._run_phases()
        finally:
            self.slot.give_up()
        if transition is not None or self._pending:
            self.slot.offer(True)
            try:
                await self._store_transition(transition)
            except Exception as error:
                # Whatever one task's ending runs into must not take its worker down.
                self._store.database.check_open()
                await self._store_transition(deciding(StoredOutcome.of_error(error)))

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
                earlier.interrupt("abort")
            await asyncio.wait([earlier.task for earlier in predecessors if earlier.task])

    async def _run_phases(self) -> Transition | None:
        """Run phases until the task leaves this process, and return what is left to store."""
        while True:
            claim, earlier, replay = self.claim, _NOTHING, None
            if claim.is_rerun:
                earlier, replay = await self._store.database.read_patiently(self._recall)
            if self._interruption is not None or self._scheduler.stopping:
                return transitions.release
            attempt = Attempt(
                self._scheduler, self.slot, self._pending, self._output, claim, earlier, replay
            )
            call = self._call_observed if observer.current.active else self._call
            returned, error = await call(attempt)
            await attempt.finish()
            if attempt.parked:
                self._report_late_error(error)
                return None
            if transition := transition_after(
                attempt, returned, attempt.children.doom or error, self._interruption
            ):
                return dropping(transition, attempt.children.unreached())
            if unreached := attempt.children.unreached():
                await self._store_transition(partial(drop_calls, ids=unreached))
            try:
                self.claim = self._next_phase(attempt)
            except InvalidValue as invalid:
                return deciding(StoredOutcome.of_error(invalid))
            if claim.suspect:
                self._scheduler.cleared(claim.fence.task_id)

    def _recall(self, sql: Sql) -> tuple[dict[str, Earlier], Replay | None]:
        id, step = self.claim.fence.task_id, self.claim.step
        earlier = made_in_step(sql, id, step)
        return earlier, load_replay(sql, id, step, earlier) if self.claim.is_replay else None

    async def _call_observed(self, attempt: Attempt) -> tuple[object, BaseException | None]:
        claim = attempt.claim
        phase = "abort" if claim.unwinding else claim.at.phase
        attributes: observer.Attributes = {
            "perdure.task.id": claim.fence.task_id,
            "perdure.conversation.id": claim.conversation_id,
            "perdure.attempt": claim.attempt,
            "perdure.restarts": claim.restarts,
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
        spec, task = attempt.claim.spec, self.task
        assert task is not None
        if spec.timeout is not None:
            self.slot.start_clock(spec.timeout, partial(self.interrupt, "timeout"))
        self._in_user_code = True
        try:
            return await _run_code(attempt), None
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:
            running = asyncio.current_task(task.get_loop())
            if running is None or running is not task:
                raise  # the coroutine is being closed
            if self._store.loops.cancelled:
                self._interruption = "handover"
            return None, error
        finally:
            self._in_user_code = False
            self.slot.stop_clock()
            if self._stubbornness is not None:
                self._stubbornness.cancel()
                self._stubbornness = None
            while task.cancelling():
                task.uncancel()

    def _next_phase(self, attempt: Attempt) -> Claim:
        claim, spec = copy(attempt.claim), attempt.claim.spec
        claim.input = spec.input.load(claim.input_text, f"the input of {spec.name}")
        claim.checkpoint = spec.code.phases[attempt.at.phase].decode(load(attempt.at.args))
        claim.at, claim.step, claim.wake = attempt.at, claim.step + attempt.checkpoints, "null"
        claim.made_before = claim.made_before or claim.is_rerun or attempt.children.made > 0
        claim.attempt, claim.restarts = 1, 0
        claim.suspect = claim.is_replay = claim.is_rerun = False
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
                pending.store(work, nearest_stored(work, fence))
            if task is not None and transition is not None:
                self._output.store(work, task)
                (transitions.release if transitions.awaits_unwinding(task) else transition)(
                    work, task
                )

        return self._scheduler.committer.submit(fence.family_id, end, fence.task_id)
