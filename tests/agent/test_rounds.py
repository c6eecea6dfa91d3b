import asyncio
import sys
import threading

import pytest
from attrs import evolve

from perdure import Fail, Refused
from perdure.agent import (
    Agent,
    AskApproval,
    Block,
    Hooks,
    ModelError,
    ScriptedModel,
    ToolCall,
    ToolContext,
    pending_approvals,
    tool,
)
from tests.agent.helpers import (
    call,
    calling,
    double,
    entries,
    forever,
    kinds,
    results,
    say,
    tasks_named,
    texts,
    until_output,
)
from tests.support.harness_fixtures import until


@tool(sequential=True)
async def hang(ctx: ToolContext) -> None:
    ctx.output("so far")
    await forever()


async def test_the_calls_of_a_round_run_in_parallel_threads(open_chat):
    both = threading.Barrier(2, timeout=20)

    @tool()
    def meet(word: str) -> str:
        both.wait()
        return word

    round = calling(call("meet", "a", word="x"), call("meet", "b", word="y"))
    chat, bot = await open_chat([round, "ok"], tools=[meet])
    await say(chat, "hi")
    assert texts(bot.requests[1])[2:] == ["x", "y"]


async def test_calls_that_share_an_id_keep_their_own_arguments_and_results(open_chat):
    @tool()
    async def echo(word: str) -> str:
        if word == "slow":
            await until(lambda: results(chat))
        return word

    round = calling(call("echo", word="slow"), call("echo", word="quick"))
    chat, bot = await open_chat([round, "ok"], tools=[echo])
    await say(chat, "hi")
    assert await results(chat) == [(None, "quick"), (None, "slow")]
    assert texts(bot.requests[1])[2:] == ["slow", "quick"]


async def test_a_sequential_tool_makes_its_round_go_in_order(open_chat):
    @tool(sequential=True)
    async def count() -> int:
        return len(await results(chat))

    round = calling(call("double", n=5), call("count", "a"), call("count", "b"))
    chat, _ = await open_chat([round, "ok"], tools=[double, count])
    await say(chat, "hi")
    assert await results(chat) == [(None, "10"), (None, "1"), (None, "2")]


async def test_failures_become_error_results_and_the_run_goes_on(open_chat):
    @tool()
    def broken(ctx: ToolContext) -> None:
        ctx.output("so far\0")
        raise ValueError("no luck")

    malformed = ToolCall(id="text", name="double", arguments='{"n": ')
    round = calling(call("absent"), call("double", n="many"), malformed, call("broken"))
    chat, bot = await open_chat([round, "ok"], tools=[double, broken])
    assert (await say(chat, "hi")).status == "done"
    sent = bot.requests[1].messages[2:]
    assert [r.error for r in sent] == ["tool_unavailable", *["invalid_arguments"] * 2, "tool_error"]
    assert sent[-1].output == "so far\0\nValueError: no luck"


async def test_an_abort_gives_every_call_a_result_with_its_output(open_chat):
    chat, _ = await open_chat([calling(call("hang"), call("double", n=1))], tools=[hang, double])
    await chat.submit("hi")
    await until_output(chat, "so far")
    await chat.abort()
    assert await results(chat) == [
        ("aborted", "so far\nThe call was aborted."),
        ("aborted", "The call never started."),
    ]


@pytest.mark.parametrize(
    ("stored", "current"), [("unsafe", "unsafe"), ("unsafe", "safe"), ("safe", "unsafe")]
)
async def test_a_call_that_was_cut_off_reruns_only_if_both_policies_are_safe(
    harness_on_schema, open_worker, stored, current
):
    def agent(reply, policy, function):
        tools = [tool(name="hang", replay=policy)(function)]
        return Agent("bot", model=ScriptedModel([reply]), tools=tools)

    async with harness_on_schema(agent(calling(call("hang")), stored, hang.function)) as first:
        await first.resume()
        chat = await first.conversation("chat", responder="bot")
        await chat.submit("hi")
        await until_output(chat, "so far")
    second = await open_worker(agent("ok", current, lambda: "ran again"))
    chat = await second.conversation("chat")
    await chat.wait_idle(30)
    ((error, output),) = await results(chat)
    assert (error, output.splitlines()[0]) == ("interrupted", "so far")


@pytest.mark.parametrize(
    ("keep", "kept", "dropped"), [("head", "0", "2999"), ("tail", "2999", "0")]
)
async def test_a_long_result_is_capped(open_chat, keep, kept, dropped):
    @tool(keep=keep)
    def numbers() -> str:
        return "\n".join(map(str, range(3000)))

    chat, bot = await open_chat([calling(call("numbers")), "ok"], tools=[numbers])
    await say(chat, "hi")
    output = texts(bot.requests[1])[-1]
    assert kept in output.splitlines()
    assert dropped not in output.splitlines()
    assert "were dropped" in output


