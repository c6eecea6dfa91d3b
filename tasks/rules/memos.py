"""Memos: values that a task fixes once, so that its reruns agree."""

from perdure.storage.ids import derived_id
from perdure.storage.rows.records import MemoRow, TaskRow
from perdure.tasks.rules.work import Progress, TaskWork


def memo_id(task_id: str, name: str) -> str:
    return derived_id(task_id, "memo", name)


def offer_memo(
    work: TaskWork, task: TaskRow, progress: Progress, name: str, value: str, *, again: bool = False
) -> str:
    """Keep the first value offered under a name, and return it. `again`: not this run's first."""
    id = memo_id(task.id, name)
    if task.has_memos and (kept := work.look_up(MemoRow, id, task.family_id)):
        if (
            not again
            and kept.step == task.replays_in == progress.step
            and kept.after != progress.made
        ):
            kept.after = progress.made  # a fork numbers its calls afresh
            work.save(kept)
        return kept.value
    task.has_memos = True
    work.save(task)
    work.add(MemoRow(id, task.family_id, task.id, name, value, progress.step, progress.made))
    return value


EMPTY_MAP = "\x01map"  # the control character keeps it apart from the user's memos


def note_empty_map(work: TaskWork, task: TaskRow, progress: Progress, name: str) -> None:
    """Record a map of no items, which leaves no call behind but may have items in a fork."""
    offer_memo(work, task, progress, f"{EMPTY_MAP}{progress.step} {name}", "null")


PINNED_READ = "\x01read"
STALE_ACCEPTED = "\x01stale"


def accept_stale(work: TaskWork, task: TaskRow, up_to_ordinal: int) -> None:
    """Let the calls that a task has made so far stand, whatever inputs its reruns give them."""
    name = f"{STALE_ACCEPTED} {task.step} {up_to_ordinal}"
    offer_memo(work, task, Progress(task.step, up_to_ordinal), name, str(up_to_ordinal))
