"""Sleeping, and the signals that end a sleep."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from attrs import Factory, frozen

from perdure.storage.checks import check_name
from perdure.storage.codec import Codec, codec_for, to_plain_json
from perdure.storage.codec.json_text import Json, dump, load
from perdure.storage.errors import InvalidValue, Refused
from perdure.storage.ids import TaskId, derived_id
from perdure.storage.internals import internals
from perdure.storage.rows.records import SignalRow, TaskRow
from perdure.storage.rows.work import hint_for
from perdure.tasks.rules.work import TaskWork

T = TypeVar("T")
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
    """A kind of value that can be sent to a task."""

    def __init__(self, name: str, type: type[T]) -> None:
        self.name = check_name(name, "a signal's name")
        self._internals: Codec[T] = codec_for(type)

    def __repr__(self) -> str:
        return f"Signal({self.name!r})"

    def key(self, key: str = "default") -> SignalKey:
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
    return signal.key(key)


def encode_signal(
    signal: Signal[Any] | str, value: object, key: str, limit: int
) -> tuple[SignalKey, str]:
    if isinstance(signal, Signal):
        return signal.key(key), internals(signal).dump(value, f"signal {signal.name}", limit)
    address, what = SignalKey(name=signal, key=key), f"signal {signal}"
    return address, dump(to_plain_json(value, what, limit), limit=limit, what=what)


def signal_id(task_id: str, key: SignalKey) -> str:
    return derived_id(task_id, "signal", key.name, key.key)


def _rows(work: TaskWork, task: TaskRow, keys: list[SignalKey]) -> dict[SignalKey, SignalRow]:
    """The stored row of each key, or a blank one."""
    ids = {key: signal_id(task.id, key) for key in keys}
    work.preload(SignalRow, [(id, task.family_id) for id in ids.values()])
    return {
        key: work.look_up(SignalRow, id, task.family_id)
        or SignalRow(id, task.family_id, task.id, key.name, key.key)
        for key, id in ids.items()
    }


def signal_row(work: TaskWork, task: TaskRow, key: SignalKey) -> SignalRow:
    return _rows(work, task, [key])[key]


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


def send_signal(work: TaskWork, task_id: str, key: SignalKey, value: str) -> Delivery:
    task = work.find(TaskRow, task_id)
    if task.marked or task.outcome_status is not None:
        return "closed"
    row = signal_row(work, task, key)
    if row.state != "awaited":
        return "closed" if row.state == "expired" else "duplicate"
    if row.step == task.step:
        if row.deadline is not None and row.deadline <= work.now():
            return "closed"
        work.hints.add(hint_for(row.id))
    if task.status == "sleeping":
        keys, until = sleep_terms(load(work.body(task, "wake")))
        if key in keys:
            if until is not None and until <= work.now():
                return "closed"
            work.enqueue(task)
    row.state, row.value = "sent", value
    work.put(row)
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
