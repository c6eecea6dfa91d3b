"""Today's worker finishes all that revision 0002 left unfinished, and repeats nothing."""

from pathlib import Path

import psycopg
import pytest

from perdure import Harness, Settings
from tests.functions.helpers import until_info
from tests.promises.store_0002 import app
from tests.schedules.helpers import firings, set_clock
from tests.support.harness_fixtures import until
from tests.support.invariants import violations
from tests.support.programs import scratch_database
from tests.tasks.helpers import ending, result


@pytest.fixture
def now():
    """The store was saved on 1 June, at noon."""
    return "2020-06-03T12:00Z"


@pytest.fixture
def settings():
    return Settings()


@pytest.fixture
async def harness(database_url, monkeypatch, now, settings):
    monkeypatch.setattr(app, "ran", [])
    with scratch_database(database_url) as url:
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(Path(__file__).with_name("store.sql").read_text())
        set_clock(url, "perdure", now)
        async with Harness.open(url, tasks=app.TASKS, settings=settings) as harness:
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


async def test_undos_go_on_in_their_order(harness):
    handle = await harness.task(request_id="declined")
    (waiting,) = [call for call in (await handle.inspect()).calls if call.status == "sleeping"]
    await (await harness.task(waiting.task_id)).signal(app.go, "go")
    assert (await ending(handle), (await handle.info()).undo) == ("failed", "done")
    assert app.ran == ["refund amex", "refund visa"]


async def test_a_faulted_run_is_found_by_its_label_and_retried(harness, monkeypatch):
    monkeypatch.setattr(app, "fixes", ["fixed"])
    (info,) = [info async for info in harness.tasks(labels={"customer": "7"}, top_level=True)]
    handle = await harness.task(info.id)
    await handle.retry()
    assert (await result(handle), app.ran) == ("fixed", ["fixed"])


async def test_a_schedule_makes_up_for_its_missed_times_and_repeats_none(harness):
    daily = await harness.schedule("daily")

    async def have_started():
        return [each.status for each in await firings(daily)] == ["started"] * 3

    await until(have_started)
    days = [await result(await harness.task(each.task_id)) for each in await firings(daily)]
    assert days == [1, 2, 3]


@pytest.mark.parametrize("settings", [Settings(concurrency=1)], ids=["one at a time"])
async def test_paused_tasks_wait_and_then_go_by_priority(harness):
    ordinary = await harness.task(request_id="ordinary")
    assert (await ordinary.info()).held_by == "pause"
    await harness.unpause("mail")
    await result(ordinary)
    assert app.ran == ["urgent", "ordinary"]


async def test_a_start_under_a_rate_still_counts_for_its_tenant(harness):
    same = await harness.start(app.limited, None, labels={"tenant": "a"})
    other = await harness.start(app.limited, None, labels={"tenant": "b"})
    assert await result(other) == "b"
    await until_info(same, lambda info: info.held_by == "bank")
    assert (await (await harness.task(request_id="held")).info()).status == "pending"


@pytest.mark.parametrize("now", ["2020-06-10T12:00Z"])
async def test_what_a_rate_or_a_delay_held_back_runs_in_its_time(harness):
    await harness.unpause("mail")
    assert await result(await harness.task(request_id="held")) == "a"
    await result(await harness.task(request_id="later"))
    assert "later" in app.ran
