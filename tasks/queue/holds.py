"""Pauses and limits as people see them, and which of them holds a task back."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from attrs import frozen

from perdure.storage.rows.records import ABORTED, RESUMED, TaskRow
from perdure.storage.rows.sql import Sql
from perdure.storage.rows.work import hint_for
from perdure.tasks.limits import PAUSE, Limit
from perdure.tasks.queue.rooms import PLACES_IN_USE, Rooms, buckets_of, hint_of_limit
from perdure.tasks.rules.work import PAUSES_HINT

_PAUSE = "INSERT INTO $schema.pauses VALUES (:name, $schema.now()) ON CONFLICT DO NOTHING"
_UNPAUSE = "DELETE FROM $schema.pauses WHERE name = :name"
_ANNOUNCED = "WITH changed AS ({}) SELECT pg_notify(:channel, :hint)::text"
_PAUSES = "SELECT name, at FROM $schema.pauses ORDER BY name"
_DEFINITIONS = """
SELECT DISTINCT k.name, k.limits FROM $schema.workers w, LATERAL (
    SELECT name, limits FROM $schema.worker_tasks WHERE worker_id = w.id AND limits IS NOT NULL
    OFFSET 0
) k WHERE w.state = 'live' ORDER BY 1, 2
"""


@frozen(kw_only=True)
class LimitInfo:
    """A limit as live workers define it. If they disagree, each definition is listed."""

    limit: Limit
    tasks: Sequence[str]  # the names of those that list it
    running: int  # in all its buckets; 0 for one that has only a rate
    disputed: bool  # another live worker defines it otherwise


def is_pausable(stage: int) -> bool:
    return not stage & (RESUMED | ABORTED)


def set_paused(sql: Sql, name: str, paused: bool) -> None:
    statement = _ANNOUNCED.format(_PAUSE if paused else _UNPAUSE)
    sql.run(statement, name=name, channel=sql.schema, hint=f"- {PAUSES_HINT}")


def read_pauses(sql: Sql) -> dict[str, datetime]:
    return {name: at.astimezone(UTC) for name, at in sql.rows(_PAUSES)}


def _limits_by_task(sql: Sql) -> Mapping[str, list[Limit]]:
    limits: dict[str, list[Limit]] = defaultdict(list)
    for name, text in sql.rows(_DEFINITIONS):
        limits[name] += [Limit(**each) for each in json.loads(text)]
    return limits


def read_limits(sql: Sql) -> list[LimitInfo]:
    users: dict[Limit, dict[str, None]] = defaultdict(dict)
    for task, limits in _limits_by_task(sql).items():
        for limit in limits:
            users[limit][task] = None
    places = sql.rows(PLACES_IN_USE) if users else []
    return [
        LimitInfo(
            limit=limit,
            tasks=list(users[limit]),
            running=sum(n for id, n, _ in places if hint_for(id) == hint_of_limit(limit.name)),
            disputed=any(other.name == limit.name and other != limit for other in users),
        )
        for limit in sorted(users, key=repr)
    ]


def find_holds(sql: Sql, tasks: list[TaskRow]) -> dict[str, str]:
    """For each due task that a limit or a pause holds back, the limit's name or PAUSE."""
    if not (queued := [task for task in tasks if task.run_at is not None and not task.marked]):
        return {}
    now = sql.value("SELECT $schema.now()")
    due = [task for task in queued if task.run_at is not None and task.run_at <= now]
    paused, limits = (read_pauses(sql), _limits_by_task(sql)) if due else ({}, {})
    needs = {task: buckets_of(limits.get(task.name, ()), task.labels, task.stage) for task in due}
    rooms, holds = Rooms(sql), {}
    rooms.load(bucket for buckets in needs.values() for bucket in buckets)
    for task, buckets in needs.items():
        if task.name in paused and is_pausable(task.stage):
            holds[task.id] = PAUSE
        elif full := next((each for each in buckets if not rooms.room_in(each)), None):
            holds[task.id] = full.limit.name
    return holds
