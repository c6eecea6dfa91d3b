"""A page says what is really going on: why a run does not get on, or has ended badly."""

import asyncio
from datetime import UTC, datetime, timedelta

import psycopg
from psycopg import sql

from perdure import Context, Runtime, Signal, durable, task
from perdure.operations.trends import read_trends
from tests.support.harness_fixtures import until, until_status
from tests.web.console.helpers import asked_to_pay, finished, flaky, go, note, payer, sale


@durable("middle")
async def middle(ctx: Context, name: str) -> None:
    await ctx.call(name, None)


@durable("outer")
async def outer(ctx: Context, name: str) -> None:
    await ctx.call(middle, name)


async def page_that_says(console, address, text):
    async def says():
        page = await console.open(address)
        return text in page.text and page

    return await until(says)


async def test_a_blocked_call_is_shown_on_each_owner_and_found_by_its_reason(open_worker, console):
    harness = await open_worker(outer, middle)
    other = await finished(harness, sale, 1)
    run = await harness.start(outer, "absent")

    page = await page_that_says(console, f"/tasks/{run.id}", "Blocked: missing_task")

    assert "It waits for absent" in page.get("blocked").text
    assert all(" blocked " in row for row in page.get("timeline").rows())
    for query in "status=blocked", "reason=missing_task":
        (row,) = (await console.open(f"/tasks?{query}")).rows()
        assert f"outer {run.id[:18]} missing_task in absent blocked" in row
    assert (await console.open("/tasks?reason=diverged")).rows() == []
    compared = await console.open(f"/compare/{other.id}/{run.id}")
    assert compared.get("calls").text.count("blocked") == 2
    assert "1 task blocked" in (await console.open("/")).get("verdict").text


async def test_an_abort_that_is_pending_is_shown_on_all_that_unwind(open_worker, console):
    began, may_end = asyncio.Event(), asyncio.Event()

    @task("stubborn")
    async def stubborn(rt: Runtime[None, None]) -> None:
        began.set()
        await asyncio.Event().wait()

    @stubborn.on_abort
    async def linger(rt: Runtime[None, None]) -> None:
        await may_end.wait()
        await rt.aborted()

    run = await (await open_worker(outer, middle, stubborn)).start(outer, "stubborn")
    await began.wait()
    await run.abort()

    async def all_unwind():
        page = await console.open(f"/tasks/{run.id}")
        return [" aborting " in row for row in page.get("timeline").rows()] == [True, True] and page

    assert "An abort is pending" in (await until(all_unwind)).text
    assert " aborting " in (await console.open("/tasks")).rows()[0]
    may_end.set()
    await run.wait()


async def test_a_sole_worker_whose_lease_has_run_out_is_dead(
    harness_on_schema, open_client, open_console, database_url, schema
):
    async with harness_on_schema(flaky) as worker:
        await worker.resume()
    with psycopg.connect(database_url) as connection:  # as a kill leaves it
        killed = "UPDATE {}.workers SET state = 'live', beat_at = now() - interval '30 minutes'"
        connection.execute(sql.SQL(killed).format(sql.Identifier(schema)))
    client = await open_client()
    await client.start("flaky", "x")
    console = await open_console(client)

    assert " dead " in (await console.open("/workers")).get("workers").rows()[0]
    assert "No worker is live" in (await console.open("/")).get("verdict").text


async def test_a_conversation_says_that_it_awaits_approval(open_worker, console):
    await asked_to_pay(await open_worker(payer([], "5")), 1)

    for address in "/conversations", "/conversations/chat", "/tasks":
        await page_that_says(console, address, "awaits approval")
    assert "payer asks to run transfer" in (await console.open("/")).get("asks").text


async def test_a_responder_that_raised_says_what(open_worker, console):
    @durable("crasher")
    async def crasher(ctx: Context, inputs: list) -> None:
        raise KeyError("the price list")

    chat = await (await open_worker(crasher)).conversation("chat", responder=crasher)
    await (await chat.submit("hello")).wait()

    page = await console.open("/conversations/chat")

    assert "The last run faulted. KeyError: 'the price list'" in page.get("failure").text


async def test_every_key_that_is_awaited_has_a_form(open_worker, console):
    votes = Signal("vote", bool)

    @task("ballot")
    async def ballot(rt: Runtime[None, None]) -> None:
        await rt.sleep(signals=[go.key(), *(votes.key(str(n)) for n in range(7))], then=count())

    @ballot.phase
    async def count(rt: Runtime[None, None]) -> None: ...

    handle = await (await open_worker(ballot)).start(ballot, None)
    await until_status(handle, "sleeping")

    assert len((await console.open(f"/tasks/{handle.id}")).get("awaited").all("form")) == 8


async def test_a_long_answer_is_read_whole_as_text(harness, console):
    chat, text = await harness.conversation("chat"), 'a "line"\n' * 1000
    await chat.write("assistant", {"text": text, "tool_calls": []})

    assert await console.whole((await console.open("/conversations/chat")).get("chat")) == text


async def test_a_mistyped_name_is_corrected_and_a_document_names_its_conversation(harness, console):
    await note(await harness.conversation("weekend"), "text")

    missed = await console.open("/conversations?open=wekend", 404)

    chat = await console.open(missed.get("similar").links("weekend")[0])
    assert (await console.open(chat.links("notes")[0])).links("weekend") == [chat.path]


async def test_the_charts_count_what_has_ended_failed_and_is_unfinished(harness, console):
    for number in 1, 2, -1:
        await finished(harness, sale, number)
    await harness.start("absent", None)

    for period in "hour", "day", "week":
        page = await console.open(f"/?period={period}")
        figures = [
            page.get(f"chart-{id}").all("b")[0].text for id in ("throughput", "failures", "backlog")
        ]
        assert figures == ["7", "1", "1"]
        assert page.get("chart-latency").all("b")[0].text.endswith("s")


async def test_a_task_is_unfinished_in_each_interval_that_it_outlived(
    harness, database_url, schema
):
    first, hour = datetime(2020, 1, 1, tzinfo=UTC), timedelta(hours=1)
    # Their starts and ends, in hours.
    lives = [(-5, 1.5), (0.5, 2.5), (1.2, 1.201), (1.5, None)]
    with psycopg.connect(database_url) as connection:
        move = sql.SQL("UPDATE {}.tasks SET created_at = %s, ended_at = %s WHERE id = %s")
        for start, end in lives:
            handle = await (finished(harness, sale, -1) if end else harness.start("absent", None))
            moments = [first + start * hour, end and first + end * hour]
            connection.execute(move.format(sql.Identifier(schema)), [*moments, handle.id])

    found = await read_trends(harness, first, hour, 4)

    assert [each.unfinished for each in found] == [2, 2, 1, 1]
    assert [each.ended for each in found] == [each.failed for each in found] == [0, 2, 1, 0]


async def test_errors_are_grouped_whatever_their_keys_and_values(open_worker, console):
    @durable("each")
    async def each(ctx: Context, message: str) -> None:
        await ctx.map(flaky, [message], key=str)

    harness = await open_worker(each, flaky)
    for message in "no 'ada' (a@x.org) in 12", "no 'bo' (b@y.org) in 7", "it isn't Ada's":
        await finished(harness, each, message)

    many, one = (await console.open("/")).get("failed").rows()

    assert many.startswith("ValueError: no 'bo' (b@y.org) in 7 (in flaky) each faulted 2 ")
    assert one.startswith("ValueError: it isn't Ada's (in flaky) each faulted 1 ")
