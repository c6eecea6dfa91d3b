"""Transactions that are safe from cancellation, and those of them that are our own."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NoReturn, TypeGuard, TypeVar

from psycopg.pq import TransactionStatus
from sqlalchemy import Connection, event, exc
from sqlalchemy.ext.asyncio import AsyncConnection

from perdure.storage.errors import (
    Advice,
    CommitConflict,
    PerdureError,
    Refused,
    Unavailable,
)
from perdure.storage.postgres.history import History
from perdure.storage.postgres.pool import Database, give_back
from perdure.storage.postgres.sessions import (
    FLUSH_COMMITS,
    PLANNER_SETTINGS,
    session_settings,
    set_statements,
)
from perdure.storage.postgres.translating import WentBack, is_lost_transaction, sqlstate, translate
from perdure.storage.postgres.wire import WiredSql
from perdure.storage.rows.flush import Flush
from perdure.storage.rows.receipts import Receipt, close_receipt, next_receipt
from perdure.storage.rows.sql import Sql
from perdure.storage.rows.work import expect_all_held

T = TypeVar("T")

_BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED"
_NO_CURSOR = "34000"

# Postgres runs a held cursor at COMMIT. This one fails, so a stray COMMIT stores nothing.
_STRAY_COMMIT = "perdure commits this transaction"
_LEND = (
    set_statements(dict.fromkeys(PLANNER_SETTINGS, "DEFAULT"), local=True)
    + "; DECLARE perdure_guard CURSOR WITH HOLD FOR"
    + f" SELECT CAST('{_STRAY_COMMIT}' || left(random()::text, 0) AS int)"
)
_TAKE_BACK = "CLOSE perdure_guard; " + set_statements(PLANNER_SETTINGS, local=True)


def ended_by_hand() -> Refused:
    return Refused(
        "The connection from tx.connection() is committed or rolled back with its block, so nothing"
        " was stored. Leave the block to commit, raise to roll back, or use begin_nested()."
    )


def explain_sql_error(error: BaseException) -> PerdureError | None:
    """Our error for one from the user's SQL in a block, if it is about the transaction itself."""
    if isinstance(error, exc.DBAPIError) and _STRAY_COMMIT in str(error.orig):
        return ended_by_hand()
    return translate(error) if isinstance(error, Exception) and is_lost_transaction(error) else None


class InDoubt(Exception):
    """The connection was lost with a commit on its way. `resolve` finds out what happened."""

    def __init__(self, receipt: Receipt) -> None:
        self.receipt = receipt

    async def resolve(self, database: Database) -> list[str] | None:
        """The families that it skipped, or None if it was not stored. Waits for the database."""
        ask = in_transaction(database, lambda sql: close_receipt(sql, self.receipt))
        skipped = await database.patiently(lambda: database.run_once(ask))
        if skipped is not None:
            database.history.committed(self.receipt, [])
        return skipped


def begin(sql: Sql, database: Database) -> None:
    statement = _BEGIN
    if database.settings.pooler:
        statement += "; " + set_statements(session_settings(database.settings), local=True)
        statement += "; " + FLUSH_COMMITS.format(local=True)
    sql.run(statement)


def in_transaction(database: Database, step: Callable[[Sql], T]) -> Callable[[Sql], T]:
    def run(sql: Sql) -> T:
        begin(sql, database)
        result = step(sql)
        sql.run("COMMIT")
        return result

    return run


def commit_flush(
    sql: Sql, history: History, flush: Flush, hints: str | None, *, all_held: bool
) -> list[str]:
    """End a transaction with a flush that has its witnesses. Returns the skipped families."""
    receipt = next_receipt(sql)
    try:
        skipped = flush.send(sql, receipt, hints)
    except exc.DBAPIError as error:
        if isinstance(translate(error), WentBack):
            history.lost(flush.witnesses)
        raise
    if all_held:
        expect_all_held(skipped)
    try:
        sql.run("COMMIT")
    except exc.DBAPIError as error:
        if error.connection_invalidated:
            raise InDoubt(receipt) from None
        raise
    history.committed(receipt, flush.witnesses)
    return skipped


def _commit_at_once(sql: WiredSql, history: History, flush: Flush, hints: str | None) -> None:
    """`commit_flush` in one round trip, where nothing can have changed the locked families."""
    receipt = next_receipt(sql)
    try:
        ((skipped, *_),) = sql.execute_and_commit(*flush.statement(sql.schema, receipt, hints))
    except exc.DBAPIError as error:
        if error.connection_invalidated:
            raise InDoubt(receipt) from None
        if isinstance(translate(error), WentBack):
            history.lost(flush.witnesses)
        raise
    history.committed(receipt, flush.witnesses)
    expect_all_held(skipped)


