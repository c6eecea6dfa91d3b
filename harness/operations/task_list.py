"""Searching among tasks, newest first. A page takes about as long however many are stored."""

import json
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, TypeAlias, get_args

from attrs import frozen

from perdure._client.harness import Harness
from perdure.operations.lookup import id_range
from perdure.operations.pages import DEFAULT_LIMIT, Page, bad_cursor, check_limit
from perdure.operations.task_summaries import TaskSummary, summarize
from perdure.storage.checks import check_choice, check_name
from perdure.storage.errors import InvalidValue
from perdure.storage.ids import parse_id, try_parse_id
from perdure.storage.internals import internals
from perdure.storage.rows.records import Status
from perdure.storage.rows.sql import Sql
from perdure.tasks.info import NOT_DORMANT
from perdure.tasks.rules.origins import Origin

OutcomeStatus: TypeAlias = Literal["completed", "failed", "aborted", "faulted", "orphaned"]
# A status, how a task ended, or "live" for any status but terminal.
StatusFilter: TypeAlias = Literal["live", Status, OutcomeStatus]

LIVE_STATUSES = tuple(status for status in get_args(Status) if status != "terminal")
STATUS_FILTERS = get_args(StatusFilter)

_MOST_EXAMINED = 20_000  # for one page, where no index serves all the filters together
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NEWEST = datetime(9999, 1, 1, tzinfo=UTC), 0, "0" * 32

_NAMES = """
WITH RECURSIVE names (name) AS (
    SELECT min(name COLLATE "C") FROM $schema.tasks
    UNION ALL
    SELECT (SELECT min(name COLLATE "C") FROM $schema.tasks WHERE name COLLATE "C" > names.name)
    FROM names WHERE name IS NOT NULL
)
SELECT name FROM names WHERE name IS NOT NULL
"""

# Each of the `ranges` is one stretch of an index, read from the cursor on.
_EXAMINE = """
SELECT t.created_at, t.ordinal, t.id::text, {matches} FROM
    json_to_recordset(CAST(:ranges AS json)) AS x(value text, top_level boolean),
    LATERAL (
        SELECT id, created_at, ordinal, name, status, outcome_status, owner_id, conversation_id,
            reuse
        FROM $schema.tasks WHERE {stretch}
            AND (created_at, ordinal, id) < (:created_at, :ordinal, CAST(:id AS uuid))
        ORDER BY created_at DESC, ordinal DESC, id DESC LIMIT :size
    ) t
ORDER BY t.created_at DESC, t.ordinal DESC, t.id DESC LIMIT :size
"""
_BY_NAME = 'name COLLATE "C" = x.value AND (owner_id IS NULL) = x.top_level'
_BY_STATUS = "status <> 'terminal' AND status = x.value"
_BY_OUTCOME = "outcome_status <> 'completed' AND outcome_status = x.value"
_BY_CONVERSATION = "conversation_id = CAST(x.value AS uuid)"
_BY_ID = f"""id = ANY(ARRAY(
    SELECT id FROM $schema.tasks WHERE id BETWEEN CAST(x.value AS uuid) AND CAST(:last AS uuid)
    LIMIT {_MOST_EXAMINED}
))"""

_FORKS = f"""
SELECT fork.id::text, fork.origin FROM $schema.conversations c, LATERAL (
    SELECT id, origin FROM $schema.tasks
    WHERE conversation_id = c.id AND ordinal = 0 ORDER BY created_at, ordinal LIMIT 1
) fork
WHERE c.parent_id = (SELECT conversation_id FROM $schema.tasks WHERE id = :id)
    AND fork.origin IS NOT NULL
ORDER BY c.id DESC LIMIT {_MOST_EXAMINED}
"""


@frozen(kw_only=True)
class TaskFilter:
    status: StatusFilter | None = None
    name: str | None = None
    search: str | None = None  # a part of a name, in any letter case, or the start of an id
    conversation_id: str | None = None
    top_level: bool = False  # only the tasks that no other task owns


_Cursor: TypeAlias = tuple[datetime, int, str]


def _dump_cursor(cursor: _Cursor) -> str:
    return f"{(cursor[0] - _EPOCH) // timedelta(microseconds=1)}.{cursor[1]}.{cursor[2]}"


