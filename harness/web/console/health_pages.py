"""Whether all is well: the first page, a group of failures with its cause, and the workers."""

import asyncio
from datetime import datetime, timedelta
from typing import Any

from starlette.responses import Response

from perdure.operations.failures import group_failures, read_cause, read_failures
from perdure.operations.holdups import Ask, read_asks, read_holdups, read_live_groups
from perdure.operations.moments import in_utc, read_clock
from perdure.operations.status import StoreStatus, read_status, status_of
from perdure.operations.task_filters import matching_ids
from perdure.operations.trends import first_interval, read_trends
from perdure.storage.checks import check_choice
from perdure.storage.errors import InvalidValue
from perdure.storage.internals import internals
from perdure.tasks.search import TaskFilter
from perdure.web.console.bulk_pages import MOST_AT_ONCE
from perdure.web.console.charts import charts_of
from perdure.web.console.texts import slice_of
from perdure.web.console.visits import Visit, view

# The length of each one's intervals, and their number.
_PERIODS = {
    "hour": (timedelta(minutes=2), 30),
    "day": (timedelta(hours=1), 24),
    "week": (timedelta(hours=6), 28),
}
_MOST_GROUPED = 1_000
_MOST_ASKS = 8
_OVERDUE = 60  # seconds


async def _period(visit: Visit) -> tuple[str, datetime]:
    """Its name, and its start."""
    period = visit.query("period") or "day"
    check_choice(period, "`period`", tuple(_PERIODS), InvalidValue)
    now = in_utc(await internals(visit.harness).read(read_clock))
    return period, first_interval(now, *_PERIODS[period])


async def show_overview(visit: Visit) -> Response:
    harness, read = visit.harness, internals(visit.harness).read
    period, since = await _period(visit)
    broken = TaskFilter(broken=True, top_level=True, since=since)

    def read_live(sql: Any) -> tuple[StoreStatus, list[Ask], int]:
        groups = read_live_groups(sql)
        return status_of(sql, groups), *read_asks(sql, groups, _MOST_ASKS)

    (status, asks, asking), intervals, failed = await asyncio.gather(
        read(read_live),
        read_trends(harness, since, *_PERIODS[period]),
        matching_ids(harness, broken, _MOST_GROUPED),
    )
    blocked = {group.name for group in status.blocked}
    return visit.page(
        "overview",
        period=period,
        periods=_PERIODS,
        since=since,
        status=status,
        overdue=[
            each
            for each in status.backlog
            if each.oldest_seconds > _OVERDUE and each.name not in blocked
        ],
        charts=charts_of(intervals),
        groups=await read(lambda sql: group_failures(sql, failed)),
        has_more=len(failed) == _MOST_GROUPED,
        paused=await harness.paused(),
        asks=asks,
        asking=asking,
    )


async def show_failures(visit: Visit) -> Response:
    read, group, name = (
        internals(visit.harness).read,
        visit.path("group"),
        visit.exact_query("name"),
    )
    period, since = await _period(visit)
    broken = TaskFilter(broken=True, top_level=True, since=since, name=name or None)
    ids = await matching_ids(visit.harness, broken, MOST_AT_ONCE)
    found = await read(lambda sql: read_failures(sql, ids))
    members = [failure for failure in found.values() if failure.group == group]
    members.sort(key=lambda failure: failure.ended_at, reverse=True)
    return visit.page(
        "failures",
        group=group,
        name=name,
        period=period,
        since=since,
        members=members,
        rows=slice_of(members, visit.number("page"), size=20),
        has_more=len(ids) == MOST_AT_ONCE,
        cause=await read(lambda sql: read_cause(sql, members[0].task_id)) if members else None,
    )


async def show_workers(visit: Visit) -> Response:
    status = await read_status(visit.harness)
    oldest = [each.oldest_id for each in status.backlog]
    holdups = await internals(visit.harness).read(lambda sql: read_holdups(sql, oldest))
    return visit.page("workers", status=status, holdups=holdups)


ROUTES = [
    view("/", show_overview),
    view("/failures/{group}", show_failures),
    view("/workers", show_workers),
]
