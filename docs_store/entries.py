"""The transcript: appending entries, and reading them through a fork's ancestors."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from attrs import frozen

from perdure.storage.codec.json_text import Json
from perdure.storage.errors import NotFound, Refused
from perdure.storage.ids import TaskId, not_found, try_parse_id
from perdure.storage.notes import shown
from perdure.storage.rows.records import ConversationRow, EntryRow, TaskRow
from perdure.storage.rows.sql import Row, Sql
from perdure.storage.rows.work import Work

END = 2**62  # past every position

ENTRY_COLUMNS = "id::text, conversation_id::text, kind, data, head::text, by_task_id::text, at, seq"
_BY_ID = f"SELECT {ENTRY_COLUMNS} FROM $schema.entries WHERE id = :id"
_DATA = "SELECT data FROM $schema.entries WHERE id = :id"
_PAGE = f"""
SELECT {ENTRY_COLUMNS} FROM $schema.entries
WHERE conversation_id = :id AND seq >= :first AND seq <= :last ORDER BY seq {{order}} LIMIT :size
"""
_OLDEST_FIRST, _NEWEST_FIRST = _PAGE.format(order="ASC"), _PAGE.format(order="DESC")
_POSITION = "SELECT conversation_id::text, seq FROM $schema.entries WHERE id = :id"
_ACTIVE_START = """
SELECT (SELECT seq FROM $schema.entries WHERE id = e.head) FROM $schema.entries e
WHERE conversation_id = :id AND seq <= :last AND head IS NOT NULL ORDER BY seq DESC LIMIT 1
"""


class UnknownPoint(NotFound, Refused):
    """An id that is no entry or revision at all, and so none that a conversation can see."""


@frozen(kw_only=True)
class Entry:
    """One item of a transcript. `head` is the id of the entry where the active part begins."""

    id: str
    conversation_id: str
    kind: str
    data: Json
    head: str | None
    by_task_id: TaskId[Any] | None
    at: datetime


@frozen
class Position:
    """A place in a transcript, in the conversation that wrote it."""

    conversation_id: str
    seq: int


def segments(conversation: ConversationRow) -> list[Position]:
    """The last position that it sees of each ancestor, oldest first, and then of itself.

    A fork's counter goes on from its fork point, so positions rise along the whole list.
    """
    inherited = [Position(id, seq) for id, seq in json.loads(conversation.lineage)]
    return [*inherited, Position(conversation.id, END)]


def last_visible(conversation: ConversationRow, writer_id: str) -> int:
    return next((s.seq for s in segments(conversation) if s.conversation_id == writer_id), -1)


def not_visible(conversation: ConversationRow, point: str) -> Refused:
    return Refused(
        f"{point} is not part of conversation {conversation.id}. Use one of its own entries or"
        " revisions, or one that it inherited up to its fork point."
    )


def unknown_point(point: object, nouns: str) -> UnknownPoint:
    return UnknownPoint(
        f"There is no {nouns} {str(point)[:60]!r}. Pass the `id` of one that has been committed."
    )


def locate_entry(sql: Sql, conversation: ConversationRow, entry_id: object) -> Position:
    parsed = try_parse_id(entry_id)
    row = sql.row(_POSITION, id=parsed) if parsed else None
    if row is None:
        raise unknown_point(entry_id, "entry")
    if row[1] > last_visible(conversation, row[0]):
        raise not_visible(conversation, f"Entry {parsed}")
    return Position(*row)


def parse_head(head: object) -> str | None:
    if head is None or head == "self":
        return None if head is None else "self"
    parsed = try_parse_id(head)
    if parsed is None:
        raise unknown_point(head, "entry")
    return parsed


def active_start(sql: Sql, conversation: ConversationRow) -> int:
    """The position at which the active transcript begins."""
    for segment in reversed(segments(conversation)):
        start: int | None = sql.value(_ACTIVE_START, id=segment.conversation_id, last=segment.seq)
        if start is not None:
            return start
    return 0


def append(
    work: Work,
    conversation: ConversationRow,
    id: str,
    kind: str,
    data: str,
    *,
    head: str | None = None,
    by_task_id: str | None = None,
) -> None:
    if head == "self":
        head = id
    elif head is not None:
        locate_entry(work.flushed(), conversation, head)
    seq = work.next_position(conversation)
    note_writer(work, conversation, by_task_id)
    work.add(
        EntryRow(id, conversation.family_id, conversation.id, seq, kind, data, head, by_task_id)
    )


def note_writer(work: Work, conversation: ConversationRow, task_id: str | None) -> None:
    """Mark a task that writes to its own conversation, which a fork must know of."""
    task = work.families[conversation.family_id].rows.get(task_id or "")
    if isinstance(task, TaskRow) and task.conversation_id == conversation.id and not task.wrote:
        task.wrote = True
        work.save(task)


def to_entry(row: Row) -> Entry:
    id, conversation_id, kind, data, head, by_task_id, at, _ = row
    return Entry(
        id=id,
        conversation_id=conversation_id,
        kind=kind,
        data=shown(data),
        head=head,
        by_task_id=by_task_id and TaskId(by_task_id),
        at=at.astimezone(UTC),
    )


def read_entry(sql: Sql, id: str) -> Entry:
    if (row := sql.row(_BY_ID, id=id)) is None:
        raise not_found("entry", id)
    return to_entry(row)


def read_stored_data(sql: Sql, id: str) -> str:
    if (row := sql.row(_DATA, id=id)) is None:
        raise not_found("entry", id)
    return str(row[0])


def read_page(
    sql: Sql, conversation_id: str, first: int, last: int, size: int, newest_first: bool
) -> Sequence[Row]:
    """Rows for `to_entry`, each ending in its position."""
    statement = _NEWEST_FIRST if newest_first else _OLDEST_FIRST
    return sql.rows(statement, id=conversation_id, first=first, last=last, size=size)
