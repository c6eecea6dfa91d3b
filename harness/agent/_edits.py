"""The messages that a hook had sent, stored by what they share with messages that are known.

    edit = ["transcript", start, end]    these of the transcript's messages
         | ["edited", start, end]        these of the last edited request's
         | {"user" | "assistant" | "tool_result": FIELDS}

So a hook that scrubs every message stores each once, and not once in every turn.
"""

from collections.abc import Hashable, Sequence

from attrs import asdict

from perdure import Json
from perdure.agent._media import media_in_json, media_to_json
from perdure.agent._model import (
    AssistantMessage,
    Message,
    ToolResult,
    UserMessage,
    response_from_json,
    response_to_json,
)


def find_edits(
    sent: Sequence[Message], transcript: Sequence[Message], edited: Sequence[Message]
) -> list[Json]:
    known = {"edited": edited, "transcript": transcript}
    places: dict[Hashable, list[tuple[str, int]]] = {}
    for source, messages in known.items():
        for index, message in enumerate(messages):
            places.setdefault(_gist(message), []).append((source, index))
    edits: list[Json] = []
    done = 0
    while done < len(sent):
        best: Json = message_to_json(sent[done])
        longest = 0
        for source, start in places.get(_gist(sent[done]), ()):
            length = _shared(sent, done, known[source], start)
            if length > longest:
                best, longest = [source, start, start + length], length
            if start + length == len(known[source]):
                break  # no later place in a long run of equal messages can do better
        edits.append(best)
        done += longest or 1
    return edits


def apply_edits(
    edits: Sequence[Json], transcript: Sequence[Message], edited: Sequence[Message]
) -> list[Message]:
    known, sent = {"edited": edited, "transcript": transcript}, list[Message]()
    for edit in edits:
        sent += known[edit[0]][edit[1] : edit[2]] if isinstance(edit, list) else [_message(edit)]
    return sent


def _gist(message: Message) -> Hashable:
    if isinstance(message, ToolResult):
        return message.call_id, message.output
    calls = message.tool_calls if isinstance(message, AssistantMessage) else ()
    return message.text, *(call.id for call in calls)


def _shared(a: Sequence[Message], at: int, b: Sequence[Message], start: int) -> int:
    most = min(len(a) - at, len(b) - start)
    return next((n for n in range(most) if a[at + n] != b[start + n]), most)


def message_to_json(message: Message) -> Json:
    if isinstance(message, AssistantMessage):
        return {"assistant": response_to_json(message)}
    fields = {**asdict(message, recurse=False), "media": list(map(media_to_json, message.media))}
    return {"user" if isinstance(message, UserMessage) else "tool_result": fields}


def _message(data: Json) -> Message:
    ((role, fields),) = data.items()
    if role == "assistant":
        return response_from_json(fields)
    fields = {**fields, "media": tuple(filter(None, map(media_in_json, fields["media"])))}
    return UserMessage(**fields) if role == "user" else ToolResult(**fields)
