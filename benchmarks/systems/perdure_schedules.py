"""What many schedules cost a worker, and what many starts cost a client."""

import asyncio
import time

from benchmarks.seeding import settle
from benchmarks.systems import perdure_tasks as tasks
from benchmarks.systems.perdure_growth import IDLE_SECONDS
from benchmarks.trial import PAYLOAD, check, in_flight, peak_megabytes
from perdure import Harness

YEAR = 365 * 86_400
_TASKS = "SELECT count(*) FROM perdure.tasks"
_ALL_DUE = """
WITH due AS (UPDATE perdure.schedules SET next_at = now() RETURNING 1)
SELECT count(*), pg_notify('perdure', '*') FROM due
"""


async def idle_worker(trial):
    async with Harness.open(trial.url) as client:
        await in_flight(
            trial.size, lambda n: client.schedule(f"s{n}", tasks.echo, PAYLOAD, every=YEAR)
        )
    settle(trial.url)
    async with trial.processes(tasks.serve):
        await asyncio.sleep(1)
        before = trial.statements()
        await asyncio.sleep(IDLE_SECONDS)
        sent = trial.statements() - before

        check(trial.ask(_ALL_DUE), trial.size)
        began = time.perf_counter()
        while trial.ask(f"{_TASKS} WHERE status = 'terminal'") < trial.size:
            await asyncio.sleep(0.05)
        seconds = time.perf_counter() - began
    check(trial.ask(_TASKS), trial.size)
    return {"statement_rate": sent / IDLE_SECONDS, "rate": trial.size / seconds}


async def bulk_start(trial):
    inputs = (f"{n}{PAYLOAD}" for n in range(trial.size))
    async with Harness.open(trial.url) as client:
        began = time.perf_counter()
        check(await client.start_many(tasks.echo, inputs, request_id=str), trial.size)
        seconds = time.perf_counter() - began
    check(trial.ask(_TASKS), trial.size)
    return {"rate": trial.size / seconds, "memory": peak_megabytes()}