async def test_hooks_run_in_order_and_change_what_they_are_given(open_chat):
    seen = []

    async def before_tool(ctx, call):
        seen.append(call.arguments)
        return evolve(call, arguments={"n": "7"})

    def after_tool(ctx, call, result):
        seen.append(call.arguments)
        return evolve(result, output=result.output + "!")

    hooks = Hooks(
        before_request=lambda ctx, request: None if seen else evolve(request, instructions="once"),
        after_response=lambda ctx, response: seen.append(response.stop),
        before_tool=before_tool,
        after_tool=after_tool,
    )
    chat, bot = await open_chat([calling(call("double", n="5")), "ok"], tools=[double], hooks=hooks)
    await say(chat, "hi")
    assert seen == ["tool_use", {"n": 5}, {"n": 7}, "stop"]
    assert await results(chat) == [(None, "14!")]
    assert [request.instructions for request in bot.requests] == ["once", ""]


async def test_a_before_tool_that_raises_or_returns_nonsense_blocks(open_chat):
    def fail(*arguments):
        raise RuntimeError("oops")

    def before_tool(ctx, call):
        return [lambda: None, lambda: Block("not now"), fail, lambda: False][call.arguments["n"]]()

    hooks = Hooks(before_tool=before_tool)
    round = calling(*(call("double", str(n), n=n) for n in range(4)))
    chat, bot = await open_chat([round, "ok"], tools=[double], hooks=hooks)
    assert (await say(chat, "hi")).status == "done"
    sent = bot.requests[1].messages[2:]
    assert [result.error for result in sent] == [None, *["blocked"] * 3]
    assert "not now" in sent[1].output


async def test_an_approval_sleeps_while_other_calls_go_on_and_binds_its_arguments(
    open_chat, open_client
):
    def before_tool(ctx, call):
        return AskApproval("too large", arguments={"n": 100}) if call.arguments["n"] > 100 else None

    round = calling(call("double", "a", n=999), call("double", "b", n=1))
    chat, _ = await open_chat([round, "ok"], tools=[double], hooks=Hooks(before_tool=before_tool))
    submission = await chat.submit("hi")
    client = await open_client()
    (approval,) = await until(lambda: pending_approvals(client, conversation=chat.id))
    assert await until(lambda: results(chat)) == [(None, "2")]
    assert (approval.tool, approval.arguments, approval.reason) == (
        "double",
        {"n": 100},
        "too large",
    )
    assert [entry.id for entry in await entries(chat, "approval")] == [approval.id]
    assert await approval.approve() == "delivered"
    assert await approval.deny() != "delivered"
    await submission.wait(30)
    assert await results(chat) == [(None, "2"), (None, "200")]


async def test_a_call_that_is_denied_or_not_approved_in_time_is_blocked(open_chat):
    hooks = Hooks(before_tool=lambda ctx, call: AskApproval(timeout=call.arguments["n"]))
    round = calling(call("double", "a", n=0), call("double", "b", n=60))
    chat, bot = await open_chat([round, "ok"], tools=[double], hooks=hooks)
    submission = await chat.submit("hi")
    await until(lambda: results(chat))
    (approval,) = await until(lambda: pending_approvals(bot.harness))
    await approval.deny("Not on a Friday.")
    await submission.wait(30)
    assert await results(chat) == [
        ("blocked", "The call was not approved in time."),
        ("blocked", "The call was denied. Not on a Friday."),
    ]


async def open_with_subagent(open_chat, replies, rounds):
    model = ScriptedModel(replies)
    research = Agent("researcher", model=model).as_tool("research", "Look something up.")
    asks = [calling(call("research", prompt="why?"))] * rounds
    return model, *await open_chat([*asks, "ok"], tools=[research])


async def test_a_subagents_answer_or_failure_is_the_result_of_its_call(open_chat):
    model, chat, bot = await open_with_subagent(open_chat, ["because", ModelError("bad key")], 2)
    await say(chat, "hi")
    assert await results(chat) == [
        (None, "because"),
        ("tool_error", "research did not answer: bad key"),
    ]
    assert list(map(texts, model.requests)) == [["why?"], ["why?"]]
    assert bot.requests[0].tools[0].description == "Look something up."


