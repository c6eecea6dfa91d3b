"""What all routes share: how a body is read, and how an error is told."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.dependencies.models import Dependant
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute

from perdure.storage.codec.json_text import Json
from perdure.storage.errors import InvalidValue, Wording
from perdure.web._problems import problem, problem_for
from perdure.web.api.bodies import NotJson, parse_body
from perdure.web.api.openapi import ERRORS

_MOST_MISTAKES = 5
_PLACES = {"body": "the body", "query": "the query", "header": "the headers", "path": "the path"}

# The library's advice is in Python, and the caller may have none.
WORDING: Wording = {
    "give_cursor": (
        "Pass the `cursor` of one of its events, an entry's id,"
        ' "now", or nothing to begin at its start.'
    ),
    "queue_when_busy": 'Try again when it is idle, or submit with when_busy="follow_up" to queue.',
    "rename_fork": "Give the fork another name.",
    "repeat_effects": 'Cut after those, or pass "repeat_effects": true.',
    "set_responder": 'Set one with PATCH /api/conversations/{{c}} and {{"responder": "TASK"}}.',
}


class _ParsedRequest(Request):
    """Its body counts as JSON whatever its Content-Type, which `curl -d` gets wrong."""

    def __init__(self, request: Request, body: bytes) -> None:
        headers = [header for header in request.headers.raw if header[0] != b"content-type"]
        headers.append((b"content-type", b"application/json"))
        super().__init__({**request.scope, "headers": headers}, request.receive)
        self._bytes = body
        self._value = parse_body(body) if body else None

    async def body(self) -> bytes:
        return self._bytes

    async def json(self) -> Json:
        return self._value


def _query_names(dependant: Dependant) -> list[str]:
    inherited = [name for inner in dependant.dependencies for name in _query_names(inner)]
    return [field.alias for field in dependant.query_params] + inherited


def _refuse_unknown_parameters(request: Request, known: list[str]) -> None:
    """Ignoring a misspelled `as_of` would give a wrong answer that looks right."""
    for name in request.query_params:
        if name not in known:
            raise InvalidValue(
                f"This route has no parameter {name[:60]!r}. It takes {', '.join(known) or 'none'}."
            )


def _invalid(error: RequestValidationError) -> InvalidValue:
    sentences = []
    for mistake in error.errors()[:_MOST_MISTAKES]:
        place, *path = mistake["loc"]
        if path:
            field = ".".join(map(str, path))[:60]
            sentences.append(f"`{field}` in {_PLACES[place]}: {mistake['msg']}.")
        else:
            sentences.append("The body must be a JSON object with this route's fields.")
    return InvalidValue(f"{' '.join(sentences)} /api/openapi.json describes the route.")


class _Route(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle, known = super().get_route_handler(), _query_names(self.dependant)

        async def handle_or_explain(request: Request) -> Response:
            try:
                _refuse_unknown_parameters(request, known)
                if self.body_field is not None:
                    request = _ParsedRequest(request, await request.body())
                return await handle(request)
            except NotJson as error:
                return problem(400, "not_json", str(error))
            except RequestValidationError as error:
                return problem_for(_invalid(error))
            except Exception as error:
                return problem_for(error, WORDING)

        return handle_or_explain


def new_router(tag: str) -> APIRouter:
    return APIRouter(
        prefix="/api",
        tags=[tag],
        route_class=_Route,
        responses=ERRORS,
        generate_unique_id_function=lambda route: route.name,
    )
