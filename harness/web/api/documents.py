"""Documents and their history, in each of the three scopes."""

from collections.abc import Callable
from datetime import UTC
from typing import Annotated, Any
from urllib.parse import unquote

from attrs import frozen
from fastapi import Depends, Path, Query, Response

from perdure.docs_store import reading, revisions
from perdure.docs_store.addresses import Address, Home, any_of_kind
from perdure.docs_store.definition import Point, Revision
from perdure.operations.conversation_list import DocumentSummary, list_documents
from perdure.operations.pages import DEFAULT_LIMIT, Page, bad_cursor
from perdure.storage.errors import NotFound
from perdure.storage.ids import TaskId
from perdure.storage.json_text import Json, dump
from perdure.storage.names import check_name
from perdure.storage.records import DocumentRow
from perdure.storage.sql import Sql
from perdure.web.api.bodies import reply
from perdure.web.api.openapi import model_of, page_model
from perdure.web.api.parameters import (
    After,
    Limit,
    NamedConversation,
    NamedTask,
    Opened,
    point_in_query,
)
from perdure.web.api.routing import new_router

router = new_router("documents")

_PLACES = {"conversation": "/conversations/{c}", "task": "/tasks/{id}", "global": ""}
_FULL_PAGE = 8 * 1024 * 1024  # bytes; small stored deltas can stand for many large values
_REVISIONS = """
SELECT number, id::text, version, at, by_task_id::text FROM $schema.revisions
WHERE document_id = :id AND number > :after ORDER BY number LIMIT :size
"""

Kind = Annotated[str, Path(description="The document's kind. Write / as %2F.")]
Key = Annotated[str | None, Query(description="For one of a family of documents.")]
AsOf = Annotated[str | None, Query(description="An entry's or a revision's id, or a moment.")]


@frozen
class DocumentValue:
    value: Json
    version: int  # of the definition that wrote it


def _address(sql: Sql, scope: str, of: str | None, kind: str, key: str | None) -> Address:
    known = any_of_kind(sql, check_name(kind, "a document's kind"))
    if known is None:
        raise NotFound(f"No document of the kind {kind!r} has been written. Check the spelling.")
    if known.scope == "global":  # as in the library, it can be read from anywhere
        scope, of = "global", None
    if known.scope != scope:
        raise NotFound(
            f"Document {kind} belongs to a {known.scope}."
            f" It is at /api{_PLACES[known.scope]}/docs/{{kind}}."
        )
    return Address(kind, key and check_name(key, "a document's key"), scope, of)


def _value(sql: Sql, address: Address, as_of: Point | None) -> DocumentValue:
    stored = reading.read(sql, address.kind, address.key, address.scope_id, Home(), as_of)
    if stored is None:
        keyed = "no key" if address.key is None else f"the key {address.key!r}"
        raise NotFound(
            f"Document {address.kind} with {keyed} has no value here"
            f"{'' if as_of is None else ' at that point'}: it is not written yet, or is retired."
        )
    return DocumentValue(stored.data, stored.version)


def _history(sql: Sql, address: Address, after: str | None, limit: int) -> Page[Revision[Json]]:
    if after is not None and not (after.isascii() and after.isdigit() and len(after) < 10):
        raise bad_cursor(after)
    reading.require_rewindable(sql, address.kind, sql.record(DocumentRow, address.id))
    rows = sql.rows(_REVISIONS, id=address.id, after=int(after or 0), size=limit + 1)
    items: list[Revision[Json]] = []
    size = 0
    for number, id, version, at, by_task_id in rows:
        if len(items) == limit or size > _FULL_PAGE:
            return Page(items, str(number - 1))
        stored = revisions.by_number(sql, address.id, number)
        value, by = stored and stored.data, by_task_id and TaskId(by_task_id)
        items.append(
            Revision(id=id, value=value, version=version, at=at.astimezone(UTC), by_task_id=by)
        )
        size += len(dump(value))
    return Page(items, None)


def _add_routes(scope: str, scope_id: Callable[..., Any]) -> None:
    docs, owner = f"{_PLACES[scope]}/docs", Depends(scope_id)

    async def find(
        harness: Opened, of: Annotated[str | None, owner], kind: Kind, key: Key = None
    ) -> Address:
        return await harness._read(lambda sql: _address(sql, scope, of, unquote(kind), key))

    @router.get(
        docs + "/{kind}", name=f"show_{scope}_document", response_model=model_of(DocumentValue)
    )
    async def show(
        harness: Opened, address: Annotated[Address, Depends(find)], as_of: AsOf = None
    ) -> Response:
        """Its value, now or at a point. One that is absent or retired is a 404."""
        point = None if as_of is None else await point_in_query(harness, as_of)
        return reply(await harness._read(lambda sql: _value(sql, address, point)))

    @router.get(
        docs + "/{kind}/history",
        name=f"list_{scope}_document_revisions",
        response_model=page_model(Revision),
    )
    async def history(
        harness: Opened,
        address: Annotated[Address, Depends(find)],
        after: After = None,
        limit: Limit = DEFAULT_LIMIT,
    ) -> Response:
        """A rewindable document's revisions, oldest first."""
        return reply(await harness._read(lambda sql: _history(sql, address, after, limit)))

    if scope != "global":

        @router.get(
            docs, name=f"list_{scope}_documents", response_model=page_model(DocumentSummary)
        )
        async def index(
            harness: Opened,
            of: Annotated[str, owner],
            after: After = None,
            limit: Limit = DEFAULT_LIMIT,
        ) -> Response:
            return reply(await list_documents(harness, of, after, limit))


async def _conversation_id(conversation: NamedConversation) -> str:
    return conversation.id


async def _task_id(task: NamedTask) -> str:
    return task.id


async def _no_id() -> None:
    return None


_add_routes("conversation", _conversation_id)
_add_routes("task", _task_id)
_add_routes("global", _no_id)
