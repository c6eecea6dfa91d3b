"""The parameters that routes share, and the things that they name."""

import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import unquote

from fastapi import Depends, Header, Path, Query, Request
from pydantic import BeforeValidator

from perdure._client.conversation import Conversation
from perdure._client.handles import Submission, TaskHandle
from perdure._client.harness import Harness
from perdure.docs_store.definition import Point
from perdure.operations.lookup import find_conversation, find_submission, find_task
from perdure.operations.moments import resolve_point
from perdure.operations.pages import DEFAULT_LIMIT, LARGEST_LIMIT
from perdure.storage.checks import check_name
from perdure.storage.errors import InvalidValue
from perdure.web._server import while_wanted

LONGEST_WAIT = 300

_QUOTED = re.compile(r'"((?:[^"\\]|\\["\\])*)"')  # a String of RFC 8941
_OFFSET_WITHOUT_ITS_PLUS = re.compile(r"(T[\d:.]+) (\d\d:?\d\d)$")

IN_ANY_CASE = BeforeValidator(str.lower)

Wait = Annotated[
    float,
    Query(
        ge=0,
        allow_inf_nan=False,
        description=f"Seconds to wait for it to end. More than {LONGEST_WAIT} counts as that.",
    ),
]
Id = Annotated[str, Path(description="An id, or the start of one.")]


async def _paging(
    after: Annotated[str | None, Query(description="The `next` of the page before.")] = None,
    limit: Annotated[int, Query(ge=1, le=LARGEST_LIMIT)] = DEFAULT_LIMIT,
) -> tuple[str | None, int]:
    return after, limit


async def _harness(request: Request) -> Harness:
    harness: Harness = request.app.state.harness()
    return harness


Opened = Annotated[Harness, Depends(_harness)]


async def _conversation(
    request: Request,
    harness: Opened,
    c: Annotated[str, Path(description="A conversation's name or id. Write / as %2F.")],
) -> Conversation:
    return await find_conversation(harness, unquote(c), cautious=request.method != "GET")


async def _task(harness: Opened, id: Id) -> TaskHandle[Any]:
    return await find_task(harness, unquote(id))


async def _submission(harness: Opened, id: Id) -> Submission:
    return await find_submission(harness, unquote(id))


async def _request_id(
    key: Annotated[
        str | None,
        Header(alias="Idempotency-Key", description="The request id, bare or in double quotes."),
    ] = None,
) -> str | None:
    if key is None:
        return None
    if quoted := _QUOTED.fullmatch(key):
        key = re.sub(r"\\(.)", r"\1", quoted[1])
    with suppress(UnicodeError):  # a server reads headers as Latin-1, and most clients send UTF-8
        key = key.encode("latin-1").decode()
    return check_name(key, "the Idempotency-Key")


NamedConversation = Annotated[Conversation, Depends(_conversation)]
NamedTask = Annotated[TaskHandle[Any], Depends(_task)]
NamedSubmission = Annotated[Submission, Depends(_submission)]
Paging = Annotated[tuple[str | None, int], Depends(_paging)]
RequestId = Annotated[str | None, Depends(_request_id)]


def with_its_plus(moment: str) -> str:
    """A + that was not escaped, as in a pasted `at`, arrives as a space."""
    return _OFFSET_WITHOUT_ITS_PLUS.sub(r"\1+\2", moment)


async def point_in_query(harness: Harness, text: str) -> Point:
    return await resolve_point(harness, with_its_plus(text))


async def wait_a_while(
    request: Request, wait: Callable[[float], Awaitable[object]], seconds: float
) -> None:
    async def patiently() -> None:
        # A host that has the task's code reads the result as its type, which may not fit.
        with suppress(TimeoutError, InvalidValue):
            await wait(min(seconds, LONGEST_WAIT))

    if seconds:
        await while_wanted(request, patiently())
