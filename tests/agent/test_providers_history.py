# ruff: noqa: F811  (parameters name the imported fixtures)
import json

import pytest
from attrs import evolve

from perdure.agent import AssistantMessage, ToolCall, ToolResult, ToolSpec, UserMessage
from tests.agent.providers import HELLO, anthropic, ask, openai, provider  # noqa: F401
from tests.support.mock_anthropic import MockAnthropic, signature_of
from tests.support.mock_openai import MockOpenAI
from tests.support.mock_provider import API_KEY, Rejection, Reply

pytestmark = pytest.mark.slow

UNSENDABLE = "a\0b\ud800c"
THOUGHT = Reply("Reading.", reasoning="I should look.", calls=[("a", "read", "{}")])


def round_of(*ids, name="read", arguments="{}", output=None, error=None):
    calls = [ToolCall(id=id, name=name, arguments=arguments) for id in ids]
    results = [
        ToolResult(
            call_id=id, name=name, output=f"result {n}" if output is None else output, error=error
        )
        for n, id in enumerate(ids)
    ]
    return [AssistantMessage(tool_calls=calls, stop="tool_use"), *results]


async def go_on_from(reply, provider):
    """What the provider is sent for `reply`, once it has been stored and its call answered."""
    stored = evolve(reply, provider_data=json.loads(json.dumps(reply.provider_data)))
    provider.will(Reply("Done."))
    await ask(provider.model, [*HELLO, stored, ToolResult(call_id="a", name="read", output="x")])
    return provider.requests[-1]["messages"][1]


AWKWARD = {
    "NUL and surrogates": [
        UserMessage(text=UNSENDABLE),
        AssistantMessage(text=UNSENDABLE),
        *round_of(UNSENDABLE, name=UNSENDABLE, arguments={UNSENDABLE: [UNSENDABLE]}),
        *round_of("a", arguments=UNSENDABLE, output=UNSENDABLE),
    ],
    "empty texts": [
        UserMessage(text=""),
        AssistantMessage(),
        UserMessage(text=" \n"),
        AssistantMessage(text="\n"),
        *round_of("a", output=""),
        *round_of("b", output=" ", error="tool_error"),
    ],
    "malformed arguments": [
        message
        for n, arguments in enumerate(['{"path": ', "", "[1]", [1], None, 5])
        for message in round_of(f"call{n}", arguments=arguments)
    ],
    "repeated ids": [*round_of("a", "a"), *round_of("a", "a")],
    "foreign ids": round_of("functions.read:0", "x" * 80, "", "é"),
    "invented names": [*round_of("a", name="multi_tool_use.parallel"), *round_of("b", name="")],
    "input after results": [*round_of("a"), UserMessage(text="Stop"), UserMessage(text="Go")],
}


@pytest.mark.parametrize("history", AWKWARD.values(), ids=AWKWARD)
async def test_an_awkward_history_is_accepted_and_sent_alike_each_time(provider, history):
    provider.will(Reply("Fine."), Reply("Fine."))
    tools = [ToolSpec(name="read", description=UNSENDABLE, parameters={"type": "object"})]

    for _ in range(2):
        reply = await ask(provider.model, [*HELLO, *history], instructions=UNSENDABLE, tools=tools)
        assert reply.text == "Fine."
    assert provider.bodies[0] == provider.bodies[1]


async def test_blank_instructions_are_not_sent(provider):
    provider.will(Reply("Fine."))
    await ask(provider.model, instructions=" ")
    assert b'"system"' not in provider.bodies[0]


async def test_calls_that_share_an_id_keep_their_own_results(openai):
    openai.will(Reply("Fine."))

    await ask(openai.model, [*HELLO, *round_of("a", "a")])

    _, response, *results = openai.requests[0]["messages"]
    assert [(result["tool_call_id"], result["content"]) for result in results] == [
        (call["id"], f"result {n}") for n, call in enumerate(response["tool_calls"])
    ]


