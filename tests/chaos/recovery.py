"""`make recovery`: how soon work goes on after one fault at a time, at default settings."""

import argparse
import asyncio
import os
import random
import shutil
import tempfile
import time
from collections import defaultdict
from contextlib import AsyncExitStack
from pathlib import Path

from perdure import Harness
from tests.chaos.journal import read_journal
from tests.chaos.report import spread
from tests.chaos.sites import REPLICATIONS, open_site
from tests.chaos.ticking import ticker
from tests.support.processes import python_process, read_until

_TICKERS = 20
_PATIENCE = 90
_MOVES = (
    "switchover",
    "primary killed",
    "primary partitioned from everything",
    "primary partitioned from its cluster only",
)


class Scene:
    """Processes of `ticking.py`, and the journal that they share."""

    def __init__(self, site, folder, stack):
        self._site, self._folder, self._stack = site, folder, stack
        self._journal = folder / "ticks.journal"

    async def spawn(self, role):
        seat = self._site.add_seat(proxied=False)
        log = self._stack.enter_context((self._folder / f"{role}s.log").open("ab"))
        arguments = "-m", "tests.chaos.ticking", role, seat.url, self._journal
        process = await self._stack.enter_async_context(
            python_process(*arguments, launcher=seat.launcher, stderr=log)
        )
        await read_until(process, "ready")
        return process

    async def start_tickers(self):
        async with Harness.open(self._site.url) as harness:
            for number in range(_TICKERS):
                await harness.start(ticker, number)

    async def delay(self, since, event, count, *, not_in=None):
        """Seconds from `since` until `count` different things have had this event."""
        async with asyncio.timeout(_PATIENCE):
            while True:
                first = {}
                for each in read_journal(self._journal):
                    if each["type"] == event and each["written"] > since and each["pid"] != not_in:
                        first.setdefault(each["who"], each["written"])
                if len(first) == count:
                    return max(first.values()) - since
                await asyncio.sleep(0.25)


async def kill_workers(scene, rounds):
    victim = await scene.spawn("worker")
    await scene.start_tickers()
    for _ in range(rounds):
        heir = await scene.spawn("worker")
        await asyncio.sleep(random.uniform(0.5, 1))  # anywhere between two heartbeats
        killed_at = time.time()
        victim.kill()
        delay = await scene.delay(killed_at, "began", _TICKERS, not_in=victim.pid)
        yield "worker killed, until all its tasks run again", delay
        victim = heir


async def move_primaries(scene, site, rounds):
    for role in ("worker", "worker", "client"):
        await scene.spawn(role)
    await scene.start_tickers()
    for move in _MOVES * rounds:
        await scene.delay(time.time(), "stored", _TICKERS)
        before = len(site.promotions)
        await site.cause(move)
        for promotion in site.promotions[before:]:
            tasks = await scene.delay(promotion, "stored", _TICKERS)
            yield f"{move}, until every task has stored a step", tasks
            yield f"{move}, until a client has a result", await scene.delay(promotion, "result", 1)


async def main(cluster, rounds):
    folder, delays = Path(tempfile.mkdtemp(prefix="perdure-recovery-")), defaultdict(list)
    print(f"Logs are in {folder}, and stay there if the run fails.", flush=True)
    async with open_site(folder, cluster) as site, AsyncExitStack() as stack:
        scene = Scene(site, folder, stack)
        faults = move_primaries(scene, site, rounds) if cluster else kill_workers(scene, rounds)
        async for what, delay in faults:
            print(f"{delay:6.2f} s  {what}", flush=True)
            delays[what].append(delay)
    print(f"\nLoad average: {os.getloadavg()[0]:.1f}")
    for what, seconds in delays.items():
        print(f"{what}: {spread(seconds)}, of {len(seconds)}")
    shutil.rmtree(folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cluster", choices=REPLICATIONS, help="move primaries; needs root")
    parser.add_argument("--rounds", type=int, default=5)
    asyncio.run(main(**vars(parser.parse_args())))
