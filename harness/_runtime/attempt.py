"""One run of one phase or abort handler: what it began with, and what it has committed."""

import asyncio
import contextvars
import threading
from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias, TypeVar

from perdure._commit.block import Block, refuse_inside_block
from perdure._commit.committer import Committer
from perdure._runtime.branches import CURRENT, Branches, OwnTimer, Timeout
from perdure._runtime.children import Children
from perdure._runtime.paces import Paces
from perdure._runtime.sequencer import Sequencer
from perdure._runtime.slots import Slot, Slots
from perdure._runtime.slow_calls import SlowCalls
from perdure.storage.codec import JSON
from perdure.storage.codec.json_text import load, same
from perdure.storage.errors import InvalidValue, Refused
from perdure.storage.internals import internals
from perdure.storage.rows.records import TaskRow
from perdure.storage.rows.sql import Sql
from perdure.storage.sealing import resealed
from perdure.storage.shielding import shield
from perdure.tasks.definition import Spec
from perdure.tasks.forks.past import Past
from perdure.tasks.outcomes import StoredOutcome
from perdure.tasks.phases import Checkpoint
from perdure.tasks.queue.starting import Claim, warn_of_thread
from perdure.tasks.rules.children import make_tasks
from perdure.tasks.rules.eager import EagerCall
from perdure.tasks.rules.identities import (
    UNWINDING,
)
from perdure.tasks.rules.lifecycle import NewTask
from perdure.tasks.rules.output import Output, Stream
from perdure.tasks.rules.pending_writes import PendingWrites
from perdure.tasks.rules.record import Recorder, Value
from perdure.tasks.rules.signals import SignalKey
from perdure.tasks.rules.transitions import StoredCheckpoint, set_dozing
from perdure.tasks.rules.work import TaskWork

if TYPE_CHECKING:
    from perdure._runtime.eager import EagerRun
    from perdure._runtime.receiving import Receive

T = TypeVar("T")

_OUTPUT_INTERVAL = 0.1


# Why code is put down: to go on elsewhere, to be parked, as unfit, for a retry, or for good.
PutDown: TypeAlias = Literal["handover", "parked", "diverged", "timeout", "forced"]


class Running(Protocol):
    """An execution, as the code that called its task sees it from the layer below."""

    slot: Slot
    retry_delay: float
    is_gone: bool

    def gone(self) -> asyncio.Future[None]: ...

    def interrupt(self, why: Literal["handover", "forced"]) -> None: ...


class Scheduler(Protocol):
    """The dispatcher, as the code of running tasks sees it from the layer below."""

    committer: Committer
    slots: Slots
    paces: Paces
    slow_calls: SlowCalls
    stopping: bool

    @property
    def worker_id(self) -> str: ...

    def may_start(self) -> bool: ...

    def may_skip_queue(self, spec: Spec) -> bool:
        """Whether a call of it may start with no claim, since nothing could hold it back."""

    def turns_away(self, owner_id: str | None) -> bool:
        """Whether this worker is stopping, and starts no call of this task any more."""

    def start_eagerly(self, claim: Claim, context: contextvars.Context | None) -> Running:
        """Run a call that has no row yet, or a step in its owner's `context`."""

    def cleared(self, task_id: str) -> None:
        """Note that the task cannot be what kills this process next."""


