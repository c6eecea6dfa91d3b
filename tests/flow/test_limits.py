"""Limits and pauses."""

import asyncio
from collections import Counter
from contextlib import contextmanager

import pytest

from perdure import Aborted, Context, DefinitionError, Fail, Limit, Retry, Settings, Signal, durable
from perdure.testing import fresh_harness
from tests.support.harness_fixtures import until

go = Signal("flow.go", bool)


class Gauge:
    def __init__(self):
        self.now, self.most = Counter(), Counter()

    @contextmanager
    def inside(self, key=None):
        self.now[key] += 1
        self.most[key] = max(self.most[key], self.now[key])
        try:
            yield
        finally:
            self.now[key] -= 1

    async def work(self, key=None):
        with self.inside(key):
            await asyncio.sleep(0.02)


async def results(handles):
    return await asyncio.gather(*(handle.result(60) for handle in handles))


async def held_by(handle):
    async def held():
        return (await handle.info()).held_by

    return await until(held)


async def test_concurrency_holds_across_tasks_calls_steps_and_workers(open_worker):
    gauge, bank = Gauge(), Limit("flow.bank", concurrency=3)

    @durable("flow.charge", limits=[bank])
    async def charge(ctx: Context, _: int) -> None:
        await gauge.work()

    reached = asyncio.Event()

    @durable("flow.checkout", limits=[bank])
    async def checkout(ctx: Context, _: int) -> None:
        with gauge.inside():
            if gauge.now[None] == 3:
                reached.set()
            await reached.wait()
        await ctx.map(charge, range(2))
        await ctx.step(gauge.work)
        await ctx.delay(0.01)
        await asyncio.gather(gauge.work(), ctx.delay(0.05, key="beside its own work"))

    workers = [await open_worker(charge, checkout) for _ in range(2)]
    await results([await workers[n % 2].start(checkout, n) for n in range(12)])
    assert gauge.most[None] == 3


async def test_each_value_of_a_label_has_its_own_places(open_worker):
    gauge, release = Gauge(), asyncio.Event()

    @durable("flow.sync", limits=[Limit("flow.account", concurrency=2, by="account")])
    async def sync(ctx: Context, _: None) -> None:
        with gauge.inside(ctx.labels["account"]):
            if ctx.labels["account"] == "stuck":
                await release.wait()

    harness = await open_worker(sync)
    stuck = [await harness.start(sync, None, labels={"account": "stuck"}) for _ in range(20)]
    await results([await harness.start("flow.sync", None, labels={"account": a}) for a in "abc"])
    info = await stuck[-1].info()
    assert (info.status, info.blocked, info.held_by) == ("pending", None, "flow.account")
    assert [(each.tasks, each.running) for each in await harness.limits()] == [(["flow.sync"], 2)]
    release.set()
    await results(stuck)
    assert gauge.most["stuck"] == 2


async def test_a_free_key_is_found_among_many_that_are_held(database_url):
    @durable("flow.daily", limits=[Limit("flow.day", rate=1, per=86_400, by="user")])
    async def daily(ctx: Context, _: int) -> None:
        pass

    async with fresh_harness(database_url, tasks=[daily]) as harness:
        await harness.start_many(
            daily, range(1200), request_id=str, labels=lambda n: {"user": str(n % 600)}
        )
        await harness.run_until_idle(90)
        await (await harness.start(daily, 0, labels={"user": "zoe"})).result()
        statuses = Counter([info.status async for info in harness.tasks()])
    assert statuses == {"terminal": 601, "pending": 600}


@pytest.mark.parametrize("park_after", [0, 60])
async def test_a_task_that_waits_holds_no_place(open_worker, park_after):
    one = Limit("flow.one", concurrency=1)

    @durable("flow.inner", limits=[one])
    async def inner(ctx: Context, _: None) -> str:
        return "in"

    @durable("flow.outer", limits=[one])
    async def outer(ctx: Context, _: None) -> str:
        await ctx.receive(go)
        return await ctx.call(inner, None)

    harness = await open_worker(inner, outer, park_after=park_after)
    first, second = [await harness.start(outer, None) for _ in range(2)]
    for handle in (second, first):
        await handle.signal(go, True)
        assert await handle.result(30) == "in"


async def test_a_rate_holds_in_every_window_and_counts_retries(database_url):
    began = []

    @durable("flow.api", retry=Retry(2, delay=0), limits=[Limit("flow.rate", rate=4, per=600)])
    async def api(ctx: Context, number: int) -> None:
        began.append((await harness.now()).timestamp())
        if number == 0 and ctx.attempt == 1:
            raise ConnectionError

    async with fresh_harness(database_url, tasks=[api]) as harness:
        handles = [await harness.start(api, number) for number in range(11)]
        await harness.run_until_idle()
        assert (len(began), (await handles[-1].info()).held_by) == (4, "flow.rate")
        await harness.advance(1210)
        await results(handles)
    assert len(began) == 12
    assert min(later - first for first, later in zip(began, began[4:], strict=False)) >= 600


