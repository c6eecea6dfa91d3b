"""A document at any of its revisions, and what that revision changed."""

from starlette.responses import Response

from perdure.operations.documents import NumberedRevision, read_revision_or_newest
from perdure.storage.ids import parse_id
from perdure.storage.internals import internals
from perdure.web.console.visits import Action, View, Visit


async def find_revision(visit: Visit, number: int | None) -> NumberedRevision:
    id = parse_id(visit.path("id"), "document")
    return await internals(visit.harness).read(lambda sql: read_revision_or_newest(sql, id, number))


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
