import shutil
from contextlib import AsyncExitStack

import pytest
from playwright.async_api import async_playwright

from tests.web.conftest import TOKEN, client_of
from tests.web.console.browsing import tab_on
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


@pytest.fixture(scope="module")
async def browser():
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("Chromium is not on PATH. On Debian: apt install chromium")
    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
async def page(browser, harness, open_client, serve):
    """Signed in to a console that has none of the tasks' code."""
    async with tab_on(browser, await serve(await open_client())) as page:
        await page.goto(f"/?token={TOKEN}")
        yield page
