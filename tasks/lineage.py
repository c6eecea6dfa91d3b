"""Where a task stands: under which tasks, and in a fork of what."""

from collections.abc import Sequence
from typing import Any

from attrs import frozen

from perdure.storage.rows.records import ConversationRow
from perdure.storage.rows.sql import Sql
from perdure.tasks.info import ResultTypes, TaskInfo, describe_tasks
from perdure.tasks.rules.labels import eval_source
from perdure.tasks.rules.origins import Origin

_OWNERS = """
WITH RECURSIVE above (id, depth) AS (
    SELECT CAST(:id AS uuid), 0
    UNION ALL
    SELECT (
        SELECT coalesce(
            t.owner_id, (SELECT owner_id FROM $schema.conversations WHERE id = t.conversation_id)
        ) FROM $schema.tasks t WHERE t.id = above.id
    ), depth + 1 FROM above WHERE id IS NOT NULL
)
SELECT id::text FROM above WHERE depth > 0 AND id IS NOT NULL ORDER BY depth
"""
_ORIGIN = "SELECT origin, labels FROM $schema.tasks WHERE id = :id"


@frozen(kw_only=True)
class Lineage:
    # Nearest first. Above a task that has no owner comes the owner of its conversation.
    owners: Sequence[TaskInfo[Any]]
    # The conversation of which the outermost one is a fork.
    forked_from: str | None
    # Whether the outermost task is a fork that may repeat outside effects. An eval's may not.
    repeats_effects: bool


def read_lineage(sql: Sql, types: ResultTypes, task_id: str, family_id: str) -> Lineage:
    ids = [id for (id,) in sql.rows(_OWNERS, id=task_id)]
    origin, labels = sql.rows(_ORIGIN, id=ids[-1] if ids else task_id)[0]
    return Lineage(
        owners=[describe_tasks(sql, types, "id = :id", id=id)[0] for id in ids],
        forked_from=sql.require(ConversationRow, family_id).parent_id,
        repeats_effects=bool(
            origin and Origin.load(origin).repeat_effects and not eval_source(labels)
        ),
    )
