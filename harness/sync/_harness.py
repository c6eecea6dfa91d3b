"""The synchronous harness."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from functools import partial
from itertools import islice
from typing import Any, Self, TypeVar, overload

from sqlalchemy import URL, Engine

import perdure
from perdure import (
    Debounce,
    Doc,
    Mismatch,
    PruneReport,
    Revision,
    Settings,
    Task,
    TaskId,
)
from perdure._client.bulk import AT_A_TIME, check_inputs
from perdure._runtime.schedules import Listed
from perdure.sync._connections import HostTransaction
from perdure.sync._conversation import Conversation
from perdure.sync._handles import Submission, TaskHandle
from perdure.sync._link import Link
from perdure.sync._portal import Caller, blocking, iterating, signed_as_overload
from perdure.sync._schedules import ScheduleHandle
from perdure.tasks.queue.holds import LimitInfo
from perdure.tasks.schedules.stored import Missed, Overlap

T = TypeVar("T")
I = TypeVar("I")
R = TypeVar("R")


class Harness:
    """A client that any thread may use, and any process that is forked from this one."""

    def __init__(self, link: Link) -> None:
        self._link = link

    @classmethod
    def open(
        cls,
        database: str | URL | Engine | None = None,
        *,
        tasks: Iterable[Listed] = (),
        settings: Settings | None = None,
        migrate: bool = True,
    ) -> Self:
        """Use it in a `with`, or keep it for as long as the process lives.

        `tasks` give results their types, and never run here.
        """
        known = list(tasks) if isinstance(tasks, Iterator) else tasks  # a fork opens it again
        return cls(
            Link(
                lambda: perdure.Harness.open(
                    database, tasks=known, settings=settings, migrate=migrate
                )
            )
        )

    def close(self) -> None:
        self._link.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _iterate(self, method: Callable[[perdure.Harness], AsyncIterator[T]]) -> Iterator[T]:
        portal = self._link.portal
        return portal.iterate(method(portal.harness))

    def _call(
        self, method: Callable[[perdure.Harness], Awaitable[T]], caller: Caller | None = None
    ) -> T:
        portal = self._link.portal
        return portal.call(lambda: method(portal.harness), caller)

    read = blocking(perdure.Harness.read)
    compare = blocking(perdure.Harness.compare)
    evaluate = blocking(perdure.Harness.evaluate)
    schedules = iterating(perdure.Harness.schedules)
    tasks = iterating(perdure.Harness.tasks)

    def conversation(
        self,
        name: str | None = None,
        *,
        id: str | None = None,
        responder: Task[Any, Any] | str | None = None,
        labels: Mapping[str, str] | None = None,
        request_id: str | None = None,
    ) -> Conversation:
        found = self._call(
            lambda it: it.conversation(
                name, id=id, responder=responder, labels=labels, request_id=request_id
            )
        )
        return Conversation(self._link, found)

    def root(self, *, responder: Task[Any, Any] | str | None = None) -> Conversation:
        return Conversation(self._link, self._call(lambda it: it.root(responder=responder)))

    @overload
    def start(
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
    def start(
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

    @signed_as_overload
    def start(
        self, task: Any, input: object, *, connection: HostTransaction | None = None, **options: Any
    ) -> TaskHandle[Any]:
        caller = Caller(connection)
        handle = self._call(
            lambda it: it.start(task, input, connection=caller.host, **options), caller
        )
        return TaskHandle(self._link, handle)

    def start_many(
        self,
        task: Task[I, Any] | str,
        inputs: Iterable[I],
        *,
        request_id: Callable[[I], str],
        on_mismatch: Mismatch = "raise",
        labels: Mapping[str, str] | Callable[[I], Mapping[str, str]] | None = None,
        priority: int | None = None,
    ) -> int:
        check_inputs(inputs, request_id)

        def start(some: list[I]) -> int:
            # The caller's functions run on its own thread, as an ORM needs.
            ids = iter([request_id(input) for input in some])
            own = iter([labels(input) if callable(labels) else labels or {} for input in some])
            return self._call(
                lambda it: it.start_many(
                    task,
                    some,
                    request_id=lambda _: next(ids),
                    on_mismatch=on_mismatch,
                    labels=lambda _: next(own),
                    priority=priority,
                )
            )

        rest = iter(inputs)
        return sum(map(start, iter(lambda: list(islice(rest, AT_A_TIME)), [])))

    def pause(self, task: Task[Any, Any] | str) -> None:
        self._call(lambda it: it.pause(task))

    def unpause(self, task: Task[Any, Any] | str) -> None:
        self._call(lambda it: it.unpause(task))

    def paused(self) -> dict[str, datetime]:
        return self._call(lambda it: it.paused())

    def limits(self) -> list[LimitInfo]:
        return self._call(lambda it: it.limits())

    def schedule(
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
        handle = self._call(
            lambda it: it.schedule(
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
        )
        return ScheduleHandle(self._link, handle)

    @overload
    def task(self, id: TaskId[R]) -> TaskHandle[R]: ...

    @overload
    def task(self, id: str) -> TaskHandle[Any]: ...

    @overload
    def task(self, *, request_id: str) -> TaskHandle[Any]: ...

    def task(self, id: Any = None, *, request_id: Any = None) -> TaskHandle[Any]:
        find: Any = partial(perdure.Harness.task, id=id, request_id=request_id)
        return TaskHandle(self._link, self._call(find))

    def run(self, function: Callable[[perdure.Harness], Awaitable[T]]) -> T:
        """Await a function of the asynchronous harness, such as one of `perdure.agent`."""
        return self._call(function)

    def submission(self, id: str) -> Submission:
        return Submission(self._link, self._call(lambda it: it.submission(id)))

    def history(
        self, doc: Doc[T], *, key: str | None = None, of: str | None = None
    ) -> Iterator[Revision[T]]:
        portal = self._link.portal
        return portal.iterate(portal.harness.history(doc, key=key, of=of))

    def prune(
        self,
        older_than: float | timedelta,
        *,
        named: bool = False,
        dry_run: bool = False,
        on_progress: Callable[[PruneReport], object] | None = None,
    ) -> PruneReport:
        caller = Caller()

        def report(progress: PruneReport) -> object:
            return on_progress and caller.on_this_thread(lambda: on_progress(progress))

        return self._call(
            lambda it: it.prune(older_than, named=named, dry_run=dry_run, on_progress=report),
            caller,
        )
