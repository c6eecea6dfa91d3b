"""Documents as they are stored, with no definition at hand: their values and their revisions."""

from datetime import datetime

from attrs import frozen

from perdure._client.harness import Harness
from perdure.docs_store import reading, revisions
from perdure.docs_store.addresses import Address, Home, address_of, any_of_kind
from perdure.docs_store.definition import Point, Revision, kind_of
from perdure.docs_store.points import parse_point, position_of
from perdure.operations.pages import DEFAULT_LIMIT, Page, bad_cursor, check_limit
from perdure.storage.codec.json_text import Json, dump
from perdure.storage.errors import NotFound
from perdure.storage.internals import internals
from perdure.storage.notes import plain
from perdure.storage.rows.records import ConversationRow, DocumentRow
from perdure.storage.rows.sql import Sql

_FULL_PAGE = 8 * 1024 * 1024  # bytes; small stored deltas can stand for many large values
_REVISION = """
SELECT id::text, version, at, by_task_id::text FROM $schema.revisions
WHERE document_id = :id AND number = :number
"""
_LAST_NUMBER = "SELECT coalesce(max(number), 0) FROM $schema.revisions WHERE document_id = :id AND "


@frozen
class DocumentValue:
    value: Json
    version: int  # of the definition that wrote it


@frozen
class NumberedRevision:
    document: DocumentRow
    number: int  # from 1
    written: Revision[Json]
    stored: revisions.Stored | None  # None: retired


async def scope_of_kind(harness: Harness, kind: str) -> str:
    """Whether documents of this kind belong to a conversation or a task, or are global."""
    known = await internals(harness).read(lambda sql: any_of_kind(sql, kind_of(kind)))
    if known is None:
        raise _unknown(kind)
    return known.scope


async def find_document(harness: Harness, kind: str, key: str | None, of: str | None) -> Address:
    """Where it is or would be. `of` is its conversation's or its task's whole id."""
    address = await internals(harness).read(lambda sql: address_of(sql, kind, key, of, Home()))
    if address is None:
        raise _unknown(kind)
    return address


def _unknown(kind: str) -> NotFound:
    return NotFound(f"No document of kind {kind!r} has been written. Check the spelling.")


def _absent(address: Address, why: str) -> NotFound:
    key = "no key" if address.key is None else f"key {address.key!r}"
    owner = f" of {address.scope} {address.scope_id}" if address.scope_id else ""
    return NotFound(f"Document {address.kind}{owner}, with {key}, {why}.")


async def read_value(harness: Harness, address: Address, point: Point | None) -> DocumentValue:
    stored = await internals(harness).read(lambda sql: _stored_at(sql, address, point))
    if stored is None:
        then = "is unwritten or retired" if point is None else f"had no value as of {point}"
        raise _absent(address, f"{then}. Check the key, or look at its history")
    return DocumentValue(plain(stored.data), stored.version)


def _stored_at(sql: Sql, address: Address, point: Point | None) -> revisions.Stored | None:
    return reading.read(sql, address.kind, address.key, address.scope_id, Home(), point)


def read_revision(sql: Sql, document: DocumentRow, number: int) -> NumberedRevision:
    row = sql.row(_REVISION, id=document.id, number=number)
    if row is None:
        raise NotFound(
            f"Document {document.kind} has no revision {number}. Give one from 1 to"
            f" {document.number}."
        )
    id, version, at, by_task_id = row
    stored = revisions.by_number(sql, document.id, number)
    stored = stored and revisions.Stored(plain(stored.data), stored.version)
    written = reading.revision_of(id, stored and stored.data, version, at, by_task_id)
    return NumberedRevision(document, number, written, stored)


def read_revision_or_newest(sql: Sql, id: str, number: int | None) -> NumberedRevision:
    """A document's revision: its newest, if no number is given or no history is kept."""
    document = sql.require(DocumentRow, id)
    if number is None or document.history != "rewindable":
        number = document.number
    return read_revision(sql, document, number)


def _rewindable(sql: Sql, address: Address) -> DocumentRow | None:
    document = sql.record(DocumentRow, address.id)
    reading.require_rewindable(sql, address.kind, document)
    return document


async def list_revisions(
    harness: Harness, address: Address, after: str | None = None, limit: int = DEFAULT_LIMIT
) -> Page[Revision[Json]]:
    """Oldest first. A cursor is the number of the revision before."""
    if after is not None and not (after.isascii() and after.isdigit() and len(after) < 10):
        raise bad_cursor(after)
    check_limit(limit)

    def read(sql: Sql) -> Page[Revision[Json]]:
        items: list[Revision[Json]] = []
        if (document := _rewindable(sql, address)) is None:
            return Page(items, None)
        size = 0
        for number in range(int(after or 0), document.number):
            if len(items) == limit or size > _FULL_PAGE:
                return Page(items, str(number))
            items.append(read_revision(sql, document, number + 1).written)
            size += len(dump(items[-1].value))
        return Page(items, None)

    return await internals(harness).read(read)


async def count_revisions(harness: Harness, address: Address, point: Point | None) -> int:
    """Up to the one that a read as of this point gets."""

    def count(sql: Sql) -> int:
        if (document := _rewindable(sql, address)) is None:
            raise _absent(address, "has never been written. Check its owner and its key")
        if point is None:
            return document.number
        _stored_at(sql, address, point)  # this refuses a point that is not one of this document's
        parsed = parse_point(sql, point)
        bound: tuple[str, object] = ("id = :bound", parsed)
        if isinstance(parsed, datetime):
            bound = "at <= :bound", parsed
        elif address.scope == "conversation":
            conversation = sql.require(ConversationRow, str(address.scope_id))
            bound = "since <= :bound", position_of(sql, conversation, parsed).seq
        return int(sql.value(_LAST_NUMBER + bound[0], id=address.id, bound=bound[1]))

    return await internals(harness).read(count)
