"""Waiting inside running code: slots, timeouts, `delay` and `receive`."""

import asyncio

import pytest

from perdure import Refused, durable, task
from tests.calls.helpers import AT_ONCE, rerun_once
from tests.support.harness_fixtures import until
from tests.tasks.helpers import (
    PATIENCE,
    Gate,
    echo,
    ending,
    let_worker_catch_up,
    order,
    outcome,
    result,
    sleeper,
)

WAITS = {
    "call": lambda ctx: ctx.call(sleeper, None),
    "map": lambda ctx: ctx.map(sleeper, [0, 1]),
    "delay": lambda ctx: ctx.delay(3600),
    "receive": lambda ctx: ctx.receive(order),
}


async def until_receiving(handle):
    async def receiving():
        return (await handle.info()).awaiting_signals

    await until(receiving)


@pytest.mark.parametrize("effects", [False, True])
async def test_nested_calls_and_maps_finish_on_one_slot(launch, effects):
    running, widths = [], []

    @durable("tree", effects=effects)
    async def tree(ctx, depth):
        running.append(depth)
        await asyncio.sleep(0)
        widths.append(len(running))
        running.pop()
        if depth > 2:
            return await ctx.call(tree, depth - 1)
        if depth == 2:
            return sum(await asyncio.gather(ctx.call(tree, 1), ctx.call(tree, 1)))
        return sum(await ctx.map(tree, [0] * 3)) if depth else 1

    assert await result(await launch(tree, input=40, concurrency=1)) == 6
    assert max(widths) == 1


@pytest.mark.parametrize("wait", WAITS)
async def test_waiting_takes_no_slot_and_an_abort_ends_it(open_worker, wait):
    started = asyncio.Event()

    @durable("subject")
    async def subject(ctx, _):
        started.set()
        await WAITS[wait](ctx)

    worker = await open_worker(subject, sleeper, echo, concurrency=1)
    handle = await worker.start(subject, None)
    await started.wait()
    await let_worker_catch_up(worker)
    await handle.abort()
    assert await ending(handle) == "aborted"


@pytest.mark.parametrize("wait", WAITS)
async def test_a_shutdown_parks_waiting_code_without_draining_it(harness_on_schema, client, wait):
    started = asyncio.Event()

    @durable("subject")
    async def subject(ctx, _):
        started.set()
        await WAITS[wait](ctx)

    handle = await client.start(subject, None)
    async with asyncio.timeout(PATIENCE), harness_on_schema(subject, sleeper, drain=600) as worker:
        await worker.resume()
        await started.wait()
    info = await handle.info()
    assert (info.status, info.restarts) == ("waiting" if wait in ("call", "map") else "sleeping", 0)


async def test_a_call_cut_off_by_a_shutdown_reruns_under_the_same_id(
    harness_on_schema, open_worker, client
):
    gate, runs = Gate(), []

    @durable("slow")
    async def slow(ctx, _):
        runs.append((ctx.task_id, ctx.restarts))
        await gate.hold()

    @durable("subject")
    async def subject(ctx, _):
        await ctx.call(slow, None)
        return ctx.restarts

    handle = await client.start(subject, None)
    async with harness_on_schema(subject, slow) as worker:
        await worker.resume()
        await gate.reached()
    gate.open()
    await open_worker(subject, slow)
    assert await result(handle) == 0
    assert runs == [((await handle.inspect()).calls[0].task_id, 0)] * 2


async def test_only_the_time_between_waits_counts_toward_a_timeout(launch):
    waited = []

    @durable("slow")
    async def slow(ctx, _):
        await ctx.delay(0.4)

    @durable("subject", timeout=0.3)
    async def subject(ctx, _):
        await ctx.call(slow, None)
        await ctx.delay(0.4)
        with pytest.raises(TimeoutError):
            await ctx.receive(order, timeout=0.4)
        waited.append(True)
        await asyncio.Event().wait()

    assert (await outcome(await launch(subject, slow))).error_type == "TimeoutError"
    assert waited == [True]


async def test_a_rerun_keeps_the_deadline_of_each_delay(launch):
    @durable("subject", retry=AT_ONCE)
    async def subject(ctx, _):
        seconds = 0.01 if ctx.attempt == 1 else 3600
        await ctx.delay(seconds)
        await ctx.delay(seconds, key="named")
        rerun_once(ctx)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(ctx.delay(3600), 0.1)
        return ctx.attempt

    assert await result(await launch(subject)) == 2


async def test_a_receive_keeps_its_deadline_through_a_restart(
    harness_on_schema, open_worker, client
):
    timeouts = [1, 3600]

    @durable("subject")
    async def subject(ctx, _):
        await ctx.receive(order, timeout=timeouts.pop(0))

    handle = await client.start(subject, None)
    async with harness_on_schema(subject) as worker:
        await worker.resume()
        await until_receiving(handle)
    await open_worker(subject)
    assert (await outcome(handle)).error_type == "TimeoutError"


async def test_an_expired_receive_raises_on_every_rerun_and_is_closed_to_senders(launch):
    gate = Gate()

    @durable("subject", retry=AT_ONCE)
    async def subject(ctx, _):
        with pytest.raises(TimeoutError):
            await ctx.receive(order, timeout=0.01 if ctx.attempt == 1 else 3600)
        await gate.hold()
        rerun_once(ctx)
        return ctx.attempt

    handle = await launch(subject)
    await gate.reached()
    assert await handle.signal(order, "late") == "closed"
    gate.open()
    assert await result(handle) == 2


async def test_a_rerun_receives_the_same_value_and_one_run_cannot_receive_it_twice(launch, client):
    got = []

    @task("subject", retry=AT_ONCE)
    async def subject(rt):
        got.append(await rt.receive(order))
        with pytest.raises(Refused, match="once"):
            await rt.receive(order)
        rerun_once(rt)
        await rt.checkpoint(later())

    @subject.phase
    async def later(rt):
        with pytest.raises(Refused, match="once"):
            await rt.receive(order)
        await rt.complete(await rt.receive(order, key="early", timeout=0))

    handle = await client.task((await launch(subject)).id)
    await until_receiving(handle)
    await handle.signal(order, "kept", key="early")
    await handle.signal(order, "go")
    assert await result(handle) == "kept"
    assert got == ["go", "go"]
