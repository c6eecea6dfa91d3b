"""A chaos run: three workers and two clients on a throwaway database, under constant faults."""

import asyncio
import math
import os
import time
from collections import Counter
from contextlib import AsyncExitStack, suppress

import psycopg

from perdure import Harness
from tests.chaos.audit import audit
from tests.chaos.client import failover_notice
from tests.chaos.faults import Faults
from tests.chaos.journal import read_journals
from tests.chaos.ledger import create_ledger
from tests.chaos.losses import make_good
from tests.chaos.member import Member
from tests.chaos.report import Report, Sample
from tests.chaos.sites import open_site

_PATIENCE = 45  # seconds without progress after which the run counts as stuck
_TO_FINISH = 180  # a schedule that queued through an outage runs its firings one by one
_SAMPLE_EVERY = 2


async def run_chaos(
    folder, *, seed, seconds, min_faults=0, min_tasks=0, min_failovers=0, cluster=None
):
    """Goes on until all the minimums are met. Journals and logs are left in `folder`."""
    async with open_site(folder, cluster) as site:
        async with Harness.open(site.url):
            create_ledger(site.url)
        if site.may_lose_commits:
            failover_notice(folder).touch()
        async with AsyncExitStack() as stack:

            async def enrol(role, count):
                members = [
                    Member(f"{role}-{n + 1}", site.add_seat(), folder, seed) for n in range(count)
                ]
                return [await stack.enter_async_context(member) for member in members]

            workers, clients = await enrol("worker", 3), await enrol("client", 2)
            await asyncio.gather(*(member.start() for member in workers + clients))
            faults, stop = Faults(seed, site, workers, clients), asyncio.Event()
            samples, problems = [], []
            async with asyncio.TaskGroup() as group:
                group.create_task(faults.deal(stop))
                async for sample in _sample(site.url, workers[0]):
                    samples.append(sample)
                    _announce_failovers(site, folder)
                    if _is_stuck(samples):
                        problems.append(f"no task was made for {_PATIENCE} s")
                    enough = (
                        sample.seconds >= seconds
                        and sample.tasks >= min_tasks
                        and faults.counts.total() >= min_faults
                        and len(site.promotions) >= min_failovers
                    )
                    if enough or problems or any(member.died for member in workers + clients):
                        break
                stop.set()
            _announce_failovers(site, folder)
            problems += await _stop(clients)
            records, losses = None, None
            if site.may_lose_commits:
                records, losses = await make_good(site, folder, _PATIENCE)
            problems += await _stop(workers)
        evidence, findings = await audit(site.url, records or read_journals(folder))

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
        resumptions=[_resumption(tasks, promotion) for promotion in site.promotions],
        losses=losses,
        problems=problems + findings,
    )


async def _stop(members):
    return filter(None, await asyncio.gather(*(member.stop(_TO_FINISH) for member in members)))


def _announce_failovers(site, folder):
    if site.may_lose_commits:
        os.truncate(failover_notice(folder), len(site.promotions))


def _resumption(tasks, promotion):
    completed = (info for info in tasks if info.outcome and info.outcome.status == "completed")
    delays = (info.ended_at.timestamp() - promotion for info in completed)
    return min((delay for delay in delays if delay >= 0), default=math.inf)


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
