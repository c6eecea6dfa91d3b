"""In a fork, an unsafe tool is not run again unasked."""

from types import SimpleNamespace

import pytest

from perdure.agent import Agent, ScriptedModel, ToolResult, pending_approvals, tool
from tests.agent.helpers import call, calling, entries, override, results, say, using
from tests.support.harness_fixtures import until


@pytest.fixture
def bank():
    bank = SimpleNamespace(refunds=[], looks=0)

    @tool()
    def refund(cents: int) -> str:
        bank.refunds.append(cents)
        return f"refund {len(bank.refunds)}"

    @tool(replay="safe")
    def look() -> int:
        bank.looks += 1
        return bank.looks

    bank.tools = [refund, look]
    return bank


def refunding(request, on_text):
    """Refunds each amount of the input, and looks once."""
    if isinstance(request.messages[-1], ToolResult):
        return "Done."
    amounts = request.messages[-1].text.split()
    refunds = [call("refund", str(n), cents=cents) for n, cents in enumerate(amounts)]
    return calling(*refunds, call("look"))


@pytest.fixture
async def refunded(open_chat, bank):
    chat, bot = await open_chat(refunding, tools=bank.tools)
    return chat, bot.harness, (await say(chat, "900")).entry_id


async def test_a_call_that_the_source_made_gets_its_result_and_a_safe_one_runs(refunded, bank):
    chat, _, asked = refunded
    fork = await chat.fork(asked)
    assert (await (await fork.proceed()).wait(30)).status == "done"
    assert (bank.refunds, bank.looks) == ([900], 2)
    source, copy = [
        next(e for e in await entries(each, "tool_result") if e.data["name"] == "refund")
        for each in (chat, fork)
    ]
    assert (copy.data["output"], copy.data["recorded"]) == ("refund 1", source.id)


async def test_a_recorded_result_serves_once_and_other_calls_await_approval(refunded, bank):
    chat, harness, asked = refunded
    fork = await chat.fork(before=asked)
    submission = await fork.submit("900 900 5")

    async def both():
        found = await pending_approvals(harness, conversation=fork.id)
        return len(found) == 2 and {each.arguments["cents"]: each for each in found}

    approvals = await until(both)
    assert (bank.refunds, "is a fork" in approvals[5].reason) == ([900], True)
    await approvals[900].deny()
    await approvals[5].approve()
    await submission.wait(30)
    assert bank.refunds == [900, 5]


async def test_a_call_from_before_the_fork_point_is_no_record_of_a_later_one(refunded, bank):
    chat, harness, _ = refunded
    fork = await chat.fork((await entries(chat))[-1].id)
    await fork.submit("900")
    assert await until(lambda: pending_approvals(harness, conversation=fork.id))
    assert bank.refunds == [900]


async def test_repeat_effects_lets_them_run(refunded, bank):
    chat, _, asked = refunded
    fork = await chat.fork(asked)
    await override(fork, repeat_effects=True)
    await (await fork.proceed()).wait(30)
    assert bank.refunds == [900, 900]


async def test_a_subagent_of_a_fork_repeats_nothing_either(open_chat, bank):
    def delegate(request, on_text):
        return using("billing", prompt=request.messages[0].text)(request, on_text)

    billing = Agent("billing", model=ScriptedModel(refunding), tools=bank.tools)
    chat, bot = await open_chat(delegate, tools=[billing.as_tool("billing", "")])
    asked = (await say(chat, "900")).entry_id

    same = await chat.fork(asked)
    await (await same.proceed()).wait(30)
    assert await results(same) == [(None, "Done.")]

    other = await chat.fork(before=asked)
    await other.submit("900 ")
    assert await until(lambda: pending_approvals(bot.harness, conversation=other.id))
    assert bank.refunds == [900]
