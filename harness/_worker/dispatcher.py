"""The dispatcher decides which tasks start in this process.

A task reaches it in one of four ways, and each of them asks `may_start`:

- `admit`: a commit of this process has made the task due, and starts it in the same statement.
- `start_eagerly`: running code calls it, and it begins before it has a row.
- `_claim_quickly`: an idle worker caches a few due tasks, for `admit` to start.
- `_claim`: a locked commit takes the tasks whose turn it is. Only this starts one with a limit.
"""

import asyncio
import contextvars
import itertools
import math
from collections import Counter
from collections.abc import Callable, Collection
from functools import partial
from operator import attrgetter

from perdure._commit.committer import Committer
from perdure._commit.locked_commit import LockedCommit
from perdure._runtime.attempt import Running
from perdure._runtime.paces import Paces
from perdure._runtime.slots import Slots
from perdure._runtime.slow_calls import SlowCalls
from perdure._watch.waiters import Alarm
from perdure._worker.errands import Errands
from perdure._worker.executions import Executions
from perdure._worker.heartbeat import Heartbeat
from perdure._worker.queues import Queues
from perdure.storage.errors import CommitConflict, Unavailable
from perdure.storage.postgres.pool import RETRY_PAUSE
from perdure.storage.rows.records import AT_ONCE, CALLED, SUSPECT_LANE, TaskRow
from perdure.storage.shielding import shield
from perdure.tasks.definition import Spec
from perdure.tasks.queue.claiming import Ask, Budget, lock_due_tasks
from perdure.tasks.queue.due import read_due_families
from perdure.tasks.queue.heads import Queue
from perdure.tasks.queue.rooms import Rooms, buckets_of
from perdure.tasks.queue.starting import (
    Claim,
    can_start_from_cache,
    opens_run,
    start,
)
from perdure.tasks.queue.workers import describe_versions
from perdure.tasks.rules.labels import eval_lane
from perdure.tasks.rules.suspicion import next_trial
from perdure.tasks.rules.work import PAUSES_HINT, QUEUE_HINT, TaskWork
from perdure.tasks.settling import settle

