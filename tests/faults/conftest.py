from contextlib import AsyncExitStack

import pytest

from tests.faults.inspection import Inspector
from tests.faults.stage import Stage
from tests.support.postgres import ThrowawayPostgres
from tests.support.processes import worker_process
from tests.support.proxy import Proxy


@pytest.fixture
def stage(tmp_path, schema):
    return Stage(str(tmp_path), schema)


@pytest.fixture
def database(database_url, schema):
    return Inspector(database_url, schema)


@pytest.fixture
async def client(open_client, database):
    harness = await open_client()
    await database.create_payments()
    return harness


@pytest.fixture
async def spawn_worker(database_url, schema):
    """Starts a process with every task of helpers.py. Keywords are Settings."""
    async with AsyncExitStack() as stack:

        async def spawn_worker(url=database_url, **settings):
            process = worker_process("tests.faults.helpers:TASKS", url, schema, **settings)
            return await stack.enter_async_context(process)

        yield spawn_worker


@pytest.fixture
def proxy(database_url):
    """List it before the fixtures that open harnesses, so that it outlasts them."""
    with Proxy(database_url) as proxy:
        yield proxy


@pytest.fixture(scope="module")
def postgres():
    with ThrowawayPostgres() as postgres:
        yield postgres
