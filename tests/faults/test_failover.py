"""The store goes back in time, or moves to another server, under live workers."""

import asyncio
import socket

import pytest
from sqlalchemy import text
from structlog.testing import capture_logs

from perdure import Harness, Runtime, Settings, Unavailable, durable, task, transaction
from perdure.storage.errors import CommitUnknown
from tests.faults.stage import LEASE, PATIENCE
from tests.support.addresses import LOOPBACK
from tests.support.harness_fixtures import until
from tests.support.invariants import violations
from tests.support.postgres import ThrowawayPostgres

STEPS = 6


@pytest.fixture
def server():
    with ThrowawayPostgres() as server:
        server.execute("CREATE TABLE ledger (task text, step int)")
        yield server


class Steps:
    """Tasks that write a row for each step, and go only as far as the test lets them."""

    def __init__(self):
        self.allowed, self.reached = 0, {}

        async def pay(tx, name, n):
            await (await tx.connection()).execute(
                text(f"INSERT INTO ledger VALUES ('{name}', {n})")
            )

        @task("phases")
        async def phases(rt: Runtime[None, None]):
            await rt.checkpoint(step(0))

        @phases.phase
        async def step(rt: Runtime[None, None], n: int):
            await self.turn("phases", n)
            async with rt.commit() as tx:
                await pay(tx, "phases", n)
                tx.complete(None) if n + 1 == STEPS else tx.checkpoint(step(n + 1))

        @transaction("payment")
        async def payment(tx, n: int):
            await pay(tx, "function", n)

        @durable("function")
        async def function(ctx, _):
            for n in range(STEPS):
                await self.turn("function", n)
                await ctx.call(payment, n)

        self.tasks = [phases, function, payment]

    async def turn(self, name, n):
        self.reached[name] = n
        while n >= self.allowed:
            await asyncio.sleep(0.01)

    async def go_to(self, n):
        async def both_are_there():
            return self.reached == {"phases": n, "function": n}

        self.allowed = n
        await until(both_are_there)


@pytest.mark.parametrize("promoted", [True, False], ids=["a standby that was behind", "a backup"])
@pytest.mark.parametrize("lost", ["some steps", "their ends"])
async def test_lost_steps_run_again_and_none_twice(server, promoted, lost):
    steps = Steps()
    async with Harness.open(server.url, tasks=steps.tasks, settings=Settings(drain=0)) as harness:
        await harness.resume()
        handles = [await harness.start(name, None) for name in ("phases", "function")]
        await steps.go_to(2)
        await asyncio.to_thread(server.back_up)
        if lost == "some steps":
            await steps.go_to(4)
        else:
            steps.allowed = STEPS
            await asyncio.gather(*(handle.result(PATIENCE) for handle in handles))
        await asyncio.to_thread(server.go_back, as_promoted_standby=promoted)
        steps.allowed = STEPS
        await asyncio.gather(*(handle.result(PATIENCE) for handle in handles))
    expected = [(name, n) for name in ("function", "phases") for n in range(STEPS)]
    assert server.execute("SELECT * FROM ledger ORDER BY 1, 2") == expected
    assert violations(server.url, "perdure") == []


async def test_a_clients_cached_family_does_not_outlive_the_state_it_came_from(server):
    async with Harness.open(server.url) as first, Harness.open(server.url) as second:
        mine, theirs = await first.root(), await second.root()
        await mine.start("nobodys", None)  # a busy conversation stays cached
        await asyncio.to_thread(server.back_up)
        await mine.start("lost", None)
        await asyncio.to_thread(server.go_back, as_promoted_standby=False)
        await theirs.start("theirs", None)
        await mine.start("mine", None)
        assert [info.name async for info in first.tasks()] == ["nobodys", "theirs", "mine"]
    assert violations(server.url, "perdure") == []


@durable("echo")
async def echo(ctx, value):
    return value


async def test_every_connection_leaves_an_old_primary_that_is_read_only(server):
    with ThrowawayPostgres() as other:
        url = f"postgresql://postgres@{LOOPBACK}:{server.port},{LOOPBACK}:{other.port}/postgres"
        async with Harness.open(other.url):
            pass
        async with Harness.open(url, tasks=[echo]) as worker, Harness.open(other.url) as client:
            await worker.resume()
            assert await (await worker.start(echo, 1)).result(PATIENCE) == 1
            server.set("default_transaction_read_only = on")
            assert await (await client.start(echo, 2)).result(PATIENCE) == 2

            async def old_one_is_left():
                ours = "SELECT 1 FROM pg_stat_activity WHERE query LIKE 'LISTEN%'"
                return not server.execute(ours)

            await until(old_one_is_left)


async def test_a_silent_host_in_the_url_is_passed_over(database_url, server):
    with socket.create_server((LOOPBACK, 0)) as silent:
        hosts = f"{LOOPBACK}:{silent.getsockname()[1]},{LOOPBACK}:{server.port}"
        async with Harness.open(f"postgresql://postgres@{hosts}/postgres?connect_timeout=600"):
            pass
    assert server.execute("SELECT count(*) FROM perdure.tasks") == [(0,)]


async def test_a_client_is_told_when_its_synchronous_standby_is_absent(server):
    async with Harness.open(server.url, settings=Settings(lease=LEASE)) as client:
        server.set("synchronous_standby_names = 'absent'")

        async def is_in_force():
            return server.execute("SHOW synchronous_standby_names") == [("absent",)]

        async def keep_starting():  # each session takes up the setting in its own time
            while True:
                await client.start("echo", 1)

        await until(is_in_force)
        with pytest.raises((CommitUnknown, Unavailable)):
            await keep_starting()
        server.set("synchronous_standby_names = ''")


async def test_a_worker_says_once_that_the_database_is_away_and_once_that_it_is_back(server):
    def said(words):
        return [line for line in logs if words in line["event"]]

    async def has_said(words):
        return said(words)

    with capture_logs() as logs:
        async with Harness.open(server.url, tasks=[echo]) as harness:
            await harness.resume()
            await asyncio.to_thread(server.crash)
            await until(lambda: has_said("cannot be used"))
            await asyncio.to_thread(server.start)
            assert await (await harness.start(echo, 1)).result(PATIENCE) == 1
            await until(lambda: has_said("can be used again"))
    assert (len(said("cannot be used")), len(said("can be used again"))) == (1, 1)
