import asyncio

import pytest
from attrs import evolve

from perdure import DefinitionError, Failed
from perdure.agent import (
    AssistantMessage,
    Compaction,
    ContextOverflow,
    Hooks,
    ModelError,
    ModelUsage,
    ToolContext,
    tool,
    usage,
)
from tests.agent.helpers import (
    call,
    calling,
    double,
    entries,
    is_for_summary,
    kinds,
    override,
    say,
    saying,
    tasks_named,
    texts,
    until_ended,
)

KEEP_LITTLE = Compaction(keep_recent_tokens=1)
FULL, NEARLY_FULL = 120_000, 90_000


def script(*replies, summary="gist"):
    """Summaries are asked for at moments of their own, so they are not among the replies."""
    remaining = iter(replies)

    async def reply(request, on_text):
        answer = summary if is_for_summary(request) else next(remaining)
        if isinstance(answer, Exception):
            raise answer
        return await answer() if callable(answer) else answer

    return reply


def summary_requests(bot):
    return list(filter(is_for_summary, bot.requests))


def held(text):
    asked, release = asyncio.Event(), asyncio.Event()

    async def reply():
        asked.set()
        await release.wait()
        return text

    return reply, asked, release


async def compact(chat, focus=None):
    return await (await chat.start("bot.compact", focus)).result(30)


@pytest.mark.parametrize(
    ("size", "background_tokens", "expected"),
    [
        (78_848, 32_768, None),
        (78_849, 32_768, "background"),
        (111_616, 32_768, "background"),
        (111_616, 0, None),
        (111_617, 32_768, "blocking"),
    ],
)
async def test_the_size_decides_whether_to_compact(open_chat, size, background_tokens, expected):
    compaction = Compaction(keep_recent_tokens=1, background_tokens=background_tokens)
    reported = ModelUsage(input_tokens=size - 12, output_tokens=10)
    replies = script(AssistantMessage(text="one", usage=reported), "two")
    chat, bot = await open_chat(replies, compaction=compaction)
    await say(chat, "hi")
    await say(chat, "7 chars")
    in_background = [info.background for info in await tasks_named(bot.harness, "bot.compact")]
    assert in_background == ([True] if expected == "background" else [])
    *_, last = (request for request in bot.requests if not is_for_summary(request))
    assert texts(last)[0].endswith("gist") == (expected == "blocking")


async def test_without_a_response_since_the_head_all_is_estimated(open_chat):
    compaction = Compaction(reserve_tokens=100, keep_recent_tokens=10, background_tokens=0)
    replies = script(saying("x" * 35, 5000), ModelError("no"), "three")
    chat, bot = await open_chat(replies, compaction=compaction, context_window=1000)
    await say(chat, "hi")
    await compact(chat)
    await say(chat, "y" * 35)
    assert len(summary_requests(bot)) == 1  # though the response that was kept reports 5,000
    await say(chat, "z" * 3200)
    assert len(summary_requests(bot)) == 2


async def test_a_summary_replaces_older_messages_and_an_earlier_summary(open_chat):
    replies = script(saying("one", FULL), saying("two", FULL), "three")
    chat, bot = await open_chat(replies, compaction=KEEP_LITTLE, tools=[double])
    for content in ("first", "second", "third"):
        await say(chat, content)
    request = summary_requests(bot)[1]
    assert (list(request.tools), request.max_tokens) == ([], 13_107)
    (prompt,) = texts(request)
    assert [word in prompt for word in ("first", "gist", "second", "third")] == [0, 1, 1, 0]
    assert texts(bot.requests[-1])[1:] == ["third"]
    inputs, summaries = await entries(chat, "input"), await entries(chat, "summary")
    assert [summary.head for summary in summaries] == [inputs[1].id, inputs[2].id]
    assert (await chat.read(usage))["scripted"].input_tokens > 2 * FULL + 200


async def test_a_cut_never_parts_a_call_from_its_results(open_chat):
    chat, _ = await open_chat(script(), compaction=KEEP_LITTLE)
    async with chat.commit() as tx:
        tx.append("input", "first")
        response = tx.append("assistant", {"tool_calls": [call("double")], "stop": "tool_use"})
        tx.append("input", "between")
        tx.append("tool_result", {"call_id": "call-double", "output": "x" * 100})
    await compact(chat)
    assert [summary.head for summary in await entries(chat, "summary")] == [response]


