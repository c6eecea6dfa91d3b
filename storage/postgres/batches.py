"""The connection on which group commits go out, which is always at hand."""

from typing import Any

import psycopg

from perdure.storage.ids import new_id
from perdure.storage.postgres.pool import Database
from perdure.storage.postgres.transactions import InDoubt, begin, commit_flush
from perdure.storage.postgres.translating import WentBack
from perdure.storage.postgres.wire import Wire, numbered
from perdure.storage.rows.flush import Flush
from perdure.storage.rows.receipts import Receipt, lacks_witness
from perdure.storage.rows.sql import Sql


async def _text_from(
    wire: Wire, text: bytes, names: tuple[str, ...], parameters: dict[str, Any]
) -> str:
    result = await wire.execute(text, [str(parameters.pop(name)).encode() for name in names])
    return (result.get_value(0, 0) or b"").decode()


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
        wire = await self._usable_wire()
        receipt = self._receipt = Receipt(self._receipt.id, self._receipt.number + 1)
        statement, parameters = flush.statement(database.settings.schema, receipt, hints)
        text, names, _ = numbered(statement, database.settings.schema)
        await wire.prepare(text)
        if history.era != era:
            raise WentBack
        try:
            skipped = (await _text_from(wire, text, names, parameters)).strip("{}")
        except psycopg.Error as error:
            if wire.is_lost:
                raise InDoubt(receipt) from None
            if lacks_witness(error):
                history.lost(flush.witnesses)
            with database.errors():
                raise
        history.committed(receipt, flush.witnesses)
        return skipped.split(",") if skipped else []

    async def read(self, statement: str, parameters: dict[str, Any]) -> Any:
        """The one text that a statement gives."""
        if self._database.settings.pooler:
            return await self._database.run_once(lambda sql: sql.value(statement, **parameters))
        text, names, _ = numbered(statement, self._database.settings.schema)
        with self._database.errors():
            wire = await self._usable_wire()
            await wire.prepare(text)
            return await _text_from(wire, text, names, parameters)

    async def _usable_wire(self) -> Wire:
        return self._wire if self._wire and self._wire.is_usable else await self._reconnect()

    def _send_pooled(self, sql: Sql, flush: Flush, hints: str | None, era: int) -> list[str]:
        """Send a batch inside a transaction, the only place for timeouts behind a pooler."""
        begin(sql, self._database)
        if self._database.history.era != era:
            raise WentBack
        return commit_flush(sql, self._database.history, flush, hints, all_held=False)

    async def _reconnect(self) -> Wire:
        await self.close()
        self._database.check_open()
        driver = await self._database.connect_driver()
        wire = self._wire = Wire(driver, self._database.watchdog, pooler=False)
        wire.line.shorten_patience()  # a batch is small, and waits for no lock
        self._receipt = Receipt(new_id(), 0)
        return wire

    async def close(self) -> None:
        wire, self._wire = self._wire, None
        if wire is not None:
            await wire.connection.close()
