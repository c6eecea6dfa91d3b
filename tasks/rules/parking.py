"""Parking: a task whose code only waits gives up its process, and is rerun when a wait is over.

It is stored as a sleep on its signals and its first deadline, which senders already know how to
end. `awaiting` counts down the calls that must end before a rerun is worth it.
"""

import math
from datetime import UTC, datetime

from attrs import Factory, define

from perdure.storage.codec.json_text import dump, load
from perdure.storage.rows.records import SignalRow, SubmissionRow, TaskRow, WaitRow
from perdure.tasks.rules.signals import SignalKey
from perdure.tasks.rules.transitions import release
from perdure.tasks.rules.work import TaskWork

_UNTIL_BAD = "until_bad"  # as a `policy`: any call that does not complete wakes it


@define
class Terms:
    """What a parked task waits for."""

    until: float = math.inf
    signals: dict[str, SignalKey] = Factory(dict)  # by the id of the row that will get the value
    # The calls of each wait, and whether it is over as soon as one of them goes badly.
    calls: list[tuple[list[str], bool]] = Factory(list)
    submissions: list[str] = Factory(list)


def park(work: TaskWork, task: TaskRow, terms: Terms) -> None:
    if task.awaits_abort:
        release(work, task)
        return
    until = None if terms.until == math.inf else datetime.fromtimestamp(terms.until, UTC)
    sleep = {
        "until": until and until.isoformat(),
        "signals": [[key.name, key.key] for key in terms.signals.values()],
        "woke_by": work.body(task, "wake"),
    }
    task.write("wake", dump(sleep))
    task.status = "sleeping" if until or terms.signals else "waiting"
    task.parked, task.worker_id = True, None
    work.save(task)
    work.preload(SignalRow, [(id, task.family_id) for id in terms.signals])
    sent = (work.look_up(SignalRow, id, task.family_id) for id in terms.signals)
    over = [_await_calls(work, task, terms), *(row and row.state != "awaited" for row in sent)]
    over += [_await_submission(work, task, id) for id in terms.submissions]
    if any(over):
        work.enqueue(task)
    elif until is not None:
        work.enqueue(task, until)


def _await_calls(work: TaskWork, task: TaskRow, terms: Terms) -> bool:
    """Count the calls that are still to end. Returns whether a wait for calls is over already."""
    work.preload(TaskRow, [(id, task.family_id) for ids, _ in terms.calls for id in ids])
    counts = []
    for ids, stops_at_bad in terms.calls:
        calls = [work.get(TaskRow, id, task.family_id) for id in ids]
        ended = [call.outcome_status for call in calls if call.status == "terminal"]
        went_bad = stops_at_bad and any(status != "completed" for status in ended)
        counts.append(0 if went_bad else len(calls) - len(ended))
    task.awaiting = min(counts, default=0)
    task.policy = _UNTIL_BAD if any(stops for _, stops in terms.calls) else None
    return 0 in counts


def _await_submission(work: TaskWork, task: TaskRow, id: str) -> bool:
    submission = work.find_all(SubmissionRow, [id]).get(id)
    if submission is None or submission.status in ("done", "unanswered"):
        return True
    submission.has_waiters = True
    work.save(submission)
    work.add(WaitRow(id, task.id, task.step, task.family_id))
    return False


def call_ended(work: TaskWork, owner: TaskRow, call: TaskRow) -> None:
    if owner.parked and owner.awaiting:
        went_bad = owner.policy == _UNTIL_BAD and call.outcome_status != "completed"
        owner.awaiting = 0 if went_bad else owner.awaiting - 1
        work.save(owner)
        if not owner.awaiting:
            work.wake(owner)


def unpark(work: TaskWork, task: TaskRow) -> None:
    task.write("wake", load(task.body["wake"])["woke_by"])
    task.parked, task.awaiting, task.policy, task.status = False, 0, None, "pending"
    work.save(task)
