"""A call that starts at once in its owner's process, and is stored afterwards."""

import asyncio
import contextvars
from typing import Any

from perdure._runtime.attempt import Attempt
from perdure.storage.postgres.translating import harness_closed
from perdure.storage.rows.records import TaskRow
from perdure.tasks.definition import Spec
from perdure.tasks.info import Ending
from perdure.tasks.queue.starting import DEEPEST_EAGER, claim_eager
from perdure.tasks.rules.eager import EagerCall
from perdure.tasks.rules.lifecycle import NewTask
from perdure.tasks.rules.work import TaskWork


class EagerRun:
    """An eager call while it runs. Storing it early is a commit of its own."""

    def __init__(
        self,
        attempt: Attempt,
        spec: Spec,
        new: NewTask,
        inherits_slot: bool,
        context: contextvars.Context | None = None,
    ) -> None:
        scheduler, fence = attempt.scheduler, attempt.claim.fence
        eager = EagerCall(fence, new, spec, scheduler.worker_id, attempt.record, attempt.last_eager)
        claim = claim_eager(
            attempt.claim, spec, new, eager, inherits_slot, attempt.committer.store.settings
        )
        self.eager, self._attempt, self._fence = eager, attempt, claim.fence
        self._commit: asyncio.Future[Any] | None = None
        self.ended: asyncio.Future[Ending] = asyncio.Future()
        eager.on_stored = self._note_stored
        attempt.note_eager(self)
        self.execution = scheduler.start_eagerly(claim, context)
        if claim.eager_depth >= DEEPEST_EAGER:
            self.store()

    def _note_stored(self, task: TaskRow) -> None:
        """Only a call that is stored before its end can be ended by another process."""
        self._attempt.forget_eager(self)
        if self.ended.done():
            return
        if task.status == "terminal":
            self.ended.set_result(Ending.of(task))
        else:
            self._attempt.committer.store.task_ends.give_to(self.ended, task.id, expected=True)

    def store_unless_leaving(self) -> None:
        """Store the call now, unless the commit of its result is already on its way."""
        database = self._attempt.committer.store.database
        if database.closed or database.failure:
            self._attempt.scheduler.slow_calls.discard(self)
            self._fail(database.failure or harness_closed())
        elif not self.execution.slot.is_leaving:
            self.store()

    def store(self) -> asyncio.Future[Any]:
        if self._commit is None:
            fence = self._fence
            self._commit = self._attempt.committer.submit(
                fence.family_id, self._create, fence.task_id, incidental=True
            )
            self._commit.add_done_callback(self._check_stored)
        return self._commit

    def _create(self, work: TaskWork) -> None:
        self.eager(work)
        family = work.family(self._fence.family_id)
        if not self.eager.stored and self._fence.task_id not in family.rows:
            self._attempt.claim.fence.check(work)  # raises the reason

    def _check_stored(self, commit: asyncio.Future[Any]) -> None:
        if (error := commit.exception()) is not None and self in self._attempt.eager:
            self._attempt.forget_eager(self)
            self.execution.interrupt("handover")
            self._fail(error)

    def _fail(self, error: BaseException) -> None:
        if not self.ended.done():
            self.ended.set_exception(error)
