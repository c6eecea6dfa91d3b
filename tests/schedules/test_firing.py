"""When a schedule fires, and what it starts."""

import asyncio
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import pairwise

import psycopg
import pytest

from perdure import Context, Schedule, durable
from tests.schedules.helpers import (
    DAY,
    HOUR,
    MINUTE,
    firings,
    just_after_the_hour,
    set_clock,
    slow,
    statuses,
    tasks_of,
    tick,
)
from tests.support.harness_fixtures import until

WAITING_WRITERS = """
SELECT count(DISTINCT pid) FROM pg_locks
WHERE relation = %s::regclass AND pg_blocking_pids(pid) <> '{}'
"""


@pytest.fixture
def clock(database_url, schema):
    return partial(set_clock, database_url, schema)


async def until_caught_up(schedule, moment):
    async def caught_up():
        is_past = (await schedule.info()).next_at > datetime.fromisoformat(moment)
        return is_past and "queued" not in await statuses(schedule)

    await until(caught_up)


async def test_a_listed_schedule_starts_its_task_at_each_time(perdure_harness):
    hourly = Schedule("hourly", tick, "input", every=HOUR, labels={"tenant": "acme"})
    async with perdure_harness(tasks=[hourly]) as harness:
        first = (await (schedule := await harness.schedule("hourly")).info()).next_at
        await harness.advance(first + timedelta(hours=2.5) - await harness.now())

        times = [first + timedelta(hours=hours) for hours in range(3)]
        tasks = await tasks_of(harness, labels={"perdure.schedule": "hourly", "tenant": "acme"})
        assert first.timestamp() % HOUR == 0
        assert [(t.input, t.outcome.result) for t in tasks] == [
            ("input", time.isoformat()) for time in times
        ]
        assert [(f.scheduled_for, f.task_id) for f in await firings(schedule)] == [
            (time, task.id) for time, task in zip(times, tasks, strict=True)
        ]
        info = await schedule.info()
        assert (info.last.task_id, info.next_at) == (tasks[-1].id, first + timedelta(hours=3))


async def test_calls_have_the_time_of_their_firing_and_other_tasks_have_none(perdure_harness):
    @durable("schedules.caller")
    async def caller(ctx: Context, _: None) -> bool:
        return await ctx.call(tick, None) == ctx.scheduled_for.isoformat()

    async with perdure_harness(tasks=[caller, tick]) as harness:
        schedule = await harness.schedule("daily", caller, every=DAY)
        assert await (await schedule.trigger()).result() is True
        assert await (await harness.start(tick, None)).result() is None


@pytest.mark.parametrize(
    ("eve", "times"),
    [
        ("2031-03-28", ["29T02:30:00+01:00", "30T03:00:00+02:00", "31T02:30:00+02:00"]),
        ("2031-10-24", ["25T02:30:00+02:00", "26T02:30:00+02:00", "27T02:30:00+01:00"]),
    ],
)
async def test_a_daily_time_fires_once_on_the_days_when_clocks_change(perdure_harness, eve, times):
    async with perdure_harness(tasks=[tick]) as harness:
        await harness.advance(datetime.fromisoformat(f"{eve}T12:00Z") - await harness.now())
        await harness.schedule("nightly", tick, cron="30 2 * * *", tz="Europe/Berlin")
        await harness.advance(3 * DAY)
        assert [task.outcome.result[8:] for task in await tasks_of(harness)] == times


@pytest.mark.parametrize("night", ["2024-03-30T23:00Z", "2024-10-26T23:00Z"])
async def test_a_frequent_time_keeps_its_pace_when_clocks_change(open_client, night):
    harness, since = await open_client(), datetime.fromisoformat(night)
    schedule = await harness.schedule("often", tick, cron="*/20 * * * *", tz="Europe/Berlin")
    assert await schedule.backfill(since, since + timedelta(hours=4)) == 13
    gaps = {b.scheduled_for - a.scheduled_for for a, b in pairwise(await firings(schedule))}
    assert gaps == {timedelta(minutes=20)}


