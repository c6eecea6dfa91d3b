"""A document at any of its revisions, and what that revision changed."""

from datetime import UTC, datetime

from attrs import frozen
from starlette.responses import Response

from perdure.docs_store import revisions
from perdure.docs_store.revisions import Stored
from perdure.storage.errors import NotFound
from perdure.storage.ids import parse_id
from perdure.storage.records import DocumentRow
from perdure.storage.sql import Sql
from perdure.web.console.visits import Action, View, Visit

_REVISION = """
SELECT id::text, at, by_task_id::text FROM $schema.revisions
WHERE document_id = :id AND number = :number
"""


@frozen
class NumberedRevision:
    document: DocumentRow
    number: int
    id: str
    at: datetime
    by_task_id: str | None
    stored: Stored | None  # None: retired


def _read_revision(sql: Sql, id: str, number: int | None) -> NumberedRevision:
    document = sql.require(DocumentRow, id)
    if number is None or document.history != "rewindable":
        number = document.number
    row = sql.row(_REVISION, id=id, number=number)
    if row is None:
        raise NotFound(
            f"Document {document.kind} has no revision {number}. Give one from 1 to"
            f" {document.number}."
        )
    stored = revisions.by_number(sql, id, number)
    return NumberedRevision(document, number, row[0], row[1].astimezone(UTC), row[2], stored)


async def find_revision(visit: Visit, number: int | None) -> NumberedRevision:
    """The newest, if no number is given or no history is kept."""
    id = parse_id(visit.path("id"), "document")
    return await visit.harness._read(lambda sql: _read_revision(sql, id, number))


async def show_document(visit: Visit) -> Response:
    chosen, against = visit.number("revision"), visit.number("against")
    revision, earlier = await find_revision(visit, chosen), None
    if revision.document.history == "rewindable" and (other := against or revision.number - 1):
        earlier = await find_revision(visit, other)
    return visit.page(
        "document",
        document=revision.document,
        revision=revision,
        earlier=earlier,
        chosen=chosen,
        against=against,
    )


ROUTES: list[View | Action] = [View("/documents/{id}", show_document)]
