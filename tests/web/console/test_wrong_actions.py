"""In Chromium: what a person does reaches the thing that they saw, once."""

import asyncio
import json
from datetime import UTC, datetime, timedelta

import pytest
from attrs import evolve
from playwright.async_api import expect

from perdure import Context, durable
from perdure.agent import pending_approvals
from tests.support.harness_fixtures import until
from tests.web.console.browsing import button, fork_shown, link
from tests.web.console.helpers import (
    Essay,
    asked_to_pay,
    confirmed,
    essay,
    finished,
    flaky,
    gate,
    note,
    payer,
)

pytestmark = pytest.mark.slow


async def open_with_clock_stopped(page, address):
    await page.clock.install()
    await page.clock.pause_at(datetime.now(UTC) + timedelta(minutes=5))
    await page.goto(address)


async def tick_until_gone(page, id):
    async def is_gone():
        await page.clock.run_for(100)
        return not await page.locator(f'[id$="-{id}"]:not(article)').count()

    await until(is_gone)


async def middle_of(element):
    box = await element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


@pytest.mark.parametrize("first_by", ["the same hand", "a colleague"])
async def test_a_click_does_not_approve_a_call_that_has_moved_under_it(open_worker, page, first_by):
    worker = await open_worker(payer(paid := [], "5", "100"))
    submission = await asked_to_pay(worker, 2)
    first, second = await pending_approvals(worker)
    await open_with_clock_stopped(page, "/conversations/chat")
    spot = await middle_of(button(page, "Approve").first)

    await (first.approve() if first_by == "a colleague" else page.mouse.click(*spot))
    await tick_until_gone(page, first.id)
    await page.clock.run_for(700)
    await page.mouse.click(*spot)

    await expect(page.locator("#notice")).to_contain_text("had just moved")
    assert [each.id for each in await pending_approvals(worker)] == [second.id]
    await page.clock.resume()
    await button(page, "Deny").click()
    await submission.wait()
    assert paid == [first.arguments["amount"]]


async def test_a_click_does_not_abort_a_submission_that_has_moved_under_it(harness, page):
    chat = await harness.conversation("chat", responder=gate)
    _, unwanted, wanted = [await chat.submit(text) for text in ("running", "no", "yes")]
    await open_with_clock_stopped(page, "/conversations/chat")
    spot = await middle_of(button(page, "Abort").first)

    await page.mouse.click(*spot)
    await tick_until_gone(page, unwanted.id)
    await page.clock.run_for(700)
    await page.mouse.click(*spot)

    await expect(page.locator("#notice")).to_contain_text("had just moved")
    assert (await wanted.info()).status == "queued"


async def test_an_approval_shows_the_characters_that_would_hide_or_reorder(open_worker, page):
    await asked_to_pay(await open_worker(payer([], "\u200f100 - \u200f5\u200b\U000e0041")), 1)

    await page.goto("/conversations/chat")

    shown = r"\u200f100 - \u200f5\u200b\udb40\udc41"
    await expect(page.locator(".approval pre")).to_contain_text(shown)
    await page.set_viewport_size({"width": 390, "height": 700})
    await expect(button(page, "Approve")).to_be_in_viewport()


async def test_a_decision_with_no_worker_up_is_shown_and_stands(
    harness_on_schema, open_worker, page
):
    agent = payer(paid := [], "5")
    async with harness_on_schema(agent) as worker:
        await worker.resume()
        id = (await asked_to_pay(worker, 1)).id
    late = await page.context.new_page()
    await late.route("**/*seen=*", lambda route: route.abort())  # it hears of nothing
    for tab in page, late:
        await tab.goto("/conversations/chat")

    await button(page, "Approve").click()
    await expect(page.locator("#asks")).to_contain_text("Approved, waiting for a worker")
    await expect(button(page, "Deny")).to_have_count(0)
    await button(late, "Deny").click()
    await expect(late.locator("#notice")).to_contain_text("changed nothing")

    await (await (await open_worker(agent)).submission(id)).wait()
    assert paid == ["5"]


