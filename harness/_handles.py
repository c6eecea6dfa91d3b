"""Handles on a task and on a submission, which work from any process."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, Generic, Literal, TypeVar

from perdure import _inbox
from perdure._blocks import commit_alone, refuse_inside_block
from perdure._committer import Committer
from perdure._store import Store
from perdure._submission_info import SubmissionInfo, describe_submissions
from perdure._waiting import Awaited
from perdure.storage.codec import Codec
from perdure.storage.errors import CommitConflict, InvalidValue, Unavailable
from perdure.storage.ids import TaskId, not_found
from perdure.storage.log import log
from perdure.storage.records import TaskRow
from perdure.storage.sql import Sql
from perdure.tasks.aborting import abort_task
from perdure.tasks.definition import Task
from perdure.tasks.info import (
    TaskEvent,
    TaskInfo,
    describe_tasks,
    find_blockages,
    read_endings,
    read_history,
)
from perdure.tasks.outcomes import Outcome, result_of
from perdure.tasks.signals import Delivery, Signal, encode_signal, send_signal

T = TypeVar("T")
R = TypeVar("R")

_FIRST_DOUBT = 1.0  # seconds into a wait at which it first checks that somebody can serve it
_LAST_LOOK = 1.0

# The tasks on which a wait depends.
_TASK_AND_CHILDREN = """id = ANY(CAST(:id AS uuid) || ARRAY(
    SELECT id FROM $schema.tasks WHERE maker_id = :id AND owner_id IS NOT NULL
    ORDER BY made_in DESC, ordinal DESC LIMIT 100
))"""
_RUN_OF_SUBMISSION = """id = (
    SELECT run_id FROM $schema.conversations
    WHERE id = (SELECT conversation_id FROM $schema.submissions WHERE id = :id)
)"""


async def wait_for(
    store: Store, awaited: Awaited[T], id: str, timeout: float | None, depends_on: str
) -> T:
    """Wait, and warn once if no live worker can run the tasks that `depends_on` selects."""
    if timeout is not None and (not isinstance(timeout, int | float) or timeout != timeout):
        raise InvalidValue(f"`timeout` is {timeout!r}. Give a number of seconds, or None.")
    loop, warned, over = asyncio.get_running_loop(), False, False

    timer: asyncio.TimerHandle

    def warn_if_blocked(sql: Sql) -> None:
        nonlocal warned
        tasks = sql.records(TaskRow, depends_on, id=id)
        blockages = find_blockages(sql, tasks)
        task = next((task for task in tasks if task.id in blockages), None)
        if task is not None and not warned and not over:
            warned = True
            log.warning(
                "waiting for a task that no live worker can run",
                task=task.name,
                task_id=task.id,
                reason=blockages[task.id].reason,
            )

    def doubt(after: float) -> None:
        nonlocal timer
        if not warned and not store.database.closed:
            store.database.spawn(store.database.run_once(warn_if_blocked))
            timer = loop.call_later(after, doubt, min(2 * after, 60))

    timer = loop.call_later(_FIRST_DOUBT, doubt, _FIRST_DOUBT)
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                return await awaited.wait(id)
        # However short the timeout, what has already happened is returned.
        with suppress(TimeoutError, Unavailable, CommitConflict):
            async with asyncio.timeout(_LAST_LOOK):
                if (value := await awaited.peek(id)) is not None:
                    return value
                await store.database.read(warn_if_blocked)
        raise TimeoutError(f"Gave up waiting for {id} after {timeout} s. The work goes on.")
    finally:
        over = True
        timer.cancel()


async def wait_for_tasks(store: Store, ids: list[str]) -> None:
    while ids:
        await wait_for(store, store.task_ends, ids[-1], None, _TASK_AND_CHILDREN)
        # Look at the next few together, rather than wait for each in turn.
        batch, ids = ids[-200:], ids[:-200]
        endings = await store.database.read_patiently(partial(read_endings, ids=batch))
        ids += [id for id in batch if id in endings and endings[id] is None]


class TaskHandle(Generic[R]):
    def __init__(
        self,
        committer: Committer,
        id: str,
        family_id: str,
        name: str,
        definition: Task[Any, R] | None = None,
        *,
        duplicate: bool = False,
    ) -> None:
        self.id: TaskId[R] = TaskId(id)
        self.duplicate = duplicate  # the request id was already stored
        self._id = id
        self._committer = committer
        self._store = committer.store
        self._family_id = family_id
        self._name = name
        self._definition = definition

    def __repr__(self) -> str:
        return f"TaskHandle({self._name!r}, id={self._id!r})"

    def _result_type(self, name: str, version: int | None) -> Codec[Any]:
        if self._definition is not None:
            return self._definition._codecs[1]
        return self._store.result_type(name, version)

    async def info(self) -> TaskInfo[R]:
        found = await self._store.database.read(
            lambda sql: describe_tasks(sql, self._result_type, "id = :id", id=self._id)
        )
        if not found:
            raise not_found("task", self._id)
        return found[0]

    async def history(self) -> list[TaskEvent]:
        """Its checkpoints, waits, retries and outcome, oldest first, each with its time."""
        return await self._store.database.read(lambda sql: read_history(sql, self._id))

    async def wait(self, timeout: float | None = None) -> Outcome[R]:
        """How it ended. A timeout raises TimeoutError, and the task goes on."""
        refuse_inside_block(self._family_id, "Waiting for a task")
        store = self._store
        ending = await wait_for(store, store.task_ends, self._id, timeout, _TASK_AND_CHILDREN)
        return ending.read(self._result_type)

    async def result(self, timeout: float | None = None) -> R:
        """Its result, or TaskError if it did not complete."""
        return result_of(await self.wait(timeout), f"{self._name} ({self._id})")

    async def abort(self, *, orphan: bool = False) -> Literal["marked", "terminal"]:
        """Mark it and its subtree, without waiting. `orphan` gives up on blocked tasks at once."""
        return await self._commit(
            "abort()", lambda work: abort_task(work, self._id, self._family_id, orphan=orphan)
        )

    async def signal(self, signal: Signal[T], value: T, *, key: str = "default") -> Delivery:
        address, text = encode_signal(signal, value, key, self._store.settings.max_value_bytes)
        return await self._commit(
            "signal()", lambda work: send_signal(work, self._id, address, text)
        )

    async def _commit(self, call: str, operation: Callable[[Any], T]) -> T:
        return await commit_alone(self._committer, self._family_id, call, operation)


class Submission:
    def __init__(
        self, committer: Committer, id: str, family_id: str, *, duplicate: bool = False
    ) -> None:
        self.id = id
        self.duplicate = duplicate  # the request id was already stored
        self._committer = committer
        self._store = committer.store
        self._family_id = family_id

    def __repr__(self) -> str:
        return f"Submission(id={self.id!r})"

    async def info(self) -> SubmissionInfo:
        found = await self._store.database.read(lambda sql: describe_submissions(sql, [self.id]))
        if not found:
            raise not_found("submission", self.id)
        return found[self.id]

    async def wait(self, timeout: float | None = None) -> SubmissionInfo:
        """Wait until it is done or unanswered. A timeout raises TimeoutError."""
        refuse_inside_block(self._family_id, "Waiting for a submission")
        store = self._store
        return await wait_for(store, store.settlements, self.id, timeout, _RUN_OF_SUBMISSION)

    async def abort(self) -> Literal["aborted", "already_placed", "settled"]:
        """Withdraw it if it is still queued."""
        return await commit_alone(
            self._committer,
            self._family_id,
            "abort()",
            lambda work: _inbox.abort_submission(work, self.id, self._family_id),
        )
