"""Firing: recording each time that has come, and starting the tasks of those that are to run.

A firing's row, its task and its schedule's next time are stored in one commit, under the lock on
the schedule. So each firing starts one task, whichever worker gets to it and whenever that dies.
"""

from collections import defaultdict
from datetime import datetime, timedelta
from itertools import islice, takewhile
from typing import Any
from zoneinfo import ZoneInfoNotFoundError

from perdure.storage.errors import InvalidValue
from perdure.storage.ids import id_array, new_id
from perdure.storage.log import log
from perdure.storage.rows.records import ConversationRow
from perdure.storage.rows.sql import IDS
from perdure.tasks.inbox.requests import Accepted, Request, find_or_create
from perdure.tasks.rules.labels import SCHEDULE, SCHEDULED_FOR, dump_labels, merged
from perdure.tasks.rules.lifecycle import NewTask, create_task
from perdure.tasks.rules.work import CHORES_HINT, TaskWork
from perdure.tasks.schedules.stored import (
    ScheduleRow,
    as_rows,
    read_schedules,
    require_schedule,
    save_progress,
)

_Firing = dict[str, Any]

_SCHEDULES_PER_COMMIT = 100
_TIMES_PER_COMMIT = 1000
_STARTS_PER_COMMIT = 200
_LARGEST_BACKFILL = 10_000
_GRACE = timedelta(minutes=1)  # how late a firing may be under missed="skip"

_QUEUE_IS_FREE = """has_queue AND (overlap = 'allow' OR NOT EXISTS (
    SELECT FROM unnest(s.task_ids) started (id)
    WHERE (SELECT status FROM $schema.tasks WHERE id = started.id) <> 'terminal'
))"""
# For a worker's poll. Both parts read the head of an index, however many schedules there are.
SECONDS_TO_FIRING = f"""
CASE WHEN EXISTS (SELECT FROM $schema.schedules s WHERE {_QUEUE_IS_FREE}) THEN 0 ELSE (
    SELECT extract(epoch FROM min(next_at) - $schema.now()) FROM $schema.schedules
    WHERE next_at IS NOT NULL
) END"""

_LOCK = f"LIMIT {_SCHEDULES_PER_COMMIT} FOR UPDATE SKIP LOCKED"
_LIVE = f"SELECT id::text FROM $schema.tasks WHERE id = ANY({IDS}) AND status || '' <> 'terminal'"
# A firing only moves on, so one that has started is never started again.
_RECORD = """
INSERT INTO $schema.firings AS f
SELECT * FROM json_populate_recordset(CAST(NULL AS $schema.firings), CAST(:rows AS json))
ON CONFLICT (schedule, scheduled_for) DO UPDATE
SET status = excluded.status, task_id = excluded.task_id
WHERE excluded.status = 'started'
    OR (excluded.status = 'queued' AND f.status IN ('missed', 'overlapped'))
RETURNING schedule, status
"""
_QUEUED = """
SELECT x.name, f.scheduled_for
FROM json_to_recordset(CAST(:rows AS json)) AS x(name text, count int), LATERAL (
    SELECT scheduled_for FROM $schema.firings WHERE schedule = x.name AND status = 'queued'
    ORDER BY scheduled_for LIMIT x.count
) f ORDER BY 2
"""


def _firing(schedule: ScheduleRow, at: datetime, status: str, task: str | None = None) -> _Firing:
    return {"schedule": schedule.name, "scheduled_for": at, "status": status, "task_id": task}


def _record(work: TaskWork, firings: list[_Firing]) -> list[str]:
    """Returns the schedule of each firing that has joined a queue."""
    rows = work.sql.rows(_RECORD, rows=as_rows(firings)) if firings else []
    return [name for name, status in rows if status == "queued"]


def _forget_ended(work: TaskWork, schedules: list[ScheduleRow]) -> None:
    ids = id_array(id for schedule in schedules for id in schedule.task_ids)
    live = {id for (id,) in work.sql.rows(_LIVE, ids=ids)}
    for schedule in schedules:
        schedule.task_ids = [id for id in schedule.task_ids if id in live]


def _verdict(schedule: ScheduleRow, late_by: timedelta, *, is_latest: bool) -> str:
    if schedule.missed == "all" and not is_latest:
        schedule.has_queue = True
        return "queued"
    if not is_latest or (schedule.missed == "skip" and late_by > _GRACE):
        return "missed"
    is_catching_up = schedule.missed == "all" and schedule.has_queue
    if schedule.overlap == "skip" and schedule.task_ids and not is_catching_up:
        return "overlapped"
    return "queued"