@pytest.mark.parametrize("is_impatient", [False, True])
async def test_what_is_typed_while_an_input_is_sent_is_a_second_input(harness, page, is_impatient):
    chat = await harness.conversation("chat", responder=gate)
    await chat.submit("running")
    await page.goto("/conversations/chat")
    composer, held = page.get_by_label("Input"), asyncio.Queue()
    await page.route("**/submit", lambda route: held.put_nowait(route), times=1)

    await composer.fill("first\nline")
    await composer.press("Control+Enter")
    route = await held.get()
    await composer.press_sequentially("second")
    if is_impatient:
        await composer.press("Control+Enter")
    await route.continue_()
    if not is_impatient:
        await expect(composer).to_have_value("second")
        await composer.press("Control+Enter")

    await expect(page.locator("#inbox form a")).to_have_text(["first line", "second"])
    await expect(composer).to_have_value("")


async def test_an_input_whose_reply_was_lost_is_sent_once_after_another_form(harness, page):
    chat = await harness.conversation("chat", responder=gate)
    for text in ("running", "unwanted"):
        await chat.submit(text)
    await page.goto("/conversations/chat")

    async def lose_the_reply(route):
        await route.fetch(max_redirects=0)
        await route.abort()

    await page.route("**/submit", lose_the_reply, times=1)
    await page.get_by_label("Input").fill("only once")
    await button(page, "Submit").click()
    await expect(page.locator("#notice")).to_contain_text("cannot be reached")
    await expect(page.locator("#inbox form a")).to_have_text(["unwanted", "only once"])
    await button(page, "Abort").first.click()
    await expect(page.locator("#notice")).to_contain_text("was aborted")
    await button(page, "Submit").click()

    await expect(page.get_by_label("Input")).to_have_value("")
    assert len(await chat.queued()) == 1


async def test_a_signal_of_the_wrong_type_name_or_key_is_refused(harness, page):
    handle = await harness.start(confirmed, None)
    await page.goto(f"/tasks/{handle.id}")
    awaited, other = page.locator("#awaited form"), page.locator("#any-signal")

    await awaited.get_by_label("Value, as JSON: boolean").fill('"yes"')
    await button(awaited, "Send the signal").click()
    await expect(awaited.get_by_role("alert")).to_contain_text("not boolean")

    await other.locator("summary").click()
    await other.get_by_label("Value, as JSON").fill("true")
    for name, key in ("confrim", "default"), ("confirm", "defualt"):
        await other.get_by_label("Signal", exact=True).fill(name)
        await other.get_by_label("Key").fill(key)
        await button(other, "Send the signal").click()
        await expect(other.get_by_role("alert")).to_contain_text(f"{name} with key '{key}'")

    await awaited.get_by_label("Value, as JSON").fill("true")
    await button(awaited, "Send the signal").click()
    assert await handle.result() is True
    await expect(page.locator("#received tr")).to_contain_text(["confirm default true taken"])


async def test_an_edited_input_of_an_older_version_is_migrated(
    harness_on_schema, open_worker, page
):
    async def bill(ctx: Context, order: dict) -> str:
        return f"{order['amount']} for {order['name']}"

    in_euros, in_cents = durable("bill")(bill), durable("bill", version=2)(bill)
    in_cents.migrate(lambda s: evolve(s, input=s.input | {"amount": 100 * s.input["amount"]}))
    async with harness_on_schema(in_euros) as old:
        await old.resume()
        source = await finished(old, in_euros, {"amount": 12, "name": "Ada"})
    worker = await open_worker(in_cents)

    await page.goto(f"/tasks/{source.id}/fork")
    await expect(page.locator("#version")).to_contain_text("migrates it to version 2")
    await page.get_by_label("Input, as JSON").fill('{"amount": 12, "name": "Bo"}')
    await button(page, "Fork and compare").click()

    assert await (await fork_shown(worker, page)).result() == "1200 for Bo"


@pytest.fixture
def ran():
    return []


@pytest.fixture
async def mapper(open_worker, ran):
    """A worker whose task `each` maps over its input. Items in capitals fault the first time."""

    @durable("item")
    async def item(ctx: Context, text: str) -> str:
        ran.append(text)
        if text.isupper() and ran.count(text) == 1:
            raise ValueError(text)
        return text

    @durable("each")
    async def each(ctx: Context, texts: list[str]) -> list[str]:
        results = await ctx.map(item, texts, key=str, return_exceptions=True)
        for result in results:
            if isinstance(result, Exception):
                raise result
        return await ctx.call(last, results)

    @durable("last")
    async def last(ctx: Context, texts: list[str]) -> list[str]:
        return texts

    return await open_worker(item, each, last)


