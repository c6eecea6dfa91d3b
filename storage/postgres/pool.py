"""The connection pool, and the translation of its errors into ours."""

import asyncio
import contextvars
import os
import selectors
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, TypeVar

import psycopg
from sqlalchemy import Connection, event, exc
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine

from perdure.storage.errors import (
    Advice,
    CommitConflict,
    PerdureError,
    Refused,
    Unavailable,
    VersionError,
)
from perdure.storage.postgres.connecting import Connector, DriverConnection, connect
from perdure.storage.postgres.patient_semaphore import PatientSemaphore
from perdure.storage.rows.sql import Sql
from perdure.storage.settings import Settings, lock_timeout

T = TypeVar("T")

RETRY_PAUSE = 0.25
_POOLER_PATIENCE = 5
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)
_DEADLOCK = "40P01"
_CONFLICTS = {"40001", _DEADLOCK, "55P03"}
_CANCELLED = "57014"
_ALREADY_FAILED = "25P02"
_MISSING_OBJECTS = {"3F000", "42P01"}
# Lost connections, exhausted resources, shutdowns, a standby, an idle transaction that timed out.
_OUTAGES = ("08", "53", "57P", "58", "25006", "25P03")


class Deadlock(CommitConflict):
    """The kind of conflict that is worth trying again at once."""


def sqlstate(error: BaseException) -> str:
    cause = getattr(error, "orig", error)  # a caller's connection may be psycopg2's
    return getattr(cause, "sqlstate", None) or getattr(cause, "pgcode", None) or ""


def is_lost_transaction(error: BaseException) -> bool:
    """Whether a driver's error says that the transaction was lost, and not that it was wrong."""
    return isinstance(error, exc.DBAPIError) and (
        error.connection_invalidated or sqlstate(error) in _CONFLICTS
    )


def translate(error: Exception) -> PerdureError:
    cause = getattr(error, "orig", error)
    state = sqlstate(error)
    # The first line only: the detail below it can quote a row.
    said = str(cause).partition("\n")[0].rstrip(".")
    if state in _CONFLICTS or state == _CANCELLED:
        return (Deadlock if state == _DEADLOCK else CommitConflict)(
            f"Postgres gave up on this call ({said}), and nothing was stored. Try it again. Keep"
            " commit blocks short, and open documents in the same order everywhere."
        )
    if state == _ALREADY_FAILED:
        return Refused(
            "A statement has failed in this transaction, so Postgres stores nothing of it. Roll"
            " back, or to carry on after an error, run that statement inside begin_nested()."
        )
    if state in _MISSING_OBJECTS:
        return VersionError(
            f"perdure's tables are not in this database ({said}). Check the connection's"
            " database, or run `perdure migrate`."
        )
    lost = getattr(error, "connection_invalidated", False)
    if lost or state.startswith(_OUTAGES) or isinstance(cause, psycopg.OperationalError):
        return Unavailable(
            f"The database cannot be used: {said}. Check that Postgres is running, and that the"
            " URL's host, port, user, password and database are right."
        )
    return PerdureError(f"Postgres refused a statement: {said}.")


@contextmanager
def our_errors() -> Iterator[None]:
    try:
        yield
    except (exc.DBAPIError, psycopg.Error) as error:
        raise translate(error) from None
    except exc.TimeoutError:
        raise Unavailable(
            "All of this process's database connections are busy.",
            advice=Advice.named(
                "raise_connections", "Raise Settings.connections, or keep commit blocks shorter."
            ),
        ) from None


def harness_closed() -> Unavailable:
    return Unavailable(
        "This harness is closed. Use it, and its handles, inside the block of `Harness.open()`."
    )


def has_hung_up(driver: DriverConnection) -> bool:
    """Whether the server has closed an idle connection, which then has something to read.

    Finding that out beforehand keeps a commit from ending in doubt.
    """
    if driver.closed:
        return True
    with _Selector() as selector:
        selector.register(driver.fileno(), selectors.EVENT_READ)
        return bool(selector.select(0))


def _discard_if_closed(connection: Any, *_: Any) -> None:
    if has_hung_up(connection.driver_connection):
        raise exc.DisconnectionError


def _hang_up(driver: DriverConnection) -> None:
    with suppress(OSError, psycopg.Error), socket.socket(fileno=os.dup(driver.fileno())) as line:
        line.shutdown(socket.SHUT_RDWR)


