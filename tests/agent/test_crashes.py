"""Each test kills a real worker, and a worker in the test's own process takes over."""

from contextlib import asynccontextmanager

import pytest
from attrs import evolve

from perdure.agent import Agent, Hooks, ScriptedModel, pending_approvals, tool, usage
from perdure.agent._calling import INTERRUPTED
from perdure.testing import crash_at_every_commit
from tests.agent.crashing import agents
from tests.agent.helpers import (
    AT_ONCE,
    entries,
    responses,
    results,
    say,
    tasks_named,
    until_output,
    using,
)
from tests.support.harness_fixtures import until
from tests.support.processes import read_until, worker_process

pytestmark = pytest.mark.slow


@pytest.fixture
def killed_after(database_url, schema, open_client):
    @asynccontextmanager
    async def killed_after(**settings):
        harness = await open_client(*agents(doomed=False), **settings)
        tasks = "tests.agent.crashing:DOOMED"
        async with worker_process(tasks, database_url, schema, **settings) as process:
            yield harness, process
        await harness.resume()

    return killed_after


async def begin(harness, agent, until=None):
    chat = await harness.conversation(responder=agent)
    submission = await chat.submit("go")
    if until is not None:
        await until_output(chat, until)
    return chat, submission


async def test_a_killed_answer_stays_as_aborted_and_costs_an_attempt(killed_after):
    async with killed_after() as (harness, process):
        silent_chat, silent = await begin(harness, "thinker")
        await read_until(process, "thinking")
        chat, retried = await begin(harness, "teller", until="Once upon")
        last_chat, last = await begin(harness, "once", until="Once upon")
    assert (await retried.wait(30)).status == "done"
    assert await responses(chat) == [("aborted", "Once upon"), ("stop", "Once upon a time")]
    assert (await last.wait(30)).reason == "interrupted"
    assert await responses(last_chat) == [("aborted", "Once upon")]
    assert (await last_chat.read(usage))["scripted"].estimated_tokens > 0
    assert (await silent.wait(30)).reason == "interrupted"
    assert await responses(silent_chat) == []


async def test_a_killed_tool_reruns_with_its_stored_arguments_only_if_it_is_safe(killed_after):
    async with killed_after() as (harness, _):
        safe, first = await begin(harness, "safe", until="first try")
        unsafe, second = await begin(harness, "unsafe", until="first try")
    assert [(await s.wait(30)).status for s in (first, second)] == ["done", "done"]
    assert await results(safe) == [(None, "second try with 2")]
    ((error, output),) = await results(unsafe)
    assert (error, output.splitlines()[0]) == ("interrupted", "first try")


async def test_a_tool_at_the_restart_limit_gives_an_error_result(killed_after):
    async with killed_after(restart_limit=1) as (harness, _):
        chat, submission = await begin(harness, "safe", until="first try")
    assert (await submission.wait(30)).status == "done"
    ((error, output),) = await results(chat)
    assert (error, output.splitlines()[0]) == ("restart_limit", "first try")


async def test_an_approval_and_a_subagent_are_found_again(killed_after):
    async def researchers():
        found = await tasks_named(harness, "researcher")
        return len(found) == 2 and found

    async with killed_after() as (harness, _):
        careful, approved = await begin(harness, "careful")
        lead, researched = await begin(harness, "lead")
        (approval,) = await until(lambda: pending_approvals(harness))
        (run,) = [task for task in await until(researchers) if task.owner_id is None]
        child = await harness.conversation(id=run.conversation_id)
        await until_output(child, "Once upon")
    await approval.approve()
    assert [(await s.wait(30)).status for s in (approved, researched)] == ["done", "done"]
    assert await results(careful) == [(None, "42")]
    assert await results(lead) == [(None, "Once upon a time")]
    assert await researchers()
    assert [entry.data for entry in await entries(child, "input")] == ["why?"]


async def test_a_killed_compaction_resumes(killed_after):
    async with killed_after() as (harness, process):
        waiting, manual = [await harness.conversation(responder="long") for _ in range(2)]
        for chat in (waiting, manual):
            await say(chat, "first")
        submission = await waiting.submit("second")
        compacting = await manual.start("long.compact", None)
        for _ in range(2):
            await read_until(process, "summarizing")
    assert (await submission.wait(30)).status == "done"
    await compacting.result(30)
    for chat in (waiting, manual):
        assert [entry.data["text"] for entry in await entries(chat, "summary")] == ["gist"]


async def test_a_crash_or_a_deploy_at_any_commit_repeats_no_effect_and_loses_no_turn(database_url):
    refunds = []

    @tool()
    def refund() -> str:
        refunds.append(1)
        return "refunded"

    hooks = Hooks(
        before_request=lambda ctx, request: evolve(request, messages=request.messages[-3:])
    )
    agent = Agent(
        "bot", model=ScriptedModel(using("refund")), tools=[refund], hooks=hooks, retry=AT_ONCE
    )

    async def scenario(harness):
        refunds.clear()
        handle = await harness.start(agent, ["a", "b"])
        assert await handle.result() in ("refunded", INTERRUPTED)
        chat = await harness.conversation(id=(await handle.info()).conversation_id)
        assert [entry.data for entry in await entries(chat, "input")] == ["a", "b"]
        assert (len(refunds) <= 1, len(await results(chat))) == (True, 1)
        totalled = (await chat.read(usage))["scripted"].input_tokens
        assert totalled == (await handle.inspect()).spent.input_tokens

    assert len(await crash_at_every_commit(database_url, scenario, tasks=[agent])) > 15
