from contextlib import AsyncExitStack

import pytest

from perdure import Settings
from tests.functions.helpers import Deploys, World
from tests.tasks.conftest import client, launch

__all__ = ["client", "launch"]


@pytest.fixture
def world():
    return World()


@pytest.fixture(params=[600, 0], ids=["in memory", "parked"])
async def kit(request, perdure_harness, world):
    """Opens a test harness, whose functions either stay in memory or are rerun after each wait."""
    async with AsyncExitStack() as stack:

        async def kit(*tasks, **settings):
            settings = Settings(park_after=request.param, **settings)
            opening = perdure_harness(tasks=[*tasks, *world.tasks], settings=settings)
            return await stack.enter_async_context(opening)

        yield kit


@pytest.fixture
async def deploy(harness_on_schema, world):
    """Stops the last worker cleanly, and starts one with these tasks."""
    deploys = Deploys(harness_on_schema, world.tasks)
    yield deploys
    await deploys.stop()
