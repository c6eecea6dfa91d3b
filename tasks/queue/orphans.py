"""Aborting a task, and giving up on marked tasks that nobody can run."""

from typing import Literal

from perdure.storage.rows.records import TaskRow
from perdure.tasks.queue.workers import Blockage, blockage, capabilities, is_orphaned
from perdure.tasks.rules.ownership import mark
from perdure.tasks.rules.transitions import cut_off
from perdure.tasks.rules.work import TaskWork


def _orphan(work: TaskWork, task: TaskRow, why: Blockage) -> None:
    task.orphan_reason = why.reason
    work.save(task)
    work.unsettled.append(task)


def abort_task(
    work: TaskWork, task_id: str, family_id: str, *, orphan: bool, force: bool
) -> Literal["marked", "terminal"]:
    root = work.get(TaskRow, task_id, family_id)
    if root.status == "terminal":
        return "terminal"
    marked = mark(work, [root], force=force)
    if orphan:
        known = capabilities(work.sql, {task.name for task in marked})
        for task in marked:
            why = blockage(task, known[task.name])
            running_on = [w for w in known[task.name] if w.worker_id == task.worker_id]
            if why is None or any(worker.alive for worker in running_on):
                continue
            if task.status == "running":
                cut_off(work, task)
            _orphan(work, task, why)
    return "marked"


def orphan_unserved(work: TaskWork, family_id: str, task_ids: list[str]) -> None:
    work.preload(TaskRow, [(id, family_id) for id in task_ids])
    tasks = [work.get(TaskRow, id, family_id) for id in task_ids]
    known = capabilities(
        work.sql, {task.name for task in tasks}, seen_within=work.settings.orphan_after
    )
    for task in tasks:
        why = blockage(task, known[task.name])
        if (
            why is not None
            and task.run_at is not None
            and is_orphaned(task, known[task.name], work.settings.orphan_after)
        ):
            _orphan(work, task, why)
