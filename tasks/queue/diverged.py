"""Giving runs that no longer fit their records another try."""

from perdure.storage.errors import Refused
from perdure.storage.rows.records import TaskRow
from perdure.tasks.rules.memos import accept_stale
from perdure.tasks.rules.work import DIVERGED, TaskWork

_DIVERGED_BELOW = f"""
id = ANY(ARRAY(
    WITH RECURSIVE tree (id, unfit_reason) AS (
        SELECT id, unfit_reason FROM $schema.tasks WHERE id = :id
        UNION ALL
        SELECT below.* FROM tree, LATERAL (
            SELECT id, unfit_reason FROM $schema.tasks
            WHERE maker_id = tree.id AND owner_id IS NOT NULL AND active OFFSET 0
        ) below
    )
    SELECT id FROM tree WHERE unfit_reason = '{DIVERGED}'
))
"""
_LAST_ORDINAL = "SELECT max(ordinal) FROM $schema.tasks WHERE maker_id = :id AND made_in = :step"


def accept_all_stale(work: TaskWork, task: TaskRow) -> None:
    accept_stale(work, task, work.sql.value(_LAST_ORDINAL, id=task.id, step=task.step) or 0)


def retry_diverged(work: TaskWork, task_id: str, family_id: str, *, reuse_stale: bool) -> None:
    root = work.get(TaskRow, task_id, family_id)
    diverged = [t for t in work.select(TaskRow, _DIVERGED_BELOW, id=task_id) if t.unfit_workers]
    if not diverged:
        raise Refused(
            f"{root.label} is {root.status}, and neither it nor a call of it has diverged, so"
            " there is nothing to retry. Wait until it has ended."
        )
    for task in diverged:
        if reuse_stale:
            accept_all_stale(work, task)
        task.unfit_workers = task.unfit_reason = task.unfit_detail = None
        work.keep_from_older_workers(task)
        work.enqueue(task)
