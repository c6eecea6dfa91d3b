"""Who holds whom: the counts that keep an owner from ending before its subtree, and marks."""

from collections.abc import Iterator

from perdure.storage.ids import id_array
from perdure.storage.rows.records import ConversationRow, TaskRow
from perdure.storage.rows.sql import IDS
from perdure.storage.rows.work import hint_for
from perdure.tasks.rules.work import CHORES_HINT, DIVERGED, TaskWork

_ACTIVE_CHILDREN = f"maker_id = ANY({IDS}) AND owner_id IS NOT NULL AND active"
_BUSY_CONVERSATIONS = f"owner_id = ANY({IDS}) AND holds > 0"
_ACTIVE_ROOTS = f"conversation_id = ANY({IDS}) AND owner_id IS NULL AND active"


def _holder(work: TaskWork, task: TaskRow) -> TaskRow | None:
    """The next task up whose subtree this one is in."""
    if task.background:
        return None
    holder_id = task.owner_id or work.conversation_of(task).owner_id
    return None if holder_id is None else work.get(TaskRow, holder_id, task.family_id)


def count_activity(work: TaskWork, task: TaskRow, change: int) -> None:
    """Tell its owners that a task has become active (+1) or is no longer so (-1)."""
    crossed = 1 if change > 0 else 0  # the count at which an owner's own activity changes
    while not task.background:
        if task.owner_id is None:
            conversation = work.conversation_of(task)
            conversation.holds += change
            work.save(conversation)
            if conversation.holds != crossed:
                return
            if change < 0:
                work.hints.add(hint_for(conversation.id))
        holder = _holder(work, task)
        if holder is None:
            return
        holder.holds += change
        work.save(holder)
        if holder.holds != crossed:
            return
        if change < 0 and holder.status == "running" and (holder.marked or task.marked):
            work.hints.add(hint_for(holder.id))  # its clean-up may be waiting for this
        if holder.status != "terminal":
            work.unsettled.append(holder)
            return
        task = holder


def is_under_abort(work: TaskWork, task: TaskRow) -> bool:
    """Whether a new task joins a subtree that is being aborted."""
    holder = _holder(work, task)
    while holder is not None and holder.status == "terminal":
        holder = _holder(work, holder)
    return holder is not None and (
        holder.marked or holder.outcome_status not in (None, "completed")
    )


def active_roots(work: TaskWork, conversations: list[ConversationRow]) -> list[TaskRow]:
    """The active tasks that these conversations own, background ones included."""
    return work.select(TaskRow, _ACTIVE_ROOTS, ids=id_array(c.id for c in conversations))


def active_children(work: TaskWork, owners: list[TaskRow]) -> list[TaskRow]:
    return work.select(TaskRow, _ACTIVE_CHILDREN, ids=id_array(owner.id for owner in owners))


def holders(work: TaskWork, task: TaskRow) -> Iterator[TaskRow]:
    """The tasks whose subtrees this one is in, nearest first."""
    holder = _holder(work, task)
    while holder is not None:
        yield holder
        holder = _holder(work, holder)


def _levels_below(work: TaskWork, level: list[TaskRow], force: bool) -> Iterator[list[TaskRow]]:
    while owners := [task for task in level if task.holds and (force or not task.cleans_up)]:
        level = [child for child in active_children(work, owners) if force or not child.undoes]
        busy = work.select(ConversationRow, _BUSY_CONVERSATIONS, ids=id_array(t.id for t in owners))
        if busy:
            level += [task for task in active_roots(work, busy) if not task.background]
        work.aborted_conversations += busy
        yield level


def _mark(work: TaskWork, task: TaskRow, force: bool) -> None:
    if task.status == "terminal" or (task.marked and not force):
        return
    task.marked = True
    if force:
        task.cleanup = "forced"
    if not task.cleans_up:
        task.run_at = None
    if task.unfit_reason == DIVERGED:
        task.unfit_workers = None  # any worker can end it, since it is not rerun for that
    work.save(task)
    work.unsettled.append(task)
    work.hints.add(CHORES_HINT)


def mark_subtrees(work: TaskWork, tasks: list[TaskRow], *, force: bool = False) -> list[TaskRow]:
    """Mark all that is under these tasks, and return what is live there.

    Undos, and the calls of a clean-up or an abort handler, are spared, unless by `force`.
    """
    below = [task for level in _levels_below(work, tasks, force) for task in level]
    for task in below:
        _mark(work, task, force)
    return [task for task in below if task.status != "terminal"]


def mark(work: TaskWork, tasks: list[TaskRow], *, force: bool = False) -> list[TaskRow]:
    """Mark these tasks and all that is under them, and return what is live among them."""
    for task in tasks:
        _mark(work, task, force)
    live = [task for task in tasks if task.status != "terminal"]
    return live + mark_subtrees(work, tasks, force=force)
