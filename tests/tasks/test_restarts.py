"""What a crash or a shutdown does to a running task."""

import asyncio

import pytest

from perdure import Failed, task
from tests.support.processes import read_until, worker_process
from tests.tasks import crashing
from tests.tasks.helpers import (
    PATIENCE,
    Gate,
    children,
    ending,
    entries,
    order,
    outcome,
    result,
    status,
)

pytestmark = pytest.mark.slow

TASKS = "tests.tasks.crashing:TASKS"


@pytest.fixture
def run_through_crashes(database_url, schema, client):
    """Lets so many worker processes die, and returns the task's outcome and its notes."""

    async def run(handle, crashes, **settings):
        def process():
            return worker_process(TASKS, database_url, schema, **settings)

        for _ in range(crashes):
            async with process() as doomed:
                await asyncio.wait_for(doomed.wait(), PATIENCE)
        async with process():
            return await outcome(handle), [entry.data for entry in await entries(client, handle)]

    return run


async def test_a_crash_loop_runs_five_times_and_then_faults(
    run_through_crashes, client, open_worker
):
    @task("test.elsewhere")
    async def elsewhere(rt):
        await rt.sleep(3600, then=rt.state)

    await open_worker(elsewhere)
    handle = await client.start(crashing.crash_loop, None)
    fault, notes = await run_through_crashes(handle, 5)
    assert notes == [list(range(runs)) for runs in range(1, 6)]
    assert fault.status == "faulted"
    assert "restart_limit" in fault.message
    assert [await ending(child) for child in await children(client, handle)] == ["aborted"]


async def test_the_wake_survives_a_crash_and_a_checkpoint_clears_the_count(
    run_through_crashes, client
):
    handle = await client.start(crashing.crash_once, None)
    await handle.signal(order, "go")
    ended, notes = await run_through_crashes(handle, 1)
    assert notes == [[0, "signal", "order"], [1, "signal", "order"]]
    assert ended.result == 0


async def test_an_unsafe_task_is_not_run_again_after_a_crash(run_through_crashes, client):
    handle = await client.start(crashing.unsafe, None)
    assert await run_through_crashes(handle, 1) == (Failed(message="interrupted"), ["phase"])


async def test_an_abort_handler_reruns_after_a_crash_up_to_the_limit(run_through_crashes, client):
    handle = await client.start(crashing.deadly_undo, None)
    await handle.abort()
    fault, notes = await run_through_crashes(handle, 2, restart_limit=2)
    assert notes == [0, 1]
    assert "restart_limit" in fault.message


@pytest.mark.parametrize("replay", ["safe", "unsafe"])
async def test_a_clean_shutdown_counts_no_restart_but_cuts_off_an_unsafe_task(
    harness_on_schema, client, open_worker, replay
):
    gate = Gate()

    @task("subject", replay=replay)
    async def subject(rt):
        await gate.hold()
        await rt.complete(rt.restarts)

    handle = await client.start(subject, None)
    async with harness_on_schema(subject) as worker:
        await worker.resume()
        await gate.reached()
    gate.open()
    await open_worker(subject)
    if replay == "safe":
        assert await result(handle) == 0
    else:
        assert await outcome(handle) == Failed(message="interrupted")


async def test_the_handler_of_a_phase_that_never_returns_starts_when_its_worker_dies(
    database_url, schema, client, open_worker
):
    handle = await client.start(crashing.stubborn, None)
    async with worker_process(TASKS, database_url, schema) as process:
        await read_until(process, "phase started")
        await open_worker(crashing.stubborn)
        await handle.abort()
        await read_until(process, "phase cancelled")
        assert await status(handle) == "running"
    assert await result(handle) == "undone"
