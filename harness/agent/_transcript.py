"""From a transcript's entries to the messages that a model is sent."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from copy import copy
from typing import Literal, TypeAlias, TypeVar

from attrs import Factory, define, evolve

from perdure import Entry, Json
from perdure.agent._edits import apply_edits
from perdure.agent._media import Media, left_out, media_in_json, split_media
from perdure.agent._model import (
    AssistantMessage,
    Message,
    ToolCall,
    ToolResult,
    UserMessage,
    as_text,
    count_characters,
    response_from_json,
)

M = TypeVar("M", bound=Message)
# The media that came since the model's last response, or all of it.
WhichMedia: TypeAlias = Literal["new", "all"]

_SUMMARY_PREFACE = "The earlier part of this conversation has been replaced by this summary:\n\n"
_UNDONE_PREFACE = (
    "The last run ended early, so what its tools did through these tasks was to be taken back."
    ' Where `undo` is "done", the result above no longer holds:\n\n'
)
_NO_RESULT = "This call has no result. It may or may not have run."
_CUT_OFF = "This call did not run, because the response hit its length limit."
_MALFORMED = (TypeError, LookupError, AttributeError, ArithmeticError, ValueError)


@define
class Exchange:
    """A message, and the results of its calls. Positions count along the active transcript."""

    entry_id: str
    kind: str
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

    def index_for(self, result: Json) -> int | None:
        """Of the call that this result answers. Calls may share an id, and end in any order."""
        waiting = [
            index
            for index, call in enumerate(self.calls)
            if call.id == result.get("call_id") and index not in self.results
        ]
        return result["index"] if result.get("index") in waiting else next(iter(waiting), None)

    def without_media(self, why: str) -> "Exchange":
        results = {index: _without_media(result, why) for index, result in self.results.items()}
        return evolve(self, message=_without_media(self.message, why), results=results)


class ActiveTranscript:
    """The entries from the newest head on, taken one by one, each at a cost of its own size."""

    def __init__(self, head: Entry | None = None, head_position: int = 0) -> None:
        """`head_position` is where that entry was stored, among the others."""
        self.head_position = head_position
        self.first_id = head.id if head else None  # changes with every summary or reset
        self.last_id = self.first_id
        self.digest = ""  # of all that decides the messages, and so the same in a fork
        self.edited: list[Message] = []  # as a hook last had them sent
        self.weight = 0  # about the bytes that it holds
        self._position = 0
        self._media: dict[str, Media] = {}
        # Only the last response can still get results. What comes before it is closed.
        self._closed: list[Exchange] = []
        self._closed_messages: list[Message] = []
        self._closed_characters = 0
        self._open: list[Exchange] = []
        if head is not None:
            self._count_in(head)
            if message := message_of(head):
                self._open.append(Exchange(head.id, head.kind, -1, message))
        self._openings = len(self._open)

    def __copy__(self) -> "ActiveTranscript":
        twin = ActiveTranscript()
        vars(twin).update({name: copy(value) for name, value in vars(self).items()})
        twin._open = [evolve(each, results=dict(each.results)) for each in self._open]
        return twin

    def take(self, entry: Entry) -> None:
        """Add the next entry that has no head."""
        position, self._position = self._position, self._position + 1
        self.first_id = self.first_id or entry.id
        if position >= self.head_position:
            self.last_id = entry.id
        try:
            if self._apply(entry, position):
                self._count_in(entry)
        except _MALFORMED:
            return  # anyone may append an entry, and a bad one must not end the conversation

    def _apply(self, entry: Entry, position: int) -> bool:
        if entry.kind == "tool_result":
            return self._take_result(entry.data, position)
        if entry.kind == "media" and (media := media_in_json(entry.data)):
            self._media[entry.id] = media
        elif entry.kind == "media_refused":
            self.drop_media(entry.data["which"], entry.data["reason"])
        elif entry.kind == "edited_request" and position >= self.head_position:
            self.edited = apply_edits(entry.data["edits"], self.messages(), self.edited)
        elif message := message_of(entry):
            if isinstance(message, AssistantMessage):
                self._close(self._open)
                self._open = []
            self._open.append(Exchange(entry.id, entry.kind, position, message))
        else:
            return False
        return True

    def _take_result(self, data: Json, position: int) -> bool:
        if not self._open or (index := self._open[0].index_for(data)) is None:
            return False
        response, output = self._open[0], as_text(data.get("output", ""))
        if "arguments" in data:
            changed = as_text(data["arguments"])
            output = f"[Before this call ran, its arguments were changed to {changed}]\n{output}"
        media = [self._media.pop(id) for id in data.get("media", ()) if id in self._media]
        result = result_of(response.calls[index], output, data.get("error"))
        response.results[index] = evolve(result, media=tuple(media))
        response.last_result_position = position
        return True

    def _close(self, exchanges: list[Exchange]) -> None:
        messages = _messages(exchanges)
        self._closed += exchanges
        self._closed_messages += messages
        self._closed_characters += count_characters(messages)

    def _count_in(self, entry: Entry) -> None:
        text = json.dumps([entry.kind, entry.data])
        self.digest, self.weight = self._followed_by(text), self.weight + len(text)

    def digest_with(self, kind: str, data: Json) -> str:
        """What its digest will be once it has taken this entry."""
        return self._followed_by(json.dumps([kind, data]))

    def _followed_by(self, text: str) -> str:
        return hashlib.sha256((self.digest + text).encode()).hexdigest()[:32]

    def drop_media(self, which: WhichMedia, why: str) -> None:
        self._open = [exchange.without_media(why) for exchange in self._open]
        if which == "all":
            closed = [exchange.without_media(why) for exchange in self._closed]
            self._closed, self._closed_messages, self._closed_characters = [], [], 0
            self._close(closed)

    @property
    def exchanges(self) -> list[Exchange]:
        """Those that a summary may replace or keep: all but that of the head."""
        return [*self._closed, *self._open][self._openings :]

    def newest_first(self) -> Iterator[Exchange]:
        yield from reversed(self._open)
        yield from reversed(self._closed)

    def messages(self, end: int | None = None) -> list[Message]:
        """All of them, or those before this index of `exchanges`."""
        if end is None:
            return self._closed_messages + _messages(self._open)
        return _messages([*self._closed, *self._open][: end + self._openings])

    @property
    def characters(self) -> int:
        return self._closed_characters + count_characters(_messages(self._open))

    @property
    def awaits_reply(self) -> bool:
        messages = _messages(self._open)
        return bool(messages) and not isinstance(messages[-1], AssistantMessage)


def _messages(exchanges: Sequence[Exchange]) -> list[Message]:
    return [message for exchange in exchanges for message in exchange.messages()]


def _without_media(message: M, why: str) -> M:
    plain: Message = message
    if isinstance(plain, UserMessage) and plain.media:
        plain = UserMessage(text=f"{plain.text}\n{left_out(plain.media, why)}".lstrip())
    elif isinstance(plain, ToolResult) and plain.media:
        output = f"{plain.output}\n{left_out(plain.media, why)}".lstrip()
        plain = evolve(plain, output=output, media=())
    return plain  # type: ignore[return-value]


def result_of(call: ToolCall, output: str, error: str | None = None) -> ToolResult:
    return ToolResult(call_id=call.id, name=call.name, output=output, error=error)


def input_message(content: Json) -> UserMessage:
    parts, media = split_media(content, media_in_json)
    text = "\n".join(map(as_text, parts))
    return UserMessage(text=text or ("" if media else '""'), media=tuple(media))


def message_of(entry: Entry) -> UserMessage | AssistantMessage | None:
    """None for what a model is not sent. Providers reject a message that is empty."""
    if entry.kind == "input":
        return input_message(entry.data)
    if entry.kind == "assistant":
        try:
            response = response_from_json(entry.data)
        except _MALFORMED:
            return None
        usable = response.stop not in ("aborted", "error")
        return response if usable and (response.text or response.tool_calls) else None
    if entry.kind == "undone":
        return UserMessage(text=_UNDONE_PREFACE + as_text(entry.data))
    if entry.kind in ("note", "summary", "reset"):
        content = entry.data.get("text") if isinstance(entry.data, dict) else entry.data
        preface = _SUMMARY_PREFACE if entry.kind == "summary" else ""
        return UserMessage(text=preface + as_text(content)) if content else None
    return None
