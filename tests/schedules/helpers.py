"""Tasks to schedule, and ways to see what a schedule did."""

from datetime import UTC, datetime

import psycopg

from perdure import Context, durable

MINUTE, HOUR, DAY = 60, 3600, 86_400


@durable("schedules.tick")
async def tick(ctx: Context, input: object) -> str | None:
    return ctx.scheduled_for and ctx.scheduled_for.isoformat()


@durable("schedules.slow")
async def slow(ctx: Context, seconds: float) -> None:
    await ctx.delay(seconds)


@durable("schedules.echo")
async def echo(ctx: Context, input: int) -> int:
    return input


async def firings(schedule):
    """Oldest first."""
    return [firing async for firing in schedule.firings()][::-1]


async def statuses(schedule):
    return [firing.status for firing in await firings(schedule)]


async def tasks_of(harness, **filters):
    return [info async for info in harness.tasks(top_level=True, **filters)]


async def advance_to(harness, moment):
    await harness.advance(moment - await harness.now())


async def just_after_the_hour(harness):
    await harness.advance(HOUR - (await harness.now()).timestamp() % HOUR + 1)


def set_clock(url, schema, moment):
    """A jump with no worker watching, which is how an outage looks to the store."""
    ahead = (datetime.fromisoformat(moment) - datetime.now(UTC)).total_seconds()
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(
            f"CREATE OR REPLACE FUNCTION {schema}.now() RETURNS timestamptz LANGUAGE sql"
            f" AS 'SELECT clock_timestamp() + make_interval(secs => {ahead})'"
        )
