"""perdure's speed, through its public API."""

from functools import partial

from attrs import Factory, define

from benchmarks.systems import perdure_tasks as tasks
from benchmarks.systems.perdure_tasks import open_harness, result_of
from benchmarks.trial import CALLS_PER_RUN, IN_FLIGHT, PAYLOAD, check
from perdure import Doc


@define
class Log:
    items: list[str] = Factory(list)


log = Doc("bench.log", Log, history="rewindable")


async def run_chain(harness, definition, steps):
    check(await result_of(harness, definition, steps), PAYLOAD)


async def chain(definition, trial):
    async with open_harness(trial) as harness:
        return await trial.rate(partial(run_chain, harness, definition))


async def many(definition, trial):
    async with open_harness(trial) as harness:
        return await trial.many(lambda _: run_chain(harness, definition, CALLS_PER_RUN))


async def fan_out(definition, trial):
    async def run(width):
        check(await result_of(harness, definition, width), width)

    async with open_harness(trial) as harness:
        return await trial.rate(run)


chain_calls = partial(chain, tasks.chain_of_calls)
chain_phases = partial(chain, tasks.chain_of_phases)
many_calls = partial(many, tasks.chain_of_calls)
many_phases = partial(many, tasks.chain_of_phases)
fan_out_calls = partial(fan_out, tasks.fan_of_calls)
fan_out_phases = partial(fan_out, tasks.fan_of_phases)


async def wake(trial):
    async def run_one():
        check(await result_of(harness, tasks.echo, PAYLOAD), PAYLOAD)

    async with open_harness(trial) as harness:
        return await trial.wake(run_one)


async def history(trial):
    async def write(items):
        conversation, middle = await harness.conversation(), []
        for item in items:
            async with conversation.commit() as tx:
                (await tx.doc(log)).items.append(item)

        async def read_middle():
            if not middle:  # which happens in the warm-up
                revisions = [revision.id async for revision in conversation.history(log)]
                check(len(revisions), len(items))
                middle.append(revisions[len(items) // 2 - 1])
            return (await conversation.read(log, as_of=middle[0])).items

        return read_middle

    async with open_harness(trial) as harness:
        return await trial.history(write)


async def submissions(conversations, writers, trial):
    async def submit(lane, request_id):
        submission = await chats[lane % len(chats)].submit(PAYLOAD, request_id=request_id)
        return (await submission.wait()).answer.data

    async with open_harness(trial) as harness:
        chats = [
            await harness.conversation(responder=tasks.responder) for _ in range(conversations)
        ]
        return await trial.keyed(submit, writers)


submissions_to_one = partial(submissions, 1, 20)
submissions_to_many = partial(submissions, IN_FLIGHT, IN_FLIGHT)


async def busy(trial, at_once=IN_FLIGHT):
    async def run(_):
        check(await result_of(harness, tasks.chain_of_work, CALLS_PER_RUN), PAYLOAD)

    async with open_harness(trial) as harness:
        return await trial.many(run, at_once)


twice_as_busy = partial(busy, at_once=2 * IN_FLIGHT)
