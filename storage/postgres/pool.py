"""The connection pool, which follows the primary wherever it goes."""

import asyncio
import contextvars
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, TypeVar
from weakref import WeakSet

import psycopg
from sqlalchemy import Connection, event, exc
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine

from perdure.storage.errors import (
    CommitConflict,
    PerdureError,
    Refused,
    Unavailable,
)
from perdure.storage.postgres.connectors import Connector
from perdure.storage.postgres.history import History
from perdure.storage.postgres.outages import Outages
from perdure.storage.postgres.patient_semaphore import PatientSemaphore
from perdure.storage.postgres.racing import DriverConnection
from perdure.storage.postgres.sessions import connect, set_up
from perdure.storage.postgres.translating import ReadOnly, first_line, harness_closed, our_errors
from perdure.storage.postgres.watchdog import Watchdog, hang_up, has_hung_up, line_of
from perdure.storage.postgres.wire import Wire, WiredSql
from perdure.storage.rows.sql import Sql
from perdure.storage.settings import Settings, lock_timeout, stall_timeout
from perdure.storage.shielding import shield

T = TypeVar("T")

RETRY_PAUSE = 0.25
_GREETING_PATIENCE = 5  # a pooler that has no server queues statements for minutes
_PAST_SERVERS_LIMIT = 2  # so that the server's own timeout, which says more, comes first


