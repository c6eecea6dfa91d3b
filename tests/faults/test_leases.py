"""Workers that are frozen, slow, busy, dying or on their way out."""

import asyncio
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack

import pytest
from structlog.testing import capture_logs

from perdure import PerdureError
from tests.faults.helpers import (
    STUBBORN_WRITES,
    TASKS,
    blocker,
    echo,
    held,
    held_unsafe,
    payer,
    stubborn,
    two_phases,
)
from tests.faults.inspection import restarts_of
from tests.faults.stage import LEASE, PATIENCE
from tests.support.harness_fixtures import until
from tests.support.processes import read_until

# ---- Frozen ----


async def test_every_write_of_a_worker_frozen_past_its_lease_is_refused_and_it_rejoins(
    client, spawn_worker, open_worker, stage, database
):
    frozen = await spawn_worker(lease=LEASE)
    conversation = await client.conversation()
    handle = await conversation.start(stubborn, stage)
    await stage.reached("started")
    await open_worker(stubborn)

    frozen.send_signal(signal.SIGSTOP)
    await stage.reached("started", 2)
    stage.note("write")
    frozen.send_signal(signal.SIGCONT)
    await stage.reached("returned")

    assert stage.pids("refused") == [frozen.pid] * STUBBORN_WRITES
    assert await database.payments(conversation) == (0, 0, 0)
    assert [info.id async for info in client.tasks()] == [handle.id]
    stage.note("finish")
    assert await handle.result(PATIENCE) == os.getpid()
    await database.until_workers("live", 2)
    assert await (await client.start(held, stage)).result(PATIENCE) == frozen.pid


async def test_a_worker_frozen_inside_a_commit_loses_the_task_and_stores_nothing_of_it(
    client, spawn_worker, open_worker, stage, database
):
    frozen = await spawn_worker(lease=2 * LEASE)
    conversation = await client.conversation()
    handle = await conversation.start(payer, stage)
    await stage.reached("open")

    frozen.send_signal(signal.SIGSTOP)
    await open_worker(payer)
    stage.note("finish")
    assert await handle.result(PATIENCE) == os.getpid()
    frozen.send_signal(signal.SIGCONT)

    await database.until_workers("live", 2)
    assert await (await client.start(held, stage)).result(PATIENCE) == frozen.pid
    frozen.terminate()
    assert await frozen.wait() == 0
    assert await database.payments(conversation) == (1, 1, 1)
    assert await database.rows("SELECT pid FROM $schema.payments") == [(os.getpid(),)]


async def test_a_worker_taken_for_dead_starts_nothing_until_it_has_rejoined(
    proxy, client, open_worker, stage, database
):
    late = await open_worker(held_unsafe, url=proxy.url, lease=LEASE, poll=0.05)
    await open_worker(echo, poll=0.05)
    # Only a beat carries the worker's lock key.
    key = await database.value(f"SELECT lock_key FROM $schema.workers WHERE lease = {LEASE}")
    proxy.refuse()  # or the heartbeat would get round it on a new connection
    beat = proxy.hold(lambda request: key.to_bytes(8) in request)
    await database.until_workers("dead", 1)

    handle = await client.start(held_unsafe, stage)
    await asyncio.sleep(LEASE)  # its chance to claim the task under the dead name
    beat.released.set()
    proxy.admit()
    await database.until_workers("live", 2)
    stage.note("finish")

    assert await (await late.task(handle.id)).result(PATIENCE) == os.getpid()


# ---- Slow or busy ----


async def test_a_phase_of_five_leases_runs_once_though_the_pool_and_the_threads_are_all_busy(
    client, open_worker, stage, monkeypatch
):
    busy = await open_worker(held, lease=LEASE, connections=4)
    handle = await client.start(held, stage)
    await stage.reached("started")
    await open_worker(held, lease=LEASE)
    conversations = [await busy.conversation() for _ in range(8)]

    async def hog_a_connection(conversation):
        while True:
            try:
                async with conversation.commit() as tx:
                    await (await tx.connection()).exec_driver_sql("SELECT pg_sleep(0.5)")
            except PerdureError:
                continue

    loop, free = asyncio.get_running_loop(), threading.Event()
    with ThreadPoolExecutor(1) as threads:
        monkeypatch.setattr(loop, "_default_executor", threads)
        hogs = [asyncio.create_task(hog_a_connection(each)) for each in conversations]
        loop.run_in_executor(None, free.wait)
        try:
            await asyncio.sleep(5 * LEASE)
        finally:
            free.set()
            monkeypatch.undo()
            for hog in hogs:
                hog.cancel()
            await asyncio.wait(hogs)
    stage.note("finish")

    await handle.result(PATIENCE)
    assert stage.count("started") == 1
    assert await restarts_of(handle) == []


async def test_a_phase_that_blocks_the_loop_past_the_lease_runs_once_and_is_named(
    client, spawn_worker, open_worker, stage
):
    blocked = await spawn_worker(lease=LEASE)
    handle = await client.start(blocker, stage)
    await stage.reached("started")
    await open_worker(echo, lease=LEASE)

    async with asyncio.timeout(PATIENCE):
        warning = await read_until(blocked, "event loop is blocked")
    await asyncio.sleep(2 * LEASE)
    stage.note("finish")

    assert "faults.blocker" in warning
    assert handle.id in warning
    assert await handle.result(PATIENCE) == blocked.pid
    assert stage.count("started") == 1
    assert await restarts_of(handle) == []


# ---- Dying ----


