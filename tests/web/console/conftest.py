from contextlib import AsyncExitStack

import pytest

from tests.web.conftest import client_of
from tests.web.console.helpers import TASKS
from tests.web.console.reading import Reader


@pytest.fixture
async def harness(open_worker):
    return await open_worker(*TASKS)


@pytest.fixture
async def open_console(serve):
    async with AsyncExitStack() as stack:

        async def open_console(harness):
            client = client_of(await serve(harness), follow_redirects=True)
            return Reader(await stack.enter_async_context(client))

        yield open_console


@pytest.fixture
async def console(harness, open_client, open_console):
    """Served by a process that has none of the tasks' code."""
    return await open_console(await open_client())
