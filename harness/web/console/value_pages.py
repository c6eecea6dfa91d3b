"""Stored values: a document at any revision, and whatever a page cuts short, as plain text."""

import mimetypes

from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from perdure.docs_store.entries import read_entry
from perdure.operations.activity import read_output
from perdure.operations.agents import media_of, read_request
from perdure.operations.conversations import describe_conversation, list_documents
from perdure.operations.documents import NumberedRevision, read_revision_or_newest
from perdure.operations.json_form import as_json, literal
from perdure.operations.lookup import Noun, Payload, find_task, read_payload, resolve_id
from perdure.storage.codec.json_text import Json
from perdure.storage.errors import NotFound
from perdure.storage.ids import parse_id
from perdure.storage.internals import internals
from perdure.storage.notes import shown
from perdure.web.console.rendering import IMAGES
from perdure.web.console.texts import excerpt, visible
from perdure.web.console.visits import Visit, view

_MOST_INDENTED = 2_000_000  # characters


async def _find_revision(visit: Visit, number: int | None) -> NumberedRevision:
    id = parse_id(visit.path("id"), "document")
    return await internals(visit.harness).read(lambda sql: read_revision_or_newest(sql, id, number))


async def show_global_documents(visit: Visit) -> Response:
    after = visit.query("after")
    found = await list_documents(visit.harness, None, after or None)
    return visit.page("documents", found=found, after=after)


async def show_document(visit: Visit) -> Response:
    chosen, against = visit.number("revision"), visit.number("against")
    revision, earlier = await _find_revision(visit, chosen), None
    if revision.document.history == "rewindable" and (other := against or revision.number - 1):
        earlier = await _find_revision(visit, other)
    document, conversation = revision.document, None
    if document.scope == "conversation":
        conversation = await describe_conversation(visit.harness, str(document.scope_id))
    return visit.page(
        "document",
        conversation=conversation,
        document=document,
        revision=revision,
        earlier=earlier,
        chosen=chosen,
        against=against,
    )


def _send(value: Json) -> Response:
    start = excerpt(value, _MOST_INDENTED)
    text = start.text if not start.is_cut else value if isinstance(value, str) else literal(value)
    return PlainTextResponse(visible(text), headers={"X-Content-Type-Options": "nosniff"})


def _stored(noun: Noun, column: Payload) -> Route:
    async def send(visit: Visit) -> Response:
        id = await resolve_id(visit.harness, noun, visit.path("id"))
        text = await internals(visit.harness).read(lambda sql: read_payload(sql, noun, column, id))
        if text is None:
            raise NotFound(f"The {noun} {id} has no {column} yet. Look again when it has ended.")
        return _send(shown(text))

    return view(f"/{noun}s/{{id}}/{column}", send)


async def send_output(visit: Visit) -> Response:
    id = await resolve_id(visit.harness, "task", visit.path("id"))
    return _send(await internals(visit.harness).read(lambda sql: read_output(sql, id)))


async def send_event(visit: Visit) -> Response:
    history = await (await find_task(visit.harness, visit.path("id"))).history()
    number = visit.number("number") or 0
    if number >= len(history):
        raise NotFound(f"The task has no event {number}. Follow a link on its page.")
    return _send({"args": history[number].args, "detail": history[number].detail})


async def send_entry(visit: Visit) -> Response:
    id = await resolve_id(visit.harness, "entry", visit.path("id"))
    data = (await internals(visit.harness).read(lambda sql: read_entry(sql, id))).data
    part = visit.query("part")
    return _send(data[part] if isinstance(data, dict) and part in data else data)


async def send_media(visit: Visit) -> Response:
    id, number = (
        await resolve_id(visit.harness, "entry", visit.path("id")),
        visit.number("number") or 0,
    )
    entry = await internals(visit.harness).read(lambda sql: read_entry(sql, id))
    media = next(iter(media_of(entry.kind, entry.data)[1][number:]), None)
    if media is None or media.data is None:
        raise NotFound(f"The entry has no stored attachment {number}. Follow a link on its page.")
    if media.media_type in IMAGES:
        return Response(media.data, media_type=media.media_type)
    name = f"attachment{mimetypes.guess_extension(media.media_type) or ''}"
    disposition = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(media.data, headers=disposition, media_type="application/octet-stream")


async def send_request(visit: Visit) -> Response:
    task = await find_task(visit.harness, visit.path("id"))
    return _send(as_json(await read_request(visit.harness, task.id)))


async def send_document(visit: Visit) -> Response:
    stored = (await _find_revision(visit, visit.number("revision"))).stored
    return _send(None if stored is None else stored.data)


ROUTES = [
    _stored("task", "input"),
    _stored("task", "args"),
    _stored("task", "outcome"),
    _stored("submission", "content"),
    view("/tasks/{id}/output", send_output),
    view("/tasks/{id}/event", send_event),
    view("/entries/{id}/data", send_entry),
    view("/entries/{id}/media", send_media),
    view("/tasks/{id}/request/data", send_request),
    view("/documents/{id}/value", send_document),
    view("/documents", show_global_documents),
    view("/documents/{id}", show_document),
]