async def test_about_the_recent_tokens_stay_and_with_nothing_older_nothing_happens(open_chat):
    chat, bot = await open_chat(script(), compaction=Compaction(keep_recent_tokens=25))
    async with chat.commit() as tx:
        ids = [tx.append("input", "x" * 35) for _ in range(5)]
    await compact(chat)
    assert await compact(chat) is None
    assert [summary.head for summary in await entries(chat, "summary")] == [ids[2]]
    assert len(bot.requests) == 1


async def test_one_background_summary_is_made_and_lands_at_a_boundary(open_chat):
    summary, _, finish_summary = held("gist")
    round = calling(call("double", n=1), usage=ModelUsage(input_tokens=NEARLY_FULL))
    third, asked_third, finish_third = held(round)
    replies = script(round, round, third, "done", summary=summary)
    chat, bot = await open_chat(replies, compaction=KEEP_LITTLE, tools=[double])
    submission = await chat.submit("hi")
    await asked_third.wait()
    finish_summary.set()
    assert len(await until_ended(bot.harness, "bot.compact")) == 1
    assert "summary" not in await kinds(chat)
    finish_third.set()
    await submission.wait(30)
    assert (await kinds(chat))[-3:] == ["tool_result", "summary", "assistant"]


async def test_a_summary_is_stale_after_a_reset(open_chat):
    summary, asked, release = held("gist")
    chat, bot = await open_chat(script("long", summary=summary), compaction=KEEP_LITTLE)
    await say(chat, "hi")
    compacting = await chat.start(bot.agent.compact, None)
    await asked.wait()
    await chat.reset()
    release.set()
    write = await bot.harness.submission(await compacting.result(30))
    assert (await write.wait()).reason == "stale"


async def test_a_client_can_compact_when_compaction_is_off(open_chat, open_client):
    chat, bot = await open_chat(script(saying("one", FULL), ContextOverflow("too long")))
    await override(chat, compaction=Compaction(enabled=False, keep_recent_tokens=1))
    await say(chat, "hi")
    assert (await say(chat, "more")).reason == "model_error"
    assert not summary_requests(bot)
    await compact(await (await open_client()).conversation(id=chat.id), "the names")
    assert "the names" in texts(bot.requests[-1])[0]
    assert (await kinds(chat))[-1] == "summary"


@pytest.mark.parametrize("summary", [" ", AssistantMessage(text="gi", stop="length")])
async def test_a_bad_summary_ends_the_run_that_waits_for_it(open_chat, summary):
    chat, bot = await open_chat(
        script(saying("one", FULL), summary=summary), compaction=KEEP_LITTLE
    )
    await say(chat, "hi")
    assert (await say(chat, "more")).reason == "model_error"
    assert list(map(is_for_summary, bot.requests)) == [False, True]


async def test_a_background_failure_is_retried_and_then_only_recorded(open_chat):
    busy = ModelError("overloaded", transient=True)
    replies = script(saying("one", NEARLY_FULL), "two", summary=busy)
    chat, bot = await open_chat(replies, compaction=KEEP_LITTLE)
    await say(chat, "hi")
    assert (await say(chat, "more")).status == "done"
    assert await until_ended(bot.harness, "bot.compact") == [Failed(message="overloaded")]
    assert len(summary_requests(bot)) == 4


@pytest.mark.parametrize(("then", "reason"), [("two", None), (ContextOverflow("x"), "model_error")])
async def test_an_overflow_compacts_once_and_sends_once_more(open_chat, then, reason):
    replies = script("one", ContextOverflow("too long"), then)
    chat, bot = await open_chat(replies, compaction=KEEP_LITTLE)
    await say(chat, "hi")
    assert (await say(chat, "more")).reason == reason
    assert list(map(is_for_summary, bot.requests)) == [False, False, True, False]


async def test_before_compact_may_write_the_summary(open_chat):
    hooks = Hooks(before_compact=lambda ctx, messages: f"{len(messages)} message")
    chat, bot = await open_chat(script("long"), compaction=KEEP_LITTLE, hooks=hooks)
    await say(chat, "hi")
    await compact(chat)
    assert [entry.data for entry in await entries(chat, "summary")] == [{"text": "1 message"}]
    assert not summary_requests(bot)


async def test_no_summary_is_asked_for_if_before_compact_raises(open_chat):
    hooks = Hooks(before_compact=lambda ctx, messages: 1 / 0)
    chat, bot = await open_chat(script(saying("long", FULL)), compaction=KEEP_LITTLE, hooks=hooks)
    await say(chat, "hi")
    assert (await say(chat, "more")).reason == "hook_error"
    assert not summary_requests(bot)


