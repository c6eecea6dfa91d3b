"""Sending our own statements straight through libpq.

SQLAlchemy's execution and a cursor's machinery cost the client several times what a small statement
costs the server, and a sequential task or edit pays for that at every step.
"""

import asyncio
import re
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, TypeVar

import psycopg
from psycopg.adapt import PyFormat, Transformer
from psycopg.pq import ExecStatus, TransactionStatus
from psycopg.pq.abc import PGresult
from sqlalchemy import Connection, exc
from sqlalchemy.util import await_only

from perdure.storage.postgres.racing import DriverConnection
from perdure.storage.postgres.watchdog import Watchdog, has_hung_up, line_of
from perdure.storage.rows.sql import Row, Sql, in_schema

T = TypeVar("T")

_PARAMETER = re.compile(r"(?<![:\w]):(\w+)(?!:)")
_IS_PLANNED = re.compile(r"[\s(]*(SELECT|WITH|INSERT|UPDATE|DELETE)\b")
_JUST_NOW = 0.002  # seconds; a hang-up within them is left for the statement to find
_MOST_PREPARED = 300  # on one connection


@lru_cache(maxsize=2048)
def numbered(statement: str, schema: str) -> tuple[bytes, tuple[str, ...], bool]:
    """A statement as Postgres takes it, its parameters in order, and whether it has a plan."""
    names = tuple(dict.fromkeys(_PARAMETER.findall(statement)))
    text = _PARAMETER.sub(lambda found: f"${names.index(found[1]) + 1}", statement)
    return (
        in_schema(text, schema).encode(),
        names,
        bool(_IS_PLANNED.match(text)) and ";" not in text,
    )


class Wire:
    """One connection's statements, one at a time. It has the socket until psycopg needs that."""

    def __init__(self, connection: DriverConnection, watchdog: Watchdog, *, pooler: bool) -> None:
        # psycopg would drop our prepared statements whenever it drops its own.
        connection.prepare_threshold = None
        self.connection, self.line = connection, line_of(connection)
        self.values = Transformer(connection)
        self.is_lost = False
        self._heard_at = 0.0
        self._watchdog = watchdog
        self._libpq, self._socket = connection.pgconn, connection.fileno()
        self._loop = asyncio.get_running_loop()
        self._most_prepared = 0 if pooler else _MOST_PREPARED
        self._prepared: dict[tuple[bytes, Sequence[int] | None], bytes] = {}
        self._reply: asyncio.Future[PGresult] | None = None
        self._result: PGresult | None = None
        self._is_listening = self._in_pipeline = False
        wait, close = connection.wait, connection.close

        async def give_way(*arguments: Any, **options: Any) -> Any:
            self._stop_listening()
            return await wait(*arguments, **options)

        async def close_too() -> None:
            self._lose(psycopg.OperationalError("the connection is closed"))
            await close()

        vars(connection).update(wait=give_way, close=close_too)

    @property
    def is_busy(self) -> bool:
        return self._reply is not None

    @property
    def is_idle(self) -> bool:
        return not self.is_lost and self._libpq.transaction_status == TransactionStatus.IDLE

    @property
    def is_usable(self) -> bool:
        just_heard = self._loop.time() < self._heard_at + _JUST_NOW
        return not (self.is_lost or self.is_busy or self.line.is_stale) and (
            just_heard or not has_hung_up(self.connection)
        )

    def _stop_listening(self) -> None:
        if self._is_listening:
            self._is_listening = False
            for stop in (self._loop.remove_reader, self._loop.remove_writer):
                with suppress(OSError):  # libpq has closed the socket already
                    stop(self._socket)

    async def prepare(self, text: bytes, types: Sequence[int] | None = None) -> None:
        if (text, types) not in self._prepared and len(self._prepared) < self._most_prepared:
            name = b"perdure_%d" % len(self._prepared)
            await self._ask(partial(self._libpq.send_prepare, name, text, types))
            self._prepared[text, types] = name

    async def execute(
        self,
        text: bytes,
        values: list[Any],
        types: Sequence[int] | None = None,
        formats: Sequence[int] | None = None,
        around: tuple[bytes, bytes] = (b"", b""),
    ) -> PGresult:
        """Run a statement, in one round trip with the commands `around` it.

        It empties `values`, so that a huge one is not held beside libpq's copy.
        """
        before, after = around

        def send() -> None:
            if before or after:
                self._libpq.enter_pipeline_mode()
                self._in_pipeline = True
            if before:
                self._libpq.send_query_params(before, None)
            if name := self._prepared.get((text, types)):
                self._libpq.send_query_prepared(name, values, formats)
            elif values or self._in_pipeline:
                self._libpq.send_query_params(text, values, types, formats)
            else:
                self._libpq.send_query(text)
            values.clear()
            if after:
                self._libpq.send_query_params(after, None)
            if self._in_pipeline:
                self._libpq.pipeline_sync()

        return await self._ask(send)

    async def _ask(self, send: Callable[[], None]) -> PGresult:
        reply: asyncio.Future[PGresult] = self._loop.create_future()
        self._reply = reply
        try:
            if self.is_lost:
                raise psycopg.OperationalError("the connection is lost")
            if not self._is_listening:
                self._loop.add_reader(self._socket, self._receive)
                self._is_listening = True
            send()
            if self._libpq.flush():
                self._loop.add_writer(self._socket, self._send_more)
        except psycopg.Error as error:
            self._lose(error)
        self._watchdog.expect_reply(self.line)
        try:
            result = await reply
        finally:
            self._watchdog.got_reply(self.line)
        if result.status == ExecStatus.FATAL_ERROR:
            raise psycopg.errors.error_from_result(result)
        return result

    def _send_more(self) -> None:
        self.line.silence = 0
        try:
            if not self._libpq.flush():
                self._loop.remove_writer(self._socket)
        except psycopg.Error as error:
            self._lose(error)

    def _receive(self) -> None:
        self.line.silence = 0
        try:
            self._libpq.consume_input()
            while self._reply is not None and not self._libpq.is_busy():
                result = self._libpq.get_result()
                if result is not None and result.status != ExecStatus.PIPELINE_SYNC:
                    self._note(result)
                elif self.connection.closed or self._result is None:
                    raise psycopg.OperationalError("the connection is lost")
                elif result is not None or not self._in_pipeline:
                    if self._in_pipeline:
                        self._libpq.exit_pipeline_mode()
                    if not self._reply.done():
                        self._reply.set_result(self._result)
                    self._reply = self._result = None
                    self._in_pipeline, self._heard_at = False, self._loop.time()
        except psycopg.Error as error:
            self._lose(error)

    def _note(self, result: PGresult) -> None:
        """Keep the first error, or else the rows. A commit can fail after it has given those."""
        says_more = result.status in (ExecStatus.FATAL_ERROR, ExecStatus.TUPLES_OK)
        if self._result is None or (says_more and not self._has_failed):
            self._result = result

    @property
    def _has_failed(self) -> bool:
        return self._result is not None and self._result.status == ExecStatus.FATAL_ERROR

    def _lose(self, error: psycopg.Error) -> None:
        self._stop_listening()
        self.is_lost = True
        if self._result is not None and self._has_failed:  # the server said why it hung up
            error = psycopg.errors.error_from_result(self._result)
        if self._reply is not None and not self._reply.done():
            self._reply.set_exception(error)


