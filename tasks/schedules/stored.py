"""The rows of schedules: defining, locking, pausing and deleting them.

A schedule belongs to no family. Each change to it or to its firings holds the lock on its row.
"""

import json
from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal, TypeAlias

from attrs import Factory, asdict, define, fields

from perdure.storage.errors import NotFound
from perdure.storage.rows.sql import Sql
from perdure.tasks.rules.work import CHORES_HINT, TaskWork
from perdure.tasks.schedules.timing import Timing

Overlap: TypeAlias = Literal["skip", "queue", "allow"]
Missed: TypeAlias = Literal["latest", "all", "skip"]


@define
class ScheduleRow:
    name: str
    task: str
    version: int | None
    input: str
    labels: str | None
    cron: str | None
    every: float | None
    tz: str
    overlap: Overlap
    missed: Missed
    next_at: datetime | None = None
    has_queue: bool = False
    task_ids: list[str] = Factory(list)

    @property
    def timing(self) -> Timing:
        return Timing(self.cron, self.every, self.tz)


_COLUMNS = ", ".join(each.name for each in fields(ScheduleRow)) + "::text[]"
_ROWS = "json_populate_recordset(CAST(NULL AS $schema.schedules), CAST(:rows AS json))"

# A firing that is due must outlive a deploy, so `next_at` stays unless the times have changed.
_DEFINE = f"""
INSERT INTO $schema.schedules AS s SELECT * FROM {_ROWS} ORDER BY name
ON CONFLICT (name) DO UPDATE SET
    task = excluded.task, version = excluded.version, input = excluded.input,
    labels = excluded.labels, cron = excluded.cron, every = excluded.every, tz = excluded.tz,
    overlap = excluded.overlap, missed = excluded.missed,
    next_at = CASE WHEN s.next_at IS NULL
        OR (s.cron, s.every, s.tz) IS NOT DISTINCT FROM (excluded.cron, excluded.every, excluded.tz)
    THEN s.next_at ELSE excluded.next_at END
"""
_SAVE = f"""
UPDATE $schema.schedules s SET next_at = x.next_at, has_queue = x.has_queue, task_ids = x.task_ids
FROM {_ROWS} x WHERE s.name = x.name AND s.name = ANY(:names)
"""
_DELETE = """
WITH firings AS (DELETE FROM $schema.firings WHERE schedule = :name)
DELETE FROM $schema.schedules WHERE name = :name
"""


def as_rows(rows: Iterable[dict[str, Any]]) -> str:
    return json.dumps(list(rows), default=str)


def read_schedules(sql: Sql, where: str, **parameters: Any) -> list[ScheduleRow]:
    statement = f"SELECT {_COLUMNS} FROM $schema.schedules s WHERE {where}"
    return [ScheduleRow(*row) for row in sql.rows(statement, **parameters)]


def require_schedule(sql: Sql, name: str, *, lock: bool = False) -> ScheduleRow:
    for row in read_schedules(sql, "name = :name" + " FOR UPDATE" * lock, name=name):
        return row
    raise NotFound(f"There is no schedule named {name!r}.", advice="List them to see their names.")


def _changed(work: TaskWork) -> None:
    work.changes += 1  # or the commit, which has written to no family, would be rolled back


def define_schedules(work: TaskWork, schedules: list[ScheduleRow]) -> None:
    for schedule in schedules:
        schedule.next_at = next(schedule.timing.after(work.now()))
    work.sql.run(_DEFINE, rows=as_rows(map(asdict, schedules)))
    work.hints.add(CHORES_HINT)
    _changed(work)


def save_progress(work: TaskWork, schedules: list[ScheduleRow]) -> None:
    rows = (
        {"name": s.name, "next_at": s.next_at, "has_queue": s.has_queue, "task_ids": s.task_ids}
        for s in schedules
    )
    work.sql.run(_SAVE, rows=as_rows(rows), names=[schedule.name for schedule in schedules])
    _changed(work)


def set_paused(work: TaskWork, name: str, paused: bool) -> None:
    schedule = require_schedule(work.sql, name, lock=True)
    if paused != (schedule.next_at is None):
        schedule.next_at = None if paused else next(schedule.timing.after(work.now()))
        save_progress(work, [schedule])
        work.hints.add(CHORES_HINT)


def delete_schedule(work: TaskWork, name: str) -> None:
    require_schedule(work.sql, name, lock=True)
    work.sql.run(_DELETE, name=name)
    _changed(work)