def _load_cursor(after: str) -> _Cursor:
    """It holds the whole position, so that it outlives the task that it was taken at."""
    with suppress(ValueError, OverflowError):
        microseconds, ordinal, id = after[:100].split(".")
        moment = _EPOCH + timedelta(microseconds=int(microseconds))
        if (parsed := try_parse_id(id)) and 0 <= int(ordinal) < 2**31:
            return moment, int(ordinal), parsed
    raise bad_cursor(after)


def task_names(sql: Sql) -> list[str]:
    return [name for (name,) in sql.rows(_NAMES)]


def _search(sql: Sql, wanted: TaskFilter) -> tuple[str, dict[str, Any]]:
    """A statement that reads the narrowest index, and says of each row whether it matches."""
    status, conditions = wanted.status, [NOT_DORMANT]
    names = None if wanted.name is None else [check_name(wanted.name, "a task's name")]
    ids = None
    if search := (wanted.search or "").strip():
        named = [n for n in names or task_names(sql) if search.casefold() in n.casefold()]
        if named or (ids := id_range(search)) is None:
            names = named
    conversation_id = wanted.conversation_id and parse_id(wanted.conversation_id, "conversation")
    if status is not None:
        check_choice(status, "`status`", STATUS_FILTERS, InvalidValue)
        column = "outcome_status" if status in get_args(OutcomeStatus) else "status"
        conditions.append("status <> 'terminal'" if status == "live" else f"{column} = :status")
    if names is not None:
        conditions.append(
            "name = ANY(ARRAY(SELECT json_array_elements_text(CAST(:names AS json))))"
        )
    if conversation_id:
        conditions.append("conversation_id = CAST(:conversation_id AS uuid)")
    if wanted.top_level:
        conditions.append("owner_id IS NULL")

    values: list[Any]
    levels = [True]
    if ids is not None:
        stretch, values = _BY_ID, [ids[0]]
    elif conversation_id:
        stretch, values = _BY_CONVERSATION, [conversation_id]
    elif status == "live" or status in LIVE_STATUSES:
        stretch, values = _BY_STATUS, list(LIVE_STATUSES) if status == "live" else [status]
    elif status not in (None, "terminal", "completed"):
        stretch, values = _BY_OUTCOME, [status]
    elif names is not None or wanted.top_level:
        stretch, values = _BY_NAME, task_names(sql) if names is None else names
        levels = [True] if wanted.top_level else [True, False]
    else:
        stretch, values = "true", [None]
    ranges = [{"value": value, "top_level": level} for value in values for level in levels]
    return _EXAMINE.format(stretch=stretch, matches=" AND ".join(conditions)), {
        "ranges": json.dumps([] if names == [] else ranges),
        "last": ids and ids[1],
        "status": status,
        "names": json.dumps(names),
        "conversation_id": conversation_id,
    }


def _find(sql: Sql, wanted: TaskFilter, after: _Cursor, limit: int) -> Page[TaskSummary]:
    statement, parameters = _search(sql, wanted)
    found: list[_Cursor] = []
    size, examined, more = limit + 1, 0, True
    while more and len(found) <= limit and examined < _MOST_EXAMINED:
        created_at, ordinal, id = after
        rows = sql.rows(
            statement, created_at=created_at, ordinal=ordinal, id=id, size=size, **parameters
        )
        found += [(row[0], row[1], row[2]) for row in rows if row[3]]
        if more := len(rows) == size:
            after = rows[-1][0], rows[-1][1], rows[-1][2]
        examined, size = examined + size, min(8 * size, _MOST_EXAMINED // 2)
    if len(found) > limit:
        after, more = found[limit - 1], True
    summaries = summarize(sql, [id for _, _, id in found[:limit]])
    return Page(summaries, _dump_cursor(after) if more else None)


async def list_tasks(
    harness: Harness, wanted: TaskFilter, after: str | None = None, limit: int = DEFAULT_LIMIT
) -> Page[TaskSummary]:
    """A page may be short, or even empty, and still have a `next`: the search goes on there."""
    cursor = _NEWEST if after is None else _load_cursor(after)
    return await internals(harness).read(lambda sql: _find(sql, wanted, cursor, check_limit(limit)))


async def list_forks(harness: Harness, task_id: str) -> list[TaskSummary]:
    """The newest forks of a task."""

    def find(sql: Sql) -> list[TaskSummary]:
        rows = sql.rows(_FORKS, id=task_id)
        ids = [id for id, origin in rows if Origin.load(origin).source_id == task_id]
        return summarize(sql, ids[:DEFAULT_LIMIT])

    return await internals(harness).read(find)
