"""The worker: it claims due tasks, runs them, and looks after those of dead workers."""

import asyncio
import contextvars
import math
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from perdure._commit.committer import Committer
from perdure._commit.locked_commit import Session
from perdure._commit.store import Operation
from perdure._watch.hints import EVERYTHING
from perdure._watch.waiters import Alarm
from perdure._worker.backlog_gauge import BacklogGauge
from perdure._worker.execution import Execution
from perdure._worker.heartbeat import Heartbeat
from perdure.storage.errors import CommitConflict, CommitUnknown, NotFound, Unavailable
from perdure.storage.log import log
from perdure.storage.postgres.pool import RETRY_PAUSE
from perdure.storage.rows.records import AT_ONCE, SET_ASIDE_LANE, SUSPECT_LANE, TaskRow
from perdure.tasks.queue.due import find_chores, queue_heads, read_due_families
from perdure.tasks.queue.orphans import orphan_unserved
from perdure.tasks.queue.starting import Claim, can_start_from_cache, lock_due_tasks, start
from perdure.tasks.queue.workers import describe_code
from perdure.tasks.rules.transitions import recover
from perdure.tasks.rules.waits import deliver_due_waits
from perdure.tasks.rules.work import CHORES_HINT, QUEUE_HINT, TaskWork
from perdure.tasks.settling import settle

# How long new work may take freed room ahead of tasks that have been due for longer.
_QUEUE_JUMPING = 0.1
# After the drain, how long cancelled phases get to return, and their tasks to be handed over.
_HANDOVER = 2.0
_FEW = 4
# After a quick claim, the next look at the queue can wait for its tasks to have got going.
_QUEUE_SETTLING = 0.01
# NotFound: another worker did the chore, and the family has been removed since.
_HarmlessToChores = Unavailable | CommitConflict | CommitUnknown | NotFound


