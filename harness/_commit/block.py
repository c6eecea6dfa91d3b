"""The machinery of one `async with commit()` block.

Its writes are buffered, and join the group commit at the end. The first read opens a transaction
instead, which holds the family's lock until the block exits.
"""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from contextvars import ContextVar
from typing import TypeVar

import anyio
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import AsyncConnection

from perdure._commit.committer import Committer
from perdure._commit.locked_commit import LockedCommit, commit_unknown
from perdure._commit.store import Operation
from perdure.storage.errors import CommitConflict, Refused, Unavailable
from perdure.storage.postgres.pool import RETRY_PAUSE
from perdure.storage.postgres.savepoints import HostTransaction
from perdure.storage.rows.loading import Reads
from perdure.storage.rows.records import TaskRow
from perdure.storage.shielding import shield
from perdure.tasks.rules.transitions import Fence
from perdure.tasks.rules.work import TaskWork
from perdure.tasks.settling import settle

T = TypeVar("T")

_enclosing: ContextVar[tuple["Block", ...]] = ContextVar("perdure_blocks", default=())


def refuse_inside_block(family_id: str, call: str) -> None:
    """Refuse a call that would wait for a lock which a commit block around it holds."""
    if any(block.covers(family_id) for block in _enclosing.get()):
        raise Refused(
            f"{call} cannot be used inside a commit block of the same conversation, whose lock it"
            " would wait for. Use the block's `tx`, or move the call out of the block."
        )


def _held_by_callers(connection: HostTransaction | None) -> Collection[str]:
    """The families that the blocks around a new commit have locked."""
    blocks = [block for block in _enclosing.get() if block.is_open]
    if not blocks:
        return ()
    if connection is not None and any(block.connection == connection for block in blocks):
        raise Refused(
            "`connection` is in use by a commit block around this call. Use that block's `tx`, or"
            " move the call out of the block."
        )
    return {id for block in blocks for id in block.locked_families}


def _keeping_clear_of(
    held: Collection[str], step: Callable[[TaskWork], T]
) -> Callable[[TaskWork], T]:
    def guarded(work: TaskWork) -> T:
        work.forbidden = held
        try:
            return step(work)
        finally:
            work.forbidden = ()

    return guarded if held else step


