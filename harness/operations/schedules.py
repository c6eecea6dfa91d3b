"""Schedules and their firings a page at a time, and backfills between typed moments."""

from datetime import datetime
from functools import partial

from perdure._client.harness import Harness
from perdure.operations.moments import resolve_moment
from perdure.operations.pages import Page, bad_cursor, check_limit, page_of
from perdure.storage.checks import check_name
from perdure.storage.errors import InvalidValue
from perdure.storage.internals import internals
from perdure.tasks.rules.deferring import check_moment
from perdure.tasks.schedules.info import Firing, ScheduleInfo, read_firings, schedules_after


async def list_schedules(harness: Harness, after: str | None, limit: int) -> Page[ScheduleInfo]:
    """In the order of their names."""
    name = "" if after is None else check_name(after, "the cursor")
    read = partial(schedules_after, name=name, limit=check_limit(limit) + 1)
    return page_of(await internals(harness).read(read), limit, lambda info: info.name)


async def list_firings(harness: Harness, name: str, after: str | None, limit: int) -> Page[Firing]:
    """Newest first."""
    try:
        before = None if after is None else check_moment(datetime.fromisoformat(after), "it")
    except (ValueError, InvalidValue):
        raise bad_cursor(str(after)) from None
    name = check_name(name, "a schedule's name")
    read = partial(read_firings, name=name, before=before, limit=check_limit(limit) + 1)
    found = await internals(harness).read(read)
    return page_of(found, limit, lambda firing: f"{firing.scheduled_for:%Y-%m-%dT%H:%M:%S.%f}Z")


async def backfill_between(harness: Harness, name: str, since: str, until: str) -> int:
    """Backfill from one typed moment to another, and say how many firings that queued."""
    schedule = await harness.schedule(name)
    return await schedule.backfill(
        await resolve_moment(harness, since), await resolve_moment(harness, until)
    )