class Database:
    """Runs SQL in asyncio tasks of its own, so that a cancelled caller never cuts it in half."""

    def __init__(self, connector: Connector, settings: Settings) -> None:
        self.connector = connector
        self.settings = settings
        self.closed = False
        self.failure: PerdureError | None = None  # why its harness has stopped, if a loop died
        self.closers: list[Callable[[], Awaitable[None]]] = []  # of connections outside the pool
        # Transactions can wait for locks and for users' code. They leave some connections free.
        self.transaction_slots = PatientSemaphore(
            max(2, settings.connections - 3), 2 * lock_timeout(settings)
        )
        self._running: set[asyncio.Task[Any]] = set()
        self._engine = create_async_engine(
            "postgresql+psycopg://",
            async_creator=self.connect_driver,
            isolation_level="AUTOCOMMIT",
            pool_size=settings.connections - (not settings.pooler),  # less the `BatchLine`
            max_overflow=0,
            pool_timeout=max(5.0, lock_timeout(settings)),
            pool_use_lifo=True,
            hide_parameters=True,
            use_native_hstore=False,
        )
        event.listen(self._engine.sync_engine, "checkout", _discard_if_closed)

    async def connect_driver(self) -> DriverConnection:
        return await connect(self.connector, self.settings)

    def check_open(self) -> None:
        if self.closed or self.failure:
            raise self.failure or harness_closed()

    def spawn(self, coroutine: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Run something to its end, whatever becomes of the caller. Closing waits for it."""
        task = asyncio.get_running_loop().create_task(coroutine, context=contextvars.Context())
        self._running.add(task)
        task.add_done_callback(self._forget)
        return task

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        if not task.cancelled():
            task.exception()  # a caller that was cancelled will not come for it

    async def check_out(self) -> AsyncConnection:
        self.check_open()
        with our_errors():
            connection = await self._engine.connect()
        if self.settings.pooler:
            await self._reach_server(connection)
        return connection

    async def _reach_server(self, connection: AsyncConnection) -> None:
        """Check that a pooler has a server. Without one it queues statements for minutes."""
        driver: Any = (await connection.get_raw_connection()).driver_connection
        timer = asyncio.get_running_loop().call_later(_POOLER_PATIENCE, _hang_up, driver)
        try:
            await self.run_on(connection, lambda sql: sql.run("SELECT"))
        except BaseException:
            await give_back(connection)
            raise
        finally:
            timer.cancel()

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[AsyncConnection]:
        connection = await self.check_out()
        try:
            yield connection
        finally:
            await give_back(connection)

    async def run_on(self, connection: AsyncConnection, function: Callable[[Sql], T]) -> T:
        def call(sync_connection: Connection) -> T:
            return function(Sql(sync_connection, self.settings.schema))

        with our_errors():
            return await connection.run_sync(call)

    async def run_once(self, function: Callable[[Sql], T]) -> T:
        async with self.connection() as connection:
            return await self.run_on(connection, function)

    async def read(self, function: Callable[[Sql], T]) -> T:
        """Run statements that are safe to repeat, outside any transaction."""

        async def with_one_retry() -> T:
            async with self.connection() as connection:
                with suppress(Unavailable):
                    return await self.run_on(connection, function)
            return await self.run_once(function)

        return await asyncio.shield(self.spawn(with_one_retry()))

    async def read_patiently(self, function: Callable[[Sql], T]) -> T:
        """Like `read`, but it sits out an outage."""
        return await self.patiently(lambda: self.read(function))

    async def patiently(self, attempt: Callable[[], Awaitable[T]]) -> T:
        while True:
            try:
                return await attempt()
            except (Unavailable, CommitConflict):
                self.check_open()
                await asyncio.sleep(RETRY_PAUSE)

    async def close(self, grace: float = 0) -> None:
        deadline = asyncio.get_running_loop().time() + grace
        while self._running and (left := deadline - asyncio.get_running_loop().time()) > 0:
            await asyncio.wait(self._running, timeout=left)
        self.closed = True
        for task in self._running:
            task.cancel()
        if self._running:
            await asyncio.wait(self._running, timeout=5)
        for close in self.closers:
            await close()
        await self._engine.dispose()


async def give_back(connection: AsyncConnection) -> None:
    """Return a connection to the pool, which rolls back whatever it had open."""
    try:
        await connection.close()
    except exc.DBAPIError:
        # The rollback found it dead. SQLAlchemy has dropped it, and only the close is left.
        await connection.close()
