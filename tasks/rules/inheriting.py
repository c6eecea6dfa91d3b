"""A fork has its source's signals and memos only until its first call that runs or is edited."""

from perdure.storage.rows.records import SignalRow, TaskRow
from perdure.tasks.rules.labels import eval_source
from perdure.tasks.rules.signals import HELD_BACK, Sending, SignalKey, send_signal
from perdure.tasks.rules.work import TaskWork

_DROP_MEMOS = "DELETE FROM $schema.memos WHERE task_id = :id AND (step, after) >= (:step, :ordinal)"
_DROP_HELD = f"DELETE FROM $schema.signals WHERE task_id = :id AND position = {HELD_BACK}"


def leave_source(work: TaskWork, task: TaskRow, ordinal: int) -> None:
    """Forget what the source got from its call of this ordinal on, so that the fork waits anew."""
    rows = work.select(SignalRow, "task_id = :id ORDER BY r.id", id=task.id)
    task.inherits = False
    work.save(task)
    work.sql.run(_DROP_MEMOS, id=task.id, step=task.step, ordinal=ordinal)
    if eval_source(task.labels):
        return
    queues = {(row.name, row.key): row for row in rows if row.queued and row.position is None}
    for row in [row for row in rows if (row.step, row.after) >= (task.step, ordinal)]:
        if row.value is not None and (first := queues.get((row.name, row.key))):
            first.queued = (first.queued or 1) - 1
            work.save(first)
        row.state, row.value, row.step, row.after, row.deadline = "awaited", None, -1, -1, None
        work.save(row)
    if held := [row for row in rows if row.position == HELD_BACK]:
        work.sql.run(_DROP_HELD, id=task.id)
    for row in held:
        key = SignalKey(name=row.name, key=row.key)
        send_signal(work, task.id, Sending(key, str(row.value), bool(row.queued), None))
