"""Memos: values that a task fixes once, so that its reruns agree."""

from perdure.storage.ids import derived_id
from perdure.storage.records import MemoRow, TaskRow
from perdure.tasks.work import Stage, TaskWork


def memo_id(task_id: str, name: str) -> str:
    return derived_id(task_id, "memo", name)


def offer_memo(work: TaskWork, task: TaskRow, stage: Stage, name: str, value: str) -> str:
    """Returns the first value offered under this name."""
    id = memo_id(task.id, name)
    if task.has_memos and (kept := work.look_up(MemoRow, id, task.family_id)):
        return kept.value
    task.has_memos = True
    work.save(task)
    work.add(MemoRow(id, task.family_id, task.id, name, value, stage.step, stage.made))
    return value
