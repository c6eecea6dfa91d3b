"""Today's worker finishes all that revision 0002 left unfinished, and repeats nothing."""

from pathlib import Path

import psycopg
import pytest

from perdure import Harness
from tests.promises.store_0002 import app
from tests.support.invariants import violations
from tests.support.programs import scratch_database
from tests.tasks.helpers import ending, result


@pytest.fixture
async def harness(database_url, monkeypatch):
    monkeypatch.setattr(app, "ran", [])
    with scratch_database(database_url) as url:
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(Path(__file__).with_name("store.sql").read_text())
        async with Harness.open(url, tasks=app.TASKS) as harness:
            await harness.resume()
            yield harness
        assert violations(url, "perdure") == []


async def test_a_parked_function_follows_its_record(harness):
    handle = await harness.start(app.deciding, None, request_id="deciding")
    assert await handle.signal(app.remarks, "first", request_id="first") == "duplicate"
    await handle.signal(app.go, "too late", key="late")
    await handle.signal(app.go, "go")
    assert await result(handle) == [None, True, "first", None, ["a"], "go", "second"]
    assert app.ran == []


async def test_a_clean_up_goes_on(harness):
    handle = await harness.start(app.cleaning, None, request_id="cleaning")
    await handle.signal(app.go, "release")
    assert (await ending(handle), app.ran) == ("aborted", ["release"])
