"""A harness for tests: a schema of its own, a worker, and a clock that can be moved."""

import secrets
from collections.abc import AsyncIterator, Iterable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from datetime import datetime, timedelta
from typing import Any

from attrs import evolve

from perdure._blocks import finish_despite_cancellation
from perdure._harness import DEFAULT_SETTINGS, Harness
from perdure._naps import CLOCK_HINT
from perdure._task_tx import check_seconds
from perdure.storage.errors import DefinitionError
from perdure.storage.settings import Settings
from perdure.tasks.definition import Task, collect_definitions
from perdure.tasks.work import CHORES_HINT
from perdure.testing._idleness import seconds_to_next_deadline, until_idle
from perdure.testing._worker import Supervisor, Tripwire

_SET_CLOCK = """
CREATE OR REPLACE FUNCTION $schema.now() RETURNS timestamptz LANGUAGE sql
AS 'SELECT clock_timestamp() + make_interval(secs => {seconds:.6f})'
"""


class TestHarness(Harness):
    """A client, beside which a worker runs in this process. `fresh_harness` makes one."""

    __test__ = False
    url: str  # with `settings`, for code under test that opens a harness of its own
    settings: Settings
    _supervisor: Supervisor
    _ahead = 0.0

    async def resume(self) -> None:
        """Its worker is running already."""

    async def now(self) -> datetime:
        """The time by the clock that tasks go by."""
        moment: datetime = await self._read(lambda sql: sql.value("SELECT $schema.now()"))
        return moment

    async def run_until_idle(self, timeout: float | None = 30) -> None:
        """Wait until every task has ended, or waits for a signal, a later time or missing code."""
        await until_idle(self._supervisor, timeout)

    async def advance(self, by: float | timedelta, timeout: float | None = 30) -> None:
        """Move the clock on, and run all that falls due on the way, each at its own time."""
        seconds = by.total_seconds() if isinstance(by, timedelta) else by
        target = self._ahead + check_seconds(seconds, "`by`")
        await self.run_until_idle(timeout)
        while self._ahead < target:
            worker = await self._supervisor.current()
            self._ahead = min(target, self._ahead + await seconds_to_next_deadline(worker))
            await self._read(lambda sql: sql.run(_SET_CLOCK.format(seconds=self._ahead)))
            (await self._supervisor.current())._store.hints.deliver([CLOCK_HINT, CHORES_HINT])
            await self.run_until_idle(timeout)


def fresh_harness(
    database: str, *, tasks: Iterable[Task[Any, Any]] = (), settings: Settings = DEFAULT_SETTINGS
) -> AbstractAsyncContextManager[TestHarness]:
    """A harness on a new schema, which is dropped at the end. Its worker never drains."""
    return open_fresh(database, tasks, settings, None)


@asynccontextmanager
async def open_fresh(
    url: str, tasks: Iterable[Task[Any, Any]], settings: Settings, tripwire: Tripwire | None
) -> AsyncIterator[TestHarness]:
    if not isinstance(url, str) or not isinstance(settings, Settings):
        raise DefinitionError("A test harness takes the URL of a database, and Settings(…).")
    definitions = list(collect_definitions(tasks).values())
    settings = evolve(settings, schema=f"perdure_test_{secrets.token_hex(8)}", drain=0)
    async with TestHarness.open(url, tasks=definitions, settings=settings) as harness:
        assert isinstance(harness, TestHarness)
        harness.url, harness.settings = url, settings
        harness._supervisor = Supervisor(url, definitions, settings, tripwire)
        try:
            await harness._supervisor.current()
            yield harness
        finally:
            await finish_despite_cancellation(_clean_up(harness))


async def _clean_up(harness: TestHarness) -> None:
    try:
        await harness._supervisor.stop()
    finally:
        await harness._read(lambda sql: sql.run("DROP SCHEMA IF EXISTS $schema CASCADE"))
