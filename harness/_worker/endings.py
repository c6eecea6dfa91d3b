"""What becomes of a task when its code has returned, raised or been stopped."""

import random
from collections.abc import Callable
from typing import Literal, TypeAlias

from perdure._runtime.attempt import Attempt
from perdure._runtime.task_tx import failure
from perdure.docs_store.definition import NewerDocument
from perdure.storage.errors import CommitConflict, CommitUnknown, Unavailable
from perdure.storage.failures import describe
from perdure.storage.postgres.pool import RETRY_PAUSE
from perdure.storage.rows.records import TaskRow
from perdure.tasks.definition import backoff
from perdure.tasks.outcomes import Fail, Faulted, StoredOutcome
from perdure.tasks.queue.starting import aborted, log_for
from perdure.tasks.rules import transitions
from perdure.tasks.rules.children import drop_calls
from perdure.tasks.rules.lifecycle import decide
from perdure.tasks.rules.work import TaskWork

Transition: TypeAlias = Callable[[TaskWork, TaskRow], None]
Interruption: TypeAlias = Literal["abort", "timeout", "handover"]

_LostTransaction = Unavailable | CommitConflict | CommitUnknown
_NotItsFault = _LostTransaction | transitions.Superseded | transitions.Marked


def _leaves(error: BaseException) -> list[BaseException]:
    """The errors inside nested exception groups, which decide a task's fate as bare ones do."""
    if isinstance(error, BaseExceptionGroup):
        return [leaf for inner in error.exceptions for leaf in _leaves(inner)]
    return [error]


def deciding(outcome: StoredOutcome) -> Transition:
    return lambda work, task: decide(work, task, outcome)


def cutting_off(*, delay: float = 0) -> Transition:
    return lambda work, task: transitions.cut_off(work, task, crashed=False, delay=delay)


def dropping(transition: Transition, unreached: list[str]) -> Transition:
    def end(work: TaskWork, task: TaskRow) -> None:
        transition(work, task)
        if task.outcome_status is not None:
            drop_calls(work, task, unreached)

    return end if unreached else transition


def transition_after(
    attempt: Attempt,
    returned: object,
    error: BaseException | None,
    interruption: Interruption | None,
) -> Transition | None:
    """What to store after a phase that did not park its task. None runs the next phase."""
    claim = attempt.claim
    if isinstance(returned, StoredOutcome) and error is None:
        return deciding(returned)
    if interruption == "timeout":
        timeout = TimeoutError(
            f"Phase `{claim.at.phase}` of {claim.spec.name} ran past its timeout of"
            f" {claim.spec.timeout} s."
        )
        timeout.__cause__ = error
        # It was cut off, so an unsafe task must not run again.
        unsafe = claim.spec.unsafe and not claim.unwinding
        return _after_error(attempt, timeout, may_retry=not unsafe)
    if interruption is not None:
        return cutting_off()
    if error is not None:
        return _after_error(attempt, error, may_retry=error is not attempt.children.doom)
    if claim.unwinding:
        return deciding(aborted())
    if returned is None and attempt.progressed:
        return None
    mistake = (
        "returned on the checkpoint it began with. Before returning, call rt.complete,"
        " rt.fail, rt.checkpoint, rt.wait or rt.sleep."
        if returned is None
        else "returned a value, which nothing stores. Call `await rt.complete(value)` instead,"
        " or `await rt.checkpoint(…)` to go to another phase."
    )
    message = f"Phase `{claim.at.phase}` of {claim.spec.name} {mistake}"
    log_for(attempt.claim).warning("task faulted", error_type="NoProgress")
    fault = Faulted(message=message, error_type="NoProgress", traceback="")
    return deciding(StoredOutcome.of(fault))


def _after_error(attempt: Attempt, error: BaseException, *, may_retry: bool) -> Transition:
    causes = _leaves(error)
    if all(isinstance(cause, Fail | NewerDocument | _NotItsFault) for cause in causes):
        cause = next((c for c in causes if not isinstance(c, _NotItsFault)), causes[0])
    else:
        cause = causes[0] if len(causes) == 1 else error
    message, error_type, _ = describe(cause)
    if isinstance(cause, Fail):
        limit = attempt.committer.store.settings.max_value_bytes
        try:
            return deciding(failure(cause.message, cause.detail, limit))
        except Exception:
            log_for(attempt.claim).warning("the detail of Fail cannot be stored, and is left out")
            return deciding(failure(message, None, 2**20))
    if isinstance(cause, _LostTransaction):
        log_for(attempt.claim).warning("phase lost its transaction", error_type=error_type)
        return cutting_off(delay=RETRY_PAUSE * random.uniform(0.1, 1))
    if isinstance(cause, NewerDocument):
        log_for(attempt.claim).warning("task met a newer document, and is left for a newer worker")
        return _handing_over(attempt.scheduler.worker_id, message)
    if isinstance(cause, transitions.Superseded | transitions.Marked):
        return cutting_off()
    number = 1 if attempt.checkpoints else attempt.claim.attempt
    delay = backoff(attempt.claim.spec.retry, number, cause)
    if may_retry and delay is not None:
        log_for(attempt.claim).info("task will be retried", error_type=error_type, attempt=number)
        detail = {"error_type": error_type, "message": message}
        return lambda work, task: transitions.retry(work, task, delay, detail)
    log_for(attempt.claim).warning("task faulted", error_type=error_type)
    return deciding(StoredOutcome.of_error(error))


def _handing_over(worker_id: str, why: str) -> Transition:
    def hand_over(work: TaskWork, task: TaskRow) -> None:
        transitions.cut_off(work, task, crashed=False)
        if task.outcome_status is None:
            transitions.set_aside(work, task, worker_id, "task_too_old", why)

    return hand_over
