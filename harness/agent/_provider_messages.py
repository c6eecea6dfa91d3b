"""Our messages as pydantic-ai's, and back.

A transcript may hold what a provider rejects, and would reject on every later turn. So it is
repaired on the way out, and always in the same way, which keeps the provider's cache warm.

`provider_data` is None, or the response's parts in order, for the model that wrote them:

    {"model": NAME, "parts": [{"type": "reasoning", "text", "signature"},
                              {"type": "text", "length"}, {"type": "call"}]}

Each part may also have "id", "provider" and "details". Texts and calls are not stored twice.
"""

import hashlib
import json
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal

from pydantic_ai import messages
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.tools import ToolDefinition
from pydantic_core import from_json, to_jsonable_python

from perdure import Json
from perdure.agent._media import Media, media_to_json
from perdure.agent._model import (
    AssistantMessage,
    ModelRequest,
    ModelUsage,
    ToolCall,
    ToolResult,
    UserMessage,
)

# Anthropic limits the characters, and OpenAI the length.
_ACCEPTED_ID = re.compile(r"[a-zA-Z0-9_-]{1,40}")
_NOT_IN_A_NAME = re.compile(r"[^a-zA-Z0-9_-]")
_LONGEST_NAME = 64
# Arguments are stored inside other values, which must stay within the limit on nesting.
_DEEPEST_ARGUMENTS = 100
_AT_URL: dict[str, Callable[..., messages.MultiModalContent]] = {
    "image-url": messages.ImageUrl,
    "document-url": messages.DocumentUrl,
    "audio-url": messages.AudioUrl,
    "video-url": messages.VideoUrl,
}


def parameters_for(request: ModelRequest, *, enforces_schemas: bool) -> ModelRequestParameters:
    parameters = ModelRequestParameters(
        function_tools=[
            ToolDefinition(
                name=tool.name,
                description=_cleaned(tool.description),
                parameters_json_schema=_cleaned(tool.parameters),
                strict=False,  # not every server has it, and the agent validates arguments
            )
            for tool in request.tools
        ]
    )
    if request.output_schema is not None:
        # Where the provider takes no schema, pydantic-ai puts it in the instructions.
        parameters.output_mode = "native" if enforces_schemas else "prompted"
        parameters.output_object = OutputObjectDefinition(_cleaned(request.output_schema), "answer")
    return parameters


def accepted_name(tool_name: str) -> str:
    return _NOT_IN_A_NAME.sub("_", tool_name)[:_LONGEST_NAME] or "_"


def history_for(model: str, request: ModelRequest) -> list[messages.ModelMessage]:
    instructions = _cleaned(request.instructions) if request.instructions.strip() else None
    history: list[messages.ModelMessage] = []
    used_ids: set[str] = set()
    unanswered: deque[messages.ToolCallPart] = deque()
    for message in request.messages:
        if isinstance(message, AssistantMessage):
            unanswered = deque(_call_part(call, used_ids) for call in message.tool_calls)
            response = _response(model, message, list(unanswered))
            if response.text or response.tool_calls:
                history.append(response)
            continue
        parts: list[messages.ModelRequestPart] = []
        if history and isinstance(previous := history[-1], messages.ModelRequest):
            parts += previous.parts
            history.pop()
        if isinstance(message, UserMessage):
            parts.append(
                messages.UserPromptPart(content_of(message.text, "(empty)", message.media))
            )
        elif unanswered:
            parts.append(_result_part(message, unanswered.popleft()))
        history.append(messages.ModelRequest(parts, instructions=instructions))
    return history


def reply_from(model: str, response: messages.ModelResponse, usage: ModelUsage) -> AssistantMessage:
    calls = [
        ToolCall(id=part.tool_call_id, name=part.tool_name, arguments=_arguments(part.args))
        for part in response.tool_calls
    ]
    stop: Literal["stop", "tool_use", "length"] = "tool_use" if calls else "stop"
    kept = list(_kept_parts(response))
    needed = any(part.keys() - {"type", "length"} for part in kept)
    return AssistantMessage(
        text="".join(p.content for p in response.parts if isinstance(p, messages.TextPart)),
        tool_calls=calls,
        stop="length" if response.finish_reason == "length" else stop,
        usage=usage,
        provider_data={"model": model, "parts": kept} if needed else None,
    )


