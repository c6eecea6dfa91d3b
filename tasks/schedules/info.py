"""Schedules and their firings, as users see them."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, Literal

from attrs import frozen

from perdure.storage.codec.json_text import Json
from perdure.storage.ids import TaskId
from perdure.storage.notes import shown
from perdure.storage.rows.sql import Sql
from perdure.tasks.rules.labels import load_labels
from perdure.tasks.schedules.stored import (
    Missed,
    Overlap,
    ScheduleRow,
    read_schedules,
    require_schedule,
)

_FIRINGS = """
SELECT s.name, f.scheduled_for, f.status, f.task_id::text
FROM unnest(CAST(:names AS text[])) s (name), LATERAL (
    SELECT * FROM $schema.firings WHERE schedule = s.name
        AND scheduled_for < coalesce(CAST(:before AS timestamptz), 'infinity')
    ORDER BY scheduled_for DESC LIMIT :limit
) f ORDER BY 2 DESC
"""


@frozen(kw_only=True)
class Firing:
    """One time of a schedule, and what became of it."""

    scheduled_for: datetime
    status: Literal["started", "queued", "overlapped", "missed"]
    task_id: TaskId[Any] | None


@frozen(kw_only=True)
class ScheduleInfo:
    name: str
    task: str
    input: Json
    labels: Mapping[str, str]
    cron: str | None
    every: float | None
    tz: str
    overlap: Overlap
    missed: Missed
    paused: bool
    next_at: datetime | None
    last: Firing | None


def _newest_firings(
    sql: Sql, names: list[str], before: datetime | None, limit: int
) -> list[tuple[str, Firing]]:
    return [
        (name, Firing(scheduled_for=at.astimezone(UTC), status=status, task_id=id and TaskId(id)))
        for name, at, status, id in sql.rows(_FIRINGS, names=names, before=before, limit=limit)
    ]


def read_firings(sql: Sql, name: str, before: datetime | None, limit: int) -> list[Firing]:
    require_schedule(sql, name)
    return [firing for _, firing in _newest_firings(sql, [name], before, limit)]


def describe_schedules(sql: Sql, rows: list[ScheduleRow]) -> list[ScheduleInfo]:
    last = dict(_newest_firings(sql, [row.name for row in rows], None, 1))
    return [
        ScheduleInfo(
            name=row.name,
            task=row.task,
            input=shown(row.input),
            labels=dict(load_labels(row.labels)),
            cron=row.cron,
            every=row.every,
            tz=row.tz,
            overlap=row.overlap,
            missed=row.missed,
            paused=row.next_at is None,
            next_at=row.next_at and row.next_at.astimezone(UTC),
            last=last.get(row.name),
        )
        for row in rows
    ]


def schedules_after(sql: Sql, name: str, limit: int) -> list[ScheduleInfo]:
    rows = read_schedules(sql, "name > :name ORDER BY name LIMIT :limit", name=name, limit=limit)
    return describe_schedules(sql, rows)
