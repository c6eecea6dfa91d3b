"""Hooks: an application's say in an agent's requests, tool calls and summaries."""

import inspect
import math
from collections.abc import Awaitable, Callable, Sequence
from copy import deepcopy
from typing import Any, TypeAlias, TypeVar

from attrs import evolve, field, frozen

from perdure import Context, Fail, InvalidValue, Json, PerdureError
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
    """Each is async or plain, may run again after a crash, and returns None to change nothing.

    What a hook guards does not happen if it raises.
    """

    before_request: Callable[[Context, ModelRequest], _Returns[ModelRequest]] | None = None
    after_response: Callable[[Context, AssistantMessage], _Returns[None]] | None = None
    before_tool: Callable[[Context, ToolCall], _Returns[ToolCall | Block | AskApproval]] | None = (
        None
    )
    after_tool: Callable[[Context, ToolCall, ToolResult], _Returns[ToolResult]] | None = None
    before_compact: Callable[[Context, Sequence[Message]], _Returns[str]] | None = None


class HookFailed(PerdureError):
    """A function of the application's raised. The message has its words, so it is not logged."""


def described(error: BaseException) -> str:
    return error.message if isinstance(error, Fail) else f"{type(error).__name__}: {error}"


async def call_hook(
    name: str, hook: Callable[..., Any] | None, returns: Any, context: Context, *arguments: object
) -> Any:
    try:
        answer = None if hook is None else hook(context, *arguments)
        if inspect.isawaitable(answer):
            answer = await answer
        if answer is not None and not isinstance(answer, returns):
            raise TypeError(f"It cannot return a {type(answer).__name__}.")
    except Exception as error:
        context.log.warning("hook failed", hook=name, error_type=type(error).__name__)
        raise HookFailed(f"`{name}` failed. {described(error)}") from error
    return answer


async def pass_before_request(
    hooks: Hooks, context: Context, request: ModelRequest
) -> ModelRequest:
    if hooks.before_request is None:
        return request
    own = evolve(request, messages=own_copy(request.messages), tools=deepcopy(request.tools))
    return (
        await call_hook("before_request", hooks.before_request, ModelRequest, context, own) or own
    )


def own_copy(messages: Sequence[Message]) -> list[Message]:
    """For a hook, which could otherwise change in place what this process keeps of a transcript."""
    return [
        evolve(each, tool_calls=deepcopy(each.tool_calls))
        if isinstance(each, AssistantMessage)
        else each
        for each in messages
    ]
