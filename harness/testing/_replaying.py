"""`perdure replay`, for a test."""

from collections.abc import Iterable

from perdure._client.harness import Harness
from perdure._runtime.schedules import Listed
from perdure.operations.replaying import ReplayReport, replay_live_runs
from perdure.storage.settings import DEFAULT_SETTINGS, Settings


async def replay(
    database: str,
    *,
    tasks: Iterable[Listed],
    settings: Settings = DEFAULT_SETTINGS,
    deps: object = None,
) -> ReplayReport:
    """Check a store's live functions against these tasks. It runs no call and stores nothing."""
    opening = Harness.open(database, tasks=tasks, settings=settings, migrate=False, deps=deps)
    async with opening as harness:
        return await replay_live_runs(harness)
