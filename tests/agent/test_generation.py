import asyncio
import json
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from perdure import Context, Retry, TaskError, durable
from perdure.agent import Agent, AssistantMessage, ModelError, ModelUsage, ScriptedModel, usage
from tests.agent.helpers import (
    call,
    calling,
    double,
    entries,
    forever,
    kinds,
    responses,
    say,
    tasks_named,
    texts,
    until_output,
)
from tests.support.harness_fixtures import until


async def stall(request, on_text):
    on_text("Once upon")
    await forever()


async def history_of_run(bot):
    (run,) = await tasks_named(bot.harness, "bot")
    return await (await bot.harness.task(run.id)).history()


async def test_an_abort_keeps_what_was_streamed(open_chat):
    chat, _ = await open_chat(stall)
    submission = await chat.submit("a story")
    await until_output(chat, "Once upon")
    await chat.abort()
    assert (await submission.wait()).reason == "aborted"
    assert await responses(chat) == [("aborted", "Once upon")]


async def test_a_shutdown_keeps_what_was_streamed_and_costs_no_attempt(
    harness_on_schema, open_worker
):
    async with harness_on_schema(Agent("bot", model=ScriptedModel(stall), retry=Retry(1))) as first:
        await first.resume()
        chat = await first.conversation("story", responder="bot")
        await chat.submit("a story")
        await until_output(chat, "Once upon")
    second = await open_worker(Agent("bot", model=ScriptedModel(["The end"]), retry=Retry(1)))
    chat = await second.conversation("story")
    await chat.wait_idle(30)
    assert await responses(chat) == [("aborted", "Once upon"), ("stop", "The end")]


async def test_each_response_is_retried_three_times(open_chat):
    busy = [ModelError("overloaded", transient=True)] * 3
    replies = [*busy, calling(call("double", n=1)), *busy, TimeoutError("too slow")]
    chat, bot = await open_chat(replies, tools=[double])
    settled = await say(chat, "hi")
    assert (settled.reason, len(bot.requests)) == ("model_error", 8)
    assert "too slow" in settled.detail


@pytest.mark.parametrize(
    ("retry_after", "least", "most"), [(None, 1.5, 2.5), (600, 599, 601), (1e30, 86_399, 86_401)]
)
async def test_a_retry_is_a_stored_sleep(open_worker, retry_after, least, most):
    error = ModelError("slow down", transient=True, retry_after=retry_after)
    harness = await open_worker(Agent("bot", model=ScriptedModel([error, "ok"])))
    submission = await (await harness.conversation(responder="bot")).submit("hi")
    run = await harness.task((await submission.info()).run_id)

    async def sleeps():
        return [event for event in await run.history() if event.type == "sleep"]

    (sleep,) = await until(sleeps)
    deadline = datetime.fromisoformat(sleep.detail["until"]).astimezone(UTC)
    # It was set between these two moments, however slow the machine.
    assert least < (deadline - (await run.info()).created_at).total_seconds()
    assert (deadline - sleep.at).total_seconds() < most


async def test_another_error_ends_the_run_in_the_providers_words(open_chat):
    chat, bot = await open_chat([ModelError("bad key"), "unused"])
    settled = await say(chat, "hi")
    assert (settled.reason, settled.detail, len(bot.requests)) == ("model_error", "bad key", 1)


async def test_a_response_that_hit_its_length_limit_is_no_answer_and_runs_no_tool(open_chat):
    cut_off = calling(call("double", n=1), text="So", stop="length")
    chat, bot = await open_chat([cut_off, "ok"], tools=[double])
    assert (await say(chat, "hi")).reason == "length"
    assert await kinds(chat) == ["input", "assistant"]
    assert await responses(chat) == [("length", "So")]
    assert (await say(chat, "go on")).status == "done"
    assert "did not run" in texts(bot.requests[1])[2]


async def test_a_steer_joins_after_the_round_and_interrupts_no_stream(open_chat):
    steered = asyncio.Event()

    async def reply(request, on_text):
        if len(request.messages) > 1:
            return "done"
        on_text("Let me")
        await steered.wait()
        return calling(call("double", n=2), text="Let me")

    chat, bot = await open_chat(reply, tools=[double])
    first = await chat.submit("hi")
    await until_output(chat, "Let me")
    steer = await chat.submit("quickly", when_busy="steer")
    steered.set()
    assert (await steer.wait(30)).answer == (await first.wait()).answer
    assert texts(bot.requests[1]) == ["hi", "Let me", "4", "quickly"]


