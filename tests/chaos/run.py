"""A chaos run: three workers and two clients on a throwaway Postgres, under constant faults."""

import asyncio
import time
from collections import Counter
from contextlib import AsyncExitStack, suppress

import psycopg

from perdure import Harness
from tests.chaos.audit import audit
from tests.chaos.faults import Faults
from tests.chaos.ledger import create_ledger
from tests.chaos.member import Member
from tests.chaos.report import Report, Sample
from tests.support.postgres import ThrowawayPostgres

_PATIENCE = 45  # seconds without progress after which the run counts as stuck
_SAMPLE_EVERY = 2


async def run_chaos(folder, *, seed, seconds, min_faults=0, min_tasks=0):
    """Goes on until all three minimums are met. Journals and logs are left in `folder`."""
    with ThrowawayPostgres() as postgres:
        async with Harness.open(postgres.url):
            create_ledger(postgres.url)
        async with AsyncExitStack() as stack:

            async def enrol(role, count):
                members = [
                    Member(f"{role}-{n + 1}", postgres.url, folder, seed) for n in range(count)
                ]
                return [await stack.enter_async_context(member) for member in members]

            workers, clients = await enrol("worker", 3), await enrol("client", 2)
            await asyncio.gather(*(member.start() for member in workers + clients))
            faults, stop = Faults(seed, postgres, workers, clients), asyncio.Event()
            samples, problems = [], []
            async with asyncio.TaskGroup() as group:
                group.create_task(faults.deal(stop))
                async for sample in _sample(postgres.url, workers[0]):
                    samples.append(sample)
                    if _is_stuck(samples):
                        problems.append(f"no task was made for {_PATIENCE} s")
                    enough = (
                        sample.seconds >= seconds
                        and sample.tasks >= min_tasks
                        and faults.counts.total() >= min_faults
                    )
                    if enough or problems or any(member.died for member in workers + clients):
                        break
                stop.set()
            for members in (clients, workers):
                endings = await asyncio.gather(*(member.stop(_PATIENCE) for member in members))
                problems += filter(None, endings)
        evidence, findings = await audit(postgres.url, folder)

    tasks, requests = evidence.tasks.values(), evidence.records["acknowledged"]
    return Report(
        seed=seed,
        faults=faults.counts,
        tasks=Counter(info.name for info in tasks),
        endings=Counter(info.outcome.status if info.outcome else info.status for info in tasks),
        orders=Counter(order["job"] for order in evidence.orders),
        requests=len(requests),
        repeats=sum(request["duplicate"] for request in requests),
        samples=samples,
        problems=problems + findings,
    )


async def _sample(url, worker):
    began, tasks = time.monotonic(), 0
    while True:
        with suppress(psycopg.OperationalError):  # it has just been crashed
            async with await psycopg.AsyncConnection.connect(url, autocommit=True) as connection:
                cursor = await connection.execute("SELECT count(*) FROM perdure.tasks")
                (tasks,) = await cursor.fetchone()
        yield Sample(time.monotonic() - began, tasks, worker.resident_megabytes())
        await asyncio.sleep(_SAMPLE_EVERY)


def _is_stuck(samples):
    now = samples[-1]
    return any(old.tasks == now.tasks and now.seconds - old.seconds > _PATIENCE for old in samples)
