"""Commits that are part of a caller's own transaction."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from typing import Any, TypeAlias, TypeVar, cast
from weakref import WeakKeyDictionary

import psycopg
from attrs import field, frozen
from sqlalchemy import Connection, exc
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncSession
from sqlalchemy.util import greenlet_spawn

from perdure.storage.errors import InvalidValue, PerdureError, Refused
from perdure.storage.postgres.drivers import DriverSql
from perdure.storage.postgres.pool import Database
from perdure.storage.postgres.sessions import FLUSH_COMMITS
from perdure.storage.postgres.transactions import Transaction
from perdure.storage.postgres.translating import our_errors, sqlstate
from perdure.storage.rows.flush import Flush
from perdure.storage.rows.sql import Sql
from perdure.storage.rows.work import expect_all_held
from perdure.storage.settings import lock_timeout

T = TypeVar("T")
HostTransaction: TypeAlias = AsyncConnection | AsyncSession | psycopg.AsyncConnection[Any]

_NO_TRANSACTION = "25P01"

# Savepoints on one connection must not overlap, or one's rollback would undo another's work.
_host_turns: WeakKeyDictionary[HostTransaction, asyncio.Lock] = WeakKeyDictionary()

_ENTER_HOST = f"""
WITH before AS MATERIALIZED (
    SELECT current_setting('transaction_isolation') AS isolation,
        current_setting('lock_timeout') AS lock_timeout, current_setting('DateStyle') AS dates
)
SELECT isolation, lock_timeout, dates, set_config('lock_timeout', :timeout, true),
    set_config('DateStyle', 'ISO', true), ({FLUSH_COMMITS.format(local=True)})
FROM before
"""
_LEAVE_HOST = """
SELECT set_config('lock_timeout', :timeout, true), set_config('DateStyle', :dates, true)
"""


@frozen
class BlockingHost:
    """A synchronous caller's connection. The caller's thread runs its statements while it waits."""

    connection: Any  # SQLAlchemy's, or a driver's
    on_its_thread: Callable[[Callable[[], Any]], Awaitable[Any]] = field(eq=False)
    # For a caller that has outlived the event loop: each undoes a savepoint, if that is still open.
    roll_backs: list[Callable[[], None]] = field(factory=list, eq=False)


class _Savepoint(Transaction):
    """Part of a caller's transaction. A failure rolls back to here and leaves the rest usable."""

    _in_savepoint = False
    _host_lock_timeout = _host_dates = ""

    def _unusable(self) -> Refused:
        return Refused(
            "`connection` is not open, so nothing was stored. Use it inside its `async with`, and"
            " end its transaction only after perdure's call or block."
        )

    def _on_driver(self, driver: Any, function: Callable[[Sql], T]) -> T:
        if driver.closed:
            raise self._unusable()
        with our_errors():
            return function(DriverSql(driver, self._database.settings.schema))

    def _enter(self, sql: Sql) -> None:
        try:
            sql.run("SAVEPOINT perdure")
        except exc.DBAPIError as error:
            if sqlstate(error) != _NO_TRANSACTION:
                raise
            raise Refused(
                "`connection` is in autocommit mode, so there is no transaction to join. Begin"
                " one, as with Django's transaction.atomic(), or leave `connection` out."
            ) from None
        self._in_savepoint = True
        timeout = f"{lock_timeout(self._database.settings) * 1000:.0f}"
        (before,) = sql.rows(_ENTER_HOST, timeout=timeout)
        isolation, self._host_lock_timeout, self._host_dates = before[:3]
        if isolation != "read committed":
            raise Refused(
                f"`connection` is in a {isolation.upper()} transaction, whose snapshot would hide"
                " other commits to the conversation. Use READ COMMITTED."
            )

    def lend(self, sql: Sql) -> None:
        """Do nothing, since the connection is the user's already."""

    def take_back(self, sql: Sql) -> None:
        """Do nothing: the next statement reports whatever the user did to their transaction."""

    def commit(self, sql: Sql, flush: Flush | None, hints: str | None) -> None:
        if flush is not None:
            expect_all_held(flush.send(sql, None, hints))
        sql.run(_LEAVE_HOST, timeout=self._host_lock_timeout, dates=self._host_dates)
        sql.run("RELEASE SAVEPOINT perdure")
        self._in_savepoint = False

    def _roll_back(self, sql: Sql) -> None:
        if self._in_savepoint:
            self._in_savepoint = False
            sql.run("ROLLBACK TO SAVEPOINT perdure")
            sql.run("RELEASE SAVEPOINT perdure")

    async def close(self) -> None:
        # If this fails the caller's transaction is gone, and our part with it.
        with suppress(PerdureError):
            if self._in_savepoint:
                await self.run(self._roll_back)


class _AsyncSavepoint(_Savepoint):
    def __init__(self, database: Database, host: HostTransaction) -> None:
        super().__init__(database)
        self._host = host
        self._turns = AsyncExitStack()

    async def open(self) -> None:
        self._database.check_open()
        host = self._host
        if isinstance(host, AsyncSession):
            await self._wait_for_turn(host)
            with our_errors():
                host = await host.connection()
        await self._wait_for_turn(host)
        self._connection = cast(AsyncConnection, host)
        await self.run(self._enter)

    async def run(self, function: Callable[[Sql], T]) -> T:
        if isinstance(self._host, psycopg.AsyncConnection):
            return await greenlet_spawn(self._on_driver, self._host, function)
        return await super().run(function)

    async def _wait_for_turn(self, host: HostTransaction) -> None:
        await self._turns.enter_async_context(_host_turns.setdefault(host, asyncio.Lock()))

    async def close(self) -> None:
        async with self._turns:
            await super().close()


class _BlockingSavepoint(_Savepoint):
    def __init__(self, database: Database, host: BlockingHost) -> None:
        super().__init__(database)
        self._host = host
        host.roll_backs.append(self._roll_back_here)

    async def open(self) -> None:
        self._database.check_open()
        await self.run(self._enter)

    def _run_here(self, function: Callable[[Sql], T]) -> T:
        if not isinstance(self._host.connection, Connection):
            return self._on_driver(self._host.connection, function)
        self._check_usable(self._host.connection)
        with our_errors():
            return function(Sql(self._host.connection, self._database.settings.schema))

    def _roll_back_here(self) -> None:
        with suppress(PerdureError):
            self._run_here(self._roll_back)

    async def run(self, function: Callable[[Sql], T]) -> T:
        result: T = await self._host.on_its_thread(lambda: self._run_here(function))
        return result


def savepoint_in(database: Database, host: object) -> Transaction:
    if isinstance(host, BlockingHost):
        return _BlockingSavepoint(database, host)
    if isinstance(host, AsyncConnection | AsyncSession | psycopg.AsyncConnection):
        return _AsyncSavepoint(database, host)
    raise InvalidValue(
        f"`connection` is a {type(host).__name__}. Pass SQLAlchemy's AsyncConnection or"
        " AsyncSession, or psycopg's AsyncConnection. For a Connection, a Session or Django's"
        " connection, use perdure.sync.Harness."
    )
