"""What the agent asks of a model, in messages of our own that outlive any provider's SDK."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Literal, Protocol, TypeAlias

from attrs import Factory, field, frozen

from perdure import Json, PerdureError


def _exact(cost: Decimal | float) -> Decimal:
    return Decimal(str(cost))


@frozen(kw_only=True)
class ModelUsage:
    """`input_tokens` is the whole prompt, with what was read from or written to a cache."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost: Decimal = field(default=Decimal(0), converter=_exact)


@frozen(kw_only=True)
class ToolCall:
    id: str
    name: str
    arguments: Json  # an object; or the model's own text, where that was not one


@frozen(kw_only=True)
class UserMessage:
    text: str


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
    max_tokens: int | None = None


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


class Model(Protocol):
    @property
    def name(self) -> str:
        """What its usage is totalled under."""

    @property
    def context_window(self) -> int | None: ...

    async def respond(
        self, request: ModelRequest, on_text: Callable[[str], None]
    ) -> AssistantMessage:
        """Ask once, passing text on as it comes. Raises ModelError, and never retries."""
