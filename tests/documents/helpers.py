"""The documents and the small steps that these tests share."""

import psycopg
from attrs import define
from psycopg import sql

from perdure import Doc

UNKNOWN_ID = "01900000-0000-7000-8000-000000000000"


@define
class Count:
    n: int = 0


counter = Doc("test.counter", Count, history="rewindable", fork="as_of")
latest = Doc("test.latest", Count)
shared = Doc("test.shared", Count, scope="global", history="rewindable")
scratch = Doc("test.scratch", Count, scope="task", history="rewindable")


async def set_count(conversation, n, doc=counter, **address):
    """Returns the id of an entry that the same commit adds."""
    async with conversation.commit() as tx:
        (await tx.doc(doc, **address)).n = n
        return tx.append("set", n)


async def append(conversation, *data):
    async with conversation.commit() as tx:
        return [tx.append("note", item) for item in data]


async def listed(iterator):
    return [item async for item in iterator]


async def transcript(conversation, **options):
    return [entry.data async for entry in conversation.entries(**options)]


async def past_values(reader, doc=counter, **address):
    return [revision.value async for revision in reader.history(doc, **address)]


class Tables:
    """Looks at what is stored, for the tests that are about its size."""

    def __init__(self, database_url, schema):
        self._url, self._schema = database_url, schema

    def rows(self, statement):
        with psycopg.connect(self._url) as connection:
            query = sql.SQL(statement).format(schema=sql.Identifier(self._schema))
            return connection.execute(query).fetchall()

    def count(self, table):
        return self.rows(f"SELECT count(*) FROM {{schema}}.{table}")[0][0]

    def counts(self):
        tables = ("conversations", "entries", "documents", "revisions", "submissions", "tasks")
        return {table: self.count(table) for table in tables}
