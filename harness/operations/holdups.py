"""Why a live task does not get on: it or one below is blocked, held back, or waits for a person."""

from datetime import datetime
from typing import Literal

from attrs import field, frozen

from perdure.agent._approvals import answer, verdict
from perdure.operations.moments import in_utc
from perdure.storage.codec.json_text import load
from perdure.storage.ids import id_array
from perdure.storage.rows.records import TaskRow
from perdure.storage.rows.sql import IDS, Sql
from perdure.tasks.info import NOT_DORMANT, find_blockages
from perdure.tasks.queue.holds import find_holds
from perdure.tasks.queue.workers import Blockage
from perdure.tasks.search import ALIKE

_MOST_VISITED = 20_000  # for the tasks of one page together
_MOST_LISTED = 5_000  # of one group
_TOOL = ".tool"

# A decision makes the call due, though no worker may be up to take it.
_ASKS = f"""
CASE WHEN status <> 'sleeping' OR marked OR run_at <= (SELECT $schema.now()) THEN NULL
    WHEN strpos(wake, '["{verdict.name}",') > 0 THEN 'approval'
    WHEN strpos(wake, '["{answer.name}",') > 0 THEN 'answer' END
"""
_UNDECIDED = f"outcome_status IS NULL AND {NOT_DORMANT}"
_BELOW = f"""
SELECT root::text, kinds.* FROM unnest({IDS}) root, LATERAL (
    WITH RECURSIVE tree (id) AS (
        SELECT id FROM $schema.tasks WHERE id = root AND status <> 'terminal'
        UNION ALL
        SELECT below.id FROM tree, LATERAL (
            SELECT id FROM $schema.tasks
            WHERE maker_id = tree.id AND owner_id IS NOT NULL AND active
            UNION ALL
            SELECT t.id FROM $schema.conversations c, LATERAL (
                SELECT id FROM $schema.tasks
                WHERE conversation_id = c.id AND active AND owner_id IS NULL AND NOT background
                OFFSET 0
            ) t WHERE c.owner_id = tree.id
        ) below
    )
    SELECT (array_agg(t.id))[1]::text, asks FROM (SELECT id FROM tree LIMIT :most) part, LATERAL (
        SELECT id, {ALIKE}, {_ASKS} AS asks, run_at <= (SELECT $schema.now()) AS is_due
        FROM $schema.tasks WHERE id = part.id AND {_UNDECIDED} OFFSET 0
    ) t GROUP BY {ALIKE}, asks, is_due
) kinds
"""
# It reads every live task, so a page does that once. Of an agent's tool calls it keeps more ids.
_LIVE_GROUPS = f"""
SELECT status, name, count(*),
    (array_agg(id))[
        1 : CASE WHEN right(name, 5) = '{_TOOL}' THEN {_MOST_LISTED} ELSE CAST(:most AS int) END
    ]::text[]
FROM $schema.tasks WHERE status <> 'terminal' GROUP BY status, name, version, unfit_workers
"""
_WITH_OWNERS = f"""
WITH RECURSIVE line (id) AS (
    SELECT id FROM $schema.tasks WHERE id = ANY({IDS}) AND {_UNDECIDED}
    UNION
    SELECT (
        SELECT coalesce(
            t.owner_id, (SELECT owner_id FROM $schema.conversations WHERE id = t.conversation_id)
        ) FROM $schema.tasks t WHERE t.id = line.id
    ) FROM line WHERE id IS NOT NULL
)
SELECT id::text FROM line WHERE id IS NOT NULL
"""
_ASKING = f"""
SELECT count(*) OVER (), asks, name, input, family_id::text,
    (SELECT name FROM $schema.conversations WHERE id = calls.family_id), created_at
FROM (
    SELECT name, input, family_id, created_at, {_ASKS} AS asks FROM $schema.tasks
    WHERE id = ANY({IDS}) OFFSET 0
) calls WHERE asks IS NOT NULL ORDER BY created_at LIMIT :most
"""


@frozen
class LiveGroup:
    """Tasks that are all blocked for one reason, or none is."""

    status: str
    name: str
    count: int
    ids: list[str]  # some of them


@frozen
class Holdup:
    task_id: str  # the one that is held up itself
    name: str
    blockage: Blockage | None
    asks: Literal["approval", "answer"] | None
    held_by: str | None  # a limit's name, or "pause"


@frozen
class Ask:
    """An agent's call that waits for a person."""

    wants: Literal["approval", "answer"]
    agent: str
    tool: str
    conversation_id: str  # the outermost
    conversation_name: str | None
    since: datetime = field(converter=in_utc)


def _tasks(sql: Sql, ids: list[str]) -> list[TaskRow]:
    return sql.records(TaskRow, f"id = ANY({IDS})", ids=id_array(ids))


def read_holdups(sql: Sql, ids: list[str]) -> dict[str, Holdup]:
    """For those of these tasks that have one. A blockage comes before any other."""
    rows = sql.rows(_BELOW, ids=id_array(ids), most=_MOST_VISITED // len(ids)) if ids else ()
    tasks = _tasks(sql, [id for _, id, _ in rows]) if rows else []
    names, blockages = {task.id: task.name for task in tasks}, find_blockages(sql, tasks)
    holds, found = find_holds(sql, tasks), dict[str, Holdup]()
    for root, id, asks in sorted(rows, key=lambda row: (row[1] in blockages, row[0] == row[1])):
        if id in names and (asks or id in blockages or id in holds):
            found[root] = Holdup(id, names[id], blockages.get(id), asks, holds.get(id))
    return found


def read_live_groups(sql: Sql, most_ids: int = 5) -> list[LiveGroup]:
    return [LiveGroup(*row) for row in sql.rows(_LIVE_GROUPS, most=most_ids)]


def blocked_with_owners(sql: Sql, reason: str | None) -> list[str]:
    groups = [group.ids for group in read_live_groups(sql, _MOST_LISTED)]
    blockages = find_blockages(sql, _tasks(sql, [ids[0] for ids in groups]))
    wanted = {id for id, why in blockages.items() if reason in (None, why.reason)}
    blocked = [id for ids in groups if ids[0] in wanted for id in ids]
    return [id for (id,) in sql.rows(_WITH_OWNERS, ids=id_array(blocked))]


def read_asks(sql: Sql, groups: list[LiveGroup], most: int) -> tuple[list[Ask], int]:
    """The oldest, and how many there are."""
    tools = [each for each in groups if each.status == "sleeping" and each.name.endswith(_TOOL)]
    rows = sql.rows(_ASKING, ids=id_array(id for each in tools for id in each.ids), most=most)
    asks = [
        Ask(wants, name.removesuffix(_TOOL), load(input).get("name", ""), *rest)
        for _, wants, name, input, *rest in rows
    ]
    return asks, rows[0][0] if rows else 0