@pytest.mark.parametrize("table", ["waits", "workers"], ids=["its loop", "its heartbeat"])
async def test_when_part_of_a_worker_dies_its_host_hears_and_its_heartbeat_stops(
    client, harness_on_schema, open_worker, stage, database, table
):
    async def host():
        async with harness_on_schema(held, poll=0.05 if table == "waits" else 60) as harness:
            await harness.resume()
            await asyncio.Event().wait()

    hosting = asyncio.create_task(host())
    handle = await client.start(held, stage)
    await stage.reached("started")

    await database.rows(f"ALTER TABLE $schema.{table} RENAME TO hidden")
    with pytest.raises(PerdureError, match="died of"):
        await asyncio.wait_for(hosting, PATIENCE)
    await database.rows(f"ALTER TABLE $schema.hidden RENAME TO {table}")

    assert "perdure heartbeat" not in [thread.name for thread in threading.enumerate()]
    await open_worker(held)
    stage.note("finish")
    assert await handle.result(10) == os.getpid()


async def test_a_worker_whose_event_loop_has_stopped_loses_its_tasks(
    client, harness_on_schema, open_worker, stage
):
    def run_and_stop():
        async def work(stack):
            harness = await stack.enter_async_context(harness_on_schema(held, lease=LEASE))
            await harness.resume()
            await stage.reached("started")

        with asyncio.Runner() as runner:
            runner.run(work(stack := AsyncExitStack()))
            stage.note("stopped")
            stage.block_until("close")
            runner.run(stack.aclose())

    handle = await client.start(held, stage)
    thread = asyncio.create_task(asyncio.to_thread(run_and_stop))
    try:
        await stage.reached("stopped")
        await open_worker(held)
        stage.note("finish")
        await handle.result(PATIENCE)
    finally:
        stage.note("close")
        await thread
    assert len(await restarts_of(handle)) == 1


# ---- Draining ----


async def test_a_drain_longer_than_the_lease_keeps_its_tasks_and_then_hands_them_over(
    client, spawn_worker, open_worker, stage, database
):
    drain = 3 * LEASE
    leaving = await spawn_worker(lease=LEASE, drain=drain, poll=0.05)
    quick, endless, paused = map(stage.part, ["quick", "endless", "paused"])
    finishing = await client.start(held, quick)
    unfinished = await client.start(held, endless)
    between_phases = await client.start(two_phases, paused)
    for part in (quick, endless):
        await part.reached("started")
    await paused.reached("first")
    # With this poll, only being told can make the successor prompt.
    await open_worker(held, two_phases, lease=LEASE, poll=60)

    terminated_at = await database.now()
    leaving.terminate()
    await asyncio.sleep(1.5 * LEASE)
    latecomer = await client.start(echo, 1)
    quick.note("finish")
    paused.note("go on")
    assert await finishing.result(PATIENCE) == leaving.pid
    await paused.reached("started")
    await endless.reached("started", 2)
    handed_over_after = (await database.now() - terminated_at).total_seconds()

    assert await leaving.wait() == 0
    assert drain <= handed_over_after < drain + 10
    assert (await latecomer.info()).status == "pending"
    assert paused.pids("first") == [leaving.pid]
    for handle, part in [(unfinished, endless), (between_phases, paused)]:
        part.note("finish")
        assert await handle.result(PATIENCE) == os.getpid()
        assert await restarts_of(handle) == []


async def test_a_task_inside_a_commit_when_the_drain_ends_is_handed_over_uncounted(
    client, spawn_worker, open_worker, stage, database
):
    leaving = await spawn_worker(drain=0.1)
    conversation = await client.conversation()
    handle = await conversation.start(payer, stage)
    await stage.reached("open")

    leaving.terminate()
    assert await leaving.wait() == 0

    assert (await handle.info()).status == "pending"
    stage.note("finish")
    await open_worker(payer)
    await handle.result(PATIENCE)
    assert await restarts_of(handle) == []
    assert await database.payments(conversation) == (1, 1, 1)


async def test_a_clean_shutdown_counts_no_restart_though_the_conversation_is_locked(
    client, harness_on_schema, open_worker, stage
):
    conversation = await client.conversation()
    handle = await conversation.start(held, stage)

    async with AsyncExitStack() as block, harness_on_schema(held) as leaving:
        await leaving.resume()
        await stage.reached("started")
        await (await block.enter_async_context(conversation.commit())).connection()
    stage.note("finish")
    await open_worker(held)

    await handle.result(PATIENCE)
    assert await restarts_of(handle) == []


# ---- Code that swallows its cancellation ----


async def test_code_that_swallows_an_abort_is_named_fenced_and_ends_aborted(
    client, open_worker, stage, database
):
    await open_worker(*TASKS, lease=LEASE)
    conversation = await client.conversation()
    handle = await conversation.start(stubborn, stage)
    await stage.reached("started")

    async def warnings():
        return [line for line in logs if "ignores its cancellation" in line["event"]]

    with capture_logs() as logs:
        try:
            await handle.abort()
            await stage.reached("cancelled")
            (warning,) = await until(warnings)
            assert (await handle.wait(PATIENCE)).status == "aborted"
        finally:
            stage.note("write")

    await stage.reached("returned")
    assert (warning["task"], warning["task_id"]) == ("faults.stubborn", handle.id)
    assert stage.count("refused") == STUBBORN_WRITES
    assert await database.payments(conversation) == (0, 0, 0)


async def test_code_that_swallows_a_shutdown_does_not_hang_it_or_keep_its_task(
    client, harness_on_schema, stage, database
):
    conversation = await client.conversation()
    handle = await conversation.start(stubborn, stage)

    async with asyncio.timeout(PATIENCE), harness_on_schema(stubborn) as leaving:
        await leaving.resume()
        await stage.reached("started")

    info = await handle.info()
    stage.note("write")
    await stage.reached("returned")
    assert (info.status, info.restarts) == ("pending", 0)
    assert await database.payments(conversation) == (0, 0, 0)
