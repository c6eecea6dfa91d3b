"""Undoing: taking back the work of tasks that began, once something above them has gone badly.

A task *arms* its undo as it begins, and takes a number from its family. Its holders note that they
have such a task below them. Whoever undoes a subtree makes one child for each armed task in it,
all at once and highest number first. They form a chain, in which each starts when the last has
ended.

A task that ends badly undoes its own subtree before it ends. But if its siblings are being stopped
with it, it *defers* to its owner, so that one chain orders them all.
"""

from itertools import chain
from typing import Literal

from perdure.storage.codec.json_text import dump
from perdure.storage.ids import derived_id, id_array
from perdure.storage.rows.records import AFTER_ALL_STEPS, ConversationRow, TaskRow
from perdure.storage.rows.sql import IDS
from perdure.tasks.rules.identities import escape
from perdure.tasks.rules.labels import index_labels
from perdure.tasks.rules.ownership import count_activity, holders
from perdure.tasks.rules.work import TaskWork

_ARMED = ("armed", "unsure")
_HAS_WORK = "undoes IS NULL AND (undos IS NOT NULL OR undo IN ('armed', 'unsure'))"
_WITH_WORK_BELOW = f"""id = ANY(ARRAY(
    WITH RECURSIVE tree (id) AS (
        SELECT unnest({IDS})
        UNION ALL
        SELECT below.id FROM tree, LATERAL (
            SELECT id FROM $schema.tasks
            WHERE maker_id = tree.id AND owner_id IS NOT NULL AND {_HAS_WORK}
            UNION ALL
            SELECT t.id FROM $schema.conversations c, LATERAL (
                SELECT id FROM $schema.tasks WHERE conversation_id = c.id AND owner_id IS NULL
                    AND NOT background AND {_HAS_WORK} OFFSET 0
            ) t WHERE c.owner_id = tree.id
        ) below
    )
    TABLE tree
))"""
_OWED = f"""maker_id = :id AND owner_id IS NOT NULL AND status = 'terminal'
    AND outcome_status <> 'completed' AND {_HAS_WORK}"""


def undo_name(name: str) -> str:
    return f"{name}.undo"


def undo_id(task_id: str) -> str:
    return derived_id(task_id, "undo")


def _next_number(work: TaskWork, task: TaskRow) -> int:
    counter = work.get(ConversationRow, task.family_id, task.family_id)
    counter.undos += 1
    work.save(counter)
    return counter.undos


def arm(work: TaskWork, task: TaskRow) -> None:
    task.undo, task.undo_order = "armed", _next_number(work, task)
    for holder in holders(work, task):
        if holder.undos:
            break
        holder.undos = "armed"
        work.save(holder)
        if holder.undoes:  # what an undo has done stands, whatever becomes of its owner
            break


def doubt_undo(work: TaskWork, task: TaskRow) -> None:
    """Note that the task's code may still act, so that its undo cannot be relied on."""
    if task.undo == "armed":
        task.undo = "unsure"
        work.save(task)


def has_work_to_undo(task: TaskRow) -> bool:
    return task.undos is not None or task.undo in _ARMED


def undo_subtrees(
    work: TaskWork, owner: TaskRow, roots: list[TaskRow], *, spare_roots: bool = False
) -> None:
    """Have `owner` undo these tasks and all below them."""
    if not (roots := [root for root in roots if has_work_to_undo(root)]):
        return
    tree = work.select(TaskRow, _WITH_WORK_BELOW, ids=id_array(root.id for root in roots))
    for task in tree:
        task.undos = None
        work.save(task)
    targets = [t for t in tree if t.undo in _ARMED and not (spare_roots and t in roots)]
    for target in sorted(targets, key=lambda task: -(task.undo_order or 0)):
        target.undo = "running" if target.undo == "armed" else "late"
        for task in chain([target], holders(work, target)):
            task.undos_made = True
            work.save(task)
        append_undo(work, owner, undo := _new_undo(work, owner, target))
        count_activity(work, undo, +1)


