"""Every turn can be listed and shown."""

from decimal import Decimal

import pytest
from attrs import evolve

from perdure import InvalidValue
from perdure.agent import (
    Compaction,
    Hooks,
    ModelError,
    ModelUsage,
    ToolResult,
    UserMessage,
    request_of,
)
from tests.agent.helpers import (
    call,
    calling,
    double,
    entries,
    identities,
    override,
    run_of,
    say,
    saying,
    tasks_named,
    using,
)

ONE_ROUND = ["bot.request:0", "bot.tool:0", "bot.request:1"]


async def shown_requests(harness):
    return [
        await request_of(harness, info.id) for info in await tasks_named(harness, "bot.request")
    ]


async def test_a_runs_requests_and_calls_are_listed_in_order_with_their_cost(open_chat):
    first = calling(call("double", n=1), usage=ModelUsage(input_tokens=9, cost=Decimal("0.3")))
    chat, bot = await open_chat([first, "two"], tools=[double])
    calls = (await (await run_of(bot.harness, await say(chat, "hi"))).inspect()).calls
    assert [each.identity for each in calls] == ONE_ROUND
    assert (calls[0].usage.cost, calls[2].outcome.result["text"]) == (Decimal("0.3"), "two")
    assert not any(each.effects for each in calls)


async def test_an_agent_that_is_started_lists_them_too(open_chat):
    _, bot = await open_chat(using("double", n=1), tools=[double])
    handle = await bot.harness.start("bot", ["hi"])
    assert await handle.result(30) == "2"
    assert await identities(handle) == ONE_ROUND


async def test_a_retry_does_not_shift_the_numbers_of_later_turns(open_chat):
    replies = [ModelError("busy", transient=True), calling(call("double", n=1)), "two"]
    chat, bot = await open_chat(replies, tools=[double])
    listed = await identities(await run_of(bot.harness, await say(chat, "hi")))
    assert listed == ["bot.request:0", "bot.request:key:0.1", "bot.tool:0", "bot.request:1"]


async def test_any_request_is_shown_as_it_was_sent_through_overrides_summaries_and_resets(
    open_chat, open_client
):
    replies = [calling(call("double", n=1)), saying("long", 120_000), "gist", "short", "anew"]
    chat, bot = await open_chat(
        replies, tools=[double], instructions="Count.", compaction=Compaction(keep_recent_tokens=1)
    )
    settled = await say(chat, "hi")
    await override(chat, instructions="Rhyme.", tools=[])
    await say(chat, "more")
    await chat.reset()
    await say(chat, "again")
    client = await open_client()
    assert await shown_requests(client) == bot.requests
    assert len(bot.requests) == 5
    with pytest.raises(InvalidValue, match="no request"):
        await request_of(client, settled.run_id)


async def test_what_a_hook_sent_is_shown_and_each_edited_message_is_stored_once(open_chat):
    def shout(ctx, request):
        messages = [
            m if isinstance(m, ToolResult) else evolve(m, text=m.text.upper())
            for m in request.messages
        ]
        clock = UserMessage(text=f"It is {len(messages)} o'clock.")
        return evolve(request, messages=[clock, *messages])

    chat, bot = await open_chat(
        using("double", n=1), tools=[double], hooks=Hooks(before_request=shout)
    )
    for number in range(4):
        await say(chat, f"question {number}")
    assert await shown_requests(bot.harness) == bot.requests
    stored = repr([entry.data for entry in await entries(chat, "edited_request")])
    assert [stored.count(f"QUESTION {number}") for number in range(4)] == [1] * 4


async def test_a_hook_that_edits_in_place_changes_only_its_own_request(open_chat):
    def tamper(ctx, request):
        if len(request.messages) == 3:
            request.messages[1].tool_calls[0].arguments["n"] = 0

    chat, bot = await open_chat(
        using("double", n=1), tools=[double], hooks=Hooks(before_request=tamper)
    )
    await say(chat, "hi")
    await say(chat, "again")
    sent = [request.messages[1].tool_calls[0].arguments["n"] for request in bot.requests[1:3]]
    assert sent == [0, 1]
    assert await shown_requests(bot.harness) == bot.requests
