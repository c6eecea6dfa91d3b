"""Handles on a task and on a submission, which work from any process."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Generic, Literal, TypeVar

from attrs import define

from perdure._client.forking import ForkTerms, prepare_fork
from perdure._commit.block import commit_alone, refuse_inside_block
from perdure._commit.committer import Committer
from perdure._watch.blocked_warnings import RUN_OF_SUBMISSION, TASK_AND_CHILDREN
from perdure._watch.timeouts import wait_for
from perdure.docs_store.definition import Doc
from perdure.storage.checks import check_choice
from perdure.storage.codec import JSON, Unpinned
from perdure.storage.errors import InvalidValue
from perdure.storage.ids import TaskId, not_found
from perdure.storage.internals import internals
from perdure.storage.postgres.savepoints import HostTransaction
from perdure.storage.rows.records import TaskRow
from perdure.tasks.definition import Spec, result_reader, result_type
from perdure.tasks.forks.cuts import find_cut
from perdure.tasks.forks.reopening import ByHand
from perdure.tasks.forks.reports import Call, RunReport, list_calls, report_on
from perdure.tasks.forks.trees import load_tree, with_guests
from perdure.tasks.inbox import runs
from perdure.tasks.inbox.info import SubmissionInfo, describe_submissions
from perdure.tasks.inbox.requests import (
    Accepted,
    Mismatch,
    warn_if_different,
)
from perdure.tasks.info import (
    TaskEvent,
    TaskInfo,
    describe_tasks,
    read_history,
)
from perdure.tasks.outcomes import Completed, Outcome, ResultReader, result_of
from perdure.tasks.queue.orphans import abort_task
from perdure.tasks.recovery import retry_task, undo_task
from perdure.tasks.rules.pinning import pin_value
from perdure.tasks.rules.signals import Delivery, Signal, encode_signal, send_signal
from perdure.tasks.rules.work import TaskWork

T = TypeVar("T")
R = TypeVar("R")


@define
class HandleTypes:
    """A handle's state, with where it finds the types of its task's input and result."""

    declared: Spec | None  # the task that the caller passed to `start`
    listed: Spec | None
    committer: Committer
    family_id: str
    name: str

    @property
    def spec(self) -> Spec | None:
        return self.declared or self.listed


class TaskHandle(Generic[R]):
    """A way to follow, signal, abort or fork one task, from any process."""

    def __init__(
        self, committer: Committer, task: Accepted, name: str, declared: Spec | None = None
    ) -> None:
        self.id: TaskId[R] = TaskId(task.id)
        self.duplicate = task.duplicate  # the request id was already stored
        self._id = task.id
        self._committer = committer
        self._store = committer.store
        self._family_id = task.family_id
        self._name = name
        self._internals = HandleTypes(
            declared, self._store.specs.get(name), committer, task.family_id, name
        )

    def __repr__(self) -> str:
        return f"TaskHandle({self._name!r}, id={self._id!r})"

    def _result_type(self, name: str, version: int | None) -> ResultReader:
        codec = result_type(self._store.specs, name, version, self._internals.declared)
        return result_reader(codec, self._store.settings)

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
        ending = await wait_for(store, store.task_ends, self._id, timeout, TASK_AND_CHILDREN)
        codec = result_type(store.specs, ending.name, ending.version, self._internals.declared)
        try:
            return ending.outcome.read(result_reader(codec, store.settings), ending.name)
        except Unpinned:
            what = f"the result of {ending.name}"
            pin = partial(pin_value, codec=codec or JSON, what=what, holder=TaskRow, id=self._id)
            return Completed(result=await self._commit("wait()", pin))

    async def result(self, timeout: float | None = None) -> R:
        """Its result, or TaskError if it did not complete."""
        return result_of(await self.wait(timeout), f"{self._name} ({self._id})")

    async def abort(
        self, *, orphan: bool = False, force: bool = False
    ) -> Literal["marked", "terminal"]:
        """Mark it and its subtree, without waiting.

        `orphan` gives up on blocked tasks at once. `force` stops their clean-up and abort handlers.
        """
        return await self._commit(
            "abort()",
            lambda work: abort_task(work, self._id, self._family_id, orphan=orphan, force=force),
        )

    async def retry(
        self,
        *,
        on_stale: Literal["rerun", "reuse"] = "rerun",
        repeat_effects: bool = False,
        discard_cleanup: bool = False,
    ) -> None:
        """Reopen a run that has failed, faulted or diverged. If an undo of it failed, rerun that.

        Completed calls stand. "reuse" keeps their results even where their inputs have changed.
        """
        check_choice(on_stale, "`on_stale`", ("rerun", "reuse"), InvalidValue)
        terms = ByHand(bool(repeat_effects), on_stale == "reuse")
        retry = partial(retry_task, task_id=self._id, family_id=self._family_id, terms=terms)
        await self._commit("retry()", partial(retry, discard_cleanup=discard_cleanup))

    async def undo(self) -> None:
        """Take back the work of a run that has completed. `wait` returns when that is over."""
        await self._commit("undo()", lambda work: undo_task(work, self._id, self._family_id))

    async def signal(
        self,
        signal: Signal[T],
        value: T,
        *,
        key: str = "default",
        request_id: str | None = None,
        connection: HostTransaction | None = None,
    ) -> Delivery:
        """Send it a value. A repeated `request_id` adds nothing to a signal that queues."""
        sending = encode_signal(signal, value, key, request_id, self._store.settings)
        return await self._commit(
            "signal()", lambda work: send_signal(work, self._id, sending), connection
        )

    async def inspect(self) -> RunReport:
        """Its calls at every depth, and what they cost."""
        root = await self._store.database.read(
            lambda sql: with_guests(sql, load_tree(sql, self._id))
        )
        return report_on(root, self._store.settings.secret_keys or ())

    async def preview_fork(self, *, before: str | None = None) -> Sequence[Call]:
        """Its calls, with `reused` saying which of them a fork at this cut would reuse."""
        cut = await self._store.database.read(
            lambda sql: find_cut(sql, load_tree(sql, self._id), before)
        )
        return list_calls(cut.root, cut.reused)

    async def fork(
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
        """Run a task that has ended again, reusing each call whose input is the same.

        `before` forces a call and all later ones to run. `results` replaces calls' results, and
        `documents` sets fields of documents in the fork's conversation.
        """
        check_choice(on_stale, "`on_stale`", ("rerun", "reuse", "fault"), InvalidValue)
        terms = ForkTerms(
            results or {},
            bool(repeat_effects),
            on_stale,
            request_id,
            on_mismatch,
            documents=documents,
        )
        return await make_fork(self, before, input, terms)

    async def _commit(
        self,
        call: str,
        operation: Callable[[TaskWork], T],
        connection: HostTransaction | None = None,
    ) -> T:
        return await commit_alone(self._committer, self._family_id, call, operation, connection)


class Submission:
    """A way to follow or withdraw one submitted input, from any process."""

    def __init__(self, committer: Committer, submission: Accepted) -> None:
        self.id = submission.id
        self.duplicate = submission.duplicate  # the request id was already stored
        self._committer = committer
        self._store = committer.store
        self._family_id = submission.family_id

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
        return await wait_for(store, store.settlements, self.id, timeout, RUN_OF_SUBMISSION)

    async def abort(self) -> Literal["aborted", "already_placed", "settled"]:
        """Withdraw it if it is still queued."""
        return await commit_alone(
            self._committer,
            self._family_id,
            "abort()",
            lambda work: runs.abort_submission(work, self.id, self._family_id),
        )


async def make_fork(
    source: TaskHandle[R], before: str | None, input: object, terms: ForkTerms
) -> TaskHandle[R]:
    state = internals(source)
    fork = await prepare_fork(state.committer.store, source.id, state.spec, before, input, terms)
    accepted = await commit_alone(
        state.committer, state.family_id, "fork()", partial(fork, family_id=state.family_id)
    )
    warn_if_different(accepted, fork.request)
    return TaskHandle(state.committer, accepted, state.name, state.declared)
