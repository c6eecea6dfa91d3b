"""How long the console's pages take, over HTTP, in a large store and for a large tree."""

import asyncio
import statistics
import time
from contextlib import asynccontextmanager

import httpx

from benchmarks.seeding import settle
from benchmarks.systems import perdure_tasks as tasks
from benchmarks.systems.perdure_growth import ENDED_PER_SLEEPING, seed
from benchmarks.trial import CALLS_PER_RUN, PAYLOAD, check
from perdure import Context, Harness, durable
from perdure.web import create_app
from perdure.web._server import serving

TOKEN = "benchmark"
LOADS = 7
SUBMISSIONS = 100


@durable("bench.paid")
async def paid(ctx: Context, payload: str) -> str:
    ctx.record_usage("model", input_tokens=100, output_tokens=100, cost=0.001)
    return payload


@durable("bench.fan_of_paid")
async def fan_of_paid(ctx: Context, width: int) -> int:
    return len(await ctx.map(paid, [PAYLOAD] * width))


@asynccontextmanager
async def page_timer(trial):
    """Served by a harness that runs no tasks, as `perdure serve` is."""
    async with (
        Harness.open(trial.url) as harness,
        serving(create_app(harness, token=TOKEN), "127.0.0.1", 0) as address,
        httpx.AsyncClient(
            base_url=address.url,
            headers={"Authorization": f"Bearer {TOKEN}"},
            trust_env=False,
            timeout=60,
        ) as client,
    ):

        async def median_load_ms(path, showing):
            durations = []
            for _ in range(LOADS):
                began = time.perf_counter()
                response = await client.get(path)
                durations.append(time.perf_counter() - began)
                check((path, response.status_code, showing in response.text), (path, 200, True))
            return statistics.median(durations) * 1000

        with trial.profiled():
            yield median_load_ms


async def among_stored(trial):
    await seed(trial, ended=trial.size, sleeping=trial.size // ENDED_PER_SLEEPING)
    async with tasks.open_harness(trial) as harness:
        run = await harness.start(tasks.chain_of_calls, CALLS_PER_RUN)
        chat = await harness.conversation("chat", responder=tasks.responder)
        await asyncio.gather(*(chat.submit(PAYLOAD) for _ in range(SUBMISSIONS)))
        await asyncio.gather(run.wait(), chat.wait_idle())
    async with page_timer(trial) as ms:
        return {
            "list": await ms("/tasks", "bench.responder"),
            "search": await ms("/tasks?q=CHAIN&status=completed", "bench.chain_of_calls"),
            # No index serves both filters, and nothing matches them.
            "miss": await ms("/tasks?q=echo&status=sleeping", "matches"),
            "task": await ms(f"/tasks/{run.id}", "bench.echo:4"),
            "conversation": await ms("/conversations/chat", "Older entries"),
            "workers": await ms("/workers", "bench.sleeper"),
        }


async def large_tree(trial):
    async with Harness.open(trial.url, tasks=[paid, fan_of_paid]) as harness:
        await harness.resume()
        source = await harness.start(fan_of_paid, trial.size)
        await source.wait()
        middle = (await source.inspect()).calls[trial.size // 2].identity
        fork = await source.fork(before=middle)
        await fork.wait()
    settle(trial.url)
    async with page_timer(trial) as ms:
        return {
            "list": await ms("/tasks", "bench.fan_of_paid"),
            "task": await ms(f"/tasks/{source.id}", f"{trial.size:,}"),
            "fork": await ms(f"/tasks/{source.id}/fork?before={middle}", "The cut"),
            "compare": await ms(f"/compare/{source.id}/{fork.id}", "No outcome changed"),
        }
