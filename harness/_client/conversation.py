"""`Conversation`: a transcript with its documents, its inbox and its tasks."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any, TypeVar, overload

from attrs import frozen

from perdure._client.handles import Submission, TaskHandle
from perdure._client.reads import read_document
from perdure._commit.block import Block, commit_alone, refuse_inside_block
from perdure._commit.committer import Committer
from perdure._runtime.arguments import new_task
from perdure._runtime.decorators import Task
from perdure._runtime.tx import CommitBlock, Tx
from perdure._watch.blocked_warnings import TASKS_OF_CONVERSATION
from perdure._watch.reading import document_history, transcript, watch
from perdure._watch.timeouts import wait_for, wait_for_tasks
from perdure.docs_store.addresses import Home
from perdure.docs_store.definition import Doc, Point, Revision
from perdure.docs_store.entries import Entry
from perdure.docs_store.events import Event
from perdure.docs_store.forks import follow_policies, fork_conversation
from perdure.docs_store.points import parse_point, point_before, position_of
from perdure.retention.pruning import delete_conversation
from perdure.storage.checks import check_name
from perdure.storage.errors import Advice, InvalidValue, Refused
from perdure.storage.ids import hashed_id, new_id
from perdure.storage.internals import internals
from perdure.storage.postgres.savepoints import HostTransaction
from perdure.storage.rows.loading import Reads
from perdure.storage.rows.records import ConversationRow, RequestRow
from perdure.tasks.inbox import runs
from perdure.tasks.inbox.requests import (
    Accepted,
    Mismatch,
    Request,
    find_or_create,
    find_request,
    find_task_by_request,
    warn_if_different,
)
from perdure.tasks.inbox.runs import NewSubmission, WhenBusy, WhenIdle
from perdure.tasks.limits import check_priority
from perdure.tasks.rules.deferring import Debounce, check_deferral, defer, join_burst
from perdure.tasks.rules.labels import encode_labels, load_labels
from perdure.tasks.rules.lifecycle import create_task
from perdure.tasks.rules.work import TaskWork

T = TypeVar("T")
I = TypeVar("I")
R = TypeVar("R")

_QUEUED = """
SELECT id::text FROM $schema.submissions WHERE conversation_id = :id AND status = 'queued'
ORDER BY seq
"""


@frozen(kw_only=True)
class ForkPoint:
    conversation_id: str
    at: str  # a Point


def fork_point(parent_id: str | None, at: str | None) -> ForkPoint | None:
    return ForkPoint(conversation_id=parent_id, at=at) if parent_id and at else None


def name_handle(name: str) -> str:
    return hashed_id("name", check_name(name, "a conversation's name"))


class Start:
    """A request to start a task, checked and encoded."""

    def __init__(
        self,
        committer: Committer,
        task: Task[Any, Any] | str,
        input: object,
        request_id: str | None,
        on_mismatch: Mismatch,
        labels: Mapping[str, str] | None,
        background: bool = False,
        *,
        priority: int | None = None,
        delay: float | timedelta | None = None,
        at: datetime | None = None,
        debounce: Debounce | None = None,
    ) -> None:
        self._deferral, self._debounce = check_deferral(delay, at, debounce), debounce
        if debounce is not None and request_id is not None:
            raise InvalidValue(
                "A debounced start takes no `request_id`, since its task stands for many requests.",
                advice="Leave one of them out.",
            )
        new = self._new = new_task(task, input, committer.store.settings)
        new.id, new.background = new_id(), bool(background)
        new.labels, new.request_id = encode_labels(labels), request_id
        new.priority = check_priority(priority)
        self._committer = committer
        self._declared = internals(task) if isinstance(task, Task) else None
        purpose = f"starting {new.name}"
        self.request = Request.of(
            request_id,
            purpose,
            new.input,
            on_mismatch=on_mismatch,
            keys=committer.store.settings.secret_keys,
        )

    def apply(
        self, work: TaskWork, conversation: ConversationRow, *, first: bool = False
    ) -> Accepted:
        """Store the task. `first` says that the conversation is new, and has seen no request."""
        if self.request is not None:
            if not first and (earlier := self.request.earlier(work, conversation)):
                return earlier
            self.request.record(work, conversation, self._new.id)
        task = create_task(work, conversation, self._new)
        if self._deferral is not None:
            defer(work, task, self._deferral)
        return Accepted(self._new.id, conversation.family_id)

    async def store_alone(self, connection: HostTransaction | None = None) -> TaskHandle[Any]:
        """Store the task in a new conversation of its own."""
        id = new_id()

        def found(work: TaskWork) -> Accepted:
            if self._debounce is not None:
                if task := join_burst(work, id, self._new, self._debounce):
                    return Accepted(task.id, task.family_id, duplicate=True)
            elif earlier := find_or_create(work, id, self.request):
                return earlier
            work.add(conversation := ConversationRow(id, id))
            return self.apply(work, conversation, first=True)

        return self.handle(await commit_alone(self._committer, id, "start()", found, connection))

    def handle(self, accepted: Accepted) -> TaskHandle[Any]:
        warn_if_different(accepted, self.request)
        return TaskHandle(self._committer, accepted, self._new.name, self._declared)


class Conversation:
    """A transcript with its documents, its inbox and its tasks."""

    def __init__(self, committer: Committer, row: ConversationRow) -> None:
        self.id = row.id
        self.name = row.name
        self.labels = load_labels(row.labels)
        self.parent = fork_point(row.parent_id, row.fork_point)
        self._committer = committer
        self._store = self._internals = committer.store
        self._read = committer.store.database.read
        self._family_id = row.family_id
        self._home = Home(row.id, conversation=row)

    def __repr__(self) -> str:
        return f"Conversation(id={self.id!r}, name={self.name!r})"

    def commit(
        self, *, connection: HostTransaction | None = None
    ) -> AbstractAsyncContextManager[Tx]:
        """A block whose writes are stored as one unit when it exits, or with `connection`'s."""
        block = Block(self._committer, self._family_id, connection=connection)
        return CommitBlock(Tx(block, self._family_id, self._home), "commit()")

    @overload
    async def start(
        self,
        task: Task[I, R],
        input: I,
        *,
        request_id: str | None = None,
        background: bool = False,
        on_mismatch: Mismatch = "raise",
        labels: Mapping[str, str] | None = None,
        priority: int | None = None,
        delay: float | timedelta | None = None,
        at: datetime | None = None,
        connection: HostTransaction | None = None,
    ) -> TaskHandle[R]: ...

    @overload
    async def start(
        self,
        task: str,
        input: object,
        *,
        request_id: str | None = None,
        background: bool = False,
        on_mismatch: Mismatch = "raise",
        labels: Mapping[str, str] | None = None,
        priority: int | None = None,
        delay: float | timedelta | None = None,
        at: datetime | None = None,
        connection: HostTransaction | None = None,
    ) -> TaskHandle[Any]: ...

    async def start(
        self,
        task: Task[I, R] | str,
        input: I,
        *,
        request_id: str | None = None,
        background: bool = False,
        on_mismatch: Mismatch = "raise",
        labels: Mapping[str, str] | None = None,
        priority: int | None = None,
        delay: float | timedelta | None = None,
        at: datetime | None = None,
        connection: HostTransaction | None = None,
    ) -> TaskHandle[R]:
        """Start a task that this conversation owns."""
        start = Start(
            self._committer,
            task,
            input,
            request_id,
            on_mismatch,
            labels,
            background,
            priority=priority,
            delay=delay,
            at=at,
        )
        reads = self._reads(start.request)
        return start.handle(await self._commit("start()", start.apply, connection, reads))

    async def submit(
        self,
        content: object,
        *,
        request_id: str | None = None,
        when_busy: WhenBusy = "follow_up",
        when_idle: WhenIdle = "start",
        on_mismatch: Mismatch = "raise",
        labels: Mapping[str, str] | None = None,
        priority: int | None = None,
        connection: HostTransaction | None = None,
    ) -> Submission:
        """Give the responder an input. A repeated request id returns the first submission."""
        settings = self._store.settings
        new = runs.new_input(
            settings, content, request_id, when_busy, when_idle, on_mismatch, labels, priority
        )
        return await self._submit("submit()", new, connection)

    async def write(
        self,
        kind: str,
        data: object = None,
        *,
        request_id: str | None = None,
        on_mismatch: Mismatch = "raise",
    ) -> Submission:
        """Add an entry, now if there is no run and otherwise at its next boundary."""
        new = runs.new_write(self._store.settings, kind, data, None, request_id, on_mismatch)
        return await self._submit("write()", new)

    async def reset(
        self, handoff: str | None = None, *, request_id: str | None = None
    ) -> Submission:
        """Begin the active transcript anew. Nothing is deleted."""
        if handoff is not None and not isinstance(handoff, str):
            raise InvalidValue(f"`handoff` is a {type(handoff).__name__}. Give text, or None.")
        data = None if handoff is None else {"text": handoff}
        new = runs.new_write(self._store.settings, "reset", data, "self", request_id)
        return await self._submit("reset()", new)

    async def proceed(self, *, request_id: str | None = None) -> Submission:
        """Start a run with no new input."""
        return await self._submit("proceed()", runs.new_proceed(request_id))

    async def submission(self, *, request_id: str) -> Submission:
        """The submission that was made here under a request id."""
        row = await self._read(lambda sql: find_request(sql, self.id, request_id, task=False))
        return Submission(self._committer, Accepted(row.target_id, row.family_id))

    async def task(self, *, request_id: str) -> TaskHandle[Any]:
        """The task that `start` made here under a request id."""
        row = await self._read(partial(find_task_by_request, self.id, request_id))
        return TaskHandle(self._committer, Accepted(row.id, row.family_id), row.name)

    async def queued(self) -> list[Submission]:
        """The inbox, in order of arrival."""
        rows = await self._read(lambda sql: sql.rows(_QUEUED, id=self.id))
        return [Submission(self._committer, Accepted(id, self._family_id)) for (id,) in rows]

    def entries(
        self, *, after: str | None = None, newest_first: bool = False
    ) -> AsyncIterator[Entry]:
        """The transcript. `after` is the last entry seen, in whichever order is being read."""
        return transcript(self._read, self.id, after, newest_first)

    async def read(
        self, doc: Doc[T], *, key: str | None = None, as_of: Point | None = None
    ) -> T | None:
        """A document's value, now or at a point. None if it is absent."""
        value: T | None = await read_document(self._committer, doc, key, None, self._home, as_of)
        return value

    def history(self, doc: Doc[T], *, key: str | None = None) -> AsyncIterator[Revision[T]]:
        """A rewindable document's revisions, oldest first."""
        return document_history(self._read, doc, key, None, self._home, self._store.settings)

    async def fork(
        self, at: Point | None = None, *, before: str | None = None, name: str | None = None
    ) -> "Conversation":
        """A new conversation with this one's entries up to and including `at`, or `before` one."""
        if (at is None) == (before is None):
            raise InvalidValue(
                "A fork needs one point. Give `at`, the last that it keeps, or `before`, the first"
                " entry that it leaves out."
            )
        id, handle = new_id(), None if name is None else name_handle(name)

        def fork(work: TaskWork, parent: ConversationRow) -> ConversationRow:
            sql = work.flushed()
            if at is None:
                position, point = point_before(sql, parent, str(before))
            else:
                point = parse_point(sql, at)
                position = position_of(sql, parent, point)
            if work.create_family(id, handle) != id:
                raise Refused(
                    f"There is already a conversation named {name!r}.",
                    advice=Advice.named(
                        "rename_fork",
                        "Give the fork another name, or open that one with"
                        " harness.conversation(name).",
                    ),
                )
            label = point.astimezone(UTC).isoformat() if isinstance(point, datetime) else point
            row = fork_conversation(work, parent, position, label, id, name)
            follow_policies(work, row, position)
            return row

        return Conversation(self._committer, await self._commit("fork()", fork))

    async def abort(self, *, background: bool = False) -> None:
        """Abort its tasks and withdraw its queued inputs. Returns when those tasks have ended."""
        marked = await self._commit(
            "abort()", lambda work, row: runs.abort_conversation(work, row, background)
        )
        await wait_for_tasks(self._store, marked)

    async def delete(self) -> None:
        """Remove it and all that it owns, for good. Refused while any of that is still needed."""
        refuse_inside_block(self._family_id, "delete()")
        await delete_conversation(self._store.database, self.id, self._family_id)

    async def wait_idle(self, timeout: float | None = None) -> None:
        """Wait until all its tasks but the background ones have ended."""
        refuse_inside_block(self._family_id, "wait_idle()")
        await wait_for(self._store, self._store.idleness, self.id, timeout, TASKS_OF_CONVERSATION)

    def watch(
        self, *, after: str | None = None
    ) -> AbstractAsyncContextManager[AsyncIterator[Event]]:
        """Follow all that is stored here, from the start, from a cursor, or from "now"."""
        return watch(self._store, self.id, after)

    async def _submit(
        self, call: str, new: NewSubmission, connection: HostTransaction | None = None
    ) -> Submission:
        accepted = await self._commit(
            call,
            lambda work, row: runs.submit(work, row, new),
            connection,
            self._reads(new.request),
        )
        warn_if_different(accepted, new.request)
        return Submission(self._committer, accepted)

    def _reads(self, request: Request | None) -> Reads:
        own = (ConversationRow, self.id)
        return (own,) if request is None else (own, (RequestRow, request.row_id(self.id)))

    async def _commit(
        self,
        call: str,
        operation: Callable[[TaskWork, ConversationRow], T],
        connection: HostTransaction | None = None,
        reads: Reads = (),
    ) -> T:
        def apply(work: TaskWork) -> T:
            return operation(work, work.get(ConversationRow, self.id, self._family_id))

        return await commit_alone(self._committer, self._family_id, call, apply, connection, reads)
