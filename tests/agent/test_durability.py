"""pydantic-ai's own agents in durable functions."""

import asyncio

import pytest
from pydantic_ai import Agent, ModelHTTPError, ModelResponse, TextPart, Tool, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.test import TestModel as AnyModel

from perdure import Context, Refused, Retry, durable
from perdure.agent.pydantic_ai import PerdureDurability
from tests.agent.helpers import identities
from tests.agent.providers import anthropic  # noqa: F401
from tests.agent.their_agent import agent, triage
from tests.support.mock_provider import Reply
from tests.support.processes import read_until, worker_process

pytestmark = pytest.mark.slow

STEPS = ["triage.request:key:0.1", "triage.tool.refund:key:0.1.0", "triage.request:key:0.2"]


@pytest.fixture
def refunds(tmp_path, monkeypatch):
    monkeypatch.setenv("REFUNDS", str(tmp_path / "refunds"))
    return lambda: (tmp_path / "refunds").read_text().split()


@pytest.fixture
def killed_at(open_client, database_url, schema, monkeypatch):
    async def killed_at(point):
        harness = await open_client(triage)
        with monkeypatch.context() as patch:
            patch.setenv("STALL_AT", point)
            async with worker_process(
                "tests.agent.their_agent:TASKS", database_url, schema
            ) as worker:
                handle = await harness.start(triage, "Refund me.")
                await read_until(worker, "stalling")
        await harness.resume()
        return harness, handle

    return killed_at


async def test_an_agent_killed_after_its_refund_resumes_and_forks_without_another(
    killed_at, refunds, monkeypatch
):
    harness, handle = await killed_at("answer")
    assert await handle.result(60) == "refunded"
    assert await identities(handle) == STEPS
    first, refund, _ = (await handle.inspect()).calls
    assert first.input[0]["messages"][0]["parts"][0]["content"] == "Refund me."
    assert (first.usage.input_tokens, refund.input, refund.effects) == (
        1000,
        [{"cents": 900}],
        True,
    )

    monkeypatch.setenv("PREFACE", "Sorry: ")
    fork = await handle.fork(before=STEPS[-1], on_stale="reuse")
    assert await fork.result(30) == "Sorry: refunded"
    comparison = await harness.compare(handle.id, fork.id)
    assert [row.identity for row in comparison.calls if row.changed] == STEPS[-1:]
    assert refunds() == ["900"]
    with pytest.raises(Refused, match="refund"):
        await handle.fork(before=STEPS[0])


async def test_a_tool_that_was_cut_off_is_not_run_again_and_the_model_is_told(killed_at, refunds):
    _, handle = await killed_at("refund")
    assert "was interrupted" in await handle.result(60)
    assert refunds() == ["900"]


async def test_outside_a_durable_function_the_agent_runs_as_before(refunds):
    assert (await agent.run("Refund me.")).output == "refunded"


def durable_agent(model, **options):
    return Agent(model, name="bot", capabilities=[PerdureDurability()], **options)


async def run(open_worker, function, **options):
    task = durable("test.run", **options)(function)
    handle = await (await open_worker(task)).start(task, None)
    return handle, await handle.result(30)


async def test_a_request_has_its_cost(open_worker, anthropic):  # noqa: F811
    anthropic.will(Reply("Hello.", uncached_tokens=1000))
    bot = durable_agent(anthropic.model)

    async def stream(ctx: Context, _: None) -> str:
        async with bot.run_stream("Hi.") as response:
            return await response.get_output()

    handle, said = await run(open_worker, stream)
    assert said == "Hello."
    assert (await handle.inspect()).spent.cost > 0


async def test_runs_and_calls_at_once_have_steps_of_their_own(open_worker):
    def respond(messages, info):
        if len(messages) > 1:
            return ModelResponse([TextPart(" ".join(part.content for part in messages[-1].parts))])
        word = messages[0].parts[0].content
        return ModelResponse([ToolCallPart("echo", {"word": word * n}) for n in (1, 2)])

    def echo(word: str) -> str:
        return word

    bot = durable_agent(FunctionModel(respond), tools=[Tool(echo, metadata={"replay": "safe"})])

    async def both(ctx: Context, _: None) -> list[str]:
        return [each.output for each in await asyncio.gather(bot.run("a"), bot.run("b"))]

    handle, said = await run(open_worker, both)
    assert said == ["a aa", "b bb"]
    assert [call.effects for call in (await handle.inspect()).calls] == [False] * 8


async def test_a_models_error_keeps_its_type_and_a_retry_asks_again(open_worker):
    statuses = []

    def respond(messages, info):
        if not statuses:
            raise ModelHTTPError(503, "model", {"message": "busy"})
        return ModelResponse([TextPart("ok")])

    bot = durable_agent(FunctionModel(respond))

    async def ask(ctx: Context, _: None) -> str:
        try:
            return (await bot.run("hi")).output
        except ModelHTTPError as error:
            statuses.append(error.status_code)
            raise

    assert (await run(open_worker, ask, retry=Retry(2, delay=0)))[1] == "ok"
    assert statuses == [503]


async def test_an_agent_that_a_tool_runs_is_part_of_that_step(open_worker):
    inner = durable_agent(AnyModel(custom_output_text="inner"))

    async def consult() -> str:
        return (await inner.run("?")).output

    outer = durable_agent(AnyModel(), tools=[consult])

    async def ask(ctx: Context, _: None) -> str:
        return (await outer.run("hi")).output

    handle, said = await run(open_worker, ask)
    assert (said, len(await identities(handle))) == ('{"consult":"inner"}', 3)
