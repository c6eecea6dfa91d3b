"""One run of one phase or abort handler: what it began with, and what it has committed."""

import asyncio
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from perdure._commit.block import Block
from perdure._commit.committer import Committer
from perdure._runtime.children import Children
from perdure._runtime.slots import Slot, Slots
from perdure.storage.codec.json_text import load, same
from perdure.storage.errors import InvalidValue, Refused
from perdure.storage.internals import internals
from perdure.storage.rows.records import TaskRow
from perdure.tasks.forks.replay import Replay
from perdure.tasks.outcomes import StoredOutcome
from perdure.tasks.phases import Checkpoint
from perdure.tasks.queue.starting import Claim
from perdure.tasks.rules.identities import (
    Earlier,
)
from perdure.tasks.rules.output import Output
from perdure.tasks.rules.pauses import set_dozing
from perdure.tasks.rules.pending_writes import PendingWrites
from perdure.tasks.rules.transitions import StoredCheckpoint
from perdure.tasks.rules.work import TaskWork

if TYPE_CHECKING:
    from perdure._runtime.eager import EagerRun

T = TypeVar("T")

_OUTPUT_INTERVAL = 0.1
_QUICKLY = 0.025  # how long a call may run before it is stored


class Scheduler(Protocol):
    """The dispatcher, as the code of running tasks sees it from the layer below."""

    committer: Committer
    slots: Slots
    stopping: bool

    @property
    def worker_id(self) -> str: ...

    def may_start(self) -> bool: ...

    def start_eagerly(self, claim: Claim) -> tuple[Slot, Callable[[], None]]:
        """Run a call that has no row yet. Returns its slot, and a way to stop it."""

    def cleared(self, task_id: str) -> None:
        """Note that the task cannot be what kills this process next."""


