"""Task code that blocks its worker, ignores it, ends it, or dies with it."""

import asyncio
import signal
import sys
import threading
import time
from contextlib import suppress

import pytest

from perdure import Failed, Runtime, durable, task
from perdure.operations.status import read_status
from tests.faults.helpers import held, held_unsafe, killer
from tests.faults.stage import LEASE, PATIENCE, Stage
from tests.promises.store_0001.test_finishing import PERDURE
from tests.support.harness_fixtures import until
from tests.support.processes import python_process, worker_process


@task("stalls.hung", timeout=2 * LEASE)
async def hung(rt: Runtime[Stage, None]):
    rt.input.note("started")
    rt.input.block_until("finish")


@durable("stalls.calls_hung")
async def calls_hung(ctx, stage: Stage):
    await ctx.call(hung, stage)


@durable("stalls.leaky")
async def leaky(ctx, stage: Stage):
    stage.note("started")
    threading.Thread(target=time.sleep, args=[600]).start()
    while True:
        with suppress(asyncio.CancelledError):
            await asyncio.sleep(600)


TASKS = [hung, calls_hung, leaky, held, held_unsafe, killer]


@pytest.fixture
def spawn(database_url, schema):
    return lambda **settings: worker_process(f"{__name__}:TASKS", database_url, schema, **settings)


async def test_a_blocked_worker_loses_its_tasks_and_is_seen_to_stall(client, spawn, stage):
    neighbour_stage = stage.part("neighbour")
    async with spawn(lease=LEASE) as blocked:
        neighbour = await client.start(held, neighbour_stage)
        await neighbour_stage.reached("started")
        culprit = await client.start(hung, stage)
        await stage.reached("started")
        async with spawn(lease=LEASE) as healthy:
            await neighbour_stage.reached("started", 2)
            neighbour_stage.note("finish")
            assert await neighbour.result(PATIENCE) == healthy.pid
            assert (await culprit.wait(PATIENCE)).error_type == "TimeoutError"
            states = {each.pid: each.state for each in (await read_status(client)).workers}
    assert states == {blocked.pid: "stalled", healthy.pid: "live"}
    assert stage.count("started") == 1


async def test_a_blocking_call_that_has_no_row_does_not_go_from_worker_to_worker(
    client, spawn, stage
):
    async with spawn(lease=LEASE), spawn(lease=LEASE), spawn(lease=LEASE):
        fault = await (await client.start(calls_hung, stage)).wait(PATIENCE)
    assert "blocked the event loop past its timeout" in fault.message
    assert stage.count("started") <= 2


async def test_a_culprit_that_returns_after_a_stall_keeps_its_task(open_worker):
    runs = []

    @durable("culprit")
    async def culprit(ctx, _):
        runs.append(None)
        if len(runs) == 1:
            time.sleep(2 * LEASE)
            # The loop has a backlog to work off, before the worker is seen to make progress.
            asyncio.get_running_loop().call_soon(time.sleep, LEASE / 3)
            await asyncio.sleep(0)

    harness = await open_worker(culprit, lease=LEASE)
    await (await harness.start(culprit, None)).result(PATIENCE)
    assert len(runs) == 1


async def test_blocked_time_counts_toward_no_neighbours_timeout(open_worker):
    started, unblocked = asyncio.Event(), asyncio.Event()

    @durable("neighbour", timeout=1.5)
    async def neighbour(ctx, _):
        started.set()
        await unblocked.wait()
        await asyncio.sleep(0.05)

    @durable("culprit", timeout=1.5)
    async def culprit(ctx, _):
        await started.wait()
        time.sleep(2.5)
        unblocked.set()
        await asyncio.sleep(1)

    harness = await open_worker(neighbour, culprit)
    handles = await asyncio.gather(*(harness.start(each, None) for each in (neighbour, culprit)))
    assert [(await each.wait(PATIENCE)).status for each in handles] == ["completed", "faulted"]


@pytest.mark.parametrize("stop", ["timeout", "abort", "step"])
async def test_code_that_swallows_its_cancellation_is_ended_and_loses_its_slot(open_worker, stop):
    started, over = asyncio.Event(), asyncio.Event()

    async def ignore_all():
        started.set()
        while not over.is_set():
            with suppress(asyncio.CancelledError):
                await over.wait()

    @durable("stubborn", timeout=0.1 if stop == "timeout" else None)
    async def stubborn(ctx, _):
        await (ctx.step(ignore_all, timeout=0.1) if stop == "step" else ignore_all())

    @durable("healthy")
    async def healthy(ctx, _):
        return "ran"

    harness = await open_worker(stubborn, healthy, lease=LEASE, concurrency=1)
    try:
        handle = await harness.start(stubborn, None)
        await started.wait()
        if stop == "abort":
            await handle.abort()
        assert await (await harness.start(healthy, None)).result(PATIENCE) == "ran"
        assert (await handle.wait(PATIENCE)).status == ("aborted" if stop == "abort" else "faulted")
    finally:
        over.set()


