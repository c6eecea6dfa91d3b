"""In Chromium: recovering, finding and starting work, and steering agents and schedules."""

import asyncio

import pytest
from playwright.async_api import expect

from perdure import Aborted, Context, Doc, Faulted, Limit, NotFound, durable
from perdure.web.console import bulk_pages
from tests.agent.helpers import echoing_run, waiting_for_people
from tests.support.harness_fixtures import until_status
from tests.web.console.browsing import button, confirm_in_menu, fork_shown, link
from tests.web.console.helpers import (
    Essay,
    essay,
    finished,
    flaky,
    gate,
    note,
    pay,
    refunds,
    sale,
    sales_in_an_outage,
)

pytestmark = pytest.mark.slow


async def test_the_first_page_leads_from_failures_to_their_cause_and_one_retry(
    harness, page, monkeypatch
):
    monkeypatch.setattr(bulk_pages, "_BATCH", 2)
    monkeypatch.setattr(bulk_pages, "_SECONDS_PER_REQUEST", 0)
    await expect(page.locator("h1")).to_have_text("All is well")
    *runs, retried_meanwhile = await sales_in_an_outage(harness, 1, 2, 3, 4, 5)
    other = await finished(harness, sale, -1)
    await expect(page.locator("#verdict")).to_contain_text("6 runs failed")
    await expect(page.locator("#failed tbody b")).to_have_text(["5", "1"])

    await page.get_by_role("link", name="the depot refused parcel").click()
    await expect(page.locator("#cause")).to_contain_text("The call ship:0 had the input 5")
    await expect(page.locator("#cause")).to_contain_text("raise ConnectionError")
    await link(page, "Retry all…").click()
    await expect(page.locator("h1")).to_have_text("Retry 5 runs?")
    (uncounted,) = await sales_in_an_outage(harness, 6)
    await retried_meanwhile.retry()
    await button(page, "Retry 5 runs").click()

    await expect(page.locator("h1")).to_have_text("Retried 4 of 5 runs")
    await expect(page.locator("#skipped")).to_contain_text("1 run had changed")
    assert [await run.result() for run in runs] == ["shipped"] * 4
    assert isinstance(await uncounted.wait(), Faulted)
    assert "retry" not in [event.type for event in await other.history()]


async def test_one_run_is_retried_and_then_undone(harness, page):
    (run,) = await sales_in_an_outage(harness, 7)
    refunds.clear()
    await page.goto(f"/tasks/{run.id}")

    await confirm_in_menu(page, "Retry…", "Retry the run")
    await expect(page.locator("#outcome")).to_contain_text("shipped")
    await confirm_in_menu(page, "Undo…", "Undo the run")

    await expect(page.locator("#heading .tag")).to_have_text("undone")
    assert refunds == [7]


async def test_all_that_match_are_undone_or_aborted_after_a_count(harness, page):
    live = {}
    for number, tenant in enumerate(["a", "b", "a"]):
        await finished(harness, sale, number, labels={"tenant": tenant})
        live[number] = await harness.start(gate, ["x"], labels={"tenant": tenant})
    refunds.clear()

    for verb in "Undo", "Abort":
        await page.goto("/tasks?label=tenant=a")
        await link(page, f"{verb} all…").click()
        await button(page, f"{verb} 2 runs").click()
        await expect(page.locator("h1")).to_have_text(f"Began to {verb.lower()} 2 of 2 runs")

    await page.goto("/tasks?name=sale")
    await expect(page.locator("tbody .tag")).to_have_text(["undone", "undone"])
    assert sorted(refunds) == [0, 2]
    assert [type(await live[number].wait()) for number in (0, 2)] == [Aborted, Aborted]
    await until_status(live[1], "sleeping")