class Attempt:
    """The state of one run of a phase, through which its code commits."""

    def __init__(
        self,
        scheduler: Scheduler,
        slot: Slot,
        pending: PendingWrites,
        output: Output,
        claim: Claim,
        earlier: dict[str, Earlier],
        replay: Replay | None,
    ) -> None:
        self.scheduler = scheduler
        self.committer = scheduler.committer
        self.slot = slot
        slot.on_cancelled_wait = self.store_soon  # the code may go on, and a crash be its doing
        self.pending = pending
        self.output = output
        self.delays = 0
        self.memo_names: set[str] = set()
        self.awaited_keys: set[object] = set()
        self._output_timer: asyncio.TimerHandle | None = None
        self.claim = claim
        self.at = claim.at  # the last checkpoint committed
        self.checkpoints = 0
        self.children = Children(claim, pending, earlier, replay)
        self.blocks: list[Block] = []
        self.eager: dict[EagerRun, float] = {}  # and when each is to be stored
        self._eager_timer: asyncio.TimerHandle | None = None
        self.parked = False  # it has committed an outcome, a wait or a sleep
        self.over = False
        self._in_flight: set[asyncio.Future[Any]] = set()
        self._loop = asyncio.get_running_loop()
        self._thread = threading.get_ident()

    # ---- Checkpoints and outcomes ----

    def encode(self, at: Checkpoint) -> tuple[str, str]:
        spec = self.claim.spec
        if not isinstance(at, Checkpoint):
            raise InvalidValue(
                f"A checkpoint is needed, and this is a {type(at).__name__}. Call a function that"
                " is decorated with @<task>.phase, as in then=next_phase(arguments)."
            )
        if internals(at) not in (None, spec.name) or at.phase not in spec.code.phases:
            raise Refused(
                f"`{at.phase}` is a phase of {internals(at) or 'another task'}, so"
                f" {spec.name} cannot go on from it. Use one of its own, or create a child."
            )
        limit = self.committer.store.settings.max_value_bytes
        return at.phase, spec.code.phases[at.phase].encode(at.args, limit)

    def completion(self, result: object) -> StoredOutcome:
        spec, limit = self.claim.spec, self.committer.store.settings.max_value_bytes
        text = spec.result.dump(result, f"the result of {spec.name}", limit)
        return StoredOutcome("completed", text)

    def is_at(self, phase: str, args: str) -> bool:
        at = self.at
        if at.phase != phase or len(at.args) != len(args):
            return False
        return at.args == args or same(load(at.args), load(args))

    def passed(self, step: StoredCheckpoint) -> None:
        self.at = step
        self.checkpoints += 1
        self.children.past_checkpoint = True

    @property
    def progressed(self) -> bool:
        began = self.claim.at
        return self.checkpoints == 1 or (
            self.checkpoints > 1 and not self.is_at(began.phase, began.args)
        )

    # ---- Commits ----

    def refusal(self) -> Exception | None:
        """The error that a further commit would get, or None while the phase may still commit."""
        if self.parked or self.over:
            what = "committed an outcome, a wait or a sleep" if self.parked else "returned"
            return Refused(
                f"Phase `{self.claim.at.phase}` of {self.claim.spec.name} has {what}, so it"
                " can store no more. Put this in that commit, or in the next phase."
            )
        return self.children.doom

    def catch_up(self, work: TaskWork, task: TaskRow) -> None:
        """Store pending output. Every commit does this first, so output precedes its entries."""
        self.output.store(work, task)
        if not self.slot.waiting:
            set_dozing(work, task, False)

    def store_soon(self) -> asyncio.Future[None] | None:
        """Store pending output and writes, in a commit that nobody need wait for."""
        if self.refusal() is not None or self.committer.store.database.closed:
            return None
        return self.commit(lambda work, task: None, incidental=True)

    def commit(
        self, operation: Callable[[TaskWork, TaskRow], T], *, incidental: bool = False
    ) -> asyncio.Future[T]:
        """Store one operation behind the fence. Shield the future, if it is awaited."""
        if refusal := self.refusal():
            raise refusal
        fence, pending = self.claim.fence, self.pending.take()

        def apply(work: TaskWork) -> T:
            task = fence.check(work)
            self.catch_up(work, task)
            pending.store(work, task)
            return operation(work, task)

        commit = self.committer.submit(fence.family_id, apply, fence.task_id, incidental=incidental)
        self.track(commit, pending)
        return commit

    def track(
        self, commit: asyncio.Future[Any], pending: PendingWrites, *, parks: bool = False
    ) -> None:
        """Follow a commit to its end, even if the phase that made it is cancelled."""

        def landed(_: object) -> None:
            self._in_flight.discard(commit)
            stored = not commit.cancelled() and commit.exception() is None
            if not stored:
                self.pending.put_back(pending)
            if parks:
                self.parked = self.parked or stored
                self.slot.offer(self.parked)
                if self.parked:
                    self.slot.give_up_soon()

        if parks:
            self.slot.offer(True)
        self._in_flight.add(commit)
        commit.add_done_callback(landed)

    def write_output(self, text: str) -> None:
        if threading.get_ident() != self._thread:
            self._loop.call_soon_threadsafe(self.write_output, text)
            return
        if text and not (self.parked or self.over):
            self.output.pieces.append(text)
            self._schedule_output()

    def _schedule_output(self) -> None:
        if self._output_timer is None and self.output.pieces:
            self._output_timer = self._loop.call_later(_OUTPUT_INTERVAL, self._store_output)

    def _store_output(self) -> None:
        def stored(commit: asyncio.Future[None]) -> None:
            if commit.exception() is None:
                self._output_timer = None
                self._schedule_output()

        if not self.output.pieces:
            self._output_timer = None
        elif (commit := self.store_soon()) is not None:
            commit.add_done_callback(stored)

    def note_eager(self, call: "EagerRun") -> None:
        self.eager[call] = due = self._loop.time() + _QUICKLY
        if self._eager_timer is None:
            self._eager_timer = self._loop.call_at(due, self._store_slow_calls)

    def _store_slow_calls(self) -> None:
        """Store the eager calls that have run too long. One timer serves all, which is cheaper."""
        now, self._eager_timer = self._loop.time(), None
        for call in [call for call, due in self.eager.items() if due <= now]:
            self.eager[call] = now + _QUICKLY
            if not self.committer.store.database.closed:
                call.store_unless_leaving()
        if self.eager and not self.over:
            due = max(min(self.eager.values()), now + _QUICKLY / 5)
            self._eager_timer = self._loop.call_at(due, self._store_slow_calls)

    async def store_calls(self) -> None:
        """Store every eager call, as the owner must before it moves on."""
        if self.eager:
            await asyncio.wait([call.store() for call in list(self.eager)])

    async def finish(self) -> None:
        self.over = True
        for block in [block for block in self.blocks if block.is_open]:
            # Left open by a background asyncio task. It could only be refused, and holds a lock.
            await block.abandon(self.refusal() or Refused())
        self.blocks, self.slot.on_cancelled_wait = [], None  # or they would be reference cycles
        if self._eager_timer is not None:
            self._eager_timer.cancel()
            self._eager_timer = None
        await self.store_calls()
        while self._in_flight:
            await asyncio.wait(self._in_flight)
