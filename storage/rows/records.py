"""Rows as Python records. `tables.py` says what their columns mean."""

import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache
from typing import Any, ClassVar, Literal, TypeAlias, TypeVar

from attrs import Factory, define, fields
from sqlalchemy import ARRAY, Boolean, Column, Integer, Table, Uuid

from perdure.storage.rows import tables

R = TypeVar("R", bound="Record")
Status: TypeAlias = Literal["pending", "running", "waiting", "sleeping", "completing", "terminal"]
# "unsure" and "late" are "armed" and "running" for a task whose code may still be at work.
Undo: TypeAlias = Literal["armed", "unsure", "running", "late", "done", "failed"]
SubmissionStatus: TypeAlias = Literal["queued", "placed", "done", "unanswered"]

# As a time to store, this stands for the database's clock at the moment of storing.
AT_ONCE = datetime(1970, 1, 1, tzinfo=UTC)

SET_ASIDE_LANE = -1  # some worker's code did not fit the task
SUSPECT_AFTER = 2  # crashes, of which it may be the cause
SUSPECT_LANE = -2
# The bits of a queued task's stage. With none, it is a new run.
CALLED, RESUMED, ABORTED = 1, 2, 4
AFTER_ALL_STEPS = 2**31 - 1  # as `made_in`: for an undo, and for a call that a retry has replaced
_OWN_LANE = re.compile(r'[{,]"perdure\.lane":"(\d+)"')  # among the labels of an eval's task
CACHED_BODY_BYTES = 4096
CACHED_INBOX = 256  # submissions
_ROW_BYTES = 250


class Record:
    __slots__ = ()
    table: ClassVar[Table]
    bulk: ClassVar[str | None] = None  # the column that holds a user's value
    family_id: str

    @property
    def weight(self) -> int:
        """About how many bytes it adds to a statement."""
        return _ROW_BYTES + (len(getattr(self, self.bulk) or "") if self.bulk else 0)

    def row(self, new: bool) -> dict[str, Any] | None:
        """The columns to send, or None if the stored row has them already."""
        return self._filled_columns()

    def _filled_columns(self) -> dict[str, Any]:
        kind: Any = type(self)
        return _row_maker(kind)(self)

    def keep_cached(self) -> bool:
        """Get ready to outlive a commit, and say whether that is worth it."""
        return False


class KeyedRecord(Record):
    __slots__ = ()
    id: str

    @classmethod
    def noun(cls) -> str:
        return cls.table.name.removesuffix("s")


def blank_of(column: Column[Any]) -> bool | int | None:
    """What a column holds when a row leaves it out. Most of a task's columns are blank."""
    if column.nullable:
        return None
    return (
        False
        if isinstance(column.type, Boolean)
        else 0
        if isinstance(column.type, Integer)
        else None
    )


@cache
def _columns(cls: Any) -> tuple[str, ...]:
    return tuple(field.name for field in fields(cls) if field.name in cls.table.columns)


@cache
def _row_maker(cls: Any) -> Callable[[Record], dict[str, Any]]:
    """Gives the columns that are not blank. It is generated, since a loop takes 4 times as long."""
    lines = ["def make(record):", "row = {}"]
    for name in _columns(cls):
        blank = blank_of(cls.table.columns[name])
        test = "!= 0" if type(blank) is int else f"is not {blank}"
        lines.append(f"if record.{name} {test}: row[{name!r}] = record.{name}")
    scope: dict[str, Callable[[Record], dict[str, Any]]] = {}
    exec("\n    ".join([*lines, "return row"]), scope)
    return scope["make"]


def from_columns(cls: type[R], columns: Mapping[str, Any]) -> R:
    kind: Any = cls
    record: R = kind(*map(columns.__getitem__, _columns(kind)))
    return record


@cache
def select_list(cls: Any) -> str:
    """The columns from which `cls(*row)` is built, with ids as text."""
    casts = {Uuid: "::text", ARRAY: "::text[]"}
    return ", ".join(
        f'r."{name}"{casts.get(type(cls.table.columns[name].type), "")}' for name in _columns(cls)
    )


@define(eq=False)
class ConversationRow(KeyedRecord):
    table = tables.conversations
    id: str
    family_id: str
    name: str | None = None
    owner_id: str | None = None
    responder: str | None = None
    parent_id: str | None = None
    fork_point: str | None = None
    lineage: str = "[]"
    last_seq: int = 0
    holds: int = 0
    run_id: str | None = None
    run_answer_id: str | None = None
    run_stop: str | None = None
    queued: int = 0
    inbox_rules: str | None = None
    undos: int = 0
    labels: str | None = None
    # All of its submissions that are queued or placed, if this process knows them.
    inbox: "dict[str, SubmissionRow] | None" = None

    def known_inbox(self) -> "dict[str, SubmissionRow] | None":
        if self.inbox is None and self.run_id is None and not self.queued:
            self.inbox = {}
        return self.inbox

    def keep_cached(self) -> bool:
        if self.inbox and (
            len(self.inbox) > CACHED_INBOX
            or not all(each.keep_cached() for each in self.inbox.values())
        ):
            self.inbox = None
        return self.holds > 0 or self.last_seq > 0


