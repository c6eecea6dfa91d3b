"""A running task's places in its limits, which it leaves while it waits."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from perdure._commit.committer import Committer
from perdure.storage.errors import PerdureError
from perdure.storage.rows.records import RESUMED
from perdure.storage.rows.work import hint_for
from perdure.storage.shielding import shield
from perdure.tasks.queue.rooms import Rooms, buckets_of
from perdure.tasks.queue.starting import Claim
from perdure.tasks.rules.work import TaskWork

_WHILE_LOCKED = 0.005  # seconds between tries


class Places:
    def __init__(self, committer: Committer, claim: Claim) -> None:
        self._committer, self._fence = committer, claim.fence
        self._buckets = buckets_of(claim.spec.limits, claim.labels, RESUMED)
        self.are_held = True
        self._takers = 0
        self._change: asyncio.Future[float] | None = None  # the last, which no other may overtake

    def leave(self) -> None:
        if self.are_held and not self._takers and not self._committer.store.database.closed:
            self.are_held = False
            self._change = self._submit(self._leave)

    async def take(self) -> None:
        store, clock = self._committer.store, asyncio.get_running_loop().time
        ids = tuple(bucket.id for bucket in self._buckets)
        self._takers += 1
        try:
            if self._change is not None:
                with suppress(PerdureError):
                    await shield(self._change)
            async with store.openings.first_in_line(ids) as alarm:
                while not self.are_held:
                    self._change = self._submit(self._take)
                    if pause := await shield(self._change):
                        await alarm.sleep_until(clock() + pause)
                    else:
                        self.are_held = True
        finally:
            self._takers -= 1
            if not store.openings.wanted.keys() & ids:
                store.hints.deliver([hint_for(id) for id in ids])  # new tasks may have the rest

    def _submit(self, operation: Callable[[TaskWork], float]) -> asyncio.Future[float]:
        fence = self._fence
        commit = self._committer.submit(fence.family_id, operation, fence.task_id, incidental=True)
        commit.add_done_callback(asyncio.Future.exception)
        return commit

    def _leave(self, work: TaskWork) -> float:
        if (task := self._fence.holds(work)) is not None and task.places:
            work.hints.update(map(hint_for, task.places))
            task.places = None
            work.save(task)
        return 0

    def _take(self, work: TaskWork) -> float:
        """Returns how long to wait at most before trying again, or 0 if the task may go on."""
        rooms = Rooms(work.sql)
        task = self._fence.check(work, despite_abort=True)
        if task.places or task.marked:
            return 0
        rooms.lock(bucket.limit for bucket in self._buckets)
        rooms.load(self._buckets)
        if not rooms.room(self._buckets):
            return _WHILE_LOCKED if rooms.contended else work.settings.poll
        task.places = rooms.take(self._buckets)
        work.save(task)
        return 0
