"""The AG-UI protocol. Each response begins with a snapshot, so any request also reconnects."""

from collections.abc import AsyncIterator, Sequence
from functools import partial
from typing import Any

from ag_ui.core import BaseEvent, Message, MessagesSnapshotEvent, RunAgentInput
from pydantic_ai.messages import ModelMessage, ModelRequest, ToolReturnPart
from pydantic_ai.ui.ag_ui import AGUIAdapter, AGUIEventStream
from starlette.responses import StreamingResponse

from perdure.web.chat._following import Reply
from perdure.web.chat._posted import NO_AGENT, Posted
from perdure.web.chat._view import Turn


def parse(body: bytes) -> Posted:
    posted = AGUIAdapter.build_run_input(body)
    last = posted.messages[-1:]
    is_input = bool(last) and last[0].role == "user"
    results = [
        ToolReturnPart("", m.content, m.tool_call_id) for m in posted.messages if m.role == "tool"
    ]
    said: list[ModelMessage] = (
        AGUIAdapter.load_messages(last) if is_input else [ModelRequest(results)]
    )
    return Posted(
        chat_id=posted.thread_id,
        message_id=last[0].id if is_input else None,
        last_messages=said,
        decisions=AGUIAdapter(NO_AGENT, posted).deferred_tool_results,
        respond=partial(_respond, posted),
    )


def _respond(posted: RunAgentInput, reply: Reply) -> StreamingResponse:
    snapshot = MessagesSnapshotEvent(messages=_history(reply.view.turns))

    class Stream(AGUIEventStream[Any, Any]):
        async def before_stream(self) -> AsyncIterator[BaseEvent]:
            async for event in super().before_stream():
                yield event
            yield snapshot

    stream = Stream(posted)
    return stream.streaming_response(stream.transform_stream(reply.follow(reply.last_id)))


def _history(turns: Sequence[Turn]) -> list[Message]:
    shown: list[Message] = []
    for turn in turns:
        for number, message in enumerate(AGUIAdapter.dump_messages([turn.input, *turn.reply])):
            message.id = f"{turn.reply_id}-{number}" if number else turn.id
            shown.append(message)
    return shown
