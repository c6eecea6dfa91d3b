"""Errors as problem details (RFC 9457)."""

import traceback
from collections.abc import Mapping
from http import HTTPStatus

from starlette.responses import Response

from perdure.storage import errors
from perdure.storage.codec.json_text import dump
from perdure.storage.log import log

PROBLEM_TYPE = "application/problem+json"

# The first that fits is used.
_KINDS: list[tuple[type[Exception], int, str]] = [
    (errors.NotFound, 404, "not_found"),
    (errors.InvalidValue, 422, "invalid_value"),
    (errors.DefinitionError, 422, "invalid_value"),
    (errors.RequestConflict, 422, "request_conflict"),
    (errors.ConversationBusy, 409, "conversation_busy"),
    (errors.ConversationIdle, 409, "conversation_idle"),
    (errors.Refused, 409, "refused"),
    (errors.VersionError, 503, "version_error"),
    (errors.CommitConflict, 503, "commit_conflict"),
    (errors.CommitUnknown, 503, "commit_unknown"),
    (errors.Unavailable, 503, "unavailable"),
]


def problem(
    status: int, code: str, detail: str, headers: Mapping[str, str] | None = None
) -> Response:
    title = HTTPStatus(status).phrase
    body = {"type": "about:blank", "title": title, "status": status, "code": code, "detail": detail}
    return Response(dump(body), status, headers, PROBLEM_TYPE)


def problem_for(error: Exception, wording: errors.Wording | None = None) -> Response:
    for kind, status, code in _KINDS:
        if isinstance(error, kind):
            retry = {"Retry-After": "1"} if status == 503 else None
            return problem(status, code, errors.message_of(error, wording or {}), retry)
    # The message may quote a payload, so only the place is logged.
    where = "".join(traceback.format_tb(error.__traceback__))
    log.error("a request has failed", error_type=type(error).__name__, stack=where)
    return problem(500, "internal_error", "The server has failed. Its log says where.")
