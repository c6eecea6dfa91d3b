"""Tasks as a list shows them: status, duration, cost and lineage."""

from collections.abc import Mapping
from datetime import UTC, datetime
from decimal import Decimal

from attrs import frozen

from perdure.storage.ids import id_array
from perdure.storage.rows.records import Status, TaskRow, select_list
from perdure.storage.rows.sql import IDS, Sql
from perdure.tasks.info import find_blockages
from perdure.tasks.rules.labels import load_labels
from perdure.tasks.rules.origins import Origin
from perdure.tasks.rules.undoing import undo_state

_MOST_COSTED = 40_000  # tasks visited for the costs of one page

_SUMMARIES = f"""
SELECT created_at, ended_at, origin, $schema.now(),
    EXISTS (SELECT FROM $schema.usages WHERE family_id = r.family_id OFFSET 0),
    {select_list(TaskRow)}
FROM $schema.tasks r WHERE id = ANY({IDS})
"""
_COSTS = f"""
SELECT root::text, spent.* FROM unnest({IDS}) root, LATERAL (
    WITH RECURSIVE tree (id) AS (
        SELECT root
        UNION ALL
        SELECT below.id FROM tree, LATERAL (
            SELECT id FROM $schema.tasks
            WHERE maker_id = tree.id AND owner_id IS NOT NULL AND reuse IS NULL
            UNION ALL
            SELECT t.id FROM $schema.conversations c, LATERAL (
                SELECT id FROM $schema.tasks
                WHERE conversation_id = c.id AND owner_id IS NULL AND NOT background OFFSET 0
            ) t WHERE c.owner_id = tree.id
        ) below
    )
    SELECT coalesce(sum((SELECT sum(cost) FROM $schema.usages WHERE task_id = part.id)), 0),
        count(*) = :most
    FROM (SELECT id FROM tree LIMIT :most) part
) spent
"""


@frozen(kw_only=True)
class TaskSummary:
    """A task without its payloads."""

    id: str
    name: str
    conversation_id: str
    owner_id: str | None
    identity: str | None
    status: Status
    outcome: str | None
    abort_requested: bool
    blocked: str | None
    blocked_detail: str | None
    created_at: datetime
    ended_at: datetime | None
    seconds: float  # so far, if it is live
    cost: Decimal  # spent in its tree, not inherited
    cost_is_partial: bool  # the tree is too large to add up for a list
    reused: bool
    forked_from: str | None
    cut: str | None
    labels: Mapping[str, str]
    request_id: str | None
    undo: str | None


def summarize(sql: Sql, ids: list[str]) -> list[TaskSummary]:
    """In the order given."""
    rows = {row[5]: row for row in sql.rows(_SUMMARIES, ids=id_array(ids))}
    tasks = [TaskRow(*rows[id][5:]) for id in ids if id in rows]
    blockages = find_blockages(sql, tasks)
    paying = [task.id for task in tasks if rows[task.id][4] and task.reuse is None]
    most = _MOST_COSTED // max(1, len(paying))
    costs = {id: cost for id, *cost in sql.rows(_COSTS, ids=id_array(paying), most=most)}
    summaries = []
    for task in tasks:
        created_at, ended_at, origin, now = rows[task.id][:4]
        blocked, source = blockages.get(task.id), Origin.load(origin) if origin else None
        cost, is_partial = costs.get(task.id, (Decimal(0), False))
        summaries.append(
            TaskSummary(
                id=task.id,
                name=task.name,
                conversation_id=task.conversation_id,
                owner_id=task.owner_id,
                identity=task.identity if task.owner_id else None,
                status=task.status,
                outcome=task.outcome_status,
                abort_requested=task.marked,
                blocked=blocked.reason if blocked else None,
                blocked_detail=blocked.detail if blocked else None,
                created_at=created_at.astimezone(UTC),
                ended_at=ended_at and ended_at.astimezone(UTC),
                seconds=((ended_at or now) - created_at).total_seconds(),
                cost=cost,
                cost_is_partial=is_partial,
                reused=task.reuse is not None,
                forked_from=source.source_id if source else None,
                cut=source.cut if source else None,
                labels=dict(load_labels(task.labels)),
                request_id=task.request_id,
                undo=undo_state(task),
            )
        )
    return summaries
