"""Throughput, failures, latency and unfinished tasks over time, worked out from the tasks' rows.

An index counts the tasks of each interval. Only so many of their rows are read, and stand for the
rest, so some figures of a busy interval are estimates. A task that ends within a minute counts as
ended in the interval in which it began, since no index has such ends.
"""

import asyncio
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import chain
from typing import Any

from attrs import Factory, define

from perdure._client.harness import Harness
from perdure.storage.internals import internals
from perdure.storage.rows.sql import Row
from perdure.storage.rows.tables import BRIEF_LIFE
from perdure.tasks.rules.labels import EVAL
from perdure.tasks.search import BROKEN, LIVE_STATUSES

_MOST_READ = 160  # rows of one index in one part of an interval
_PARTS = 4  # so that a sample is not all from its interval's start

_IS_LATE = f"ended_at - created_at > {BRIEF_LIFE}"
_PERIOD = """(
    SELECT number, CAST(:first AS timestamptz) + number * CAST(:step AS interval) AS first
    FROM generate_series(CAST(:start AS int), CAST(:count AS int) - 1, CAST(:stride AS int))
        number
) part"""
_WITHIN = "{0} >= part.first AND {0} < part.first + CAST(:step AS interval)"
_SURVEY = f"""
SELECT number, CASE WHEN seen.size < {_MOST_READ} THEN seen.size
    ELSE (SELECT count(*) FROM $schema.tasks WHERE {{stretch}}) END, seen.*
FROM {_PERIOD}, LATERAL (
    SELECT count(*) AS size, {{figures}} FROM (
        SELECT created_at, outcome_status IN {BROKEN} AS is_broken, {_IS_LATE} AS is_late,
            status = 'terminal' AND owner_id IS NULL
                AND strpos(coalesce(labels, ''), '"{EVAL}"') = 0 AS is_run,
            date_part('epoch', ended_at - created_at) AS seconds
        FROM $schema.tasks WHERE {{stretch}} LIMIT {_MOST_READ}
    ) sample
) seen WHERE seen.size > 0
"""
_BEGUN_WITHIN = _WITHIN.format("created_at")
_BEGUN = _SURVEY.format(
    stretch=_BEGUN_WITHIN, figures="array_agg(seconds) FILTER (WHERE is_run AND NOT is_late)"
)
# Failures have a survey of their own, or a few among many tasks would be missed.
_BROKEN = _SURVEY.format(
    stretch=f"outcome_status <> 'completed' AND outcome_status = :outcome AND {_BEGUN_WITHIN}",
    figures="count(*) FILTER (WHERE is_run AND NOT is_late)",
)
_ENDED_LATE = _SURVEY.format(
    stretch=f"{_IS_LATE} AND {_WITHIN.format('ended_at')}",
    figures="""array_agg(seconds) FILTER (WHERE is_run),
        count(*) FILTER (WHERE is_run AND is_broken),
        array_agg(date_part('epoch', created_at - CAST(:first AS timestamptz)))""",
)
# The part numbered -1 is all that came before the period.
_LIVE = f"""
SELECT number, (
    SELECT count(*) FROM $schema.tasks WHERE status <> 'terminal' AND status IN {LIVE_STATUSES}
        AND created_at >= CASE WHEN number < 0 THEN '-infinity' ELSE part.first END
        AND created_at < part.first + CAST(:step AS interval)
) FROM {_PERIOD}
"""


@define
class Interval:
    start: datetime
    ended: float = 0  # tasks, with calls
    failed: float = 0  # top-level tasks that failed or faulted, less evals' forks
    unfinished: float = 0  # tasks, at its end
    durations: list[tuple[float, float]] = Factory(list)  # of top-level tasks, with their weights
    estimates: set[str] = Factory(set)  # which of those four rest on a sample


def slowest_usual(durations: list[tuple[float, float]]) -> float | None:
    """The 95th percentile."""
    above = sum(weight for _, weight in durations) / 20
    for seconds, weight in sorted(durations, reverse=True):
        if (above := above - weight) < 0:
            return seconds
    return None


def first_interval(now: datetime, step: timedelta, count: int) -> datetime:
    """The start of the last `count` intervals, of which the newest is under way."""
    return now - (now - datetime.fromtimestamp(0, UTC)) % step - (count - 1) * step


async def read_trends(
    harness: Harness, first: datetime, step: timedelta, count: int
) -> list[Interval]:
    intervals = [Interval(first + number * step) for number in range(count)]
    parts = {"first": first, "step": step / _PARTS, "count": count * _PARTS}

    async def read(statement: str, **given: object) -> list[Row]:
        parameters = parts | {"start": 0, "stride": 1} | given
        return await internals(harness).read(lambda sql: list(sql.rows(statement, **parameters)))

    # Counting takes most of the time, so two connections share it.
    even, odd, late, live, *broken = await asyncio.gather(
        *(read(_BEGUN, start=start, stride=2) for start in (0, 1)),
        read(_ENDED_LATE),
        read(_LIVE, start=-1, step=step, count=count),
        *(read(_BROKEN, outcome=outcome) for outcome in BROKEN),
    )

    def survey(rows: Iterable[Row], feeds: set[str]) -> Iterator[tuple[Any, ...]]:
        """For each part: its interval's number, its tasks, a sampled row's weight, its figures."""
        for part, total, size, *figures in rows:
            if total > size:
                intervals[part // _PARTS].estimates |= feeds
            yield part // _PARTS, total, total / size, *figures

    def outlive(began: int, until: int, tasks: float) -> None:
        """Tasks that did not end as they began, and were unfinished from then on."""
        if began >= 0:
            intervals[began].ended -= tasks
        for interval in intervals[max(0, began) : until]:
            interval.unfinished += tasks

    for number, total, weight, durations in survey(even + odd, {"durations"}):
        intervals[number].ended += total
        intervals[number].durations += [(seconds, weight) for seconds in durations or ()]
    for number, _, weight, failed in survey(chain(*broken), {"failed"}):
        intervals[number].failed += failed * weight
    every_figure = {"ended", "failed", "unfinished", "durations"}
    for number, total, weight, durations, failed, starts in survey(late, every_figure):
        intervals[number].ended += total
        intervals[number].failed += failed * weight
        intervals[number].durations += [(seconds, weight) for seconds in durations or ()]
        for began, tasks in Counter(start // step.total_seconds() for start in starts).items():
            outlive(int(began), number, tasks * weight)
    for began, tasks in live:
        outlive(began, count, tasks)
    for interval in intervals:
        interval.ended = max(0, interval.ended)
    return intervals