async def test_a_whole_map_is_run_again_from_a_cut_before_its_first_item(mapper, page, ran):
    source = await finished(mapper, "each", ["a", "b", "c"])
    await page.goto(f"/tasks/{source.id}")
    await link(page, "Fork before here").first.click()
    await expect(page.locator("#preview .tag")).to_have_text(["run", "reuse", "reuse", "run"])

    await link(page, "Rerun the whole map").click()
    await expect(page.locator("#preview .tag")).to_have_text(["run"] * 4)
    await button(page, "Fork and compare").click()

    await fork_shown(mapper, page)
    assert sorted(ran) == ["a", "a", "b", "b", "c", "c"]


async def test_all_the_items_that_faulted_are_run_again(mapper, page, ran):
    source = await finished(mapper, "each", ["A", "b", "C", "D"])
    await page.goto(f"/tasks/{source.id}")
    await link(page, "Fork before here").first.click()
    await expect(page.locator("#broken-reused")).to_contain_text("2 calls that ended badly")
    await expect(page.get_by_role("row", name="item:key:C")).to_contain_text("reuse faulted")

    await link(page, "Rerun only what changes, or broke the run").click()
    await expect(page.locator("#preview .tag")).to_have_text(["run", "reuse", "run", "run"])
    await button(page, "Fork and compare").click()

    assert await (await fork_shown(mapper, page)).result() == ["A", "b", "C", "D"]
    assert ran.count("b") == 1


async def test_a_comparison_is_read_whole_while_its_fork_drops_reused_calls(mapper, page):
    texts = list("abcdefghijklmnopqrst")
    source = await finished(mapper, "each", texts)
    await page.goto(f"/tasks/{source.id}/fork?before=last")
    await page.get_by_label("Input, as JSON").fill(json.dumps(texts[:1]))
    await button(page, "Fork and compare").click()
    await expect(page.locator("h1")).to_have_text("20 of 21 calls changed")

    for _ in range(10):
        fork = await source.fork(before="last", input=texts[:1])
        address = f"/compare/{source.id}/{fork.id}"
        replies = await asyncio.gather(*(page.request.get(address) for _ in range(3)))
        assert [reply.status for reply in replies] == [200] * 3


async def test_a_fork_is_edited_again_after_an_early_fault_or_at_an_odd_key(mapper, page):
    source = await finished(mapper, "each", ["a ", "b"])
    for before, input, cut in ("last", ["B"], []), ("item:key:a ", ["a "], ["item:key:a "]):
        fork = await source.fork(before=before, input=input)
        await page.goto(f"/compare/{source.id}/{fork.id}")

        await link(page, "Edit and fork again").click()

        assert json.loads(await page.get_by_label("Input, as JSON").input_value()) == input
        await expect(page.locator(".the-cut .call")).to_have_text(cut)
        await button(page, "Fork and compare").click()
        await page.wait_for_url(f"**/compare/{fork.id}/*")


async def test_going_back_shows_the_filter_of_the_list(harness, page):
    await finished(harness, essay, Essay("bees", "plain"))
    await finished(harness, flaky, "no luck")
    await page.goto("/tasks")
    await page.get_by_label("Status").select_option("faulted")
    await expect(page.locator("tbody .name")).to_have_text(["flaky"])

    await page.go_back()

    await expect(page.locator("tbody .name")).to_have_text(["flaky", "essay"])
    await expect(page.get_by_label("Status")).to_have_value("")


async def test_a_fork_under_a_name_that_is_taken_says_so(harness, page):
    chat = await harness.conversation("chat")
    await chat.fork(await note(chat, "one"), name="taken")
    await page.goto("/conversations/chat")
    await link(page, "Fork here").click()

    await page.get_by_label("Name of the fork").fill("taken")
    await button(page, "Fork the conversation").click()

    await expect(page.locator("#problem")).to_contain_text("already a conversation named 'taken'")
