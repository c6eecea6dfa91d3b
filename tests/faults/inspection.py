"""What the database says, asked on connections of the test's own."""

import psycopg

from tests.faults.helpers import account
from tests.support.harness_fixtures import until


class Inspector:
    def __init__(self, url, schema):
        self._url = url
        self._schema = schema

    async def rows(self, statement):
        async with await psycopg.AsyncConnection.connect(self._url, autocommit=True) as connection:
            cursor = await connection.execute(statement.replace("$schema", self._schema))
            return await cursor.fetchall() if cursor.description else []

    async def value(self, statement):
        ((value,),) = await self.rows(statement)
        return value

    async def until(self, condition):
        await until(lambda: self.value(f"SELECT {condition}"))

    async def now(self):
        return await self.value("SELECT clock_timestamp()")

    async def until_workers(self, state, count):
        await self.until(f"count(*) = {count} FROM $schema.workers WHERE state = '{state}'")

    async def until_waiting_for_locks(self, count):
        await self.until(
            f"count(*) >= {count} FROM pg_stat_activity"
            " WHERE wait_event_type = 'Lock' AND query LIKE '%$schema%'"
        )

    async def create_payments(self):
        await self.rows("CREATE TABLE $schema.payments (pid int)")

    async def payments(self, conversation):
        """How many payments there are, by the entries, the document and the user's table."""
        document = await conversation.read(account)
        return (
            (await kinds_of_entries(conversation)).count("paid"),
            document.payments if document else 0,
            await self.value("SELECT count(*) FROM $schema.payments"),
        )


async def kinds_of_entries(conversation):
    return [entry.kind async for entry in conversation.entries()]


async def restarts_of(handle):
    """From its history, since a checkpoint clears the count."""
    return [event for event in await handle.history() if event.type == "restart"]
