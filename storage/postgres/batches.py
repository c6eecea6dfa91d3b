"""The connection on which group commits go out.

A batch is one statement, and a sequential task pays for all of its overhead at every step. So it
skips the pool and SQLAlchemy's execution, which cost the client more than the rest of a step.
It goes straight through libpq: a cursor's machinery, and registering the socket anew for each
reply, would be a third of what a sequential step costs the client.
"""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress

import psycopg
from psycopg.pq import ExecStatus
from psycopg.pq.abc import PGresult

from perdure.storage.ids import new_id
from perdure.storage.postgres.pool import Database, has_hung_up
from perdure.storage.postgres.racing import DriverConnection
from perdure.storage.postgres.transactions import InDoubt, begin, commit_flush
from perdure.storage.postgres.translating import WentBack
from perdure.storage.postgres.watchdog import line_of
from perdure.storage.rows.flush import Flush
from perdure.storage.rows.receipts import Receipt, lacks_witness
from perdure.storage.rows.sql import Sql, in_schema

_JUST_NOW = 0.002  # seconds; a hang-up within them is left for the statement to find
_PATIENCE = 8  # seconds; a batch is small and waits for no lock
_PARAMETER = re.compile(r"(?<![:\w]):(\w+)")


class Wire:
    """Sends prepared statements straight through libpq, one at a time, with text parameters."""

    def __init__(self, connection: DriverConnection, database: Database) -> None:
        self._connection, self._schema = connection, database.settings.schema
        self._watchdog, self._line = database.watchdog, line_of(connection)
        self._line.patience = min(self._line.patience, _PATIENCE)
        self._libpq, self._socket = connection.pgconn, connection.fileno()
        self._loop = asyncio.get_running_loop()
        self._prepared: dict[str, tuple[bytes, tuple[str, ...]]] = {}
        self._reply: asyncio.Future[PGresult] | None = None
        self._result: PGresult | None = None
        self.is_lost = False
        self._heard_at = 0.0
        self._loop.add_reader(self._socket, self._receive)

    @property
    def is_usable(self) -> bool:
        just_heard = self._loop.time() < self._heard_at + _JUST_NOW
        return not (self.is_lost or self._reply or self._line.is_stale) and (
            just_heard or not has_hung_up(self._connection)
        )

    async def prepare(self, statement: str) -> None:
        if statement not in self._prepared:
            names = tuple(dict.fromkeys(_PARAMETER.findall(statement)))
            numbered = _PARAMETER.sub(lambda found: f"${names.index(found[1]) + 1}", statement)
            name = b"perdure_%d" % len(self._prepared)
            await self._ask(
                lambda: self._libpq.send_prepare(name, in_schema(numbered, self._schema).encode())
            )
            self._prepared[statement] = name, names

    async def value(self, statement: str, parameters: dict[str, object]) -> str:
        """The first column of the first row, of a statement that has been prepared.

        It empties `parameters`, so that a huge one is not held twice beside libpq's copy.
        """
        name, names = self._prepared[statement]

        def send() -> None:
            values = [str(parameters.pop(each)).encode() for each in names]
            self._libpq.send_query_prepared(name, values)

        result = await self._ask(send)
        return (result.get_value(0, 0) or b"").decode()

    async def _ask(self, send: Callable[[], None]) -> PGresult:
        reply: asyncio.Future[PGresult] = self._loop.create_future()
        self._reply = reply
        try:
            send()
            if self._libpq.flush():
                self._loop.add_writer(self._socket, self._send_more)
        except psycopg.Error as error:
            self._lose(error)
        self._watchdog.expect_reply(self._line)
        try:
            result = await reply
        finally:
            self._watchdog.got_reply(self._line)
        if result.status == ExecStatus.FATAL_ERROR:
            raise psycopg.errors.error_from_result(result)
        return result

    def _send_more(self) -> None:
        self._line.silence = 0
        try:
            if not self._libpq.flush():
                self._loop.remove_writer(self._socket)
        except psycopg.Error as error:
            self._lose(error)

    def _receive(self) -> None:
        try:
            self._libpq.consume_input()
            while self._reply is not None and not self._libpq.is_busy():
                if (result := self._libpq.get_result()) is not None:
                    self._result = result  # the last one counts: the commit comes after the rows
                elif self._connection.closed or self._result is None:
                    raise psycopg.OperationalError("the connection is lost")
                else:
                    if not self._reply.done():
                        self._reply.set_result(self._result)
                    self._reply = self._result = None
                    self._heard_at = self._loop.time()
        except psycopg.Error as error:
            self._lose(error)

    def _lose(self, error: psycopg.Error) -> None:
        if not self.is_lost:
            self.is_lost = True
            for stop_watching in (self._loop.remove_reader, self._loop.remove_writer):
                with suppress(OSError):  # libpq has closed the socket already
                    stop_watching(self._socket)
        if self._reply is not None and not self._reply.done():
            self._reply.set_exception(error)

    async def close(self) -> None:
        self._lose(psycopg.OperationalError("the connection is closed"))
        await self._connection.close()


class BatchLine:
    """The connection on which batches go out, one at a time."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._wire: Wire | None = None
        self._receipt = Receipt(new_id(), 0)

    async def send(self, flush: Flush, hints: str | None) -> list[str]:
        """Commit a flush that has just been decided, and return the families that it skipped."""
        database, history = self._database, self._database.history
        era, flush.witnesses = history.era, history.witnesses()
        if database.settings.pooler:
            return await database.run_once(lambda sql: self._send_pooled(sql, flush, hints, era))
        wire = self._wire if self._wire and self._wire.is_usable else await self._reconnect()
        receipt = self._receipt = Receipt(self._receipt.id, self._receipt.number + 1)
        statement, parameters = flush.statement(database.settings.schema, receipt, hints)
        await wire.prepare(statement)
        if history.era != era:
            raise WentBack
        try:
            skipped = (await wire.value(statement, parameters)).strip("{}")
        except psycopg.Error as error:
            if wire.is_lost:
                raise InDoubt(receipt) from None
            if lacks_witness(error):
                history.lost(flush.witnesses)
            with database.errors():
                raise
        history.committed(receipt, flush.witnesses)
        return skipped.split(",") if skipped else []

    def _send_pooled(self, sql: Sql, flush: Flush, hints: str | None, era: int) -> list[str]:
        """Send a batch inside a transaction, the only place for timeouts behind a pooler."""
        begin(sql, self._database)
        if self._database.history.era != era:
            raise WentBack
        return commit_flush(sql, self._database.history, flush, hints, all_held=False)

    async def _reconnect(self) -> Wire:
        await self.close()
        self._database.check_open()
        self._wire = Wire(await self._database.connect_driver(), self._database)
        self._receipt = Receipt(new_id(), 0)
        return self._wire

    async def close(self) -> None:
        wire, self._wire = self._wire, None
        if wire is not None:
            await wire.close()
