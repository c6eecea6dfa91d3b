"""The connection on which group commits go out.

A batch is one statement, and a sequential task pays for all of its overhead at every step. So it
skips the pool and SQLAlchemy's execution, which cost the client more than the rest of a step.
"""

import psycopg

from perdure.storage.ids import new_id
from perdure.storage.postgres.pool import Database, our_errors
from perdure.storage.postgres.transactions import InDoubt, begin, commit_or_doubt
from perdure.storage.postgres.wire import Wire
from perdure.storage.rows.flush import Flush
from perdure.storage.rows.receipts import Receipt, next_receipt
from perdure.storage.rows.sql import Sql


class BatchLine:
    """The connection on which batches go out, one at a time."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._wire: Wire | None = None
        self._receipt = Receipt(new_id(), 0)

    async def send(self, flush: Flush, hints: str | None) -> list[str]:
        """Commit a flush, and return the families that it skipped. One at a time."""
        settings = self._database.settings
        if settings.pooler:
            return await self._database.run_once(lambda sql: self._send_pooled(sql, flush, hints))
        with our_errors():
            wire = self._wire if self._wire and self._wire.is_usable else await self._reconnect()
            receipt = self._receipt = Receipt(self._receipt.id, self._receipt.number + 1)
            statement, parameters = flush.statement(settings.schema, receipt, hints)
            await wire.prepare(statement)
            try:
                skipped = (await wire.value(statement, parameters)).strip("{}")
            except psycopg.Error:
                if wire.is_lost:
                    raise InDoubt(receipt) from None
                raise
            return skipped.split(",") if skipped else []

    def _send_pooled(self, sql: Sql, flush: Flush, hints: str | None) -> list[str]:
        """Send a batch inside a transaction, the only place for timeouts behind a pooler."""
        receipt = next_receipt(sql)
        begin(sql, self._database)
        skipped = flush.send(sql, receipt, hints)
        commit_or_doubt(sql, receipt)
        return skipped

    async def _reconnect(self) -> Wire:
        await self.close()
        self._database.check_open()
        self._wire = Wire(await self._database.connect_driver(), self._database.settings.schema)
        self._receipt = Receipt(new_id(), 0)
        return self._wire

    async def close(self) -> None:
        wire, self._wire = self._wire, None
        if wire is not None:
            await wire.close()