async def test_a_summary_is_made_of_what_before_request_lets_through(open_chat):
    def scrub(ctx, request):
        messages = [evolve(m, text=m.text.replace("4111", "CARD")) for m in request.messages]
        return evolve(request, messages=messages, instructions="Be kind.")

    hooks = Hooks(before_request=scrub)
    chat, bot = await open_chat(script("long"), compaction=KEEP_LITTLE, hooks=hooks)
    await say(chat, "my card is 4111")
    await compact(chat)
    (request,) = summary_requests(bot)
    assert "my card is CARD" in request.messages[0].text
    assert "4111" not in repr(bot.requests)
    assert (request.purpose, "You summarize" in request.instructions) == ("summary", True)


@pytest.mark.parametrize("window", [1000, 20_000, 32_000])
async def test_the_default_settings_shrink_to_fit_a_small_window(open_chat, window):
    chat, bot = await open_chat(script("one", "two"), context_window=window)
    await say(chat, "x" * 2 * window)
    await say(chat, "y" * window)
    assert [request.max_tokens for request in bot.requests] == [None, window // 5, None]


async def test_a_conversation_overrides_the_context_window(open_chat):
    replies = script(saying("one", 40_000), saying("two", 40_000), "three")
    compaction = Compaction(keep_recent_tokens=1, background_tokens=0)
    chat, bot = await open_chat(replies, compaction=compaction)
    await say(chat, "first")
    await say(chat, "second")
    with pytest.raises(DefinitionError, match="context_window"):
        await override(chat, context_window=-1)
    await override(chat, context_window=50_000)
    await say(chat, "third")
    assert list(map(is_for_summary, bot.requests)) == [False, False, True, False]


async def test_a_summary_is_stale_after_a_later_cut(open_chat):
    slow, asked, release = held("early")

    async def summary():
        return "late" if asked.is_set() else await slow()

    chat, bot = await open_chat(script("long", "long", summary=summary), compaction=KEEP_LITTLE)
    await say(chat, "first")
    compacting = await chat.start(bot.agent.compact, None)
    await asked.wait()
    await say(chat, "second")
    await compact(chat)
    release.set()
    write = await bot.harness.submission(await compacting.result(30))
    assert (await write.wait()).reason == "stale"
    assert [entry.data for entry in await entries(chat, "summary")] == [{"text": "late"}]


@pytest.mark.parametrize("overflows", [False, True])
async def test_a_summary_is_made_of_whole_results_unless_they_are_too_long(open_chat, overflows):
    output = "x" * 5000 + "needle" + "x" * 5000

    def reply(request, on_text):
        if overflows and output in texts(request)[0]:
            raise ContextOverflow("too long")
        return "gist"

    chat, bot = await open_chat(reply, compaction=KEEP_LITTLE)
    async with chat.commit() as tx:
        tx.append("assistant", {"tool_calls": [call("double")], "stop": "tool_use"})
        tx.append("tool_result", {"call_id": "call-double", "output": output})
        tx.append("input", "thanks")
    await compact(chat)
    quoted = ["needle" in texts(request)[0] for request in bot.requests]
    assert quoted == ([True, False] if overflows else [True])


async def test_a_summary_that_always_overflows_fails(open_chat):
    replies = script("long", summary=ContextOverflow("too long"))
    chat, bot = await open_chat(replies, compaction=KEEP_LITTLE)
    await say(chat, "hi")
    await chat.start(bot.agent.compact, None)
    assert await until_ended(bot.harness, "bot.compact") == [Failed(message="too long")]


@pytest.mark.parametrize("first", ["x" * 100_000, "flood"], ids=["input", "tool"])
async def test_what_overfills_the_window_does_not_end_the_conversation(open_chat, first):
    @tool()
    async def flood(ctx: ToolContext) -> str:
        ctx.output("\0" * 100)
        return "x" * 100_000_000

    def reply(request, on_text):
        if sum(map(len, texts(request))) > 8192 * 3.5:
            raise ContextOverflow("too long")
        return calling(call("flood")) if texts(request) == ["flood"] else "ok"

    chat, bot = await open_chat(reply, tools=[flood], context_window=8192)
    assert (await say(chat, first)).reason == "model_error"
    assert (await say(chat, "go on")).status == "done"
    assert texts(bot.requests[-1])[1:] == ["go on"]
