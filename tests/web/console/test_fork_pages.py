import asyncio
import re

from perdure import Context, Faulted, durable
from tests.web.console.helpers import TASKS, Essay, essay, finished, order, research, wide

BEES = Essay("bees", "pompous")


async def fork_form(console, source, before):
    return (await console.open(f"/tasks/{source.id}/fork?before={before}")).form("fork")


async def fork_on(harness, page):
    fork = await harness.task(page.path.rpartition("/")[2])
    await fork.wait()
    return fork


async def test_the_preview_says_what_is_reused_and_what_that_saves(harness, console):
    source = await finished(harness, essay, BEES)

    preview = (await console.open(f"/tasks/{source.id}/fork?before=write")).get("preview")

    assert preview.rows() == [
        "research:0 reuse 0.9000 Edit result Cut here",
        "write:0 run 0.1000 Edit result The cut",
    ]
    assert "Reuses 1 call, worth 0.9000, and runs 1 again, which cost 0.1000" in preview.text


async def test_the_preview_of_a_large_run_opens_at_the_cut(harness, console):
    source = await finished(harness, wide, 130)

    page = await console.open(f"/tasks/{source.id}/fork?before=half:key:110")

    assert "half:key:110 run – Edit result The cut" in page.get("preview").rows()  # noqa: RUF001


async def test_a_form_sent_twice_forks_once_and_an_edited_one_forks_again(harness, console):
    form = await fork_form(console, await finished(harness, essay, BEES), "write")

    first, second = await asyncio.gather(console.send(form), console.send(form))
    edited = await console.send(form, input='{"topic": "bees", "tone": "plain"}')

    assert first.path == second.path != edited.path
    assert len([task async for task in harness.tasks(name="essay")]) == 3


async def test_a_stale_call_runs_again_unless_the_form_says_otherwise(harness, console):
    form = await fork_form(console, await finished(harness, essay, BEES), "write")
    wasps = '{"topic": "wasps", "tone": "pompous"}'

    fresh = await fork_on(harness, await console.send(form, input=wasps))
    assert "notes on wasps" in await fresh.result()

    lenient = await console.send(form, input=wasps, on_stale="reuse")
    await fork_on(harness, lenient)
    page = await console.open(f"{lenient.path}?only=stale")
    assert "1 reused call is stale" in page.get("stale").text
    assert "research:0" in page.get("calls").text
    assert "write:0" not in page.get("calls").text

    strict = await fork_on(harness, await console.send(form, input=wasps, on_stale="fault"))
    assert isinstance(await strict.wait(), Faulted)


async def test_outside_effects_are_repeated_only_when_that_is_ticked(harness, console):
    form = await fork_form(console, await finished(harness, order, 5), "charge")

    refused = await console.send(form, input="7")
    assert refused.status == 409
    assert 'charge:0. Cut after those, or tick "Repeat' in refused.get("problem").text
    assert refused.form("fork").get("effects")

    accepted = await console.send(refused.form("fork"), repeat_effects="1")
    assert await (await fork_on(harness, accepted)).result() == 7


async def test_a_host_with_the_code_refuses_an_unfit_input_and_keeps_it(harness, open_console):
    console = await open_console(harness)
    form = await fork_form(console, await finished(harness, essay, BEES), "write")
    typed = '\n{"topic": "bees", "tone": 3}'

    refused = await console.send(form, input=typed)

    assert "tone" in refused.get("problem").text
    assert refused.form("fork").fields()["input"] == typed


async def test_an_input_too_large_to_edit_is_kept_as_it_is(harness, console):
    source = await finished(harness, essay, Essay("bees " * 50_000, "plain"))
    form = await fork_form(console, source, "research")

    fork = await fork_on(harness, await console.send(form))

    assert "too large to edit" in form.text
    assert await fork.result() == await source.result()


async def test_any_two_tasks_are_compared(harness, console):
    a, b = await finished(harness, essay, BEES), await finished(harness, research, "bees")

    page = await console.open(f"/compare?a={a.id[:18]}&b={b.id}")

    assert page.all("h1")[0].text == "2 of 2 calls changed"
    assert page.get("calls").text.count("Not made") == 2


async def test_the_rows_that_changed_are_those_that_the_library_finds(open_worker, console):
    @durable("same")
    async def same(ctx: Context, value):
        return value

    @durable("each")
    async def each(ctx: Context, values: list) -> None:
        for value in values:
            await ctx.call(same, value)

    harness = await open_worker(same, each)
    a = await finished(harness, each, [{"x": 1, "y": 2}, 1, "kept", "old"])
    b = await finished(harness, each, [{"y": 2, "x": 1}, True, "kept", "new", "more"])

    page = await console.open(f"/compare/{a.id}/{b.id}?only=changed")

    expected = [row.identity for row in (await harness.compare(a.id, b.id)).calls if row.changed]
    assert re.findall(r"same:\d", page.get("calls").text) == expected
    assert expected == ["same:1", "same:3", "same:4"]


async def test_a_fork_that_no_worker_can_run_says_so_and_stays_live(
    harness_on_schema, open_client, open_console
):
    async with harness_on_schema(*TASKS) as worker:
        await worker.resume()
        source = await finished(worker, essay, BEES)
    console = await open_console(await open_client())

    page = await console.send(await fork_form(console, source, "write"))

    assert "No live worker has essay" in page.get("blocked").text
    assert "Not made yet" in page.get("calls").text
    assert page.all("main")[0].attributes["data-pause"] != "0"
