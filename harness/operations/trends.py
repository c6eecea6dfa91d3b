"""Throughput, failures, latency and unfinished tasks over time, worked out from the tasks' rows.

An index counts the tasks of each interval. Only so many of their rows are read, and stand for the
rest, so the figures of a busy interval are estimates. A task that ends within a minute counts in
the interval in which it began, since no index has such ends.
"""

from datetime import UTC, datetime, timedelta

from attrs import Factory, define

from perdure.storage.rows.sql import Sql
from perdure.storage.rows.tables import BRIEF_LIFE
from perdure.tasks.rules.labels import EVAL
from perdure.tasks.search import BROKEN

_MOST_READ = 600  # rows of one index in one interval

_SURVEY = f"""
SELECT number, seen.*, CASE WHEN seen.size < {_MOST_READ} THEN seen.size
    ELSE (SELECT count(*) FROM $schema.tasks WHERE {{stretch}}) END
FROM (
    SELECT number, CAST(:first AS timestamptz) + number * CAST(:step AS interval) AS first
    FROM generate_series(0, CAST(:count AS int) - 1) number
) b, LATERAL (
    SELECT count(*) AS size, count(*) FILTER (WHERE counts),
        count(*) FILTER (WHERE counts AND is_run AND outcome_status IN {BROKEN}),
        array_agg(seconds) FILTER (WHERE counts AND is_run)
    FROM (
        SELECT status = 'terminal' AND {{counts}} AS counts, outcome_status,
            owner_id IS NULL AND strpos(coalesce(labels, ''), '"{EVAL}"') = 0 AS is_run,
            date_part('epoch', ended_at - created_at) AS seconds
        FROM $schema.tasks WHERE {{stretch}} LIMIT {_MOST_READ}
    ) sample
) seen WHERE seen.size > 0
"""
_IS_LATE = f"ended_at - created_at > {BRIEF_LIFE}"
_WITHIN = "{0} >= b.first AND {0} < b.first + CAST(:step AS interval)"
_BEGUN = _WITHIN.format("created_at")
_ALL = _SURVEY.format(stretch=_BEGUN, counts=f"NOT {_IS_LATE}")
_LATE = _SURVEY.format(stretch=f"{_IS_LATE} AND {_WITHIN.format('ended_at')}", counts="true")
# Failures have a survey of their own, or a few among many tasks would be missed.
_BROKEN = _SURVEY.format(
    stretch=f"outcome_status <> 'completed' AND outcome_status = :outcome AND {_BEGUN}",
    counts=f"NOT {_IS_LATE}",
)


@define
class Interval:
    start: datetime
    begun: float = 0  # tasks, with calls
    ended: float = 0  # the same
    failed: float = 0  # top-level tasks that failed or faulted, less evals' forks
    unfinished: float = 0  # tasks, at its end
    durations: list[tuple[float, float]] = Factory(list)  # of top-level tasks, with their weights
    is_estimate: bool = False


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


def read_trends(sql: Sql, first: datetime, step: timedelta, count: int) -> list[Interval]:
    intervals = [Interval(first + number * step) for number in range(count)]
    surveys = [(_ALL, None), (_LATE, None), *((_BROKEN, outcome) for outcome in BROKEN)]
    for survey, outcome in surveys:
        rows = sql.rows(survey, first=first, step=step, count=count, outcome=outcome)
        for number, size, ended, failed, durations, total in rows:
            interval, weight = intervals[number], total / size
            interval.is_estimate |= total > size
            if survey is _ALL:
                interval.begun = total
            else:
                interval.failed += failed * weight
            if survey is not _BROKEN:
                interval.ended += ended * weight
                interval.durations += [(seconds, weight) for seconds in durations or ()]
    return intervals


def count_back(intervals: list[Interval], live: float) -> None:
    """Fill in how many tasks were unfinished, from how many are now."""
    for interval in reversed(intervals):
        interval.unfinished = max(0, live)
        live += interval.ended - interval.begun
