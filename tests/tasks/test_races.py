"""Races between two harnesses. Each is run many times over, so that either side gets to win."""

import asyncio
from collections import Counter, defaultdict

import pytest

from perdure import task
from tests.support.harness_fixtures import until
from tests.tasks.helpers import echo, ending, listed, order, result, sleeper

pytestmark = pytest.mark.slow

RACES = 1000
# With polling out of reach, a lost wake shows as a hang.
NO_POLLING = {"poll": 3600}


async def race(one_race, times=RACES, at_once=20):
    async def lane(first):
        return [await one_race(n) for n in range(first, times, at_once)]

    return [each for lane in await asyncio.gather(*map(lane, range(at_once))) for each in lane]


async def test_a_signal_that_races_its_sleep_wakes_it_once(open_worker, client):
    about_to_sleep, wakes = defaultdict(asyncio.Event), Counter()

    @task("subject")
    async def subject(rt):
        about_to_sleep[rt.input].set()
        await asyncio.sleep(rt.input % 5 * 0.001)
        await rt.sleep(signals=[order.key()], then=woken())

    @subject.phase
    async def woken(rt):
        wakes[rt.input] += 1
        await rt.complete(rt.wake.reason)

    async def one_race(n):
        handle = await client.start(subject, n)
        await about_to_sleep[n].wait()
        return await handle.signal(order, "go"), await result(handle)

    await open_worker(subject, **NO_POLLING)
    assert set(await race(one_race)) == {("delivered", "signal")}
    assert wakes == Counter(range(RACES))


async def test_two_last_children_that_race_their_owners_wait_wake_it_once(open_worker):
    lines, wakes = defaultdict(lambda: asyncio.Barrier(3)), Counter()

    @task("child")
    async def child(rt):
        await lines[rt.input].wait()
        await rt.complete(None)

    @task("owner")
    async def owner(rt):
        async with rt.commit() as tx:
            ids = [tx.create_task(child, rt.input) for _ in range(2)]
        await lines[rt.input].wait()
        await asyncio.sleep(rt.input % 5 * 0.001)
        await rt.wait(ids, then=woken())

    @owner.phase
    async def woken(rt):
        wakes[rt.input] += 1
        await rt.complete(len(rt.wake.ended))

    async def one_race(n):
        return await result(await owners.start(owner, n))

    owners = await open_worker(owner, **NO_POLLING)
    await open_worker(child, **NO_POLLING)
    await open_worker(child, **NO_POLLING)
    assert set(await race(one_race)) == {2}
    assert wakes == Counter(range(RACES))


@pytest.mark.parametrize(
    ("move", "unaborted"),
    [("complete", "completed"), ("raise", "faulted"), ("checkpoint", None), ("spawn", None)],
)
async def test_an_abort_that_races_a_phase_gives_one_outcome(open_worker, client, move, unaborted):
    about_to_move, undone = defaultdict(asyncio.Event), Counter()

    @task("subject")
    async def subject(rt):
        about_to_move[rt.input].set()
        await asyncio.sleep(rt.input % 10 * 0.003)
        if move == "raise":
            raise ValueError
        async with rt.commit() as tx:
            if move == "spawn":
                tx.create_task(sleeper, None)
                tx.create_task(sleeper, None, conversation=tx.create_conversation())
            tx.complete(None) if move == "complete" else tx.checkpoint(rest())

    @subject.phase
    async def rest(rt):
        await asyncio.Event().wait()

    @subject.on_abort
    async def undo(rt):
        undone[rt.input] += 1

    async def one_race(n):
        handle = await client.start(subject, n)
        await about_to_move[n].wait()
        answer, ended = await handle.abort(), await ending(handle)
        assert (answer, ended, undone[n]) in {("marked", "aborted", 1), ("terminal", unaborted, 0)}

    await open_worker(subject, sleeper, echo, **NO_POLLING)
    await race(one_race, times=200, at_once=10)
    assert {info.status for info in await listed(client)} == {"terminal"}
    assert await result(await client.start(echo, "alive")) == "alive"


async def test_no_child_escapes_the_abort_of_a_root_whose_grandchildren_keep_spawning(
    open_worker, client
):
    spawned = Counter()

    @task("tree")
    async def tree(rt):
        async with rt.commit() as tx:
            ids = [tx.create_task(tree if rt.input else spawner, None) for _ in range(2)]
            tx.wait(ids, then=rt.state)

    @task("spawner")
    async def spawner(rt):
        while True:
            async with rt.commit() as tx:
                tx.create_task(sleeper, None)
                tx.create_task(sleeper, None, conversation=tx.create_conversation())
            spawned[rt.conversation_id] += 1
            await asyncio.sleep(0.005)

    for _ in range(2):
        await open_worker(tree, spawner, sleeper, echo, **NO_POLLING)
    for _ in range(5):
        root = await client.start(tree, "root")
        conversation = (await root.info()).conversation_id

        async def busy(conversation=conversation):
            return spawned[conversation] >= 10

        await until(busy)
        await root.abort()
        assert await ending(root) == "aborted"
        assert {info.outcome.status for info in await listed(client)} == {"aborted"}
    assert await result(await client.start(echo, "alive")) == "alive"
