"""A model for tests, which says what it is told to and needs no provider."""

import inspect
import math
import re
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeAlias

import anyio.lowlevel
from attrs import evolve

from perdure import DefinitionError
from perdure.agent._model import (
    CHARACTERS_PER_TOKEN,
    AssistantMessage,
    Listener,
    Message,
    ModelError,
    ModelRequest,
    ModelUsage,
    ToolResult,
    as_listener,
    count_characters,
)

Reply: TypeAlias = str | AssistantMessage
Script: TypeAlias = Callable[[ModelRequest, Listener], Reply | Awaitable[Reply]]

_WORD = re.compile(r"\S+\s*|\s+")


class ScriptedModel:
    """Gives `replies` in turn, raising those that are exceptions, or asks a function for each.

    The function is plain or async, and takes `(request, on_text)`. Its place in a sequence is
    lost with the process, so a test that kills one uses a function. `requests` holds what it
    was asked.
    """

    def __init__(
        self,
        replies: Sequence[Reply | Exception] | Script,
        *,
        context_window: int | None = 128_000,
        name: str = "scripted",
    ) -> None:
        if isinstance(replies, str):
            raise DefinitionError(
                f"ScriptedModel takes a list of replies: ScriptedModel([{replies!r}])."
            )
        self.name = name
        self.context_window = context_window
        self.requests: list[ModelRequest] = []
        self._script = replies if callable(replies) else _in_turn(name, replies)
        self._checked: tuple[list[Message], int] = [], 0  # and their characters

    async def respond(
        self, request: ModelRequest, on_text: Callable[[str], None]
    ) -> AssistantMessage:
        self.requests.append(request)
        characters = len(request.instructions) + self._check(list(request.messages))
        stream = _Relay(as_listener(on_text))
        reply = self._script(request, stream)
        if inspect.isawaitable(reply):
            reply = await reply
        if isinstance(reply, str):
            reply = AssistantMessage(text=reply)
        if not isinstance(reply, AssistantMessage):
            raise ModelError(
                f"A reply of {self.name} is a str or an AssistantMessage, not {reply!r}."
            )
        if not stream.has_text:
            for word in _WORD.findall(reply.text):
                on_text(word)
                await anyio.lowlevel.checkpoint()
        if reply.tool_calls and reply.stop == "stop":
            reply = evolve(reply, stop="tool_use")
        if reply.usage == ModelUsage():
            reply = evolve(reply, usage=_estimate_usage(characters, reply))
        return reply

    def _check(self, messages: list[Message]) -> int:
        """Returns their characters. What the last request began with is not gone through again."""
        if not messages:
            raise ModelError("Invalid history: it is empty.")
        known, characters = self._checked
        if messages[: len(known)] != known:
            known, characters = [], 0
        new = messages[len(known) :]
        _check_history(new)
        self._checked = messages, characters + count_characters(new, escaped=True)
        return self._checked[1]


class _Relay(Listener):
    def __init__(self, listener: Listener) -> None:
        super().__init__(listener)
        self.has_text = False
        self._listener = listener

    def __call__(self, text: str) -> None:
        self.has_text = True
        super().__call__(text)

    def reasoning(self, text: str) -> None:
        self._listener.reasoning(text)

    def usage(self, so_far: ModelUsage) -> None:
        self._listener.usage(so_far)


def _in_turn(name: str, replies: Sequence[Reply | Exception]) -> Script:
    remaining = iter(replies)

    def next_reply(request: ModelRequest, on_text: Listener) -> Reply:
        try:
            reply = next(remaining)
        except StopIteration:
            raise ModelError(f"{name} was asked again after its {len(replies)} replies.") from None
        if isinstance(reply, Exception):
            raise reply
        return reply

    return next_reply


def _check_history(messages: Sequence[Message]) -> None:
    unanswered: list[str] = []
    for message in messages:
        if isinstance(message, ToolResult):
            if unanswered[:1] != [message.call_id]:
                raise ModelError(
                    f"Invalid history: the result for {message.call_id!r} does not follow its call."
                )
            del unanswered[0]
        elif unanswered:
            break
        elif isinstance(message, AssistantMessage):
            if message.stop in ("aborted", "error"):
                raise ModelError(f"Invalid history: a response has the stop {message.stop!r}.")
            unanswered = [call.id for call in message.tool_calls]
    if unanswered:
        raise ModelError(f"Invalid history: the call {unanswered[0]!r} has no result.")


def _estimate_usage(prompt: int, reply: AssistantMessage) -> ModelUsage:
    return ModelUsage(
        input_tokens=math.ceil(prompt / CHARACTERS_PER_TOKEN),
        output_tokens=math.ceil(count_characters([reply], escaped=True) / CHARACTERS_PER_TOKEN),
    )
