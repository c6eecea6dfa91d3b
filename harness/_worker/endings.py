"""What becomes of a task when its code has returned, raised or been stopped."""

import random
from collections.abc import Callable
from typing import Literal, TypeAlias

from perdure._runtime.attempt import Attempt
from perdure._runtime.following import unreached_wait
from perdure._runtime.sequencer import Sequencer
from perdure._runtime.task_tx import failure
from perdure.docs_store.definition import NewerDocument
from perdure.storage.errors import CommitConflict, CommitUnknown, InvalidValue, Unavailable
from perdure.storage.failures import describe
from perdure.storage.postgres.pool import RETRY_PAUSE
from perdure.storage.rows.records import TaskRow
from perdure.storage.sealing import MissingKey
from perdure.tasks.definition import backoff
from perdure.tasks.outcomes import Fail, Failed, Faulted, StoredOutcome, TaskError, aborted
from perdure.tasks.queue.starting import log_for
from perdure.tasks.rules import transitions
from perdure.tasks.rules.children import drop_calls
from perdure.tasks.rules.lifecycle import decide
from perdure.tasks.rules.ownership import mark
from perdure.tasks.rules.parking import Terms, park
from perdure.tasks.rules.work import DIVERGED, MISSING_KEY, TaskWork

Transition: TypeAlias = Callable[[TaskWork, TaskRow], None]
Interruption: TypeAlias = Literal["abort", "timeout", "handover", "forced"]

_LostTransaction = Unavailable | CommitConflict | CommitUnknown
_NotItsFault = _LostTransaction | transitions.Superseded | transitions.Marked


def _leaves(error: BaseException) -> list[BaseException]:
    """The errors inside nested exception groups, which decide a task's fate as bare ones do."""
    if isinstance(error, BaseExceptionGroup):
        return [leaf for inner in error.exceptions for leaf in _leaves(inner)]
    return [error]


def _passed_on(error: BaseException) -> BaseException:
    """A call's `Fail` as its caller's own."""
    if isinstance(error, TaskError) and isinstance(error.outcome, Failed):
        return Fail(error.outcome.message, error.outcome.detail)
    return error


def deciding(outcome: StoredOutcome) -> Transition:
    return lambda work, task: decide(work, task, outcome)


def cutting_off(*, delay: float = 0) -> Transition:
    return lambda work, task: transitions.cut_off(work, task, delay=delay)


def _ending_abort(work: TaskWork, task: TaskRow) -> None:
    if task.has_handler or task.holds:
        transitions.end_cleanup(work, task)
    else:
        decide(work, task, aborted())


def unless_aborted(transition: Transition) -> Transition:
    """For code that is over: if its task has been marked, the abort goes on instead."""

    def end(work: TaskWork, task: TaskRow) -> None:
        (_ending_abort if task.marked and not task.unwinding else transition)(work, task)

    return end


def _abandoning_step(work: TaskWork, task: TaskRow) -> None:
    mark(work, [task], force=True)
    transitions.release(work, task)


def leaving_unstarted(interruption: Interruption | None) -> Transition:
    return lambda work, task: (
        _abandoning_step if interruption == "forced" and task.is_step else transitions.release
    )(work, task)


def _setting_aside(worker_id: str, reason: str, detail: str) -> Transition:
    def set_aside(work: TaskWork, task: TaskRow) -> None:
        transitions.cut_off(work, task)
        if task.outcome_status is None:
            transitions.set_aside(work, task, worker_id, reason, detail)

    return set_aside


def _attempt_number(attempt: Attempt) -> int:
    return 1 if attempt.checkpoints else attempt.claim.attempt


def _retries_timeout(attempt: Attempt) -> bool:
    """A timeout cuts the code off, so an unsafe task must not run again."""
    claim = attempt.claim
    is_unsafe = claim.spec.unsafe and not claim.unwinding
    return (
        not is_unsafe
        and backoff(claim.spec.retry, _attempt_number(attempt), TimeoutError()) is not None
    )


