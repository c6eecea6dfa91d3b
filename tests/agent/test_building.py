"""Typed answers, instructions that are functions, reasoning, and tools from a schema."""

import asyncio
from datetime import date

import pytest
from pydantic import BaseModel, Field

from perdure import Context, DefinitionError, Doc, Retry, durable
from perdure.agent import Agent, ScriptedModel, Tool, ToolContext, tool
from tests.agent.helpers import call, calling, entries, results, run_of, say, texts, using


class Verdict(BaseModel):
    cents: int = Field(ge=0)
    due: date


FITS = '{"cents": 5, "due": "2030-01-02"}'
VERDICT = Verdict(cents=5, due=date(2030, 1, 2))


async def test_the_model_is_asked_again_until_its_answer_fits(open_chat):
    replies = ["Five cents.", FITS.replace("5", "-5"), f"```json\n{FITS}\n```"]
    chat, bot = await open_chat(replies, output_type=Verdict)
    settled = await say(chat, "hi")
    assert settled.answer.data["output"] == {"cents": 5, "due": "2030-01-02"}
    assert await (await run_of(bot.harness, settled)).result() == VERDICT
    assert bot.requests[0].output_schema["required"] == ["cents", "due"]
    assert "cents: Input should be greater than or equal to 0" in texts(bot.requests[2])[-1]


async def test_an_answer_that_never_fits_ends_the_run_and_not_the_conversation(open_chat):
    chat, _ = await open_chat(["a", "b", FITS], output_type=Verdict, retry=Retry(2))
    settled = await say(chat, "hi")
    assert (settled.reason, "Invalid JSON" in settled.detail) == ("invalid_output", True)
    assert (await say(chat, "please")).status == "done"


async def test_a_typed_answer_reaches_a_caller_and_a_parent(open_worker):
    def agent(name, reply, output_type):
        return Agent(name, model=ScriptedModel(lambda *_: reply), output_type=output_type)

    judge, lister = agent("judge", FITS, Verdict), agent("lister", '{"response": [1]}', list[int])
    model = ScriptedModel(using("judge", prompt="?"))
    parent = Agent("parent", model=model, tools=[judge.as_tool("judge", "")])

    @durable("test.consult")
    async def consult(ctx: Context, _: None) -> tuple[Verdict, list[int]]:
        return await ctx.call(judge, ["?"]), await ctx.call(lister, ["?"])

    harness = await open_worker(consult, parent, lister)
    assert await (await harness.start(consult, None)).result(30) == (VERDICT, [1])
    assert await (await harness.start(parent, ["?"])).result(30) == FITS.replace(" ", "")


def test_an_output_type_needs_a_schema():
    with pytest.raises(DefinitionError, match="output_type"):
        Agent("bot", model=ScriptedModel([]), output_type=asyncio.Lock)


async def test_instructions_may_be_a_function_of_the_context(open_chat):
    names = Doc("test.names", list[str], initial=list)

    async def instructions(ctx):
        return f"You help {(await ctx.read(names))[0]}."

    chat, bot = await open_chat(["ok"], instructions=instructions)
    assert (await say(chat, "hi")).reason == "hook_error"
    async with chat.commit() as tx:
        (await tx.doc(names)).append("Ada")
    await say(chat, "hi")
    assert [request.instructions for request in bot.requests] == ["You help Ada."]


async def test_reasoning_is_streamed_apart_from_the_answer(open_chat):
    def reply(request, on_text):
        on_text.reasoning("Six times seven.")
        return "42"

    chat, _ = await open_chat(reply)
    settled, streams = await say(chat, "hi"), {}
    async with asyncio.timeout(30), chat.watch() as events:
        while "output" not in streams:
            event = await anext(events)
            if event.data.get("task_id") == settled.run_id:
                streams[event.data.get("channel", event.type)] = event.data["text"]
    assert streams == {"reasoning": "Six times seven.", "output": "42"}


async def test_a_tool_from_a_schema_gets_only_arguments_that_fit_it(open_chat):
    def add(context: ToolContext, **numbers):
        return [context.call_id, sum(numbers.values())]

    schema = {"type": "object", "additionalProperties": {"type": "integer"}, "required": ["a"]}
    adder = Tool.from_schema(add, name="add", description="Adds.", json_schema=schema)
    round = calling(call("add", "x", a=1, function=2), call("add", "y", a="1"), call("add", "z"))
    chat, bot = await open_chat([round, "ok"], tools=[adder])
    await say(chat, "hi")
    assert bot.requests[0].tools[0].parameters == schema
    assert texts(bot.requests[1])[2:] == [
        '["x",3]',
        "Invalid arguments for add:\n- a: '1' is not of type 'integer'",
        "Invalid arguments for add:\n- arguments: 'a' is a required property",
    ]


@pytest.mark.parametrize("schema", [{"type": "string"}, {"type": "object", "required": 3}, None])
def test_a_schema_that_describes_no_arguments_is_refused(schema):
    with pytest.raises(DefinitionError, match="schema of tool add"):
        Tool.from_schema(print, name="add", description="", json_schema=schema)


@pytest.mark.parametrize(
    ("value", "told"), [("a\udce9", "a?"), ({"f": ["a\udce9"]}, '{"f":["a?"]}')]
)
async def test_a_result_with_a_lone_surrogate_is_a_result(open_chat, value, told):
    chat, _ = await open_chat(using("names"), tools=[tool(name="names")(lambda: value)])
    await say(chat, "hi")
    assert await results(chat) == [(None, told)]
    assert len(await entries(chat, "assistant")) == 2


async def test_instructions_see_the_labels_of_their_conversation(open_worker):
    model = ScriptedModel(["ok"])
    agent = Agent("bot", model=model, instructions=lambda ctx: f"You help {ctx.labels['tenant']}.")
    await say(
        await (await open_worker(agent)).conversation(responder=agent, labels={"tenant": "acme"}),
        "hi",
    )
    assert model.requests[0].instructions == "You help acme."
