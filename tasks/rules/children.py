"""Storing the tasks that a running task makes, and what it learns of those that it inherited."""

from perdure.storage.ids import id_array
from perdure.storage.rows.records import ConversationRow, TaskRow
from perdure.storage.rows.sql import IDS
from perdure.tasks.rules.identities import key_used_twice
from perdure.tasks.rules.lifecycle import NewTask, create_task, refuse_if_closed
from perdure.tasks.rules.ownership import count_activity
from perdure.tasks.rules.work import TaskWork

_DROP_TREES = f"""
WITH RECURSIVE tree (id) AS (
    SELECT unnest({IDS})
    UNION ALL
    SELECT below.id FROM tree, LATERAL (
        SELECT id FROM $schema.tasks WHERE maker_id = tree.id OFFSET 0
    ) below
),
events AS (DELETE FROM $schema.task_events WHERE task_id = ANY(ARRAY(TABLE tree))),
records AS (DELETE FROM $schema.records WHERE task_id = ANY(ARRAY(TABLE tree))),
memos AS (DELETE FROM $schema.memos WHERE task_id = ANY(ARRAY(TABLE tree))),
signals AS (DELETE FROM $schema.signals WHERE task_id = ANY(ARRAY(TABLE tree))),
usages AS (DELETE FROM $schema.usages WHERE task_id = ANY(ARRAY(TABLE tree)))
DELETE FROM $schema.tasks WHERE id = ANY(ARRAY(TABLE tree))
"""


def make_tasks(
    work: TaskWork, maker: TaskRow, conversation: ConversationRow, news: list[NewTask]
) -> None:
    if keyed := {new.id: str(new.identity) for new in news if new.key_may_be_used}:
        for id in work.find_all(TaskRow, keyed):
            raise key_used_twice(keyed[id])
    for new in news:
        if new.dormant:
            _awaken(work, maker, new)
        else:
            create_task(work, conversation, new, maker)


def _awaken(work: TaskWork, maker: TaskRow, new: NewTask) -> None:
    """A fork has reached the call that holds its cut, which now goes on from there."""
    if not new.called:
        refuse_if_closed(maker, "child")
    task = work.get(TaskRow, new.id, maker.family_id)
    task.status, task.outcome_status, task.reuse = "pending", None, None
    task.ordinal, task.batch, task.called = new.ordinal, new.batch, new.called
    task.trace = new.trace or maker.trace
    task.version = task.version if task.step else new.version
    maker.dozing = maker.dozing or new.called
    work.save(maker)
    task.write("input", new.input)
    work.enqueue(task)
    count_activity(work, task, +1)


def reopen(work: TaskWork, owner: TaskRow, ids: list[str]) -> None:
    """Run calls that have ended badly again, under the same ids."""
    work.preload(TaskRow, [(id, owner.family_id) for id in ids])
    for id in ids:
        task = work.get(TaskRow, id, owner.family_id)
        if task.status == "terminal":
            detail = {"attempt": task.attempt, "delay": 0, "after": task.outcome_status}
            work.record_event(task, "retry", detail)
            task.status, task.outcome_status, task.attempt, task.restarts = "pending", None, 1, 0
            task.marked, task.cleanup, task.orphan_reason = False, None, None
            work.enqueue(task)
            count_activity(work, task, +1)


def drop_calls(work: TaskWork, fork: TaskRow, ids: list[str]) -> None:
    """Inherited calls that a fork did not make are no part of it."""
    if ids:
        work.flushed().run(_DROP_TREES, ids=id_array(ids))
        work.save(fork)
