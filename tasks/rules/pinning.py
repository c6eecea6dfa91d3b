"""Pinning a task's values: storing what one reading made of them, so that later ones agree."""

from functools import partial
from typing import Any

from perdure.storage.codec import LARGE, Codec
from perdure.storage.codec.json_text import dump, load
from perdure.storage.notes import (
    from_outside,
    is_from_outside,
    note_of,
    sealed_whole,
    wrap,
)
from perdure.storage.rows.records import MemoRow, SignalRow, TaskRow
from perdure.tasks.definition import Spec
from perdure.tasks.rules.work import TaskWork

Holder = type[TaskRow] | type[SignalRow] | type[MemoRow]


def _pin(work: TaskWork, codec: Codec[Any], text: str, what: str) -> tuple[Any, str | None]:
    pin = partial(codec.pin, text, what, work.settings)
    return work.sql.off_the_loop(pin) if len(text) > LARGE else pin()


def pin_value(work: TaskWork, codec: Codec[Any], what: str, holder: Holder, id: str) -> Any:
    """A task's result, a signal's value or a memo, which is rewritten unless that has been done."""
    row: Any = work.find(holder, id)
    text = work.body(row, "outcome") if holder is TaskRow else row.value
    value, pinned = _pin(work, codec, text, what)
    if pinned is not None:
        if holder is TaskRow:
            row.write("outcome", pinned)
        else:
            row.value = pinned
        work.save(row)
    return value


def pin_input(work: TaskWork, task: TaskRow, spec: Spec, text: str) -> tuple[Any, str]:
    """A task's input and its text, which is written to the task if it has changed."""
    given = from_outside(text) if task.version is None else text
    input, pinned = _pin(work, spec.input, given, f"the input of {spec.name}")
    if pinned is None:
        return input, text
    if task.maker_id is not None and pinned != text.lstrip():
        data = load(guarded(work, spec, given))
        pinned = dump(wrap(load(pinned), given=note_of(data).get("given", data)))
    task.write("input", pinned)
    return input, pinned


def guarded(work: TaskWork, spec: Spec, input: str) -> str:
    """An input as it was given, sealed if it came from outside and may hold secrets in clear."""
    if is_from_outside(input) and spec.input.has_secrets and "sealed" not in note_of(load(input)):
        return from_outside(sealed_whole(input, work.settings.secret_keys or ()))
    return input
