"""Searching among tasks, by age. A page takes about as long however many are stored."""

import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Literal, TypeAlias, get_args

from attrs import Factory, frozen

from perdure.storage.checks import check_choice, check_name
from perdure.storage.errors import InvalidValue, NotFound
from perdure.storage.ids import id_array, id_range, parse_id
from perdure.storage.rows.records import Status, TaskRow
from perdure.storage.rows.sql import IDS, Sql
from perdure.storage.rows.tables import BRIEF_LIFE
from perdure.tasks.inbox.requests import find_task_by_request
from perdure.tasks.info import NOT_DORMANT, find_blockages
from perdure.tasks.rules.labels import EVAL, check_labels, dump_labels, label_ids

OutcomeStatus: TypeAlias = Literal["completed", "failed", "aborted", "faulted", "orphaned"]
# A status, how a task ended, or "live" for any status but terminal.
StatusFilter: TypeAlias = Literal["live", Status, OutcomeStatus]

LIVE_STATUSES = tuple(status for status in get_args(Status) if status != "terminal")
STATUS_FILTERS = get_args(StatusFilter)
BROKEN = ("failed", "faulted")

Cursor: TypeAlias = tuple[datetime, int, str]

MOST_EXAMINED = 20_000  # for one page, where no index serves all the filters together
_FIRST, _LAST = datetime(1, 1, 2, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)

_NAMES = """
WITH RECURSIVE names (name) AS (
    SELECT min(name COLLATE "C") FROM $schema.tasks
    UNION ALL
    SELECT (SELECT min(name COLLATE "C") FROM $schema.tasks WHERE name COLLATE "C" > names.name)
    FROM names WHERE name IS NOT NULL
)
SELECT name FROM names WHERE name IS NOT NULL
"""

_COLUMNS = """
id, created_at, ordinal, name, status, outcome_status, owner_id, conversation_id, reuse, labels,
ended_at, undos_failed
"""
# Each of the `ranges` is one stretch of an index, read from the cursor on. A task's end is looked
# for near its start, and those that lived longer have an index of their own.
_EXAMINE = f"""
SELECT t.created_at, t.ordinal, t.id::text, {{matches}} FROM (
    SELECT t.* FROM json_to_recordset(CAST(:ranges AS json)) AS x(value text, top_level boolean),
    LATERAL (
        SELECT id, created_at, ordinal FROM $schema.{{table}} WHERE {{stretch}} AND {{beyond}}
            AND created_at BETWEEN CAST(:since AS timestamptz) - {BRIEF_LIFE} AND :until
        ORDER BY {{order}} LIMIT :size
    ) t
    UNION ALL (
        SELECT * FROM (
            SELECT id, created_at, ordinal FROM $schema.tasks
            WHERE :has_since AND ended_at - created_at > {BRIEF_LIFE}
                AND ended_at BETWEEN :since AND :until OFFSET 0
        ) late WHERE {{beyond}} AND created_at < CAST(:since AS timestamptz) - {BRIEF_LIFE}
        ORDER BY {{order}} LIMIT :size
    )
    ORDER BY {{order}} LIMIT :size
) page, LATERAL (SELECT {_COLUMNS} FROM $schema.tasks WHERE id = page.id OFFSET 0) t
ORDER BY {{outer_order}}
"""
_BY_NAME = 'name COLLATE "C" = x.value AND (owner_id IS NULL) = x.top_level'
_BY_STATUS = "status <> 'terminal' AND status = x.value"
_BY_OUTCOME = "outcome_status <> 'completed' AND outcome_status = x.value"
_BY_CONVERSATION = "conversation_id = CAST(x.value AS uuid)"
_BY_ID = f"""id = ANY(ARRAY(
    SELECT id FROM $schema.tasks WHERE id BETWEEN CAST(x.value AS uuid) AND CAST(:last AS uuid)
    LIMIT {MOST_EXAMINED}
))"""
_BY_LISTED_ID = "id = CAST(x.value AS uuid)"
_BY_LABEL = "label = CAST(x.value AS uuid)"
_BY_FAILED_UNDO = """conversation_id = ANY(ARRAY(
    SELECT family_id FROM $schema.tasks WHERE undo = 'failed'
    UNION SELECT conversation_id FROM $schema.tasks WHERE undo = 'failed'
))"""
_SAMPLE = """
SELECT count(*) FROM (
    SELECT FROM json_to_recordset(CAST(:ranges AS json)) AS x(value text, top_level boolean),
    LATERAL (SELECT FROM $schema.{table} WHERE {stretch} LIMIT :size) t LIMIT :size
) sample
"""
_SAMPLE_SIZE = 5_000
# Tasks that agree in these are all blocked for one reason, or none is.
ALIKE = "name, version, unfit_workers, is_step, lane"
_GROUPS = f"""
SELECT array_agg(id::text) FROM $schema.tasks WHERE id = ANY({IDS}) AND outcome_status IS NULL
GROUP BY {ALIKE}
"""


