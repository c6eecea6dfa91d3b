"""How long the console's pages take, over HTTP, in a large store and for a large tree."""

import asyncio
import statistics
import time
from contextlib import asynccontextmanager

import httpx

from benchmarks.seeding import copy_family, settle
from benchmarks.systems import perdure_tasks as tasks
from benchmarks.systems.perdure_growth import ENDED_PER_SLEEPING, seed
from benchmarks.trial import CALLS_PER_RUN, PAYLOAD, check
from perdure import Context, Harness, Settings, durable
from perdure.operations.failures import read_failures
from perdure.storage.internals import internals
from perdure.web import create_app
from perdure.web._server import serving

TOKEN = "benchmark"
LOADS = 7
SUBMISSIONS = 100
ENDED_PER_FAILURE = 100
DAY = 86_400
PERIODS = ("hour", "day", "week")


@durable("bench.paid")
async def paid(ctx: Context, payload: str) -> str:
    ctx.record_usage("model", input_tokens=100, output_tokens=100, cost=0.001)
    return payload


@durable("bench.fan_of_paid")
async def fan_of_paid(ctx: Context, width: int) -> int:
    return len(await ctx.map(paid, [PAYLOAD] * width))


@durable("bench.broken")
async def broken(ctx: Context, payload: str) -> None:
    await ctx.call(paid, payload)
    raise ValueError("no luck")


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
            follow_redirects=True,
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
            yield median_load_ms, harness


async def fill(trial):
    """Its tasks are spread over the last day, so that all of them are in the charts."""
    async with Harness.open(trial.url, tasks=[paid, broken]) as harness:
        await harness.resume()
        failure = await harness.start(broken, PAYLOAD, labels={"tenant": "acme"})
        await failure.wait()
        family_id = (await failure.info()).conversation_id
    copy_family(trial.url, Settings().schema, family_id, trial.size // ENDED_PER_FAILURE, DAY)
    await seed(trial, ended=trial.size, sleeping=trial.size // ENDED_PER_SLEEPING, seconds=DAY)
    async with tasks.open_harness(trial) as harness:
        run = await harness.start(tasks.chain_of_calls, CALLS_PER_RUN, request_id="wanted")
        await harness.schedule("daily", tasks.echo, PAYLOAD, every=DAY)
        chat = await harness.conversation("chat", responder=tasks.responder)
        await asyncio.gather(*(chat.submit(PAYLOAD) for _ in range(SUBMISSIONS)))
        await asyncio.gather(run.wait(), chat.wait_idle())
        await harness.evaluate([run.id], before="bench.echo:2")
        return run.id, failure.id


async def time_pages(trial, run_id, failure_id):
    async with page_timer(trial) as (ms, harness):

        async def slowest(*pages):
            return max([await ms(*page) for page in pages])

        read = internals(harness).read
        group = (await read(lambda sql: read_failures(sql, [failure_id])))[failure_id].group
        return {
            "overview": await slowest(*((f"/?period={p}", "no luck") for p in PERIODS)),
            "failures": await ms(f"/failures/{group}?name=bench.broken", "Retry all"),
            "count": await ms(f"/all/retry?status=failed&group={group}", "no luck"),
            "list": await ms("/tasks", "bench.responder"),
            "search": await slowest(
                ("/tasks?q=CHAIN&status=completed", "bench.chain_of_calls"),
                ("/tasks?label=tenant=acme&status=failed", "no luck"),
                ("/tasks?request=wanted", run_id),
                ("/tasks?since=5h+ago&until=4h+ago", "bench.chain_of_calls"),
                ("/tasks?status=blocked", "Search"),
            ),
            # No index serves both filters, and nothing matches them.
            "miss": await ms("/tasks?q=echo&status=sleeping", "matches"),
            "task": await ms(f"/tasks/{run_id}", "bench.echo:4"),
            "conversation": await ms("/conversations/chat", "Older entries"),
            "workers": await ms("/workers", "bench.sleeper"),
            "others": await slowest(
                ("/conversations", "chat"),
                ("/conversations?open=chat", "Older entries"),
                ("/schedules", "daily"),
                ("/schedule?name=daily", "Firings"),
                ("/limits", "Paused tasks"),
                ("/documents", "Global"),
                ("/evals", "bench.chain_of_calls"),
                ("/start?name=bench.echo", "Start the task"),
                (f"/tasks/{run_id}/fork", "Preview"),
                (f"/compare/{run_id}/{failure_id}", "calls changed"),
            ),
        }


async def among_stored(trial):
    return await time_pages(trial, *await fill(trial))


async def large_tree(trial):
    async with Harness.open(trial.url, tasks=[paid, fan_of_paid]) as harness:
        await harness.resume()
        source = await harness.start(fan_of_paid, trial.size)
        await source.wait()
        middle = (await source.inspect()).calls[trial.size // 2].identity
        fork = await source.fork(before=middle)
        await fork.wait()
    settle(trial.url)
    async with page_timer(trial) as (ms, _):
        return {
            "list": await ms("/tasks", "bench.fan_of_paid"),
            "task": await ms(f"/tasks/{source.id}", f"{trial.size:,}"),
            "fork": await ms(f"/tasks/{source.id}/fork?before={middle}", "The cut"),
            "compare": await ms(f"/compare/{source.id}/{fork.id}", "No outcome changed"),
        }
