"""A rerun decides as the runs before it did."""

import asyncio
import tracemalloc
from contextlib import suppress

import anyio
import psycopg
import pytest
from attrs import define

from perdure import Doc, Retry, Settings, TaskError, durable, task, transaction
from tests.functions.helpers import (
    DAY,
    World,
    cancel_all,
    go,
    until_receiving,
)
from tests.support.harness_fixtures import until_status
from tests.tasks.helpers import outcome, result


@pytest.fixture(params=[False, True], ids=["asyncio", "uvloop"])
def anyio_backend(request):
    return "asyncio", {"use_uvloop": request.param}


async def by_timeout(seconds, wait):
    async with asyncio.timeout(seconds):
        return await wait


async def by_wait_for(seconds, wait):
    return await asyncio.wait_for(wait, seconds)


async def by_wait(seconds, wait):
    done, pending = await asyncio.wait([asyncio.create_task(wait)], timeout=seconds)
    await cancel_all(pending)
    if pending:
        raise TimeoutError
    return done.pop().result()


async def by_as_completed(seconds, wait):
    running = asyncio.create_task(wait)
    try:
        return await next(iter(asyncio.as_completed([running], timeout=seconds)))
    finally:
        await cancel_all([running])


async def by_anyio(seconds, wait):
    with anyio.fail_after(seconds):
        return await wait


async def by_anyio_group(seconds, wait):
    results = []

    async def branch():
        results.append(await wait)

    with anyio.fail_after(seconds):
        async with anyio.create_task_group() as group:
            group.start_soon(branch)
    return results[0]


async def by_task_group(seconds, wait):
    async with asyncio.timeout(seconds), asyncio.TaskGroup() as group:
        running = group.create_task(wait)
    return running.result()


async def by_gather(seconds, wait):
    async with asyncio.timeout(seconds):
        return (await asyncio.gather(wait))[0]


TIMEOUTS = [
    by_timeout,
    by_wait_for,
    by_wait,
    by_as_completed,
    by_anyio,
    by_anyio_group,
    by_task_group,
    by_gather,
]


@pytest.mark.parametrize("within", TIMEOUTS)
async def test_a_timeout_keeps_its_deadline_and_its_decision_through_restarts(
    perdure_harness, world, within
):
    runs = []

    @durable("subject")
    async def subject(ctx, _):
        runs.append(1)
        try:
            seen = await within(7 * DAY, ctx.receive(go))
        except TimeoutError:
            seen = await ctx.call(world.act, "refund")
        return [seen, await ctx.receive(go, key="end")]

    settings = Settings(park_after=0)
    async with perdure_harness(tasks=[subject, world.act], settings=settings) as harness:
        handle = await harness.start(subject, None)
        await until_status(handle, "sleeping")
        await harness.advance(7 * DAY - 60)
        assert (world.effects, len(runs)) == ([], 1)
        await harness.advance(120)
        await until_status(handle, "sleeping")
        assert await handle.signal(go, "too late") == "delivered"
        await handle.signal(go, "end", key="end")
        assert await result(handle) == ["refund", "end"]
    assert world.effects == ["refund"]


async def test_what_ended_before_a_deadline_wins_though_no_worker_saw_it_in_time(
    deploy, client, world
):
    @durable("subject")
    async def subject(ctx, _):
        async with asyncio.timeout(1):
            return await ctx.receive(go)

    await deploy(subject)
    await until_receiving(handle := await client.start(subject, None))
    await deploy.stop()
    await handle.signal(go, "in time")
    await asyncio.sleep(1)
    await deploy(subject)
    assert await result(handle) == "in time"


async def test_races_are_won_by_the_same_waits(kit, world):
    orders = []

    @durable("subject")
    async def subject(ctx, _):
        order = []

        async def branch(key):
            order.append(await ctx.receive(go, key=key))

        await asyncio.gather(*map(branch, "abc"))
        orders.append(order)
        await ctx.delay(DAY)
        return order

    harness = await kit(subject)
    handle = await harness.start(subject, None)
    for key in "cab":
        await harness.run_until_idle()
        await handle.signal(go, key, key=key)
    await harness.advance(2 * DAY)
    assert await result(handle) == list("cab")
    assert all(order == list("cab") for order in orders)


async def test_gather_raises_the_same_one_of_two_failures(deploy, client, world):
    @durable("fails")
    async def fails(ctx, key):
        await world.gates[key].hold()
        raise ValueError(key)

    @durable("subject")
    async def subject(ctx, _):
        try:
            await asyncio.gather(ctx.call(fails, "a"), ctx.call(fails, "b"))
        except TaskError as error:
            world.gates["a"].open()
            await ctx.receive(go)
            return error.outcome.message

    await deploy(subject, fails)
    world.gates["b"].open()
    await until_receiving(handle := await client.start(subject, None))
    await deploy(subject, fails)
    await handle.signal(go, "")
    assert await result(handle) == "b"


