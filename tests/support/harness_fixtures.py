"""Fixtures that open harnesses on the test's own schema."""

import asyncio
from contextlib import AsyncExitStack

import pytest

from perdure import Harness, Settings


@pytest.fixture
def harness_on_schema(database_url, schema):
    """Like `Harness.open`, for a test that closes a harness itself. Keywords are Settings."""

    def harness(*tasks, url=database_url, deps=None, **settings):
        settings = Settings(**{"schema": schema, "drain": 0, **settings})
        return Harness.open(url, tasks=tasks, settings=settings, deps=deps)

    return harness


@pytest.fixture
async def open_client(harness_on_schema):
    """Opens a harness that stays open until the test ends, and does not resume it."""
    async with AsyncExitStack() as stack:

        async def open_client(*tasks, **settings):
            return await stack.enter_async_context(harness_on_schema(*tasks, **settings))

        yield open_client


@pytest.fixture
def open_worker(open_client):
    async def open_worker(*tasks, **settings):
        harness = await open_client(*tasks, **settings)
        await harness.resume()
        return harness

    return open_worker


async def until(condition, timeout=30):
    """Poll an async function until it returns something true, and return that."""
    async with asyncio.timeout(timeout):
        while not (value := await condition()):
            await asyncio.sleep(0.01)
    return value


async def until_status(handle, status):
    async def reached():
        info = await handle.info()
        return info if info.status == status else None

    return await until(reached)
