"""Toolsets of pydantic-ai, and a real MCP server over stdio and over HTTP."""

import asyncio
import os
import signal
from contextlib import AsyncExitStack, suppress

import pytest
from attrs import evolve
from pydantic_ai import FunctionToolset, ModelRetry

from perdure import DefinitionError
from perdure.agent import (
    Agent,
    AskApproval,
    Hooks,
    Media,
    ScriptedModel,
    _toolsets,
    pending_approvals,
)
from tests.agent.helpers import call, calling, results, run_of, say, using
from tests.agent.mcp_agents import agent_with, reply, toolset_at
from tests.support.addresses import LOOPBACK, free_port
from tests.support.harness_fixtures import until
from tests.support.processes import python_process, worker_process

pytestmark = pytest.mark.slow


class Server:
    """Over stdio the toolset starts its process, and over HTTP `start` does."""

    def __init__(self, stack, calls, port):
        self._stack, self.calls, self.port = stack, calls, port
        calls.touch()

    def toolset(self):
        return toolset_at(self.calls, self.port)

    async def start(self):
        async def listens():
            with suppress(OSError):
                (await asyncio.open_connection(LOOPBACK, int(self.port)))[1].close()
                return True

        if self.port != "stdio":
            program = python_process("-m", "tests.agent.mcp_server", str(self.calls), self.port)
            await self._stack.enter_async_context(program)
            await until(listens, 60)

    def pids(self, tool):
        """Of the process that served each call of it."""
        lines = map(str.split, self.calls.read_text().splitlines())
        return [int(pid) for name, pid in lines if name == tool]

    async def until_called(self, tool):
        async def called():
            return self.pids(tool)

        return (await until(called, 60))[-1]


async def until_gone(pid):
    async def gone():
        try:
            os.kill(pid, 0)
        except ProcessLookupError:
            return True

    await until(gone)


@pytest.fixture
async def make_server(tmp_path):
    async with AsyncExitStack() as stack:
        yield lambda over: Server(
            stack, tmp_path / "calls", str(free_port()) if over == "http" else over
        )


@pytest.fixture(params=["stdio", "http"])
async def server(request, make_server):
    server = make_server(request.param)
    await server.start()
    return server


async def test_a_servers_calls_are_unsafe_tasks_that_pass_hooks_over_one_connection(
    server, harness_on_schema
):
    def before_tool(ctx, call):
        return AskApproval(arguments={"cents": 3}) if call.name == "refund" else None

    model = ScriptedModel(reply)
    agent = Agent(
        "bot", model=model, toolsets=[server.toolset()], hooks=Hooks(before_tool=before_tool)
    )
    async with harness_on_schema(agent) as harness:
        await harness.resume()
        chat = await harness.conversation(responder=agent)
        for _ in range(2):
            submission = await chat.submit("refund")
            (approval,) = await until(lambda: pending_approvals(harness), 60)
            await approval.approve()
            settled = await submission.wait(30)
        assert await results(chat) == [(None, "refunded 3")] * 2
        calls = (await (await run_of(harness, settled)).inspect()).calls
        assert [each.effects for each in calls] == [False, True, False]
        await say(chat, "shop_photo")
        assert model.requests[-1].messages[-1].media == (
            Media(media_type="image/png", data=b"\x89PNG"),
        )
    first, second = server.pids("refund")
    assert first == second
    if server.port == "stdio":
        await until_gone(first)


async def test_a_killed_worker_does_not_repeat_a_call(
    server, open_client, database_url, schema, monkeypatch
):
    monkeypatch.setenv("MCP_CALLS", str(server.calls))
    monkeypatch.setenv("MCP_PORT", server.port)
    harness = await open_client(agent_with(server.toolset()))
    chat = await harness.conversation(responder="bot")
    async with worker_process("tests.agent.mcp_agents:DOOMED", database_url, schema):
        submission = await chat.submit("stall")
        await server.until_called("stall")
    await harness.resume()
    assert (await submission.wait(60)).status == "done"
    await say(chat, "refund")
    assert [error for error, _ in await results(chat)] == ["interrupted", None]
    assert len(server.pids("stall")) == 1


