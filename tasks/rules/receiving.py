"""Taking a signal inside running code, with a deadline that outlives its process."""

from datetime import datetime, timedelta
from typing import Any

from attrs import frozen

from perdure.storage.codec import Codec
from perdure.storage.errors import Refused
from perdure.storage.ids import id_array
from perdure.storage.rows.records import SignalRow, TaskRow
from perdure.storage.rows.sql import IDS, Sql
from perdure.tasks.rules.inheriting import leave_source
from perdure.tasks.rules.signals import SignalKey, expect, signal_row, take_recorded
from perdure.tasks.rules.transitions import set_dozing
from perdure.tasks.rules.work import Progress, TaskWork

_ARRIVED = f"SELECT id::text, state <> 'awaited' FROM $schema.signals WHERE id = ANY({IDS})"


@frozen
class Pending:
    deadline: float | None


def try_receive(
    work: TaskWork,
    task: TaskRow,
    progress: Progress,
    key: SignalKey,
    timeout: float | None,
    position: int | None,
    codec: Codec[Any],
) -> str | Pending | None:
    """Take a signal's value as text, or say how long to wait. None if the key has expired."""
    row = signal_row(work, task, key, position or 0)
    if task.inherits and row.state == "awaited":  # its source never came this far
        leave_source(work, task, progress.made + 1)
        row = signal_row(work, task, key, position or 0)
    if row.state == "awaited" and take_recorded(work, task, row):
        timeout = 0
    expect(work, task, row, codec)
    if position == 0 and row.queued is None:  # so that a sender who has only its name can tell
        row.queued = int(row.value is not None)
        work.put(row)
    spent = row.state in ("used", "expired") and (row.step != progress.step or row.after < 0)
    if spent and position is None:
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
    return Pending(row.deadline.timestamp() if row.deadline else None)


def stop_receiving(work: TaskWork, task: TaskRow, id: str) -> None:
    """Leave a signal's value to a later `receive`, since this one was cancelled."""
    row = work.look_up(SignalRow, id, task.family_id)
    if row is not None and row.state != "expired":
        row.state = "awaited" if row.value is None else "sent"
        _move(work, row, Progress(-1, -1), None)


def _move(work: TaskWork, row: SignalRow, progress: Progress, deadline: datetime | None) -> None:
    row.step, row.after, row.deadline = progress.step, progress.made, deadline
    work.put(row)


def read_arrivals(sql: Sql, ids: list[str]) -> dict[str, bool | None]:
    return {id: arrived or None for id, arrived in sql.rows(_ARRIVED, ids=id_array(ids))}
