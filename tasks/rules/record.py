"""The record of a run: what a task's code saw and in what order, so that a rerun sees the same.

It is a list of entries, each a JSON array. These have an order, which a rerun must follow:

    ["begin", wait, made]    the main asyncio task began a wait, having made `made` tasks
    ["branch", wait, made]   another asyncio task did
    ["cancel", wait]         the code cancelled the wait
    ["end", name, found]     the code was told that the wait was over, or that the timer had fired
    ["read", name]           it was given a read or a memo, beside other work or before an abort
    ["ticks", length, n, k]  its own timers of that length fired: the nth, and k in a row
    ["abort", why]           it was cancelled by an abort, or by its last attempt's timeout
    ["fork"]                 what came before was inherited, and binds only as long as it fits

These hold wherever they stand:

    ["deadline", wait, time]                  of a delay, in seconds of the database's clock
    ["timer", number, time, length, wait]     a timeout of asyncio or anyio around that wait
    ["value", name, row]                      the row of `records` that holds what a read gave
    ["changed", name, count]                  `ctx.changed(name)` is True from this time of asking
    ["ending", position, culprits, clean-ups] what the error that ended a run had come from
    ["afresh", length, times]                 forget the reads after `length` entries, and the
                                              deadlines after `times`
    ["retry", identities, ids, loose, terms]  run these again, make these anew, and make
                                              the `loose` ones anew if their inputs differ
    ["rewind", length, identities]            keep `length` ordered entries; run these calls again
    ["reran", identities]                     they have been run again

A plain chain of calls, each awaited before the next, stores no entry. The calls' own rows give
their order, so such a call costs nothing beyond its row.
"""

from collections.abc import Iterable
from functools import partial
from typing import Any, TypeAlias

from attrs import Factory, define

from perdure.storage.codec.json_text import Json, dump, load
from perdure.storage.rows.records import RecordRow, TaskRow
from perdure.storage.rows.sql import Sql
from perdure.tasks.rules.work import TaskWork

RecordEntry: TypeAlias = list[Any]

BEGINS = ("begin", "branch")
_ORDERED = frozenset({*BEGINS, "cancel", "end", "read", "ticks", "abort", "fork"})

_CHUNKS = """
SELECT number, CASE WHEN NOT is_value THEN data END FROM $schema.records
WHERE task_id = :id AND part = :part ORDER BY number
"""
_VALUE = "SELECT data FROM $schema.records WHERE task_id = :id AND part = :part AND number = :row"


def part_of(step: int, *, handler: bool) -> int:
    """An abort handler has a record of its own, beside that of the phase which it follows."""
    return -1 - step if handler else step


def call_name(identity: str) -> str:
    return f"call {identity}"


def read_name(kind: str, key: str = "") -> str:
    """A fork has other ids, so the name leaves out whose document it is."""
    return f"read {kind} {key}"


@define
class Script:
    """A stored record, as a rerun uses it."""

    entries: list[RecordEntry] = Factory(list)  # as stored, and then those that rows imply
    stored: int = 0  # how many of them are stored
    rows: int = 0
    order: list[RecordEntry] = Factory(list)
    begun: set[str] = Factory(set)
    reads: set[str] = Factory(set)
    deadlines: dict[str, float] = Factory(dict)
    timers: dict[str, list[tuple[int, float, float]]] = Factory(dict)  # by the wait inside
    values: dict[str, int] = Factory(dict)
    changes: dict[str, int] = Factory(dict)
    again: set[str] = Factory(set)
    forced: set[str] = Factory(set)  # those of `again` that run again however they ended
    anew: set[str] = Factory(set)
    loose: dict[str, str | None] = Factory(dict)  # with what forbids it, if anything does
    terms: list[bool] = Factory(list)  # of the last retry, which its calls pass on
    ending: RecordEntry | None = None
    _read_at: dict[str, int] = Factory(dict)

    def append(self, entry: RecordEntry) -> None:
        self.entries.append(entry)
        match entry:
            case ["deadline", name, time]:
                self.deadlines[name] = time
            case ["timer", number, time, length, wait]:
                self.timers.setdefault(wait, []).append((number, time, length))
            case ["value", name, row]:
                self.values[name], self._read_at[name] = row, len(self.order)
            case ["changed", name, count]:
                self.changes[name] = count
            case ["rewind", length, identities]:
                if identities:
                    self._forget_times(self.order[length:])
                del self.order[length:]
                self.again.update(identities)
            case ["reran", identities]:
                self.again.difference_update(identities)
                self.forced.difference_update(identities)
            case ["ending", *_]:
                self.ending = entry
            case ["afresh", length, times]:
                self._start_afresh(length, times)
            case ["retry", identities, ids, loose, terms]:
                self.terms = terms
                self.again, self.forced = set(identities), set(identities)
                self.anew.update(ids)
                self.loose, self.ending = loose, None
            case _:
                self.order.append(entry)

    def _forget_times(self, dropped: list[RecordEntry]) -> None:
        """Let a retry's delays and timeouts start afresh."""
        fired = {entry[1] for entry in dropped if entry[0] == "end"}
        for name in (entry[1] for entry in dropped if entry[0] in BEGINS):
            self.deadlines.pop(name, None)
            self.timers.pop(name, None)
        for timers in self.timers.values():
            timers[:] = [timer for timer in timers if f"timer {timer[0]}" not in fired]

    def _start_afresh(self, length: int, times: int) -> None:
        for name in [name for name in self.values if self._read_at[name] > length]:
            del self.values[name]
        self._forget_times(self.order[times:])
        fired = {entry[1] for entry in self.order[:times] if entry[0] == "end"}
        for timers in self.timers.values():
            timers[:] = [timer for timer in timers if f"timer {timer[0]}" in fired]

    def index(self) -> dict[str, None]:
        """Fill `begun` and `reads` from `order`, and return the waits that are still open."""
        self.begun, self.reads = set(), set()
        open: dict[str, None] = {}
        ended_at: dict[str, int] = {}
        for at, (kind, *rest) in enumerate(self.order):
            if kind in BEGINS:
                self.begun.add(rest[0])
                open[rest[0]] = None
            elif kind == "read":
                self.reads.add(rest[0])
            elif kind == "cancel" and rest[0] in ended_at:  # before it could take its result
                self.order[ended_at.pop(rest[0])] = ["void"]
                open[rest[0]] = None
            elif kind == "end":
                open.pop(rest[0], None)
                ended_at[rest[0]] = at
        return open


