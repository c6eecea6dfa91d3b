"""The dispatcher decides which tasks start in this process.

A task reaches it in one of four ways, and each of them asks `may_start`:

- `admit`: a commit of this process has made the task due, and starts it in the same statement.
- `start_eagerly`: running code calls it, and it begins before it has a row.
- `_claim_quickly`: an idle worker caches a few due tasks, for `admit` to start.
- `_claim`: a locked commit takes the tasks that have been due longest.
"""

import asyncio
import contextvars
import math
from collections.abc import Callable, Collection
from functools import partial

from perdure._commit.committer import Committer
from perdure._commit.locked_commit import LockedCommit
from perdure._runtime.attempt import Running
from perdure._runtime.slots import Slots
from perdure._watch.waiters import Alarm
from perdure._worker.errands import Errands
from perdure._worker.executions import Executions
from perdure._worker.heartbeat import Heartbeat
from perdure.storage.errors import CommitConflict, Unavailable
from perdure.storage.postgres.pool import RETRY_PAUSE
from perdure.storage.rows.records import AT_ONCE, SET_ASIDE_LANE, SUSPECT_LANE, TaskRow
from perdure.storage.rows.sql import Sql
from perdure.storage.shielding import shield
from perdure.tasks.queue.due import heads_of_lane, queue_heads, read_due_families
from perdure.tasks.queue.starting import (
    Budget,
    Claim,
    can_start_from_cache,
    lock_due_tasks,
    opens_run,
    start,
)
from perdure.tasks.rules.labels import eval_lane
from perdure.tasks.rules.suspicion import next_trial
from perdure.tasks.rules.work import QUEUE_HINT, TaskWork
from perdure.tasks.settling import settle

# How long new work may take freed slots ahead of tasks that have been due for longer.
_QUEUE_JUMPING = 0.1
_QUICK_CLAIM_SIZE = 4
_BYTES_PER_CLAIM = 1_000_000
_MOST_INPUT_BYTES = 128_000_000  # beyond which a worker opens no run that has a large input
# After a quick claim, the next look at the queue can wait for its tasks to have got going.
_QUEUE_SETTLING = 0.01


