"""The synchronous conversation."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime, timedelta
from typing import Any, Literal, TypeVar, overload

import perdure
from perdure import Doc, Entry, Event, Mismatch, Point, Revision, Task
from perdure._watch.reading import open_watcher
from perdure.storage.internals import internals
from perdure.sync._connections import HostTransaction
from perdure.sync._handles import Submission, TaskHandle
from perdure.sync._link import Link, Twin
from perdure.sync._portal import Caller, blocking, signed_as_overload
from perdure.sync._tx import Tx, commit

T = TypeVar("T")
I = TypeVar("I")
R = TypeVar("R")


class Conversation:
    def __init__(self, link: Link, conversation: perdure.Conversation) -> None:
        self.id = id = conversation.id
        self.name = conversation.name
        self.labels = conversation.labels
        self.parent = conversation.parent
        self._link = link
        self._twin = Twin(link, conversation, lambda harness: harness.conversation(id=id))
        self._call = self._twin.call

    def __repr__(self) -> str:
        return f"Conversation(id={self.id!r}, name={self.name!r})"

    read = blocking(perdure.Conversation.read)
    abort = blocking(perdure.Conversation.abort)
    delete = blocking(perdure.Conversation.delete)
    wait_idle = blocking(perdure.Conversation.wait_idle)

    def commit(self, *, connection: HostTransaction | None = None) -> AbstractContextManager[Tx]:
        portal, conversation = self._twin.here()
        return commit(portal, Caller(connection), conversation)

    @overload
    def start(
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
    def start(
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

    @signed_as_overload
    def start(
        self, task: Any, input: object, *, connection: HostTransaction | None = None, **options: Any
    ) -> TaskHandle[Any]:
        caller = Caller(connection)
        handle = self._call(
            lambda it: it.start(task, input, connection=caller.host, **options), caller
        )
        return TaskHandle(self._link, handle)

    def submit(
        self,
        content: object,
        *,
        request_id: str | None = None,
        when_busy: Literal["follow_up", "steer", "reject"] = "follow_up",
        when_idle: Literal["start", "reject"] = "start",
        on_mismatch: Mismatch = "raise",
        labels: Mapping[str, str] | None = None,
        priority: int | None = None,
        connection: HostTransaction | None = None,
    ) -> Submission:
        caller = Caller(connection)
        submission = self._call(
            lambda it: it.submit(
                content,
                request_id=request_id,
                when_busy=when_busy,
                when_idle=when_idle,
                on_mismatch=on_mismatch,
                labels=labels,
                priority=priority,
                connection=caller.host,
            ),
            caller,
        )
        return Submission(self._link, submission)

    def write(
        self,
        kind: str,
        data: object = None,
        *,
        request_id: str | None = None,
        on_mismatch: Mismatch = "raise",
    ) -> Submission:
        written = self._call(
            lambda it: it.write(kind, data, request_id=request_id, on_mismatch=on_mismatch)
        )
        return Submission(self._link, written)

    def reset(self, handoff: str | None = None, *, request_id: str | None = None) -> Submission:
        written = self._call(lambda it: it.reset(handoff, request_id=request_id))
        return Submission(self._link, written)

    def proceed(self, *, request_id: str | None = None) -> Submission:
        return Submission(self._link, self._call(lambda it: it.proceed(request_id=request_id)))

    def submission(self, *, request_id: str) -> Submission:
        return Submission(self._link, self._call(lambda it: it.submission(request_id=request_id)))

    def task(self, *, request_id: str) -> TaskHandle[Any]:
        return TaskHandle(self._link, self._call(lambda it: it.task(request_id=request_id)))

    def queued(self) -> list[Submission]:
        return [Submission(self._link, each) for each in self._call(lambda it: it.queued())]

    def entries(self, *, after: str | None = None, newest_first: bool = False) -> Iterator[Entry]:
        return self._twin.iterate(lambda it: it.entries(after=after, newest_first=newest_first))

    def history(self, doc: Doc[T], *, key: str | None = None) -> Iterator[Revision[T]]:
        return self._twin.iterate(lambda it: it.history(doc, key=key))

    def fork(
        self, at: Point | None = None, *, before: str | None = None, name: str | None = None
    ) -> "Conversation":
        forked = self._call(lambda it: it.fork(at, before=before, name=name))
        return Conversation(self._link, forked)

    @contextmanager
    def watch(self, *, after: str | None = None) -> Iterator[Iterator[Event]]:
        watcher = self._call(lambda it: open_watcher(internals(it), it.id, after))
        yield self._link.portal.iterate(watcher)
