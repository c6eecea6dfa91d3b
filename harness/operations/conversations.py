"""Conversations, and the entries, submissions and documents of each, as lists show them."""

from datetime import datetime
from difflib import get_close_matches
from typing import Any, get_args

from attrs import field, frozen

from perdure._client.conversation import Conversation, ForkPoint, fork_point
from perdure._client.harness import Harness
from perdure.docs_store.entries import Entry
from perdure.operations.moments import in_utc
from perdure.operations.pages import DEFAULT_LIMIT, Page, bad_cursor, check_limit, page_of
from perdure.storage.checks import check_choice
from perdure.storage.codec.json_text import Json
from perdure.storage.errors import InvalidValue
from perdure.storage.ids import not_found, try_parse_id
from perdure.storage.internals import internals
from perdure.storage.notes import shown
from perdure.storage.rows.records import SubmissionStatus
from perdure.storage.rows.sql import Row, Sql

_SUMMARIES = """
SELECT id::text, name, responder, owner_id::text, parent_id::text, fork_point, run_id::text, queued,
    holds > 0, created_at
FROM $schema.conversations r WHERE {where}
"""
_PAGE = "id < CAST(:after AS uuid) {only} ORDER BY r.id DESC LIMIT :size"
_ANSWERING = "AND coalesce(name, responder) <> ''"
_NAMES = f"""
SELECT name FROM $schema.conversations WHERE name IS NOT NULL {_ANSWERING}
ORDER BY id DESC LIMIT 2000
"""
_DOCUMENTS = """
SELECT id::text, kind, key, version, number, history = 'rewindable', retired
FROM $schema.documents r
WHERE {scope} AND coalesce((kind, coalesce(key, ''), id) > (
    SELECT kind, coalesce(key, ''), id FROM $schema.documents WHERE id = CAST(:after AS uuid)
), true)
ORDER BY kind, coalesce(key, ''), r.id LIMIT :size
"""

_SUBMISSIONS = """
SELECT id::text, conversation_id::text, request_id, mode, status, content, reason, run_id::text,
    created_at, seq
FROM $schema.submissions WHERE {where} AND seq < :before ORDER BY seq DESC LIMIT :size
"""
# Each is spelled so that it goes by the index that is made for it.
_ANY_STATUS = "conversation_id::text = :id"
_WITH_STATUS = {
    "queued": "conversation_id = CAST(:id AS uuid) AND status = 'queued'",
    "placed": "conversation_id = CAST(:id AS uuid) AND status = 'placed'",
    "done": f"{_ANY_STATUS} AND status = 'done'",
    "unanswered": f"{_ANY_STATUS} AND status = 'unanswered'",
}


@frozen
class ConversationSummary:
    id: str
    name: str | None
    responder: str | None
    owner_id: str | None
    parent: ForkPoint | None
    run_id: str | None  # the run that is answering it now
    queued: int
    busy: bool  # some task of it is live, background ones aside
    created_at: datetime = field(converter=in_utc)


@frozen
class DocumentSummary:
    id: str
    kind: str
    key: str | None
    version: int
    revisions: int
    rewindable: bool
    retired: bool


def _cursor(after: str | None, first: str) -> str:
    parsed = first if after is None else try_parse_id(after)
    if parsed is None:
        raise bad_cursor(str(after))
    return parsed


def _summaries(sql: Sql, where: str, **parameters: Any) -> list[ConversationSummary]:
    rows = sql.rows(_SUMMARIES.format(where=where), **parameters)
    with_parents: list[Row] = [[*row[:4], fork_point(*row[4:6]), *row[6:]] for row in rows]
    return [ConversationSummary(*row) for row in with_parents]


async def list_conversations(
    harness: Harness, after: str | None = None, limit: int = DEFAULT_LIMIT, *, all: bool = False
) -> Page[ConversationSummary]:
    """Newest first. Every started task has one, so by default it takes a name or a responder."""
    where = _PAGE.format(only="" if all else _ANSWERING)
    parameters = {"after": _cursor(after, "f" * 32), "size": check_limit(limit) + 1}
    found = await internals(harness).read(lambda sql: _summaries(sql, where, **parameters))
    return page_of(found, limit, lambda summary: summary.id)


async def names_like(harness: Harness, text: str) -> list[str]:
    """Among the newest conversations, the names that hold this text or come close to it."""
    names = [name for (name,) in await internals(harness).read(lambda sql: sql.rows(_NAMES))]
    holding = [name for name in names if text.casefold() in name.casefold()]
    return holding[:10] or get_close_matches(text[:100], names)


async def describe_conversation(harness: Harness, id: str) -> ConversationSummary:
    found = await internals(harness).read(lambda sql: _summaries(sql, "id = :id", id=id))
    if not found:
        raise not_found("conversation", id)
    return found[0]


async def list_documents(
    harness: Harness, scope_id: str | None, after: str | None = None, limit: int = DEFAULT_LIMIT
) -> Page[DocumentSummary]:
    """Of a conversation or a task, or else the global ones. By kind, and then by key."""
    statement = _DOCUMENTS.format(scope="scope_id = :id" if scope_id else "scope_id IS NULL")
    parameters = {"id": scope_id, "after": _cursor(after, "0" * 32), "size": check_limit(limit) + 1}
    rows = await internals(harness).read(lambda sql: sql.rows(statement, **parameters))
    return page_of([DocumentSummary(*row) for row in rows], limit, lambda summary: summary.id)


@frozen
class SubmissionSummary:
    id: str
    conversation_id: str
    request_id: str | None
    mode: str  # follow_up, steer, write or proceed
    status: SubmissionStatus
    content: Json = field(converter=shown)
    reason: str | None
    run_id: str | None
    created_at: datetime = field(converter=in_utc)


async def list_submissions(
    harness: Harness,
    conversation_id: str,
    status: SubmissionStatus | None = None,
    after: str | None = None,
    limit: int = DEFAULT_LIMIT,
) -> Page[SubmissionSummary]:
    """Newest first."""
    if status is not None:
        check_choice(status, "`status`", get_args(SubmissionStatus), InvalidValue)
    if after is not None and not (after.isascii() and after.isdigit() and len(after) < 19):
        raise bad_cursor(after)
    statement = _SUBMISSIONS.format(where=_WITH_STATUS[status] if status else _ANY_STATUS)
    before, size = 2**62 if after is None else int(after), check_limit(limit) + 1
    found = await internals(harness).read(
        lambda sql: sql.rows(statement, id=conversation_id, before=before, size=size)
    )
    summaries = [SubmissionSummary(*row[:-1]) for row in found[:limit]]
    return Page(summaries, str(found[limit - 1][-1]) if len(found) > limit else None)


async def list_entries(
    conversation: Conversation,
    after: str | None = None,
    limit: int = DEFAULT_LIMIT,
    *,
    newest_first: bool = False,
    until: str | None = None,
) -> Page[Entry]:
    """The page ends early with the entry `until`, if it meets that."""
    entries: list[Entry] = []
    async for entry in conversation.entries(after=after, newest_first=newest_first):
        if entries and (len(entries) == limit or entries[-1].id == until):
            return Page(entries, entries[-1].id)
        entries.append(entry)
    return Page(entries, None)
