"""An agent's run that ended badly is undone, retried or proceeded with."""

import pytest

from perdure import Refused, durable
from perdure.agent import Agent, ModelError, ScriptedModel, ToolContext, tool
from tests.agent.helpers import call, calling, entries, say, texts
from tests.recovery.bank import Bank
from tests.tasks.helpers import ending, result


async def test_a_retry_has_a_called_agent_go_on_from_its_transcript(open_worker):
    refunds = []

    @tool()
    def refund() -> str:
        refunds.append(1)
        return "refunded"

    model = ScriptedModel([calling(call("refund")), *[ModelError("down")] * 2, "Done."])
    agent = Agent("bot", model=model, tools=[refund])

    @durable("ticket")
    async def ticket(ctx, question):
        return await ctx.call(agent, [question])

    handle = await (await open_worker(ticket, agent)).start(ticket, "hi")
    for _ in range(2):
        assert await ending(handle) == "failed"
        await handle.retry()
    assert (await result(handle), refunds) == ("Done.", [1])
    assert texts(model.requests[-1]) == ["hi", "", "refunded"]


async def test_a_started_agent_and_its_fork_are_pointed_to_proceed(open_worker):
    agent = Agent("bot", model=ScriptedModel([*[ModelError("down")] * 2, "Done."]))
    harness = await open_worker(agent)
    await ending(run := await harness.start(agent, ["hi"]))
    for handle in (run, await run.fork(before="bot.request")):
        assert await ending(handle) == "failed"
        with pytest.raises(Refused, match="proceed"):
            await handle.retry()
    chat = await harness.conversation(id=(await run.info()).conversation_id)
    assert (await (await chat.proceed()).wait(30)).answer.data["text"] == "Done."


async def test_the_model_is_told_that_what_its_tool_did_was_undone(open_worker):
    bank = Bank()

    @tool()
    async def buy(context: ToolContext) -> str:
        return await context.call(bank.charge, "visa")

    model = ScriptedModel([calling(call("buy")), ModelError("down"), "I will buy it again."])
    agent = Agent("bot", model=model, tools=[buy])
    chat = await (await open_worker(agent, bank.charge)).conversation(responder=agent)
    assert ((await say(chat, "hi")).reason, bank.refunded) == ("model_error", ["visa"])
    (undone,) = await entries(chat, "undone")
    assert undone.data == [{"name": "charge", "undo": "done"}]
    await (await chat.proceed()).wait(30)
    *_, receipt, told = texts(model.requests[-1])
    assert (receipt, "taken back" in told, "charge" in told) == ("receipt of visa", True, True)
