"""DBOS. In one process a workflow is called directly, which spares it the queue and all polling."""

import asyncio
from contextlib import asynccontextmanager, nullcontext

from dbos import DBOS, DBOSClient, SetWorkflowID

from benchmarks.trial import (
    CALLS_PER_RUN,
    CONNECTIONS,
    PAYLOAD,
    POLL_SECONDS,
    check,
    stay_until_dismissed,
)

QUEUE = "bench"


@DBOS.step()
async def echo_step(payload):
    return payload


@DBOS.workflow()
async def echo(payload):
    return payload


@DBOS.workflow()
async def chain_of_steps(steps):
    payload = PAYLOAD
    for _ in range(steps):
        payload = await echo_step(payload)
    return payload


@DBOS.workflow()
async def fan_of_steps(width):
    return (await asyncio.gather(*(echo_step(PAYLOAD) for _ in range(width)))).count(PAYLOAD)


@asynccontextmanager
async def launched(trial):
    DBOS(
        config={
            "name": "bench",
            "system_database_url": trial.url,
            "sys_db_pool_size": CONNECTIONS,
            "notification_listener_polling_interval_sec": POLL_SECONDS,
            "log_level": "ERROR",
        }
    )
    DBOS.launch()
    try:
        yield
    finally:
        DBOS.destroy()


async def serve(trial):
    async with launched(trial):
        await DBOS.register_queue_async(QUEUE, polling_interval_sec=POLL_SECONDS)
        await stay_until_dismissed()


@asynccontextmanager
async def runner(trial):
    """Yields a function that runs a workflow on an input, and returns its result."""

    async def directly(workflow, input, id=None):
        with SetWorkflowID(id) if id else nullcontext():
            return await workflow(input)

    async def through_queue(workflow, input, id=None):
        options = {"queue_name": QUEUE, "workflow_name": workflow.__name__}
        options |= {"workflow_id": id} if id else {}
        handle = await client.enqueue_async(options, input)
        return await handle.get_result(polling_interval_sec=POLL_SECONDS)

    if not trial.workers:
        async with launched(trial):
            yield directly
        return
    async with trial.processes(serve):
        client = DBOSClient(system_database_url=trial.url, system_database_pool_size=CONNECTIONS)
        try:
            yield through_queue
        finally:
            client.destroy()


async def run_chain(result_of, steps):
    check(await result_of(chain_of_steps, steps), PAYLOAD)


async def chain(trial):
    async with runner(trial) as result_of:
        return await trial.rate(lambda steps: run_chain(result_of, steps))


async def many(trial):
    async with runner(trial) as result_of:
        return await trial.many(lambda _: run_chain(result_of, CALLS_PER_RUN))


async def fan_out(trial):
    """Concurrent steps, which store less than child workflows would."""

    async def run(width):
        check(await result_of(fan_of_steps, width), width)

    async with runner(trial) as result_of:
        return await trial.rate(run)


async def wake(trial):
    async def run_one():
        check(await result_of(echo, PAYLOAD), PAYLOAD)

    async with runner(trial) as result_of:
        return await trial.wake(run_one)


async def submissions(trial):
    async with runner(trial) as result_of:
        return await trial.keyed(lambda _, id: result_of(echo, PAYLOAD, id))
