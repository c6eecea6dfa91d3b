"""Sleeping, and the signals that end a sleep."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from attrs import frozen

from perdure.storage.codec import Codec, codec_for, to_plain_json
from perdure.storage.errors import Refused
from perdure.storage.ids import TaskId, derived_id
from perdure.storage.json_text import Json, dump, load
from perdure.storage.names import check_name
from perdure.storage.records import SignalRow, TaskRow
from perdure.tasks.work import TaskWork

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
        self._codec: Codec[T] = codec_for(type)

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
    ended: Sequence[TaskId[Any]] = ()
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


def encode_signal(
    signal: Signal[Any] | str, value: object, key: str, limit: int
) -> tuple[SignalKey, str]:
    if isinstance(signal, Signal):
        return signal.key(key), signal._codec.dump(value, f"signal {signal.name}", limit)
    address, what = SignalKey(name=signal, key=key), f"signal {signal}"
    return address, dump(to_plain_json(value, what, limit), limit=limit, what=what)


def signal_id(task_id: str, key: SignalKey) -> str:
    return derived_id(task_id, "signal", key.name, key.key)


def _new_row(
    task: TaskRow, key: SignalKey, state: Literal["sent", "expired"], value: str | None = None
) -> SignalRow:
    id = signal_id(task.id, key)
    return SignalRow(id, task.family_id, task.id, key.name, key.key, state, value)


def _stored(work: TaskWork, task: TaskRow, keys: list[SignalKey]) -> dict[SignalKey, SignalRow]:
    ids = {key: signal_id(task.id, key) for key in keys}
    work.preload(SignalRow, [(id, task.family_id) for id in ids.values()])
    rows = work.family(task.family_id).rows
    return {key: row for key, id in ids.items() if isinstance(row := rows.get(id), SignalRow)}


def sleep_terms(sleep: Json) -> tuple[list[SignalKey], datetime | None]:
    """The keys and the deadline in a sleeping task's `wake` column."""
    keys = [SignalKey(name=name, key=key) for name, key in sleep["signals"]]
    return keys, sleep["until"] and datetime.fromisoformat(sleep["until"])


def begin_sleep(
    work: TaskWork, task: TaskRow, until: datetime | None, keys: list[SignalKey]
) -> Json:
    stored = _stored(work, task, keys)
    for key, row in stored.items():
        if row.state != "sent":
            raise Refused(
                f"{task.label} cannot sleep on signal {key.name}, key {key.key!r}, which is"
                f" already {row.state}. A key serves once: use a new one, such as a round number."
            )
    sleep = {"until": until and until.isoformat(), "signals": [[k.name, k.key] for k in keys]}
    task.status = "sleeping"
    task.write("wake", dump(sleep))
    work.save(task)
    if stored or (until is not None and until <= work.now()):
        work.enqueue(task)
    elif until is not None:
        work.enqueue(task, until)
    return sleep


def send_signal(work: TaskWork, task_id: str, key: SignalKey, value: str) -> Delivery:
    task = work.find(TaskRow, task_id)
    if task.marked or task.outcome_status is not None:
        return "closed"
    if row := _stored(work, task, [key]).get(key):
        return "closed" if row.state == "expired" else "duplicate"
    if task.status == "sleeping":
        keys, until = sleep_terms(load(work.body(task, "wake")))
        if key in keys:
            if until is not None and until <= work.now():
                return "closed"
            work.enqueue(task)
    work.add(_new_row(task, key, "sent", value))
    return "delivered"


def resume_sleeper(work: TaskWork, task: TaskRow) -> None:
    """Decide why it woke. That is done as it starts, so that the first listed key can win."""
    keys, _ = sleep_terms(load(task.body["wake"]))
    wake: Json = {"reason": "expired" if keys else "time"}
    if stored := _stored(work, task, keys):
        key, winner = next(iter(stored.items()))
        winner.state = "used"
        work.save(winner)
        wake = {"reason": "signal", "signal": [key.name, key.key]}
    else:
        for key in keys:
            work.add(_new_row(task, key, "expired"))
    task.write("wake", dump(wake))
    work.record_event(task, "woke", wake)
