"""The protocol of the Vercel AI SDK, from its version 6 on."""

from collections.abc import AsyncIterator, Sequence
from typing import Any

from pydantic_ai import AgentRunResultEvent
from pydantic_ai.ui.vercel_ai import VercelAIAdapter, VercelAIEventStream
from pydantic_ai.ui.vercel_ai.request_types import StepStartUIPart, UIMessage
from pydantic_ai.ui.vercel_ai.response_types import (
    BaseChunk,
    MessageMetadataChunk,
    ToolApprovalRequestChunk,
)
from starlette.responses import StreamingResponse

from perdure.storage.codec.json_text import Json
from perdure.storage.errors import InvalidValue
from perdure.web.chat._following import Reply
from perdure.web.chat._posted import NO_AGENT, Posted
from perdure.web.chat._view import Turn

# In a message's metadata: the last entry that the browser has been shown.
_SEEN = "perdure_seen"


def parse(body: bytes) -> Posted:
    posted = VercelAIAdapter.build_run_input(body)
    if posted.trigger == "regenerate-message":
        raise InvalidValue(
            "A conversation's history cannot be rewritten. To try a message again, have the server"
            " fork the conversation before it."
        )
    last = posted.messages[-1:]
    metadata = last[0].metadata if last else None
    seen = metadata.get(_SEEN) if isinstance(metadata, dict) else None
    return Posted(
        chat_id=posted.id,
        message_id=last[0].id if last and last[0].role == "user" else None,
        last_messages=VercelAIAdapter.load_messages(last),
        decisions=VercelAIAdapter(NO_AGENT, posted, sdk_version=6).deferred_tool_results,
        respond=lambda reply: respond(reply, seen),
    )


def respond(reply: Reply, seen: str | None = None) -> StreamingResponse:
    """The browser goes on with the message that it has, so it is sent only what that lacks."""

    class Stream(VercelAIEventStream[Any, Any]):
        async def handle_run_result(
            self, event: AgentRunResultEvent[Any]
        ) -> AsyncIterator[BaseChunk]:
            yield MessageMetadataChunk(message_metadata={_SEEN: reply.last_id})
            for call in event.result.output.approvals:
                id = call.tool_call_id
                yield ToolApprovalRequestChunk(approval_id=id, tool_call_id=id)

    reply_id = reply.view.turns[-1].reply_id if reply.view.turns else None
    stream = Stream(sdk_version=6, server_message_id=reply_id)
    return stream.streaming_response(stream.transform_stream(reply.follow(seen)))


def history(turns: Sequence[Turn], *, with_last_reply: bool) -> list[Json]:
    """Each reply is one message, under the id that its stream gives it."""
    shown = []
    for turn in turns:
        said = VercelAIAdapter.dump_messages([turn.input], sdk_version=6)
        shown.append(UIMessage(id=turn.id, role="user", parts=[p for m in said for p in m.parts]))
        if turn.reply and (with_last_reply or turn is not turns[-1]):
            steps = VercelAIAdapter.dump_messages(turn.reply, sdk_version=6)
            parts = [part for step in steps for part in (StepStartUIPart(), *step.parts)]
            shown.append(UIMessage(id=turn.reply_id, role="assistant", parts=parts))
    return [message.model_dump(mode="json", by_alias=True, exclude_none=True) for message in shown]
