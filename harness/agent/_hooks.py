"""Hooks: an application's say in an agent's requests, tool calls and summaries."""

import inspect
import math
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeAlias, TypeVar

from attrs import field, frozen

from perdure import Context, InvalidValue, Json
from perdure.agent._model import AssistantMessage, Message, ModelRequest, ToolCall, ToolResult

T = TypeVar("T")
_Returns: TypeAlias = Awaitable[T | None] | T | None


@frozen
class Block:
    """From `before_tool`: do not run the call, and tell the model why."""

    reason: str


@frozen
class AskApproval:
    """From `before_tool`: run the call only if someone approves it within `timeout` seconds."""

    reason: str = ""
    timeout: float = field(default=86_400, kw_only=True)
    arguments: Json = field(default=None, kw_only=True)  # in place of the model's

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.timeout, int | float) or not 0 <= self.timeout < math.inf:
            raise InvalidValue(f"`timeout` is {self.timeout!r}. Give a number of seconds.")


@frozen(kw_only=True)
class Hooks:
    """Each is async or plain, may run again after a crash, and returns None to change nothing."""

    before_request: Callable[[Context, ModelRequest], _Returns[ModelRequest]] | None = None
    after_response: Callable[[Context, AssistantMessage], _Returns[None]] | None = None
    before_tool: Callable[[Context, ToolCall], _Returns[ToolCall | Block | AskApproval]] | None = (
        None
    )
    after_tool: Callable[[Context, ToolCall, ToolResult], _Returns[ToolResult]] | None = None
    before_compact: Callable[[Context, Sequence[Message]], _Returns[str]] | None = None


async def call_hook(
    hook: Callable[..., Any] | None, returns: Any, context: Context, *arguments: object
) -> Any:
    answer = None if hook is None else hook(context, *arguments)
    if inspect.isawaitable(answer):
        answer = await answer
    if answer is not None and not isinstance(answer, returns):
        raise TypeError(f"This hook cannot return a {type(answer).__name__}.")
    return answer


async def try_hook(
    hooks: Hooks, name: str, returns: type[T], context: Context, *arguments: object
) -> T | None:
    try:
        answer: T | None = await call_hook(getattr(hooks, name), returns, context, *arguments)
    except Exception as error:
        # Not its message, which may quote a payload.
        context.log.warning(
            "hook failed, and is skipped", hook=name, error_type=type(error).__name__
        )
        return None
    return answer