async def test_a_signal_whose_wait_was_cancelled_is_left_for_a_later_one(kit):
    @durable("subject")
    async def subject(ctx, _):
        with suppress(TimeoutError):
            return ["early", await by_timeout(60, ctx.receive(go))]
        await ctx.delay(60)
        return ["late", await ctx.receive(go)]

    harness = await kit(subject)
    handle = await harness.start(subject, None)
    await harness.advance(90)
    await handle.signal(go, "yes")
    await harness.advance(60)
    assert await result(handle) == ["late", "yes"]


@define
class Wallet:
    credit: int = 100


wallet = Doc("wallet", Wallet)


@transaction("spend")
async def spend(tx, amount):
    (await tx.doc(wallet)).credit -= amount
    tx.append("spent", amount)


async def test_a_rerun_reads_what_the_first_run_read(kit):
    @durable("subject")
    async def subject(ctx, _):
        seen = []
        for _ in range(3):
            found = await ctx.read(wallet)
            seen.append([found and found.credit, [e.data async for e in ctx.entries()]])
            await ctx.call(spend, 10)
            await ctx.delay(60)
        return seen

    harness = await kit(subject, spend)
    handle = await harness.start(subject, None)
    await harness.advance(200)
    assert await result(handle) == [[None, []], [90, [10]], [80, [10, 10]]]


async def test_reads_and_plain_calls_store_no_record(launch, world, database_url, schema):
    @durable("subject")
    async def subject(ctx, _):
        for _ in range(3):
            await ctx.call(world.act, "one")
            await ctx.step(int, "1")
        await ctx.read(wallet)

    await result(await launch(subject, world.act))
    with psycopg.connect(database_url) as connection:
        assert connection.execute(f"SELECT count(*) FROM {schema}.records").fetchone() == (0,)


async def test_a_map_without_keys_finds_its_items_in_any_order(kit, world):
    runs = []

    @durable("subject")
    async def subject(ctx, _):
        runs.append(words := ["a", "b", "b", "c"][:: (-1) ** len(runs)])
        assert await ctx.map(world.act, words) == words
        await ctx.delay(60)

    harness = await kit(subject)
    handle = await harness.start(subject, None)
    await harness.advance(90)
    await result(handle)
    assert sorted(world.effects) == ["a", "b", "b", "c"]


async def test_an_items_id_never_passes_to_another_input(perdure_crashes):
    ids, runs = {}, []

    @durable("item")
    async def item(ctx, word):
        assert ids.setdefault(ctx.task_id, word) == word

    @durable("subject")
    async def subject(ctx, _):
        runs.append(1)
        await ctx.map(item, ["a", "b"][:: (-1) ** len(runs)])

    async def scenario(harness):
        await result(await harness.start(subject, None))

    assert await perdure_crashes(scenario, tasks=[subject, item])


async def test_a_fail_passes_through_callers_and_other_errors_keep_their_cause(kit, world):
    @durable("subject", retry=Retry(2, delay=0))
    async def subject(ctx, what):
        await ctx.call(world.later, [what, 0])

    harness = await kit(subject)
    failed = await outcome(await harness.start(subject, "decline"))
    assert (failed.status, failed.message, failed.detail) == ("failed", "declined", {"code": 51})
    assert world.effects == ["decline"]
    faulted = await outcome(await harness.start(subject, "break"))
    assert "ValueError: broken" in faulted.message
    assert 'raise ValueError("broken")' in faulted.traceback


@pytest.mark.parametrize("form", ["call", "map", "group", "step", "nested"])
async def test_a_retry_runs_the_call_again_whose_error_ended_the_attempt(kit, world, form):
    ids = []

    @durable("flaky")
    async def flaky(ctx, _):
        ids.append(ctx.task_id)
        return 1 / (len(ids) - 1)

    @durable("middle")
    async def middle(ctx, _):
        await ctx.call(flaky, None)

    async def unsteady():
        ids.append("step")
        return 1 / (len(ids) - 1)

    @durable("subject", retry=Retry(2, delay=0))
    async def subject(ctx, _):
        await ctx.call(world.act, "once")
        if form == "group":
            async with asyncio.TaskGroup() as group:
                group.create_task(ctx.call(flaky, None))
                group.create_task(ctx.call(world.later, ["sibling", 60]))
        elif form == "nested":
            await ctx.call(middle, None)
        elif form == "step":
            await ctx.step(unsteady)
        else:
            await (ctx.call(flaky, None) if form == "call" else ctx.map(flaky, [None]))
        await ctx.delay(60)

    harness = await kit(subject, flaky, middle)
    handle = await harness.start(subject, None)
    await harness.advance(200)
    await result(handle)
    assert ids == [ids[0]] * 2
    assert world.effects == ["once", *["sibling"] * (form == "group")]


