"""Noticing that the store has gone back in time, as after a failover or a restore.

Two things tell. Each commit names the receipts of this process's latest commits, and fails if the
store lacks one. And a new connection compares the server's timeline with the last one's, since
what this process has only read may be gone too.
"""

import time
from collections.abc import Callable

import psycopg

from perdure.storage.postgres.racing import DriverConnection
from perdure.storage.rows.receipts import Receipt

_SERVER = """
SELECT CASE WHEN NOT pg_is_in_recovery() THEN {identity} END,
    current_setting('transaction_read_only') = 'on'
"""
_TIMELINE = _SERVER.format(identity="left(pg_walfile_name(pg_current_wal_lsn()), 8)")
# For a service that keeps the WAL functions to itself. There, a restart counts as a move.
_START = _SERVER.format(identity="extract(epoch FROM pg_postmaster_start_time())::text")
_VOUCHES_FOR = 86_400  # seconds; well short of the age at which receipts are swept


class History:
    """`era` counts the times that what this process knows of the store has become doubtful."""

    def __init__(self) -> None:
        self.era = 0
        # Each is told whether commits of this very process are lost.
        self.on_break: list[Callable[[bool], None]] = []
        self._latest: dict[Receipt, float] = {}  # those that no later commit vouches for
        self._server: str | None = None
        self._question = _TIMELINE

    def witnesses(self) -> list[Receipt]:
        oldest = time.monotonic() - _VOUCHES_FOR
        return [receipt for receipt, at in self._latest.items() if at > oldest]

    def committed(self, receipt: Receipt, witnesses: list[Receipt]) -> None:
        for earlier in witnesses:
            self._latest.pop(earlier, None)
        self._latest[receipt] = time.monotonic()

    def lost(self, witnesses: list[Receipt]) -> None:
        """The store lacks one of these commits."""
        if any(receipt in self._latest for receipt in witnesses):
            self._latest.clear()
            self._break(own_commits=True)

    def _break(self, *, own_commits: bool) -> None:
        self.era += 1
        for tell in self.on_break:
            tell(own_commits)

    async def meet(self, connection: DriverConnection) -> tuple[bool, bool]:
        """Returns whether the server has taken the last one's place, and if it is read-only."""
        try:
            cursor = await connection.execute(self._question.encode())
        except psycopg.Error:
            if connection.closed or self._server is not None:
                raise
            cursor = await connection.execute(_START.encode())
            self._question = _START
        ((server, is_read_only),) = await cursor.fetchall()
        has_moved = server is not None and not is_read_only and self._server not in (None, server)
        self._server = server if has_moved else self._server or server
        if has_moved:
            self._break(own_commits=False)
        return has_moved, is_read_only
