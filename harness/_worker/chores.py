"""A worker's periodic look for aborted tasks, dead workers' tasks, due waits and orphans."""

import asyncio
import math
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from perdure._commit.committer import Committer
from perdure._commit.store import Operation
from perdure._watch.hints import EVERYTHING
from perdure._watch.waiters import Alarm
from perdure._worker.executions import Executions
from perdure._worker.heartbeat import Heartbeat
from perdure.storage import observer
from perdure.storage.errors import CommitConflict, CommitUnknown, NotFound, Unavailable
from perdure.storage.postgres.pool import RETRY_PAUSE
from perdure.storage.rows.sql import Sql
from perdure.tasks.queue.backlog import read_backlog
from perdure.tasks.queue.due import Chores, find_chores
from perdure.tasks.queue.orphans import orphan_unserved
from perdure.tasks.rules.transitions import recover
from perdure.tasks.rules.waits import deliver_due_waits
from perdure.tasks.rules.work import CHORES_HINT

# NotFound: another worker did the chore, and the family has been removed since.
_Harmless = Unavailable | CommitConflict | CommitUnknown | NotFound
_BACKLOG_INTERVAL = 5.0


class Errands:
    """Commits that nobody awaits, since one in a locked family must not hold up the rest."""

    def __init__(self, committer: Committer, on_done: Callable[[], None] = lambda: None) -> None:
        self._committer, self._on_done = committer, on_done
        self._in_hand: set[tuple[str, str]] = set()

    def submit(self, kind: str, family_id: str, operation: Operation) -> None:
        def done(commit: asyncio.Future[Any]) -> None:
            self._in_hand.discard((kind, family_id))
            if isinstance(commit.exception(), _Harmless | None):
                self._on_done()
            else:
                self._committer.store.loops.check("worker", commit)

        if (kind, family_id) not in self._in_hand:
            self._in_hand.add((kind, family_id))
            self._committer.submit(family_id, operation).add_done_callback(done)


class ChoreLoop:
    def __init__(
        self,
        committer: Committer,
        heartbeat: Heartbeat,
        executions: Executions,
        poll_queue: Callable[[], None],
    ) -> None:
        self._store, self._heartbeat = committer.store, heartbeat
        self._executions, self._poll_queue = executions, poll_queue
        # More of the same chore may have come up while one was in hand, and been passed over.
        self._errands = Errands(committer, partial(self.look_within, RETRY_PAUSE))
        self._clock = asyncio.get_running_loop().time
        self._alarm = Alarm()
        self._due_at = self._backlog_due_at = 0.0

    def hear(self, hints: Collection[str], local: bool) -> None:
        if CHORES_HINT in hints or EVERYTHING in hints:
            self.look_within(0)

    def look_within(self, seconds: float) -> None:
        self._due_at = min(self._due_at, self._clock() + seconds)
        self._alarm.ring()

    async def serve(self) -> None:
        while True:
            if self._clock() < self._due_at:
                await self._alarm.sleep_until(self._due_at)
                continue
            self._due_at = self._clock() + self._store.settings.poll
            self._poll_queue()
            if observer.current.active and self._clock() > self._backlog_due_at:
                self._backlog_due_at = math.inf
                self._store.database.spawn(self._report_backlog())  # slow on a long queue
            asked_at = self._clock()
            self._do(await self._store.database.read_patiently(self._find), asked_at)

    async def look_around(self) -> None:
        """Learn what a task's code relies on from its start: the time, and who else is working."""
        asked_at = self._clock()
        self._note(await self._store.database.read(self._find), asked_at)
        await self._store.timers.synchronise()

    def _note(self, chores: Chores, asked_at: float) -> None:
        self._store.timers.note_reading(chores.now, asked_at)
        self._store.older_workers = chores.older_workers

    def _find(self, sql: Sql) -> Chores:
        worker_id, code = self._heartbeat.worker_id, self._heartbeat.code
        return find_chores(sql, worker_id, code, self._store.settings.orphan_after)

    def _do(self, chores: Chores, asked_at: float) -> None:
        self._note(chores, asked_at)
        for task_id, epoch, force in chores.marked:
            self._executions.abort(task_id, epoch, force=force)
        submit = self._errands.submit
        for id, tasks in chores.abandoned.items():
            submit("recover", id, partial(recover, family_id=id, abandoned=tasks))
        for id in chores.due_waits:
            submit("wake", id, partial(deliver_due_waits, family_id=id))
        for id, task_ids in chores.orphans.items():
            submit("orphan", id, partial(orphan_unserved, family_id=id, task_ids=task_ids))

    async def _report_backlog(self) -> None:
        try:
            backlog = await self._store.database.read(read_backlog)
        finally:
            self._backlog_due_at = self._clock() + _BACKLOG_INTERVAL
        due = dict.fromkeys(self._store.specs, (0, 0.0))
        due |= {each.name: (each.due, each.oldest_seconds) for each in backlog}
        observer.current.backlog(self._store.settings.schema, due)