async def hear_notices(
    connection: DriverConnection, hear: Callable[[str], None], seconds: float
) -> None:
    """Pass on the payload of each NOTIFY for a while, with no task to wake for each."""
    loop, libpq, socket = asyncio.get_running_loop(), connection.pgconn, connection.fileno()
    failure: asyncio.Future[None] = loop.create_future()

    def stop() -> None:
        with suppress(OSError):  # libpq has closed the socket already
            loop.remove_reader(socket)

    def receive() -> None:
        try:
            libpq.consume_input()
            while notice := libpq.notifies():
                hear(notice.extra.decode(errors="replace"))
        except Exception as error:
            stop()
            failure.set_exception(error)

    loop.add_reader(socket, receive)
    try:
        receive()
        await asyncio.wait([failure], timeout=seconds)
    finally:
        if not failure.done():
            stop()
    if failure.done():
        failure.result()


class WiredSql(Sql):
    """`Sql` on a connection of our own pool. Its errors are those that SQLAlchemy would raise."""

    def __init__(self, connection: Connection, schema: str, wire: Wire) -> None:
        super().__init__(connection, schema)
        self._wire = wire
        self._opening = b""

    def run_with_next(self, command: str) -> None:
        """Send a command in the round trip of the next statement, if there is one."""
        self._opening = command.encode()

    def execute(self, statement: str, parameters: Mapping[str, Any]) -> Sequence[Row]:
        if self._opening and (self.is_shared or not numbered(statement, self.schema)[2]):
            opening, self._opening = self._opening, b""
            self.run(opening.decode())
        if self.is_shared:
            return super().execute(statement, parameters)
        return self._on_wire(statement, parameters, b"")

    def off_the_loop(self, compute: Callable[[], T]) -> T:
        thread = ThreadPoolExecutor(1, "perdure")  # tasks' own threads may fill the default pool
        result = asyncio.wrap_future(thread.submit(compute))
        thread.shutdown(wait=False)
        return await_only(result)

    def execute_and_commit(self, statement: str, parameters: Mapping[str, Any]) -> Sequence[Row]:
        """If the connection is lost meanwhile, the commit may be stored."""
        return self._on_wire(statement, parameters, b"COMMIT")

    def _on_wire(self, statement: str, parameters: Mapping[str, Any], then: bytes) -> Sequence[Row]:
        wire, around, self._opening = self._wire, (self._opening, then), b""
        try:
            return await_only(self._ask(statement, parameters, around))
        except psycopg.Error as error:
            raise exc.DBAPIError.instance(
                None, None, error, psycopg.Error, connection_invalidated=wire.is_lost
            ) from None
        finally:
            if wire.is_lost or wire.is_busy:
                self.connection.invalidate()

    async def _ask(
        self, statement: str, parameters: Mapping[str, Any], around: tuple[bytes, bytes]
    ) -> Sequence[Row]:
        wire, (text, names, is_planned) = self._wire, numbered(statement, self.schema)
        given = [parameters[name] for name in names]
        values = list(wire.values.dump_sequence(given, [PyFormat.AUTO] * len(given)))
        types, formats = wire.values.types, wire.values.formats
        if is_planned:
            await wire.prepare(text, types)
        result = await wire.execute(text, values, types, formats, around)
        if not result.ntuples:
            return []
        wire.values.set_pgresult(result)
        try:
            return wire.values.load_rows(0, result.ntuples, tuple)
        finally:
            wire.values.set_pgresult(None)
