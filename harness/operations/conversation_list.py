"""Conversations, and the documents that each has, as lists show them."""

from datetime import UTC, datetime
from typing import Any

from attrs import frozen

from perdure._client.conversation import ForkPoint, fork_point
from perdure._client.harness import Harness
from perdure.operations.pages import DEFAULT_LIMIT, Page, bad_cursor, check_limit, page_of
from perdure.storage.ids import not_found, try_parse_id
from perdure.storage.internals import internals
from perdure.storage.rows.records import ConversationRow, DocumentRow, select_list
from perdure.storage.rows.sql import Sql

_SUMMARIES = f"""
SELECT created_at, {select_list(ConversationRow)} FROM $schema.conversations r WHERE {{where}}
"""
_PAGE = "id < CAST(:after AS uuid) {only} ORDER BY r.id DESC LIMIT :size"
_ANSWERING = "AND coalesce(name, responder) <> ''"
_DOCUMENTS = "scope_id = :id AND id > CAST(:after AS uuid) ORDER BY r.id LIMIT :size"


@frozen(kw_only=True)
class ConversationSummary:
    id: str
    name: str | None
    responder: str | None
    owner_id: str | None
    parent: ForkPoint | None
    run_id: str | None  # the run that is answering it now
    queued: int
    busy: bool  # some task of it is live, background ones aside
    created_at: datetime


@frozen(kw_only=True)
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
    return [
        ConversationSummary(
            id=row.id,
            name=row.name,
            responder=row.responder,
            owner_id=row.owner_id,
            parent=fork_point(row),
            run_id=row.run_id,
            queued=row.queued,
            busy=row.holds > 0,
            created_at=created_at.astimezone(UTC),
        )
        for created_at, row in ((row[0], ConversationRow(*row[1:])) for row in rows)
    ]


async def list_conversations(
    harness: Harness, after: str | None = None, limit: int = DEFAULT_LIMIT, *, all: bool = False
) -> Page[ConversationSummary]:
    """Newest first. Every started task has one, so by default it takes a name or a responder."""
    where = _PAGE.format(only="" if all else _ANSWERING)
    parameters = {"after": _cursor(after, "f" * 32), "size": check_limit(limit) + 1}
    found = await internals(harness).read(lambda sql: _summaries(sql, where, **parameters))
    return page_of(found, limit, lambda summary: summary.id)


async def describe_conversation(harness: Harness, id: str) -> ConversationSummary:
    found = await internals(harness).read(lambda sql: _summaries(sql, "id = :id", id=id))
    if not found:
        raise not_found("conversation", id)
    return found[0]


async def list_documents(
    harness: Harness, scope_id: str, after: str | None = None, limit: int = DEFAULT_LIMIT
) -> Page[DocumentSummary]:
    """Of a conversation or a task."""
    parameters = {"id": scope_id, "after": _cursor(after, "0" * 32), "size": check_limit(limit) + 1}
    rows = await internals(harness).read(
        lambda sql: sql.records(DocumentRow, _DOCUMENTS, **parameters)
    )
    summaries = [
        DocumentSummary(
            id=row.id,
            kind=row.kind,
            key=row.key,
            version=row.version,
            revisions=row.number,
            rewindable=row.history == "rewindable",
            retired=row.retired,
        )
        for row in rows
    ]
    return page_of(summaries, limit, lambda summary: summary.id)
