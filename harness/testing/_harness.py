"""A harness for tests: a schema of its own, a worker, and a clock that can be moved."""

import secrets
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from datetime import datetime, timedelta

from attrs import evolve

from perdure._client.harness import Harness
from perdure._client.opening import open_database
from perdure._commit.block import finish_despite_cancellation
from perdure._runtime.middleware import Middleware
from perdure._runtime.schedules import Listed
from perdure.storage.checks import check_seconds
from perdure.storage.errors import DefinitionError
from perdure.storage.internals import internals
from perdure.storage.rows.tables import metadata
from perdure.storage.settings import DEFAULT_SETTINGS, Settings
from perdure.tasks.rules.work import CHORES_HINT
from perdure.testing._idleness import until_idle
from perdure.testing._worker import Host, Supervisor, Tripwire

_LONGEST_WAIT = 30  # so that a test which forgot to move the clock fails, and does not hang
_DROP = "DROP SCHEMA IF EXISTS $schema CASCADE"
_EMPTY = "; ".join(f"DELETE FROM $schema.{t}" for t in metadata.tables if t != "compatibility")
_SET_CLOCK = """
CREATE OR REPLACE FUNCTION $schema.now() RETURNS timestamptz LANGUAGE sql
AS 'SELECT clock_timestamp() + make_interval(secs => {seconds:.6f})'
"""


class TestHarness(Harness):
    """A client, beside which a worker runs in this process. `fresh_harness` makes one."""

    __test__ = False
    url: str  # with `settings`, for code under test that opens a harness of its own
    settings: Settings
    _ahead = 0.0
    _supervisor: Supervisor

    async def resume(self) -> None:
        """Its worker is running already."""

    async def now(self) -> datetime:
        """The time by the clock that tasks go by."""
        moment: datetime = await self._read(lambda sql: sql.value("SELECT $schema.now()"))
        return moment

    async def run_until_idle(self, timeout: float | None = 30) -> None:
        """Wait until every task has ended, or waits for a signal, a time or another service."""
        await until_idle(self._supervisor, timeout)

    async def advance(self, by: float | timedelta, timeout: float | None = 30) -> None:
        """Move the clock on, and run all that falls due on the way, each at its own time."""
        seconds = by.total_seconds() if isinstance(by, timedelta) else by
        target = self._ahead + check_seconds(seconds, "`by`")
        quiet_for = await until_idle(self._supervisor, timeout)
        while self._ahead < target:
            self._ahead = min(target, self._ahead + quiet_for)
            await self._read(lambda sql: sql.run(_SET_CLOCK.format(seconds=self._ahead)))
            store = (await self._supervisor.current()).store
            await store.timers.synchronise()
            store.hints.deliver([CHORES_HINT])
            quiet_for = await until_idle(self._supervisor, timeout)
        if self.settings.keep is not None:  # the worker's own pruning goes by the real clock
            await self.prune(self.settings.keep)


@asynccontextmanager
async def fresh_harness(
    database: str,
    *,
    tasks: Iterable[Listed] = (),
    settings: Settings = DEFAULT_SETTINGS,
    deps: object = None,
    middleware: Iterable[Middleware] = (),
) -> AsyncIterator[TestHarness]:
    """A harness on a new schema, which is dropped at the end. Its worker never drains."""
    host = Host(tasks, deps, middleware)
    async with (
        fresh_schema(database, settings) as on_schema,
        open_emptied(database, host, on_schema, None) as harness,
    ):
        yield harness


@asynccontextmanager
async def fresh_schema(url: str, settings: Settings) -> AsyncIterator[Settings]:
    if not isinstance(url, str) or not isinstance(settings, Settings):
        raise DefinitionError("A test harness takes the URL of a database, and Settings(…).")
    settings = evolve(settings, schema=f"perdure_test_{secrets.token_hex(8)}", drain=0)
    async with open_database(url, settings) as database:
        try:
            yield settings
        finally:
            await finish_despite_cancellation(database.read(lambda sql: sql.run(_DROP)))


@asynccontextmanager
async def open_emptied(
    url: str, host: Host, settings: Settings, tripwire: Tripwire | None
) -> AsyncIterator[TestHarness]:
    async with host.open(TestHarness, url, settings) as harness:
        assert isinstance(harness, TestHarness)
        await internals(harness).read(
            lambda sql: sql.run(f"{_EMPTY}; {_SET_CLOCK.format(seconds=0)}")
        )
        harness.url, harness.settings = url, settings
        internals(harness).store.longest_wait = _LONGEST_WAIT
        supervisor = harness._supervisor = Supervisor(url, host, settings, tripwire)  # noqa: SLF001
        try:
            await supervisor.current()
            yield harness
        finally:
            await finish_despite_cancellation(supervisor.stop())
