"""`Harness`: a process's connection to the store, and its worker."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import timedelta
from functools import partial
from typing import Any, TypeVar, get_args, overload

from attrs import define
from sqlalchemy import URL, Engine
from sqlalchemy.ext.asyncio import AsyncEngine

from perdure._client.conversation import Conversation, Start, name_handle
from perdure._client.handles import Submission, TaskHandle
from perdure._client.opening import open_database
from perdure._client.reads import read_document
from perdure._commit.block import commit_alone, finish_despite_cancellation
from perdure._commit.committer import Committer
from perdure._commit.store import Store
from perdure._runtime.arguments import responder_name
from perdure._runtime.decorators import Task, collect_definitions
from perdure._watch.reading import Reader, document_history, once_stored
from perdure._worker.worker import Worker
from perdure.docs_store.addresses import Home
from perdure.docs_store.definition import Doc, Point, Revision
from perdure.migrations.schema import ensure_schema
from perdure.retention.pruning import PruneReport, prune
from perdure.storage.checks import check_choice, check_name
from perdure.storage.errors import InvalidValue, PerdureError
from perdure.storage.ids import TaskId, new_id, not_found, parse_id, try_parse_id
from perdure.storage.internals import internals
from perdure.storage.postgres.savepoints import HostTransaction
from perdure.storage.rows.records import ConversationRow, Status, TaskRow
from perdure.storage.rows.sql import Sql
from perdure.storage.settings import Settings
from perdure.tasks.forks.reports import Comparison, compare_runs
from perdure.tasks.inbox.requests import Accepted, Mismatch, find_or_create
from perdure.tasks.info import TaskInfo, list_tasks
from perdure.tasks.rules.work import TaskWork

T = TypeVar("T")
I = TypeVar("I")
R = TypeVar("R")

_NAMED = "id = (SELECT id FROM $schema.families WHERE handle = :handle)"
_FAMILY_OF_SUBMISSION = "SELECT family_id::text FROM $schema.submissions WHERE id = :id"


@define
class Parts:
    """What a harness is made of, for the operations, the front ends and the test kit."""

    store: Store
    committer: Committer
    read: Reader
    worker: Worker | None = None


class Harness:
    """A process's connection to the store. Make one with `async with Harness.open(…)`."""

    _store_class = Store

    def __init__(self, store: Store) -> None:
        self._store = store
        self._read = store.database.read
        self._committer = Committer(store)
        self._internals = Parts(store, self._committer, self._read)
        self._resuming = asyncio.Lock()
        self._host_task = asyncio.current_task()
        self._closing = False
        self._definitions: Iterable[Task[Any, Any]] = ()
        self._lifespans = AsyncExitStack()
        store.loops.on_failure.append(self._cancel_host)

    @classmethod
    @asynccontextmanager
    async def open(
        cls,
        database: str | URL | AsyncEngine | Engine | None = None,
        *,
        tasks: Iterable[Task[Any, Any]] = (),
        settings: Settings | None = None,
        migrate: bool = True,
    ) -> AsyncIterator["Harness"]:
        """Open the store at a URL or on an engine.

        With neither, it is at $PERDURE_DATABASE_URL, or else on a local server in ./.perdure.
        """
        definitions = collect_definitions(tasks)
        specs = {name: internals(task) for name, task in definitions.items()}
        async with AsyncExitStack() as stack:
            opened = await stack.enter_async_context(open_database(database, settings))
            await ensure_schema(opened, migrate=migrate)
            store = cls._store_class(opened, specs)
            await store.loops.open()
            stack.push_async_callback(lambda: finish_despite_cancellation(store.loops.close()))
            harness = cls(store)
            harness._definitions = definitions.values()
            stack.push_async_callback(
                lambda: finish_despite_cancellation(harness._lifespans.aclose())
            )
            try:
                yield harness
            except asyncio.CancelledError:
                harness._raise_if_failed(cancelled=True)
                raise
            finally:
                harness._closing = True
                await finish_despite_cancellation(harness._close())
            harness._raise_if_failed(cancelled=False)

    async def _close(self) -> None:
        async with self._resuming:
            if self._internals.worker is not None:
                await self._internals.worker.stop()
        self._store.stop_waiting()
        await self._committer.close()

    def _cancel_host(self, failure: PerdureError) -> None:
        # As in a task group: a process must not go on believing that its harness works.
        if self._host_task is not None and not self._closing:
            self._host_task.cancel()

    def _raise_if_failed(self, *, cancelled: bool) -> None:
        if (failure := self._store.loops.failure) is None:
            return
        if cancelled and self._host_task is not None and self._host_task.uncancel() > 0:
            return  # somebody else has cancelled the host too
        raise failure from failure.__cause__

    async def resume(self) -> None:
        """Become a worker: from now on, `tasks` run in the background of this process."""
        async with self._resuming:
            self._store.database.check_open()
            if self._internals.worker is None and not self._closing:
                for task in self._definitions:
                    await self._lifespans.enter_async_context(task.lifespan())
                worker = Worker(self._committer)
                await worker.start()
                self._internals.worker = worker

    async def conversation(
        self,
        name: str | None = None,
        *,
        id: str | None = None,
        responder: Task[Any, Any] | str | None = None,
    ) -> Conversation:
        """By name: found or created. By id: found. With neither: a new one.

        A responder that is given is stored, and answers from the next run on.
        """
        if name is not None and id is not None:
            raise InvalidValue("A conversation is opened by `name` or by `id`. Give one of them.")
        answerer, handle = responder_name(responder), None if name is None else name_handle(name)

        def find(sql: Sql) -> ConversationRow | None:
            if (as_id := name and try_parse_id(name)) and sql.record(ConversationRow, as_id):
                raise InvalidValue(
                    f"{name} is a conversation's id, and not a name. Pass it as id=."
                )
            if id is not None:
                return sql.require(ConversationRow, parse_id(id, "conversation"))
            return next(iter(sql.records(ConversationRow, _NAMED, handle=handle)), None)

        found = None if name is None and id is None else await self._read(find)
        if found is not None and answerer in (None, found.responder):
            return Conversation(self._committer, found)
        family_id = new_id() if found is None else found.family_id

        def store(work: TaskWork) -> ConversationRow:
            if found is not None:
                row = work.get(ConversationRow, found.id, family_id)
            elif (winner := work.create_family(family_id, handle)) == family_id:
                work.add(row := ConversationRow(family_id, family_id, name))
            else:
                row = work.get(ConversationRow, winner, winner)
            row.responder = answerer or row.responder
            work.save(row)
            return row

        row = await commit_alone(self._committer, family_id, "Setting a responder", store)
        return Conversation(self._committer, row)

    async def root(self, *, responder: Task[Any, Any] | str | None = None) -> Conversation:
        """The conversation named "root"."""
        return await self.conversation("root", responder=responder)

    @overload
    async def start(
        self,
        task: Task[I, R],
        input: I,
        *,
        request_id: str | None = None,
        on_mismatch: Mismatch = "return",
        connection: HostTransaction | None = None,
    ) -> TaskHandle[R]: ...

    @overload
    async def start(
        self,
        task: str,
        input: object,
        *,
        request_id: str | None = None,
        on_mismatch: Mismatch = "return",
        connection: HostTransaction | None = None,
    ) -> TaskHandle[Any]: ...

    async def start(
        self,
        task: Task[I, R] | str,
        input: I,
        *,
        request_id: str | None = None,
        on_mismatch: Mismatch = "return",
        connection: HostTransaction | None = None,
    ) -> TaskHandle[R]:
        """Start a task in a new conversation of its own. `request_id` is unique in the store."""
        start = Start(self._committer, task, input, request_id, on_mismatch)
        id = new_id()

        def found(work: TaskWork) -> Accepted:
            if earlier := find_or_create(work, id, start.request):
                return earlier
            work.add(conversation := ConversationRow(id, id))
            return start.apply(work, conversation, first=True)

        return start.handle(await commit_alone(self._committer, id, "start()", found, connection))

    @overload
    async def task(self, id: TaskId[R]) -> TaskHandle[R]: ...

    @overload
    async def task(self, id: str) -> TaskHandle[Any]: ...

    async def task(self, id: str) -> TaskHandle[Any]:
        parsed = parse_id(id, "task")
        row = await once_stored(
            parsed, lambda: self._read(lambda sql: sql.require(TaskRow, parsed))
        )
        return TaskHandle(self._committer, Accepted(row.id, row.family_id), row.name)

    async def submission(self, id: str) -> Submission:
        id = parse_id(id, "submission")
        family_id = await self._read(lambda sql: sql.value(_FAMILY_OF_SUBMISSION, id=id))
        if family_id is None:
            raise not_found("submission", id)
        return Submission(self._committer, Accepted(id, family_id))

    async def tasks(
        self,
        *,
        status: Status | None = None,
        name: str | None = None,
        conversation: str | None = None,
    ) -> AsyncIterator[TaskInfo[Any]]:
        """The tasks that match all that is given, oldest first."""
        filters: dict[str, str] = {}
        if status is not None:
            check_choice(status, "`status`", get_args(Status), InvalidValue)
            filters["status"] = status
        if name is not None:
            filters["name"] = check_name(name, "a task's name")
        if conversation is not None:
            filters["conversation_id"] = id = parse_id(conversation, "conversation")
            await self._read(lambda sql: sql.require(ConversationRow, id))
        page = partial(list_tasks, types=self._store.result_type, filters=filters)
        after: str | None = None
        while infos := await self._read(partial(page, after=after)):
            for info in infos:
                yield info
            after = infos[-1].id

    async def read(
        self,
        doc: Doc[T],
        *,
        key: str | None = None,
        of: str | None = None,
        as_of: Point | None = None,
    ) -> T | None:
        """A document's value, now or at a point. `of` is its conversation's or task's id."""
        value: T | None = await read_document(self._committer, doc, key, of, Home(), as_of)
        return value

    def history(
        self, doc: Doc[T], *, key: str | None = None, of: str | None = None
    ) -> AsyncIterator[Revision[T]]:
        """A rewindable document's revisions, oldest first."""
        return document_history(self._read, doc, key, of, Home(), self._store.settings)

    async def compare(self, a: str, b: str) -> Comparison:
        """Align the calls of two tasks by identity, and say what differs."""
        first, second = [await (await self.task(id)).inspect() for id in (a, b)]
        return compare_runs(first, second)

    async def prune(
        self,
        older_than: float | timedelta,
        *,
        named: bool = False,
        dry_run: bool = False,
        on_progress: Callable[[PruneReport], object] | None = None,
    ) -> PruneReport:
        """Remove the families in which all has ended, and nothing has happened for this long.

        What is still needed stays, and so do named conversations unless `named` is true.
        """
        return await prune(self._store.database, older_than, named, dry_run, on_progress)
