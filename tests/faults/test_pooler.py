"""Through PgBouncer in transaction mode."""

import asyncio
import os
import signal
from contextlib import AsyncExitStack

import psycopg
import pytest

from perdure import Runtime, Signal, task
from tests.faults.helpers import account, echo, held, payer
from tests.faults.inspection import kinds_of_entries, restarts_of
from tests.faults.stage import LEASE, PATIENCE
from tests.support.pgbouncer import PgBouncer

POOL_SIZE = 3
LEFT_BEHIND = """
SELECT name FROM pg_settings WHERE source = 'session' AND name <> 'application_name'
UNION ALL SELECT statement FROM pg_prepared_statements
UNION ALL SELECT pg_listening_channels()
UNION ALL SELECT locktype FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()
"""

approval = Signal("faults.approval", int)


@pytest.fixture
def pooled(database_url):
    """What opens a harness through the pooler."""
    with PgBouncer(database_url, pool_size=POOL_SIZE) as pooler:
        yield {"url": pooler.url, "pooler": True, "poll": 0.05}


@task("faults.checkout")
async def checkout(rt: Runtime[int, int]):
    async with rt.commit() as tx:
        children = [tx.create_task(echo, number) for number in range(rt.input)]
        tx.wait(children, then=await_approval())


@checkout.phase
async def await_approval(rt: Runtime[int, int]):
    await rt.sleep(PATIENCE, signals=[approval.key()], then=settle())


@checkout.phase
async def settle(rt: Runtime[int, int]):
    approved = await rt.signal_value(approval)
    total = sum(child.outcome.result for child in await rt.children())
    async with rt.commit() as tx:
        (await tx.doc(account)).payments += 1
        tx.complete(total + approved.value)


@task("faults.responder")
async def responder(rt: Runtime[list[str], str]):
    await rt.complete(rt.input[0].upper())


async def test_children_signals_documents_and_submissions_work(pooled, open_client, open_worker):
    client = await open_client(**pooled)
    for _ in range(2):
        await open_worker(checkout, echo, responder, **pooled)
    conversation = await client.conversation("shop", responder=responder)

    handles = [await conversation.start(checkout, 4) for _ in range(10)]
    for handle in handles:
        await handle.signal(approval, 100)
    submission = await conversation.submit("hello")

    assert [await handle.result(PATIENCE) for handle in handles] == [106] * 10
    assert (await conversation.read(account)).payments == 10
    assert (await submission.wait(PATIENCE)).status == "done"


async def test_an_abort_reaches_a_running_phase_by_polling(pooled, open_client, open_worker, stage):
    await open_worker(held, **pooled)
    handle = await (await open_client(**pooled)).start(held, stage)
    await stage.reached("started")

    await handle.abort()

    assert (await handle.wait(PATIENCE)).status == "aborted"


async def test_a_live_worker_keeps_its_task_and_a_killed_one_loses_it_by_its_lease(
    pooled, client, spawn_worker, open_worker, stage
):
    victim = await spawn_worker(**pooled, lease=LEASE)
    handle = await client.start(held, stage)
    await stage.reached("started")
    await open_worker(held, **pooled, lease=LEASE)
    await asyncio.sleep(2 * LEASE)
    assert stage.pids("started") == [victim.pid]

    victim.kill()
    await victim.wait()
    stage.note("finish")

    assert await handle.result(PATIENCE) == os.getpid()
    assert len(await restarts_of(handle)) == 1


async def test_a_worker_frozen_inside_a_commit_loses_its_lock_and_its_task(
    pooled, client, spawn_worker, open_worker, stage, database
):
    frozen = await spawn_worker(**pooled, lease=2 * LEASE)
    conversation = await client.conversation()
    handle = await conversation.start(payer, stage)
    await stage.reached("open")

    frozen.send_signal(signal.SIGSTOP)
    await open_worker(payer, **pooled)
    stage.note("finish")
    assert await handle.result(PATIENCE) == os.getpid()
    frozen.send_signal(signal.SIGCONT)
    frozen.terminate()

    assert await frozen.wait() == 0
    assert await database.payments(conversation) == (1, 1, 1)


async def test_no_task_is_taken_from_a_live_worker_while_the_poolers_connections_are_all_busy(
    pooled, client, open_client, open_worker, stage
):
    await open_worker(held, **pooled, lease=LEASE)
    handle = await client.start(held, stage)
    await stage.reached("started")
    await open_worker(held, **pooled, lease=LEASE)
    hog = await open_client(**pooled)

    conversations = [await hog.conversation() for _ in range(POOL_SIZE)]
    async with AsyncExitStack() as stack:
        for conversation in conversations:
            await (await stack.enter_async_context(conversation.commit())).connection()
        await asyncio.sleep(2 * LEASE)
    await asyncio.sleep(LEASE)
    stage.note("finish")

    await handle.result(PATIENCE)
    assert stage.count("started") == 1


async def test_two_schemas_on_one_pool_never_cross(pooled, harness_on_schema, schema, database):
    async def use(schema, count):
        async with harness_on_schema(echo, **pooled, schema=schema) as harness:
            await harness.resume()
            conversation = await harness.root()
            for number in range(count):
                async with conversation.commit() as tx:
                    (await tx.doc(account)).payments += 1
                    tx.append(schema)
                handle = await harness.start(echo, count, request_id=f"order {number}")
                assert await handle.result(PATIENCE) == count
            assert await kinds_of_entries(conversation) == [schema] * count
            assert (await conversation.read(account)).payments == count
            return [info.input async for info in harness.tasks()]

    try:
        inputs = await asyncio.gather(use(schema, 12), use(f"{schema}_other", 13))
    finally:
        await database.rows("DROP SCHEMA IF EXISTS $schema_other CASCADE")
    assert inputs == [[12] * 12, [13] * 13]


async def test_nothing_of_a_session_is_left_on_the_poolers_connections(pooled, harness_on_schema):
    async def session_state():
        """Of every server connection, since each open transaction pins another."""
        states = []
        async with AsyncExitStack() as stack:
            for _ in range(POOL_SIZE):
                connection = await psycopg.AsyncConnection.connect(pooled["url"])
                await stack.enter_async_context(connection)
                states += await (await connection.execute(LEFT_BEHIND)).fetchall()
        return states

    async with harness_on_schema(checkout, echo, **pooled) as worker:
        await worker.resume()
        for _ in range(8):
            handle = await worker.start(checkout, 2)
            await handle.signal(approval, 1)
            await handle.result(PATIENCE)

        assert await session_state() == []
