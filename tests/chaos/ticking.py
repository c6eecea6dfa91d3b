"""A worker or client at default settings, which writes down each sign of progress."""

import asyncio
import os
import sys
from contextlib import suppress

from perdure import CommitUnknown, Harness, NotFound, Runtime, Unavailable, durable, task
from tests.chaos import journal

_PAUSE = 0.2


def note(event, who):
    journal.own.write(event, who=who, pid=os.getpid())


@task("recovery.ticker")
async def ticker(rt: Runtime[int, None]) -> None:
    await rt.checkpoint(tick(0))


@ticker.phase
async def tick(rt: Runtime[int, None], n: int) -> None:
    note("began", rt.input)
    await asyncio.sleep(_PAUSE)
    async with rt.commit() as tx:
        if rt.input % 2:  # half of them hold a transaction open, and half go in batches
            await tx.connection()
        tx.checkpoint(tick(n + 1))
    note("stored", rt.input)


@durable("recovery.echo")
async def echo(ctx, value: int) -> int:
    return value


async def main(role, url, path):
    journal.own = journal.Journal(path)
    async with Harness.open(url, tasks=[ticker, echo]) as harness:
        if role == "worker":
            await harness.resume()
        print("ready", flush=True)
        while True:
            await asyncio.sleep(_PAUSE)
            if role == "client":
                with suppress(Unavailable, CommitUnknown, NotFound):
                    note("result", await (await harness.start(echo, 0)).result())


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