def load_script(
    sql: Sql, task_id: str, part: int, has_rows: bool, plain_calls: Iterable[tuple[str, int]]
) -> Script:
    """`plain_calls` are the identities and ordinals of the calls that may be in no entry."""
    script = Script()
    for number, data in sql.rows(_CHUNKS, id=task_id, part=part) if has_rows else ():
        script.rows = number + 1
        for entry in load(data) if data else ():
            script.append(entry)
    script.stored = len(script.entries)
    open = list(script.index())
    named = {entry[1] for entry in script.entries if entry[0] in BEGINS}
    for identity, ordinal in plain_calls:
        if (name := call_name(identity)) not in named:
            for earlier in open:
                script.append(["end", earlier, None])
            script.append(["begin", name, ordinal])
            open = [name]
    script.index()
    return script


def read_value(sql: Sql, task_id: str, part: int, row: int) -> Json:
    return load(sql.value(_VALUE, id=task_id, part=part, row=row))


def inherited_entries(script: Script, cut_ordinal: float) -> list[RecordEntry]:
    """What a fork keeps of a record: all before its cut, less the deadlines still to come."""
    kept = Script()
    for entry in script.entries:
        if entry[0] == "abort" or (entry[0] in BEGINS and entry[2] >= cut_ordinal):
            break
        if entry[0] not in ("ending", "retry", "reran"):
            kept.append(["rewind", entry[1], []] if entry[0] == "rewind" else entry)
    ended = {entry[1] for entry in kept.order if entry[0] == "end"}
    return [
        entry
        for entry in kept.entries
        if (entry[0] != "timer" or f"timer {entry[1]}" in ended)
        and (entry[0] != "deadline" or entry[1] in ended)
    ]


@define(eq=False)
class Value:
    """What a read gave. Reads that gave the same share one."""

    data: Json
    row: int | None = None


class Recorder:
    """Collects a run's new entries, and adds those that are due to each of its commits."""

    def __init__(self, task_id: str, part: int, script: Script) -> None:
        self._task_id, self._part, self._rows = task_id, part, script.rows
        self.length = len(script.order)
        self._loose = script.entries[script.stored :]
        self._due = self._decided = 0  # counts of the loose entries
        self._unconfirmed: dict[RecordRow, bool] = {}  # and whether each holds a decision

    def add(self, entry: RecordEntry, *, due: bool = True, decisive: bool = False) -> None:
        """An entry that is not `due` is stored only once a later one is.

        A `decisive` one could come out otherwise on a rerun, so no call may start before it is
        stored.
        """
        self._loose.append(entry)
        if entry[0] in _ORDERED:
            self.length += 1
        elif entry[0] == "rewind":
            self.length = entry[1]
        if due:
            self._due = len(self._loose)
        if decisive:
            self._decided = len(self._loose)

    def add_tick(self, length: float, number: int) -> None:
        match self._loose[-1:]:
            case [["ticks", same, first, count] as last] if (same, first + count) == (
                length,
                number,
            ):
                last[3] += 1
            case _:
                self.add(["ticks", length, number, 1], due=False, decisive=True)

    def make_all_due(self) -> None:
        self._due = len(self._loose)

    @property
    def holds_decision(self) -> bool:
        return self._decided > 0 or any(self._unconfirmed.values())

    def store(self, work: TaskWork, task: TaskRow) -> None:
        if self._due:
            self._seal(task.family_id)
        if self._unconfirmed:
            rows = list(self._unconfirmed)
            for row in rows:
                work.add(row)
            work.after_commit.append(partial(self._confirm, rows))
            if task.recorded_in != self._part:
                task.recorded_in = self._part
                work.keep_from_older_workers(task)
                work.save(task)

    def _seal(self, family_id: str) -> None:
        def add_row(data: Json, *, is_value: bool) -> int:
            row = RecordRow(self._task_id, self._part, self._rows, family_id, is_value, dump(data))
            self._unconfirmed[row] = self._decided > 0
            self._rows += 1
            return row.number

        entries, self._loose = self._loose[: self._due], self._loose[self._due :]
        for entry in entries:
            if isinstance(value := entry[-1], Value):
                if value.row is None:
                    value.row = add_row(value.data, is_value=True)
                entry[-1] = value.row
        add_row(entries, is_value=False)
        self._due, self._decided = 0, max(0, self._decided - self._due)

    def _confirm(self, rows: list[RecordRow]) -> None:
        for row in rows:
            self._unconfirmed.pop(row, None)
