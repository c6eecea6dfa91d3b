"""`Runtime`: what a phase is given."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from datetime import datetime
from functools import cached_property
from typing import Any, Generic, TypeVar

from perdure._runtime.attempt import Attempt
from perdure._runtime.context import Context
from perdure._runtime.reads import stored_outcome, stored_value
from perdure._runtime.task_tx import Policy, TaskTx, check_ids
from perdure._runtime.tx import CommitBlock
from perdure.storage.codec.json_text import Json
from perdure.storage.errors import Refused
from perdure.storage.ids import TaskId, not_found, parse_id
from perdure.storage.internals import internals
from perdure.storage.rows.records import AFTER_ALL_STEPS, SignalRow
from perdure.tasks.inbox.runs import become_run
from perdure.tasks.info import NOT_DORMANT, TaskInfo, describe_tasks, read_endings
from perdure.tasks.outcomes import Outcome
from perdure.tasks.phases import Checkpoint
from perdure.tasks.rules.identities import UNWINDING
from perdure.tasks.rules.signals import (
    Expired,
    Received,
    Signal,
    SignalKey,
    Wake,
    key_of,
    read_wake,
    signal_id,
)

T = TypeVar("T")
I = TypeVar("I")
R = TypeVar("R")

_CHILDREN = f"""
maker_id = :id AND owner_id IS NOT NULL AND {NOT_DORMANT} AND made_in < {AFTER_ALL_STEPS}
    AND NOT starts_with(coalesce(identity, ''), :of_handler)
ORDER BY made_in, ordinal
"""


class Runtime(Context, Generic[I, R]):
    """What a phase is given. `I` is the type of the task's input and `R` that of its result."""

    def __init__(self, attempt: Attempt) -> None:
        super().__init__(attempt)
        self.input: I = attempt.claim.input
        self.is_run = attempt.claim.is_run  # it answers its conversation's inputs

    @property
    def state(self) -> Checkpoint:
        """The last checkpoint committed."""
        at = self._run.at
        return self._run.claim.spec.code.phases[at.phase].decode(at.args, self._store.settings)

    @cached_property
    def wake(self) -> Wake | None:
        """Why this phase resumed, if it follows a wait or a sleep."""
        return read_wake(self._run.claim.wake)

    def commit(self) -> AbstractAsyncContextManager[TaskTx[R]]:
        """A block whose writes, and the task's next state, are stored as one unit when it exits."""
        return CommitBlock(TaskTx(self._run), "A commit of `rt`")

    async def become_run(self) -> bool:
        """If `harness.start` gave this task a conversation to itself, become its responder's run.

        The items of the task's input become `input` entries. Returns `is_run`.
        """
        claim = self._run.claim
        if not (claim.is_run or claim.called):
            self.is_run = claim.is_run = await self._commit("become_run()", become_run)
        return claim.is_run

    async def outcomes(self, ids: Sequence[TaskId[T]]) -> list[Outcome[T]]:
        """How these tasks ended, in the same order."""
        check_ids(ids, "`outcomes`")
        parsed = [parse_id(id, "task") for id in ids]
        endings = await self._read(lambda sql: read_endings(sql, parsed))
        outcomes = []
        for id in parsed:
            if id not in endings:
                raise not_found("task", id)
            if (ending := endings[id]) is None:
                raise Refused(
                    f"Task {id} is still live, so it has no outcome to read. Wait for it first,"
                    " or after a wait on `any`, ask only for `rt.wake.ended`."
                )
            codec = self._result_type(ending.name, ending.version)
            outcomes.append(await stored_outcome(self._run, codec, ending.outcome, ending.name, id))
        return outcomes

    async def children(self) -> list[TaskInfo[Any]]:
        """This task's children in the order made, less the calls of its abort handler."""
        id = self._run.claim.fence.task_id
        await self._run.store_calls()
        return await self._read(
            lambda sql: describe_tasks(
                sql, self._result_reader, _CHILDREN, id=id, of_handler=UNWINDING
            )
        )

    async def signal_value(
        self, signal: Signal[T], *, key: str = "default"
    ) -> Received[T] | Expired | None:
        """What was sent to this key, or None if nothing has been and it has not expired."""
        id = signal_id(self._run.claim.fence.task_id, key_of(signal, key))
        row = await self._read(lambda sql: sql.record(SignalRow, id))
        if row is None or row.state == "awaited":
            return None
        if row.value is None:
            return Expired()
        codec, what = internals(signal), f"signal {signal.name}"
        return Received(value=await stored_value(self._run, codec, row.value, what, SignalRow, id))

    # Each of these is a commit that holds only the `TaskTx` call of the same name.

    async def checkpoint(self, at: Checkpoint) -> None:
        async with self.commit() as tx:
            tx.checkpoint(at)

    async def wait(
        self, on: Sequence[TaskId[Any]], *, then: Checkpoint, policy: Policy = "all_settled"
    ) -> None:
        async with self.commit() as tx:
            tx.wait(on, then=then, policy=policy)

    async def sleep(
        self,
        seconds: float | None = None,
        *,
        until: datetime | None = None,
        signals: Sequence[SignalKey] = (),
        then: Checkpoint,
    ) -> None:
        async with self.commit() as tx:
            tx.sleep(seconds, until=until, signals=signals, then=then)

    async def complete(self, result: R) -> None:
        async with self.commit() as tx:
            tx.complete(result)

    async def fail(self, message: str, detail: Json = None, *, reason: str | None = None) -> None:
        async with self.commit() as tx:
            tx.fail(message, detail, reason=reason)
