import pytest

from perdure import DefinitionError
from perdure.agent import (
    AssistantMessage,
    ModelError,
    ModelUsage,
    ScriptedModel,
    ToolCall,
    ToolResult,
    UserMessage,
)
from tests.agent.providers import HELLO, ask

CALLS = AssistantMessage(tool_calls=[ToolCall(id=id, name="read", arguments={}) for id in "ab"])
A, B = (ToolResult(call_id=id, name="read", output="") for id in "ab")


async def test_replies_are_given_or_raised_in_turn_until_none_is_left():
    model = ScriptedModel(["one", ModelError("busy", transient=True), CALLS])

    assert (await ask(model)).text == "one"
    with pytest.raises(ModelError, match="busy"):
        await ask(model)
    assert (await ask(model, instructions="third")).stop == "tool_use"
    with pytest.raises(ModelError, match="after its 3 replies"):
        await ask(model)
    assert [request.instructions for request in model.requests] == ["", "", "third", ""]


async def test_a_reply_is_streamed_in_pieces():
    pieces = []
    await ask(ScriptedModel([" one two\n"]), on_text=pieces.append)
    assert pieces == [" ", "one ", "two\n"]


async def test_a_plain_function_sees_the_request():
    model = ScriptedModel(lambda request, on_text: request.messages[-1].text.upper())
    assert (await ask(model)).text == "HELLO"


async def test_what_a_function_has_streamed_is_not_streamed_again():
    async def script(request, on_text):
        on_text("one two")
        return "one two"

    pieces = []
    await ask(ScriptedModel(script), on_text=pieces.append)
    assert pieces == ["one two"]


async def test_usage_is_estimated_unless_it_is_given():
    given = ModelUsage(input_tokens=99)
    model = ScriptedModel(["x" * 35, AssistantMessage(text="x", usage=given)])

    estimated = (await ask(model, [UserMessage(text="x" * 63)], instructions="x" * 7)).usage
    assert estimated == ModelUsage(input_tokens=20, output_tokens=10)
    assert (await ask(model)).usage == given


@pytest.mark.parametrize(
    "history",
    [
        [],
        [*HELLO, A],
        [*HELLO, CALLS, A],
        [*HELLO, CALLS, B, A],
        [*HELLO, CALLS, A, *HELLO, B],
        [*HELLO, AssistantMessage(text="Hal", stop="aborted"), *HELLO],
    ],
)
async def test_an_invalid_history_is_rejected_and_uses_no_reply(history):
    model = ScriptedModel(["fine"])

    with pytest.raises(ModelError, match="Invalid history"):
        await ask(model, history)
    assert (await ask(model, [*HELLO, CALLS, A, B])).text == "fine"


async def test_a_script_of_the_wrong_shape_says_so():
    with pytest.raises(DefinitionError, match="list of replies"):
        ScriptedModel("Hello")
    with pytest.raises(ModelError, match="not None"):
        await ask(ScriptedModel(lambda request, on_text: None))