async def test_the_last_round_runs_and_proceed_goes_on_from_it(open_chat):
    replies = [*[calling(call("double", n=1))] * 2, "done"]
    chat, bot = await open_chat(replies, tools=[double], max_turns=2)
    assert (await (await chat.proceed()).wait(30)).reason == "nothing_to_answer"
    assert (await say(chat, "hi")).reason == "turn_limit"
    assert await kinds(chat) == ["input", *["assistant", "tool_result"] * 2]
    assert (await (await chat.proceed()).wait(30)).answer.data["text"] == "done"
    assert (await (await chat.proceed()).wait(30)).reason == "nothing_to_answer"
    assert len(bot.requests) == 3


async def test_usage_is_totalled_with_failed_attempts_and_a_fork_starts_at_zero(open_chat):
    def spent(n):
        return ModelUsage(
            input_tokens=10 * n,
            output_tokens=n,
            cache_read_tokens=2 * n,
            cache_write_tokens=3 * n,
            cost=n / 10,
        )

    failure = ModelError("dropped", transient=True, usage=spent(1))
    chat, bot = await open_chat([failure, AssistantMessage(text="ok", usage=spent(2))])
    settled = await say(chat, "hi")
    assert await chat.read(usage) == {"scripted": spent(3)}
    report = await (await bot.harness.task(settled.run_id)).inspect()
    assert report.spent.cost == Decimal("0.3")
    assert await (await chat.fork(settled.answer.id)).read(usage) is None


async def test_checkpoints_hold_no_history(open_chat):
    replies = [*[calling(call("double", n=1), text="words " * 100)] * 8, "done"]
    chat, bot = await open_chat(replies, tools=[double])
    await say(chat, "hi")
    waits = [event for event in await history_of_run(bot) if event.type == "wait"]
    assert len(waits) == 17
    assert max(len(json.dumps(event.args)) for event in waits) < 500


async def test_an_agent_that_is_started_or_called_answers_in_a_conversation_of_its_own(open_worker):
    model = ScriptedModel(["first", "second", ModelError("bad key")])
    agent = Agent("bot", model=model)

    @durable("test.consult")
    async def consult(ctx: Context, question: str) -> str:
        return await ctx.call(agent, [question])

    harness = await open_worker(agent, consult)
    chat = await harness.conversation()
    assert await (await chat.start(agent, ["a", "b"])).result(30) == "first"
    assert await (await chat.start(consult, "c")).result(30) == "second"
    with pytest.raises(TaskError, match="bad key"):
        await (await harness.start(agent, ["d"])).result(30)
    assert list(map(texts, model.requests)) == [["a", "b"], ["c"], ["d"]]
    assert await entries(chat) == []


async def test_the_pause_doubles_with_each_failure(perdure_harness):
    busy = [ModelError("overloaded", transient=True)] * 3
    agent = Agent(
        "bot", model=ScriptedModel([*busy, "ok"]), retry=Retry(4, delay=100, max_delay=900)
    )
    async with perdure_harness(tasks=[agent]) as harness:
        submission = await (await harness.conversation(responder=agent)).submit("hi")
        await harness.advance(1000)
        run = await harness.task((await submission.info()).run_id)
        assert await run.result() == "ok"
        sleeps = [event for event in await run.history() if event.type == "sleep"]
    pauses = [(datetime.fromisoformat(s.detail["until"]) - s.at).total_seconds() for s in sleeps]
    assert pauses == pytest.approx([100, 200, 400], rel=0.25)


async def test_streamed_text_is_stored_in_chunks_that_repeat_nothing(open_chat):
    async def reply(request, on_text):
        for _ in range(100):
            on_text("a")
        await until_output(chat, "a" * 100)
        on_text("b")
        return "a" * 100 + "b"

    chat, _ = await open_chat(reply)
    await say(chat, "hi")
    chunks = []
    async with asyncio.timeout(30), chat.watch() as events:
        async for event in events:
            chunks += [event.data["text"]] if event.type == "output" else []
            if "b" in chunks:
                break
    assert chunks == ["a" * 100, "b"]


async def test_a_model_that_returns_no_message_is_told_what_to_return(open_worker):
    class Terse:
        name, context_window = "terse", 128_000

        async def respond(self, request, on_text):
            return "text"

    harness = await open_worker(Agent("bot", model=Terse()))
    settled = await say(await harness.conversation(responder="bot"), "hi")
    assert settled.reason == "model_error"
    assert "Return an AssistantMessage" in settled.detail