@frozen(kw_only=True)
class TaskFilter:
    status: StatusFilter | None = None
    outcome: OutcomeStatus | None = None
    name: str | None = None
    search: str | None = None  # a part of a name, in any letter case, or the start of an id
    conversation_id: str | None = None
    request_id: str | None = None  # of a start in that conversation, or else on the harness
    top_level: bool = False  # only the tasks that no other task owns
    labels: Mapping[str, str] = Factory(dict)
    blocked: bool | None = None
    broken: bool = False  # failed or faulted
    among: Sequence[str] | None = None  # ids
    undo_failed: bool = False
    evals: bool = True  # also the forks that evals have made
    # Of a task's end, or of its start while it is live.
    since: datetime | None = None
    until: datetime | None = None


@frozen
class _Stretches:
    """A way to read candidates in order: some values of one index."""

    condition: str
    values: list[Any]
    levels: tuple[bool, ...] = (True,)
    table: str = "tasks"

    @property
    def ranges(self) -> str:
        return json.dumps(
            [{"value": value, "top_level": level} for value in self.values for level in self.levels]
        )


def task_names(sql: Sql) -> list[str]:
    return [name for (name,) in sql.rows(_NAMES)]


def _check_moment(moment: datetime | None, what: str) -> None:
    if moment is not None and (not isinstance(moment, datetime) or moment.utcoffset() is None):
        raise InvalidValue(f"`{what}` must be a datetime with a time zone, such as UTC.")


def _plan(sql: Sql, wanted: TaskFilter) -> tuple[list[str], list[_Stretches], dict[str, Any]]:
    """The conditions that a match meets, the indexes that could serve, and the parameters."""
    conditions, ways = [NOT_DORMANT], []
    status, outcome, ids = wanted.status, wanted.outcome, None
    names = None if wanted.name is None else [check_name(wanted.name, "a task's name")]
    if search := (wanted.search or "").strip():
        named = [n for n in names or task_names(sql) if search.casefold() in n.casefold()]
        if named or (ids := id_range(search)) is None:
            names = named
        else:
            conditions.append("t.id BETWEEN CAST(:first AS uuid) AND CAST(:last AS uuid)")
            ways.append(_Stretches(_BY_ID, [ids[0]]))
    if conversation_id := wanted.conversation_id and parse_id(
        wanted.conversation_id, "conversation"
    ):
        conditions.append("conversation_id = CAST(:conversation_id AS uuid)")
        ways.append(_Stretches(_BY_CONVERSATION, [conversation_id]))
    if wanted.request_id is not None:
        try:
            id = find_task_by_request(conversation_id, wanted.request_id, sql).id
        except NotFound:
            id = "0" * 32
        conditions.append("t.id BETWEEN CAST(:first AS uuid) AND CAST(:last AS uuid)")
        ways[:], ids = [_Stretches(_BY_ID, [id])], (id, id)
    if labels := check_labels(wanted.labels):
        conditions.append("coalesce(CAST(labels AS jsonb) @> CAST(:labels AS jsonb), false)")
        ways += [
            _Stretches(_BY_LABEL, [id], table="labels") for id in label_ids(dump_labels(labels))
        ]
    if not wanted.evals:
        conditions.append(f"strpos(coalesce(labels, ''), '\"{EVAL}\"') = 0")
    if wanted.broken:
        conditions.append(f"outcome_status IN {BROKEN}")
        ways.append(_Stretches(_BY_OUTCOME, [*BROKEN]))
    if wanted.among is not None:
        conditions.append(f"t.id IN (SELECT unnest({IDS}))")
        ways.append(_Stretches(_BY_LISTED_ID, [*wanted.among]))
    if wanted.undo_failed:
        conditions.append("undos_failed > 0")
        ways.append(_Stretches(_BY_FAILED_UNDO, [None]))
    if outcome is not None:
        check_choice(outcome, "`outcome`", get_args(OutcomeStatus), InvalidValue)
        conditions.append("outcome_status = :outcome")
    if status is not None:
        check_choice(status, "`status`", STATUS_FILTERS, InvalidValue)
        column = "outcome_status" if status in get_args(OutcomeStatus) else "status"
        conditions.append("status <> 'terminal'" if status == "live" else f"{column} = :status")
    for bad in {status, outcome}.intersection(get_args(OutcomeStatus)) - {"completed"}:
        ways.append(_Stretches(_BY_OUTCOME, [bad]))
    if status in LIVE_STATUSES or status == "live" or wanted.blocked:
        ways.append(
            _Stretches(_BY_STATUS, [status] if status in LIVE_STATUSES else [*LIVE_STATUSES])
        )
    if names is not None:
        conditions.append(
            "name = ANY(ARRAY(SELECT json_array_elements_text(CAST(:names AS json))))"
        )
    if wanted.top_level:
        conditions.append("owner_id IS NULL")
    if names is not None or (wanted.top_level and not ways):
        levels = (True,) if wanted.top_level else (True, False)
        ways.append(_Stretches(_BY_NAME, task_names(sql) if names is None else names, levels))
    _check_moment(wanted.since, "since")
    _check_moment(wanted.until, "until")
    conditions.append("coalesce(ended_at, t.created_at) BETWEEN :since AND :until")
    return (
        conditions,
        ways or [_Stretches("true", [None])],
        {
            "first": ids and ids[0],
            "last": ids and ids[1],
            "ids": id_array(wanted.among or ()),
            "status": status,
            "outcome": outcome,
            "names": json.dumps(names),
            "labels": json.dumps(labels),
            "conversation_id": conversation_id,
            "has_since": wanted.since is not None,
            "since": max(wanted.since or _FIRST, _FIRST),
            "until": min(wanted.until or _LAST, _LAST),
        },
    )


