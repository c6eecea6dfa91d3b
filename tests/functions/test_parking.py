"""A function that only waits holds no process."""

import asyncio

import pytest

from perdure import durable, task
from tests.functions.helpers import (
    DAY,
    go,
    until_receiving,
    until_true,
)
from tests.support.harness_fixtures import until, until_status
from tests.tasks.helpers import echo, result, status


async def test_a_deploy_parks_waiting_functions_and_reruns_none(deploy, client, world):
    runs = []

    @durable("subject")
    async def subject(ctx, key):
        runs.append(key)
        return await (ctx.receive(go) if key == "signal" else ctx.call(inner, None))

    @durable("inner")
    async def inner(ctx, _):
        runs.append("inner")
        return await ctx.receive(go)

    await deploy(subject, inner)
    first, second = [await client.start(subject, key) for key in ("signal", "call")]
    await until_true(lambda: len(runs) == 3)
    await deploy(subject, inner, echo)
    await result(await client.start(echo, None))
    assert (await status(first), await status(second), len(runs)) == ("sleeping", "waiting", 3)
    await (await client.task((await second.inspect()).calls[0].task_id)).signal(go, "up")
    assert await result(second) == "up"


async def test_a_map_is_rerun_once_when_all_its_items_have_ended(deploy, client, world):
    runs = []

    @durable("subject")
    async def subject(ctx, _):
        runs.append(1)
        return await ctx.map(world.held, list("abc"))

    await deploy(subject, park_after=0.1)
    await until_status(handle := await client.start(subject, None), "waiting")
    for key in "abc":
        world.gates[key].open()
        await until_true(lambda key=key: key in world.effects)
    assert (await result(handle), len(runs)) == (list("abc"), 2)


async def test_a_parked_map_goes_on_starting_items(kit, world):
    @durable("subject")
    async def subject(ctx, _):
        return await ctx.map(world.later, [[word, 60] for word in "abcde"], concurrency=2)

    harness = await kit(subject)
    handle = await harness.start(subject, None)
    await harness.advance(190)
    assert await result(handle) == list("abcde")


async def test_a_chain_of_quick_calls_is_never_rerun(launch, world):
    runs = []

    @durable("subject")
    async def subject(ctx, _):
        runs.append(1)
        for _ in range(200):
            await ctx.call(world.act, "")

    await result(await launch(subject, world.act, park_after=1, concurrency=1, held_runs=1))
    assert len(runs) == 1


@pytest.mark.parametrize("busy", ["step", "branch", "unsafe", "commit", "asked"])
async def test_code_with_other_work_or_that_must_not_rerun_stays(launch, client, world, busy):
    @durable("witness")
    async def witness(ctx, _):
        await ctx.receive(go)

    @task("subject", replay="unsafe" if busy == "unsafe" else "safe")
    async def subject(rt):
        others = []
        if busy in ("step", "branch"):
            hold = world.gates["own"].hold
            others.append(rt.step(hold) if busy == "step" else hold())
        elif busy == "commit":
            async with rt.commit() as tx:
                tx.append("once")
        elif busy == "asked":
            rt.keep_in_memory()
        await asyncio.gather(rt.receive(go), *others)
        await rt.complete(None)

    await until_receiving(handle := await launch(subject, witness, park_after=0))
    await until_status(await client.start(witness, None), "sleeping")
    assert await status(handle) == "running"


async def test_a_parked_task_is_woken_by_a_submission(deploy, client):
    @task("responder")
    async def responder(rt):
        await rt.complete(await rt.receive(go))

    @durable("subject")
    async def subject(ctx, id):
        return (await ctx.wait_submission(id)).answer.data

    await deploy(subject, responder, park_after=0)
    submission = await (await client.conversation(responder=responder)).submit("hello")
    await until_status(handle := await client.start(subject, submission.id), "waiting")
    await (await client.task((await submission.info()).run_id)).signal(go, "answer")
    assert await result(handle) == "answer"


async def test_a_crowded_worker_parks_at_once(deploy, client):
    @durable("subject")
    async def subject(ctx, _):
        await ctx.delay(DAY)

    await deploy(subject, concurrency=2, held_runs=4, park_after=600)
    handles = [await client.start(subject, None) for _ in range(12)]

    async def nearly_all_parked():
        return [await status(handle) for handle in handles].count("sleeping") > 8

    await until(nearly_all_parked)


async def test_the_bound_on_held_runs_lets_their_calls_in(deploy, client, world):
    open_runs, most = set(), []

    @durable("effect", effects=True)
    async def effect(ctx, _):
        await asyncio.sleep(0.01)

    @durable("subject", replay="unsafe")
    async def subject(ctx, number):
        open_runs.add(number)
        most.append(len(open_runs))
        await ctx.map(effect, range(3))
        open_runs.remove(number)

    handles = [await client.start(subject, number) for number in range(30)]
    await deploy(subject, effect, concurrency=3, held_runs=3)
    for handle in handles:
        await result(handle)
    assert max(most) <= 3
