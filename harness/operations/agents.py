"""What operators ask of agents: a call that waits for somebody, and a request as it was sent."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from attrs import frozen

from perdure._client.harness import Harness
from perdure.agent import Approval, Media, Question, request_of
from perdure.agent._edits import message_to_json
from perdure.agent._media import media_in_json, split_media
from perdure.docs_store.entries import read_entry
from perdure.operations.json_form import as_json
from perdure.operations.lookup import resolve_id
from perdure.storage.codec.json_text import Json
from perdure.storage.errors import Refused
from perdure.storage.internals import internals

P = TypeVar("P", Approval, Question)


@frozen(kw_only=True)
class SentRequest:
    instructions: str
    messages: Sequence[Json]  # each has one key: user, assistant or tool_result
    tools: Sequence[Json]
    max_tokens: int | None
    output_schema: Json


async def find_pending(harness: Harness, id: str, pending: Callable[..., Awaitable[list[P]]]) -> P:
    """By the id of the entry that asks, or of its copy in the conversation of a run above."""
    id = await resolve_id(harness, "entry", id)
    entry = await internals(harness).read(lambda sql: read_entry(sql, id))
    wanted = entry.data.get("id", id) if isinstance(entry.data, dict) else id
    for each in await pending(harness, conversation=entry.conversation_id):
        if each.id == wanted:
            return each
    raise Refused(
        f"No call waits on entry {id} in that way. List what is pending, and use an id there."
    )


async def read_request(harness: Harness, task_id: str) -> SentRequest:
    request = await request_of(harness, task_id)
    return SentRequest(
        instructions=request.instructions,
        messages=list(map(message_to_json, request.messages)),
        tools=as_json(request.tools),
        max_tokens=request.max_tokens,
        output_schema=request.output_schema,
    )


def media_of(kind: str, data: Json) -> tuple[list[Json], list[Media]]:
    """What else an entry holds, and its images and documents."""
    return split_media(data, media_in_json) if kind in ("input", "media") else ([data], [])
