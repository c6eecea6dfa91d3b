"""The routes, each of which asks the application whose conversation it may serve."""

import inspect
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeAlias

from pydantic import ValidationError
from pydantic_ai.exceptions import UserError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from perdure._client.conversation import Conversation
from perdure._client.harness import Harness
from perdure.storage.codec.json_text import dump
from perdure.storage.errors import DefinitionError, InvalidValue, NotFound, Unavailable
from perdure.storage.log import log
from perdure.web._app import harness_getter
from perdure.web._guards import BodyLimit, SecurityHeaders
from perdure.web._problems import problem, problem_for
from perdure.web._server import Stopping, while_wanted
from perdure.web.chat import _ag_ui, _vercel
from perdure.web.chat._following import Reply
from perdure.web.chat._posted import Posted, pass_on_decisions, submit_input

Authorize: TypeAlias = Callable[
    [Request, str], Awaitable[Conversation | None] | Conversation | None
]
_Handler: TypeAlias = Callable[[Request], Awaitable[Response]]


def create_chat_app(harness: Harness | Callable[[], Harness], *, authorize: Authorize) -> Starlette:
    """An app to mount in your own, for the Vercel AI SDK's clients and for AG-UI's.

    `authorize(request, chat_id)` returns the conversation that this browser may use under that id,
    or None. It is asked at every request.
    """
    if not callable(authorize):
        raise DefinitionError("`authorize` is a function of (request, chat_id). Give one.")
    routes: list[tuple[str, str, _Handler]] = [
        ("POST", "/vercel", partial(_post, _vercel.parse)),
        ("GET", "/vercel/{id}/stream", _resume),
        ("GET", "/vercel/{id}/messages", _history),
        ("POST", "/ag-ui", partial(_post, _ag_ui.parse)),
    ]
    app = Starlette(
        routes=[
            Route(path, _guarded(handler), methods=[method]) for method, path, handler in routes
        ],
        middleware=[Middleware(SecurityHeaders), Middleware(BodyLimit)],
    )
    app.state.harness, app.state.authorize = harness_getter(harness), authorize
    app.state.stopping = Stopping()
    return app


def _guarded(handler: _Handler) -> _Handler:
    async def endpoint(request: Request) -> Response:
        try:
            return await handler(request)
        except HTTPException:  # from `authorize`
            raise
        except Unavailable:  # its words are for an operator
            return problem_for(Unavailable("The service is unavailable. Try again shortly."))
        except Exception as error:
            return problem_for(error)

    return endpoint


async def _authorized(request: Request, chat_id: str) -> Conversation:
    try:
        found = request.app.state.authorize(request, chat_id)
        found = await found if inspect.isawaitable(found) else found
    except NotFound:
        found = None
    if found is None or found is False:  # as for one that does not exist, which gives nothing away
        raise NotFound("There is no such conversation. Check its id, and that you are signed in.")
    if not isinstance(found, Conversation):
        log.error("`authorize` must return a Conversation, or None", returned=type(found).__name__)
        raise TypeError  # the application's mistake, and so a 500
    return found


async def _reply_in(request: Request, conversation: Conversation) -> Reply:
    entries = [entry async for entry in conversation.entries()]
    return Reply(request.app.state.harness(), conversation, entries)


async def _post(parse: Callable[[bytes], Posted], request: Request) -> Response:
    # Another site's page can send no JSON without the host's leave, though it has the cookies.
    if request.headers.get("content-type", "").partition(";")[0].strip() != "application/json":
        return problem(415, "not_json", "Send the body with Content-Type: application/json.")
    try:
        posted = parse(await request.body())
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "its root"
        raise InvalidValue(
            f"The body does not fit the protocol at {where}: {first['msg']}."
        ) from None
    except (UserError, ValueError) as error:
        raise InvalidValue(str(error)) from None
    conversation = await _authorized(request, posted.chat_id)
    reply = await _reply_in(request, conversation)
    await pass_on_decisions(posted, reply)
    if await submit_input(posted, conversation, reply):
        reply = await _reply_in(request, conversation)
    return _WhileWanted(posted.respond(reply))


async def _resume(request: Request) -> Response:
    """It sends the last reply even if that has ended, as it may have while the browser was away."""
    reply = await _reply_in(request, await _authorized(request, request.path_params["id"]))
    return _WhileWanted(_vercel.respond(reply)) if reply.view.turns else Response(status_code=204)


async def _history(request: Request) -> Response:
    reply = await _reply_in(request, await _authorized(request, request.path_params["id"]))
    shown = _vercel.history(reply.view.turns, with_last_reply=not await reply.is_under_way())
    return Response(dump(shown), media_type="application/json")


class _WhileWanted(Response):
    """A stream that also ends when the server stops. The run goes on without it."""

    def __init__(self, stream: StreamingResponse) -> None:
        super().__init__()
        self._stream = stream
        stream.headers["x-accel-buffering"] = "no"  # or nginx would hold events back

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await while_wanted(Request(scope, receive), self._stream.stream_response(send))