class Block:
    """Collects the operations of one commit block, and stores them when it exits."""

    def __init__(
        self,
        committer: Committer,
        family_id: str,
        *,
        fence: Fence | None = None,
        connection: HostTransaction | None = None,
        catch_up: Callable[[TaskWork, TaskRow], None] = lambda work, task: None,
        reads: Reads = (),
    ) -> None:
        self._reads = reads
        self._catch_up = catch_up
        self.store = committer.store
        self._committer = committer
        self._family_id = family_id
        self._fence = fence
        self.connection = connection
        self._buffered: list[Operation] = []
        self._locked: LockedCommit | None = None
        self._one_at_a_time = asyncio.Lock()
        self._failure: BaseException | None = None
        self._entered = self.is_open = False
        self._held_by_callers: Collection[str] = ()

    @property
    def locked_families(self) -> Collection[str]:
        return self._locked.work.families if self._locked and self._locked.work else ()

    def covers(self, family_id: str) -> bool:
        return self.is_open and (family_id == self._family_id or family_id in self.locked_families)

    def enter(self, call: str) -> None:
        if self._entered:
            raise Refused("This commit has been entered before. Call commit() for each block.")
        refuse_inside_block(self._family_id, call)
        self.store.database.check_open()
        self._entered = self.is_open = True
        self._held_by_callers = _held_by_callers(self.connection)
        # Closed blocks are dropped here and not on exit, which may run in another context.
        _enclosing.set((*(block for block in _enclosing.get() if block.is_open), self))

    @property
    def is_over(self) -> bool:
        return self._entered and not self.is_open

    def check_open(self) -> None:
        if not self.is_open:
            raise Refused("This commit is over. Use `tx` only inside its `async with` block.")

    def buffer(self, operation: Operation) -> None:
        self.check_open()
        self._buffered.append(operation)

    @property
    def last_buffered(self) -> Operation | None:
        return self._buffered[-1] if self._buffered else None

    async def read(self, step: Callable[[TaskWork], T]) -> T:
        """Run a step under the lock, after what is buffered."""
        self.check_open()
        buffered, self._buffered = self._buffered, []
        harmless = False

        def catch_up_and_run(work: TaskWork) -> T:
            nonlocal harmless
            for operation in buffered:
                operation(work)
            changes = work.changes
            try:
                result = step(work)
            except Exception as error:
                harmless = work.changes == changes and not isinstance(error, DBAPIError)
                raise
            settle(work)
            return result

        async def run() -> T:
            async with self._one_at_a_time:
                if self._failure is not None:
                    raise self._spoiled()
                locked = await self._lock()
                return await locked.run(_keeping_clear_of(self._held_by_callers, catch_up_and_run))

        try:
            return await shield(self.store.database.spawn(run()))
        except BaseException as error:
            if not harmless:
                self._failure = self._failure or error
            raise

    async def lend_connection(self) -> AsyncConnection:
        def lend(work: TaskWork) -> AsyncConnection:
            assert self._locked is not None
            self._locked.transaction.lend(work.sql)
            return self._locked.transaction.connection

        return await self.read(lend)

    def _guard(self, work: TaskWork) -> None:
        if self._fence is not None:
            work.committing[self._fence.task_id] = self._family_id
            self._catch_up(work, self._fence.check(work))
        elif work.connected:
            work.lock([self._family_id])

    async def _lock(self) -> LockedCommit:
        while self._locked is None:
            locked = LockedCommit(self.store, self._family_id, self.connection)
            try:
                await locked.run(self._guard)
            except BaseException as error:
                await locked.close()
                # Nothing has been read yet, so a task loses nothing by waiting.
                transient = isinstance(error, Unavailable | CommitConflict)
                if not (transient and self._fence and self._failure is None):
                    raise
                self.store.database.check_open()
                await asyncio.sleep(RETRY_PAUSE)
            else:
                self._locked = locked
        return self._locked

    def _spoiled(self) -> BaseException:
        if isinstance(self._failure, Exception):
            return self._failure
        return Refused(
            "A call on `tx` was cancelled halfway, so nothing of this commit was stored. Start a"
            " new commit."
        )

    def commit(self, last: Callable[[TaskWork], T]) -> asyncio.Future[T]:
        """Close the block and store it. That goes on whatever becomes of the caller."""
        self.is_open = False
        buffered, fence = self._buffered, self._fence

        def apply(work: TaskWork) -> T:
            self._guard(work)
            for operation in buffered:
                operation(work)
            return last(work)

        finish = _keeping_clear_of(self._held_by_callers, apply)
        idle = self._locked is None and not self._one_at_a_time.locked()
        if idle and self.connection is None and self._failure is None:
            task_id = fence.task_id if fence else None
            return self._committer.submit(self._family_id, finish, task_id, reads=self._reads)
        return self._commit_locked(finish)

    def _commit_locked(self, finish: Callable[[TaskWork], T]) -> asyncio.Future[T]:
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()

        def give_up() -> None:
            if self._fence is None and not future.done():
                future.set_exception(commit_unknown())

        async def run() -> T:
            async with self._one_at_a_time:
                try:
                    if self._failure is not None:
                        raise self._spoiled()
                    return await (await self._lock()).commit(finish, give_up)
                finally:
                    await self._unlock()

        def report(task: asyncio.Task[T]) -> None:
            if future.done():
                return
            error = commit_unknown() if task.cancelled() else task.exception()
            if error is None:
                future.set_result(task.result())
            else:
                future.set_exception(error)

        self.store.database.spawn(run()).add_done_callback(report)
        return future

    async def _unlock(self) -> None:
        if self._locked is not None:
            await self._locked.close()

    async def abandon(self, error: BaseException) -> None:
        self.is_open = False
        self._failure = self._failure or error

        async def roll_back() -> None:
            async with self._one_at_a_time:
                await self._unlock()

        busy = self._one_at_a_time.locked() or not isinstance(error, Exception)
        if self._locked is not None or busy:
            rollback = self.store.database.spawn(roll_back())
            # A cancelled step may be waiting for a lock. Only a caller's connection is worth that.
            if self.connection is not None or not self._one_at_a_time.locked():
                await finish_despite_cancellation(rollback)

    async def outcome_of(self, commit: asyncio.Future[T]) -> T:
        if self.connection is not None:
            return await finish_despite_cancellation(commit)
        return await (shield(commit) if self._fence else commit)


async def finish_despite_cancellation(future: Awaitable[T]) -> T:
    """Wait for something that is running anyway, and only then let a cancellation through."""
    future = asyncio.ensure_future(future)
    with anyio.CancelScope(shield=True):
        try:
            await asyncio.wait([future])
        except asyncio.CancelledError:
            await asyncio.wait([future])
            raise
    return future.result()


async def commit_alone(
    committer: Committer,
    family_id: str,
    call: str,
    operation: Callable[[TaskWork], T],
    connection: HostTransaction | None = None,
    reads: Reads = (),
) -> T:
    """Store one operation as a commit of its own."""
    refuse_inside_block(family_id, call)
    if connection is None:
        return await committer.submit(
            family_id, _keeping_clear_of(_held_by_callers(None), operation), reads=reads
        )
    block = Block(committer, family_id, connection=connection)
    block.enter(call)
    return await block.outcome_of(block.commit(operation))