@define(eq=False)
class TaskRow(KeyedRecord):
    table = tables.tasks
    id: str
    family_id: str
    conversation_id: str
    name: str
    version: int | None
    owner_id: str | None = None
    background: bool = False
    maker_id: str | None = None
    identity: str | None = None
    made_in: int = 0
    ordinal: int = 0
    batch: str | None = None
    called: bool = False
    position: int = 0
    reuse: str | None = None
    replays_in: int | None = None
    status: Status = "pending"
    phase: str = "start"
    step: int = 0
    events: int = 0
    first_made_in: int = -1
    last_made_in: int = -1
    holds: int = 0
    marked: bool = False
    unwinding: bool = False
    orphan_reason: str | None = None
    policy: str | None = None
    awaiting: int = 0
    awaited_in: int | None = None
    has_waiters: bool = False
    has_memos: bool = False
    has_documents: bool = False
    run_at: datetime | None = None
    priority: int | None = None
    places: list[str] | None = None
    unfit_workers: list[str] | None = None
    unfit_reason: str | None = None
    unfit_detail: str | None = None
    worker_id: str | None = None
    epoch: int = 0
    output_pieces: int = 0
    attempt: int = 1
    restarts: int = 0
    suspicion: str | None = None
    unsafe: bool = False
    effects: bool = False
    has_handler: bool = False
    dozing: bool = False
    cleanup: Literal["running", "done", "forced"] | None = None
    parked: bool = False
    recorded_in: int | None = None
    plain: bool = False
    is_step: bool = False
    records_order: bool = False
    undo: Undo | None = None
    undo_order: int | None = None
    undos: Literal["armed", "owed"] | None = None
    undos_made: bool = False
    undos_failed: int = 0
    defers_undo: bool = False
    undoes: str | None = None
    next_undo: str | None = None
    last_undo: str | None = None
    inherits: bool = False
    wrote: bool = False
    labels: str | None = None
    request_id: str | None = None
    outcome_status: str | None = None
    trace: str | None = None
    # The bulky columns are loaded only when needed, and sent only when changed: a child's end
    # must not cost the size of its owner's checkpoint.
    body: dict[str, str] = Factory(dict)
    unsent: dict[str, str] = Factory(dict)
    last_sent: dict[str, Any] | None = None
    sorted_as: tuple[int, str] | None = None  # its rank and line, if its definition is known here
    is_shared_out: bool = False  # it is left in the queue, for other workers to have their share

    def write(self, column: str, text: str) -> None:
        self.body[column] = self.unsent[column] = text

    @property
    def weight(self) -> int:
        return 2 * _ROW_BYTES + sum(map(len, self.unsent.values()))

    @property
    def label(self) -> str:
        return f"{self.name} ({self.id})"

    @property
    def suspect(self) -> bool:
        return self.restarts >= SUSPECT_AFTER

    @property
    def cleans_up(self) -> bool:
        """Whether its clean-up or abort handler has begun, whose calls no abort reaches."""
        return self.outcome_status is None and (
            self.cleanup == "running" or (self.unwinding and self.cleanup != "forced")
        )

    @property
    def awaits_abort(self) -> bool:
        """Whether it is marked, and nothing of it may run until its subtree has ended."""
        return self.marked and not self.cleans_up

    @property
    def stage(self) -> int:
        # Running code may be waiting for its calls, and for the tasks of conversations it owns.
        stage = CALLED if self.called or self.conversation_id != self.family_id else 0
        if self.marked:
            return stage | ABORTED
        return (
            stage | RESUMED if self.parked or (self.epoch and self.status != "pending") else stage
        )

    def row(self, new: bool) -> dict[str, Any] | None:
        if self.worker_id is None:
            self.places = None
        row = self._filled_columns()
        # A call that begins and ends in one commit leaves its owner as it was.
        if not new and not self.unsent and row == self.last_sent:
            return None
        self.last_sent = row.copy() if self.status == "running" else None
        row["active"] = self.status != "terminal" or self.holds > 0
        if self.labels and (own_lane := _OWN_LANE.search(self.labels)):
            row["lane"] = int(own_lane[1])
        elif self.unfit_workers:
            row["lane"] = SET_ASIDE_LANE
        else:
            row["lane"] = SUSPECT_LANE if self.suspect else self.version or 0
        if self.run_at is not None:
            row["stage"], row["rank"] = self.stage, -(self.priority or 0)
            if self.sorted_as and self.run_at == AT_ONCE and row["lane"] >= 0 and not self.marked:
                row["rank"], row["line"] = self.sorted_as
        row.update(self.unsent)
        self.unsent.clear()
        return row

    def keep_cached(self) -> bool:
        if sum(map(len, self.body.values())) > CACHED_BODY_BYTES:
            self.body = {}
        return self.status != "terminal"


