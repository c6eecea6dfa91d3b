"""What a browser posts, in either protocol, and what is done with it.

The store has the history. Of the browser's copy, only a new input, a decision or an answer is read.
"""

from collections.abc import Callable, Sequence
from typing import Any

from attrs import frozen
from pydantic_ai import DeferredToolResults, ModelMessage, ToolApproved, ToolDenied
from pydantic_ai.messages import ToolReturnPart, UserPromptPart
from starlette.responses import StreamingResponse

from perdure._client.conversation import Conversation
from perdure.agent import Approval
from perdure.agent._media import media_in_object, media_to_json
from perdure.agent._model import as_text
from perdure.storage.codec.json_text import Json
from perdure.storage.errors import ConversationBusy, InvalidValue
from perdure.web.chat._following import Reply

NO_AGENT: Any = None  # pydantic-ai's adapters need one only to run it


@frozen(kw_only=True)
class Posted:
    chat_id: str
    message_id: str | None  # of the last message, if that is the user's
    last_messages: Sequence[ModelMessage]
    decisions: DeferredToolResults | None
    respond: Callable[[Reply], StreamingResponse]


async def submit_input(posted: Posted, conversation: Conversation, reply: Reply) -> bool:
    """Returns whether there was one that is not in the transcript under its entry's id."""
    if posted.message_id is None:
        return False
    content = _content(posted.last_messages)
    if known := next((turn for turn in reply.view.turns if turn.id == posted.message_id), None):
        if _content([known.input]) != content:
            raise InvalidValue("A message cannot be edited. Send the new text as a new message.")
        return False
    try:
        await conversation.submit(
            content, request_id=f"chat:{posted.message_id}", when_busy="reject", on_mismatch="raise"
        )
    except ConversationBusy:
        raise ConversationBusy(
            "The last message has not been answered yet. Follow its reply, decide what that waits"
            " for, and send this one again."
        ) from None
    return True


def _content(messages: Sequence[ModelMessage]) -> Json:
    prompts = [p.content for m in messages for p in m.parts if isinstance(p, UserPromptPart)]
    items = [item for each in prompts for item in ([each] if isinstance(each, str) else each)]
    texts = [item for item in items if isinstance(item, str) and item]
    media = [media_to_json(found) for item in items if (found := media_in_object(item))]
    if not (texts or media):
        raise InvalidValue("The message is empty. Give it text or a file.")
    return [*texts, *media] if media else "\n".join(texts)


async def pass_on_decisions(posted: Posted, reply: Reply) -> None:
    """What is no longer pending is left alone, so a request can be repeated."""
    decisions = posted.decisions.approvals if posted.decisions else {}
    parts = (part for message in posted.last_messages for part in message.parts)
    answers = {p.tool_call_id: p for p in parts if isinstance(p, ToolReturnPart)}
    for each in await reply.pending() if reply.view.asked else ():
        if (call := reply.view.asked.get(each.id)) is None:
            continue
        if not isinstance(each, Approval):
            if (given := answers.get(call.tool_call_id)) and given.outcome == "success":
                await each.answer(as_text(given.content))
            continue
        match decisions.get(call.tool_call_id):
            case ToolApproved(override_args=arguments):
                await each.approve(arguments=arguments)
            case True:
                await each.approve()
            case ToolDenied(message=reason):
                await each.deny(reason)
            case False:
                await each.deny()