async def test_tasks_are_found_by_label_request_id_time_and_outcome(harness, page):
    await finished(harness, sale, -1, labels={"customer": "Ada L"})
    await finished(harness, essay, Essay("bees", "plain"), request_id="essay-1")
    between = (await (await finished(harness, flaky, "no luck")).info()).created_at.isoformat()

    for label, text, expected in [
        ("Labels", 'customer="Ada L"', ["sale"]),
        ("Request id", "essay-1", ["essay"]),
        ("Ended since", between, ["flaky"]),
        ("Ended until", between, ["essay", "sale"]),
    ]:
        await page.goto("/tasks")
        await page.get_by_text("More filters").click()
        await page.get_by_label(label).fill(text)
        await button(page, "Search").click()
        await expect(page.locator("tbody .name")).to_have_text(expected)

    await page.goto("/tasks")
    await page.get_by_label("Status").select_option("failed or faulted")
    errors = ["ValueError: no luck", "nothing is left"]
    await expect(page.locator("tbody .trouble")).to_have_text(errors)


async def test_a_task_is_started_once_its_input_fits(harness, page):
    await page.goto("/tasks")
    await link(page, "Start a task…").click()
    await expect(page.get_by_role("option").filter(has_text="pay")).to_have_text([pay.name])
    await page.get_by_label("Task", exact=True).select_option("essay")
    input = page.get_by_label("Input, as JSON: {topic: string, tone: string}")

    await input.fill('{"topic": "bees", "tone": 3}')
    await page.get_by_label("Labels").fill("tenant=acme")
    await button(page, "Start the task").click()
    await expect(page.locator("#problem")).to_contain_text("at /tone it is of type integer")
    await input.fill('{"topic": "bees", "tone": "plain"}')
    await button(page, "Start the task").dblclick()

    await expect(page.locator("#outcome")).to_contain_text("notes on bees in a plain voice")
    assert [info.labels async for info in harness.tasks(name="essay")] == [{"tenant": "acme"}]


async def test_a_schedule_is_paused_backfilled_triggered_and_deleted(harness, page):
    schedule = await harness.schedule("eu/nightly", sale, 1, every=86_400, overlap="allow")
    await link(page, "Schedules").click()
    await link(page, "eu/nightly").click()

    for words, state in ("Pause", "paused"), ("Unpause", "active"):
        await button(page, words).click()
        await expect(page.locator("#heading .badge")).to_have_text(state)
        assert (await schedule.info()).paused == (state == "paused")

    await page.get_by_text("Backfill…").click()
    await page.get_by_label("Since").fill("last time")
    await button(page, "Queue the times").click()
    await expect(page.locator("#backfill #problem")).to_contain_text("last time")
    await page.get_by_label("Since").fill("2d ago")
    await button(page, "Queue the times").click()
    await expect(page.locator("#firings .badge")).to_have_text(["completed"] * 2)

    await confirm_in_menu(page, "Trigger…", "Start it now")
    await expect(page.locator("#outcome")).to_contain_text("shipped")
    await page.go_back()
    await link(page, "sale").click()
    await expect(page.locator("tbody .name")).to_have_text(["sale"] * 3)
    await page.go_back()
    await confirm_in_menu(page, "Delete…", "Delete the schedule")
    await expect(page.locator("#found")).to_contain_text("There are none")
    with pytest.raises(NotFound):
        await schedule.info()


async def test_what_waits_for_a_person_is_reached_from_the_first_page(open_worker, page):
    desk = await waiting_for_people(open_worker)
    await expect(page.locator("#verdict")).to_contain_text("4 calls waiting for a person")
    await link(page, "desk").first.click()
    one, two, three, question = [page.locator(f'form[id$="-{id}"]') for id in desk.ids]

    await button(question, "L").click()
    await three.get_by_text("Edit the arguments").click()
    await three.get_by_label("Arguments, as JSON").fill('{"n": 50}')
    await button(three, "Approve as edited").click()
    await two.get_by_label("Reason for denying").fill("Too much.")
    await button(two, "Deny").click()
    await button(one, "Approve").click()

    assert await desk.told() == ["2", "The call was denied. Too much.", "100", "L"]
    await expect(page.locator("#asks > *")).to_have_count(0)


