"""`Harness`: a process's connection to the store, and its worker."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Iterable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import datetime, timedelta
from decimal import Decimal
from functools import partial
from typing import Any, TypeVar, cast, get_args, overload

from attrs import define
from sqlalchemy import URL, Engine
from sqlalchemy.ext.asyncio import AsyncEngine

from perdure._client.bulk import check_inputs, start_many
from perdure._client.conversation import Conversation, Start, name_handle
from perdure._client.evaluating import Change, Evaluation, Trial, evaluate
from perdure._client.handles import Submission, TaskHandle
from perdure._client.opening import open_database
from perdure._client.reads import read_document
from perdure._client.schedules import ScheduleHandle, store_schedules
from perdure._commit.block import commit_alone, finish_despite_cancellation
from perdure._commit.committer import Committer
from perdure._commit.store import Store
from perdure._runtime.arguments import responder_name, task_name
from perdure._runtime.decorators import Task
from perdure._runtime.middleware import Middleware, check_middleware
from perdure._runtime.schedules import Listed, Schedule, split_listed
from perdure._watch.reading import Reader, document_history, once_stored
from perdure._worker.worker import Worker
from perdure.docs_store.addresses import Home
from perdure.docs_store.definition import Doc, Point, Revision
from perdure.migrations.schema import ensure_schema
from perdure.retention.keeping import keep_pruning
from perdure.retention.pruning import PruneReport, prune
from perdure.storage.checks import check_choice, check_name
from perdure.storage.codec.json_text import Json
from perdure.storage.errors import InvalidValue, PerdureError
from perdure.storage.ids import (
    TaskId,
    hashed_id,
    id_array,
    new_id,
    not_found,
    parse_id,
    try_parse_id,
)
from perdure.storage.internals import internals
from perdure.storage.postgres.savepoints import HostTransaction
from perdure.storage.rows.records import ConversationRow, Status, TaskRow
from perdure.storage.rows.sql import IDS, Sql
from perdure.storage.settings import Settings
from perdure.tasks.forks.reports import Comparison, RunReport, compare_runs, report_by_id
from perdure.tasks.inbox.requests import Accepted, Mismatch, find_task_by_request
from perdure.tasks.info import TaskInfo, describe_tasks
from perdure.tasks.queue.holds import LimitInfo, read_limits, read_pauses, set_paused
from perdure.tasks.rules.deferring import Debounce
from perdure.tasks.rules.labels import encode_labels, merged, new_eval_lane
from perdure.tasks.rules.work import PAUSES_HINT, TaskWork
from perdure.tasks.schedules.info import ScheduleInfo, schedules_after
from perdure.tasks.schedules.stored import Missed, Overlap
from perdure.tasks.search import Cursor, OutcomeStatus, TaskFilter, find_tasks

T = TypeVar("T")
I = TypeVar("I")
R = TypeVar("R")

_NAMED = "id = (SELECT id FROM $schema.families WHERE handle = :handle)"
_PAGE = 500
_ONLY_A_NAME = None, None, None, None, "UTC", "skip", "latest"
_IN_ORDER = f"id = ANY({IDS}) ORDER BY array_position({IDS}, id)"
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
        self._schedules: list[Schedule] = []
        self._lifespans = AsyncExitStack()
        store.loops.on_failure.append(self._cancel_host)

    @classmethod
    @asynccontextmanager
    async def open(
        cls,
        database: str | URL | AsyncEngine | Engine | None = None,
        *,
        tasks: Iterable[Listed] = (),
        settings: Settings | None = None,
        migrate: bool = True,
        deps: object = None,
        middleware: Iterable[Middleware] = (),
    ) -> AsyncIterator["Harness"]:
        """Open the store at a URL or on an engine.

        With neither, it is at $PERDURE_DATABASE_URL, or else on a local server in ./.perdure.
        Task code gets `deps` as `ctx.deps`, and each run of it is inside every `middleware`.
        """
        definitions, schedules = split_listed(tasks)
        wrappers = check_middleware(middleware)
        specs = {name: internals(task) for name, task in definitions.items()}
        async with AsyncExitStack() as stack:
            opened = await stack.enter_async_context(open_database(database, settings))
            await ensure_schema(opened, migrate=migrate)
            store = cls._store_class(opened, specs)
            store.deps, store.middleware = deps, wrappers
            await store.loops.open()
            stack.push_async_callback(lambda: finish_despite_cancellation(store.loops.close()))
            harness = cls(store)
            harness._definitions, harness._schedules = definitions.values(), schedules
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
                await store_schedules(self._committer, self._schedules)
                worker = Worker(self._committer)
                await worker.start()
                self._internals.worker = worker
                if (keep := self._store.settings.keep) is not None and self._store.lane is None:
                    pruning = partial(keep_pruning, self._store.database, keep)
                    self._store.loops.start("pruning", pruning)

    async def conversation(
        self,
        name: str | None = None,
        *,
        id: str | None = None,
        responder: Task[Any, Any] | str | None = None,
        labels: Mapping[str, str] | None = None,
        request_id: str | None = None,
    ) -> Conversation:
        """By name: found or created. By id: found. With neither: a new one.

        By id a responder replaces the stored one, and labels are added to the stored ones. By name
        they only fill in what it lacks. A repeated `request_id` finds the one that it made.
        """
        if name is not None and id is not None:
            raise InvalidValue("A conversation is opened by `name` or by `id`. Give one of them.")
        answerer, handle = responder_name(responder), None if name is None else name_handle(name)
        given = encode_labels(labels)
        if request_id is not None and name is None:
            handle = hashed_id("conversation", check_name(request_id, "a request id"))

        def settings_for(row: ConversationRow) -> tuple[str | None, str | None]:
            if id is None:
                return row.responder or answerer, merged(given, row.labels)
            return answerer or row.responder, merged(row.labels, given)

        def find(sql: Sql) -> ConversationRow | None:
            if (as_id := name and try_parse_id(name)) and sql.record(ConversationRow, as_id):
                raise InvalidValue(
                    f"{name} is a conversation's id, and not a name. Pass it as id=."
                )
            if id is not None:
                return sql.require(ConversationRow, parse_id(id, "conversation"))
            return next(iter(sql.records(ConversationRow, _NAMED, handle=handle)), None)

        found = None if handle is None and id is None else await self._read(find)
        if found is not None and settings_for(found) == (found.responder, found.labels):
            return Conversation(self._committer, found)
        family_id = new_id() if found is None else found.family_id

        def store(work: TaskWork) -> ConversationRow:
            if found is not None:
                row = work.get(ConversationRow, found.id, family_id)
            elif (winner := work.create_family(family_id, handle)) == family_id:
                work.add(row := ConversationRow(family_id, family_id, name))
            else:
                row = work.get(ConversationRow, winner, winner)
            row.responder, row.labels = settings_for(row)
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
        on_mismatch: Mismatch = "raise",
        labels: Mapping[str, str] | None = None,
        priority: int | None = None,
        delay: float | timedelta | None = None,
        at: datetime | None = None,
        debounce: Debounce | None = None,
        connection: HostTransaction | None = None,
    ) -> TaskHandle[R]: ...

    @overload
    async def start(
        self,
        task: str,
        input: object,
        *,
        request_id: str | None = None,
        on_mismatch: Mismatch = "raise",
        labels: Mapping[str, str] | None = None,
        priority: int | None = None,
        delay: float | timedelta | None = None,
        at: datetime | None = None,
        debounce: Debounce | None = None,
        connection: HostTransaction | None = None,
    ) -> TaskHandle[Any]: ...

    async def start(
        self,
        task: Task[I, R] | str,
        input: I,
        *,
        request_id: str | None = None,
        on_mismatch: Mismatch = "raise",
        labels: Mapping[str, str] | None = None,
        priority: int | None = None,
        delay: float | timedelta | None = None,
        at: datetime | None = None,
        debounce: Debounce | None = None,
        connection: HostTransaction | None = None,
    ) -> TaskHandle[R]:
        """Start a task in a new conversation of its own. `request_id` is unique in the store.

        With `delay`, `at` or `debounce` it is stored now, and is due later.
        """
        start = Start(
            self._committer,
            task,
            input,
            request_id,
            on_mismatch,
            labels,
            priority=priority,
            delay=delay,
            at=at,
            debounce=debounce,
        )
        return await start.store_alone(connection)

    async def start_many(
        self,
        task: Task[I, Any] | str,
        inputs: Iterable[I] | AsyncIterable[I],
        *,
        request_id: Callable[[I], str],
        on_mismatch: Mismatch = "raise",
        labels: Mapping[str, str] | Callable[[I], Mapping[str, str]] | None = None,
        priority: int | None = None,
    ) -> int:
        """Start a task for each input, and say how many were new. A repeat starts only the rest."""
        check_inputs(inputs, request_id)

        def prepare(input: I) -> Start:
            id = check_name(request_id(input), "a request id")
            own = labels(input) if callable(labels) else labels
            return Start(self._committer, task, input, id, on_mismatch, own, priority=priority)

        return await start_many(self._store.database, inputs, prepare)

    async def pause(self, task: Task[Any, Any] | str) -> None:
        """Start no task of this name until `unpause`. Those that have begun go on."""
        await self._set_paused(task_name(task), True)

    async def unpause(self, task: Task[Any, Any] | str) -> None:
        await self._set_paused(task_name(task), False)

    async def _set_paused(self, name: str, paused: bool) -> None:
        await self._read(partial(set_paused, name=name, paused=paused))
        self._store.hints.deliver([PAUSES_HINT])

    async def paused(self) -> dict[str, datetime]:
        """The names that are paused, and since when."""
        return await self._read(read_pauses)

    async def limits(self) -> list[LimitInfo]:
        """The limits that live workers have, with how much of each is in use."""
        return await self._read(read_limits)

    async def schedule(
        self,
        name: str,
        task: Task[Any, Any] | str | None = None,
        input: object = None,
        *,
        cron: str | None = None,
        every: float | timedelta | None = None,
        tz: str = "UTC",
        overlap: Overlap = "skip",
        missed: Missed = "latest",
        labels: Mapping[str, str] | None = None,
    ) -> ScheduleHandle:
        """Create or replace a stored schedule. With only a name, find it."""
        handle = ScheduleHandle(self._committer, check_name(name, "a schedule's name"))
        if task is not None:
            schedule = Schedule(
                name,
                task,
                input,
                cron=cron,
                every=every,
                tz=tz,
                overlap=overlap,
                missed=missed,
                labels=labels,
            )
            await store_schedules(self._committer, [schedule])
        elif (input, cron, every, labels, tz, overlap, missed) != _ONLY_A_NAME:
            raise InvalidValue(
                f"Schedule {name!r} is given no task.",
                advice="Pass all that defines it, or only its name.",
            )
        else:
            await handle.info()
        return handle

    async def schedules(self) -> AsyncIterator[ScheduleInfo]:
        """The stored schedules by name, with their next and last firings."""
        after = ""
        while page := await self._read(partial(schedules_after, name=after, limit=_PAGE)):
            for info in page:
                yield info
            after = page[-1].name

    @overload
    async def task(self, id: TaskId[R]) -> TaskHandle[R]: ...

    @overload
    async def task(self, id: str) -> TaskHandle[Any]: ...

    @overload
    async def task(self, *, request_id: str) -> TaskHandle[Any]: ...

    async def task(
        self, id: str | None = None, *, request_id: str | None = None
    ) -> TaskHandle[Any]:
        """A task by its id, or by the request id of its `start` or `fork`. It never makes one."""
        if (id is None) == (request_id is None):
            raise InvalidValue("A task is found by `id` or by `request_id`. Give one of them.")
        if request_id is not None:
            row = await self._read(partial(find_task_by_request, None, request_id))
            return TaskHandle(self._committer, Accepted(row.id, row.family_id), row.name)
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
        labels: Mapping[str, str] | None = None,
        outcome: OutcomeStatus | None = None,
        blocked: bool | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        top_level: bool = False,
        newest_first: bool = False,
    ) -> AsyncIterator[TaskInfo[Any]]:
        """The tasks that match all that is given, oldest first.

        `since` and `until` are of a task's end, or of its start while it is live.
        """
        if status is not None:
            check_choice(status, "`status`", get_args(Status), InvalidValue)
        if conversation is not None:
            id = parse_id(conversation, "conversation")
            await self._read(lambda sql: sql.require(ConversationRow, id))
        wanted = TaskFilter(
            status=status,
            name=name,
            conversation_id=conversation,
            labels={} if labels is None else labels,
            outcome=outcome,
            blocked=blocked,
            since=since,
            until=until,
            top_level=top_level,
        )

        def page(sql: Sql, after: Cursor | None) -> tuple[list[TaskInfo[Any]], Cursor | None]:
            ids, next = find_tasks(sql, wanted, after, _PAGE, newest_first=newest_first)
            return describe_tasks(sql, self._store.result_type, _IN_ORDER, ids=id_array(ids)), next

        after, more = None, True
        while more:
            infos, after = await self._read(partial(page, after=after))
            more = after is not None
            for info in infos:
                yield info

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
        """Align the calls of two tasks, or the runs of two conversations, and say what differs."""
        keys = self._store.settings.secret_keys or ()
        first, second = [await self._read(partial(report_by_id, id=id, keys=keys)) for id in (a, b)]
        return compare_runs(first, second)

    async def evaluate(
        self,
        runs: Iterable[str | TaskInfo[Any]] | AsyncIterable[TaskInfo[Any]],
        *,
        input: Callable[[Json], object] | None = None,
        before: str | None = None,
        documents: Mapping[Doc[Any], Mapping[str, object]] | None = None,
        score: Callable[[RunReport, RunReport], float | Awaitable[float]] | None = None,
        spending_limit: Decimal | float | None = None,
        concurrency: int = 8,
        timeout: float = 600,
        on_progress: Callable[[Trial], object] | None = None,
    ) -> Evaluation:
        """Fork stored runs with a change, and compare each with its source.

        The forks run here, on this harness's `tasks`, and none of their calls has outside effects.
        `input` gets a source's input as JSON. `score` gets the reports of a source and its fork.
        """
        store = self._store
        opening = Harness.open(
            cast(Any, store.database.connector),
            tasks=self._definitions,
            settings=store.settings,
            deps=store.deps,
            middleware=store.middleware,
        )
        async with opening as own:
            own._store.lane = lane = new_eval_lane()  # noqa: SLF001 (another of this class)
            await own.resume()
            change = Change(lane, input, before, documents, score, timeout)
            return await evaluate(own.task, runs, change, spending_limit, concurrency, on_progress)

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
