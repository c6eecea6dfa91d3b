"""Prepared statements on one connection, straight through libpq.

A cursor's machinery, and registering the socket anew for each reply, would be a third of what a
sequential step costs the client.
"""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress

import psycopg
from psycopg.pq import ExecStatus
from psycopg.pq.abc import PGresult

from perdure.storage.postgres.connecting import DriverConnection
from perdure.storage.postgres.pool import has_hung_up
from perdure.storage.rows.sql import in_schema

_JUST_NOW = (
    0.002  # seconds; a hang-up within them is found by the statement, and settled by receipt
)
_PARAMETER = re.compile(r"(?<![:\w]):(\w+)")


class Wire:
    """Sends prepared statements straight through libpq, one at a time, with text parameters."""

    def __init__(self, connection: DriverConnection, schema: str) -> None:
        self._connection, self._schema = connection, schema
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
        return not (self.is_lost or self._reply) and (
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
        result = await reply
        if result.status == ExecStatus.FATAL_ERROR:
            raise psycopg.errors.error_from_result(result)
        return result

    def _send_more(self) -> None:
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
