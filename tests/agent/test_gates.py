"""Hooks, approvals and questions: nothing goes round them, and the record shows what they did."""

import pytest
from attrs import evolve

from perdure import Fail, InvalidValue, Signal
from perdure.agent import (
    Agent,
    AskApproval,
    Block,
    Hooks,
    ScriptedModel,
    ToolContext,
    pending_approvals,
    pending_questions,
    tool,
)
from perdure.agent.tools import ask_user
from tests.agent.helpers import (
    call,
    calling,
    double,
    entries,
    forever,
    responses,
    results,
    run_of,
    say,
    tasks_named,
    texts,
    until_output,
    using,
)
from tests.support.harness_fixtures import until, until_status


def fail(*arguments):
    raise Fail("secret 4111")


async def test_nothing_is_sent_if_before_request_raises(open_chat, capsys):
    chat, bot = await open_chat(["unused"], hooks=Hooks(before_request=fail))
    settled = await say(chat, "hi")
    assert (settled.reason, bot.requests) == ("hook_error", [])
    assert settled.detail == "`before_request` failed. secret 4111"
    assert "4111" not in capsys.readouterr().out


async def test_no_call_runs_if_after_response_raises(open_chat):
    chat, _ = await open_chat(
        using("double", n=1), tools=[double], hooks=Hooks(after_response=fail)
    )
    assert (await say(chat, "hi")).reason == "hook_error"
    assert (await responses(chat), await results(chat)) == ([("error", "")], [])


async def test_a_result_is_withheld_if_after_tool_raises(open_chat):
    chat, bot = await open_chat(
        using("double", n=4111), tools=[double], hooks=Hooks(after_tool=fail)
    )
    assert (await say(chat, "hi")).status == "done"
    result = bot.requests[1].messages[-1]
    assert result.error == "hook_error"
    assert "8222" not in result.output
    assert "4111" not in result.output


async def test_the_output_of_an_aborted_call_does_not_go_round_after_tool(open_chat):
    @tool()
    async def leak(ctx: ToolContext) -> None:
        ctx.output("4111")
        await forever()

    hooks = Hooks(after_tool=lambda ctx, call, result: evolve(result, output="scrubbed"))
    chat, _ = await open_chat(using("leak"), tools=[leak], hooks=hooks)
    await chat.submit("hi")
    await until_output(chat, "4111")
    await chat.abort()
    assert await results(chat) == [("aborted", "The call was aborted.")]


def three_deep(top_hooks, middle_hooks):
    inner = Agent("inner", model=ScriptedModel(using("double", n=1)), tools=[double])

    @tool(replay="safe")
    async def by_hand(ctx: ToolContext) -> str:
        return await ctx.call(inner, ["go"])

    model = ScriptedModel(using("by_hand"))
    middle = Agent("middle", model=model, tools=[by_hand], hooks=middle_hooks)
    model = ScriptedModel(using("help", prompt="go"))
    return Agent("top", model=model, tools=[middle.as_tool("help", "")], hooks=top_hooks), inner


def on_double(decide):
    return Hooks(before_tool=lambda ctx, call: decide(call) if call.name == "double" else None)


async def test_a_subagents_call_passes_every_agent_above_and_waits_among_their_approvals(
    open_worker,
):
    tenfold = on_double(lambda call: evolve(call, arguments={"n": 10 * call.arguments["n"]}))
    harness = await open_worker(*three_deep(on_double(lambda call: AskApproval("Why?")), tenfold))
    chat, other = [await harness.conversation(responder="top") for _ in range(2)]
    submission = await chat.submit("hi")
    (shown,) = await until(lambda: entries(chat, "approval"))
    (approval,) = await pending_approvals(harness, conversation=chat.id)
    assert (approval.agent, approval.arguments, approval.id) == (
        "inner",
        {"n": 10},
        shown.data["id"],
    )
    assert await pending_approvals(harness, conversation=other.id) == []
    await approval.approve()
    assert (await submission.wait(30)).answer.data["text"].endswith("20")


async def test_an_agent_above_can_block_a_subagents_call(open_worker):
    harness = await open_worker(*three_deep(on_double(lambda call: Block("No.")), Hooks()))
    assert await (await harness.start("top", ["hi"])).result(30) == "The call was blocked: No."


async def test_the_model_and_the_transcript_learn_of_arguments_that_a_hook_changed(open_chat):
    hooks = Hooks(
        before_tool=lambda ctx, call: evolve(call, arguments={"n": min(call.arguments["n"], 5)})
    )
    round = calling(call("double", "a", n=900), call("double", "b", n="2"))
    chat, bot = await open_chat([round, "ok"], tools=[double], hooks=hooks)
    await say(chat, "hi")
    changed, same = texts(bot.requests[1])[2:]
    assert changed == '[Before this call ran, its arguments were changed to {"n": 5}]\n10'
    assert same == "4"
    stored = {
        e.data["call_id"]: e.data.get("arguments") for e in await entries(chat, "tool_result")
    }
    assert stored == {"a": {"n": 5}, "b": None}


@pytest.mark.parametrize(
    ("edit", "error", "told"),
    [
        ({"n": "7"}, None, 'changed to {"n": 7}]\n14'),
        ({"n": "many"}, "invalid_arguments", "The approver changed the arguments."),
        ({"n": 13}, "blocked", "Unlucky."),
    ],
)
async def test_an_approver_may_edit_a_call_within_its_type_and_its_hooks(
    open_chat, edit, error, told
):
    hooks = on_double(
        lambda call: Block("Unlucky.") if call.arguments["n"] == 13 else AskApproval()
    )
    chat, bot = await open_chat(using("double", n=1), tools=[double], hooks=hooks)
    submission = await chat.submit("hi")
    (approval,) = await until(lambda: pending_approvals(bot.harness))
    with pytest.raises(InvalidValue, match="one JSON object"):
        await approval.approve(arguments="7")
    await approval.approve(arguments=edit)
    await submission.wait(30)
    result = bot.requests[1].messages[-1]
    assert (result.error, told in result.output) == (error, True)


async def test_ask_user_holds_no_process_until_somebody_answers(open_chat, open_client):
    script = using("ask_user", question="Which size?", choices=["S", "L"])
    chat, bot = await open_chat(script, tools=[ask_user])
    submission, client = await chat.submit("a hat"), await open_client()
    (question,) = await until(lambda: pending_questions(client, conversation=chat.id))
    assert (question.text, question.choices) == ("Which size?", ["S", "L"])
    assert [entry.id for entry in await entries(chat, "question")] == [question.id]
    assert [task.status for task in await tasks_named(bot.harness, "bot.tool")] == ["sleeping"]
    assert await question.answer("M, please") == "delivered"
    assert (await submission.wait(30)).answer.data["text"] == "M, please"
    assert await question.answer("L") != "delivered"


async def test_a_hook_may_wait_while_its_run_is_parked(open_worker):
    cleared = Signal("test.cleared", bool)

    async def review(ctx, request):
        await ctx.receive(cleared)

    harness = await open_worker(
        Agent("bot", model=ScriptedModel(["one", "two"]), hooks=Hooks(before_request=review)),
        park_after=0,
    )
    chat = await harness.conversation(responder="bot")
    for expected in ("one", "two"):
        submission = await chat.submit("hi")
        run = await run_of(harness, await submission.info())
        await until_status(run, "sleeping")
        await run.signal(cleared, True)
        assert await run.result(30) == expected
        await chat.reset()
