import json

import pytest

from perdure import Aborted
from tests.support.harness_fixtures import until_status
from tests.web.console.helpers import (
    TASKS,
    Essay,
    book,
    essay,
    finished,
    flaky,
    gate,
    research,
    wide,
)


def names(page):
    return [row.split()[0] for row in page.rows()]


async def test_the_list_shows_status_cost_and_lineage_newest_first(harness, console):
    source = await finished(harness, essay, Essay("bees", "plain"))
    await (await source.fork(before="write")).wait()

    fork_row, source_row = (await console.open("/tasks")).rows()

    assert f"completed Fork of {source.id[:18]} before write" in fork_row
    assert fork_row.endswith(" 0.1000")
    assert source_row.endswith(" 1.0000")


async def test_the_list_is_searched_and_filtered(harness, console):
    source = await finished(harness, essay, Essay("bees", "plain"))
    await finished(harness, flaky, "no luck")
    conversation = (await source.info()).conversation_id

    for query, expected in {
        "": ["flaky", "essay"],
        "children=1": ["flaky", "write", "research", "essay"],
        "q=+SEAR+": ["research"],
        f"q={source.id[:18]}": ["essay"],
        "status=Faulted": ["flaky"],
        "name=write": ["write"],
        f"conversation={conversation}": ["essay"],
        "q=nothing": [],
    }.items():
        assert names(await console.open(f"/tasks?{query}")) == expected, query


async def test_the_list_goes_on_a_page_at_a_time_with_its_filters(harness, console):
    await finished(harness, wide, 60)

    first = await console.open("/tasks?name=half")
    second = await console.open(first.links("Older")[0])

    assert (names(first), names(second)) == (["half"] * 50, ["half"] * 10)


async def test_a_task_shows_its_tree_with_the_cost_of_each_subtree(harness, console):
    handle = await finished(harness, book, Essay("bees", "plain"))

    page = await console.open(f"/tasks/{handle.id[:18]}")

    rows = [row.removesuffix(" Fork before here").split() for row in page.get("timeline").rows()]
    assert [(row[0], row[-1]) for row in rows] == [
        ("essay:0", "1.0000"),
        ("research:0", "0.9000"),
        ("write:0", "0.1000"),
    ]
    assert "Spent 1.0000 Tokens 1,200 in, 30 out" in page.get("facts").text
    assert page.get("outcome").text == "Result an essay from notes on bees in a plain voice"
    assert page.links("Fork before here")[2].endswith("before=essay%3A0%2Fwrite%3A0")

    call = await console.open(page.links("write:0")[0])
    assert call.links("Fork the run") == [page.links("Fork before here")[2]]


async def test_a_large_tree_is_paged_and_narrowed_to_a_status(harness, console):
    handle = await finished(harness, wide, 130)

    page = await console.open(f"/tasks/{handle.id}")
    second = (await console.open(page.links("Next")[0])).get("timeline")
    faulted = (await console.open(page.links("faulted")[0])).get("timeline")

    assert names(page.get("timeline")) + names(second) == [f"half:key:{n}" for n in range(130)]
    assert names(faulted) == ["half:key:120"]


async def test_a_faulted_task_shows_its_attempts_output_and_traceback(harness, console):
    page = await console.open(f"/tasks/{(await finished(harness, flaky, 'no luck;')).id}")

    assert "Attempt 1 of start raised ValueError" in page.get("history").text
    assert page.get("output").text == "Output no luck;no luck;"
    assert "raise ValueError(message)" in page.get("traceback").text
    assert page.all("main")[0].attributes["data-pause"] == "0"


async def test_a_signal_that_is_not_json_is_refused_beside_its_form_and_kept(harness, console):
    handle = await harness.start(gate, ["x"])
    await until_status(handle, "sleeping")
    form = (await console.open(f"/tasks/{handle.id}")).get("awaited").form("signal")

    refused = await console.send(form, value="open sesame")
    form = refused.get("awaited").form("signal")
    assert refused.status == 422
    assert "double quotes" in form.get("problem").text
    assert form.fields()["value"] == "open sesame"

    assert "delivered" in (await console.send(form, value='\ufeff"open"\r\n')).get("notice").text
    assert await handle.result() == "open"


async def test_a_refused_signal_is_kept_though_its_task_has_ended_meanwhile(harness, console):
    handle = await harness.start(gate, ["x"])
    await until_status(handle, "sleeping")
    form = (await console.open(f"/tasks/{handle.id}")).get("awaited").form("signal")
    await handle.abort()
    await handle.wait()

    refused = await console.send(form, value="{oops")

    assert refused.get("any-signal").get("problem")
    assert refused.form("signal").fields()["value"] == "{oops"


async def test_a_task_is_aborted(harness, console):
    handle = await harness.start(gate, ["x"])

    await console.send((await console.open(f"/tasks/{handle.id}")).form("abort"))

    assert isinstance(await handle.wait(), Aborted)


async def test_a_large_value_is_cut_and_can_be_seen_whole(harness, console):
    text, items = "word " * 100_000, list(range(50_000))
    handle = await finished(harness, research, text)
    unrun = await harness.start("nobody.has.this", items)

    page = await console.open(f"/tasks/{handle.id}")

    assert len(page.text) < 20_000
    assert await console.whole(page.get("input")) == text
    assert await console.whole(page.get("outcome")) == f"notes on {text}"
    page = await console.open(f"/tasks/{unrun.id}")
    assert json.loads(await console.whole(page.get("input"))) == items


async def test_workers_and_blocked_tasks_are_shown_with_the_reason(harness, console):
    handle = await harness.start("nobody.has.this", None)

    page = await console.open("/workers")

    assert "nobody.has.this 1 missing_task No live worker" in page.get("blocked").rows()[0]
    assert page.get("backlog").rows()[0].startswith("nobody.has.this blocked 1 ")
    assert f"live 0 {len(TASKS) + 1} tasks" in page.get("workers").rows()[0]  # with one undo
    assert "missing_task" in (await console.open(f"/tasks/{handle.id}")).get("blocked").text


async def test_a_bad_address_gives_a_page_that_names_the_cause(harness, console):
    id = (await finished(harness, essay, Essay("bees", "plain"))).id

    for address, status, cause in [
        ("/nowhere", 404, "no page at this address"),
        ("/tasks/ffff", 404, "There is no task 'ffff'"),
        ("/tasks/%00", 404, "There is no task"),
        ("/tasks?status=lost", 422, "'lost'"),
        ("/tasks?name=%00", 422, "unprintable"),
        ("/tasks?after=x", 422, "not a cursor"),
        (f"/tasks/{id}?page=-1", 422, "whole number"),
        (f"/tasks/{id}/fork?before=wrote", 404, "Did you mean write:0?"),
        (f"/tasks/{id}/event?number=9", 404, "no event 9"),
        (f"/compare?a={id}&b=", 404, "There is no task"),
        ("/conversations/%00", 404, "There is no conversation"),
        ("/documents/x", 404, "not a document id"),
    ]:
        assert cause in (await console.open(address, status)).get("problem").text


@pytest.mark.parametrize("body", [b"\xff", b"value=%ff", b"a=1&" * 100])
async def test_a_body_that_is_no_form_is_refused(harness, console, body):
    handle = await harness.start(gate, ["x"])

    response = await console.client.post(f"/tasks/{handle.id}/signal", content=body)

    assert response.status_code == 422
    assert "not one of the console" in response.text
