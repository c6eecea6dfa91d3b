"""A worker's periodic look for aborts, tasks that nobody runs, waits, orphans and firings."""

import asyncio
import math
import time
from collections.abc import Collection
from functools import partial

from perdure._commit.committer import Committer
from perdure._watch.hints import EVERYTHING
from perdure._watch.waiters import Alarm
from perdure._worker.dispatcher import Dispatcher
from perdure._worker.errands import Errands
from perdure._worker.heartbeat import Heartbeat
from perdure.storage import observer
from perdure.storage.ids import hashed_id
from perdure.storage.postgres.pool import RETRY_PAUSE
from perdure.storage.rows.records import TaskRow
from perdure.storage.rows.sql import Sql
from perdure.tasks.queue.backlog import read_backlog
from perdure.tasks.queue.due import Chores, find_chores, rows_on_worker
from perdure.tasks.queue.orphans import orphan_unserved
from perdure.tasks.rules.transitions import cut_off, recover
from perdure.tasks.rules.waits import deliver_due_waits
from perdure.tasks.rules.work import CHORES_HINT, TaskWork
from perdure.tasks.schedules.firing import fire_due

_BACKLOG_INTERVAL = 5.0
_NO_FAMILY = hashed_id("schedules")


class ChoreLoop:
    def __init__(
        self,
        committer: Committer,
        heartbeat: Heartbeat,
        dispatcher: Dispatcher,
    ) -> None:
        self._store, self._heartbeat = committer.store, heartbeat
        self._dispatcher = dispatcher
        self.done_at = time.monotonic()  # the worker's last sign of progress
        # More of the same chore may have come up while one was in hand, and been passed over.
        self._errands = Errands(committer, partial(self.look_within, RETRY_PAUSE))
        self._clock = asyncio.get_running_loop().time
        self._alarm = Alarm()
        self._due_at = self._backlog_due_at = self._strays_due_at = 0.0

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
            self._dispatcher.poll()
            if observer.current.active and self._clock() > self._backlog_due_at:
                self._backlog_due_at = math.inf
                self._store.database.spawn(self._report_backlog())  # slow on a long queue
            asked_at = self._clock()
            self._do(await self._store.database.read_patiently(self._find), asked_at)
            if asked_at >= self._strays_due_at:
                self._strays_due_at = self._clock() + self._store.settings.lease / 3
                await self._release_strays()
            self.done_at = time.monotonic()

    def look_for_strays(self) -> None:
        self._strays_due_at = 0
        self.look_within(0)

    async def _release_strays(self) -> None:
        """Let go of the tasks that the store says this worker runs, and that it does not."""
        worker_id, holds = self._heartbeat.worker_id, self._dispatcher.holds
        rows = await self._store.database.read_patiently(
            partial(rows_on_worker, worker_id=worker_id)
        )
        strays: dict[str, dict[str, int]] = {}
        for id, family_id, epoch in rows:
            if not holds(id):
                strays.setdefault(family_id, {})[id] = epoch

        def release(work: TaskWork, family_id: str) -> None:
            work.lock([family_id])  # the cache may be what is wrong
            for id, epoch in strays[family_id].items():
                task = work.look_up(TaskRow, id, family_id)
                if task and (task.worker_id, task.epoch) == (worker_id, epoch) and not holds(id):
                    cut_off(work, task)

        for family_id in strays:
            self._errands.submit("release", family_id, partial(release, family_id=family_id))

    async def look_around(self) -> None:
        """Learn what a task's code relies on from its start: the time, and who else is working."""
        asked_at = self._clock()
        self._note(await self._store.database.read(self._find), asked_at)
        await self._store.timers.synchronise()

    def _note(self, chores: Chores, asked_at: float) -> None:
        self._store.timers.note_reading(chores.now, asked_at)
        self._store.older_workers = chores.older_workers
        if self._store.lane is None:
            self._dispatcher.paces.peers = chores.peers

    def _find(self, sql: Sql) -> Chores:
        worker_id, code = self._heartbeat.worker_id, self._dispatcher.versions
        history = self._store.database.history
        witnesses = history.witnesses()
        chores = find_chores(sql, worker_id, code, self._store.settings.orphan_after, witnesses)
        if chores.lacks_commits:
            history.lost(witnesses)
        return chores

    def _do(self, chores: Chores, asked_at: float) -> None:
        self._note(chores, asked_at)
        for task_id, epoch, force in chores.marked:
            self._dispatcher.executions.abort(task_id, epoch, force=force)
        submit = self._errands.submit
        for id, tasks in chores.abandoned.items():
            submit("recover", id, partial(recover, family_id=id, abandoned=tasks))
        for id in chores.due_waits:
            submit("wake", id, partial(deliver_due_waits, family_id=id))
        for id, task_ids in chores.orphans.items():
            submit("orphan", id, partial(orphan_unserved, family_id=id, task_ids=task_ids))
        if chores.firing_in > 0:
            self._due_at = min(self._due_at, self._clock() + chores.firing_in)
        elif self._store.lane is None and not self._dispatcher.stopping:
            submit("fire", _NO_FAMILY, self._fire)

    def _fire(self, work: TaskWork) -> None:
        if fire_due(work):
            work.after_commit.append(partial(self.look_within, 0))  # more may be due

    async def _report_backlog(self) -> None:
        try:
            backlog = await self._store.database.read(read_backlog)
        finally:
            self._backlog_due_at = self._clock() + _BACKLOG_INTERVAL
        due = dict.fromkeys(self._store.specs, (0, 0.0))
        due |= {each.name: (each.due, each.oldest_seconds) for each in backlog}
        observer.current.backlog(self._store.settings.schema, due)
