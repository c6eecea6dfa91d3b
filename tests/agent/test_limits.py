"""What stops a run that would go on, or spend, without end."""

from decimal import Decimal

import pytest

from perdure import DefinitionError
from perdure.agent import (
    Agent,
    AssistantMessage,
    Budget,
    ModelError,
    ModelUsage,
    ScriptedModel,
    ToolContext,
    tool,
    usage,
)
from tests.agent.helpers import (
    call,
    calling,
    double,
    entries,
    forever,
    results,
    run_of,
    say,
    until_output,
    using,
)

DEAR = ModelUsage(input_tokens=100, output_tokens=20, cost=Decimal("0.2"))


def for_ever(request, on_text):
    return calling(call("double", n=1), usage=DEAR)


@pytest.mark.slow
async def test_a_run_has_100_turns_by_default(open_chat):
    chat, bot = await open_chat(for_ever, tools=[double])
    assert (await (await chat.submit("hi")).wait(120)).reason == "turn_limit"
    assert len(bot.requests) == 100


@pytest.mark.parametrize("budget", [Budget(cost=Decimal("0.5")), Budget(tokens=300)])
async def test_a_budget_stops_a_run_before_the_request_that_would_pass_it(open_chat, budget):
    chat, bot = await open_chat(for_ever, tools=[double], budget=budget)
    settled = await say(chat, "hi")
    assert (settled.reason, len(bot.requests)) == ("budget", 2)
    assert "of its budget of" in settled.detail
    assert (await (await chat.proceed()).wait(30)).reason == "budget"
    assert len(bot.requests) == 4


async def test_a_first_request_is_priced_before_it_is_sent(open_worker):
    model = ScriptedModel([])
    model.price = lambda used: Decimal("0.01") * used.input_tokens
    harness = await open_worker(Agent("bot", model=model, budget=Budget(cost=1)))
    settled = await say(await harness.conversation(responder="bot"), "word " * 100)
    assert (settled.reason, model.requests) == ("budget", [])


@pytest.mark.parametrize(
    ("limit", "reason"),
    [({"budget": Budget(cost=Decimal("0.7"))}, "budget"), ({"max_turns": 3}, "turn_limit")],
)
async def test_a_runs_limits_count_and_stop_its_subagents(open_chat, limit, reason):
    model = ScriptedModel(for_ever, name="inner")
    helper = Agent("helper", model=model, tools=[double]).as_tool("help", "")
    chat, bot = await open_chat(
        [calling(call("help", prompt="go"), usage=DEAR)], tools=[helper], **limit
    )
    settled = await say(chat, "hi")
    assert (settled.reason, len(bot.requests), len(model.requests)) == (reason, 1, 2)
    totals = {name: used.cost for name, used in (await chat.read(usage)).items()}
    assert totals == {"scripted": Decimal("0.2"), "inner": Decimal("0.4")}
    assert (await (await run_of(bot.harness, settled)).inspect()).spent.cost == Decimal("0.6")


async def test_a_call_that_passes_its_timeout_is_an_error_with_its_output(open_chat):
    @tool(timeout=0.05)
    async def hang(ctx: ToolContext) -> None:
        ctx.output("so far")
        await forever()

    chat, _ = await open_chat(using("hang"), tools=[hang])
    assert (await say(chat, "hi")).status == "done"
    ((error, output),) = await results(chat)
    assert (error, output.splitlines()[0]) == ("timeout", "so far")


async def test_an_answer_that_was_cut_off_fails_its_caller_and_its_parents_call(open_chat):
    cut_off = ScriptedModel(
        lambda request, on_text: AssistantMessage(text="Yes, if", stop="length")
    )
    helper = Agent("helper", model=cut_off)
    chat, bot = await open_chat(using("help", prompt="?"), tools=[helper.as_tool("help", "")])
    await say(chat, "hi")
    ((error, output),) = await results(chat)
    assert (error, "cut off" in output) == ("tool_error", True)
    assert (await (await bot.harness.start(helper, ["?"])).wait(30)).status == "failed"


@pytest.mark.parametrize("reported", [None, ModelUsage(input_tokens=70, cost=Decimal("0.1"))])
async def test_an_aborted_request_counts_what_was_reported_or_an_estimate(open_chat, reported):
    async def stall(request, on_text):
        if reported:
            on_text.usage(reported)
        on_text("Once up")
        await forever()

    chat, bot = await open_chat(stall)
    submission = await chat.submit("x" * 35)
    await until_output(chat, "Once up")
    await chat.abort()
    expected = reported or ModelUsage(input_tokens=10, output_tokens=2, estimated_tokens=12)
    assert await chat.read(usage) == {"scripted": expected}
    assert ModelUsage(**(await entries(chat, "assistant"))[0].data["usage"]) == expected
    spent = (await (await run_of(bot.harness, await submission.wait())).inspect()).spent
    assert spent.input_tokens == expected.input_tokens


async def test_a_dropped_stream_is_estimated_and_a_refusal_costs_nothing(open_chat):
    def reply(request, on_text):
        if len(bot.requests) == 1:
            raise ModelError("busy", transient=True)
        on_text("Once up")
        raise ModelError("dropped")

    chat, bot = await open_chat(reply)
    await say(chat, "x" * 35)
    assert (await chat.read(usage))["scripted"].estimated_tokens == 12


@pytest.mark.parametrize(
    "define",
    [
        lambda: Budget(cost="1"),
        lambda: Budget(cost=float("nan")),
        lambda: Budget(tokens=0),
        lambda: tool(timeout=-1)(double.function),
        lambda: Agent("bot", model=ScriptedModel([]), budget=5),
    ],
)
def test_a_limit_that_makes_no_sense_is_refused_where_it_is_defined(define):
    with pytest.raises(DefinitionError, match="Give"):
        define()
