"""A conversation as server-sent events."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

from fastapi import Header, Query, Request, Response
from starlette.types import Receive, Scope, Send

from perdure.docs_store.events import Event
from perdure.operations.lookup import resolve_cursor
from perdure.storage.codec.json_text import dump
from perdure.storage.errors import PerdureError
from perdure.web._server import while_wanted
from perdure.web.api.parameters import NamedConversation, Opened
from perdure.web.api.routing import new_router

router = new_router("conversations")

KEEP_ALIVE = 15.0  # seconds of silence; proxies give up after 60 or so

_MEDIA_TYPE = "text/event-stream"
_HEADERS = [
    (b"content-type", f"{_MEDIA_TYPE}; charset=utf-8".encode()),
    (b"x-accel-buffering", b"no"),  # or nginx would hold events back
]


async def _next_message(events: AsyncIterator[Event]) -> str:
    try:
        async with asyncio.timeout(KEEP_ALIVE):
            event = await anext(events)
    except TimeoutError:
        return ": keep-alive\n\n"
    # The JSON is one line of ASCII, so no value can end the message.
    return f"id: {event.cursor}\nevent: {event.type}\ndata: {dump(event.data)}\n\n"


class _EventStream(Response):
    def __init__(self, events: AsyncIterator[Event]) -> None:
        super().__init__()
        self._events = events

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def write(text: str, *, more: bool = True) -> None:
            await send({"type": "http.response.body", "body": text.encode(), "more_body": more})

        async def relay() -> None:
            await write(": open\n\n")
            with suppress(PerdureError):  # the client comes back, and is then told the cause
                while True:
                    await write(await _next_message(self._events))

        await send({"type": "http.response.start", "status": 200, "headers": list(_HEADERS)})
        await while_wanted(Request(scope, receive), relay())
        with suppress(TimeoutError):  # a client that has stopped reading
            await asyncio.wait_for(write("", more=False), 1)


@router.get(
    "/conversations/{c}/events",
    response_class=Response,
    responses={
        200: {
            "description": "Each event has its cursor as `id`, one of entry, output, channel, doc"
            " and submission as `event`, and JSON as `data`.",
            "content": {_MEDIA_TYPE: {}},
        }
    },
)
async def watch_conversation(
    harness: Opened,
    conversation: NamedConversation,
    after: Annotated[str | None, Query(description="A cursor, an entry's id, or `now`.")] = None,
    last_event_id: Annotated[
        str | None, Header(alias="Last-Event-ID", description="Overrides `after`.")
    ] = None,
) -> Response:
    """All that is stored in it, from its start unless a cursor is given."""
    cursor = await resolve_cursor(harness, last_event_id or after)
    # Entering checks the cursor while a status can still be sent. A watcher has nothing to release.
    async with conversation.watch(after=cursor) as events:
        return _EventStream(events)
