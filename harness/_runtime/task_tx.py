"""`TaskTx`: a commit of a running task, which may also say what the task does next."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from attrs import frozen
from sqlalchemy.ext.asyncio import AsyncConnection

from perdure._commit.block import Block
from perdure._runtime.attempt import Attempt
from perdure._runtime.tx import Tx
from perdure.docs_store.addresses import Home
from perdure.docs_store.entries import unknown_point
from perdure.storage.checks import check_choice, check_name, check_seconds
from perdure.storage.codec import to_plain_json
from perdure.storage.codec.json_text import Json
from perdure.storage.errors import InvalidValue, Refused
from perdure.storage.ids import TaskId, try_parse_id
from perdure.storage.notes import from_outside
from perdure.storage.rows.records import ConversationRow, TaskRow
from perdure.tasks.inbox import runs
from perdure.tasks.outcomes import Failed, StoredOutcome
from perdure.tasks.phases import Checkpoint
from perdure.tasks.rules import transitions
from perdure.tasks.rules.children import drop_calls, make_tasks
from perdure.tasks.rules.evals import new_effect
from perdure.tasks.rules.labels import eval_source
from perdure.tasks.rules.lifecycle import NewTask, decide
from perdure.tasks.rules.ownership import mark
from perdure.tasks.rules.signals import Delivery, Sending, SignalKey
from perdure.tasks.rules.transitions import StoredCheckpoint
from perdure.tasks.rules.work import TaskWork

R = TypeVar("R")
Policy: TypeAlias = Literal["all_settled", "fail_fast", "any"]

_LATEST_DEADLINE = datetime(9999, 1, 1, tzinfo=UTC)
_EARLIEST_DEADLINE = datetime(2000, 1, 1, tzinfo=UTC)


@frozen
class _Next:
    """What a commit says that its task does next."""

    call: str
    apply: Callable[[TaskWork, TaskRow, StoredCheckpoint], None]
    phase: str = ""
    args: str = ""


@frozen
class _Making:
    """Stores the tasks that a commit creates, one after the other, in one conversation."""

    store: Callable[[TaskWork, str, list[NewTask]], None]
    conversation_id: str
    tasks: list[NewTask]

    def __call__(self, work: TaskWork) -> None:
        self.store(work, self.conversation_id, self.tasks)


def failure(
    message: object, detail: object, limit: int, reason: str | None = None
) -> StoredOutcome:
    if not isinstance(message, str):
        raise InvalidValue(
            f"A failure's message is a {type(message).__name__}. Pass a str, and put data in"
            " `detail`."
        )
    message = to_plain_json(message, "the failure's message", limit)
    detail = to_plain_json(detail, "the failure's detail", limit)
    return StoredOutcome.of(Failed(message=str(message), detail=detail), reason)


def check_ids(ids: object, what: str) -> None:
    if isinstance(ids, str) or not isinstance(ids, Iterable):
        raise InvalidValue(f"{what} takes a list of task ids. Write [id] for one.")


class TaskTx(Tx, Generic[R]):
    """A commit holds at most one of `checkpoint`, `wait`, `sleep`, `complete` and `fail`."""

    def __init__(self, attempt: Attempt) -> None:
        fence = attempt.claim.fence
        block = Block(
            attempt.committer,
            fence.family_id,
            fence=fence,
            catch_up=attempt.catch_up,
            reads=attempt.claim.reads,
        )
        super().__init__(block, fence.family_id, Home(attempt.claim.conversation_id, fence.task_id))
        attempt.blocks = [*(other for other in attempt.blocks if not other.is_over), block]
        self._attempt = attempt
        self._next: _Next | None = None
        self._answer_id: str | None = None
        self._placed_reset = False
        self._identities: list[str] = []
        self._batch: str | None = None
        self._misuse: Refused | None = None

    def checkpoint(self, at: Checkpoint) -> None:
        """Store where the task goes on from. That phase starts when this one returns."""
        self._set_next(_Next("checkpoint", transitions.checkpoint, *self._encode(at)))

    def wait(
        self, on: Sequence[TaskId[Any]], *, then: Checkpoint, policy: Policy = "all_settled"
    ) -> None:
        """Give up the process until these tasks have ended."""
        check_choice(policy, "`policy`", ("all_settled", "fail_fast", "any"), InvalidValue)
        check_ids(on, "`on`")
        members = list(dict.fromkeys(map(self._member_id, on)))

        def wait(work: TaskWork, task: TaskRow, step: StoredCheckpoint) -> None:
            transitions.wait(work, task, members, policy, step)

        self._set_next(_Next("wait", wait, *self._encode(then)))

    def sleep(
        self,
        seconds: float | None = None,
        *,
        until: datetime | None = None,
        signals: Sequence[SignalKey] = (),
        then: Checkpoint,
    ) -> None:
        """Give up the process until a deadline passes or one of these signals comes."""
        if not isinstance(signals, Sequence) or not all(isinstance(k, SignalKey) for k in signals):
            raise InvalidValue("`signals` takes a list of keys, such as [approval.key()].")
        keys = list(dict.fromkeys(signals))
        if seconds is not None and until is not None:
            raise self._refuse("A sleep has one deadline. Give `seconds` or `until`, not both.")
        if seconds is None and until is None and not keys:
            raise self._refuse("This sleep would never end. Give `seconds`, `until` or `signals`.")
        length = None if seconds is None else timedelta(seconds=check_seconds(seconds, "`seconds`"))
        if until is not None:
            if not isinstance(until, datetime) or until.utcoffset() is None:
                raise InvalidValue("`until` must be a datetime with a time zone, such as UTC.")
            until = min(max(until, _EARLIEST_DEADLINE), _LATEST_DEADLINE).astimezone(UTC)

        def sleep(work: TaskWork, task: TaskRow, step: StoredCheckpoint) -> None:
            deadline = until if length is None else work.now() + length
            transitions.sleep(work, task, deadline, keys, step)

        self._set_next(_Next("sleep", sleep, *self._encode(then)))

    def complete(self, result: R) -> None:
        self._end("complete", self._attempt.completion(result))

    def fail(self, message: str, detail: Json = None, *, reason: str | None = None) -> None:
        """`reason` is what a responder's inputs are told, in place of "failed"."""
        if reason is not None:
            check_name(reason, "a failure's reason")
        self._end("fail", failure(message, detail, self._settings.max_value_bytes, reason))

    async def boundary(self) -> list[Any]:
        """In a responder: place the queued writes and steers, and return the steers' contents."""
        text = await self._block.read(lambda work: runs.boundary(work, self._task(work)))
        self._placed_reset = text is None
        spec = self._attempt.claim.spec
        steers = from_outside(text or "[]")
        return list(spec.input.pin(steers, f"a steer of {spec.name}", self._settings)[0])

    def answer(self, entry_id: str) -> None:
        """In a responder, beside `complete`: this entry is the answer, so none is appended."""
        self._block.check_open()
        self._answer_id = try_parse_id(entry_id)
        if self._answer_id is None:
            raise unknown_point(entry_id, "entry")

    async def connection(self) -> AsyncConnection:
        """A connection for your own SQL, which is stored with this commit or not at all."""
        self._refuse_in_eval("runs SQL of its own")
        return await super().connection()

    # ---- Internals ----

    def _refuse_in_eval(self, effect: str) -> None:
        attempt = self._attempt
        if eval_source(attempt.claim.labels):
            attempt.children.doom = refusal = new_effect(f"{attempt.claim.spec.name} {effect}")
            raise refusal

    def _row(self, work: TaskWork, conversation_id: str) -> ConversationRow:
        row = super()._row(work, conversation_id)
        if row.family_id != self._family_id:
            self._refuse_in_eval("writes to another conversation")
        return row

    def _send(self, work: TaskWork, task_id: str, sending: Sending) -> Delivery:
        if work.find(TaskRow, task_id).family_id != self._family_id:
            self._refuse_in_eval("signals a task of another run")
        return super()._send(work, task_id, sending)

    def _task(self, work: TaskWork) -> TaskRow:
        return work.get(TaskRow, self._attempt.claim.fence.task_id, self._family_id)

    def _refuse(self, message: str) -> Refused:
        """Make an error that refuses the whole commit, even if the block catches it."""
        self._misuse = Refused(message)
        return self._misuse

    @contextmanager
    def _refusals_stand(self) -> Iterator[None]:
        try:
            yield
        except Refused as refusal:
            self._misuse = refusal
            raise

    def _encode(self, at: Checkpoint) -> tuple[str, str]:
        with self._refusals_stand():
            return self._attempt.encode(at)

    def _made_conversation(self, id: str) -> None:
        self._attempt.children.new_conversations.add(id)

    def _member_id(self, id: object) -> str:
        parsed = try_parse_id(id)
        if parsed is None:
            raise self._refuse(
                f"A task cannot wait on {str(id)[:60]!r}, which is not a task id. Pass what"
                " create_task returned, or a handle's `id`."
            )
        return parsed

    def _end(self, call: str, outcome: StoredOutcome) -> None:
        self._set_next(_Next(call, lambda work, task, _: decide(work, task, outcome)))

    def _set_next(self, next: _Next) -> None:
        self._block.check_open()
        if self._next is not None:
            raise self._refuse(
                f"This commit has both `{self._next.call}` and `{next.call}`, but a task has one"
                " next state. Keep one of them."
            )
        if self._attempt.claim.unwinding and next.call in ("wait", "sleep"):
            raise self._refuse(
                f"An abort handler cannot {next.call}. Use `rt.call` or `rt.delay`, or create a"
                ' task with owner="conversation".'
            )
        self._next = next

    def _create_task(self, new: NewTask, key: str | None, conversation_id: str) -> str:
        # A rerun makes another conversation, in which an earlier task is not to be found.
        findable = conversation_id not in self._attempt.children.new_conversations
        with self._refusals_stand():
            earlier = self._attempt.children.identify(new, key, findable=findable)
        if new.identity is not None:
            self._identities.append(new.identity)
        if new.child:
            # Children that were made before keep their batch, so the new ones join it.
            self._batch = (earlier and earlier.batch) or self._batch or new.identity
            new.batch = self._batch
        if earlier is not None:
            return new.id
        # Tasks that are made in a row share an operation, and so any look-up of their keys.
        making = self._block.last_buffered
        if not (isinstance(making, _Making) and making.conversation_id == conversation_id):
            self._block.buffer(making := _Making(self._make, conversation_id, []))
        making.tasks.append(new)
        return new.id

    def _make(self, work: TaskWork, conversation_id: str, tasks: list[NewTask]) -> None:
        make_tasks(work, self._task(work), self._row(work, conversation_id), tasks)

    def _not_stored(self) -> None:
        self._attempt.children.identities.give_back(self._identities)
        self._identities = []

    def _check(self) -> None:
        if self._answer_id is not None and (self._next is None or self._next.call != "complete"):
            raise Refused("tx.answer() names a run's answer. Call tx.complete() in that commit.")
        if problem := self._misuse or self._attempt.refusal():
            raise problem

    async def _commit(self) -> None:
        attempt, next = self._attempt, self._next
        attempt.stays_in_memory = True  # a rerun would repeat this commit
        if next is not None and next.call == "checkpoint" and attempt.is_at(next.phase, next.args):
            next = None
        step = (
            StoredCheckpoint(next.phase, next.args, attempt.counts())
            if next and next.phase
            else attempt.at
        )
        concludes = next is not None and next.call != "checkpoint" and not self._placed_reset

        pending, unreached = (
            attempt.pending.take(),
            attempt.unreached_calls() if concludes else [],
        )
        eager_calls = [call.eager for call in attempt.eager] if next else []

        def finish(work: TaskWork) -> None:
            if self._drafts.family_ids - {self._family_id}:
                self._refuse_in_eval("edits a document that is not its conversation's")
            self._drafts.save(work)
            task = self._task(work)
            pending.store(work, task)
            for eager in eager_calls:
                eager(work)
            if concludes and self._answer_id is not None:
                runs.set_answer(work, task, self._answer_id)
            if next is not None and (concludes or next.call == "checkpoint"):
                next.apply(work, task, step)
            drop_calls(work, task, unreached)
            if self._placed_reset:
                mark(work, [task])

        def note(commit: asyncio.Future[None]) -> None:
            if commit.cancelled() or commit.exception() is not None:
                self._not_stored()
            elif next is not None and next.phase:
                attempt.passed(step)

        commit = self._block.commit(finish)
        commit.add_done_callback(note)
        attempt.track(commit, pending, concludes=concludes)
        await self._block.outcome_of(commit)
