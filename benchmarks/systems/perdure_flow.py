"""What a backlog costs the tasks that are not part of it."""

import asyncio
import statistics
from dataclasses import replace

from benchmarks.seeding import copy_family, settle
from benchmarks.systems import perdure_tasks as tasks
from benchmarks.systems.perdure import run_chain
from benchmarks.systems.perdure_tasks import open_harness
from benchmarks.trial import CALLS_PER_RUN, PAYLOAD, check
from perdure import Harness, Settings

SAMPLES = 20
MANY_RUNS, MANY_REPEATS = 500, 5

_PENDING = "SELECT count(*) FROM perdure.tasks WHERE status = 'pending'"


async def seed_pending(trial, client, definition):
    handle = await client.start(definition, PAYLOAD, labels={"tenant": "big"})
    family_id = (await handle.info()).conversation_id
    await asyncio.to_thread(copy_family, trial.url, Settings().schema, family_id, trial.size)
    settle(trial.url)


async def behind_backlog(trial):
    """A worker is busy with one tenant's tasks. The times are from a start to its result."""

    async def time(**options):
        async def run_one():
            handle = await client.start(tasks.shared, PAYLOAD, **options)
            check(await handle.result(), PAYLOAD)

        return (await replace(trial, size=SAMPLES).wake(run_one))["ms"]

    async with Harness.open(trial.url) as client:
        await seed_pending(trial, client, tasks.shared)
        async with trial.processes(tasks.serve):
            urgent = await time(labels={"tenant": "big"}, priority=1)
            tenant = await time(labels={"tenant": "small"})
            check(trial.ask(_PENDING) > trial.size // 2 or not trial.size, True)
    return {"urgent": urgent, "tenant": tenant}


async def many_beside(trial, held):
    many = replace(trial, size=MANY_RUNS).many
    async with open_harness(trial) as harness:
        while trial.ask(_PENDING) > held:
            await asyncio.sleep(0.5)
        settle(trial.url)
        rounds = [
            await many(lambda _: run_chain(harness, tasks.chain_of_calls, CALLS_PER_RUN))
            for _ in range(MANY_REPEATS)
        ]
    check(trial.ask(_PENDING), held)
    return {"rate": statistics.median(figures["rate"] for figures in rounds)}


async def beside_limit(trial):
    async with Harness.open(trial.url) as client:
        await seed_pending(trial, client, tasks.yearly)
    return await many_beside(trial, trial.size)


async def beside_pause(trial):
    async with Harness.open(trial.url) as client:
        await client.pause(tasks.shared)
        await seed_pending(trial, client, tasks.shared)
    return await many_beside(trial, trial.size + 1)


async def beside_keys(trial):
    """Each key has used up its rate, and has another task waiting."""
    async with Harness.open(trial.url) as client:
        await client.start_many(
            tasks.yearly,
            map(str, range(2 * trial.size)),
            request_id=str,
            labels=lambda number: {"tenant": str(int(number) // 2)},
        )
    return await many_beside(trial, trial.size)