def _pass_times(schedule: ScheduleRow, now: datetime, most: int) -> list[_Firing]:
    """Move `next_at` past the times that have come, and decide what becomes of each."""
    firings: list[_Firing] = []
    times = schedule.timing.after(schedule.next_at or now)
    while (at := schedule.next_at) is not None and at <= now and len(firings) < most:
        schedule.next_at = following = next(times)
        status = _verdict(schedule, now - at, is_latest=following > now)
        firings.append(_firing(schedule, at, status))
    return firings


def _start(
    work: TaskWork, schedule: ScheduleRow, at: datetime, id: str, request: Request | None = None
) -> _Firing:
    """Create a firing's task in the new family `id`."""
    new = NewTask(new_id(), schedule.task, schedule.version, schedule.input)
    local = at.astimezone(schedule.timing.zone).isoformat()
    own = dump_labels({SCHEDULE: schedule.name, SCHEDULED_FOR: local})
    new.labels = merged(schedule.labels, own)
    work.add(conversation := ConversationRow(id, id))
    if request is not None:
        new.request_id = request.id
        request.record(work, conversation, new.id)
    create_task(work, conversation, new)
    schedule.task_ids = [new.id] if schedule.overlap == "allow" else [*schedule.task_ids, new.id]
    return _firing(schedule, at, "started", new.id)


def _start_queued(work: TaskWork, schedules: list[ScheduleRow]) -> None:
    share = max(1, _STARTS_PER_COMMIT // len(schedules))
    room = {s.name: share if s.overlap == "allow" else int(not s.task_ids) for s in schedules}
    queues, started = defaultdict[str, list[datetime]](list), []
    asked = as_rows({"name": name, "count": count + 1} for name, count in room.items())
    for name, at in work.sql.rows(_QUEUED, rows=asked):
        queues[name].append(at)
    for schedule in schedules:
        queue, count = queues[schedule.name], room[schedule.name]
        schedule.has_queue = len(queue) > count
        started += [
            _start(work, schedule, at, work.create_family(new_id())) for at in queue[:count]
        ]
    _record(work, started)


def _knows_zone(schedule: ScheduleRow) -> bool:
    try:
        return schedule.timing.zone is not None
    except ZoneInfoNotFoundError:
        log.error("paused a schedule whose zone this worker's tzdata lacks", schedule=schedule.name)
        schedule.next_at, schedule.tz = None, "UTC"  # so that what is queued can still start
        return False


def fire_due(work: TaskWork) -> bool:
    """Serve some of the due schedules that no other worker holds. Says whether there were any."""
    sql, now = work.sql, work.now()
    due = read_schedules(sql, f"next_at <= :now ORDER BY next_at {_LOCK}", now=now)
    freed = read_schedules(sql, f"{_QUEUE_IS_FREE} {_LOCK}")
    if not (schedules := list({each.name: each for each in due + freed}.values())):
        return False
    _forget_ended(work, schedules)
    most = _TIMES_PER_COMMIT // len(schedules)
    _record(work, [f for s in filter(_knows_zone, schedules) for f in _pass_times(s, now, most)])
    _start_queued(work, schedules)
    save_progress(work, schedules)
    return True


def trigger(work: TaskWork, name: str, request_id: str | None) -> tuple[Accepted, str]:
    """Start a schedule's task now, whatever else of it runs. Returns the task and its name."""
    schedule, id = require_schedule(work.sql, name, lock=True), new_id()
    request = Request.of(request_id, f"starting schedule {name}")
    if earlier := find_or_create(work, id, request):
        return earlier, schedule.task
    _forget_ended(work, [schedule])
    work.forget_time()
    firing = _start(work, schedule, work.now(), id, request)
    _record(work, [firing])
    save_progress(work, [schedule])
    return Accepted(firing["task_id"], id), schedule.task


def backfill(work: TaskWork, name: str, since: datetime, until: datetime) -> int:
    """Queue the past times in a range that have not run. Returns how many those are."""
    schedule = require_schedule(work.sql, name, lock=True)
    end = min(until, work.now())
    all_times = schedule.timing.after(since - timedelta(microseconds=1))
    times = list(islice(takewhile(lambda at: at <= end, all_times), _LARGEST_BACKFILL + 1))
    if len(times) > _LARGEST_BACKFILL:
        raise InvalidValue(
            f"Schedule {name!r} fires more than {_LARGEST_BACKFILL:,} times in that range.",
            advice="Backfill it in parts.",
        )
    if queued := len(_record(work, [_firing(schedule, at, "queued") for at in times])):
        schedule.has_queue = True
        save_progress(work, [schedule])
        work.hints.add(CHORES_HINT)
    return queued
