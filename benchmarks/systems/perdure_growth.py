"""How perdure's speed and memory hold up as the store grows."""

import asyncio
import dataclasses
import itertools
import statistics
import subprocess
from dataclasses import replace

from attrs import define

from benchmarks.seeding import copy_family, settle
from benchmarks.systems import perdure_tasks as tasks
from benchmarks.systems.perdure import run_chain
from benchmarks.systems.perdure_tasks import open_harness
from benchmarks.trial import CALLS_PER_RUN, PAYLOAD, READS, check, in_flight, median_ms
from perdure import Doc, Harness, Settings

ENDED_PER_SLEEPING = 10
MANY_RUNS, MANY_REPEATS = 500, 3
ENTRIES_PER_COMMIT = 20
SAMPLES = 200
IDLE_SECONDS = 8


@define
class Tally:
    """Its size is constant, so any slowing down is the history's doing."""

    commits: int = 0
    payload: str = PAYLOAD


tally = Doc("bench.tally", Tally, history="rewindable", fork="as_of")


async def seed(trial, *, ended, sleeping, seconds=0):
    schema = Settings().schema
    async with open_harness(replace(trial, workers=0)) as harness:
        run = await harness.start(tasks.chain_of_calls, CALLS_PER_RUN)
        sleeper = await harness.start(tasks.sleeper, PAYLOAD)
        await run.result()
        while (await sleeper.info()).status != "sleeping":
            await asyncio.sleep(0.01)
        for handle, copies in [(run, ended // (CALLS_PER_RUN + 1)), (sleeper, sleeping)]:
            family_id = (await handle.info()).conversation_id
            await asyncio.to_thread(copy_family, trial.url, schema, family_id, copies, seconds)
    settle(trial.url)
    count = f"SELECT count(*) FROM {schema}.tasks WHERE status = "
    check(trial.ask(count + "'terminal'") >= ended, True)
    check(trial.ask(count + "'sleeping'") >= sleeping, True)


async def many_among_stored(trial):
    await seed(trial, ended=trial.size, sleeping=trial.size // ENDED_PER_SLEEPING)
    many = replace(trial, size=MANY_RUNS).many
    async with open_harness(trial) as harness:
        rounds = [
            await many(lambda _: run_chain(harness, tasks.chain_of_calls, CALLS_PER_RUN))
            for _ in range(MANY_REPEATS)
        ]
    return {"rate": statistics.median(figures["rate"] for figures in rounds)}


async def idle_worker(trial):
    await seed(trial, ended=0, sleeping=trial.size)
    async with trial.processes(tasks.serve) as [worker]:
        await asyncio.sleep(1)
        before = trial.statements()
        await asyncio.sleep(IDLE_SECONDS)
        sent = trial.statements() - before
        memory = resident_megabytes(worker)
        check(worker.returncode, None)
    return {"statement_rate": sent / IDLE_SECONDS, "memory": memory}


async def append(conversation, entries=1):
    """One commit, which also edits the document. Returns its last entry, and the new tally."""
    async with conversation.commit() as tx:
        draft = await tx.doc(tally)
        draft.commits += 1
        ids = [tx.append("said", PAYLOAD) for _ in range(entries)]
    return ids[-1], draft.commits


async def time_conversation(trial, conversation, points):
    """`points` are entries of all ages that it can see, each with the tally at that time."""
    spread = itertools.cycle(points[:: max(1, len(points) // SAMPLES)])

    async def read_as_of():
        entry_id, commits = next(spread)
        check((await conversation.read(tally, as_of=entry_id)).commits, commits)

    async def fork():
        entry_id, _ = next(spread)
        check((await conversation.fork(entry_id)).parent.at, entry_id)

    with trial.profiled():
        return {
            "as_of_ms": await median_ms(read_as_of, SAMPLES),
            "fork_ms": await median_ms(fork, SAMPLES),
            "append_ms": await median_ms(lambda: append(conversation), SAMPLES),
        }


async def long_conversation(trial):
    async with Harness.open(trial.url) as harness:
        conversation = await harness.conversation()
        commits = max(1, trial.size // ENTRIES_PER_COMMIT)
        points = [await append(conversation, ENTRIES_PER_COMMIT) for _ in range(commits)]
        return await time_conversation(trial, conversation, points)


async def deep_forks(trial):
    async with Harness.open(trial.url) as harness:
        conversation, points = await harness.conversation(), []
        for _ in range(trial.size):
            points += [await append(conversation, ENTRIES_PER_COMMIT) for _ in range(5)]
            conversation = await conversation.fork(points[-1][0])
        return await time_conversation(trial, conversation, points)


async def parked_functions(trial):
    """Start functions that wait for a day, deploy, and time a new task beside them."""
    runs = "SELECT coalesce(sum(epoch), 0) FROM perdure.tasks WHERE name = 'bench.trial_of_a_day'"
    unparked = "SELECT count(*) FROM perdure.tasks WHERE status IN ('pending', 'running')"

    async def run_one():
        check(await tasks.result_of(client, tasks.echo, PAYLOAD), PAYLOAD)

    async with Harness.open(trial.url) as client:
        async with trial.processes(tasks.serve) as [worker]:
            await in_flight(trial.size, lambda _: client.start(tasks.trial_of_a_day, PAYLOAD))
            memory = resident_megabytes(worker)
            while trial.ask(unparked):
                await asyncio.sleep(0.5)
                memory = max(memory, resident_megabytes(worker))
        before = trial.ask(runs)
        async with trial.processes(tasks.serve):
            ms = (await dataclasses.replace(trial, size=READS).wake(run_one))["ms"]
    return {"memory": memory, "reruns": trial.ask(runs) - before, "ms": ms}


def resident_megabytes(process):
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process.pid)])) * 1024 / 1e6
