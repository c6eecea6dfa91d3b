"""SIGKILLs in the middle of a call, a map and a fork."""

import asyncio
import signal

import psycopg
import pytest

from perdure import durable
from tests.calls import crashing
from tests.calls.helpers import ended, reuse
from tests.support.harness_fixtures import until
from tests.support.processes import python_process, worker_process
from tests.tasks.helpers import PATIENCE, children, kinds, listed, order, result

pytestmark = pytest.mark.slow

WRITTEN = ["begun", *(f"page {n}" for n in range(4))]
FORKER = """
import asyncio, sys
from perdure import Harness
from perdure import Settings

async def main(url, schema, id):
    async with Harness.open(url, settings=Settings(schema=schema)) as harness:
        await (await harness.task(id)).fork(before="test.page:2", request_id="once")

asyncio.run(main(*sys.argv[1:]))
"""


@pytest.fixture
def process(database_url, schema):
    def process(**settings):
        return worker_process("tests.calls.crashing:TASKS", database_url, schema, **settings)

    return process


@pytest.fixture
def crash(process):
    """Runs a worker until it dies, and returns what it printed."""

    async def crash(**settings):
        async with process(**settings) as doomed:
            printed = await asyncio.wait_for(doomed.stdout.read(), PATIENCE)
            assert await doomed.wait() == -signal.SIGKILL
        return printed.decode()

    return crash


def pages_run(printed):
    """The number and the task id of each."""
    lines = [line.split() for line in printed.splitlines()]
    return [(int(words[0]), words[1]) for words in lines if words and words[0].isdigit()]


@pytest.fixture
def fuse(tmp_path):
    return tmp_path / "fuse"


@pytest.fixture
async def source(harness_on_schema, client, fuse):
    async with harness_on_schema(*crashing.TASKS) as worker:
        await worker.resume()
        return await ended(await client.start(crashing.book, str(fuse)))


async def test_a_map_killed_midway_reruns_only_the_item_that_was_cut_off(
    crash, client, open_worker, fuse, capsys
):
    fuse.touch()
    handle = await client.start(crashing.book, str(fuse))
    before = pages_run(await crash())
    await open_worker(*crashing.TASKS)
    assert await result(handle) == [0, 1, 2, 3]
    after = pages_run(capsys.readouterr().out)
    assert [number for number, _ in before + after] == [0, 1, 2, 2, 3]
    assert before[-1] == after[0]
    assert await kinds(client, handle) == WRITTEN
    assert (await handle.inspect()).spent.cost == 4


async def test_a_fork_killed_midway_goes_on_and_still_reuses(
    source, crash, client, open_worker, fuse
):
    fuse.touch()
    fork = await source.fork(before="test.page")
    assert [number for number, _ in pages_run(await crash())] == [0, 1, 2]
    await open_worker(*crashing.TASKS)
    assert await result(fork) == [0, 1, 2, 3]
    assert list((await reuse(fork)).values()) == ["reused", *["ran"] * 8]
    assert await kinds(client, fork) == WRITTEN
    assert (await fork.inspect()).forked_from == source.id


async def test_a_process_killed_while_it_stores_a_fork_leaves_none(
    source, client, open_worker, database_url, schema
):
    before = await listed(client)
    with psycopg.connect(database_url) as blocker:
        blocker.execute(f"LOCK TABLE {schema}.usages IN SHARE MODE")

        async def blocked():
            query = "SELECT 1 FROM pg_locks WHERE relation = %s::regclass AND NOT granted"
            return blocker.execute(query, [f"{schema}.usages"]).fetchone()

        async with python_process("-c", FORKER, database_url, schema, source.id):
            await until(blocked)
    assert await listed(client) == before
    fork = await source.fork(before="test.page:2", request_id="once")
    await open_worker(*crashing.TASKS)
    assert (fork.duplicate, await result(fork)) == (False, [0, 1, 2, 3])


async def test_a_newly_ended_call_clears_the_count_of_restarts(crash, client, open_worker, fuse):
    handle = await client.start(crashing.crash_after_each_call, str(fuse))
    for _ in range(2):
        await crash(restart_limit=2)
    await open_worker(*crashing.TASKS, restart_limit=2)
    assert await result(handle) == 1


async def test_a_crash_while_only_waiting_adds_no_restart(process, client, open_worker):
    async def receiving():
        return (await child.info()).awaiting_signals

    handle = await client.start(crashing.patient, None)
    async with process():
        (child,) = await children(client, handle)
        await until(receiving)
    await open_worker(*crashing.TASKS, restart_limit=1)
    await child.signal(order, "go")
    assert await result(handle) == ["go", 0]


async def test_a_crash_after_a_cancelled_wait_counts(crash, client, open_worker):
    @durable("test.crash_after_giving_up")
    async def survivor(ctx, _):
        return ctx.restarts

    handle = await client.start(crashing.crash_after_giving_up, None)
    await crash()
    await open_worker(survivor)
    assert await result(handle) == 1