def _new_undo(work: TaskWork, owner: TaskRow, target: TaskRow) -> TaskRow:
    name = undo_name(target.name)
    undo = TaskRow(undo_id(target.id), owner.family_id, owner.conversation_id, name, 1)
    undo.identity, undo.undoes = f"{escape(name)}:{target.undo_order}", target.id
    undo.made_in, undo.ordinal, undo.called = AFTER_ALL_STEPS, _next_number(work, owner), True
    undo.labels, undo.trace, undo.priority = target.labels, target.trace, target.priority
    input = dump({"undoes": target.id, "call": target.identity})
    undo.unsent = {"input": input, "args": "{}", "counts": "{}", "wake": "null"}
    undo.body = dict(undo.unsent)
    work.add(undo)
    index_labels(work, undo)
    return undo


def append_undo(work: TaskWork, owner: TaskRow, undo: TaskRow) -> None:
    """Put an undo at the end of an owner's chain, and start it if no other is ahead."""
    undo.owner_id = undo.maker_id = owner.id
    undo.conversation_id, undo.next_undo, undo.run_at = owner.conversation_id, None, None
    last = None if owner.last_undo is None else work.get(TaskRow, owner.last_undo, owner.family_id)
    if last is None:
        undo.status = "pending"
        work.enqueue(undo)
    else:
        undo.status, undo.awaiting, last.next_undo = "waiting", 1, undo.id
        work.save(last)
    owner.last_undo = undo.id
    work.save(owner)
    work.save(undo)


def undo_owed(work: TaskWork, owner: TaskRow) -> None:
    """Undo the children that ended badly, and deferred to this owner."""
    if owner.undos == "owed":
        owner.undos = "armed"
        work.save(owner)
        undo_subtrees(work, owner, work.select(TaskRow, _OWED, id=owner.id))


def undo_before_end(work: TaskWork, task: TaskRow) -> None:
    """Begin whatever undoing must be over before a task that has its outcome may end."""
    if task.outcome_status == "completed":
        undo_owed(work, task)
        return
    holder = next(holders(work, task), None)
    if holder is None or task.undoes or holder.status == "terminal":
        defers = False
    elif holder.outcome_status is None:
        defers = task.defers_undo or (task.marked and holder.awaits_abort)
    else:
        defers = holder.outcome_status != "completed"
    if holder is not None and defers:
        holder.undos = "owed"
        work.save(holder)
    else:
        undo_subtrees(work, task, [task])


def undo_ended(work: TaskWork, undo: TaskRow) -> None:
    target = work.get(TaskRow, str(undo.undoes), undo.family_id)
    is_done = undo.outcome_status == "completed" and target.undo == "running"
    target.undo = "done" if is_done else "failed"
    work.save(target)
    if not is_done:
        count_failed_undo(work, target, +1)
    if undo.awaiting:  # it was aborted before its turn, which will pass over it
        return
    following = undo
    while following.next_undo is not None:
        following = work.get(TaskRow, following.next_undo, undo.family_id)
        if following.status != "terminal":
            following.awaiting = 0
            work.save(following)
            if following.status == "waiting" and not following.marked:
                following.status = "pending"
                work.enqueue(following)
            return
    owner = work.get(TaskRow, str(undo.owner_id), undo.family_id)
    owner.last_undo = None
    work.save(owner)


def count_failed_undo(work: TaskWork, target: TaskRow, change: int) -> None:
    for task in chain([target], holders(work, target)):
        task.undos_failed += change
        work.save(task)


def undo_state(task: TaskRow) -> Literal["running", "done", "failed"] | None:
    """How the undoing of a task and of its subtree stands."""
    if task.last_undo is not None or task.undo in ("running", "late"):
        return "running"
    return "failed" if task.undos_failed else "done" if task.undos_made else None