async def test_tenants_share_a_rate_evenly(database_url):
    ran = []

    @durable("flow.bill", fair_by="tenant", limits=[Limit("flow.ten", rate=10, per=600)])
    async def bill(ctx: Context, _: int) -> None:
        ran.append(ctx.labels["tenant"])

    async with fresh_harness(database_url, tasks=[bill]) as harness:
        await harness.pause(bill)
        await harness.start_many(
            bill, range(120), request_id=str, labels=lambda n: {"tenant": "abc"[n // 40]}
        )
        await harness.unpause(bill)
        await harness.advance(5 * 600 + 300)
    assert Counter(ran) == dict.fromkeys("abc", 20)


async def test_going_on_after_a_wait_is_no_start(database_url):
    @durable("flow.trial", limits=[Limit("flow.once", rate=1, per=86_400)])
    async def trial(ctx: Context, _: None) -> None:
        await ctx.delay(60)

    settings = Settings(park_after=0)
    async with fresh_harness(database_url, tasks=[trial], settings=settings) as harness:
        handle = await harness.start(trial, None)
        await harness.advance(61)
        assert (await handle.info()).status == "terminal"


async def test_an_undo_has_its_task_s_limits(open_worker):
    gauge = Gauge()

    @durable("flow.book", limits=[Limit("flow.hotel", concurrency=1)])
    async def book(ctx: Context, _: None) -> None:
        await gauge.work()

    @book.undo
    async def cancel(ctx: Context, _: None, result: None) -> None:
        await gauge.work()

    @durable("flow.trip")
    async def trip(ctx: Context, _: None) -> None:
        await ctx.call(book, None)
        raise Fail("no flight")

    harness = await open_worker(book, trip)
    handles = [await harness.start(trip, None) for _ in range(8)]
    await asyncio.gather(*(handle.wait(60) for handle in handles))
    assert {(await handle.info()).undo for handle in handles} == {"done"}
    assert gauge.most[None] == 1


async def test_a_stopped_worker_s_places_come_back(harness_on_schema, open_worker):
    entered = asyncio.Event()

    @durable("flow.hog", limits=[Limit("flow.only", concurrency=1)])
    async def hog(ctx: Context, _: None) -> None:
        if not entered.is_set():
            entered.set()
            await asyncio.Event().wait()

    async with harness_on_schema(hog, drain=0) as first:
        await first.resume()
        await first.start(hog, None)
        await entered.wait()
        waiting = await (await open_worker(hog)).start(hog, None)
        assert await held_by(waiting) == "flow.only"
    await waiting.result(30)


async def test_a_pause_holds_starts_and_calls_but_not_wakes_or_aborts(open_worker, open_client):
    @durable("flow.mail")
    async def mail(ctx: Context, waits: bool) -> str:
        if waits:
            await ctx.receive(go)
        return "sent"

    @durable("flow.signup")
    async def signup(ctx: Context, _: None) -> str:
        return await ctx.call(mail, False)

    worker, client = await open_worker(mail, signup, park_after=0), await open_client()
    begun = await worker.start(mail, True)

    async def is_parked():
        return (await begun.info()).status == "sleeping"

    await until(is_parked)
    await worker.pause(mail)
    held, doomed = await worker.start(mail, False), await client.start("flow.mail", False)
    caller = await worker.start(signup, None)
    await begun.signal(go, True)
    await doomed.abort()
    assert await begun.result(30) == "sent"
    assert isinstance(await doomed.wait(30), Aborted)
    assert (await held_by(held), list(await client.paused())) == ("pause", ["flow.mail"])

    async def call_is_held():
        return [i async for i in client.tasks(name="flow.mail") if i.owner_id and i.held_by]

    await until(call_is_held)
    await client.unpause("flow.mail")
    assert await results([held, caller]) == ["sent", "sent"]
    assert await client.paused() == {}


@pytest.mark.parametrize(
    ("options", "part"),
    [
        ({}, "limits nothing"),
        ({"concurrency": 0}, "`concurrency`"),
        ({"rate": 0.5}, "`rate`"),
        ({"rate": 1, "per": 0}, "`per`"),
        ({"concurrency": 1, "per": 60}, "no `rate`"),
        ({"rate": 1, "by": 3}, "`by`"),
    ],
)
def test_a_bad_limit_is_refused_where_it_is_defined(options, part):
    with pytest.raises(DefinitionError, match=part):
        Limit("flow.bad", **options)


async def test_definitions_that_disagree_are_reported(open_worker):
    def user(name, concurrency):
        @durable(name, limits=[Limit("flow.shared", concurrency=concurrency)])
        async def function(ctx: Context, _: None) -> None:
            pass

        return function

    with pytest.raises(DefinitionError, match="two definitions"):
        await open_worker(user("flow.a", 1), user("flow.b", 2))
    await open_worker(user("flow.a", 1))
    harness = await open_worker(user("flow.b", 2))
    found = [(each.limit.concurrency, each.disputed) for each in await harness.limits()]
    assert found == [(1, True), (2, True)]
