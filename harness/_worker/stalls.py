"""A worker that beats and does no work: its event loop is blocked, or cannot reach the store.

A thread watches for that. It says whose code blocks the loop, and after a lease it gives the
worker's tasks back to the queue, on connections of its own.
"""

import asyncio
import contextvars
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from perdure._commit.locked_commit import LockedCommit
from perdure._commit.store import Store
from perdure._worker.endings import Transition, cutting_off
from perdure._worker.execution import Execution
from perdure._worker.executions import Executions
from perdure.storage.errors import CommitConflict, NotFound, PerdureError
from perdure.storage.log import log
from perdure.storage.postgres.pool import Database
from perdure.storage.rows.records import TaskRow
from perdure.storage.settings import Settings
from perdure.tasks.definition import backoff
from perdure.tasks.outcomes import StoredOutcome
from perdure.tasks.queue.starting import Claim
from perdure.tasks.rules import transitions
from perdure.tasks.rules.eager import EagerCall
from perdure.tasks.rules.lifecycle import decide
from perdure.tasks.rules.suspicion import Crash
from perdure.tasks.rules.transitions import Fence
from perdure.tasks.rules.work import TaskWork

_TICK = 0.1
_NOTICEABLE = 0.05  # a tick that is less late than this counts as on time
_WARN_AFTER = 5.0


def noticeable_block(settings: Settings) -> float:
    return min(_WARN_AFTER, settings.lease / 2)


class BlockedTime:
    """How long the event loop has been blocked, by how late a timer on it comes."""

    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self._state = 0.0, math.inf  # the total and the next tick's time, for a thread to read
        self._timer: asyncio.TimerHandle | None = None

    @property
    def lately(self) -> float:
        return _lateness(self._state[1])

    def in_all(self) -> float:
        total, due = self._state
        return total + _lateness(due)

    def tick(self) -> None:
        self._state = self.in_all(), time.monotonic() + _TICK
        self._timer = self.loop.call_later(_TICK, self.tick, context=contextvars.Context())

    def stop(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._state = self.in_all(), math.inf


def _lateness(due: float) -> float:
    late = time.monotonic() - due
    return late if late > _NOTICEABLE else 0


class StallWatch:
    def __init__(
        self,
        store: Store,
        blocked: BlockedTime,
        executions: Executions,
        idle_for: Callable[[], float],
    ) -> None:
        """`idle_for` says how long the database has been in reach with no chore done."""
        self._store, self._blocked = store, blocked
        self._executions, self._idle_for = executions, idle_for
        self.is_stalled = False
        self._released: set[Execution] = set()
        self._spared_until: dict[Execution, float] = {}
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="perdure stall watch", daemon=True)

    @property
    def is_blocked(self) -> bool:
        return self._blocked.lately > noticeable_block(self._store.settings)

    def start(self) -> None:
        self._blocked.tick()
        self._thread.start()

    def stop(self) -> None:
        self._blocked.stop()
        self._stop.set()
        self._thread.join(_TICK)

    def _watch(self) -> None:
        loop, settings = self._blocked.loop, self._store.settings
        seen, has_warned = 0.0, False
        while not self._stop.wait(_TICK) and not loop.is_closed():
            lately, total = self._blocked.lately, self._blocked.in_all()
            task = asyncio.current_task(loop) if lately else None
            culprit = self._executions.behind(task) if task else None
            if culprit is not None:
                culprit.slot.blocking_time += total - seen
            seen, is_long = total, lately > noticeable_block(settings)
            if is_long and not has_warned and loop.is_running():
                who = culprit.log if culprit else log.bind(asyncio_task=task and task.get_name())
                who.warning(
                    "the event loop is blocked; move blocking calls to a thread",
                    seconds=round(lately, 1),
                )
            has_warned = is_long
            self._spare(culprit if is_long else None)
            idle = max(lately, self._idle_for() - settings.poll)
            self._note(idle > settings.lease and loop.is_running(), culprit)

    def _spare(self, culprit: Execution | None) -> None:
        """A stall outlasts the blocking call, whose result would go if its task went then."""
        now = time.monotonic()
        spared = {each: until for each, until in self._spared_until.items() if until > now}
        until = now + self._store.settings.lease
        self._spared_until = spared | dict.fromkeys(self._carriers(culprit), until)

    def _carriers(self, culprit: Execution | None) -> list[Execution]:
        """The culprit, and the owners whose rerun would start it again."""
        carriers = [culprit] if culprit is not None else []
        while carriers and _lives_in_owner(carriers[-1].claim):
            if (owner := self._executions.owner_of(carriers[-1])) is None:
                break
            carriers.append(owner)
        return carriers

    def _note(self, is_stalled: bool, culprit: Execution | None) -> None:
        if is_stalled and not self.is_stalled:
            log.warning("this worker has stalled, and gives up its tasks")
        self.is_stalled = is_stalled
        if not is_stalled:
            self._released.clear()
        elif endings := self._endings(culprit):
            with suppress(PerdureError):  # the next look tries again
                asyncio.run(self._release(endings))

    def _endings(self, culprit: Execution | None) -> dict[Execution, Transition]:
        """What to store for each task that goes. The culprit stays until its timeout."""
        endings: dict[Execution, Transition] = dict.fromkeys(
            self._executions.running.copy(), cutting_off()
        )
        carriers = self._carriers(culprit)
        if culprit is not None and culprit.slot.is_overdue:
            # If it has no row, its owner's restart makes sure that it gets one next time.
            crash = Crash(at=0, crowd=1, is_among_them=False)
            endings |= dict.fromkeys(carriers, partial(transitions.cut_off, crash=crash))
            endings[culprit] = partial(_time_out, culprit.claim)
        else:
            spared = {*carriers, *self._spared_until}
            endings = {each: ending for each, ending in endings.items() if each not in spared}
        return {each: ending for each, ending in endings.items() if each not in self._released}

    async def _release(self, endings: dict[Execution, Transition]) -> None:
        store = Store(Database(self._store.database.connector, self._store.settings), {})
        for execution in endings:
            execution.claim.fence.revoked = True
            self._blocked.loop.call_soon_threadsafe(execution.revoke)
        try:
            for execution, ending in endings.items():
                fence = execution.claim.fence
                locked = LockedCommit(store, fence.family_id)
                try:
                    with suppress(NotFound, CommitConflict):
                        await locked.commit(partial(_end, fence, ending), give_up=lambda: None)
                        self._released.add(execution)
                finally:
                    await locked.close()
        finally:
            await store.database.close()


def _lives_in_owner(claim: Claim) -> bool:
    """Whether a rerun of its owner would start it again, and block the next worker too."""
    eager = claim.fence.eager
    return claim.spec.form == "step" or (isinstance(eager, EagerCall) and not eager.stored)


def _end(fence: Fence, ending: Transition, work: TaskWork) -> None:
    if task := Fence(fence.task_id, fence.family_id, fence.epoch).holds(work):
        ending(work, task)


def _time_out(claim: Claim, work: TaskWork, task: TaskRow) -> None:
    error = TimeoutError(
        f"{claim.spec.name} blocked the event loop past its timeout of {claim.spec.timeout} s."
        " Move blocking calls to a thread, or make the function a plain `def`."
    )
    delay = None if task.unsafe else backoff(claim.spec.retry, task.attempt, error)
    if task.marked and not task.unwinding:
        transitions.end_cleanup(work, task)
    elif delay is None:
        decide(work, task, StoredOutcome.of_error(error))
    else:
        transitions.retry(work, task, delay, {"error_type": "TimeoutError", "message": str(error)})
