"""Postgres is stopped, crashed and restarted under running workers."""

import asyncio
import os
from contextlib import asynccontextmanager

import pytest

from perdure import Failed, Runtime, Unavailable, task
from tests.faults.helpers import TASKS, echo, held, pay, payer, payer_unsafe
from tests.faults.inspection import restarts_of
from tests.faults.stage import LEASE, PATIENCE, Stage
from tests.support.harness_fixtures import until_status
from tests.support.pgbouncer import PgBouncer

pytestmark = pytest.mark.no_tables

OUTAGE = float(os.environ.get("PERDURE_TEST_OUTAGE", 3 * LEASE))
SOON = 15

stopped_or_crashed = pytest.mark.parametrize("how", ["stop", "crash"])


@pytest.fixture
def database_url(postgres):
    return postgres.url


@asynccontextmanager
async def outage(postgres, how="stop"):
    await asyncio.to_thread(getattr(postgres, how))
    try:
        yield
    finally:
        await asyncio.to_thread(postgres.start)


@task("faults.late_payer")
async def late_payer(rt: Runtime[Stage, None]):
    """Its own SQL is what meets the dead connection."""
    rt.input.note("started")
    async with rt.commit() as tx:
        connection = await tx.connection()
        rt.input.note("open")
        await rt.input.cue("finish")
        await connection.exec_driver_sql("SELECT 1")
        await pay(tx, rt.input)
        tx.complete(None)


@task("faults.napper")
async def napper(rt: Runtime[float, None]):
    await rt.sleep(rt.input, then=awake())


@napper.phase
async def awake(rt: Runtime[float, None]):
    await rt.complete(None)


@stopped_or_crashed
async def test_workers_and_waiters_sit_out_an_outage_and_no_task_is_taken_or_rerun(
    postgres, client, spawn_worker, open_worker, stage, database, how
):
    worker = await spawn_worker(lease=LEASE)
    during, after = stage.part("during"), stage.part("after")
    handles = [await client.start(held, part) for part in (during, after)]
    for part in (during, after):
        await part.reached("started")
    await open_worker(*TASKS, lease=LEASE)
    waiters = asyncio.gather(*(handle.result() for handle in handles))

    async with outage(postgres, how):
        during.note("finish")
        await asyncio.sleep(OUTAGE)
    await asyncio.sleep(2 * LEASE)  # past the grace, after which workers judge each other again
    after.note("finish")

    assert await asyncio.wait_for(waiters, PATIENCE) == [worker.pid, worker.pid]
    assert during.pids("started") == after.pids("started") == [worker.pid]
    assert await database.rows("SELECT state FROM $schema.workers") == [("live",), ("live",)]


@stopped_or_crashed
async def test_a_phase_whose_transaction_was_lost_reruns_uncounted_unless_it_is_unsafe(
    postgres, client, open_worker, stage, database, how
):
    await open_worker(payer, payer_unsafe, late_payer, restart_limit=1)
    conversation = await client.conversation()
    parts = safe, unsafe, late = [stage.part(name) for name in ("safe", "unsafe", "late")]
    rerun = [await conversation.start(payer, safe), await client.start(late_payer, late)]
    interrupted = await client.start(payer_unsafe, unsafe)
    for part in parts:
        await part.reached("open")

    async with outage(postgres, how):
        for part in parts:
            part.note("finish")

    for handle in rerun:
        await handle.result(PATIENCE)
        assert await restarts_of(handle) == []
    assert await interrupted.wait(PATIENCE) == Failed(message="interrupted")
    assert [part.count("started") for part in parts] == [2, 1, 2]
    assert await database.payments(conversation) == (1, 1, 2)


async def test_a_worker_that_alone_loses_its_connections_for_a_moment_keeps_its_tasks(
    proxy, client, spawn_worker, open_worker, stage, database
):
    worker = await spawn_worker(url=proxy.url)
    handle = await client.start(held, stage)
    await stage.reached("started")
    await open_worker(held)

    for _ in range(5):
        key = await database.value(f"SELECT lock_key FROM $schema.workers WHERE pid = {worker.pid}")
        proxy.cut_all()
        await database.until(
            f"bool_or(lock_key <> {key}) FROM $schema.workers WHERE pid = {worker.pid}"
        )
    stage.note("finish")

    assert await handle.result(PATIENCE) == worker.pid
    assert stage.pids("started") == [worker.pid]


