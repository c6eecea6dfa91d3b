"""Sleeping, and the signals that end a sleep."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from attrs import Factory, frozen

from perdure.storage.checks import check_name
from perdure.storage.codec import Codec, codec_for, untyped_text
from perdure.storage.codec.json_text import Json, dump, load
from perdure.storage.codec.shapes import mismatch, shape_of
from perdure.storage.errors import InvalidValue, Refused
from perdure.storage.ids import TaskId, derived_id, new_id
from perdure.storage.internals import internals
from perdure.storage.notes import from_outside, sealed_whole, shown
from perdure.storage.rows.records import AT_ONCE, SignalRow, TaskRow
from perdure.storage.rows.work import hint_for
from perdure.storage.sealing import MissingKey
from perdure.storage.settings import Settings
from perdure.tasks.rules.labels import eval_source
from perdure.tasks.rules.work import TaskWork

T = TypeVar("T")
REQUEST_NOTE = -1  # the `position` of a row that only notes a sender's request id
HELD_BACK = -2  # that of a value for a fork, which may yet use the one that it inherited

_IN_SOURCE = """
SELECT s.value FROM $schema.tasks t JOIN $schema.signals s ON s.task_id = t.id
WHERE t.conversation_id = (SELECT conversation_id FROM $schema.tasks WHERE id = :source)
    AND CASE WHEN :is_root THEN t.id = :source ELSE t.identity = :identity END
    AND s.name = :name AND s.key = :key AND coalesce(s.position, 0) = :position
    AND s.value IS NOT NULL
LIMIT 1
"""

Delivery: TypeAlias = Literal["delivered", "duplicate", "closed"]


@frozen(kw_only=True)
class SignalKey:
    """One place where a task can be sent one value."""

    name: str
    key: str = "default"

    def __attrs_post_init__(self) -> None:
        check_name(self.name, "a signal's name")
        check_name(self.key, "a signal's key")


# The types that this process has given to each signal's name, with their shapes.
_types_by_name: dict[str, dict[Codec[Any], str]] = defaultdict(dict)


class Signal(Generic[T]):
    """A kind of value that can be sent to a task. With `many`, each key queues its values."""

    def __init__(self, name: str, type: type[T], *, many: bool = False) -> None:
        self.name = check_name(name, "a signal's name")
        self.many = bool(many)
        self._internals: Codec[T] = codec_for(type)
        if type not in (object, Any):
            _types_by_name[self.name][self._internals] = dump(shape_of(type))

    def __repr__(self) -> str:
        return f"Signal({self.name!r})"

    def key(self, key: str = "default") -> SignalKey:
        if self.many:
            raise Refused(
                f"Signal {self.name} queues its values, so a sleep cannot wait for it. Take each"
                " with `await rt.receive(…)`, which holds no process either."
            )
        return SignalKey(name=self.name, key=key)


@frozen(kw_only=True)
class Received(Generic[T]):
    value: T


@frozen
class Expired:
    """The deadline passed before the signal came."""


@frozen(kw_only=True)
class Wake:
    """Why a phase resumed."""

    reason: Literal["tasks", "time", "signal", "expired"]
    ended: Sequence[TaskId[Any]] = Factory(list)
    signal: SignalKey | None = None


def read_wake(text: str) -> Wake | None:
    stored = load(text)
    if stored is None:
        return None
    signal = stored.get("signal")
    return Wake(
        reason=stored["reason"],
        ended=[TaskId(id) for id in stored.get("ended", ())],
        signal=signal and SignalKey(name=signal[0], key=signal[1]),
    )


def key_of(signal: Signal[Any], key: str) -> SignalKey:
    if not isinstance(signal, Signal):
        raise InvalidValue(
            f"A task reads a signal by its Signal, which gives the type, and this is a"
            f" {type(signal).__name__}. Pass Signal(name, type)."
        )
    return SignalKey(name=signal.name, key=key)


@frozen
class Sending:
    """One value on its way to a task."""

    key: SignalKey
    value: str
    many: bool
    request_id: str | None


def encode_signal(
    signal: Signal[Any] | str, value: object, key: str, request_id: str | None, settings: Settings
) -> Sending:
    if request_id is not None:
        check_name(request_id, "a request id")
    name, many = (signal.name, signal.many) if isinstance(signal, Signal) else (signal, False)
    address, what = SignalKey(name=name, key=key), f"signal {name}"
    if isinstance(signal, Signal) and not internals(signal).is_plain:
        return Sending(address, internals(signal).dump(value, what, settings), many, request_id)
    if isinstance(signal, Signal):  # a front end sends these, for a receiver that may have a type
        text = internals(signal).dump(value, what, settings)
    else:
        text = untyped_text(value, what, settings, noted=True)
    text = from_outside(sealed_whole(text, settings.secret_keys or ()))
    return Sending(address, text, many, request_id)


def signal_id(task_id: str, key: SignalKey, position: int | None = None) -> str:
    """A queue's first value has the row that a single value would."""
    return derived_id(task_id, "signal", key.name, key.key, *([str(position)] if position else []))


