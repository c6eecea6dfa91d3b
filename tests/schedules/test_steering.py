"""Defining, listing, pausing, triggering, backfilling and deleting schedules."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from perdure import DefinitionError, InvalidValue, NotFound, Schedule, Settings, sync
from tests.schedules.helpers import (
    DAY,
    HOUR,
    echo,
    firings,
    just_after_the_hour,
    slow,
    statuses,
    tasks_of,
    tick,
)


@pytest.fixture
async def harness(perdure_harness):
    async with perdure_harness(tasks=[tick, slow, echo]) as harness:
        await just_after_the_hour(harness)
        yield harness


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"cron": "61 2 * * *"}, "bad minute, '61'"),
        ({"cron": "0 2 * * MOM"}, "bad day-of-week, 'MOM'"),
        ({"cron": "0 2 31 2 *"}, "day-of-month"),
        ({"cron": "0 2 * *"}, "Write five fields"),
        ({"cron": "0 2 * * *", "tz": "Europe/Berln"}, "zone 'Europe/Berln'.*'Europe/Berlin'"),
        ({"cron": "0 2 * * *", "tz": "../etc"}, "unknown time zone"),
        ({}, "either `cron` or `every`"),
        ({"cron": "* * * * *", "every": 5}, "either `cron` or `every`"),
        ({"every": 0}, "`every` is 0"),
        ({"every": 60, "tz": "Asia/Tokyo"}, "no use for `tz`"),
        ({"every": 60, "overlap": "wait"}, "`overlap` of schedule 's'"),
        ({"every": 60, "missed": "none"}, "`missed` of schedule 's'"),
    ],
)
def test_a_bad_definition_is_refused_with_the_part_that_is_bad(options, complaint):
    with pytest.raises(DefinitionError, match=complaint):
        Schedule("s", tick, **options)


@pytest.mark.parametrize("cron", ["@Weekly", " 0  0 * * sun\r\n"])
async def test_an_expression_and_a_zone_are_read_as_people_type_them(open_client, cron):
    schedule = await (await open_client()).schedule("s", tick, cron=cron, tz="asia/tokyo")
    info = await schedule.info()
    assert (info.tz, f"{info.next_at:%a %H:%M}") == ("Asia/Tokyo", "Sat 15:00")


async def test_mistakes_store_nothing(harness, open_client):
    with pytest.raises(InvalidValue, match=r"input of schedules\.echo"):
        await harness.schedule("s", echo, "not a number", every=60)
    with pytest.raises(InvalidValue, match="given no task"):
        await harness.schedule("s", every=60)
    with pytest.raises(NotFound, match="no schedule named 's'"):
        await harness.schedule("s")
    with pytest.raises(DefinitionError, match="Two schedules are named 's'"):
        await open_client(Schedule("s", tick, every=1), Schedule("s", tick, every=2))


async def test_defining_a_name_again_replaces_its_schedule(harness):
    await harness.schedule("s", echo, 1, cron="0 0 1 1 *")
    await harness.schedule("s", "schedules.echo", 2, every=timedelta(hours=1))
    await harness.advance(HOUR)
    assert [task.outcome.result for task in await tasks_of(harness)] == [2]
    assert [(each.name, each.every) async for each in harness.schedules()] == [("s", HOUR)]


async def test_a_paused_schedule_stays_so_when_redefined_and_makes_up_for_nothing(harness):
    await (schedule := await harness.schedule("s", tick, every=DAY)).pause()
    await harness.schedule("s", tick, every=HOUR, missed="all")
    await harness.advance(3 * HOUR)
    info = await schedule.info()
    assert (info.paused, info.next_at, info.last) == (True, None, None)

    await schedule.unpause()
    await harness.advance(HOUR)
    assert await statuses(schedule) == ["started"]


async def test_a_trigger_starts_one_task_for_its_request_id_and_counts_for_overlap(harness):
    schedule = await harness.schedule("s", slow, 1.5 * HOUR, every=HOUR)
    handles = await asyncio.gather(*(schedule.trigger(request_id="now") for _ in range(3)))
    await harness.advance(HOUR)
    assert {handle.id for handle in handles} == {(await harness.task(request_id="now")).id}
    assert await statuses(schedule) == ["started", "overlapped"]


async def test_a_backfill_runs_in_order_the_past_times_that_have_not_run(harness):
    schedule = await harness.schedule("s", tick, every=HOUR)
    await harness.advance(HOUR)
    now = await harness.now()
    span = now - timedelta(hours=3.5), now + timedelta(days=1)

    assert [await schedule.backfill(*span), await schedule.backfill(*span)] == [3, 0]
    await harness.run_until_idle()

    *past, last = [firing.scheduled_for.isoformat() for firing in await firings(schedule)]
    assert [task.outcome.result for task in await tasks_of(harness)] == [last, *past]


async def test_a_bad_backfill_is_refused(harness):
    schedule, now = await harness.schedule("s", tick, every=HOUR), datetime.now(UTC)
    for since, complaint in [
        (datetime(2020, 1, 1), "has a time zone"),
        (datetime.min.replace(tzinfo=UTC), "in the year 1"),
        (now + timedelta(days=1), "is after"),
        (now - timedelta(days=500), "more than 10,000 times"),
    ]:
        with pytest.raises(InvalidValue, match=complaint):
            await schedule.backfill(since, now)
    assert await firings(schedule) == []


async def test_a_deleted_schedule_fires_no_more_and_its_task_goes_on(harness):
    schedule = await harness.schedule("s", slow, 2 * HOUR, every=HOUR, overlap="queue")
    await harness.advance(2 * HOUR)
    await schedule.delete()
    await harness.advance(DAY)
    assert [task.outcome.status for task in await tasks_of(harness)] == ["completed"]
    with pytest.raises(NotFound):
        await schedule.pause()


async def test_pruning_removes_old_firings_but_for_the_last(harness):
    schedule = await harness.schedule("s", tick, every=HOUR)
    await harness.advance(3 * HOUR)
    await schedule.pause()
    await harness.advance(2 * DAY)
    last = (await schedule.info()).last
    await harness.prune(DAY)
    assert await firings(schedule) == [last]


def test_the_synchronous_client_steers_a_schedule(database_url, schema):
    with sync.Harness.open(database_url, settings=Settings(schema=schema)) as harness:
        schedule = harness.schedule("s", tick, cron="0 2 * * *", tz="Europe/Berlin")
        schedule.pause()
        task = harness.schedule("s").trigger()
        assert [firing.task_id for firing in schedule.firings()] == [task.id]
        assert [(info.name, info.paused) for info in harness.schedules()] == [("s", True)]
        schedule.delete()
        assert list(harness.schedules()) == []
