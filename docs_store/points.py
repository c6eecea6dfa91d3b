"""Points in the past, as users name them, and a document's value at one."""

from datetime import datetime

from attrs import evolve

from perdure.docs_store import revisions
from perdure.docs_store.addresses import Address
from perdure.docs_store.definition import Point, Revision
from perdure.docs_store.entries import (
    Position,
    last_visible,
    locate_entry,
    not_visible,
    segments,
    unknown_point,
)
from perdure.docs_store.revisions import Stored
from perdure.storage.errors import InvalidValue, Refused
from perdure.storage.ids import try_parse_id
from perdure.storage.rows.records import ConversationRow
from perdure.storage.rows.sql import Sql

_REVISION = "SELECT document_id::text, number FROM $schema.revisions WHERE id = :id"
_ENTRY_OR_REVISION = """
SELECT 'Entry', seq, seq, conversation_id::text FROM $schema.entries WHERE id = :id
UNION ALL
SELECT 'Revision', seq, since, (SELECT scope_id::text FROM $schema.documents WHERE id = document_id)
FROM $schema.revisions WHERE id = :id
"""
_IS_PAST = "SELECT CAST(:moment AS timestamptz) <= $schema.now()"
_ENTRY_BEFORE = """
SELECT id::text FROM $schema.entries WHERE conversation_id = :id AND seq <= :last
ORDER BY seq DESC LIMIT 1
"""
_CREATED = "SELECT created_at FROM $schema.conversations WHERE id = :id"
_EXISTED = "SELECT created_at <= :moment FROM $schema.conversations WHERE id = :id"
_LAST_POSITION = """
SELECT greatest(0, (
    SELECT seq FROM $schema.entries WHERE conversation_id = :id AND at <= :moment
    ORDER BY at DESC, seq DESC LIMIT 1
), (
    SELECT max((
        SELECT seq FROM $schema.revisions WHERE document_id = d.id AND at <= :moment
        ORDER BY at DESC, number DESC LIMIT 1
    )) FROM $schema.documents d WHERE scope_id = :id AND history = 'rewindable'
))
"""


def parse_point(sql: Sql, point: Point) -> str | datetime:
    """An id, or a moment that has passed."""
    if isinstance(point, Revision):
        return point.id
    if not isinstance(point, datetime):
        if id := try_parse_id(point):
            return id
        try:
            point = datetime.fromisoformat(point.strip())
        except (AttributeError, TypeError, ValueError):
            raise unknown_point(point, "entry, revision or ISO 8601 moment") from None
    if point.utcoffset() is None:
        raise InvalidValue(
            f"The moment {point.isoformat()} has no time zone. Give it one, such as tzinfo=UTC."
        )
    if not sql.value(_IS_PAST, moment=point):
        raise Refused(
            f"The moment {point.isoformat()} is in the future by the database's clock. Use an"
            " earlier one, such as the `at` of an entry or a revision."
        )
    return point


def _segment_at(sql: Sql, conversation: ConversationRow, moment: datetime) -> Position:
    """The part of a conversation's line that was being written at a moment."""
    oldest, *forks = segments(conversation)
    existed = (
        s for s in reversed(forks) if sql.value(_EXISTED, id=s.conversation_id, moment=moment)
    )
    return next(existed, oldest)


def position_of(sql: Sql, conversation: ConversationRow, point: str | datetime) -> Position:
    if isinstance(point, datetime):
        segment = _segment_at(sql, conversation, point)
        last = sql.value(_LAST_POSITION, id=segment.conversation_id, moment=point)
        return Position(segment.conversation_id, min(last, segment.seq))
    row = sql.row(_ENTRY_OR_REVISION, id=point)
    if row is None:
        raise unknown_point(point, "entry or revision")
    noun, seq, since, writer_id = row
    last = last_visible(conversation, writer_id)
    if since > last:
        raise not_visible(conversation, f"{noun} {point}")
    return Position(writer_id, min(seq, last))


def point_before(
    sql: Sql, conversation: ConversationRow, entry_id: str
) -> tuple[Position, str | datetime]:
    """The position just before an entry, and the nearest point: the entry before, or the start."""
    entry, line = locate_entry(sql, conversation, entry_id), segments(conversation)
    earlier = (
        sql.value(_ENTRY_BEFORE, id=each.conversation_id, last=min(each.seq, entry.seq - 1))
        for each in reversed(line)
    )
    point = next(filter(None, earlier), None) or sql.value(_CREATED, id=line[0].conversation_id)
    return evolve(entry, seq=entry.seq - 1), point


def value_at(
    sql: Sql, address: Address, conversation: ConversationRow | None, point: Point
) -> Stored | None:
    """`conversation` is the document's own, if it has that scope."""
    parsed = parse_point(sql, point)
    if isinstance(parsed, datetime) and (
        conversation is None
        or _segment_at(sql, conversation, parsed).conversation_id == conversation.id
    ):
        return revisions.at_moment(sql, address.id, parsed)
    if conversation is not None:
        position = position_of(sql, conversation, parsed)
        written = evolve(address, scope_id=position.conversation_id)
        return revisions.at_position(sql, written.id, position.seq)
    row = sql.row(_REVISION, id=parsed)
    if row is None or row[0] != address.id:
        raise Refused(
            f"{parsed} is not a revision of the {address.scope} document {address.kind}. Entries"
            " are points for conversation documents only: use one of this document's revisions,"
            " or a moment such as the entry's `at`."
        )
    return revisions.by_number(sql, address.id, row[1])
