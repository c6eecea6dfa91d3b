"""A worker: its heartbeat, its dispatcher and its chores, started and stopped together."""

import asyncio
import gc
import math
import time
from contextlib import suppress
from functools import partial

from perdure._commit.committer import Committer
from perdure._runtime.loop_hooks import hooks_of
from perdure._worker.chores import ChoreLoop
from perdure._worker.dispatcher import Dispatcher
from perdure._worker.health import BLOCKED, DISCONNECTED, READY, STALLED, Health
from perdure._worker.heartbeat import Heartbeat, Reports
from perdure._worker.parking import ParkingLoop
from perdure._worker.stalls import BlockedTime, StallWatch
from perdure.storage.log import log
from perdure.storage.postgres.outages import Outages
from perdure.storage.postgres.sessions import unsafe_settings
from perdure.storage.rows.work import hint_for
from perdure.tasks.queue.holds import read_limits
from perdure.tasks.queue.workers import describe_code

# After the drain, how long cancelled phases get to return, and their tasks to be handed over.
_HANDOVER = 2.0
_FOR_UNSAFE_WORK = 600
_SETTLING = 0.5  # for code that has just begun a wait, or is being rerun, to come to rest


def _collect_less_often() -> None:
    """Give older Pythons the collector's threshold of 3.13, unless the host has set its own.

    Tasks in flight outlive young collections, so these led to several full ones a second.
    """
    if gc.get_threshold() == (700, 10, 10):
        gc.set_threshold(2000)


class Worker:
    def __init__(self, committer: Committer) -> None:
        self._committer, self._store = committer, committer.store
        database, blocked = self._store.database, BlockedTime()
        database.outages = Outages()
        self.heartbeat = Heartbeat(
            database,
            describe_code(self._store.specs if self._store.lane is None else {}),
            Reports(
                rejoined=self._rejoined,
                found_dead_worker=lambda: self._chores.look_within(0),
                reconnected=database.look_for_primary,
                died=partial(self._store.loops.fail, "heartbeat"),
            ),
            self._vitals,
        )
        self.dispatcher = Dispatcher(committer, self.heartbeat, blocked.in_all)
        self._executions = self.dispatcher.executions
        self._chores: ChoreLoop = ChoreLoop(committer, self.heartbeat, self.dispatcher)
        self._stalls: StallWatch = StallWatch(
            self._store, blocked, self._executions, self._idle_for
        )
        self.waits_until = 0.0  # on the monotonic clock, for unsafe work as it stops

    async def start(self) -> None:
        try:
            await self.heartbeat.start()
            await self._chores.look_around()
            await self.dispatcher.queues.look(with_set_aside=False)
            await self._warn_of_unsafe_server()
            await self._warn_of_disputed_limits()
        except BaseException:
            self.heartbeat.stop()
            raise
        store = self._store
        store.runner = self.dispatcher
        store.loops.on_failure.append(lambda _: self.fall_silent())
        store.database.history.on_break.append(self._history_broke)
        self._stalls.start()
        store.hints.subscribe(self.dispatcher.hear)
        store.hints.subscribe(self._chores.hear)
        store.hints.listen()
        store.loops.start("dispatcher", self.dispatcher.serve)
        store.loops.start("chores", self._chores.serve)
        store.loops.start("parking", ParkingLoop(store, self._executions).serve)
        hooks_of(asyncio.get_running_loop())
        _collect_less_often()

    def health(self) -> Health:
        """Any thread may ask."""
        if self._stalls.is_stalled:
            return STALLED
        if self._stalls.is_blocked:
            return BLOCKED
        return DISCONNECTED if self.heartbeat.connected_at == math.inf else READY

    def _rejoined(self) -> None:
        self._executions.hand_over_all()
        self._chores.look_within(0)

    def _vitals(self) -> tuple[bool, str]:
        return self._stalls.is_stalled, " ".join(map(hint_for, self._executions.task_ids()))

    def _idle_for(self) -> float:
        return time.monotonic() - max(self._chores.done_at, self.heartbeat.connected_at)

    def _history_broke(self, own_commits: bool) -> None:
        """Start over from what the store has now, since running code may know of more."""
        log.warning("the database has failed over or been restored", commits_lost=own_commits)
        executions = self._executions
        for execution in executions.running:
            if own_commits or not executions.must_finish(execution.claim.fence.task_id):
                execution.revoke()
        self._chores.look_for_strays()

    async def _warn_of_unsafe_server(self) -> None:
        if unsafe := await self._store.database.read(unsafe_settings):
            log.warning("this server can lose commits that it has acknowledged", settings=unsafe)

    async def _warn_of_disputed_limits(self) -> None:
        if own := {limit for spec in self._store.specs.values() for limit in spec.limits}:
            for info in await self._store.database.read(read_limits):
                if info.disputed and info.limit in own:
                    log.warning("another worker defines a limit otherwise", limit=info.limit.name)

    def fall_silent(self) -> None:
        """Stop looking alive at once, so that other workers take over this one's tasks."""
        self.dispatcher.stopping = True
        self._stalls.stop()
        self.heartbeat.stop(clean=False)
        self._executions.hand_over_all()

    def _worth_draining(self) -> bool:
        """Code that only waits can as well do that elsewhere, unless it must not be cut off."""
        return any(
            not each.slot.waiting or each.stays_in_memory for each in self._executions.running
        )

    def _must_finish(self) -> list[str]:
        return [each.claim.spec.name for each in self._executions.running if each.stays_in_memory]

    async def _outlast_unsafe_work(self) -> None:
        if (names := self._must_finish()) and self._store.settings.drain:
            log.warning(
                "waiting for tasks that cannot go on elsewhere",
                tasks=sorted(set(names)),
                seconds=_FOR_UNSAFE_WORK,
            )
            self.waits_until = time.monotonic() + _FOR_UNSAFE_WORK
            self._executions.hand_over_all(but_those_that_must_finish=True)
            await self._executions.wait_while(self._must_finish, _FOR_UNSAFE_WORK)
            self.waits_until = time.monotonic()

    async def stop(self) -> None:
        """Claim no more, let running phases finish for `drain` seconds, and hand over the rest."""
        self.dispatcher.stopping, executions = True, self._executions
        with suppress(TimeoutError):
            async with asyncio.timeout(_HANDOVER), self._committer.batch_lock:
                pass  # a batch or a claim in flight may be starting tasks
        await executions.wait_while(self._worth_draining, self._store.settings.drain)
        await executions.wait_while(executions.any_on_the_move, _SETTLING)
        executions.park_all()
        await self._outlast_unsafe_work()
        executions.hand_over_all()
        await executions.wait_while(lambda: executions.running, _HANDOVER)
        # The executions that are left ignore their cancellation, or cannot reach the database.
        if executions.running and self._store.loops.failure is None:
            handovers = [execution.abandon() for execution in executions.running]
            await asyncio.wait(handovers, timeout=_HANDOVER)
        self._stalls.stop()
        await asyncio.wait([self.heartbeat.stop()], timeout=_HANDOVER)