# How long new work may take freed slots ahead of tasks that have been due for longer.
_QUEUE_JUMPING = 0.1
_QUICK_CLAIM_SIZE = 4
_BYTES_PER_CLAIM = 1_000_000
_MOST_INPUT_BYTES = 128_000_000  # beyond which a worker opens no run that has a large input
# After a quick claim, the next look at the queue can wait for its tasks to have got going.
_QUEUE_SETTLING = 0.01
_DUE_SINCE = attrgetter("run_at", "ordinal")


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
        self._held: Counter[str] = Counter()  # the runs that it has opened and not let go of
        self._held_in_all = 0
        specs = store.specs.values() if store.lane is None else ()
        self.versions = describe_versions(specs)
        self._plain_code = describe_versions(s for s in specs if not (s.limits or s.line_labels))
        self._errands = Errands(committer)
        self._clock = asyncio.get_running_loop().time
        self._alarm = Alarm()
        self._on_trial: set[str] = set()  # suspects that have yet to survive their probation
        self._starting: set[str] = set()  # the tasks of claims that are not yet known to be stored
        self._input_bytes = 0  # of the tasks that have been claimed and are still here
        self.queues = Queues(store, lambda: heartbeat.worker_id, self._look_within)
        self.paces, self.slow_calls = Paces(), SlowCalls()
        self._claimed_at = self._look_at = self._claim_pause = 0.0
        self._look_aside = self._hinted = self._siblings_wait = False

    @property
    def worker_id(self) -> str:
        return self._heartbeat.worker_id

    def may_start(self) -> bool:
        return self.slots.free > 0 and not self.stopping

    def may_skip_queue(self, spec: Spec) -> bool:
        paused = self.queues.paused
        return not spec.limits and paused is not None and spec.name not in paused

    def turns_away(self, owner_id: str | None) -> bool:
        return self.stopping and not self.executions.must_finish(owner_id)

    def holds(self, task_id: str) -> bool:
        return task_id in self._starting or self.executions.holds(task_id)

    @property
    def _may_open_run(self) -> bool:
        return self._held_in_all < self.executions.most_held

    # ---- Starting ----

    def _start(self, work: TaskWork, task: TaskRow, claims: list[Claim]) -> Claim | None:
        if task.run_at is None or (task.awaits_abort and task.holds):
            return None  # a task that this commit started just before has changed its state
        if claim := start(work, task, self._store.specs[task.name], self.worker_id):
            claims.append(claim)
            self.slots.change(-1)
            if claim.opens_run:
                self._held[task.name] += 1
                self._held_in_all += 1
                self._input_bytes += len(claim.input_text)
            self._starting.add(task.id)
        settle(work)
        return claim

    def admit(self, work: TaskWork, claims: list[Claim]) -> None:
        """Start, in this commit, those of its families' due tasks for which there are slots."""
        for queued in work.enqueued:
            if queued.is_shared_out:
                queued.is_shared_out = False
            elif queued.run_at == AT_ONCE and queued.name in self._store.specs:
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
                    and self._may_go_ahead(task)
                    and (self._may_open_run or not opens_run(task))
                    and (work.connected or can_start_from_cache(task))
                ):
                    self._start(work, task, claims)
            self._siblings_wait = self._siblings_wait or bool(family.due)

    def _may_go_ahead(self, task: TaskRow) -> bool:
        spec = self._store.specs[task.name]
        rank = -(spec.priority if task.priority is None else task.priority)
        return self.may_skip_queue(spec) and all(rank <= queue.rank for queue in self.queues.due)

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
            self._held[claim.spec.name] -= 1
            self._held_in_all -= 1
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
        if PAUSES_HINT in hints and not self.stopping:
            self.queues.forget_pauses()
        if self.queues.hear_of_room(hints) or PAUSES_HINT in hints:
            self._look_at = 0
            self._alarm.ring()

    def poll(self) -> None:
        """Look at the whole queue now, with the tasks that other workers have set aside."""
        self._look_at, self._look_aside = 0, True
        self.queues.end_rests()
        self._alarm.ring()

    def _slot_freed(self) -> None:
        if self.queues.due:
            self._alarm.ring()

    async def serve(self) -> None:
        while True:
            try:
                if self._hinted and self._is_idle:
                    await self._claim_quickly()
                self._hinted = False
                if not self.stopping and self._clock() >= self._look_at:
                    await self._look()
                if self.queues.due and self.may_start():
                    async with self.committer.batch_lock:
                        pass  # a batch that was ahead may fill the slots with tasks that it knows
                    if self._next_batch_fills_slots():
                        await asyncio.sleep(0)
                    elif self.may_start():
                        await self.queues.line_up()
                        if self.queues.due:
                            await shield(self._store.database.spawn(self._claim()))
                    continue
            except (Unavailable, CommitConflict):
                self._store.database.check_open()
                self._look_at = 0
                await asyncio.sleep(RETRY_PAUSE)
                continue
            await self._alarm.sleep_until(math.inf if self.stopping else self._look_at)

    @property
    def _is_idle(self) -> bool:
        """Whether any task that is due can start at once, so that their order does not matter."""
        has_room = self.slots.free >= _QUICK_CLAIM_SIZE and not self.stopping
        return has_room and not self.queues.due and self.queues.paused is not None

    def _next_batch_fills_slots(self) -> bool:
        """Whether the next batch will start siblings of the tasks that it ends, at no cost."""
        return self._siblings_wait and self.committer.has_queue and not self._others_wait

    @property
    def _others_wait(self) -> bool:
        return bool(self.queues.due) and self._clock() > self._claimed_at + _QUEUE_JUMPING

    def _look_within(self, seconds: float) -> None:
        self._look_at = min(self._look_at, self._clock() + seconds)

    async def _look(self) -> None:
        aside, self._look_aside, self._look_at = self._look_aside, False, math.inf
        queues, was_empty = self.queues, not self.queues.due
        await queues.look(with_set_aside=aside)
        self._look_aside |= queues.has_set_aside
        if self._on_trial:
            queues.due = [queue for queue in queues.due if queue.lane != SUSPECT_LANE]
        if was_empty:
            self._claimed_at = math.inf  # what is due may all be held back, and wait for nobody
            try:
                await queues.line_up()
            finally:
                self._claimed_at = self._clock()

    async def _claim_quickly(self) -> None:
        """Read a few due tasks into the cache, and have a batch start them.

        That is two statements where a locked claim is eight. If another worker is faster, the
        batch skips the family, and the look that follows finds whatever is still due.
        """
        self._hinted, self._look_at = False, math.inf
        cache = self._store.cache
        found = await self._store.database.read(
            lambda sql: read_due_families(sql, self.worker_id, self._plain_code, _QUICK_CLAIM_SIZE)
        )
        for family in found:
            cache.put(family)
            touch = partial(TaskWork.family, id=family.id)
            self._errands.submit("start", family.id, touch, optional=True)
        self._look_within(_QUEUE_SETTLING if 0 < len(found) < _QUICK_CLAIM_SIZE else 0)

    def _claimable(self) -> list[Queue]:
        """The due queues, less those of runs that should not be opened here now."""
        due = [queue for queue in self.queues.due if queue.lane != SUSPECT_LANE]
        if not self._may_open_run:
            return [queue for queue in due if queue.stage & CALLED]
        # Runs that have begun finish before many more of their kind are opened.
        calls = min((queue.rank for queue in due if queue.stage & CALLED), default=math.inf)
        many = self._store.settings.concurrency
        return [q for q in due if q.stage & CALLED or q.rank < calls or self._held[q.name] < many]

    def _lock_due(self, work: TaskWork, asks: list[Ask], count: int) -> int:
        for_runs = 0 if self._input_bytes > _MOST_INPUT_BYTES else _BYTES_PER_CLAIM
        budgets = Budget(for_runs), Budget(_BYTES_PER_CLAIM)
        return lock_due_tasks(work, self.worker_id, self._store.specs, asks, count, budgets)

    def _start_within_limits(
        self, work: TaskWork, tasks: list[TaskRow], rooms: Rooms, claims: list[Claim]
    ) -> None:
        specs = self._store.specs
        needs = {
            task: buckets_of(specs[task.name].limits, task.labels, task.stage) for task in tasks
        }
        rooms.load(itertools.chain(*needs.values()))
        for task, buckets in needs.items():
            may_open = self._may_open_run or not opens_run(task)
            if self.may_start() and may_open and rooms.room(buckets):
                claim = self._start(work, task, claims)
                if claim is not None and buckets:
                    task.places = rooms.take(buckets)
                    claim.has_places = bool(task.places)
                    work.save(task)
        rooms.store_starts()

    def _own_share(self, ask: Ask) -> list[TaskRow]:
        """Of the last tasks in a queue, it leaves other workers their share."""
        if len(ask.got) >= ask.count:
            return ask.got
        return ask.got[: math.ceil(len(ask.got) / self.paces.sharers(ask.queue.name))]

    async def _claim(self) -> None:
        queues, specs = self.queues, self._store.specs
        locked = LockedCommit(self._store, None, batch_lock=self.committer.batch_lock)

        def claim(work: TaskWork) -> tuple[bool, bool]:
            """Returns whether it got anywhere, and whether the queue is worth another look."""
            rooms, wanted = Rooms(work.sql, self._store.openings.wanted), max(0, self.slots.free)
            if suspects := [queue for queue in queues.due if queue.lane == SUSPECT_LANE]:
                rooms.lock(limit for queue in suspects for limit in specs[queue.name].limits)
                self._lock_due(work, asks := [Ask(queue, "", wanted) for queue in suspects], wanted)
                found = sorted((task for ask in asks for task in ask.got), key=_DUE_SINCE)
                self._start_within_limits(work, next_trial(found), rooms, locked.claims)
                for queue in suspects:
                    queues.drop(queue)
                return bool(locked.claims), True
            if not (claimable := self._claimable()):
                queues.due.clear()  # until a run is let go of
                return True, False
            if not any(queue.stage & CALLED for queue in claimable):
                wanted = min(wanted, self.executions.most_held - self._held_in_all)
            if not (wanted and (asks := queues.plan(claimable, wanted, rooms))):
                return True, False
            seen = self._lock_due(work, asks, wanted)
            found = [task for ask in asks for task in self._own_share(ask)]
            self._start_within_limits(work, found, rooms, locked.claims)
            ran_dry = queues.note_turns(asks, all_reached=seen < wanted)
            if not (got_anywhere := work.written):
                for ask in asks:
                    queues.drop(ask.queue)
            return got_anywhere, ran_dry or not got_anywhere

        try:
            got_anywhere, look_again = await locked.commit(claim, give_up=lambda: None)
        finally:
            await locked.close()
        self._claimed_at = self._clock()
        # A due task that cannot be had is in a locked family. Look again, but not in a spin.
        longer = min(max(2 * self._claim_pause, 0.005), RETRY_PAUSE)
        self._claim_pause = 0 if got_anywhere else longer
        if look_again:
            self._look_within(self._claim_pause)
