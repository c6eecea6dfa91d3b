"""What all routes share: how a body is read, and how a reply or an error is written.

The JSON is read and written here, since pydantic would refuse or alter values that the store keeps.
"""

import json
import sys
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, NoReturn

from fastapi import APIRouter, Request, Response
from fastapi.dependencies.models import Dependant
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel, ConfigDict, model_validator

from perdure.operations.json_form import as_json
from perdure.storage.codec.json_text import (
    MAX_DEPTH,
    Json,
    check_depth,
    dump,
    int_from_text,
)
from perdure.storage.errors import InvalidValue, Wording
from perdure.web._problems import problem, problem_for
from perdure.web.api.openapi import ERRORS

_MOST_DIGITS = 100_000  # reading an integer takes more than linear time

_MOST_MISTAKES = 5
_PLACES = {"body": "the body", "query": "the query", "header": "the headers", "path": "the path"}

# The library's advice is in Python, and the caller may have none.
WORDING: Wording = {
    "discard_cleanup": 'If it may go on in spite of them, pass "discard_cleanup": true.',
    "retry_effects": 'If they may run again, pass "repeat_effects": true.',
    "proceed": "Submit another input to start another run.",
    "give_cursor": (
        "Pass the `cursor` of one of its events, an entry's id,"
        ' "now", or nothing to begin at its start.'
    ),
    "queue_when_busy": 'Try again when it is idle, or submit with when_busy="follow_up" to queue.',
    "rename_fork": "Give the fork another name.",
    "repeat_effects": 'Cut after those, or pass "repeat_effects": true.',
    "set_responder": 'Set one with PATCH /api/conversations/{{c}} and {{"responder": "TASK"}}.',
}


class Body(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _null_is_the_default(cls, given: Json) -> Json:
        """Many languages write a field that was not set as null."""
        if not isinstance(given, dict):
            return given
        return given | {
            name: field.default
            for name, field in cls.model_fields.items()
            if name in given and given[name] is None and not field.is_required()
        }


class _NotJson(InvalidValue):
    pass


def _integer(digits: str) -> int:
    if len(digits.lstrip("-")) > _MOST_DIGITS:
        raise InvalidValue(f"An integer has over {_MOST_DIGITS} digits. Send it as a string.")
    return int_from_text(digits)


def _constant(name: str) -> NoReturn:
    raise InvalidValue(f"The body holds {name}, which JSON lacks. Use null or a string instead.")


def _parse_body(body: bytes) -> Json:
    check_depth(body, "the body", MAX_DEPTH + 1)
    try:
        # A hook for each integer is five times as slow, so Python's own limit finds the long ones.
        if 0 < sys.get_int_max_str_digits() <= _MOST_DIGITS:
            with suppress(ValueError):
                return json.loads(body, parse_constant=_constant)
        return json.loads(body, parse_int=_integer, parse_constant=_constant)
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise _NotJson(f"The body is not JSON: {error}. Send a JSON object, in UTF-8.") from None


def reply(value: object, *, replayed: bool = False) -> Response:
    """`replayed`: the request's Idempotency-Key had been used before."""
    headers = {"Idempotent-Replayed": "true"} if replayed else None
    return Response(dump(as_json(value)), headers=headers, media_type="application/json")


class _ParsedRequest(Request):
    """Its body counts as JSON whatever its Content-Type, which `curl -d` gets wrong."""

    def __init__(self, request: Request, body: bytes) -> None:
        headers = [header for header in request.headers.raw if header[0] != b"content-type"]
        headers.append((b"content-type", b"application/json"))
        super().__init__({**request.scope, "headers": headers}, request.receive)
        self._bytes = body
        self._value = _parse_body(body) if body else None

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
            except _NotJson as error:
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
