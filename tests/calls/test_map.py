"""`map`: order, its limit, and what a bad outcome does to the other items."""

import asyncio

import pytest

from perdure import Fail, InvalidValue, TaskError, durable, task
from tests.calls.helpers import AT_ONCE, identities, rerun_once, spy
from tests.tasks.helpers import Gate, echo, ending, result


async def test_results_come_in_input_order_with_no_more_at_once_than_the_limit(launch):
    running, widths, last_started = set(), [], asyncio.Event()

    @durable("item")
    async def item(ctx, n):
        running.add(n)
        widths.append(len(running))
        if n == 5:
            last_started.set()
        await (last_started.wait() if n == 0 else asyncio.sleep(0))
        running.remove(n)
        return n

    @durable("subject")
    async def subject(ctx, _):
        return [await ctx.map(item, iter(range(6)), concurrency=2), await ctx.map(item, [])]

    assert await result(await launch(subject, item)) == [list(range(6)), []]
    assert max(widths) == 2


@pytest.mark.parametrize("has_handler", [False, True])
async def test_a_bad_item_stops_the_map_and_the_rest_end_before_it_raises(launch, has_handler):
    gate, ran, seen = Gate(), [], []

    @task("item")
    async def item(rt):
        ran.append(rt.input)
        await (gate.hold() if rt.input == "slow" else gate.reached())
        raise Fail("as ordered")

    async def undo(rt): ...

    if has_handler:
        item.on_abort(undo)

    @task("subject", retry=AT_ONCE)
    async def subject(rt):
        with pytest.raises(TaskError) as raised:
            await rt.map(item, ["slow", "bad", "never"], concurrency=2)
        children = [(child.status, child.outcome.status) for child in await rt.children()]
        seen.append((raised.value.outcome.status, children))
        rerun_once(rt)
        await rt.complete(None)

    await result(await launch(subject, item))
    assert sorted(ran) == ["bad", "slow"]
    assert seen == [("failed", [("terminal", "aborted"), ("terminal", "failed")])] * 2


async def test_a_rerun_finds_keyed_items_in_any_order(launch):
    ran = []
    item = spy("item", ran)

    @durable("subject", retry=AT_ONCE)
    async def subject(ctx, _):
        results = await ctx.map(item, list("ab" if ctx.attempt == 1 else "cba"), key=str)
        rerun_once(ctx)
        return results

    assert await result(await launch(subject, item)) == list("cba")
    assert sorted(ran) == list("abc")


async def test_aborting_an_owner_aborts_the_running_items_and_starts_no_more(launch):
    gate = Gate()

    @durable("item")
    async def item(ctx, _):
        await ctx.memo("stored", True)
        await gate.hold()

    @durable("subject")
    async def subject(ctx, _):
        await ctx.map(item, range(5), concurrency=1)

    handle = await launch(subject, item)
    await gate.reached()
    await handle.abort()
    assert await ending(handle) == "aborted"
    assert [call.outcome.status for call in (await handle.inspect()).calls] == ["aborted"]


async def test_bad_arguments_are_refused_before_any_item_runs(launch):
    @durable("subject")
    async def subject(ctx, _):
        for inputs, options in [
            ([1], {"concurrency": 0}),
            ([1], {"concurrency": 1.5}),
            ([1], {"key": "name"}),
            ("text", {}),
            (None, {}),
            ([1, object()], {}),
        ]:
            with pytest.raises(InvalidValue):
                await ctx.map(echo, inputs, **options)
        await ctx.map(echo, [1])

    await result(handle := await launch(subject))
    assert await identities(handle) == ["test.echo:0"]