@define(eq=False)
class TaskEventRow(Record):
    table = tables.task_events
    bulk = "args"
    task_id: str
    number: int
    family_id: str
    type: str
    step: int
    phase: str
    args: str | None
    counts: str | None
    detail: str | None


@define(eq=False)
class RecordRow(Record):
    table = tables.records
    bulk = "data"

    task_id: str
    part: int
    number: int
    family_id: str
    is_value: bool
    data: str


@define(eq=False)
class LabelRow(Record):
    table = tables.labels
    label: str
    ordinal: int
    id: str
    family_id: str


@define(eq=False)
class MemoRow(KeyedRecord):
    table = tables.memos
    bulk = "value"
    id: str
    family_id: str
    task_id: str
    name: str
    value: str
    step: int
    after: int


@define(eq=False)
class SignalRow(KeyedRecord):
    table = tables.signals
    bulk = "value"
    id: str
    family_id: str
    task_id: str
    name: str
    key: str
    state: Literal["awaited", "sent", "used", "expired"] = "awaited"
    value: str | None = None
    step: int = -1
    after: int = -1
    deadline: datetime | None = None
    position: int | None = None
    queued: int | None = None
    expects: str | None = None


@define(eq=False)
class UsageRow(Record):
    table = tables.usages
    task_id: str
    id: str
    family_id: str
    model: str
    input_tokens: int
    output_tokens: int
    cost: Decimal


@define(eq=False)
class WaitRow(Record):
    table = tables.waits
    member_id: str
    waiter_id: str
    step: int
    family_id: str
    due: bool = False


@define(eq=False)
class EntryRow(Record):
    table = tables.entries
    bulk = "data"
    id: str
    family_id: str
    conversation_id: str
    seq: int
    kind: str
    data: str
    head: str | None
    by_task_id: str | None


@define(eq=False)
class EventRow(Record):
    table = tables.events
    bulk = "data"
    conversation_id: str
    seq: int
    family_id: str
    type: str
    data: str
    task_id: str | None = None
    step: int | None = None
    epoch: int | None = None


@define(eq=False)
class SubmissionRow(KeyedRecord):
    table = tables.submissions
    bulk = "content"
    id: str
    family_id: str
    conversation_id: str
    seq: int
    request_id: str | None
    mode: str
    kind: str
    content: str
    head: str | None = None
    by_task_id: str | None = None
    status: SubmissionStatus = "queued"
    entry_id: str | None = None
    run_id: str | None = None
    answer_id: str | None = None
    reason: str | None = None
    detail: str | None = None
    trace: str | None = None
    has_waiters: bool = False
    labels: str | None = None
    priority: int | None = None

    def row(self, new: bool) -> dict[str, Any]:
        row = self._filled_columns()
        if not new:
            del row["content"]
        return row

    def keep_cached(self) -> bool:
        if self.status == "placed":
            self.content = ""  # its entry has that now
        return self.status in ("queued", "placed") and len(self.content) <= CACHED_BODY_BYTES


@define(eq=False)
class RequestRow(KeyedRecord):
    table = tables.requests
    id: str
    family_id: str
    purpose: str
    target_id: str
    fingerprint: str


@define(eq=False)
class DocumentRow(KeyedRecord):
    table = tables.documents
    id: str
    family_id: str
    scope: str
    scope_id: str | None
    kind: str
    key: str | None
    history: str
    fork: str
    number: int = 0
    base: int = 0
    chain_cost: int = 0
    version: int = 1
    retired: bool = True
    born: int | None = None
    kept_from: int | None = None
    current: Any = None  # the newest revision's value, if this process knows it

    def keep_cached(self) -> bool:
        return not self.retired


@define(eq=False)
class RevisionRow(Record):
    table = tables.revisions
    bulk = "body"
    document_id: str
    number: int
    id: str
    family_id: str
    base: int
    body: str | None
    checksum: int
    version: int
    seq: int
    since: int
    by_task_id: str | None