class Dispatcher:
    def __init__(
        self, committer: Committer, heartbeat: Heartbeat, blocked_time: Callable[[], float]
    ) -> None:
        self.committer = committer
        self.stopping = False
        self._store = store = committer.store
        self._heartbeat = heartbeat
        self.slots = Slots(store.settings.concurrency, self._slot_freed, blocked_time)
        self.executions = Executions(store.loops, store.settings, self._gone)
        self._held = 0  # the runs that this process has opened and not let go of
        self._errands = Errands(committer)
        self._clock = asyncio.get_running_loop().time
        self._alarm = Alarm()
        self._on_trial: set[str] = set()  # suspects that have yet to survive their probation
        self._starting: set[str] = set()  # the tasks of claims that are not yet known to be stored
        self._input_bytes = 0  # of the tasks that have been claimed and are still here
        self._due_lanes: list[tuple[str, int]] = []
        self._claimed_at = self._look_at = self._claim_pause = 0.0
        self._look_aside = self._hinted = self._siblings_wait = False

    @property
    def worker_id(self) -> str:
        return self._heartbeat.worker_id

    def may_start(self) -> bool:
        return self.slots.free > 0 and not self.stopping

    def turns_away(self, owner_id: str | None) -> bool:
        return self.stopping and not self.executions.must_finish(owner_id)

    def holds(self, task_id: str) -> bool:
        return task_id in self._starting or self.executions.holds(task_id)

    @property
    def _may_open_run(self) -> bool:
        return self._held < self.executions.most_held

    @property
    def _has_waiting(self) -> bool:
        taken = self._store.settings.concurrency - self.slots.free
        return len(self.executions.running) > taken or not self._may_open_run

    # ---- Starting ----

    def _start(self, work: TaskWork, task: TaskRow, claims: list[Claim]) -> None:
        if task.run_at is None or (task.awaits_abort and task.holds):
            return  # a task that this commit started just before has changed its state
        if claim := start(work, task, self._store.specs[task.name], self.worker_id):
            claims.append(claim)
            self.slots.change(-1)
            self._held += claim.opens_run
            self._input_bytes += claim.opens_run and len(claim.input_text)
            self._starting.add(task.id)
        settle(work)

    def admit(self, work: TaskWork, claims: list[Claim]) -> None:
        """Start, in this commit, those of its families' due tasks for which there are slots."""
        for queued in work.enqueued:
            if queued.run_at == AT_ONCE and queued.name in self._store.specs:
                work.families[queued.family_id].due.append(queued.id)
        self._siblings_wait = False
        if (self._others_wait and not self.stopping) or not self._heartbeat.is_recent:
            return
        for family in list(work.families.values()):
            while family.due and self.slots.free > 0:
                task = family.rows.get(family.due.popleft())
                if (
                    isinstance(task, TaskRow)
                    and task.run_at == AT_ONCE
                    and not self.turns_away(task.owner_id)
                    and eval_lane(task.labels) == self._store.lane
                    and task.version in (None, self._store.specs[task.name].version)
                    and not (task.suspect or task.unfit_workers)
                    and (self._may_open_run or not opens_run(task))
                    and (work.connected or can_start_from_cache(task))
                ):
                    self._start(work, task, claims)
            self._siblings_wait = self._siblings_wait or bool(family.due)

    def launch(self, claims: list[Claim]) -> None:
        for claim in claims:
            self.executions.launch(self, claim)
            self._starting.discard(task_id := claim.fence.task_id)
            if claim.probation is not None:
                self._on_trial.add(task_id)
                asyncio.get_running_loop().call_later(claim.probation, self.cleared, task_id)

    def forget(self, claims: list[Claim]) -> None:
        self.slots.change(len(claims))
        for claim in claims:
            self._starting.discard(claim.fence.task_id)
            self._let_go(claim)

    def _let_go(self, claim: Claim) -> None:
        if claim.opens_run:
            self._held -= 1
            self._input_bytes -= len(claim.input_text)

    def start_eagerly(self, claim: Claim, context: contextvars.Context | None) -> Running:
        self.slots.change(-1)
        return self.executions.launch(self, claim, context)

    def _gone(self, claim: Claim, was_newest: bool) -> None:
        if was_newest:
            self.cleared(claim.fence.task_id)
        if claim.opens_run and not self._may_open_run:
            self.hear([QUEUE_HINT], True)
        self._let_go(claim)

    def cleared(self, task_id: str) -> None:
        if task_id in self._on_trial:
            self._on_trial.remove(task_id)
            if not self._on_trial:
                self.hear([QUEUE_HINT], True)

    # ---- Watching the queue ----

    def hear(self, hints: Collection[str], local: bool) -> None:
        if QUEUE_HINT in hints:
            self._look_at, self._hinted = 0, not local
            self._alarm.ring()

    def poll(self) -> None:
        """Look at the whole queue now, with the tasks that other workers have set aside."""
        self._look_at, self._look_aside = 0, True
        self._alarm.ring()

    def _slot_freed(self) -> None:
        if self._due_lanes:
            self._alarm.ring()

    async def serve(self) -> None:
        while True:
            try:
                if self._hinted and not self._due_lanes and self.may_start():
                    await self._claim_quickly()
                self._hinted = False
                if not self.stopping and self._clock() >= self._look_at:
                    await self._read_queue_heads()
                if self._due_lanes and self.may_start():
                    async with self.committer.batch_lock:
                        pass  # a batch that was ahead may fill the slots with tasks that it knows
                    if self._next_batch_fills_slots():
                        await asyncio.sleep(0)
                    elif self.may_start():
                        await shield(self._store.database.spawn(self._claim()))
                    continue
            except (Unavailable, CommitConflict):
                self._store.database.check_open()
                self._look_at = 0
                await asyncio.sleep(RETRY_PAUSE)
                continue
            await self._alarm.sleep_until(math.inf if self.stopping else self._look_at)

    def _next_batch_fills_slots(self) -> bool:
        """Whether the next batch will start siblings of the tasks that it ends, at no cost."""
        return self._siblings_wait and self.committer.has_queue and not self._others_wait

    @property
    def _others_wait(self) -> bool:
        return bool(self._due_lanes) and self._clock() > self._claimed_at + _QUEUE_JUMPING

    def _look_within(self, seconds: float) -> None:
        self._look_at = min(self._look_at, self._clock() + seconds)

    async def _read_queue_heads(self) -> None:
        aside, self._look_aside, self._look_at = self._look_aside, False, math.inf

        def read(sql: Sql) -> dict[tuple[str, int], float]:
            if (lane := self._store.lane) is not None:
                return heads_of_lane(sql, self.worker_id, list(self._store.specs), lane)
            return queue_heads(sql, self.worker_id, self._heartbeat.code, with_set_aside=aside)

        heads = await self._store.database.read(read)
        self._look_aside |= any(lane == SET_ASIDE_LANE for _, lane in heads)
        if self._on_trial:
            heads = {head: wait for head, wait in heads.items() if head[1] != SUSPECT_LANE}
        if not self._due_lanes:
            self._claimed_at = self._clock()
        self._due_lanes = [head for head, wait in heads.items() if wait <= 0]
        self._look_within(min((wait for wait in heads.values() if wait > 0), default=math.inf))

    async def _claim_quickly(self) -> None:
        """Read a few due tasks into the cache, and have a batch start them.

        That is two statements where a locked claim is eight. If another worker is faster, the
        batch is skipped like any other.
        """
        self._hinted, self._look_at = False, math.inf
        count = min(self.slots.free, _QUICK_CLAIM_SIZE)
        cache = self._store.cache
        found = await self._store.database.read(
            lambda sql: read_due_families(sql, self.worker_id, self._heartbeat.code, count)
        )
        for family in found:
            cache.put(family)
            self._errands.submit("start", family.id, partial(TaskWork.family, id=family.id))
        self._look_within(_QUEUE_SETTLING if 0 < len(found) < _QUICK_CLAIM_SIZE else 0)

    async def _claim(self) -> None:
        suspects = [head for head in self._due_lanes if head[1] == SUSPECT_LANE]
        others = [head for head in self._due_lanes if head[1] != SUSPECT_LANE]
        locked = LockedCommit(self._store, None, batch_lock=self.committer.batch_lock)

        def claim(work: TaskWork) -> tuple[int, bool]:
            specs, found = self._store.specs, []
            budget = Budget(_BYTES_PER_CLAIM)
            lock = partial(lock_due_tasks, work, self.worker_id, specs, budget=budget)
            if suspects and self.may_start():
                found += next_trial(lock(suspects, self.slots.free))
            is_full = self._input_bytes > _MOST_INPUT_BYTES
            # Calls go first, so that the runs which have begun finish before more are opened.
            if (
                others
                and (self._has_waiting or is_full)
                and (wanted := self.slots.free - len(found)) > 0
            ):
                found += lock(others, wanted, only_calls=True)
            if is_full:
                budget.left = 0
            wanted = min(self.slots.free - len(found), self.executions.most_held - self._held)
            if others and wanted > 0:
                more = lock(others, wanted + len(found))
                found += [task for task in more if task not in found][:wanted]
            filled = len(found) >= self.slots.free
            for task in found:
                if self.may_start() and (self._may_open_run or not opens_run(task)):
                    self._start(work, task, locked.claims)
            return len(found), filled

        try:
            found, filled = await locked.commit(claim, give_up=lambda: None)
        finally:
            await locked.close()
        self._claimed_at = self._clock()
        self._due_lanes = others if filled else []
        # A due task that cannot be had is in a locked family. Look again, but not in a spin.
        self._claim_pause = 0 if found else min(max(2 * self._claim_pause, 0.005), RETRY_PAUSE)
        if suspects or not filled:
            self._look_within(self._claim_pause)