async def test_an_agents_turn_is_shown_and_forked_with_another_result(open_worker, page):
    harness, run = await echoing_run(open_worker)
    await page.goto(f"/tasks/{run.id}")
    await link(page, "bot.request:1").click()
    await link(page, "See the exact request").click()
    await expect(page.locator("#instructions")).to_contain_text("Say")
    await expect(page.locator("#messages .entry b")).to_have_text(
        ["user", "assistant", "tool_result"]
    )

    await link(page, "Fork the run before this request").click()
    await link(page.get_by_role("row", name="bot.tool:0"), "Edit result").click()
    await page.get_by_label("Result of bot.tool:0").fill('"nine"')
    await button(page, "Fork and compare").click()

    assert await (await fork_shown(harness, page)).result() == "Say hi nine"
    await expect(page.locator(".compared .tag", has_text="edited")).to_have_count(1)


async def test_an_input_is_edited_and_tried_again_in_a_fork(harness, page):
    chat = await harness.conversation("chat", responder=gate)
    await note(chat, "earlier")
    await chat.submit("a teapot")
    await page.goto("/conversations/chat")

    await link(page, "Edit").click()
    await expect(page.get_by_label("Input")).to_have_value("a teapot")
    await page.get_by_label("Input").fill("a kettle")
    await page.get_by_label("Name of the fork").fill("again")
    await button(page, "Fork and send").dblclick()

    await expect(page.locator("h1")).to_have_text("again")
    await expect(page.locator(".entry .prose")).to_have_text(["earlier", "a kettle"])
    assert await (await harness.conversation("again")).queued() == []


async def test_an_evals_results_lead_to_comparisons_with_the_worse_first(harness, page):
    runs = [await finished(harness, "half", number) for number in (1, 60, 0)]
    await harness.evaluate([run.id for run in runs], input=lambda number: 2 * number)

    await link(page, "Evals").click()
    await link(page, "half").click()

    await expect(page.locator("#trials .badge")).to_have_count(3)
    worst, *others = await page.locator("#trials .badge").all_text_contents()
    assert (worst, sorted(others)) == ("got worse", ["changed", "same"])
    await link(page, "Compare").first.click()
    await expect(page.locator("#runs")).to_contain_text("ZeroDivisionError")


async def test_global_documents_are_listed_in_the_order_of_their_keys(harness, page):
    prices = Doc("prices", dict[str, int], scope="global", initial=dict)
    for key in "tea", "bread", "jam":
        async with (await harness.conversation("shop")).commit() as tx:
            (await tx.doc(prices, key=key))["cents"] = len(key)

    await link(page, "Documents").click()

    await expect(page.locator("#found a .soft")).to_have_text(["bread", "jam", "tea"])
    await link(page, "prices bread").click()
    await expect(page.locator("#value")).to_contain_text('"cents": 5')


async def test_a_task_is_paused_and_the_run_that_waits_for_it_says_so(harness, page):
    await page.goto("/tasks?name=ship")
    await link(page, "Pause…").click()
    await button(page, "Pause").click()
    await expect(button(page, "Unpause")).to_be_visible()
    run = await harness.start(sale, 1)

    await page.goto(f"/tasks/{run.id}")
    await expect(page.locator("#held")).to_contain_text("Held back by a pause. It waits for ship")
    await link(page, "Overview").click()
    await link(page, "Paused: ship").click()
    await button(page, "Unpause").click()

    assert await run.result() == "shipped"


async def test_a_limit_shows_its_use_and_the_task_that_it_holds_back(open_worker, page):
    began = asyncio.Event()

    @durable("call_bank", limits=[Limit("bank", concurrency=1)])
    async def call_bank(ctx: Context, _: None) -> None:
        began.set()
        await asyncio.Event().wait()

    worker = await open_worker(call_bank)
    await worker.start(call_bank, None)
    await began.wait()
    await worker.start(call_bank, None)

    await link(page, "Limits").click()
    await expect(page.locator("#limits tbody")).to_contain_text("1 of 1")
    await link(page, "call_bank").click()
    await expect(page.locator("tbody .badge")).to_have_text(["at a limit", "running"])