def _rows(work: TaskWork, task: TaskRow, keys: list[SignalKey]) -> dict[SignalKey, SignalRow]:
    """The stored row of each key, or a blank one."""
    ids = {key: signal_id(task.id, key) for key in keys}
    work.preload(SignalRow, [(id, task.family_id) for id in ids.values()])
    return {
        key: work.look_up(SignalRow, id, task.family_id)
        or SignalRow(id, task.family_id, task.id, key.name, key.key)
        for key, id in ids.items()
    }


def signal_row(work: TaskWork, task: TaskRow, key: SignalKey, position: int = 0) -> SignalRow:
    id = signal_id(task.id, key, position)
    return work.look_up(SignalRow, id, task.family_id) or SignalRow(
        id, task.family_id, task.id, key.name, key.key, position=position or None
    )


def expect(work: TaskWork, task: TaskRow, row: SignalRow, codec: Codec[Any] | None = None) -> None:
    """Get a key ready to be waited on: drop what does not fit it, and tell senders what would.

    A sleep names no type, so any that this process knows for the name will do.
    """
    known = _types_by_name.get(row.name, {})
    types = known if codec is None else {codec: known[codec]} if codec in known else {}
    while types and row.state == "sent" and (problem := _pin(work, row, list(types))):
        work.record_event(task, "dropped", {"signal": [row.name, row.key], "message": problem})
        _drop_value(work, task, row)
    if types and row.state == "awaited" and row.expects is None:
        row.expects = next(iter(types.values())) if len(types) == 1 else _any_of(types.values())
        work.put(row)


def _any_of(shapes: Iterable[str]) -> str:
    return dump({"anyOf": [load(shape) for shape in shapes]})


def _pin(work: TaskWork, row: SignalRow, codecs: list[Codec[Any]]) -> str | None:
    """Validate a row's value, once and for all. Returns the problem, if it fits no type."""
    problem = None
    for codec in codecs:
        try:
            _, pinned = codec.pin(str(row.value), f"signal {row.name}", work.settings)
        except MissingKey:
            return None  # the value is not at fault
        except InvalidValue as error:
            problem = error.problem
        else:
            if pinned is not None and len(codecs) == 1:
                row.value = pinned
                work.put(row)
            return None
    return problem


def _drop_value(work: TaskWork, task: TaskRow, row: SignalRow) -> None:
    """Empty a key. In a queue, the values behind move up."""
    key = SignalKey(name=row.name, key=row.key)
    first = signal_row(work, task, key)
    for position in range((row.position or 0) + 1, first.queued or 0):
        behind = signal_row(work, task, key, position)
        row.value = behind.value
        work.put(row)
        row = behind
    row.state, row.value = "awaited", None
    first.queued = first.queued and first.queued - 1
    work.put(row)
    work.put(first)


def _refuse_wrong_type(row: SignalRow, value: str) -> None:
    if row.expects and (problem := mismatch(load(row.expects), shown(value))):
        raise InvalidValue(
            f"The value does not fit signal {row.name}: {problem}. Nothing was sent.",
            advice="Send a value of the signal's type.",
        )


def take_recorded(work: TaskWork, task: TaskRow, row: SignalRow) -> bool:
    """In an eval, give an awaited key the value that it got in the source. False if it is none."""
    if not (task.labels and (source := eval_source(task.labels))):
        return False
    where = {"name": row.name, "key": row.key, "position": row.position or 0}
    value = work.sql.value(
        _IN_SOURCE, source=source, is_root=not task.maker_id, identity=task.identity, **where
    )
    if value is not None and row.state == "awaited":
        row.state, row.value = "sent", value
        work.put(row)
    return True


