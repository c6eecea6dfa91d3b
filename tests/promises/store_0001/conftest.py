from pathlib import Path

import psycopg
import pytest

from perdure import Harness, Settings
from tests.promises.store_0001 import app
from tests.support.programs import scratch_database


@pytest.fixture(scope="module")
def url(database_url):
    """Each module has a copy of the store."""
    with scratch_database(database_url) as url:
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(Path(__file__).with_name("store.sql").read_text())
        yield url


@pytest.fixture
async def harness(url):
    """A client with all the code. Opening it brings the schema up to date."""
    tasks = [*app.SETTLING, *app.CRASHING]
    async with Harness.open(url, tasks=tasks, settings=Settings(drain=0, poll=0.05)) as harness:
        yield harness


@pytest.fixture
async def handles(harness):
    """The stored tasks, each found by repeating its request."""
    found = {}
    for id, start in (app.SETTLED | app.CRASHED | app.UNSTARTED).items():
        found[id] = await harness.start(*start, request_id=id, on_mismatch="raise")
    found["across"] = await harness.start(
        app.gather, found["awaiting"].id, request_id="across", on_mismatch="raise"
    )
    for id, fork in {"ended fork": app.ENDED_FORK, "nested fork": app.NESTED_FORK}.items():
        found[id] = await found["essay"].fork(**fork, request_id=id, on_mismatch="raise")
    assert [id for id, handle in found.items() if not handle.duplicate] == []
    return found
