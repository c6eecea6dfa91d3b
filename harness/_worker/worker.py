"""A worker: its heartbeat, its dispatcher and its chores, started and stopped together."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import Any

from perdure._commit.committer import Committer
from perdure._runtime.loop_hooks import hooks_of
from perdure._worker.chores import ChoreLoop
from perdure._worker.dispatcher import Dispatcher
from perdure._worker.heartbeat import Heartbeat, Reports
from perdure._worker.parking import ParkingLoop
from perdure.storage.log import log
from perdure.tasks.queue.workers import describe_code

# After the drain, how long cancelled phases get to return, and their tasks to be handed over.
_HANDOVER = 2.0
_SETTLING = 0.5  # for code that has just begun a wait, or is being rerun, to come to rest


class Worker:
    def __init__(self, committer: Committer) -> None:
        self._committer, self._store = committer, committer.store
        self.heartbeat = Heartbeat(
            self._store.database,
            describe_code(self._store.specs),
            Reports(
                rejoined=self._rejoined,
                found_dead_worker=lambda: self._chores.look_within(0),
                loop_is_blocked=self._warn_of_blocked_loop,
                died=partial(self._store.loops.fail, "heartbeat"),
            ),
        )
        self.dispatcher = Dispatcher(committer, self.heartbeat)
        self._executions = self.dispatcher.executions
        self._chores: ChoreLoop = ChoreLoop(
            committer, self.heartbeat, self._executions, self.dispatcher.poll
        )

    async def start(self) -> None:
        try:
            await self.heartbeat.start()
            await self._chores.look_around()
        except BaseException:
            self.heartbeat.stop()
            raise
        store = self._store
        store.runner = self.dispatcher
        store.loops.on_failure.append(lambda _: self.fall_silent())
        store.hints.subscribe(self.dispatcher.hear)
        store.hints.subscribe(self._chores.hear)
        store.hints.listen()
        store.loops.start("dispatcher", self.dispatcher.serve)
        store.loops.start("chores", self._chores.serve)
        store.loops.start("parking", ParkingLoop(store, self._executions).serve)
        hooks_of(asyncio.get_running_loop())

    def _rejoined(self) -> None:
        self._executions.hand_over_all()
        self._chores.look_within(0)

    def _warn_of_blocked_loop(self, culprit: asyncio.Task[Any] | None, seconds: float) -> None:
        execution = self._executions.running.get(culprit) if culprit else None
        who = execution.log if execution else log.bind(asyncio_task=culprit and culprit.get_name())
        who.warning(
            "the event loop is blocked; move blocking calls to a thread", seconds=round(seconds, 1)
        )

    def fall_silent(self) -> None:
        """Stop looking alive at once, so that other workers take over this one's tasks."""
        self.dispatcher.stopping = True
        self.heartbeat.stop(clean=False)
        self._executions.hand_over_all()

    def _worth_draining(self) -> bool:
        """Code that only waits can as well do that elsewhere, unless it must not be cut off."""
        return any(
            not execution.slot.waiting or execution.claim.spec.unsafe
            for execution in self._executions.running.values()
        )

    async def stop(self) -> None:
        """Claim no more, let running phases finish for `drain` seconds, and hand over the rest."""
        self.dispatcher.stopping, executions = True, self._executions
        with suppress(TimeoutError):
            async with asyncio.timeout(_HANDOVER), self._committer.batch_lock:
                pass  # a batch or a claim in flight may be starting tasks
        await executions.wait_while(self._worth_draining, self._store.settings.drain)
        await executions.wait_while(executions.any_on_the_move, _SETTLING)
        executions.park_all()
        executions.hand_over_all()
        await executions.wait_while(lambda: executions.running, _HANDOVER)
        # The executions that are left ignore their cancellation, or cannot reach the database.
        if executions.running and self._store.loops.failure is None:
            handovers = [execution.abandon() for execution in executions.running.values()]
            await asyncio.wait(handovers, timeout=_HANDOVER)
        await asyncio.wait([self.heartbeat.stop()], timeout=_HANDOVER)