async def test_a_longer_history_starts_with_what_was_sent_before(provider):
    provider.will(Reply("One."), Reply("Two."))
    history = [*HELLO, *round_of("a", "a")]
    tools = [ToolSpec(name=name, description="", parameters={"type": "object"}) for name in "ba"]

    for messages in (history, history + round_of("a")):
        await ask(provider.model, messages, instructions="Be brief.", tools=tools)

    first, second = provider.requests
    assert "Be brief." in json.dumps(first)
    del second["messages"][-2:]
    assert json.dumps(second) == json.dumps(first)


async def test_anthropic_gets_its_signed_reasoning_back(anthropic):
    anthropic.will(THOUGHT)
    pieces = []

    sent = await go_on_from(await ask(anthropic.model, on_text=pieces.append), anthropic)

    assert "".join(pieces) == "Reading."
    signature = signature_of("I should look.")
    assert sent["content"] == [
        {"type": "thinking", "thinking": "I should look.", "signature": signature},
        {"type": "text", "text": "Reading."},
        {"type": "tool_use", "id": "a", "name": "read", "input": {}},
    ]


async def test_a_rewritten_text_is_sent_whole_with_its_reasoning(anthropic):
    anthropic.will(THOUGHT)
    reply = evolve(await ask(anthropic.model), text="Reading the whole file.")

    thinking, text, _ = (await go_on_from(reply, anthropic))["content"]

    assert (thinking["type"], text["text"]) == ("thinking", "Reading the whole file.")


async def test_a_compatible_server_gets_its_reasoning_back(openai):
    openai.will(THOUGHT)
    sent = await go_on_from(await ask(openai.model), openai)
    assert (sent["reasoning_content"], sent["content"]) == ("I should look.", "Reading.")


async def test_another_models_reasoning_is_left_out(anthropic, openai):
    anthropic.will(THOUGHT)
    await go_on_from(await ask(anthropic.model), openai)
    assert b"I should look." not in openai.bodies[0]


USER = {"role": "user", "content": "Hello"}
CALL = {"id": "a", "type": "function", "function": {"name": "read", "arguments": "{}"}}
USE = {"type": "tool_use", "id": "a", "name": "read", "input": {}}
RESULT = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a"}]}


def said(*content, **fields):
    return {"role": "assistant", "content": list(content) or None, **fields}


@pytest.mark.parametrize(
    ("mock", "messages", "complaint"),
    [
        (MockOpenAI, [said(tool_calls=[CALL]), USER], "must be followed"),
        (MockOpenAI, [{"role": "tool", "tool_call_id": "a"}], "preceding message"),
        (MockOpenAI, [said(tool_calls=[CALL, CALL])], "Duplicate"),
        (MockOpenAI, [said(tool_calls=[{**CALL, "id": "a" * 41}])], "length"),
        (MockOpenAI, [said()], "expected a string"),
        (MockOpenAI, [{**USER, "content": "\0"}], "NUL"),
        (MockAnthropic, [{**USER, "content": "\ud800"}], "not valid JSON"),
        (MockAnthropic, [said(USE), USER, RESULT], "immediately after"),
        (MockAnthropic, [RESULT], "unexpected"),
        (MockAnthropic, [said(USE), RESULT, said(USE), RESULT], "unique"),
        (MockAnthropic, [said({**USE, "id": "a:0"})], "pattern"),
        (MockAnthropic, [{**USER, "content": " "}], "non-whitespace"),
        (MockAnthropic, [said({"type": "thinking", "thinking": "", "signature": ""})], "signature"),
    ],
)
def test_the_mocks_reject_an_invalid_history(mock, messages, complaint):
    path = "/v1/messages" if mock is MockAnthropic else "/v1/chat/completions"
    headers = {"Authorization": f"Bearer {API_KEY}", "anthropic-version": "2023-06-01"}
    body = json.dumps({"max_tokens": 1, "messages": [USER, *messages]})
    with mock() as server, pytest.raises(Rejection, match=complaint):
        server.reply_to(path, headers, body)
