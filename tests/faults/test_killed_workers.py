import asyncio
import os
import signal
import socket
from datetime import timedelta

from perdure import Failed
from tests.faults.helpers import (
    TASKS,
    blocker,
    forker,
    held,
    held_unsafe,
    payer,
    two_phases,
)
from tests.faults.inspection import restarts_of
from tests.faults.stage import LEASE, PATIENCE

TAKEOVER = timedelta(seconds=3)


async def kill(process, database):
    """Returns the database's time from just before."""
    killed_at = await database.now()
    process.kill()
    return killed_at


async def ended_at(handle):
    assert await handle.result(PATIENCE) == os.getpid()
    return (await handle.info()).ended_at


async def test_another_worker_resumes_a_killed_ones_tasks_within_three_seconds(
    client, spawn_worker, open_worker, stage, database
):
    victim = await spawn_worker()
    handles = [await client.start(held, stage) for _ in range(10)]
    await stage.reached("started", 10)
    await open_worker(*TASKS)

    killed_at = await kill(victim, database)
    await victim.wait()
    stage.note("finish")

    for handle in handles:
        assert await ended_at(handle) - killed_at < TAKEOVER
        assert len(await restarts_of(handle)) == 1


async def test_a_reopened_worker_resumes_at_the_last_checkpoint_within_three_seconds(
    client, spawn_worker, open_worker, stage, database
):
    victim = await spawn_worker()
    stage.note("go on")
    handle = await client.start(two_phases, stage)
    await stage.reached("started")

    killed_at = await kill(victim, database)
    await victim.wait()
    stage.note("finish")
    await open_worker(*TASKS)

    assert await ended_at(handle) - killed_at < TAKEOVER
    assert stage.pids("first") == [victim.pid]


async def test_a_worker_killed_inside_a_commit_leaves_nothing_of_it_and_delays_nobody(
    client, spawn_worker, open_worker, stage, database
):
    victim = await spawn_worker()
    conversation = await client.conversation()
    handle = await conversation.start(payer, stage)
    await stage.reached("open")
    await open_worker(*TASKS)

    killed_at = await kill(victim, database)
    await victim.wait()
    stage.note("finish")

    assert await ended_at(handle) - killed_at < TAKEOVER
    assert await database.payments(conversation) == (1, 1, 1)


async def test_a_forked_child_that_outlives_its_worker_does_not_delay_the_takeover(
    client, spawn_worker, open_worker, stage, database
):
    victim = await spawn_worker()
    handle = await client.start(forker, stage)
    await stage.reached("started")
    await open_worker(*TASKS)

    killed_at = await kill(victim, database)
    try:
        await stage.reached("started", 2)
    finally:
        stage.note("finish")

    assert await ended_at(handle) - killed_at < TAKEOVER


async def test_an_unsafe_task_of_a_killed_worker_ends_interrupted(
    client, spawn_worker, open_worker, stage
):
    victim = await spawn_worker()
    handle = await client.start(held_unsafe, stage)
    await stage.reached("started")

    victim.kill()
    await open_worker(*TASKS)

    assert await handle.wait(PATIENCE) == Failed(message="interrupted")
    assert stage.pids("started") == [victim.pid]


async def test_two_workers_that_recover_at_once_start_each_phase_once(
    client, spawn_worker, open_worker, stage, database
):
    victim = await spawn_worker()
    conversation = await client.conversation()
    parts = [stage.part(number) for number in range(10)]
    handles = [await conversation.start(held, part) for part in parts]
    for part in parts:
        await part.reached("started")
    for _ in range(2):
        await open_worker(*TASKS, poll=0.05)

    async with conversation.commit() as tx:
        await tx.connection()  # both recoveries queue behind this lock
        victim.kill()
        await database.until_waiting_for_locks(2)
    for part in parts:
        await part.reached("started", 2)
        part.note("finish")

    for handle, part in zip(handles, parts, strict=True):
        assert await handle.result(PATIENCE) == os.getpid()
        assert part.pids("started") == [victim.pid, os.getpid()]
        assert len(await restarts_of(handle)) == 1


async def test_a_task_that_completes_between_a_recoverys_read_and_write_stays_completed(
    proxy, client, spawn_worker, harness_on_schema, stage
):
    slow = await spawn_worker(proxy.url, lease=LEASE)
    handle = await client.start(blocker, stage)
    await stage.reached("started")

    async with harness_on_schema(*TASKS, url=proxy.url) as rescuer:
        await rescuer.resume()
        recovery = proxy.hold(lambda request: b"ORDER BY id FOR NO KEY UPDATE" in request)
        slow.send_signal(signal.SIGSTOP)
        assert await asyncio.to_thread(recovery.sprung.wait, PATIENCE)
        # A worker that has rejoined drops its tasks, and the commit must not race with that.
        marks = socket.gethostname().encode(), blocker.name.encode()  # of its registration
        rejoining = proxy.hold(lambda request: all(mark in request for mark in marks))
        slow.send_signal(signal.SIGCONT)
        assert await asyncio.to_thread(rejoining.sprung.wait, PATIENCE)
        stage.note("finish")
        assert await handle.result(PATIENCE) == slow.pid
        rejoining.released.set()
        recovery.released.set()

    assert await handle.result(0) == slow.pid
    assert await restarts_of(handle) == []
    assert stage.pids("started") == [slow.pid]