class Attempt:
    """The state of one run of a phase, through which its code commits."""

    is_trial = False  # it only checks that the code fits the record, and may store nothing

    def __init__(
        self,
        scheduler: Scheduler,
        slot: Slot,
        pending: PendingWrites,
        output: Output,
        claim: Claim,
        past: Past | None,
    ) -> None:
        self.scheduler = scheduler
        self.committer = scheduler.committer
        self.slot = slot
        self.pending = pending
        self.output = output
        self._past = past
        self.delays = 0
        self._output_timer: asyncio.TimerHandle | None = None

        self.claim = claim
        self.at = claim.at  # the last checkpoint committed
        self.checkpoints = 0
        self.branches = Branches(asyncio.current_task())
        self.branches.is_step = claim.spec.form == "step"
        self.branches.on_timeout = self._hear_of_timeout
        self._children: Children | None = None
        self.blocks: list[Block] = []
        self.eager: dict[EagerRun, None] = {}
        self.last_eager: EagerCall | None = None
        self.stays_in_memory = claim.spec.unsafe and not claim.unwinding  # a rerun would do harm
        self.concluded = False  # it has committed an outcome, a wait or a sleep
        self.over = False
        self.stopped_by: PutDown | None = None
        self.divergence = ""
        self.started_sequencer: Sequencer | None = None
        self._in_flight: set[asyncio.Future[Any]] = set()
        self._loop = asyncio.get_running_loop()
        self._thread = threading.get_ident()
        if (past is not None and past.script.order) or claim.aborting:
            self.started_sequencer = Sequencer(self)

    # ---- Children, waits and memos. Code that has none never builds these. ----

    @property
    def past(self) -> Past:
        if self._past is None:
            self._past = Past()
        return self._past

    @property
    def has_made_tasks(self) -> bool:
        """Whether this phase has, in this run or an earlier one."""
        return bool((self._past and self._past.earlier) or (self._children and self._children.made))

    @property
    def children(self) -> Children:
        if self._children is None:
            settings = self.committer.store.settings
            self._children = Children(self.claim, settings, self.pending, self.past, self.branches)
            self._children.past_checkpoint = self.checkpoints > 0
        return self._children

    @property
    def doom(self) -> Exception | None:
        return None if self._children is None else self._children.doom

    def unreached_calls(self) -> list[str]:
        """The ids of the inherited calls that a fork has not made."""
        is_fork = self._past is not None and self._past.replay is not None
        return self.children.unreached() if is_fork else []

    def counts(self) -> str:
        """How many tasks of each name it has made, to store with a checkpoint."""
        is_as_before = self._past is None and self._children is None
        return self.at.counts if is_as_before else self.children.identities.counts()

    @property
    def sequencer(self) -> Sequencer:
        if self.started_sequencer is None:
            self.started_sequencer = Sequencer(self)
        return self.started_sequencer

    @cached_property
    def receivers(self) -> dict[SignalKey, list["Receive[Any]"]]:
        return {}

    @cached_property
    def memo_names(self) -> set[str]:
        return set()

    @cached_property
    def used_keys(self) -> set[object]:
        return set()

    @cached_property
    def last_read(self) -> dict[str, Value]:
        return {}

    @cached_property
    def changes_asked(self) -> dict[str, tuple[object, int]]:
        """For each name, the place that first asked, and how often it has."""
        return {}

    @property
    def record(self) -> Recorder | None:
        """Its recorder, until a checkpoint puts this phase out of any rerun's reach."""
        sequencer = self.started_sequencer
        return None if sequencer is None or self.checkpoints else sequencer.recorder

    @property
    def has_unreached_past(self) -> bool:
        """Whether an earlier run, or a fork's source, made calls or waits that no record lists."""
        past, unwinding = self.past, self.claim.unwinding
        return bool(past.unrecorded) or any(
            past.earlier[identity].called
            and identity.startswith(UNWINDING) == unwinding
            and identity not in past.script.again
            for identity in self.children.identities.not_reached()
        )

    def check_may_wait(self, call: str) -> None:
        name = self.claim.spec.name
        if threading.get_ident() != self._thread:
            raise Refused(
                f"{name} runs in a thread here, so it cannot use {call}. Wait in an `async def`"
                " function, and put only the blocking code in a plain one."
            )
        if (current := CURRENT.get()) is not None and current.is_step:
            raise Refused(
                f"A step of {name} cannot use {call}, since a rerun skips the step's code. Move"
                " that out of the step, or make the step a @durable function."
            )
        refuse_inside_block(self.claim.fence.family_id, call)
        if not self.is_put_down and (refusal := self.refusal()):
            raise refusal

    def use_once(self, key: object, what: str) -> None:
        if key in self.used_keys:
            raise Refused(f"{what} has been waited for already. A key serves once: use a new one.")
        self.used_keys.add(key)

    def _hear_of_timeout(self, timer: OwnTimer) -> bool:
        needs_sequencer = timer.ran_out and isinstance(timer, Timeout)
        if self.is_put_down or not (needs_sequencer or self.started_sequencer):
            return False
        self.sequencer.hear_of_timer(timer)
        return True

    async def briefly(self, statement: Awaitable[T]) -> T:
        """Await the store outside any wait. No timeout fires meanwhile, as on a rerun."""
        task, branches = asyncio.current_task(), self.branches
        assert task is not None
        branches.in_reads.add(task)
        try:
            return await statement
        finally:
            branches.in_reads.discard(task)
            if any(timeout.ran_out for timeout in branches.timeouts):
                self.sequencer.poke()

    async def read(self, function: Callable[[Sql], T]) -> T:
        return await self.briefly(self.committer.store.database.read_patiently(function))

    # ---- Being stopped ----

    @property
    def is_put_down(self) -> bool:
        """Whether its code has been stopped, by us or by a host that cancels every asyncio task."""
        return self.stopped_by is not None or self.committer.store.loops.cancelled

    def put_down(self, why: PutDown) -> None:
        """Cancel the code, which starts and stores nothing from here on."""
        if self.stopped_by is None and self.branches.main is not None:
            self.stopped_by = why
            self.branches.main.cancel()
            if self.started_sequencer is not None:
                self.started_sequencer.put_down(for_good=why == "forced")

    def diverge(self, detail: str) -> None:
        self.divergence = self.divergence or detail
        self.put_down("diverged")

    async def outlast_threads(self) -> None:
        """Wait for code that is still in a thread, so that no undoing overtakes what it does."""
        if not await self.branches.threads.finish(self.committer.store.settings.lease):
            warn_of_thread(self.claim)
            self.pending.may_still_act = True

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
        return at.phase, spec.code.phases[at.phase].encode(at.args, self.committer.store.settings)

    def completion(self, result: object) -> StoredOutcome:
        spec, settings = self.claim.spec, self.committer.store.settings
        try:
            text = spec.result.dump(result, f"the result of {spec.name}", settings)
        except InvalidValue as error:
            if spec.form != "step" or spec.result is not JSON:
                raise
            advice = "Annotate what the function returns, or give the step a `type=`."
            raise InvalidValue(error.problem, advice=advice) from None
        return StoredOutcome("completed", text)

    def is_at(self, phase: str, args: str) -> bool:
        at = self.at
        if at.phase != phase or len(at.args) != len(args):
            return False
        keys = self.committer.store.settings.secret_keys or ()
        return at.args == args or same(load(resealed(at.args, keys)), load(args))

    def passed(self, step: StoredCheckpoint) -> None:
        self.at = step
        self.checkpoints += 1
        if self._children is not None:
            self._children.past_checkpoint = True

    @property
    def progressed(self) -> bool:
        began = self.claim.at
        return self.checkpoints == 1 or (
            self.checkpoints > 1 and not self.is_at(began.phase, began.args)
        )

    # ---- Commits ----

    def refusal(self) -> BaseException | None:
        """The error that a further commit would get, or None while the phase may still commit."""
        if self.is_put_down and not self.concluded:
            return asyncio.CancelledError()
        if self.concluded or self.over:
            what = "committed an outcome, a wait or a sleep" if self.concluded else "returned"
            return Refused(
                f"Phase `{self.claim.at.phase}` of {self.claim.spec.name} has {what}, so it"
                " can store no more. Put this in that commit, or in the next phase."
            )
        return self.doom

    def catch_up(self, work: TaskWork, task: TaskRow) -> None:
        """Store pending output and the record, as every commit does before its own writes."""
        self.output.store(work, task)
        if (record := self.record) is not None:
            record.store(work, task)
        if not self.slot.waiting:
            set_dozing(work, task, False)

    def make_calls(self, news: list[NewTask], work: TaskWork, task: TaskRow) -> None:
        """Store calls before they start, and with them the eager ones that began earlier."""
        if self.last_eager is not None:
            self.last_eager(work)
        make_tasks(work, task, work.conversation_of(task), news)

    def store_soon(self) -> asyncio.Future[None] | None:
        """Store pending output and writes, in a commit that nobody need wait for."""
        if self.refusal() is not None or self.is_trial or self.committer.store.database.closed:
            return None
        return self.commit(lambda work, task: None, incidental=True, despite_abort=True)

    def commit_for_code(self, operation: Callable[[TaskWork, TaskRow], T]) -> asyncio.Future[T]:
        """Store what starts work. Under an abort, only code that cleans up may."""
        return shield(self.commit(operation, despite_abort=self.branches.aborted))

    def commit_aside(self, operation: Callable[[TaskWork, TaskRow], T]) -> asyncio.Future[T]:
        """Store what starts no work, and so need not heed an abort."""
        return shield(self.commit(operation, despite_abort=True))

    def commit(
        self,
        operation: Callable[[TaskWork, TaskRow], T],
        *,
        incidental: bool = False,
        despite_abort: bool = False,
    ) -> asyncio.Future[T]:
        """Store one operation behind the fence. Shield the future, if it is awaited."""
        if refusal := self.refusal():
            raise refusal
        fence, pending = self.claim.fence, self.pending.take()

        def apply(work: TaskWork) -> T:
            task = fence.check(work, despite_abort=despite_abort)
            self.catch_up(work, task)
            pending.store(work, task)
            return operation(work, task)

        commit = self.committer.submit(
            fence.family_id, apply, fence.task_id, incidental=incidental, reads=self.claim.reads
        )
        self.track(commit, pending)
        return commit

    def track(
        self, commit: asyncio.Future[Any], pending: PendingWrites, *, concludes: bool = False
    ) -> None:
        """Follow a commit to its end, even if the phase that made it is cancelled."""

        def landed(_: object) -> None:
            self._in_flight.discard(commit)
            stored = not commit.cancelled() and commit.exception() is None
            if not stored:
                self.pending.put_back(pending)
            if concludes:
                self.concluded = self.concluded or stored
                self.slot.offer(self.concluded)
                if self.concluded:
                    self.slot.give_up_soon()

        if concludes:
            self.slot.offer(True)
        self._in_flight.add(commit)
        commit.add_done_callback(landed)

    def write_output(self, text: str, stream: Stream) -> None:
        if threading.get_ident() != self._thread:
            self._loop.call_soon_threadsafe(self.write_output, text, stream)
            return
        if text and not (self.concluded or self.over):
            self.output.pieces.append((stream, text))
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
        self.last_eager, self.eager[call] = call.eager, None
        self.scheduler.slow_calls.add(call)

    def forget_eager(self, call: "EagerRun") -> None:
        self.eager.pop(call, None)
        self.scheduler.slow_calls.discard(call)

    async def store_calls(self) -> None:
        """Store every eager call, as the owner must before it moves on."""
        if self.eager:
            await asyncio.wait([call.store() for call in list(self.eager)])

    async def finish(self) -> None:
        self.over, self.branches.on_timeout = True, None
        if self.started_sequencer is not None:
            self.started_sequencer.close()
        for block in [block for block in self.blocks if block.is_open]:
            # Left open by a background asyncio task. It could only be refused, and holds a lock.
            await block.abandon(self.refusal() or Refused())
        self.blocks = []  # or they would be a reference cycle
        for call in self.eager:
            self.scheduler.slow_calls.discard(call)
        await self.store_calls()
        while self._in_flight:
            await asyncio.wait(self._in_flight)
