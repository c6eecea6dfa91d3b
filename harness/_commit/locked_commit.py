"""A commit that holds a transaction open and locks the families that it touches."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from perdure._commit.store import Store
from perdure.storage.errors import (
    CommitConflict,
    CommitUnknown,
    InvalidValue,
    PerdureError,
    Unavailable,
)
from perdure.storage.postgres.patient_semaphore import PatientSemaphore
from perdure.storage.postgres.savepoints import HostTransaction, savepoint_in
from perdure.storage.postgres.transactions import (
    InDoubt,
    OwnTransaction,
    Transaction,
)
from perdure.storage.rows.flush import Flush
from perdure.storage.rows.sql import Sql
from perdure.storage.rows.work import LARGEST_STATEMENT
from perdure.tasks.queue.starting import Claim
from perdure.tasks.rules.work import TaskWork

T = TypeVar("T")

_DOUBT_SECONDS = 5
_TRIES_FOR_A_LARGE_VALUE = 3


def commit_unknown(failure: PerdureError | None = None) -> CommitUnknown:
    cause = "The connection was lost at COMMIT and the database has not come back"
    error = CommitUnknown(
        f"{'A part of the harness died' if failure else cause}, so the commit may or may not be"
        " stored. When it is back, repeat the call with the same request id."
    )
    error.__cause__ = failure
    return error


async def resolve_doubt(
    store: Store, doubt: InDoubt, give_up: Callable[[], None]
) -> list[str] | None:
    """Find out whether a commit whose reply was lost is stored. If slow, it calls `give_up`."""
    timer = asyncio.get_running_loop().call_later(_DOUBT_SECONDS, give_up)
    try:
        return await doubt.resolve(store.database)
    except BaseException:
        give_up()
        raise
    finally:
        timer.cancel()


class LockedCommit:
    """One open transaction, with the families that it has locked.

    Use it from tasks that `Database.spawn` made, one call at a time, and always `close` it.
    """

    def __init__(
        self,
        store: Store,
        family_id: str | None,
        connection: HostTransaction | None = None,
        *,
        batch_lock: asyncio.Lock | None = None,
    ) -> None:
        """A commit with no family is a claim: it holds `batch_lock`, and waits for no family."""
        self._store = store
        self._in_callers_transaction = connection is not None
        self.transaction: Transaction = (
            OwnTransaction(store.database, may_wait=family_id is not None)
            if connection is None
            else savepoint_in(store.database, connection)
        )
        self._family_id = family_id
        self._family_lock: PatientSemaphore | None = None
        self._batch_lock, self._has_batch_lock = batch_lock, False
        self._closed = False
        self.work: TaskWork | None = None
        self.claims: list[Claim] = []

    async def _open(self) -> None:
        if self._family_id is not None and not self._in_callers_transaction:
            family_lock = self._store.family_lock(self._family_id)
            if not await family_lock.enter():
                raise CommitConflict(
                    f"Conversation {self._family_id} stayed locked by another commit, and nothing"
                    " was stored. Try again, and keep commit blocks short."
                )
            self._family_lock = family_lock
        if self._batch_lock is not None:
            self._has_batch_lock = await self._batch_lock.acquire()
        await self.transaction.open()

    async def run(self, step: Callable[[TaskWork], T]) -> T:
        def run(sql: Sql) -> T:
            if self.work is None:
                self.transaction.begin(sql)
                callers = self._in_callers_transaction
                self.work = self._store.new_work(sql, in_callers_transaction=callers)
            self.work.forget_time()
            return step(self.work)

        if self.work is None:
            await self._open()
        try:
            return await self.transaction.run(run)
        except (Unavailable, CommitConflict):
            if self.work is not None and self.work.oversized:
                self._count_failure_to_send(self.work.oversized)
            raise

    def _count_failure_to_send(self, size: int) -> None:
        """A server that finds a message too large just hangs up, and so does an outage."""
        failures, key = self._store.failures_to_send, (self._family_id, size)
        failures[key] += 1
        if failures[key] >= _TRIES_FOR_A_LARGE_VALUE:
            del failures[key]
            raise InvalidValue(
                f"A value of about {size:,} bytes could not be sent in {_TRIES_FOR_A_LARGE_VALUE}"
                " tries, so it is too large for the server, its pooler or the link. Nothing was"
                " stored.",
                advice="Keep it elsewhere and store a reference, or raise the pooler's limit.",
            ) from None

    async def commit(self, step: Callable[[TaskWork], T], give_up: Callable[[], None]) -> T:
        """Run a last step and store everything."""
        result: list[T] = []

        def finish(work: TaskWork) -> None:
            sql: Sql = work.sql
            self.transaction.take_back(sql)
            result.append(step(work))
            # Only the caller knows when its transaction commits, so nothing can start here.
            self._store.conclude(work, None if self._in_callers_transaction else self.claims)
            if work.weight > LARGEST_STATEMENT:
                work.flushed()
            flush = Flush() if work.written else None
            if flush is not None:
                work.hand_over(flush)
            hints = self._store.hints.payload(work.hints, to_self=self._in_callers_transaction)
            self.transaction.commit(sql, flush, hints)

        try:
            await self.run(finish)
        except InDoubt as doubt:
            await self._release()
            if await resolve_doubt(self._store, doubt, give_up) is None:
                raise Unavailable(
                    "The connection was lost at COMMIT, and nothing was stored. Try it again."
                ) from None
        assert self.work is not None
        if not self._in_callers_transaction:
            claims, self.claims = self.claims, []
            self._store.stored(self.work, claims)
        return result[0]

    async def _release(self) -> None:
        if not self._closed:
            self._closed = True
            try:
                await self.transaction.close()
            finally:
                if self._batch_lock is not None and self._has_batch_lock:
                    self._batch_lock.release()
                if self._family_lock is not None:
                    self._family_lock.leave(served=bool(self.work and self.work.families))

    async def close(self) -> None:
        claims, self.claims = self.claims, []
        self._store.not_stored(claims)
        await self._release()
