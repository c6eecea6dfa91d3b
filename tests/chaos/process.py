"""One worker or client. It stops when its standard input is closed."""

import asyncio
import sys
from contextlib import AsyncExitStack
from pathlib import Path

import structlog

from perdure import Harness, Settings
from tests.chaos import journal
from tests.chaos.client import Client, persist
from tests.chaos.jobs import TASKS

LEASE = 2
# Kills come so thick that a healthy task could reach the usual restart limit.
SETTINGS = Settings(lease=LEASE, restart_limit=1000, park_after=0.1, connections=8)


async def main(name, url, folder, seed):
    structlog.configure(logger_factory=structlog.PrintLoggerFactory(sys.stderr))
    journal.own = journal.Journal(Path(folder, f"{name}.journal"))
    loop, stop = asyncio.get_running_loop(), asyncio.Event()

    def input_closed():
        loop.remove_reader(sys.stdin)
        stop.set()

    loop.add_reader(sys.stdin, input_closed)
    async with AsyncExitStack() as stack:
        harness = await persist(
            lambda: stack.enter_async_context(Harness.open(url, tasks=TASKS, settings=SETTINGS))
        )
        if name.startswith("worker"):
            await persist(harness.resume)
            print("ready", flush=True)
            await stop.wait()
        else:
            print("ready", flush=True)
            await Client(harness, name, Path(folder), seed).run(stop)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