@pytest.mark.parametrize("unruly", [leaky, hung])
async def test_the_command_exits_whatever_its_tasks_do(client, database_url, schema, stage, unruly):
    where = ["--database", database_url, "--schema", schema, "--drain=0"]
    async with python_process(PERDURE, "worker", f"{__name__}:TASKS", *where) as worker:
        await client.start(unruly, stage)
        await stage.reached("started")
        worker.terminate()
        assert await asyncio.wait_for(worker.wait(), 40) == (unruly is hung)


async def test_a_full_default_executor_does_not_keep_a_worker_from_reconnecting(
    proxy, client, open_worker, stage
):
    await open_worker(held, url=proxy.url.replace("127.0.0.1", "localhost"))
    over = threading.Event()
    leaks = [asyncio.ensure_future(asyncio.to_thread(over.wait)) for _ in range(40)]
    try:
        await asyncio.sleep(0)
        proxy.cut_all()
        stage.note("finish")
        assert await (await client.start(held, stage)).result(PATIENCE)
    finally:
        over.set()
        await asyncio.gather(*leaks)


async def exit_in_a_branch():
    async def leave():
        sys.exit(3)

    await asyncio.gather(leave())


@pytest.mark.parametrize("where", ["main", "branch", "thread"])
async def test_sys_exit_faults_the_task_and_spares_the_worker(open_worker, where):
    @durable("exiter")
    async def exiter(ctx, _):
        if where == "main":
            sys.exit(3)
        await (exit_in_a_branch() if where == "branch" else asyncio.to_thread(sys.exit, 3))

    harness = await open_worker(exiter)
    for _ in range(2):
        assert (await (await harness.start(exiter, None)).wait(PATIENCE)).error_type == "SystemExit"


async def test_six_kills_of_a_busy_worker_fault_none_of_its_tasks(client, spawn, stage):
    handles = [await client.start(held, stage) for _ in range(20)]
    for life in range(1, 7):
        async with spawn():
            await stage.reached("started", 20 * life)  # they all run at once again
    stage.note("finish")
    async with spawn():
        assert {(await handle.wait(PATIENCE)).status for handle in handles} == {"completed"}


async def test_a_killer_among_many_is_found_and_alone_faults(client, spawn, stage):
    bystanders, deadly = [await client.start(held, stage) for _ in range(7)], stage.part("killer")
    culprit = await client.start(killer, deadly)
    for _ in range(30):
        deadly.note("kill")
    verdict = asyncio.ensure_future(culprit.wait())
    while not verdict.done():
        async with spawn() as worker:
            died = asyncio.ensure_future(worker.wait())
            await asyncio.wait([verdict, died], return_when=asyncio.FIRST_COMPLETED)
    assert verdict.result().error_type == "RestartLimit"
    assert deadly.count("started") <= 12
    stage.note("finish")
    async with spawn():
        assert {(await each.wait(PATIENCE)).status for each in bystanders} == {"completed"}


async def test_kills_that_are_far_apart_count_for_less(client, spawn, stage, database):
    handle = await client.start(held, stage)
    for life in range(1, 4):
        async with spawn(lease=1, restart_limit=2):
            await stage.reached("started", life)
            began = await database.now()
            await database.until(
                f"max(beat_at) > '{began}'::timestamptz + '2.1 s' FROM $schema.workers"
            )
    stage.note("finish")
    async with spawn(lease=1, restart_limit=2):
        assert (await handle.wait(PATIENCE)).status == "completed"


@pytest.mark.parametrize("second_signal", [False, True])
async def test_a_stopping_worker_waits_for_an_unsafe_task(
    client, database_url, schema, stage, spawn, second_signal
):
    async def is_waiting():
        return b"cannot go on elsewhere" in await worker.stderr.readline()

    where = ["--database", database_url, "--schema", schema, "--drain=0.1"]
    command = [PERDURE, "worker", f"{__name__}:TASKS", *where]
    async with python_process(*command, stderr=asyncio.subprocess.PIPE) as worker:
        handle = await client.start(held_unsafe, stage)
        await stage.reached("started")
        worker.terminate()
        await until(is_waiting)
        worker.terminate() if second_signal else stage.note("finish")
        assert await worker.wait() == (-signal.SIGTERM if second_signal else 0)
    async with spawn():
        outcome = await handle.wait(PATIENCE)
    assert (
        outcome == Failed(message="interrupted") if second_signal else outcome.result == worker.pid
    )


async def test_an_unsafe_function_can_make_its_calls_while_its_worker_stops(
    harness_on_schema, client
):
    started, stopping = asyncio.Event(), asyncio.Event()

    @durable("charge", effects=True)
    async def charge(ctx, cents):
        return cents

    @durable("subject", replay="unsafe")
    async def subject(ctx, _):
        started.set()
        await stopping.wait()
        return await ctx.call(charge, 1) + await ctx.step(abs, -2)

    async with harness_on_schema(subject, charge, drain=0.01) as worker:
        await worker.resume()
        handle = await client.start(subject, None)
        await started.wait()
        asyncio.get_running_loop().call_later(0.2, stopping.set)
    assert await handle.result(PATIENCE) == 3
