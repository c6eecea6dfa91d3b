"""What perdure runs in the benchmarks, and a harness with the default settings to run it."""

import time
from contextlib import asynccontextmanager

from benchmarks.trial import PAYLOAD, stay_until_dismissed
from perdure import Context, Harness, Limit, Runtime, durable, task

ONE_YEAR = 365 * 86_400


@durable("bench.echo")
async def echo(ctx: Context, payload: str) -> str:
    return payload


@durable("bench.chain_of_calls")
async def chain_of_calls(ctx: Context, steps: int) -> str:
    payload = PAYLOAD
    for _ in range(steps):
        payload = await ctx.call(echo, payload)
    return payload


@durable("bench.work")
async def work(ctx: Context, payload: str) -> str:
    until = time.thread_time() + 0.003
    while time.thread_time() < until:
        pass
    return payload


@durable("bench.chain_of_work")
async def chain_of_work(ctx: Context, steps: int) -> str:
    for _ in range(steps):
        payload = await ctx.call(work, PAYLOAD)
    return payload


@durable("bench.fan_of_calls")
async def fan_of_calls(ctx: Context, width: int) -> int:
    return (await ctx.map(echo, [PAYLOAD] * width)).count(PAYLOAD)


@task("bench.echo_phase")
async def echo_phase(rt: Runtime[str, str]) -> None:
    await rt.complete(rt.input)


@task("bench.chain_of_phases")
async def chain_of_phases(rt: Runtime[int, str]) -> None:
    await rt.checkpoint(link(1, PAYLOAD))


@chain_of_phases.phase
async def link(rt: Runtime[int, str], done: int, payload: str) -> None:
    if done == rt.input:
        await rt.complete(payload)
    else:
        await rt.checkpoint(link(done + 1, payload))


@task("bench.fan_of_phases")
async def fan_of_phases(rt: Runtime[int, int]) -> None:
    async with rt.commit() as tx:
        tx.wait([tx.create_task(echo_phase, PAYLOAD) for _ in range(rt.input)], then=join())


@fan_of_phases.phase
async def join(rt: Runtime[int, int]) -> None:
    outcomes = await rt.outcomes(rt.wake.ended)
    await rt.complete(sum(outcome.result == PAYLOAD for outcome in outcomes))


@task("bench.responder")
async def responder(rt: Runtime[list[str], str]) -> None:
    await rt.complete(rt.input[0])


@task("bench.sleeper")
async def sleeper(rt: Runtime[str, str]) -> None:
    await rt.sleep(ONE_YEAR, then=wake_up())


@sleeper.phase
async def wake_up(rt: Runtime[str, str]) -> None:
    await rt.complete(rt.input)


@durable("bench.trial_of_a_day")
async def trial_of_a_day(ctx: Context, payload: str) -> str:
    await ctx.call(echo, payload)
    await ctx.delay(86_400)
    return payload


@durable("bench.shared", fair_by="tenant")
async def shared(ctx: Context, payload: str) -> str:
    return payload


@durable("bench.yearly", limits=[Limit("bench.year", rate=1, per=ONE_YEAR, by="tenant")])
async def yearly(ctx: Context, payload: str) -> str:
    return payload


TASKS = [
    shared,
    yearly,
    trial_of_a_day,
    echo,
    chain_of_calls,
    work,
    chain_of_work,
    fan_of_calls,
    echo_phase,
    chain_of_phases,
    fan_of_phases,
    responder,
    sleeper,
]


@asynccontextmanager
async def open_harness(trial):
    async with Harness.open(trial.url, tasks=TASKS) as harness, trial.processes(serve):
        if not trial.workers:
            await harness.resume()
        yield harness


async def serve(trial):
    async with Harness.open(trial.url, tasks=TASKS) as harness:
        await harness.resume()
        await stay_until_dismissed()


async def result_of(harness, definition, input):
    return await (await harness.start(definition, input)).result()