async def test_a_retry_leaves_a_call_alone_that_was_handled_is_unsafe_or_cannot_be_stored(
    kit, world
):
    @durable("unsafe", replay="unsafe")
    async def unsafe(ctx, _):
        world.effects.append("unsafe")
        raise ValueError

    @durable("unstorable", retry=Retry(3, delay=0))
    async def unstorable(ctx, _) -> int:
        world.effects.append("unstorable")
        return "text"

    @durable("subject", retry=Retry(3, delay=0))
    async def subject(ctx, which):
        if which != "handled":
            await ctx.call(which, None)
        try:
            await ctx.call(world.act, "break")
        finally:
            await ctx.call(world.act, "refund")

    harness = await kit(subject, unsafe, unstorable)
    for which in ("unsafe", "unstorable", "handled"):
        assert (await outcome(await harness.start(subject, which))).status == "faulted"
    assert world.effects == ["unsafe", "unstorable", "break", "refund"]


async def test_a_retry_may_take_another_way_round_the_call_that_failed(kit, world):
    @durable("subject", retry=Retry(2, delay=0))
    async def subject(ctx, _):
        if ctx.attempt == 1:
            await ctx.call(world.act, "break")
        return await ctx.call(world.later, ["fallback", 60])

    harness = await kit(subject)
    handle = await harness.start(subject, None)
    await harness.advance(90)
    assert await result(handle) == "fallback"


async def test_a_rerun_holds_only_a_few_of_its_earlier_results(deploy, client):
    megabyte, held = 2**20, []

    @durable("large")
    async def large(ctx, _):
        return "x" * megabyte

    @durable("subject")
    async def subject(ctx, _):
        for _ in range(24):
            await ctx.call(large, None)
            held.append(tracemalloc.get_traced_memory()[0])
        await ctx.receive(go)

    await deploy(subject, large)
    await until_receiving(handle := await client.start(subject, None))
    await deploy(subject, large)
    tracemalloc.start()
    try:
        await handle.signal(go, "")
        await result(handle)
    finally:
        tracemalloc.stop()
    assert 0 < max(held) < 10 * megabyte


async def test_a_phase_keeps_its_timeouts_too(kit, world):
    @task("subject")
    async def subject(rt):
        with suppress(TimeoutError):
            await by_timeout(60, rt.call(world.later, ["ship", 90]))
        await rt.delay(DAY)
        await rt.complete("gave up")

    harness = await kit(subject)
    handle = await harness.start(subject, None)
    await harness.advance(2 * DAY)
    assert (await result(handle), world.effects) == ("gave up", [])


async def test_the_hosts_timeouts_and_the_functions_own_io_are_left_alone(kit):
    async def echo(reader, writer):
        writer.write(await reader.readline())
        writer.close()

    @durable("subject")
    async def subject(ctx, port):
        await ctx.delay(0)
        with pytest.raises(TimeoutError):
            await by_timeout(0.01, asyncio.sleep(600))
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(b"hello\n")
        line = await by_wait_for(30, reader.readline())
        writer.close()
        return line.decode()

    harness = await kit(subject)
    async with await asyncio.start_server(echo, "127.0.0.1", 0) as server, asyncio.timeout(600):
        handle = await harness.start(subject, server.sockets[0].getsockname()[1])
        await harness.advance(DAY)
        assert await result(handle) == "hello\n"


async def test_a_fork_inherits_the_decisions_before_its_cut(kit, world):
    @durable("subject")
    async def subject(ctx, _):
        credit = (await ctx.read(wallet)) is None
        await ctx.call(spend, 1)
        with suppress(TimeoutError):
            await by_timeout(DAY, ctx.receive(go))
        return [credit, await ctx.call(world.act, "last")]

    harness = await kit(subject, spend)
    source = await harness.start(subject, None)
    await harness.advance(2 * DAY)
    assert await result(await source.fork(before="act")) == [True, "last"]


@pytest.mark.slow
async def test_a_checkout_comes_through_a_crash_and_a_deploy_at_every_commit(perdure_crashes):
    world = World()

    @durable("subject")
    async def subject(ctx, _):
        await ctx.call(world.act, "charge")
        shipped = False
        try:
            await by_timeout(DAY, ctx.delay(60))
            shipped = bool(await ctx.call(world.act, "ship"))
        finally:
            if not shipped:
                await ctx.call(world.act, "refund")

    async def scenario(harness):
        world.effects.clear()
        handle = await harness.start(subject, None)
        await harness.advance(90)
        await result(handle)
        assert set(world.effects) == {"charge", "ship"}

    assert await perdure_crashes(scenario, tasks=[subject, world.act])
