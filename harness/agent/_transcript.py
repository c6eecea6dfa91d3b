"""From a transcript's entries to the messages that a model is sent, and back."""

import json
from collections.abc import AsyncIterator, Iterator, Sequence

from attrs import Factory, define, frozen

from perdure import Context, Entry, Json
from perdure.agent._model import (
    AssistantMessage,
    Message,
    ModelUsage,
    ToolCall,
    ToolResult,
    UserMessage,
)

_SUMMARY_PREFACE = "The earlier part of this conversation has been replaced by this summary:\n\n"
_NO_RESULT = "This call has no result. It may or may not have run."
_CUT_OFF = "This call did not run, because the response hit its length limit."


@define
class Exchange:
    """A message, and the results of its calls. Positions count along the active transcript."""

    entry: Entry
    position: int
    message: UserMessage | AssistantMessage
    results: dict[int, ToolResult] = Factory(dict)  # by the index of the call
    last_result_position: int = -1

    @property
    def calls(self) -> Sequence[ToolCall]:
        return self.message.tool_calls if isinstance(self.message, AssistantMessage) else ()

    def messages(self) -> Iterator[Message]:
        yield self.message
        cut_off = isinstance(self.message, AssistantMessage) and self.message.stop == "length"
        missing = _CUT_OFF if cut_off else _NO_RESULT
        for index, call in enumerate(self.calls):
            yield self.results.get(index) or result_of(call, missing, "interrupted")

    def take_result(self, data: Json, position: int) -> None:
        waiting = [
            index
            for index, call in enumerate(self.calls)
            if call.id == data.get("call_id") and index not in self.results
        ]
        if waiting:
            # Calls may share an id, and end in any order.
            index = data["index"] if data.get("index") in waiting else waiting[0]
            output = _as_text(data.get("output", ""))
            self.results[index] = result_of(self.calls[index], output, data.get("error"))
            self.last_result_position = position


@frozen
class ActiveTranscript:
    opening: Exchange | None  # the newest entry with a head, if a model can read it
    exchanges: Sequence[Exchange]
    head_position: int  # where that entry was stored, among the others
    first_id: str | None  # changes with every summary or reset

    def messages(self, end: int | None = None) -> list[Message]:
        exchanges = [*([self.opening] if self.opening else []), *self.exchanges[:end]]
        return [message for exchange in exchanges for message in exchange.messages()]

    @property
    def awaits_reply(self) -> bool:
        messages = self.messages()
        return bool(messages) and not isinstance(messages[-1], AssistantMessage)


async def read_active(context: Context) -> ActiveTranscript:
    head, entries, newer = await _back_to_head(context.entries(newest_first=True))
    opening = None
    if head is not None and (message := _message_of(head)):
        opening = Exchange(head, -1, message)
    exchanges: list[Exchange] = []
    response = opening
    for position, entry in enumerate(entries):
        if entry.kind == "tool_result":
            if response is not None and isinstance(entry.data, dict):
                response.take_result(entry.data, position)
        elif message := _message_of(entry):
            exchanges.append(Exchange(entry, position, message))
            if isinstance(message, AssistantMessage):
                response = exchanges[-1]
    first = head or next(iter(entries), None)
    return ActiveTranscript(opening, exchanges, len(entries) - newer, first.id if first else None)


async def _back_to_head(
    newest_first: AsyncIterator[Entry],
) -> tuple[Entry | None, list[Entry], int]:
    """The newest entry with a head, those without one from its target on, and how many follow."""
    head: Entry | None = None
    entries: list[Entry] = []
    newer = 0
    async for entry in newest_first:
        if entry.head is None:
            entries.append(entry)
            newer += head is None
        elif head is None:
            head = entry
        if head is not None and entry.id == head.head:
            break
    return head, entries[::-1], newer


async def read_calls(context: Context, response_id: str) -> Sequence[ToolCall]:
    async for entry in context.entries(newest_first=True):
        if entry.id == response_id:
            return _response_of(entry.data).tool_calls
    raise LookupError(f"Entry {response_id} is not in the transcript.")


def result_of(call: ToolCall, output: str, error: str | None = None) -> ToolResult:
    return ToolResult(call_id=call.id, name=call.name, output=output, error=error)


def _message_of(entry: Entry) -> UserMessage | AssistantMessage | None:
    """None for what a model is not sent. Providers reject a message that is empty."""
    if entry.kind == "input":
        return UserMessage(text=_as_text(entry.data) or '""')
    if entry.kind == "assistant":
        try:
            response = _response_of(entry.data)
        except (TypeError, LookupError, AttributeError, ArithmeticError):
            return None  # anyone may append an entry, and a bad one must not end the conversation
        usable = response.stop not in ("aborted", "error")
        return response if usable and (response.text or response.tool_calls) else None
    if entry.kind in ("note", "summary", "reset"):
        content = entry.data.get("text") if isinstance(entry.data, dict) else entry.data
        preface = _SUMMARY_PREFACE if entry.kind == "summary" else ""
        return UserMessage(text=preface + _as_text(content)) if content else None
    return None


def _response_of(data: Json) -> AssistantMessage:
    return AssistantMessage(
        text=_as_text(data.get("text") or ""),
        tool_calls=[
            ToolCall(id=call["id"], name=call["name"], arguments=call["arguments"])
            for call in data.get("tool_calls", ())
        ],
        stop=data.get("stop", "stop"),
        usage=ModelUsage(**data.get("usage", {})),
        provider_data=data.get("provider_data"),
    )


def _as_text(content: Json) -> str:
    return content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
