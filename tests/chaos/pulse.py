"""Writes that owe nothing to perdure. They tell when a primary took writes, and what it lost."""

import asyncio
import itertools
import time
from contextlib import suppress

import psycopg

_EVERY = 0.05
_WRITE = """
INSERT INTO pulses VALUES (left(pg_walfile_name(pg_current_wal_lsn()), 8), %s) RETURNING timeline
"""


class Pulse:
    def __init__(self, url):
        self._url = url
        self._first, self._last = {}, {}  # when each timeline acknowledged a write
        with psycopg.connect(url) as connection:
            connection.execute("CREATE TABLE pulses (timeline text, sent_at float)")

    async def keep_writing(self, node_url):
        while True:
            with suppress(psycopg.OperationalError):
                node = await psycopg.AsyncConnection.connect(node_url, autocommit=True)
                async with node:
                    while True:
                        await self._write_if_primary(node)
                        await asyncio.sleep(_EVERY)
            await asyncio.sleep(4 * _EVERY)

    async def _write_if_primary(self, node):
        if await (await node.execute("SELECT 1 WHERE NOT pg_is_in_recovery()")).fetchone():
            (timeline,) = await (await node.execute(_WRITE, [time.time()])).fetchone()
            self._last[timeline] = time.time()
            self._first.setdefault(timeline, self._last[timeline])

    @property
    def promotions(self):
        """When each primary after the first acknowledged its first write."""
        return sorted(self._first.values())[1:]

    def doubtful_spans(self):
        """The (from, to) times outside of which Postgres has lost nothing that it acknowledged.

        A standby has a prefix of the log, so all that came before a pulse which is kept is kept.
        """
        with psycopg.connect(self._url) as connection:
            kept = dict(connection.execute("SELECT timeline, max(sent_at) FROM pulses GROUP BY 1"))
        return [
            (kept.get(old, self._first[old]), max(self._first[new], self._last[old] + _EVERY))
            for old, new in itertools.pairwise(sorted(self._first))
        ]