@pytest.mark.parametrize(
    ("overlap", "expected"),
    [
        ("skip", ["started", "overlapped", "overlapped", "started"]),
        ("queue", ["started", "started", "queued", "queued"]),
        ("allow", ["started"] * 4),
    ],
)
async def test_overlap_decides_a_time_at_which_the_last_task_is_live(
    perdure_harness, overlap, expected
):
    async with perdure_harness(tasks=[slow]) as harness:
        await just_after_the_hour(harness)
        schedule = await harness.schedule("s", slow, 2.5 * HOUR, every=HOUR, overlap=overlap)
        await harness.advance(4 * HOUR + MINUTE)

        assert await statuses(schedule) == expected
        first, second, *_ = tasks = await tasks_of(harness)
        assert len(tasks) == expected.count("started")
        assert (second.created_at < first.ended_at) == (overlap == "allow")


@pytest.mark.parametrize(
    ("missed", "back_at", "expected"),
    [
        ("latest", "03:30", ["missed", "missed", "started"]),
        ("all", "03:30", ["started"] * 3),
        ("skip", "03:30", ["missed"] * 3),
        ("skip", "03:00:05", ["missed", "missed", "started"]),
    ],
)
async def test_missed_decides_the_times_of_an_outage(
    open_client, open_worker, clock, missed, back_at, expected
):
    clock("2040-01-01T00:30Z")
    client = await open_client()
    schedule = await client.schedule("s", tick, cron="0 * * * *", missed=missed)
    clock(f"2040-01-01T{back_at}Z")

    # Listing it again, as a deploy does, must not forget what is due.
    await open_worker(Schedule("s", tick, cron="0 * * * *", missed=missed), poll=0.05)
    await until_caught_up(schedule, "2040-01-01T03:30Z")

    assert await statuses(schedule) == expected
    assert len(await tasks_of(client)) == expected.count("started")


async def test_an_outage_of_thousands_of_times_runs_only_the_latest(
    open_client, open_worker, clock
):
    clock("2040-01-01T00:00:30Z")
    schedule = await (await open_client()).schedule("s", tick, every=MINUTE)
    clock("2040-01-03T00:00:01Z")
    await open_worker(tick)
    await until_caught_up(schedule, "2040-01-03T00:00:01Z")
    assert await statuses(schedule) == ["missed"] * (2 * 24 * 60 - 1) + ["started"]


async def test_racing_workers_start_one_task_for_each_firing(open_client, open_worker, clock):
    clock("2040-01-01T00:30Z")
    client = await open_client()
    schedules = [
        await client.schedule(f"s{n}", tick, every=HOUR, missed="all", overlap="allow")
        for n in range(12)
    ]
    await asyncio.gather(*(open_worker(tick, poll=0.02) for _ in range(3)))
    clock("2040-01-01T10:30Z")
    for schedule in schedules:
        await until_caught_up(schedule, "2040-01-01T10:30Z")

    started = [
        (task.labels["perdure.schedule"], task.labels["perdure.scheduled_for"])
        for task in await tasks_of(client)
    ]
    assert sorted(started) == sorted(
        (f"s{n}", datetime(2040, 1, 1, hour, tzinfo=UTC).isoformat())
        for n in range(12)
        for hour in range(1, 11)
    )


async def test_a_worker_passes_over_a_schedule_that_another_is_firing(
    open_client, open_worker, database_url, schema
):
    client, now = await open_client(), datetime.now(UTC)
    held, other = [await client.schedule(name, tick, cron="@yearly") for name in ("held", "other")]
    last_year = now.replace(year=now.year - 1, month=1, day=2), now
    assert await held.backfill(*last_year) == 1

    with psycopg.connect(database_url) as holder:

        async def waiting():
            return holder.execute(WAITING_WRITERS, [f"{schema}.firings"]).fetchone()[0]

        async def second_has_looked():
            return await statuses(other) == ["started"] or await waiting() > 1

        holder.execute(f"SELECT FROM {schema}.firings FOR UPDATE")
        await open_worker(tick)
        await until(waiting)
        await other.backfill(*last_year)
        await open_worker(tick)
        await until(second_has_looked)

    for schedule in held, other:
        await until_caught_up(schedule, now.isoformat())
    assert len(await tasks_of(client)) == 2


@pytest.mark.slow
async def test_a_crash_at_any_commit_leaves_one_task_for_each_firing(perdure_crashes):
    async def scenario(harness):
        await just_after_the_hour(harness)
        schedule = await harness.schedule("s", tick, every=HOUR)
        await harness.advance(2 * HOUR)
        assert await statuses(schedule) == ["started"] * 2
        assert [task.outcome.status for task in await tasks_of(harness)] == ["completed"] * 2

    assert await perdure_crashes(scenario, tasks=[tick])
