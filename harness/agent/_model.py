"""What the agent asks of a model, in messages of our own that outlive any provider's SDK."""

import json
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from typing import Literal, Protocol, TypeAlias

from attrs import Factory, asdict, field, frozen

from perdure import Json, PerdureError
from perdure.agent._media import Media

CHARACTERS_PER_TOKEN = 3.5


def exact(cost: Decimal | float) -> Decimal:
    return Decimal(str(cost))


@frozen(kw_only=True)
class ModelUsage:
    """`input_tokens` is the whole prompt, with what was read from or written to a cache."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost: Decimal = field(default=Decimal(0), converter=exact)
    estimated_tokens: int = 0  # those of the input and output that no provider reported


@frozen(kw_only=True)
class ToolCall:
    id: str
    name: str
    arguments: Json  # an object; or the model's own text, where that was not one


@frozen(kw_only=True)
class UserMessage:
    text: str
    media: Sequence[Media] = ()


@frozen(kw_only=True)
class AssistantMessage:
    text: str = ""
    tool_calls: Sequence[ToolCall] = Factory(list)
    stop: Literal["stop", "tool_use", "length", "aborted", "error"] = "stop"
    usage: ModelUsage = Factory(ModelUsage)
    # What the provider needs to be sent again, such as reasoning and its signatures.
    provider_data: Json = None


@frozen(kw_only=True)
class ToolResult:
    call_id: str
    name: str
    output: str
    error: str | None = None
    media: Sequence[Media] = ()


Message: TypeAlias = UserMessage | AssistantMessage | ToolResult


@frozen(kw_only=True)
class ToolSpec:
    name: str
    description: str
    parameters: Json  # a JSON Schema


@frozen(kw_only=True)
class ModelRequest:
    """Each tool call in `messages` is followed by its result, in the order of the calls."""

    instructions: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    max_tokens: int | None = None  # for the response, apart from any reasoning
    output_schema: Json = None  # a JSON Schema of an object, which an answer's text is to fit
    purpose: Literal["answer", "summary"] = "answer"


class ModelError(PerdureError):
    """A request failed. The message is the provider's, and `usage` is what it cost even so."""

    def __init__(
        self,
        message: str,
        *,
        transient: bool = False,
        retry_after: float | None = None,
        usage: ModelUsage | None = None,
    ) -> None:
        super().__init__(message)
        self.transient = transient
        self.retry_after = retry_after
        self.usage = usage or ModelUsage()


class ContextOverflow(ModelError):
    """The provider says that the request is longer than the model's context."""


class MediaRefused(ModelError):
    """The request was refused, and its media may be the cause."""


class Listener:
    """What a model is given as `on_text`. Call it with the text of the response as it comes."""

    def __init__(self, on_text: Callable[[str], None]) -> None:
        self._on_text = on_text

    def __call__(self, text: str) -> None:
        self._on_text(text)

    def reasoning(self, text: str) -> None:
        """Stream reasoning, apart from the response."""

    def usage(self, so_far: ModelUsage) -> None:
        """Report all that the request has cost by now, which counts if it is cut off."""


def as_listener(on_text: Callable[[str], None]) -> Listener:
    return on_text if isinstance(on_text, Listener) else Listener(on_text)


class Model(Protocol):
    @property
    def name(self) -> str:
        """What its usage is totalled under."""

    @property
    def context_window(self) -> int | None: ...

    async def respond(self, request: ModelRequest, on_text: Listener) -> AssistantMessage:
        """Ask once, passing text on as it comes. Raises ModelError, and never retries."""


def price_of(model: Model, used: ModelUsage) -> Decimal:
    """What these tokens cost, if the model has a method `price` that tells."""
    return exact(price(used)) if (price := getattr(model, "price", None)) else Decimal(0)


def as_text(content: Json) -> str:
    return content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)


def count_characters(messages: Iterable[Message], *, escaped: bool = False) -> int:
    """Media counts as the text that would take as many tokens."""
    count = 0
    for message in messages:
        count += len(message.output if isinstance(message, ToolResult) else message.text)
        if isinstance(message, AssistantMessage):
            for call in message.tool_calls:
                count += len(call.name) + len(json.dumps(call.arguments, ensure_ascii=escaped))
        else:
            count += int(sum(media.tokens for media in message.media) * CHARACTERS_PER_TOKEN)
    return count


def usage_to_json(used: ModelUsage) -> dict[str, Json]:
    fields = {**asdict(used), "cost": str(used.cost)}
    if not used.estimated_tokens:
        del fields["estimated_tokens"]
    return fields


def response_to_json(response: AssistantMessage) -> dict[str, Json]:
    calls = [asdict(call, recurse=False) for call in response.tool_calls]
    fields = asdict(response, recurse=False)
    return {**fields, "tool_calls": calls, "usage": usage_to_json(response.usage)}


def response_from_json(data: Json) -> AssistantMessage:
    return AssistantMessage(
        text=as_text(data.get("text") or ""),
        tool_calls=[
            ToolCall(id=call["id"], name=call["name"], arguments=call["arguments"])
            for call in data.get("tool_calls", ())
        ],
        stop=data.get("stop", "stop"),
        usage=ModelUsage(**data.get("usage", {})),
        provider_data=data.get("provider_data"),
    )
