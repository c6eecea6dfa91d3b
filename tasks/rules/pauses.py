"""`delay` and `receive`: waits inside running code, whose deadlines outlive its process."""

from datetime import datetime, timedelta

from attrs import frozen

from perdure.storage.codec.json_text import dump, load
from perdure.storage.errors import Refused
from perdure.storage.ids import id_array
from perdure.storage.rows.records import SignalRow, TaskRow
from perdure.storage.rows.sql import IDS, Sql
from perdure.tasks.rules.memos import offer_memo
from perdure.tasks.rules.signals import SignalKey, signal_row
from perdure.tasks.rules.work import Progress, TaskWork

_ARRIVED = f"SELECT id::text, state <> 'awaited' FROM $schema.signals WHERE id = ANY({IDS})"


@frozen
class Pending:
    seconds: float | None  # left until the deadline


def set_dozing(work: TaskWork, task: TaskRow, dozing: bool) -> None:
    if task.dozing != dozing:
        task.dozing = dozing
        work.save(task)


def seconds_left(
    work: TaskWork, task: TaskRow, progress: Progress, name: str, seconds: float
) -> float:
    """The time left of a named delay, which starts now unless an earlier run started it."""
    offered = dump((work.now() + timedelta(seconds=seconds)).isoformat())
    # The control character keeps it apart from the user's memos.
    deadline = offer_memo(work, task, progress, f"\x01delay {progress.step} {name}", offered)
    left = (datetime.fromisoformat(load(deadline)) - work.now()).total_seconds()
    set_dozing(work, task, left > 0)
    return left


def try_receive(
    work: TaskWork, task: TaskRow, progress: Progress, key: SignalKey, timeout: float | None
) -> str | Pending | None:
    """Take a signal's value as text, or say how long to wait. None if the key has expired."""
    row = signal_row(work, task, key)
    if row.state in ("used", "expired") and (row.step != progress.step or row.after < 0):
        raise Refused(
            f"{task.label} cannot receive signal {key.name}, key {key.key!r}, which is already"
            f" {row.state}. A key serves once: use a new one, such as a round number."
        )
    if row.state == "awaited" and row.step != progress.step:
        deadline = None if timeout is None else work.now() + timedelta(seconds=timeout)
        _move(work, row, progress, deadline)
    if row.state == "sent":
        row.state = "used"
        _move(work, row, progress, None)
    elif row.state == "awaited" and row.deadline is not None and row.deadline <= work.now():
        row.state = "expired"
        _move(work, row, progress, None)
    elif row.state != "awaited" and row.after != progress.made:
        _move(work, row, progress, None)  # a fork numbers its calls afresh
    set_dozing(work, task, row.state == "awaited")
    if row.state != "awaited":
        return row.value
    return Pending(None if row.deadline is None else (row.deadline - work.now()).total_seconds())


def _move(work: TaskWork, row: SignalRow, progress: Progress, deadline: datetime | None) -> None:
    row.step, row.after, row.deadline = progress.step, progress.made, deadline
    work.put(row)


def read_arrivals(sql: Sql, ids: list[str]) -> dict[str, bool | None]:
    return {id: arrived or None for id, arrived in sql.rows(_ARRIVED, ids=id_array(ids))}
