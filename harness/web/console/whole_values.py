"""The values that pages cut short, whole and as plain text."""

from starlette.responses import PlainTextResponse, Response

from perdure.docs_store.entries import read_entry
from perdure.operations.activity import read_output
from perdure.operations.lookup import Noun, Payload, find_task, read_payload, resolve_id
from perdure.storage.codec.json_text import Json, load
from perdure.storage.errors import NotFound
from perdure.storage.internals import internals
from perdure.web.console.document_pages import find_revision
from perdure.web.console.texts import excerpt, one_line, visible
from perdure.web.console.visits import Action, View, Visit

_MOST_INDENTED = 2_000_000  # characters


def _send(value: Json) -> Response:
    start = excerpt(value, _MOST_INDENTED)
    text = start.text if not start.is_cut else value if isinstance(value, str) else one_line(value)
    return PlainTextResponse(visible(text), headers={"X-Content-Type-Options": "nosniff"})


def _stored(noun: Noun, column: Payload) -> View:
    async def send(visit: Visit) -> Response:
        id = await resolve_id(visit.harness, noun, visit.path("id"))
        text = await internals(visit.harness).read(lambda sql: read_payload(sql, noun, column, id))
        if text is None:
            raise NotFound(f"The {noun} {id} has no {column} yet. Look again when it has ended.")
        return _send(load(text))

    return View(f"/{noun}s/{{id}}/{column}", send)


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
    return _send((await internals(visit.harness).read(lambda sql: read_entry(sql, id))).data)


async def send_document(visit: Visit) -> Response:
    stored = (await find_revision(visit, visit.number("revision"))).stored
    return _send(None if stored is None else stored.data)


ROUTES: list[View | Action] = [
    _stored("task", "input"),
    _stored("task", "args"),
    _stored("task", "outcome"),
    _stored("submission", "content"),
    View("/tasks/{id}/output", send_output),
    View("/tasks/{id}/event", send_event),
    View("/entries/{id}/data", send_entry),
    View("/documents/{id}/value", send_document),
]