def _discard_if_closed(connection: Any, record: Any, *_: Any) -> None:
    driver = connection.driver_connection
    wire = record.info.get("wire")
    if line_of(driver).is_stale or (wire and wire.is_lost) or has_hung_up(driver):
        raise exc.DisconnectionError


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
        self.history = History()
        self.watchdog = Watchdog(self._look_if_in_use, self._note_silence)
        self.patience = stall_timeout(settings) + _PAST_SERVERS_LIMIT
        self.outages: Outages | None = None  # a worker's
        self._loop = asyncio.get_running_loop()
        self._drivers: WeakSet[DriverConnection] = WeakSet()
        self._lookout: asyncio.Task[None] | None = None
        # The connection that was used last. A turn through the pool costs more than a statement.
        self._at_hand: AsyncConnection | None = None
        self._checking_out = 0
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

    async def connect_bare(self) -> DriverConnection:
        """A watched connection, with nothing set on it."""
        driver = await connect(self.connector)
        self.watchdog.guard(driver, _GREETING_PATIENCE)
        return driver

    async def connect_driver(self) -> DriverConnection:
        driver = None
        try:
            driver = await self.connect_bare()
            await set_up(driver, self.settings)
            await self.greet(driver)
        except BaseException as error:
            if driver is not None:
                await driver.close()
            if isinstance(error, psycopg.Error | exc.DBAPIError):
                self._note_outage(first_line(error))
            raise
        self._drivers.add(driver)
        if self.outages is not None:
            self.outages.ended(self)
        return driver

    async def greet(self, driver: DriverConnection) -> bool:
        """Check which server answers on a connection. Returns whether that takes writes."""
        line = line_of(driver)
        line.patience = _GREETING_PATIENCE
        has_moved, is_read_only = await self.history.meet(driver)
        line.patience = self.patience
        if has_moved:
            for other in [other for other in self._drivers if other is not driver]:
                hang_up(other)
        return not is_read_only

    def renew(self) -> None:
        """Have each connection made anew before its next use."""
        for driver in self._drivers:
            line_of(driver).is_stale = True

    def _look_if_in_use(self) -> None:
        if self._drivers:  # or it may yet turn out to be a pooler, where nothing may be set
            self.look_for_primary()

    def look_for_primary(self) -> None:
        """Make a connection, only to learn whether another server answers by now."""

        async def look() -> None:
            with suppress(PerdureError), our_errors():
                await (await self.connect_driver()).close()
            await asyncio.sleep(2 * RETRY_PAUSE)

        if not self.closed and (self._lookout is None or self._lookout.done()):
            self._lookout = self._loop.create_task(look(), context=contextvars.Context())

    def _note_silence(self) -> None:
        # The others take the same path, and each would take as long again to be found out.
        self.renew()
        for driver in self._drivers:
            line_of(driver).shorten_patience()
        self._note_outage("no reply came")

    def _note_outage(self, cause: str) -> None:
        if self.outages is not None and not self.closed:
            self.outages.began(self, cause)

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Translate the errors of our own connections, and leave a server that takes no writes."""
        try:
            with our_errors():
                yield
        except ReadOnly:
            self.renew()
            raise

    def check_loop(self) -> None:
        if asyncio.get_running_loop() is not self._loop and not self.closed:
            raise Refused(
                "This harness belongs to another event loop, the one that opened it.",
                advice="Open one in each loop, or use perdure.sync.Harness, which any thread may.",
            )

    def check_open(self) -> None:
        if self.closed or self.failure:
            raise self.failure or harness_closed()

    def spawn(self, coroutine: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Run something to its end, whatever becomes of the caller. Closing waits for it."""
        try:
            self.check_loop()
        except Refused:
            coroutine.close()
            raise
        task = asyncio.create_task(coroutine, context=contextvars.Context())
        self._running.add(task)
        task.add_done_callback(self._forget)
        return task

    @property
    def is_idle(self) -> bool:
        return not self._running

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        if not task.cancelled():
            task.exception()  # a caller that was cancelled will not come for it

    async def check_out(self) -> AsyncConnection:
        self.check_open()
        connection, self._at_hand = self._at_hand, None
        if connection is not None:
            if connection.info["wire"].is_usable:
                return connection
            await give_back(connection)
        self._checking_out += 1
        try:
            with our_errors():
                connection = await self._engine.connect()
        except exc.InvalidRequestError:  # the pool gives up when a new connection is cut too
            raise Unavailable(
                "The database hangs up on new connections.", advice="Try again when it is back."
            ) from None
        finally:
            self._checking_out -= 1
        if self.settings.pooler:
            await self._reach_server(connection)
        return connection

    async def check_in(self, connection: AsyncConnection) -> None:
        """Take back a connection that no user has had."""
        may_keep = not (self._at_hand or self._checking_out or self.closed or self.settings.pooler)
        if may_keep and not (connection.closed or connection.invalidated):
            wire = connection.info.get("wire")
            if wire and wire.is_idle and not connection.in_transaction():
                self._at_hand = connection
                return
        await give_back(connection)

    async def _reach_server(self, connection: AsyncConnection) -> None:
        """Behind a pooler, a connection outlives its server, and may have none."""
        driver: Any = (await connection.get_raw_connection()).driver_connection
        try:
            with our_errors():
                await self.greet(driver)
        except BaseException:
            await connection.invalidate()
            await give_back(connection)
            raise

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[AsyncConnection]:
        connection = await self.check_out()
        try:
            yield connection
        finally:
            await self.check_in(connection)

    async def run_on(self, connection: AsyncConnection, function: Callable[[Sql], T]) -> T:
        def call(sync_connection: Connection) -> T:
            pooled = sync_connection.connection
            if sync_connection.engine is not self._engine.sync_engine:  # a caller's
                return function(Sql(sync_connection, self.settings.schema))
            if (wire := pooled.info.get("wire")) is None:
                driver: Any = pooled.driver_connection
                wire = pooled.info["wire"] = Wire(
                    driver, self.watchdog, pooler=self.settings.pooler
                )
            return function(WiredSql(sync_connection, self.settings.schema, wire))

        with self.errors():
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

        return await shield(self.spawn(with_one_retry()))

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
        if self._lookout is not None:
            self._running.add(self._lookout)
        for task in self._running:
            task.cancel()
        if self._running:
            await asyncio.wait(self._running, timeout=5)
        for close in self.closers:
            await close()
        if self._at_hand is not None:
            await give_back(self._at_hand)
        await self._engine.dispose()
        for driver in list(self._drivers):
            await driver.close()


async def give_back(connection: AsyncConnection) -> None:
    """Return a connection to the pool, which rolls back whatever it had open."""
    is_valid = not (connection.closed or connection.invalidated)
    if is_valid and (wire := connection.info.get("wire")) and wire.is_lost:
        await connection.invalidate()  # or the pool would log its rollback's failure
    try:
        await connection.close()
    except exc.DBAPIError:
        # The rollback found it dead. SQLAlchemy has dropped it, and only the close is left.
        await connection.close()


@contextmanager
def without_deadline(sql: Sql) -> Iterator[None]:
    """For statements that take as long as the store is large."""
    line = getattr(sql.connection.connection.driver_connection, "perdure_line", None)
    if line is None:
        yield
        return
    patience, line.patience = line.patience, math.inf
    try:
        yield
    finally:
        line.patience = patience
