"""The synchronous handles on a task and on a submission."""

from collections.abc import Sequence
from typing import Generic, Literal, TypeVar

import perdure
from perdure import (
    Call,
    Delivery,
    Mismatch,
    Outcome,
    RunReport,
    Signal,
    SubmissionInfo,
    TaskEvent,
    TaskId,
    TaskInfo,
)
from perdure.storage.internals import internals
from perdure.sync._link import Link, Twin
from perdure.sync._portal import Caller, HostTransaction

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

        self._twin = Twin(link, handle, find)

    def __repr__(self) -> str:
        return f"TaskHandle(id={str(self.id)!r})"

    def info(self) -> TaskInfo[R]:
        return self._twin.call(lambda it: it.info())

    def history(self) -> list[TaskEvent]:
        return self._twin.call(lambda it: it.history())

    def wait(self, timeout: float | None = None) -> Outcome[R]:
        return self._twin.call(lambda it: it.wait(timeout))

    def result(self, timeout: float | None = None) -> R:
        return self._twin.call(lambda it: it.result(timeout))

    def abort(self, *, orphan: bool = False) -> Literal["marked", "terminal"]:
        return self._twin.call(lambda it: it.abort(orphan=orphan))

    def signal(
        self,
        signal: Signal[T],
        value: T,
        *,
        key: str = "default",
        connection: HostTransaction | None = None,
    ) -> Delivery:
        caller = Caller(connection)
        return self._twin.call(
            lambda it: it.signal(signal, value, key=key, connection=caller.host), caller
        )

    def inspect(self) -> RunReport:
        return self._twin.call(lambda it: it.inspect())

    def preview_fork(self, *, before: str) -> Sequence[Call]:
        return self._twin.call(lambda it: it.preview_fork(before=before))

    def fork(
        self,
        *,
        before: str,
        input: object = ...,
        repeat_effects: bool = False,
        on_stale: Literal["reuse", "fault"] = "reuse",
        request_id: str | None = None,
        on_mismatch: Mismatch = "return",
    ) -> "TaskHandle[R]":
        forked = self._twin.call(
            lambda it: it.fork(
                before=before,
                input=input,
                repeat_effects=repeat_effects,
                on_stale=on_stale,
                request_id=request_id,
                on_mismatch=on_mismatch,
            )
        )
        return TaskHandle(self._twin.link, forked)


class Submission:
    def __init__(self, link: Link, submission: perdure.Submission) -> None:
        self.id = submission.id
        self.duplicate = submission.duplicate
        self._twin = Twin(link, submission, lambda harness: harness.submission(submission.id))

    def __repr__(self) -> str:
        return f"Submission(id={self.id!r})"

    def info(self) -> SubmissionInfo:
        return self._twin.call(lambda it: it.info())

    def wait(self, timeout: float | None = None) -> SubmissionInfo:
        return self._twin.call(lambda it: it.wait(timeout))

    def abort(self) -> Literal["aborted", "already_placed", "settled"]:
        return self._twin.call(lambda it: it.abort())