def sleep_terms(sleep: Json) -> tuple[list[SignalKey], datetime | None]:
    """The keys and the deadline in a sleeping task's `wake` column."""
    keys = [SignalKey(name=name, key=key) for name, key in sleep["signals"]]
    return keys, sleep["until"] and datetime.fromisoformat(sleep["until"])


def begin_sleep(
    work: TaskWork, task: TaskRow, until: datetime | None, keys: list[SignalKey]
) -> Json:
    rows = _rows(work, task, keys)
    for key, row in rows.items():
        if row.state in ("used", "expired"):
            raise Refused(
                f"{task.label} cannot sleep on signal {key.name}, key {key.key!r}, which is"
                f" already {row.state}. A key serves once: use a new one, such as a round number."
            )
    sleep = {"until": until and until.isoformat(), "signals": [[k.name, k.key] for k in keys]}
    task.status = "sleeping"
    task.write("wake", dump(sleep))
    work.save(task)
    for row in rows.values():
        expect(work, task, row)
    in_eval = [take_recorded(work, task, row) for row in rows.values()]
    ready = any(in_eval) or any(row.state == "sent" for row in rows.values())
    if ready or (until is not None and until <= work.now()):
        work.enqueue(task)
    elif until is not None:
        work.enqueue(task, until)
    return sleep


def send_signal(work: TaskWork, task_id: str, sending: Sending) -> Delivery:
    task, key = work.find(TaskRow, task_id), sending.key
    receipt_id = derived_id(task.id, "sent", key.name, key.key, sending.request_id or "")
    if sending.request_id and work.look_up(SignalRow, receipt_id, task.family_id):
        return "duplicate"
    if task.outcome_status is not None or (task.marked and task.cleanup != "running"):
        return "closed"
    row = first = signal_row(work, task, key)
    if task.inherits and first.step >= 0:
        held = SignalRow(
            new_id(), task.family_id, task.id, key.name, key.key, "sent", sending.value
        )
        held.position, held.queued = HELD_BACK, int(sending.many)
        work.add(held)
        return _delivered(work, task, sending, receipt_id)
    if queues := sending.many or first.queued is not None:
        position = first.queued or int(first.value is not None)
        row = signal_row(work, task, key, position) if position else first
    if row.state != "awaited":
        return "closed" if row.state == "expired" else "duplicate"
    _refuse_wrong_type(row, sending.value)
    if row.step == task.step:
        if row.deadline is not None and row.deadline <= work.now():
            return "closed"
        work.hints.add(hint_for(row.id))
    if task.status == "sleeping":
        keys, until = sleep_terms(load(work.body(task, "wake")))
        if key in keys:
            if until is not None and until <= work.now() and not task.parked:
                return "closed"
            work.enqueue(task)
    row.state, row.value = "sent", sending.value
    work.put(row)
    if queues:
        first.queued = position + 1
        work.put(first)
    return _delivered(work, task, sending, receipt_id)


def _delivered(work: TaskWork, task: TaskRow, sending: Sending, receipt_id: str) -> Delivery:
    if sending.request_id:
        home = (receipt_id, task.family_id, task.id, sending.key.name, sending.key.key)
        work.add(SignalRow(*home, state="used", position=REQUEST_NOTE))
    return "delivered"


def sleeps_on(work: TaskWork, task: TaskRow) -> bool:
    """Put a task back to sleep if all that woke it was a value that does not fit."""
    keys, until = sleep_terms(load(task.body["wake"]))
    if not keys:
        return False
    task.run_at = None
    begin_sleep(work, task, until, keys)
    return task.run_at != AT_ONCE


def resume_sleeper(work: TaskWork, task: TaskRow) -> None:
    """Record why a sleeping task woke. Deciding as it starts lets the first listed key win."""
    keys, _ = sleep_terms(load(task.body["wake"]))
    wake: Json = {"reason": "expired" if keys else "time"}
    rows = _rows(work, task, keys)
    winner = next((key for key, row in rows.items() if row.state == "sent"), None)
    if winner is not None:
        wake = {"reason": "signal", "signal": [winner.name, winner.key]}
    for row in rows.values() if winner is None else [rows[winner]]:
        row.state = "expired" if winner is None else "used"
        row.step, row.after = task.step, -1
        work.put(row)
    task.write("wake", dump(wake))
    work.record_event(task, "woke", wake)