class Worker:
    def __init__(self, committer: Committer, on_death: Callable[[BaseException], None]) -> None:
        self.committer = committer
        self.id = ""
        self.stopping = False
        self._store = store = committer.store
        self._settings = store.settings
        self._on_death = on_death
        self.code = describe_code(store.specs)
        self._context = contextvars.copy_context()
        self._clock = asyncio.get_running_loop().time
        self._heartbeat = Heartbeat(store.database, self.code, self)
        self._server: asyncio.Task[None] | None = None
        self._alarm = Alarm()
        self._backlog = BacklogGauge(store)
        # `room` decides what is claimed. It counts a task's place as free a moment early, while
        # its last commit is in flight, so `slots` is what limits the phases that really run.
        self.room = self._settings.concurrency
        self.slots = asyncio.Semaphore(self._settings.concurrency)
        self._executions: dict[asyncio.Task[None], Execution] = {}
        # A phase may run on after committing a wait, so a task can have several. Newest last.
        self._by_task: dict[str, list[Execution]] = {}
        self._suspect: str | None = None
        self._due_lanes: list[tuple[str, int]] = []
        self._claimed_at = self._chores_at = self._survey_at = 0.0
        self._claim_pause = 0.0
        self._set_aside_due = self._hinted = self._siblings_wait = False
        self._chores_in_hand: set[tuple[str, str]] = set()

    async def start(self) -> None:
        try:
            self.id = await self._heartbeat.start()
        except BaseException:
            self._heartbeat.stop()
            raise
        self._store.runner = self
        self._store.hints.subscribe(self._hear)
        self._store.hints.listen()
        self._server = self._store.database.spawn(self._serve())
        self._server.add_done_callback(self._check_survival)

    # ---- Looking for work ----

    def _hear(self, hints: Collection[str], local: bool = True) -> None:
        if CHORES_HINT in hints or EVERYTHING in hints:
            self._chores_at = 0
        elif QUEUE_HINT in hints:
            self._survey_at, self._hinted = 0, not local
        else:
            return
        self._alarm.ring()

    def room_changed(self, change: int) -> None:
        self.room += change
        if change > 0 and self._due_lanes:
            self._alarm.ring()

    async def _serve(self) -> None:
        while True:
            try:
                if self._hinted and not (self._due_lanes or self.stopping) and self.room > 0:
                    await self._claim_quickly()
                self._hinted = False
                polled = self._clock() >= self._chores_at
                if polled:
                    await self._do_chores()
                if not self.stopping and (polled or self._clock() >= self._survey_at):
                    await self._survey(with_set_aside=polled)
                if self._due_lanes and self.room > 0 and not self.stopping:
                    async with self.committer.turn:
                        pass  # a batch that was ahead may fill the room with tasks that it knows
                    if self._next_batch_fills_room():
                        await asyncio.sleep(0)
                    elif self.room > 0:
                        await self._claim()
                    continue
            except (Unavailable, CommitConflict):
                self._store.database.check_open()
                self._chores_at = 0
                await asyncio.sleep(RETRY_PAUSE)
                continue
            survey_at = math.inf if self.stopping else self._survey_at
            await self._alarm.sleep_until(min(self._chores_at, survey_at))

    def _next_batch_fills_room(self) -> bool:
        """It does so at no cost, with the siblings of the tasks whose ends it stores."""
        return self._siblings_wait and self.committer.has_queue and not self._others_wait

    @property
    def _others_wait(self) -> bool:
        return bool(self._due_lanes) and self._clock() > self._claimed_at + _QUEUE_JUMPING

    async def _survey(self, *, with_set_aside: bool) -> None:
        self._survey_at = math.inf
        look_aside = with_set_aside or self._set_aside_due
        heads = await self._store.database.read(
            lambda sql: queue_heads(sql, self.id, self.code, with_set_aside=look_aside)
        )
        self._set_aside_due = any(lane == SET_ASIDE_LANE for _, lane in heads)
        if self._suspect is not None:
            heads = {head: wait for head, wait in heads.items() if head[1] != SUSPECT_LANE}
        if not self._due_lanes:
            self._claimed_at = self._clock()
        self._due_lanes = [head for head, wait in heads.items() if wait <= 0]
        next_due = min((wait for wait in heads.values() if wait > 0), default=math.inf)
        self._survey_at = min(self._survey_at, self._clock() + next_due)

    async def _claim_quickly(self) -> None:
        """An idle worker reads a few due tasks into its cache, and starts them in a batch.

        That is two statements where a claim under locks is eight. If another worker is faster, the
        batch is skipped like any other.
        """
        self._hinted, self._survey_at = False, math.inf
        found = await self._store.database.read(
            lambda sql: read_due_families(sql, self.id, self.code, min(self.room, _FEW))
        )
        for family in found:
            self._store.cache.put(family)
            self._delegate("start", family.id, partial(TaskWork.family, id=family.id), again=False)
        pause = _QUEUE_SETTLING if 0 < len(found) < _FEW else 0
        self._survey_at = min(self._survey_at, self._clock() + pause)

    async def _claim(self) -> None:
        suspects = [head for head in self._due_lanes if head[1] == SUSPECT_LANE]
        others = [head for head in self._due_lanes if head[1] != SUSPECT_LANE]
        session = Session(self._store, None, turn=self.committer.turn)

        def claim(work: TaskWork) -> tuple[int, bool]:
            specs, found = self._store.specs, []
            # Suspects run one at a time, so that only the one that kills its process pays for it.
            if suspects and self.room > 0:
                found += lock_due_tasks(work, self.id, specs, suspects, 1)
            room = self.room - len(found)
            if others and room > 0:
                found += lock_due_tasks(work, self.id, specs, others, room)
            filled = len(found) >= self.room
            for task in found:
                if self.room > 0 and not self.stopping:
                    self._start(work, task, session.claims)
            return len(found), filled

        try:
            found, filled = await session.commit(claim, give_up=lambda: None)
        finally:
            await session.close()
        self._claimed_at = self._clock()
        self._due_lanes = others if filled else []
        # What is due and cannot be had is in a locked family. Look again, but not in a spin.
        self._claim_pause = 0 if found else min(max(2 * self._claim_pause, 0.005), RETRY_PAUSE)
        if suspects or not filled:
            self._survey_at = min(self._survey_at, self._clock() + self._claim_pause)

    def _start(self, work: TaskWork, task: TaskRow, claims: list[Claim]) -> None:
        if task.run_at is None or (task.marked and task.holds):
            return  # what was started just before it, in this commit, has changed its state
        if claim := start(work, task, self._store.specs[task.name], self.id):
            claims.append(claim)
            self.room -= 1
        settle(work)

    def admit(self, work: TaskWork, claims: list[Claim]) -> None:
        for queued in work.enqueued:
            if queued.run_at == AT_ONCE and queued.name in self._store.specs:
                work.families[queued.family_id].due.append(queued.id)
        self._siblings_wait = False
        if self.stopping or self._others_wait or not self._heartbeat.is_recent:
            return
        for family in list(work.families.values()):
            while family.due and self.room > 0:
                task = family.rows.get(family.due.popleft())
                if (
                    isinstance(task, TaskRow)
                    and task.run_at == AT_ONCE
                    and task.version in (None, self._store.specs[task.name].version)
                    and not (task.suspect or task.unfit_workers)
                    and (work.connected or can_start_from_cache(task))
                ):
                    self._start(work, task, claims)
            self._siblings_wait = self._siblings_wait or bool(family.due)

    # ---- Running ----

    def forget(self, claims: list[Claim]) -> None:
        self.room_changed(len(claims))

    def launch(self, claims: list[Claim]) -> None:
        for claim in claims:
            task_id = claim.fence.task_id
            of_task = self._by_task.setdefault(task_id, [])
            of_task.append(execution := Execution(self, claim, list(of_task)))
            task = execution.task = asyncio.get_running_loop().create_task(
                execution.run(),
                name=f"perdure {claim.spec.name} {task_id}",
                context=self._context.copy(),
            )
            self._executions[task] = execution
            task.add_done_callback(self._execution_ended)
            if claim.suspect:
                self._suspect = task_id

    def run_unstored(self, claim: Claim) -> Execution:
        self.room -= 1
        self.launch([claim])
        return self._by_task[claim.fence.task_id][-1]

    @property
    def busy_tasks(self) -> list[str]:
        """Those whose code runs, and does not just wait."""
        claims = (each.claim for each in self._executions.values() if not each.seat.waiting)
        return [f"{claim.spec.name} ({claim.fence.task_id})" for claim in claims]

    def cleared(self, task_id: str) -> None:
        if self._suspect == task_id:
            self._suspect = None
            self._hear([QUEUE_HINT])

    def _execution_ended(self, task: asyncio.Task[None]) -> None:
        execution = self._executions.pop(task)
        task_id = execution.claim.fence.task_id
        if self._by_task[task_id][-1] is execution:
            self.cleared(task_id)
        self._by_task[task_id].remove(execution)
        if not self._by_task[task_id]:
            del self._by_task[task_id]
        execution.seat.vacate()
        self._check_survival(task)

    # ---- Chores ----

    async def _do_chores(self) -> None:
        self._chores_at = self._clock() + self._settings.poll
        self._backlog.refresh()
        chores = await self._store.database.read(
            lambda sql: find_chores(sql, self.id, self.code, self._settings.orphan_after)
        )
        for task_id, epoch in chores.marked:
            for execution in self._by_task.get(task_id, ()):
                if execution.claim.fence.epoch <= epoch:
                    execution.interrupt("abort")
        for family_id, tasks in chores.abandoned.items():
            self._delegate(
                "recover", family_id, partial(recover, family_id=family_id, abandoned=tasks)
            )
        for family_id in chores.due_waits:
            self._delegate("wake", family_id, partial(deliver_due_waits, family_id=family_id))
        for family_id, ids in chores.orphans.items():
            self._delegate(
                "orphan", family_id, partial(orphan_unserved, family_id=family_id, task_ids=ids)
            )

    def _delegate(
        self, chore: str, family_id: str, operation: Operation, *, again: bool = True
    ) -> None:
        """Chores are not awaited, since one in a locked family must not hold up the rest."""

        def done(commit: asyncio.Future[Any]) -> None:
            self._chores_in_hand.discard((chore, family_id))
            if not isinstance(commit.exception(), _HarmlessToChores | None):
                self._check_survival(commit)
            elif again:
                # More of the same may have come up meanwhile, and been passed over.
                self._chores_at = min(self._chores_at, self._clock() + RETRY_PAUSE)
                self._alarm.ring()

        if (chore, family_id) not in self._chores_in_hand:
            self._chores_in_hand.add((chore, family_id))
            self.committer.submit(family_id, operation).add_done_callback(done)

    # ---- What the heartbeat reports ----

    def rejoined(self, id: str) -> None:
        self.id = id
        self._hand_over_all()
        self._hear([CHORES_HINT])

    def found_dead_worker(self) -> None:
        self._hear([CHORES_HINT])

    def loop_is_blocked(self, culprit: asyncio.Task[Any] | None, seconds: float) -> None:
        execution = self._executions.get(culprit) if culprit else None
        who = execution.log if execution else log.bind(asyncio_task=culprit and culprit.get_name())
        who.warning(
            "the event loop is blocked; move blocking calls to a thread", seconds=round(seconds, 1)
        )

    # ---- Stopping ----

    @property
    def loop_is_closing(self) -> bool:
        """Whether somebody is cancelling every asyncio task, as `asyncio.run` does at its end."""
        return self._server is not None and self._server.cancelling() > 0

    def _check_survival(self, part: asyncio.Future[Any]) -> None:
        if not part.cancelled() and (error := part.exception()) is not None:
            self.died(error)
        elif part is self._server:
            self.died(RuntimeError("The worker's loop was cancelled."))

    def died(self, error: BaseException) -> None:
        """A worker that cannot do its job must not look alive, or nobody else would do it."""
        if not self.stopping:
            self.fall_silent()
            self._on_death(error)

    def fall_silent(self) -> None:
        self.stopping = True
        self._heartbeat.stop(clean=False)
        self._hand_over_all()

    def _hand_over_all(self) -> None:
        for execution in self._executions.values():
            execution.interrupt("handover")

    async def _wait_while(self, busy: Callable[[], object], seconds: float) -> None:
        deadline = self._clock() + seconds
        while busy() and self._clock() < deadline:
            await asyncio.wait(self._executions, timeout=min(deadline - self._clock(), 0.02))

    def _worth_draining(self) -> bool:
        """Code that only waits can as well do that elsewhere, unless it must not be cut off."""
        return any(
            not execution.seat.waiting or execution.claim.spec.unsafe
            for execution in self._executions.values()
        )

    async def stop(self) -> None:
        """Claim no more, let running phases finish for `drain` seconds, and hand over the rest."""
        self.stopping = True
        try:
            async with asyncio.timeout(_HANDOVER), self.committer.turn:
                pass  # a batch or a claim in flight may be starting tasks
        except TimeoutError:
            pass
        await self._wait_while(self._worth_draining, self._settings.drain)
        self._hand_over_all()
        await self._wait_while(lambda: self._executions, _HANDOVER)
        # What is left ignores its cancellation, or cannot reach the database.
        handovers = [execution.abandon() for execution in self._executions.values()]
        if handovers:
            await asyncio.wait(handovers, timeout=_HANDOVER)
        if self._server is not None:
            self._server.cancel()
        await asyncio.wait([self._heartbeat.stop()], timeout=_HANDOVER)
