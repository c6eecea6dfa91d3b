"""The synchronous handles on a task and on a submission."""

from collections.abc import Mapping
from typing import Any, Generic, Literal, TypeVar

import perdure
from perdure import (
    Delivery,
    Doc,
    Mismatch,
    Outcome,
    Signal,
    TaskId,
    TaskInfo,
)
from perdure.storage.internals import internals
from perdure.sync._connections import HostTransaction
from perdure.sync._link import Link, Twin
from perdure.sync._portal import Caller, blocking

T = TypeVar("T")
R = TypeVar("R")


class TaskHandle(Generic[R]):
    def __init__(self, link: Link, handle: perdure.TaskHandle[R]) -> None:
        self.id: TaskId[R] = handle.id
        self.duplicate = handle.duplicate

        async def find(harness: perdure.Harness) -> perdure.TaskHandle[R]:
            found = await harness.task(handle.id)
            internals(found).declared = internals(handle).declared
            return found

        self._link, self._call = link, Twin(link, handle, find).call

    def __repr__(self) -> str:
        return f"TaskHandle(id={str(self.id)!r})"

    history = blocking(perdure.TaskHandle.history)
    abort = blocking(perdure.TaskHandle.abort)
    retry = blocking(perdure.TaskHandle.retry)
    undo = blocking(perdure.TaskHandle.undo)
    inspect = blocking(perdure.TaskHandle.inspect)
    preview_fork = blocking(perdure.TaskHandle.preview_fork)

    def info(self) -> TaskInfo[R]:
        return self._call(lambda it: it.info())

    def wait(self, timeout: float | None = None) -> Outcome[R]:
        return self._call(lambda it: it.wait(timeout))

    def result(self, timeout: float | None = None) -> R:
        return self._call(lambda it: it.result(timeout))

    def signal(
        self,
        signal: Signal[T],
        value: T,
        *,
        key: str = "default",
        request_id: str | None = None,
        connection: HostTransaction | None = None,
    ) -> Delivery:
        caller = Caller(connection)
        return self._call(
            lambda it: it.signal(
                signal, value, key=key, request_id=request_id, connection=caller.host
            ),
            caller,
        )

    def fork(
        self,
        *,
        before: str | None = None,
        input: object = ...,
        results: Mapping[str, object] | None = None,
        documents: Mapping[Doc[Any], Mapping[str, object]] | None = None,
        repeat_effects: bool = False,
        on_stale: Literal["rerun", "reuse", "fault"] = "rerun",
        request_id: str | None = None,
        on_mismatch: Mismatch = "raise",
    ) -> "TaskHandle[R]":
        forked = self._call(
            lambda it: it.fork(
                before=before,
                input=input,
                results=results,
                documents=documents,
                repeat_effects=repeat_effects,
                on_stale=on_stale,
                request_id=request_id,
                on_mismatch=on_mismatch,
            )
        )
        return TaskHandle(self._link, forked)


class Submission:
    def __init__(self, link: Link, submission: perdure.Submission) -> None:
        self.id = submission.id
        self.duplicate = submission.duplicate
        self._call = Twin(link, submission, lambda harness: harness.submission(submission.id)).call

    def __repr__(self) -> str:
        return f"Submission(id={self.id!r})"

    info = blocking(perdure.Submission.info)
    wait = blocking(perdure.Submission.wait)
    abort = blocking(perdure.Submission.abort)
