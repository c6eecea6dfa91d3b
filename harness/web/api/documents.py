"""Documents and their history, in each of the three scopes."""

from typing import Annotated, Any
from urllib.parse import unquote

from fastapi import Depends, Path, Query, Response

from perdure.docs_store.addresses import Address
from perdure.docs_store.definition import Revision
from perdure.operations.conversations import DocumentSummary, list_documents
from perdure.operations.documents import (
    DocumentValue,
    find_document,
    list_revisions,
    read_value,
    scope_of_kind,
)
from perdure.storage.errors import NotFound
from perdure.web.api.openapi import model_of, page_model
from perdure.web.api.parameters import (
    NamedConversation,
    NamedTask,
    Opened,
    Paging,
    point_in_query,
)
from perdure.web.api.routing import new_router, reply

router = new_router("documents")

_PLACES = {"conversation": "/conversations/{c}", "task": "/tasks/{id}", "global": ""}

Kind = Annotated[str, Path(description="The document's kind. Write / as %2F.")]
Key = Annotated[str | None, Query(description="For one of a family of documents.")]
AsOf = Annotated[str | None, Query(description="An entry's or a revision's id, or a moment.")]


def _add_routes(scope: str, Owner: Any) -> None:
    docs = f"{_PLACES[scope]}/docs"

    async def find(harness: Opened, owner: Owner, kind: Kind, key: Key = None) -> Address:
        kind = unquote(kind)
        its_scope = await scope_of_kind(harness, kind)
        # As in the library, a global one can be read from anywhere.
        if its_scope not in (scope, "global"):
            raise NotFound(
                f"Document {kind} belongs to a {its_scope}."
                f" It is at /api{_PLACES[its_scope]}/docs/{{kind}}."
            )
        return await find_document(harness, kind, key, None if its_scope == "global" else owner.id)

    @router.get(
        docs + "/{kind}", name=f"show_{scope}_document", response_model=model_of(DocumentValue)
    )
    async def show(
        harness: Opened, address: Annotated[Address, Depends(find)], as_of: AsOf = None
    ) -> Response:
        """Its value, now or at a point. One that is absent or retired is a 404."""
        point = None if as_of is None else await point_in_query(harness, as_of)
        return reply(await read_value(harness, address, point))

    @router.get(
        docs + "/{kind}/history",
        name=f"list_{scope}_document_revisions",
        response_model=page_model(Revision),
    )
    async def history(
        harness: Opened, address: Annotated[Address, Depends(find)], page: Paging
    ) -> Response:
        """A rewindable document's revisions, oldest first."""
        return reply(await list_revisions(harness, address, *page))

    if scope != "global":

        @router.get(
            docs, name=f"list_{scope}_documents", response_model=page_model(DocumentSummary)
        )
        async def index(harness: Opened, owner: Owner, page: Paging) -> Response:
            return reply(await list_documents(harness, owner.id, *page))


_add_routes("conversation", NamedConversation)
_add_routes("task", NamedTask)
_add_routes("global", Annotated[None, Depends(lambda: None)])