def unwinds_at_timeout(attempt: Attempt) -> bool:
    """Whether a timeout ends the task for good, so that its code must clean up."""
    sequencer = attempt.started_sequencer
    is_rerunning = sequencer is not None and sequencer.follower is not None
    return not (attempt.concluded or is_rerunning or _retries_timeout(attempt))


class Ender:
    """Chooses what to store after code that did not commit an outcome, a wait or a sleep."""

    def __init__(
        self, attempt: Attempt, returned: object, error: BaseException | None, terms: Terms | None
    ) -> None:
        self._attempt, self._claim, self._sequencer = (
            attempt,
            attempt.claim,
            attempt.started_sequencer,
        )
        self._returned, self._error, self._terms = returned, attempt.doom or error, terms
        self.retry_delay = 0.0

    def transition(self) -> Transition | None:
        """None runs the next phase."""
        if (chosen := self._choose()) is None:
            return None
        record, unreached = self._attempt.record, self._attempt.unreached_calls()
        if self._sequencer is not None:
            self._prepare_retry(self._sequencer)

        def end(work: TaskWork, task: TaskRow) -> None:
            if record is not None:
                record.store(work, task)
            chosen(work, task)
            if task.outcome_status is not None:
                drop_calls(work, task, unreached)

        return end if record or unreached else chosen

    def _prepare_retry(self, sequencer: Sequencer) -> None:
        """Have a later attempt run again what ended this one. Its owner's retry may start it."""
        setbacks, follower, rewind = sequencer.setbacks, sequencer.follower, None
        if not (self._attempt.is_put_down or (follower is not None and follower.goes_further)):
            if (ending := setbacks.ending(self._error)) or self._attempt.past.script.ending:
                sequencer.recorder.add(ending or ["ending", sequencer.recorder.length, [], []])
            if sequencer.aborting.why is not None:
                rewind = setbacks.rewind_abort() if sequencer.recorder.length > 1 else None
            elif self._error is not None:
                rewind = setbacks.rewind_for(self._error)
        if rewind is not None:
            sequencer.recorder.add(rewind)
        setbacks.clear()  # their tracebacks hold the code's frames

    def _choose(self) -> Transition | None:
        attempt, claim = self._attempt, self._claim
        aborted_by = self._sequencer and self._sequencer.aborting.why
        if attempt.is_put_down:
            return self._after_put_down()
        if aborted_by == "timeout":
            return self._after_timeout()
        if aborted_by == "abort":
            return _ending_abort
        if self._error is not None:
            return self._after_error(self._error, may_retry=self._error is not attempt.doom)
        if isinstance(self._returned, StoredOutcome):
            completing = deciding(self._returned)
            # A call that has done its work says so, since its owner may have to undo it.
            finished = completing if claim.called else unless_aborted(completing)
            return self._unless_unreached("returned", finished)
        if claim.unwinding:
            return deciding(aborted())
        if self._returned is None and attempt.progressed:
            return None
        return unless_aborted(self._after_no_progress())

    def _after_put_down(self) -> Transition:
        attempt, terms = self._attempt, self._terms
        if attempt.stopped_by == "parked" and terms is not None:
            return lambda work, task: park(work, task, terms)
        if attempt.stopped_by == "diverged":
            return self._diverging(attempt.divergence)
        if attempt.stopped_by == "timeout":
            timed_out = self._after_timeout()
            # If it is marked, it has yet to clean up, which only a rerun can do.
            return lambda work, task: (cutting_off() if task.awaits_abort else timed_out)(
                work, task
            )
        if attempt.stopped_by == "forced":
            return (
                _abandoning_step
                if self._claim.spec.form == "step"
                else unless_aborted(cutting_off())
            )
        return cutting_off()

    def _after_timeout(self) -> Transition:
        claim = self._claim
        where = f"Phase `{claim.at.phase}` of" if claim.spec.form != "step" else "Step"
        timeout = TimeoutError(
            f"{where} {claim.spec.name} ran past its timeout of {claim.spec.timeout} s."
        )
        timeout.__cause__ = self._error
        may_retry = not self._attempt.branches.aborted and _retries_timeout(self._attempt)
        return self._retry_or_fault(timeout, timeout, may_retry=may_retry)

    def _after_no_progress(self) -> Transition:
        mistake = (
            "returned on the checkpoint it began with. Before returning, call rt.complete,"
            " rt.fail, rt.checkpoint, rt.wait or rt.sleep."
            if self._returned is None
            else "returned a value, which nothing stores. Call `await rt.complete(value)` instead,"
            " or `await rt.checkpoint(…)` to go to another phase."
        )
        message = f"Phase `{self._claim.at.phase}` of {self._claim.spec.name} {mistake}"
        log_for(self._claim).warning("task faulted", error_type="NoProgress")
        fault = Faulted(message=message, error_type="NoProgress", traceback="")
        return deciding(StoredOutcome.of(fault))

    def _after_error(self, error: BaseException, *, may_retry: bool) -> Transition:
        attempt, log = self._attempt, log_for(self._claim)
        causes = [_passed_on(leaf) for leaf in _leaves(error)]
        if all(
            isinstance(cause, Fail | NewerDocument | MissingKey | _NotItsFault) for cause in causes
        ):
            cause = next((c for c in causes if not isinstance(c, _NotItsFault)), causes[0])
        else:
            cause = causes[0] if len(causes) == 1 else error
        message, error_type, _ = describe(cause)
        if isinstance(cause, Fail):
            try:
                limit = attempt.committer.store.settings.max_value_bytes
                outcome = failure(cause.message, cause.detail, limit)
            except Exception:
                log.warning("the detail of Fail cannot be stored, and is left out")
                outcome = failure(message, None, 2**20)
            return self._unless_unreached("raised Fail", unless_aborted(deciding(outcome)))
        if isinstance(cause, _LostTransaction):
            log.warning("phase lost its transaction", error_type=error_type)
            self.retry_delay = RETRY_PAUSE * random.uniform(0.1, 1)
            return cutting_off(delay=self.retry_delay)
        if isinstance(cause, MissingKey):
            log.warning("task needs a secret key that this worker lacks")
            return _setting_aside(attempt.scheduler.worker_id, MISSING_KEY, message)
        if isinstance(cause, NewerDocument):
            log.warning("task met a newer document, and is left for a newer worker")
            return _setting_aside(attempt.scheduler.worker_id, "task_too_old", message)
        if isinstance(cause, transitions.Superseded | transitions.Marked):
            return unless_aborted(cutting_off())
        may_retry = may_retry and not isinstance(cause, InvalidValue)  # it would only come again
        return self._retry_or_fault(error, cause, may_retry=may_retry)

    def _retry_or_fault(
        self, error: BaseException, cause: BaseException, *, may_retry: bool
    ) -> Transition:
        number, log = _attempt_number(self._attempt), log_for(self._claim)
        message, error_type, _ = describe(cause)
        delay = backoff(self._claim.spec.retry, number, cause)
        if not may_retry or delay is None:
            fault = unless_aborted(deciding(StoredOutcome.of_error(error)))
            if (ending := self._unless_unreached(f"raised {error_type}", fault)) is fault:
                log.warning("task faulted", error_type=error_type)
            return ending
        log.info("task will be retried", error_type=error_type, attempt=number)
        self.retry_delay = delay
        detail = {"error_type": error_type, "message": message}
        return unless_aborted(lambda work, task: transitions.retry(work, task, delay, detail))

    def _unless_unreached(self, how: str, transition: Transition) -> Transition:
        if self._attempt.doom is None and (detail := unreached_wait(self._attempt, how)):
            return self._diverging(detail)
        return transition

    def _diverging(self, detail: str) -> Transition:
        log_for(self._claim).warning("task no longer fits its record, and waits for other code")
        return unless_aborted(_setting_aside(self._attempt.scheduler.worker_id, DIVERGED, detail))
