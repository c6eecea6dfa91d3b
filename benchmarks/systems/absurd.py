"""Absurd. A client has one connection, so concurrent work gets several clients.

Its own wait for a result backs off from 50 ms. Here one query asks after every awaited task each
10 ms, which is both quicker and cheaper.
"""

import asyncio
import itertools
from contextlib import AsyncExitStack, asynccontextmanager

import psycopg
from absurd_sdk import AsyncAbsurd
from absurdctl import BUNDLED_SCHEMA_SQL

from benchmarks.trial import (
    CALLS_PER_RUN,
    CONNECTIONS,
    IN_FLIGHT,
    PAYLOAD,
    POLL_SECONDS,
    check,
    stay_until_dismissed,
)

SEVERAL = CONNECTIONS // 2  # for workers, and as many again for starting tasks
_ENDED = """
SELECT task_id, completed_payload FROM absurd.t_default
WHERE task_id = ANY(%s) AND state IN ('completed', 'failed', 'cancelled')
"""


async def body():
    return PAYLOAD


async def echo(payload, ctx):
    return payload


async def chain_of_steps(steps, ctx):
    for step in range(steps):
        payload = await ctx.step(f"step-{step}", body)
    return payload


async def fan_of_steps(width, ctx):
    results = await asyncio.gather(*(ctx.step(f"child-{n}", body) for n in range(width)))
    return results.count(PAYLOAD)


@asynccontextmanager
async def running(coroutines):
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(coroutine) for coroutine in coroutines]
        yield
        for task in tasks:
            task.cancel()


@asynccontextmanager
async def open_apps(trial, count):
    async with AsyncExitStack() as stack:
        apps = []
        for _ in range(count):
            connection = await psycopg.AsyncConnection.connect(trial.url, autocommit=True)
            apps.append(app := AsyncAbsurd(await stack.enter_async_context(connection)))
            for handler in (echo, chain_of_steps, fan_of_steps):
                app.register_task(handler.__name__)(handler)
        yield apps


@asynccontextmanager
async def working(trial, connections):
    share = -(-IN_FLIGHT // connections)
    async with (
        open_apps(trial, connections) as apps,
        running(app.start_worker(concurrency=share, poll_interval=POLL_SECONDS) for app in apps),
    ):
        yield


async def serve_on_one(trial):
    async with working(trial, 1):
        await stay_until_dismissed()


async def serve_on_several(trial):
    async with working(trial, SEVERAL):
        await stay_until_dismissed()


class Client:
    def __init__(self, apps):
        self._apps = itertools.cycle(apps)
        self._awaited = {}
        self._any_awaited = asyncio.Event()

    async def result_of(self, handler, input, **options):
        spawned = await next(self._apps).spawn(handler.__name__, input, **options)
        result = self._awaited[spawned["task_id"]] = asyncio.get_running_loop().create_future()
        self._any_awaited.set()
        return await result

    async def poll(self, connection):
        while await self._any_awaited.wait():
            await asyncio.sleep(POLL_SECONDS)
            async for id, result in await connection.execute(_ENDED, [list(self._awaited)]):
                self._awaited.pop(id).set_result(result)
            if not self._awaited:
                self._any_awaited.clear()


@asynccontextmanager
async def open_client(trial, connections):
    async with (
        await psycopg.AsyncConnection.connect(trial.url, autocommit=True) as connection,
        open_apps(trial, connections) as apps,
    ):
        await connection.execute(BUNDLED_SCHEMA_SQL)
        await apps[0].create_queue()
        client = Client(apps)
        serve = serve_on_one if connections == 1 else serve_on_several
        workers = trial.processes(serve) if trial.workers else working(trial, connections)
        async with workers, running([client.poll(connection)]):
            yield client


async def run_chain(client, steps):
    check(await client.result_of(chain_of_steps, steps), PAYLOAD)


async def chain(trial):
    async with open_client(trial, 1) as client:
        return await trial.rate(lambda steps: run_chain(client, steps))


async def many(trial):
    async with open_client(trial, SEVERAL) as client:
        return await trial.many(lambda _: run_chain(client, CALLS_PER_RUN))


async def fan_out_steps(trial):
    async def run(width):
        check(await client.result_of(fan_of_steps, width), width)

    async with open_client(trial, 1) as client:
        return await trial.rate(run)


async def fan_out_tasks(trial):
    """The client joins them, which spares Absurd a parent's checkpoint for each child."""

    async def run(width):
        results = await asyncio.gather(*(client.result_of(echo, PAYLOAD) for _ in range(width)))
        check(results, [PAYLOAD] * width)

    async with open_client(trial, SEVERAL) as client:
        return await trial.rate(run)


async def wake(trial):
    async def run_one():
        check(await client.result_of(echo, PAYLOAD), PAYLOAD)

    async with open_client(trial, 1) as client:
        return await trial.wake(run_one)


async def submissions(trial):
    async with open_client(trial, SEVERAL) as client:
        return await trial.keyed(lambda _, id: client.result_of(echo, PAYLOAD, idempotency_key=id))
