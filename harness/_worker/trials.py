"""Trying code against a live run's record, with no call made and nothing stored."""

import asyncio
import contextvars
from typing import NoReturn, TypeVar

from perdure._commit.committer import Committer
from perdure._commit.store import Store
from perdure._runtime.attempt import Attempt
from perdure._runtime.following import unreached_wait
from perdure._runtime.loop_hooks import hooks_of
from perdure._runtime.paces import Paces
from perdure._runtime.running import outcome_of_code
from perdure._runtime.slots import Slot, Slots
from perdure._runtime.slow_calls import SlowCalls
from perdure.storage.rows.records import TaskRow
from perdure.storage.rows.sql import BEGIN_SNAPSHOT, Sql
from perdure.tasks.definition import Spec
from perdure.tasks.forks.past import Past, load_past
from perdure.tasks.queue.starting import Claim, claim_for_trial
from perdure.tasks.rules.output import Output
from perdure.tasks.rules.pending_writes import PendingWrites
from perdure.tasks.rules.record import BEGINS

T = TypeVar("T")


class _NoScheduler:
    """Starts nothing. A trial ends where a rerun would first start something."""

    stopping, worker_id = True, ""

    def __init__(self, committer: Committer) -> None:
        self.committer, self.slots = committer, Slots(1, lambda: None)
        self.paces, self.slow_calls = Paces(), SlowCalls()

    def may_start(self) -> bool:
        return False

    def may_skip_queue(self, spec: Spec) -> bool:
        return False

    def turns_away(self, owner_id: str | None) -> bool:
        return True

    def start_eagerly(self, claim: Claim, context: contextvars.Context | None) -> NoReturn:
        raise asyncio.CancelledError

    def cleared(self, task_id: str) -> None:
        """No trial is a suspect."""


def load_trial(sql: Sql, store: Store, id: str) -> tuple[Claim, Past] | None:
    """A run as of one moment, up to its last wait. None if it has no wait, or has ended."""
    sql.run(BEGIN_SNAPSHOT)
    try:
        task = sql.record(TaskRow, id)
        if task is None or task.outcome_status is not None:
            return None
        past = load_past(sql, task)
        order = past.script.order
        while order and order[-1][0] not in (*BEGINS, "fork"):
            order.pop()
        return (
            (claim_for_trial(sql, store.settings, task, store.specs[task.name]), past)
            if order
            else None
        )
    finally:
        sql.run("ROLLBACK")


async def run_trial(committer: Committer, claim: Claim, past: Past, seconds: float) -> str | None:
    """Returns how the code diverges, if it does. Raises TimeoutError if it is too slow to tell."""

    async def run() -> str | None:
        scheduler = _NoScheduler(committer)
        slot = Slot(scheduler.slots, lambda: None, borrowed=False)
        attempt = Attempt(scheduler, slot, PendingWrites(), Output(), claim, past)
        attempt.is_trial = True
        timer = loop.call_later(seconds, attempt.put_down, "timeout")
        _, error = await outcome_of_code(attempt)
        timer.cancel()
        await attempt.finish()
        if attempt.stopped_by == "timeout":
            raise TimeoutError
        if attempt.stopped_by is not None:
            return attempt.divergence or None
        return unreached_wait(attempt, f"raised {type(error).__name__}" if error else "returned")

    loop = asyncio.get_running_loop()
    hooks_of(loop)
    return await asyncio.create_task(run())
