"""A worker's heartbeat, on a thread and a connection of its own.

Nothing that tasks do to the event loop, the pool or the thread pool can make it miss a beat.
"""

import asyncio
import math
import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress

from attrs import frozen
from sqlalchemy.ext.asyncio import AsyncConnection

from perdure.migrations.schema import HEAD
from perdure.storage.errors import CommitConflict, Unavailable
from perdure.storage.ids import new_id
from perdure.storage.log import log
from perdure.storage.postgres.pool import RETRY_PAUSE, Database
from perdure.storage.rows.receipts import sweep_receipts
from perdure.storage.rows.sql import Sql
from perdure.storage.shielding import shield
from perdure.tasks.queue import workers

_LOCK = "SELECT pg_advisory_lock(:key)"
_SWEEP_EVERY = 600
_GRACE = 5.0  # after an outage, for every worker to reconnect before any is judged


@frozen(kw_only=True)
class Reports:
    """What a heartbeat tells its worker. They run on the worker's loop."""

    rejoined: Callable[[], None]  # it was taken for dead, and has a new id
    found_dead_worker: Callable[[], None]
    reconnected: Callable[[], None]
    died: Callable[[BaseException], None]


class Heartbeat:
    def __init__(
        self,
        database: Database,
        code: str,
        reports: Reports,
        vitals: Callable[[], tuple[bool, str]],
    ) -> None:
        """`vitals` says whether the worker has stalled, and which tasks it holds."""
        self._vitals, self._outages = vitals, database.outages
        self.connected_at = math.inf
        self._sweep_at = 0.0
        self._connector, self._settings = database.connector, database.settings
        self._code = code
        self._reports = reports
        self._loop = asyncio.get_running_loop()
        self._interval = min(workers.BEAT_SECONDS, self._settings.lease / 5)
        self._gap = min(4 * workers.BEAT_SECONDS, self._settings.lease / 2)
        self._grace = min(_GRACE, self._settings.lease)
        self._id = self.worker_id = new_id()  # as the thread has it, and as the loop does
        self._registered = False
        self._alive_at = 0.0
        self._clean = True
        self._started: Future[str] = Future()
        self._stopped: Future[None] = Future()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="perdure heartbeat", daemon=True)

    async def start(self) -> None:
        """Returns once other processes can see the worker."""
        self._thread.start()
        self.worker_id = await shield(asyncio.wrap_future(self._started))

    def _rejoin(self, id: str) -> None:
        self.worker_id = id
        self._reports.rejoined()

    @property
    def is_recent(self) -> bool:
        """Whether nobody can have judged this worker dead since its last beat."""
        return time.monotonic() - self._alive_at < min(workers.LOCK_GRACE, self._settings.lease)

    def stop(self, *, clean: bool = True) -> asyncio.Future[None]:
        self._clean = self._clean and clean
        self._stop.set()
        stopped = asyncio.wrap_future(self._stopped)
        stopped.add_done_callback(lambda _: self._thread.join(RETRY_PAUSE))
        return stopped

    def _run(self) -> None:
        try:
            asyncio.run(self._keep_connected())
        except BaseException as error:
            if self._started.done():
                self._tell(self._reports.died, error)
            else:
                self._started.set_exception(error)
        finally:
            if not self._stopped.done():
                self._stopped.set_result(None)

    def _tell(self, callback: Callable[..., None], *args: object) -> None:
        with suppress(RuntimeError):  # the loop has closed, which the next beat notices
            self._loop.call_soon_threadsafe(callback, *args)

    def _pause(self, seconds: float) -> bool:
        """Returns whether to go on. It may block: nothing else runs on this thread's loop."""
        return not self._stop.wait(seconds) and not self._loop.is_closed()

    async def _keep_connected(self) -> None:
        database = Database(self._connector, self._settings)
        database.patience = max(self._settings.lease / 5, 1)
        # A new worker has seen no outage, and need only give the others time to miss their beats.
        watch = 1.8 * self._interval
        try:
            while True:
                try:
                    async with database.connection() as connection:
                        try:
                            await self._beat_on(database, connection, watch)
                        finally:
                            await connection.invalidate()  # and with it, the advisory lock
                    return
                except (Unavailable, CommitConflict) as error:
                    if not self._started.done():
                        raise
                    # A connection that was only cut is made anew at once, before anybody judges.
                    was_connected, self.connected_at = self.connected_at < math.inf, math.inf
                    if not was_connected and self._outages is not None:
                        self._outages.began(self, error.problem.partition(". ")[0])
                watch = self._grace
                if not self._pause(0 if was_connected else min(RETRY_PAUSE, self._interval)):
                    return
        finally:
            await database.close()

    async def _beat_on(self, database: Database, connection: AsyncConnection, watch: float) -> None:
        # A new key each time, since the server may not yet have noticed the old connection's end.
        key = None if self._settings.pooler else secrets.randbits(63)
        if key is not None:
            await database.run_on(connection, lambda sql: sql.run(_LOCK, key=key))
        last_beat = time.monotonic()
        judge_from = last_beat + watch

        def beat(sql: Sql) -> None:
            nonlocal last_beat, judge_from
            if time.monotonic() - last_beat > self._gap:
                judge_from = time.monotonic() + self._grace
            last_beat = time.monotonic()
            self._beat(sql, key, judging=last_beat >= judge_from)
            if self.connected_at == math.inf:
                self._note_connected(again=watch == self._grace)
            if last_beat >= self._sweep_at:
                self._sweep_at = last_beat + _SWEEP_EVERY
                workers.sweep_workers(sql, self._settings.orphan_after)
                sweep_receipts(sql)

        while True:
            if self._loop.is_running() or not self._started.done():
                await database.run_on(connection, beat)
            if not self._pause(self._interval):
                await database.run_on(
                    connection, lambda sql: workers.retire(sql, self._id, clean=self._clean)
                )
                return

    def _note_connected(self, *, again: bool) -> None:
        self.connected_at = time.monotonic()
        if self._outages is not None:
            self._outages.ended(self)
        if again:
            self._tell(self._reports.reconnected)

    def _beat(self, sql: Sql, key: int | None, *, judging: bool) -> None:
        sent_at = time.monotonic()
        if self._registered:
            stalled, runs = self._vitals()
            alive, found_dead = workers.beat(
                sql,
                self._id,
                key,
                stalled=stalled,
                runs=runs,
                judging=judging,
                gap=float(self._gap),
                grace=float(self._grace),
            )
            if found_dead:
                self._tell(self._reports.found_dead_worker)
            if alive:
                self._alive_at = sent_at
                return
            log.warning("this worker was taken for dead, and rejoins", worker_id=self._id)
            self._id, self._registered = new_id(), False
        workers.register(sql, self._id, self._settings.lease, key, self._code, HEAD)
        self._registered = True
        if self._started.done():
            self._tell(self._rejoin, self._id)
        else:
            self._alive_at = sent_at
            self._started.set_result(self._id)
