"""Noting which other families a task has used. Its rerun, or its next phase, relies on them."""

from perdure.storage.ids import id_array
from perdure.storage.rows.records import DocumentRow
from perdure.storage.rows.sql import IDS
from perdure.tasks.rules.work import TaskWork

_RECORD = f"""
INSERT INTO $schema.needs (family_id, task_id) SELECT unnest({IDS}), CAST(:task_id AS uuid)
ON CONFLICT DO NOTHING
"""


def record_needs(work: TaskWork) -> None:
    """Note the other families that a task's commit has locked, so that pruning keeps them."""
    if len(work.families) == 1 or not work.written:
        return
    for task_id, own_id in work.committing.items():
        others = [
            id
            for id, family in work.families.items()
            if id != own_id and not isinstance(family.rows.get(id), DocumentRow)
        ]
        if others:
            work.sql.run(_RECORD, ids=id_array(others), task_id=task_id)