def _arguments(given: str | dict[str, Any] | None) -> Json:
    if not isinstance(given, str):
        given = json.dumps(given or {})
    try:
        arguments = from_json(given.strip() or "{}")
        json.dumps(arguments, allow_nan=False)  # NaN and 1e999 parse, but cannot be stored
    except (ValueError, TypeError):
        return given
    usable = isinstance(arguments, dict) and _depth(arguments) <= _DEEPEST_ARGUMENTS
    return arguments if usable else given


def _depth(value: Json) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


def _kept_parts(response: messages.ModelResponse) -> Iterator[dict[str, Json]]:
    for part in response.parts:
        kept: dict[str, Json]
        if isinstance(part, messages.ThinkingPart):
            kept = {"type": "reasoning", "text": part.content, "signature": part.signature}
        elif isinstance(part, messages.TextPart):
            kept = {"type": "text", "length": len(part.content)}
        elif isinstance(part, messages.ToolCallPart):
            kept = {"type": "call"}
        else:
            continue
        kept |= {"id": part.id, "details": to_jsonable_python(part.provider_details or None)}
        if isinstance(part, messages.ThinkingPart) or part.id or part.provider_details:
            kept["provider"] = part.provider_name
        yield {key: value for key, value in kept.items() if value is not None}


def _response(
    model: str, message: AssistantMessage, calls: list[messages.ToolCallPart]
) -> messages.ModelResponse:
    data = message.provider_data
    # Another model's signatures would be rejected.
    kept = data["parts"] if isinstance(data, dict) and data.get("model") == model else []
    text = message.text
    if sum(part.get("length", 0) for part in kept) != len(text):  # none kept, or a hook changed it
        reasoning = [part for part in kept if part["type"] == "reasoning"]
        kept = [*reasoning, {"type": "text", "length": len(text)}]
    parts: list[messages.ModelResponsePart] = []
    provider = None
    for stored in kept:
        part: messages.ThinkingPart | messages.TextPart | messages.ToolCallPart
        if stored["type"] == "reasoning":
            part = messages.ThinkingPart(
                _encodable(stored["text"]), signature=stored.get("signature")
            )
        elif stored["type"] == "text":
            piece, text = text[: stored["length"]], text[stored["length"] :]
            if not piece.strip():
                continue
            part = messages.TextPart(_cleaned(piece))
        elif calls:
            part = calls.pop(0)
        else:
            continue
        part.id, part.provider_details = stored.get("id"), stored.get("details")
        part.provider_name = stored.get("provider")
        provider = provider or part.provider_name
        parts.append(part)
    return messages.ModelResponse([*parts, *calls], provider_name=provider)


def _call_part(call: ToolCall, used_ids: set[str]) -> messages.ToolCallPart:
    id = call.id
    while id in used_ids or not _ACCEPTED_ID.fullmatch(id):
        id = "call_" + hashlib.sha256(f"{len(used_ids)} {id!a}".encode()).hexdigest()[:24]
    used_ids.add(id)
    arguments = _cleaned(call.arguments)
    return messages.ToolCallPart(
        accepted_name(call.name),
        # pydantic-ai wraps a text that is no JSON object in one.
        arguments if isinstance(arguments, dict | str) else json.dumps(arguments),
        id,
    )


def _result_part(result: ToolResult, call: messages.ToolCallPart) -> messages.ToolReturnPart:
    return messages.ToolReturnPart(
        call.tool_name,
        content_of(result.output, result.error or "(no output)", result.media),
        call.tool_call_id,
        outcome="failed" if result.error else "success",
    )


def content_of(text: str, if_blank: str, media: Sequence[Media]) -> Any:
    texts = [_cleaned(text)] if text.strip() else []
    return [*texts, *map(_media_part, media)] if media else next(iter(texts), if_blank)


def _media_part(media: Media) -> messages.MultiModalContent:
    if media.data is not None:
        return messages.BinaryContent(media.data, media_type=media.media_type)
    return _AT_URL[media_to_json(media)["kind"]](str(media.url), media_type=media.media_type)


def _cleaned(value: Json) -> Any:
    """With U+FFFD in place of each NUL and lone surrogate."""
    if isinstance(value, str):
        return _encodable(value).replace("\0", "\ufffd")
    if isinstance(value, dict):
        return {_cleaned(key): _cleaned(item) for key, item in value.items()}
    return list(map(_cleaned, value)) if isinstance(value, list) else value


def _encodable(text: str) -> str:
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