class Transaction(ABC):
    """An open transaction. Call it from a task that `Database.spawn` made, and always `close`."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._connection: AsyncConnection | None = None
        self._ended_by_user = False

    @property
    def connection(self) -> AsyncConnection:
        assert self._connection is not None
        return self._connection

    async def run(self, function: Callable[[Sql], T]) -> T:
        self._check_usable(self.connection.sync_connection)
        return await self._database.run_on(self.connection, function)

    def _check_usable(self, connection: Connection | None) -> None:
        if self._ended_by_user or connection is None or connection.closed:
            raise self._unusable()
        if connection.invalidated:
            raise Unavailable(
                "The connection was lost in the middle of this commit, and nothing was stored."
                " Try it again."
            )

    def _unusable(self) -> Refused:
        return ended_by_hand()

    @abstractmethod
    async def open(self) -> None: ...

    def begin(self, sql: Sql) -> None:  # noqa: B027 (a caller's has begun)
        """Call it first, with the `Sql` that all of the commit will use."""

    @abstractmethod
    def lend(self, sql: Sql) -> None:
        """Get ready for the user's own SQL."""

    @abstractmethod
    def take_back(self, sql: Sql) -> None:
        """Check that the user's SQL left the transaction usable."""

    @abstractmethod
    def commit(self, sql: Sql, flush: Flush | None, hints: str | None) -> None: ...

    @abstractmethod
    async def close(self) -> None: ...


class OwnTransaction(Transaction):
    _has_slot = False
    _lent = False

    def __init__(self, database: Database, *, may_wait: bool = True) -> None:
        super().__init__(database)
        self._may_wait = may_wait

    async def open(self) -> None:
        if self._may_wait:
            self._has_slot = await self._database.transaction_slots.enter()
            if not self._has_slot:
                raise CommitConflict(
                    "This process has as many commits open as it has connections, and none ended"
                    " in time. Nothing was stored.",
                    advice=Advice.named(
                        "shorten_commits",
                        "Keep commit blocks short, or raise Settings.connections.",
                    ),
                )
        self._connection = await self._database.check_out()
        if self._database.settings.pooler:
            await self.run(lambda sql: begin(sql, self._database))

    def begin(self, sql: Sql) -> None:
        if self._is_direct(sql):
            sql.run_with_next(_BEGIN)

    def _is_direct(self, sql: Sql) -> TypeGuard[WiredSql]:
        return isinstance(sql, WiredSql) and not (self._lent or self._database.settings.pooler)

    def _refuse_to_end(self, *_: Any) -> NoReturn:
        self._ended_by_user = True
        raise ended_by_hand()

    def _refuse_outside_transaction(self, connection: Connection, *_: Any) -> None:
        driver: Any = connection.connection.driver_connection
        if self._ended_by_user or driver.info.transaction_status == TransactionStatus.IDLE:
            self._refuse_to_end()

    def lend(self, sql: Sql) -> None:
        if not self._lent:
            self._lent = sql.is_shared = True
            sql.run(_LEND)
            event.listen(sql.connection, "commit", self._refuse_to_end)
            event.listen(sql.connection, "before_cursor_execute", self._refuse_outside_transaction)

    def take_back(self, sql: Sql) -> None:
        try:
            if self._lent:
                sql.run(_TAKE_BACK)
        except exc.DBAPIError as error:
            if sqlstate(error) != _NO_CURSOR:
                raise
            self._refuse_to_end()

    def commit(self, sql: Sql, flush: Flush | None, hints: str | None) -> None:
        if flush is None and not self._lent:
            sql.run("ROLLBACK")
            return
        history, flush = self._database.history, flush or Flush()
        flush.witnesses = history.witnesses()
        if self._is_direct(sql):
            _commit_at_once(sql, history, flush, hints)
        else:
            commit_flush(sql, history, flush, hints, all_held=True)

    async def close(self) -> None:
        try:
            if self._connection is not None:
                if self._ended_by_user and not self._connection.closed:
                    await self._connection.invalidate()
                await (give_back if self._lent else self._database.check_in)(self._connection)
        finally:
            if self._has_slot:
                self._database.transaction_slots.leave()