async def test_an_abort_reaches_a_subagent(open_chat):
    asked = asyncio.Event()

    async def stall(request, on_text):
        asked.set()
        await forever()

    _, chat, bot = await open_with_subagent(open_chat, stall, 1)
    await chat.submit("hi")
    await asked.wait()
    await chat.abort()
    ended = [info.outcome.status for info in await tasks_named(bot.harness, "researcher")]
    assert ended == ["aborted", "aborted"]
    assert [error for error, _ in await results(chat)] == ["aborted"]


async def test_a_fork_of_a_run_asks_before_it_repeats_a_tool_call(open_chat):
    unsafe = tool()(double.function)
    chat, bot = await open_chat([calling(call("double", n=1)), "first", "second"], tools=[unsafe])
    run = await bot.harness.task((await say(chat, "hi")).run_id)
    with pytest.raises(Refused, match="repeat_effects"):
        await run.fork(before="bot.tool:0")
    fork = await run.fork(before="bot.tool:0", repeat_effects=True)
    assert await fork.result(30) == "second"
    assert texts(bot.requests[2]) == texts(bot.requests[1])


async def test_a_reset_at_the_end_of_a_round_stops_the_run_and_repeats_no_result(open_chat):
    @tool()
    async def start_over() -> None:
        await chat.reset("handoff")

    chat, _ = await open_chat([calling(call("start_over"))], tools=[start_over])
    assert (await say(chat, "hi")).reason == "reset"
    await chat.wait_idle(30)
    assert await kinds(chat) == ["input", "assistant", "tool_result", "reset"]


async def test_a_tool_that_exits_fails_its_call_and_not_the_worker(open_chat):
    @tool()
    def plain() -> None:
        sys.exit(2)

    @tool()
    async def awaited() -> None:
        sys.exit(2)

    round = calling(call("plain"), call("awaited"))
    chat, _ = await open_chat([round, "ok"], tools=[plain, awaited])
    assert (await say(chat, "hi")).status == "done"
    assert await results(chat) == [("tool_error", "SystemExit: 2")] * 2


@pytest.mark.parametrize("keep", ["head", "tail"])
@pytest.mark.parametrize(("unit", "limit"), [("#", 50 * 1024), ("#\n", 2000)])
async def test_output_and_what_is_returned_or_raised_share_one_cap(open_chat, keep, unit, limit):
    @tool(keep=keep)
    async def flood(ctx: ToolContext, fails: bool) -> str:
        ctx.output(unit * limit)
        if fails:
            raise Fail("Out of paper.")
        return unit * limit

    round = calling(call("flood", "a", fails=False), call("flood", "b", fails=True))
    chat, bot = await open_chat([round, "ok"], tools=[flood])
    await say(chat, "hi")
    returned, raised = texts(bot.requests[1])[2:]
    assert (returned.count("#"), returned.count("were dropped")) == (limit, 2)
    assert limit - 20 < raised.count("#") < limit
    assert raised.endswith("\nOut of paper.")


async def test_a_hooks_text_is_capped_but_its_edit_keeps_the_count_of_what_was_dropped(open_chat):
    @tool()
    def flood(n: int) -> str:
        return "#" * 100_000

    def after_tool(ctx, call, result):
        return evolve(result, output=result.output + "!" * call.arguments["n"])

    hooks = Hooks(
        before_tool=lambda ctx, call: None if call.arguments["n"] else Block("#" * 100_000),
        after_tool=after_tool,
    )
    round = calling(*(call("flood", str(n), n=n) for n in (1, 100_000, 0)))
    chat, bot = await open_chat([round, "ok"], tools=[flood], hooks=hooks)
    await say(chat, "hi")
    edited, lengthened, blocked = texts(bot.requests[1])[2:]
    assert edited.endswith("48,800 bytes were dropped, of 100,000 bytes in 1 line.]!")
    assert max(len(lengthened), len(blocked)) < 52_000


async def test_a_watcher_tells_text_from_each_calls_output_by_its_task(open_chat, open_client):
    @tool()
    async def echo(ctx: ToolContext, word: str) -> None:
        ctx.output(word)

    round = calling(call("echo", "a", word="x"), call("echo", "b", word="y"), text="Well, ")
    chat, _ = await open_chat([round, "done"], tools=[echo])
    await say(chat, "hi")
    client, streams = await open_client(), {}
    async with asyncio.timeout(30), (await client.conversation(id=chat.id)).watch() as events:
        async for event in events:
            if event.type == "output":
                info = await (await client.task(event.data["task_id"])).info()
                source = info.input["id"] if info.name == "bot.tool" else info.name
                streams[source] = streams.get(source, "") + event.data["text"]
                if event.data["text"] == "done":
                    break
    assert streams == {"bot": "Well, done", "a": "x", "b": "y"}
