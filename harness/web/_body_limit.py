"""Refusing a body that is too large to store, without keeping more of it than the limit."""

from collections.abc import Callable

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from perdure._client.harness import Harness
from perdure.storage.internals import internals
from perdure.web._access import READS
from perdure.web._problems import problem, problem_for

_ENVELOPE = 16 * 1024  # for the fields around the value


async def _read_up_to(request: Request, limit: int) -> bytes | None:
    if int(request.headers.get("content-length", 0)) > limit:
        return None
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            return None
    return bytes(body)


class BodyLimit:
    def __init__(self, app: ASGIApp, harness: Callable[[], Harness]) -> None:
        self._app = app
        self._harness = harness

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] in READS:  # no route reads their bodies
            return await self._app(scope, receive, send)
        try:
            limit = internals(self._harness()).store.settings.max_value_bytes + _ENVELOPE
            body = await _read_up_to(Request(scope, receive), limit)
        except ClientDisconnect:
            return None
        except Exception as error:
            return await problem_for(error)(scope, receive, send)
        if body is None:
            detail = f"The body is over {limit} bytes. Keep large data elsewhere, and send a link."
            return await problem(413, "too_large", detail)(scope, receive, send)
        unread: list[Message] = [{"type": "http.request", "body": body, "more_body": False}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, replay, send)
