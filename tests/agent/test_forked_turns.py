"""A run is forked before any turn, with a change, and compared."""

import uuid
from types import SimpleNamespace

import pytest

from perdure import Context, InvalidValue, Refused, durable
from perdure.agent import (
    Agent,
    Hooks,
    ScriptedModel,
    fork_run,
    overrides,
    pending_approvals,
    request_of,
    tool,
)
from tests.agent.helpers import call, calling, double, identities, run_of, say, texts, using
from tests.support.harness_fixtures import until


def clerk(request, on_text):
    """Looks a price up and refunds it. As real models do, it makes up a new id for each call."""
    asked, *later = [text for text in texts(request) if text]
    if len(later) == 2:
        return f"{request.instructions} {later[1]}"
    cents = (
        {"cents": int(later[0]) // (2 if "Halve" in request.instructions else 1)} if later else {}
    )
    return calling(
        call("refund" if later else "price", uuid.uuid4().hex, **cents or {"item": asked})
    )


@pytest.fixture
async def shop(open_worker):
    refunds = []

    @tool(replay="safe")
    def price(item: str) -> int:
        return 100 * len(item)

    @tool()
    def refund(cents: int) -> str:
        refunds.append(cents)
        return f"refunded {cents}"

    model, other = ScriptedModel(clerk), ScriptedModel(lambda *_: "No.", name="other")
    agent = Agent(
        "bot", model=model, other_models=[other], instructions="Done:", tools=[price, refund]
    )
    harness = await open_worker(agent)
    run = await harness.start(agent, ["hat"])
    assert await run.result(30) == "Done: refunded 300"
    model.requests.clear()
    return SimpleNamespace(harness=harness, run=run, refunds=refunds, requests=model.requests)


async def approve_next(harness):
    (approval,) = await until(lambda: pending_approvals(harness))
    await approval.approve()


async def test_a_fork_at_the_last_turn_pays_for_one_request_and_is_compared(shop):
    fork = await fork_run(shop.run, before="bot.request:2", instructions="Sorry:")
    assert await fork.result(30) == "Sorry: refunded 300"
    rows = (await shop.harness.compare(shop.run.id, fork.id)).calls
    assert [(row.identity, row.input_paths) for row in rows if row.changed] == [
        ("bot.request:2", ["/instructions"])
    ]
    assert [await request_of(shop.harness, rows[-1].b.task_id)] == shop.requests
    assert texts(await request_of(shop.harness, rows[0].b.task_id)) == ["hat"]


@pytest.mark.parametrize(
    "before", [None, "bot.request:0", "bot.tool:0", "bot.request:1", "bot.tool:1"]
)
async def test_a_fork_before_any_turn_repeats_no_refund(shop, before):
    fork = await fork_run(shop.run, before=before, instructions="Sorry:")
    assert (await fork.result(30), shop.refunds) == ("Sorry: refunded 300", [300])


async def test_a_fork_with_no_change_asks_nothing(shop):
    assert await (await shop.run.fork()).result(30) == "Done: refunded 300"
    assert (shop.requests, shop.refunds) == ([], [300])


async def test_a_fork_may_have_another_model(shop):
    assert (
        await (await fork_run(shop.run, before="bot.request:1", model="other")).result(30) == "No."
    )


async def test_an_edited_result_reaches_the_model_and_a_new_effect_awaits_approval(shop):
    fork = await fork_run(shop.run, results={"bot.tool:0": "50"})
    await approve_next(shop.harness)
    assert (await fork.result(30), len(shop.requests)) == ("Done: refunded 50", 2)
    with pytest.raises(InvalidValue, match="Leave `before` out"):
        await fork_run(shop.run, before="bot.request:1", results={"bot.tool:0": "50"})


@pytest.mark.parametrize("before", [None, "bot.request:0"])
async def test_a_new_input_takes_the_place_of_the_old(shop, before):
    fork = await fork_run(shop.run, before=before, input=["cap"])
    await fork.result(30)
    assert (texts(shop.requests[0]), shop.refunds) == (["cap"], [300])


@pytest.mark.parametrize("before", ["bot.tool:0", "bot.request:2"])
async def test_a_new_input_is_refused_after_turns_that_answered_the_old(shop, before):
    outcome = await (await fork_run(shop.run, before=before, input=["cap"])).wait(30)
    assert ("another input" in outcome.message, shop.requests) == (True, [])


async def test_a_plain_fork_is_refused_unless_it_is_to_repeat_effects(shop):
    with pytest.raises(Refused, match=r"effects of: bot\.tool:1\."):
        await shop.run.fork(before="bot.request:0")
    await (await shop.run.fork(before="bot.request:0", repeat_effects=True)).result(30)
    await (await fork_run(shop.run, before="bot.tool:1", repeat_effects=True)).result(30)
    assert shop.refunds == [300] * 3


@pytest.mark.parametrize(
    ("instructions", "new_effects"), [("Sorry:", []), ("Halve.", ["bot.tool:1"])]
)
async def test_an_eval_changes_an_agents_settings_and_has_no_effects(
    shop, instructions, new_effects
):
    changes = {overrides: {"instructions": instructions}}
    (trial,) = (await shop.harness.evaluate([shop.run.id], documents=changes, timeout=30)).trials
    assert (trial.problem, trial.changed, trial.new_effects) == (None, True, new_effects)
    assert shop.refunds == [300]


async def test_a_later_run_of_a_conversation_is_forked_with_its_history(open_chat):
    chat, bot = await open_chat(lambda request, on_text: " ".join(texts(request)[::2]))
    await say(chat, "a")
    run = await run_of(bot.harness, await say(chat, "b"))
    await say(chat, "c")
    assert await (await fork_run(run, input=["x"])).result(30) == "a x"


async def test_the_turns_of_a_called_agent_are_listed_and_its_run_is_forked(open_worker):
    agent = Agent("bot", model=ScriptedModel(using("double", n=1)), tools=[double])

    @durable("test.consult")
    async def consult(ctx: Context, _: None) -> str:
        return await ctx.step(str.upper, await ctx.call(agent, ["hi"]), name="shout")

    harness = await open_worker(consult, agent)
    outer = await harness.start(consult, None)
    await outer.wait(30)
    guest = "bot:0/bot:guest:0"
    turns = [f"{guest}/bot.{each}" for each in ("request:0", "tool:0", "request:1")]
    assert await identities(outer) == ["bot:0", guest, *turns, "shout:0"]
    report = await outer.inspect()
    assert report.spent == report.calls[0].usage == report.calls[1].usage
    assert not (
        await harness.compare(outer.id, (await ended(outer.fork(before="shout"))).id)
    ).changed

    with pytest.raises(Refused, match="Fork the guest"):
        await outer.fork(before=turns[2])
    with pytest.raises(InvalidValue, match="guest"):
        await fork_run(outer)
    inner = await harness.task(report.calls[1].task_id)
    assert await (await fork_run(inner, results={"bot.tool:0": "five"})).result(30) == "five"


async def ended(forking):
    fork = await forking
    await fork.wait(30)
    return fork


async def test_effects_that_no_unsafe_tool_holds_get_a_fork_refused(open_chat):
    async def notify(ctx, response):
        await ctx.step(print, name="notify", effects=True)

    chat, bot = await open_chat(["ok"], hooks=Hooks(after_response=notify))
    with pytest.raises(Refused, match="notify:0"):
        await fork_run(await run_of(bot.harness, await say(chat, "hi")), before="bot.request:0")
