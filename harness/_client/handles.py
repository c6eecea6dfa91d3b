"""Handles on a task and on a submission, which work from any process."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Generic, Literal, TypeVar

from attrs import define

from perdure._client.fork_inputs import fork_input
from perdure._commit.block import commit_alone, refuse_inside_block
from perdure._commit.committer import Committer
from perdure._watch.timeouts import RUN_OF_SUBMISSION, TASK_AND_CHILDREN, wait_for
from perdure.storage import observer
from perdure.storage.checks import check_choice
from perdure.storage.codec import JSON, Unpinned
from perdure.storage.codec.json_text import dump
from perdure.storage.errors import InvalidValue
from perdure.storage.ids import TaskId, new_id, not_found
from perdure.storage.postgres.savepoints import HostTransaction
from perdure.storage.rows.records import TaskRow
from perdure.tasks.definition import Spec, result_reader, result_type
from perdure.tasks.forks.copying import NewFork, fork_task
from perdure.tasks.forks.cuts import find_cut, refuse_repeated_effects
from perdure.tasks.forks.reports import Call, RunReport, list_calls, report_on
from perdure.tasks.forks.trees import load_tree
from perdure.tasks.inbox import runs
from perdure.tasks.inbox.info import SubmissionInfo, describe_submissions
from perdure.tasks.inbox.requests import (
    Accepted,
    Mismatch,
    Request,
    find_or_create,
    warn_if_different,
)
from perdure.tasks.info import (
    TaskEvent,
    TaskInfo,
    describe_tasks,
    read_history,
)
from perdure.tasks.outcomes import Completed, Outcome, ResultReader, result_of
from perdure.tasks.queue.diverged import retry_diverged
from perdure.tasks.queue.orphans import abort_task
from perdure.tasks.rules.pinning import pin_value
from perdure.tasks.rules.signals import Delivery, Signal, encode_signal, send_signal
from perdure.tasks.rules.work import TaskWork

T = TypeVar("T")
R = TypeVar("R")


@define
class HandleTypes:
    """Where a handle finds the types of its task's input and result."""

    declared: Spec | None  # the task that the caller passed to `start`
    listed: Spec | None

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
        self._internals = HandleTypes(declared, self._store.specs.get(name))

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

    async def retry(self, *, on_stale: Literal["block", "reuse"] = "block") -> None:
        """Rerun it if it has diverged. "reuse" keeps recorded results whose inputs have changed."""
        check_choice(on_stale, "`on_stale`", ("block", "reuse"), InvalidValue)
        reuse = on_stale == "reuse"
        await self._commit(
            "retry()",
            lambda work: retry_diverged(work, self._id, self._family_id, reuse_stale=reuse),
        )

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
        root = await self._store.database.read(lambda sql: load_tree(sql, self._id))
        return report_on(root, self._store.settings.secret_keys or ())

    async def preview_fork(self, *, before: str) -> Sequence[Call]:
        """Its calls, with `reused` saying which of them a fork at this cut would reuse."""
        cut = await self._store.database.read(
            lambda sql: find_cut(sql, load_tree(sql, self._id), before)
        )
        return list_calls(cut.root, cut.reused)

    async def fork(
        self,
        *,
        before: str,
        input: object = ...,
        repeat_effects: bool = False,
        on_stale: Literal["reuse", "fault"] = "reuse",
        request_id: str | None = None,
        on_mismatch: Mismatch = "return",
    ) -> "TaskHandle[R]":
        """Run a task that has ended again from one of its calls, reusing the calls before it."""
        check_choice(on_stale, "`on_stale`", ("reuse", "fault"), InvalidValue)
        new_input, content, settings = None, [dump(str(before))], self._store.settings
        if input is not ...:
            given, new_input = await fork_input(self._store, self._id, self._internals.spec, input)
            content.append(given)
        purpose, keys = f"forking task {self._id}", settings.secret_keys
        request = Request.of(request_id, purpose, *content, on_mismatch=on_mismatch, keys=keys)
        trace = observer.current.trace_here(f"fork {self._name}")
        new = NewFork(new_id(), new_id(), str(before).strip(), on_stale, new_input, trace)

        def fork(work: TaskWork) -> Accepted:
            work.family(self._family_id)
            sql = work.flushed()
            if earlier := find_or_create(work, new.conversation_id, request):
                return earlier
            cut = find_cut(sql, load_tree(sql, self._id), before)
            if not repeat_effects:
                refuse_repeated_effects(cut)
            conversation = fork_task(work, cut, new)
            if request is not None:
                request.record(work, conversation, new.id)
            return Accepted(new.id, conversation.family_id)

        accepted = await self._commit("fork()", fork)
        warn_if_different(accepted, request)
        return TaskHandle(self._committer, accepted, self._name, self._internals.declared)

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
