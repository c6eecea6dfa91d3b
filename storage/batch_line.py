"""The connection on which group commits go out.

A batch is one statement, and a sequential task pays for all of its overhead at every step. So it
skips the pool and SQLAlchemy's execution, which cost the client more than the rest of a step.
"""

import re
from functools import lru_cache

import psycopg

from perdure.storage.connecting import DriverConnection
from perdure.storage.database import Database, has_hung_up, our_errors
from perdure.storage.flush import Flush
from perdure.storage.ids import new_id
from perdure.storage.receipts import Receipt, next_receipt
from perdure.storage.sql import Sql, in_schema
from perdure.storage.transactions import InDoubt, begin, commit_or_doubt

_PARAMETER = re.compile(r"(?<![:\w]):(\w+)")


@lru_cache(maxsize=512)
def _numbered(statement: str, schema: str) -> tuple[bytes, tuple[str, ...]]:
    """The statement with Postgres's own placeholders, and their names in order."""
    names = tuple(dict.fromkeys(_PARAMETER.findall(statement)))
    numbered = _PARAMETER.sub(lambda found: f"${names.index(found[1]) + 1}", statement)
    return in_schema(numbered, schema).encode(), names


class BatchLine:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._connection: DriverConnection | None = None
        self._receipt = Receipt(new_id(), 0)

    async def send(self, flush: Flush, hints: str | None) -> list[str]:
        """Commit a flush, and return the families that it skipped. One at a time."""
        settings = self._database.settings
        if settings.pooler:
            return await self._database.run_once(lambda sql: self._send_pooled(sql, flush, hints))
        with our_errors():
            connection = self._connection
            if connection is None or has_hung_up(connection):
                connection = await self._reconnect()
            receipt = self._receipt = Receipt(self._receipt.id, self._receipt.number + 1)
            statement, parameters = flush.statement(settings.schema, receipt, hints)
            query, names = _numbered(statement, settings.schema)
            cursor = psycopg.AsyncRawCursor(connection)
            try:
                await cursor.execute(query, [parameters[name] for name in names])
            except psycopg.Error:
                if connection.closed:
                    raise InDoubt(receipt) from None
                raise
            ((skipped, *_),) = await cursor.fetchall()
            return skipped  # type: ignore[no-any-return]

    def _send_pooled(self, sql: Sql, flush: Flush, hints: str | None) -> list[str]:
        """Behind a pooler, timeouts can be set only inside a transaction."""
        receipt = next_receipt(sql)
        begin(sql, self._database)
        skipped = flush.send(sql, receipt, hints)
        commit_or_doubt(sql, receipt)
        return skipped

    async def _reconnect(self) -> DriverConnection:
        await self.close()
        self._database.check_open()
        self._connection = await self._database.connect_driver()
        self._receipt = Receipt(new_id(), 0)
        return self._connection

    async def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            await connection.close()
