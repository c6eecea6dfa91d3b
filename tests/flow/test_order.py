"""Whose turn it is: names, priorities and tenants."""

import asyncio
from collections import Counter

import pytest

from perdure import Context, DefinitionError, InvalidValue, Limit, Runtime, durable, task


def recorder(name, ran, **options):
    @durable(name, **options)
    async def record(ctx: Context, mark: object) -> None:
        ran.append(mark)

    return record


async def start_all(harness, definition, marks, **options):
    return await asyncio.gather(*(harness.start(definition, mark, **options) for mark in marks))


async def finish(harness, handles):
    await harness.resume()
    await asyncio.gather(*(handle.result(60) for handle in handles))


async def test_a_flood_of_one_name_delays_another_by_a_claim_at_most(open_client):
    ran = []
    bulk, pay = recorder("flow.bulk", ran), recorder("flow.pay", ran)
    harness = await open_client(bulk, pay, concurrency=10)
    handles = await start_all(harness, bulk, ["bulk"] * 300)
    await finish(harness, [*handles, await harness.start(pay, "pay")])
    assert ran.index("pay") <= 20


async def test_a_map_s_backlog_does_not_starve_a_new_run(open_client):
    ran, begun = [], asyncio.Event()

    @durable("flow.item", effects=True)
    async def item(ctx: Context, number: int) -> None:
        ran.append("item")
        if len(ran) == 5:
            begun.set()
            await (await harness.start(pay, "pay")).result()

    @durable("flow.items")
    async def items(ctx: Context, count: int) -> None:
        await ctx.map(item, range(count))

    pay = recorder("flow.pay", ran)
    harness = await open_client(item, items, pay, concurrency=2)
    await finish(harness, [await harness.start(items, 400)])
    assert ran.index("pay") < 300


@pytest.mark.parametrize("concurrency", [1, 7])
async def test_higher_priorities_run_first_and_equals_in_order(open_client, concurrency):
    ran = []
    job = recorder("flow.job", ran)
    harness = await open_client(job, concurrency=concurrency)
    priorities = [0, -3, 5, 0, 5, 2**31 - 2, -3, *range(6, 50)]
    handles = [await harness.start(job, [-p, n], priority=p) for n, p in enumerate(priorities)]
    await finish(harness, handles)
    assert ran == sorted(ran)
    assert (await handles[2].info()).priority == 5


@pytest.mark.parametrize("by_name", [False, True])
async def test_a_definition_s_priority_holds_unless_the_start_gives_one(open_client, by_name):
    ran = []
    plain, urgent = recorder("flow.plain", ran), recorder("flow.urgent", ran, priority=5)
    client, worker = await open_client(), await open_client(plain, urgent, concurrency=1)
    named = urgent.name if by_name else urgent
    handles = [
        await client.start(named, "last", priority=-1),
        await client.start(plain, "second"),
        await client.start(named, "first"),
    ]
    await finish(worker, handles)
    assert ran == ["first", "second", "last"]


async def test_children_inherit_a_priority_unless_their_own_is_higher(open_worker):
    low, high = recorder("flow.low", []), recorder("flow.high", [], priority=9)

    @durable("flow.parent", priority=4)
    async def parent(ctx: Context, _: None) -> None:
        await ctx.call(low, None)
        await ctx.call(high, None)

    harness = await open_worker(parent, low, high)
    for priority in (None, -2, 20):
        await (await harness.start(parent, None, priority=priority)).result(30)
    found = [info.priority async for info in harness.tasks()]
    assert found == [4, 4, 9, -2, -2, 9, 20, 20, 20]


async def test_a_submission_s_priority_is_its_run_s(open_client):
    ran = []

    @task("flow.responder")
    async def responder(rt: Runtime[list[str], None]) -> None:
        ran.extend(rt.input)
        await rt.complete(None)

    harness = await open_client(responder, concurrency=1)
    submissions = [
        await (await harness.conversation(responder=responder)).submit(text, priority=priority)
        for text, priority in (("slow", -1), ("usual", None), ("urgent", 1))
    ]
    await harness.resume()
    await asyncio.gather(*(each.wait(30) for each in submissions))
    assert ran == ["urgent", "usual", "slow"]


@pytest.mark.parametrize("by_name", [False, True])
@pytest.mark.parametrize("concurrency", [1, 12])
async def test_tenants_take_even_turns(open_client, by_name, concurrency):
    ran = []
    job = recorder("flow.fair", ran, fair_by="tenant")
    client, worker = await open_client(), await open_client(job, concurrency=concurrency)
    handles = []
    for tenant, count in (("big", 120), ("small", 20), (None, 20)):
        labels = {"tenant": tenant} if tenant else {}
        named = job.name if by_name else job
        handles += await start_all(client, named, [tenant] * count, labels=labels)
    await finish(worker, handles)
    first = Counter(ran[:48])
    assert len(first) == 3
    assert min(first.values()) >= 10


async def test_a_tenant_with_many_keys_of_a_limit_gets_no_more_turns(open_client):
    ran, per_user = [], Limit("flow.user", concurrency=1, by="user")
    job = recorder("flow.keyed", ran, fair_by="tenant", limits=[per_user])
    harness = await open_client(job, concurrency=1)
    handles = [
        await harness.start(job, tenant, labels={"tenant": tenant, "user": f"{tenant}{n % users}"})
        for tenant, users in (("many", 30), ("one", 1))
        for n in range(30)
    ]
    await finish(harness, handles)
    assert Counter(ran[:30])["one"] >= 10


async def test_a_slow_map_is_shared_among_workers(harness_on_schema):
    at_work, both_at_work = set(), asyncio.Event()

    @durable("flow.where")
    async def where(ctx: Context, _: int) -> str:
        at_work.add(ctx.deps)
        if len(at_work) == 2:
            both_at_work.set()
        await both_at_work.wait()
        return ctx.deps

    @durable("flow.spread")
    async def spread(ctx: Context, count: int) -> list[str]:
        return await ctx.map(where, range(count))

    async with harness_on_schema(where, deps="other") as other:
        await other.resume()
        async with harness_on_schema(spread, where, deps="own") as own:
            await own.resume()
            assert set(await (await own.start(spread, 160)).result(60)) == {"own", "other"}


async def test_bad_options_are_refused_where_they_are_given(open_client):
    for options in ({"priority": 1.5}, {"fair_by": ""}, {"limits": ["bank"]}, {"limits": 3}):
        with pytest.raises(DefinitionError, match=next(iter(options))):
            durable("flow.bad", **options)
    harness = await open_client()
    for priority in ("high", True, 2**31):
        with pytest.raises(InvalidValue, match="priority"):
            await harness.start("flow.any", None, priority=priority)
