"""Sleeping, and the signals that end a sleep."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from attrs import Factory, frozen

from perdure.storage.checks import check_name
from perdure.storage.codec import Codec, codec_for, untyped_text
from perdure.storage.codec.json_text import Json, dump, load
from perdure.storage.errors import InvalidValue, Refused
from perdure.storage.ids import TaskId, derived_id
from perdure.storage.internals import internals
from perdure.storage.notes import from_outside, sealed_whole
from perdure.storage.rows.records import SignalRow, TaskRow
from perdure.storage.rows.work import hint_for
from perdure.storage.settings import Settings
from perdure.tasks.rules.work import TaskWork

T = TypeVar("T")
REQUEST_NOTE = -1  # the `position` of a row that only notes a sender's request id

Delivery: TypeAlias = Literal["delivered", "duplicate", "closed"]


@frozen(kw_only=True)
class SignalKey:
    """One place where a task can be sent one value."""

    name: str
    key: str = "default"

    def __attrs_post_init__(self) -> None:
        check_name(self.name, "a signal's name")
        check_name(self.key, "a signal's key")


class Signal(Generic[T]):
    """A kind of value that can be sent to a task. With `many`, each key queues its values."""

    def __init__(self, name: str, type: type[T], *, many: bool = False) -> None:
        self.name = check_name(name, "a signal's name")
        self.many = bool(many)
        self._internals: Codec[T] = codec_for(type)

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
    ready = any(row.state == "sent" for row in rows.values())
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
    if queues := sending.many or first.queued is not None:
        position = first.queued or int(first.value is not None)
        row = signal_row(work, task, key, position) if position else first
    if row.state != "awaited":
        return "closed" if row.state == "expired" else "duplicate"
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
    if sending.request_id:
        home = (receipt_id, task.family_id, task.id, key.name, key.key)
        work.add(SignalRow(*home, state="used", position=REQUEST_NOTE))
    return "delivered"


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