@pytest.mark.parametrize("during", ["stall", "refund"])
async def test_a_killed_server_fails_at_most_its_call_and_is_connected_to_again(
    server, open_worker, during
):
    chat = await (await open_worker(agent_with(server.toolset()))).conversation(responder="bot")
    submission = await chat.submit(during)
    pid = await server.until_called(during)
    if during == "refund":
        await submission.wait(30)
    os.kill(pid, signal.SIGKILL)
    await until_gone(pid)
    assert (await submission.wait(60)).status == "done"
    await server.start()
    await say(chat, "refund")
    first, second = await results(chat)
    assert second == (None, "refunded 5")
    if during == "stall":
        assert (first[0], "may have had effects" in first[1]) == ("tool_error", True)


async def test_a_call_that_hangs_times_out_and_a_change_of_tools_is_followed(server, open_worker):
    def hurry_stall(ctx, tools):
        for each in tools:
            each.timeout = 0.5 if each.name == "stall" else None
        return tools

    agent = agent_with(server.toolset().prepared(hurry_stall))
    chat = await (await open_worker(agent)).conversation(responder=agent)
    for name in ("stall", "upgrade", "refund", "credit"):
        await say(chat, name)
    assert [error for error, _ in await results(chat)] == [
        "timeout",
        None,
        "tool_unavailable",
        None,
    ]


async def test_a_server_that_is_down_or_frozen_is_named_and_the_run_goes_on(
    make_server, open_worker, monkeypatch
):
    server, model = make_server("http"), ScriptedModel(reply)
    agent = Agent("bot", model=model, toolsets=[server.toolset()])
    chat = await (await open_worker(agent)).conversation(responder=agent)
    assert (await say(chat, "refund")).status == "done"
    assert "cannot be reached now" in model.requests[0].instructions

    await server.start()
    await say(chat, "refund")
    pid = await server.until_called("refund")
    os.kill(pid, signal.SIGSTOP)
    with monkeypatch.context() as patch:
        patch.setattr(_toolsets, "SECONDS_TO_LIST", 0.2)
        await (await chat.submit("refund")).wait(90)
    os.kill(pid, signal.SIGCONT)
    await say(chat, "refund")
    down, up, frozen, thawed = await results(chat)
    assert (down[0], "cannot be reached" in down[1]) == ("tool_unavailable", True)
    assert (frozen[0], "TimeoutError" in frozen[1]) == ("tool_unavailable", True)
    assert up == thawed == (None, "refunded 5")


def halve(n: int) -> int:
    if n % 2:
        raise ModelRetry("Give an even number.")
    return n // 2


async def test_a_toolset_of_functions_validates_and_may_be_declared_safe(open_chat):
    round = calling(*(call("math_halve", str(n), n=n) for n in ("4", 3, "many")))
    toolset = FunctionToolset([halve]).prefixed("math").with_metadata(replay="safe")
    chat, bot = await open_chat([round, "ok"], toolsets=[toolset])
    run = await run_of(bot.harness, await say(chat, "hi"))
    halved, odd, invalid = bot.requests[1].messages[2:]
    assert (halved.output, odd.output) == ("2", "Give an even number.")
    assert invalid == evolve(invalid, error="invalid_arguments")
    assert not any(each.effects for each in (await run.inspect()).calls)


@pytest.mark.parametrize(
    "toolset",
    [
        FunctionToolset([halve], requires_approval=True),
        FunctionToolset([halve]).approval_required(),
    ],
)
async def test_a_toolsets_own_demand_for_approval_is_kept(open_chat, toolset):
    chat, bot = await open_chat(using("halve", n=4), toolsets=[toolset])
    submission = await chat.submit("hi")
    (approval,) = await until(lambda: pending_approvals(bot.harness))
    await approval.approve()
    assert (await submission.wait(30)).answer.data["text"] == "2"


def test_what_is_no_toolset_is_refused():
    with pytest.raises(DefinitionError, match="MCPToolset"):
        agent_with("http://localhost/mcp")