async def test_a_crash_in_the_middle_of_a_takeover_counts_one_restart(
    postgres, proxy, client, spawn_worker, open_worker, stage
):
    victim = await spawn_worker()
    handle = await client.start(held, stage)
    await stage.reached("started")
    await open_worker(held, url=proxy.url)
    takeover = proxy.hold(lambda request: b"COMMIT\0" in request)

    victim.kill()
    assert await asyncio.to_thread(takeover.sprung.wait, PATIENCE)
    async with outage(postgres, "crash"):
        takeover.released.set()
        stage.note("finish")

    assert await handle.result(PATIENCE) == os.getpid()
    assert stage.pids("started") == [victim.pid, os.getpid()]
    assert len(await restarts_of(handle)) == 1


async def test_a_worker_that_died_during_the_outage_is_recovered_after_it(
    postgres, client, spawn_worker, open_worker, stage
):
    victim = await spawn_worker()
    handle = await client.start(held, stage)
    await stage.reached("started")
    await open_worker(held, poll=60)

    async with outage(postgres, "crash"):
        victim.kill()
        await victim.wait()
        stage.note("finish")

    assert await handle.result(20) == os.getpid()


async def test_what_was_acknowledged_survives_a_crash(postgres, client):
    handles = await asyncio.gather(*(client.start(echo, number) for number in range(50)))

    async with outage(postgres, "crash"):
        pass

    assert {info.id async for info in client.tasks()} == {handle.id for handle in handles}


async def calls_of(harness, stage):
    conversation = await harness.conversation()
    handle = await conversation.start(echo, 1)

    async def commit():
        async with conversation.commit() as tx:
            await pay(tx, stage)

    return [
        lambda: harness.start(echo, 1),
        lambda: harness.conversation("named"),
        lambda: conversation.write("note"),
        commit,
        handle.info,
        handle.abort,
    ]


async def errors_of(calls):
    bounded = (asyncio.wait_for(call(), SOON) for call in calls)
    return [type(result) for result in await asyncio.gather(*bounded, return_exceptions=True)]


@stopped_or_crashed
async def test_new_calls_raise_unavailable_and_work_again_afterwards(
    postgres, client, harness_on_schema, stage, how
):
    calls = await calls_of(client, stage)

    async with outage(postgres, how):
        assert await errors_of(calls) == [Unavailable] * len(calls)
        with pytest.raises(Unavailable):
            async with harness_on_schema():
                pass

    for call in calls:
        await call()


async def test_new_calls_raise_unavailable_behind_a_pooler_too(
    postgres, client, harness_on_schema, stage
):
    with PgBouncer(postgres.url) as pooler:
        async with harness_on_schema(url=pooler.url, pooler=True, lease=LEASE) as pooled:
            calls = await calls_of(pooled, stage)
            async with outage(postgres):
                assert await errors_of(calls) == [Unavailable] * len(calls)


async def test_work_given_during_and_after_a_reconnect_starts_without_a_poll(
    postgres, proxy, open_client, open_worker
):
    client = await open_client(poll=60)
    await open_worker(echo, url=proxy.url, poll=60)
    await (await client.start(echo, 0)).result(SOON)

    async with outage(postgres):
        proxy.refuse()  # so that the client is back first
    during = await client.start(echo, 1)
    proxy.admit()
    assert await during.result(SOON) == 1
    assert await (await client.start(echo, 2)).result(SOON) == 2


async def test_a_waiter_that_was_away_when_its_task_ended_hears_without_a_poll(
    proxy, open_client, open_worker, stage
):
    worker = await open_worker(held)
    handle = await (await open_client(url=proxy.url, poll=60)).start(held, stage)
    waiter = asyncio.create_task(handle.result())
    await stage.reached("started")

    proxy.refuse()
    proxy.cut_all()
    stage.note("finish")
    await (await worker.task(handle.id)).wait(PATIENCE)
    proxy.admit()

    assert await asyncio.wait_for(waiter, SOON) == os.getpid()


async def test_a_sleep_that_ended_during_an_outage_wakes_without_a_poll(postgres, open_worker):
    worker = await open_worker(napper, poll=60)
    handle = await worker.start(napper, 1.5)
    await until_status(handle, "sleeping")

    async with outage(postgres):
        await asyncio.sleep(1.5)

    assert (await handle.wait(SOON)).status == "completed"


async def test_a_worker_shuts_down_while_the_database_is_away(
    postgres, client, spawn_worker, open_worker, stage
):
    worker = await spawn_worker(drain=0.1)
    handle = await client.start(payer, stage)
    await stage.reached("open")

    async with outage(postgres):
        worker.terminate()
        assert await asyncio.wait_for(worker.wait(), PATIENCE) == 0
    stage.note("finish")
    await open_worker(payer)

    assert await handle.result(PATIENCE) == os.getpid()
