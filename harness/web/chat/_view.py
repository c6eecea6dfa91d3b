"""What a browser may see of a transcript, as pydantic-ai's messages.

It sees inputs, responses, calls and results. It sees no note, summary or instruction, and of an
error only the code.
"""

from contextlib import suppress

from attrs import Factory, define
from pydantic_ai import ModelMessage, ModelRequest, ModelResponse
from pydantic_ai.messages import TextPart, ToolCallPart, ToolReturnPart, UserPromptPart

from perdure.agent._model import AssistantMessage, UserMessage
from perdure.agent._provider_messages import content_of
from perdure.agent._transcript import message_of
from perdure.docs_store.entries import Entry


@define
class Turn:
    """An input, and all that has come in reply."""

    id: str  # of the input's entry
    input: ModelRequest
    reply: list[ModelMessage] = Factory(list)

    @property
    def reply_id(self) -> str:
        return f"{self.id}-reply"


class View:
    """A call's id here is made of its entry's. A model may use its own again, and an old decision
    in a browser's history would then pass for one about the new call."""

    def __init__(self) -> None:
        self.turns: list[Turn] = []
        self.asked: dict[str, ToolCallPart] = {}  # by the id of an approval or a question
        self._open: dict[int, tuple[str, ToolCallPart]] = {}  # by index, with the model's id

    def take(self, entry: Entry) -> list[ModelMessage]:
        """Returns what the entry adds to the reply."""
        added: list[ModelMessage] = []
        message = message_of(entry)
        if entry.kind == "input" and isinstance(message, UserMessage):
            prompt = UserPromptPart(content_of(message.text, "", message.media))
            self.turns.append(Turn(entry.id, ModelRequest([prompt])))
        elif isinstance(message, AssistantMessage):
            added = [*self.close(set(self.asked)), self._response(entry.id, message)]
        else:
            with suppress(TypeError, LookupError):  # anyone may append an entry
                if entry.kind == "tool_result":
                    added = [self._result(entry)]
                elif entry.kind in ("approval", "question"):
                    added = self._ask(entry)
        if self.turns:
            self.turns[-1].reply += added
        return added

    def _response(self, entry_id: str, message: AssistantMessage) -> ModelResponse:
        self._open = {
            index: (call.id, ToolCallPart(call.name, call.arguments, f"{entry_id}-{index}"))
            for index, call in enumerate(message.tool_calls)
        }
        texts = [TextPart(message.text)] if message.text else []
        return ModelResponse([*texts, *(part for _, part in self._open.values())])

    def _result(self, entry: Entry) -> ModelRequest:
        error, output = entry.data["error"], entry.data["output"]
        _, call = self._open.pop(entry.data["index"])
        was_asked = [id for id, part in self.asked.items() if part is call]
        for id in was_asked:
            del self.asked[id]
        part = ToolReturnPart(call.tool_name, error or output, call.tool_call_id)
        if error:
            part.outcome = "denied" if was_asked and error == "blocked" else "failed"
        return ModelRequest([part])

    def _ask(self, entry: Entry) -> list[ModelMessage]:
        """A subagent's call, or one with other arguments, is shown as a call of its own."""
        data = entry.data
        if entry.kind == "approval":
            name, arguments = data["name"], data["arguments"]
        else:
            name = "ask_user"
            arguments = {key: data[key] for key in ("question", "choices") if key in data}
        id = data.get("id", entry.id)
        for call_id, call in self._open.values() if id == entry.id else ():
            is_free = all(call is not part for part in self.asked.values())
            if is_free and (call_id, call.args) == (data["call_id"], arguments):
                self.asked[id] = call
                return []
        self.asked[id] = ToolCallPart(name, arguments, id)
        return [ModelResponse([self.asked[id]])]

    def close(self, decided: set[str]) -> list[ModelMessage]:
        """End those calls among these that stand only for an approval or a question."""
        calls = [self.asked.pop(id) for id in sorted(decided) if self.asked[id].tool_call_id == id]
        parts = [ToolReturnPart(each.tool_name, "Decided.", each.tool_call_id) for each in calls]
        return [ModelRequest(parts)] if parts else []