def _narrowest(sql: Sql, ways: list[_Stretches], last: str | None) -> _Stretches:
    def size(way: _Stretches) -> int:
        statement = _SAMPLE.format(table=way.table, stretch=way.condition)
        return int(sql.value(statement, ranges=way.ranges, size=_SAMPLE_SIZE, last=last))

    return ways[0] if len(ways) == 1 else min(ways, key=size)


def find_tasks(
    sql: Sql, wanted: TaskFilter, after: Cursor | None, limit: int, *, newest_first: bool
) -> tuple[list[str], Cursor | None]:
    """The ids of a page, and where the search goes on. A page may be short, or even empty."""
    conditions, ways, parameters = _plan(sql, wanted)
    way = _narrowest(sql, ways, parameters["last"])
    columns = [f"{c} DESC" if newest_first else c for c in ("created_at", "ordinal", "id")]
    side = "<" if newest_first else ">"
    statement = _EXAMINE.format(
        matches=" AND ".join(conditions),
        table=way.table,
        stretch=way.condition,
        beyond=f"(created_at, ordinal, id) {side} (:at, :ordinal, CAST(:id AS uuid))",
        order=", ".join(columns),
        outer_order=", ".join(f"t.{column}" for column in columns),
    )
    cursor = after or (_LAST if newest_first else _FIRST, 0, "0" * 32)
    found: list[Cursor] = []
    size, examined, more = limit + 1, 0, True
    while more and len(found) <= limit and examined < MOST_EXAMINED:
        at, ordinal, id = cursor
        rows = sql.rows(
            statement, ranges=way.ranges, at=at, ordinal=ordinal, id=id, size=size, **parameters
        )
        found += _as_blocked(
            sql, [(row[0], row[1], row[2]) for row in rows if row[3]], wanted.blocked
        )
        if more := len(rows) == size:
            cursor = rows[-1][0], rows[-1][1], rows[-1][2]
        examined, size = examined + size, min(8 * size, MOST_EXAMINED // 2)
    if len(found) > limit:
        cursor, more = found[limit - 1], True
    return [id for _, _, id in found[:limit]], cursor if more else None


def _as_blocked(sql: Sql, found: list[Cursor], blocked: bool | None) -> list[Cursor]:
    """Keep those that are blocked, or those that are not."""
    if blocked is None or not found:
        return found
    groups = sql.rows(_GROUPS, ids=id_array(id for _, _, id in found))
    firsts = sql.records(TaskRow, f"id = ANY({IDS})", ids=id_array(ids[0] for (ids,) in groups))
    blockages = find_blockages(sql, firsts)
    stuck = {id for (ids,) in groups if ids[0] in blockages for id in ids}
    return [each for each in found if (each[2] in stuck) == blocked]
