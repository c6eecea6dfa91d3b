"""When one of a harness's long-lived loops dies, its waiters and its host hear of it."""

import asyncio
import threading

import pytest

from perdure import CommitUnknown, Context, PerdureError, Signal, durable
from perdure._watch.waiters import Alarm
from tests.support.harness_fixtures import until

PATIENCE = 20
go = Signal("loops.go", bool)

LOOPS = [
    "supervisor",
    "committer",
    "listener",
    "dispatcher",
    "chores",
    "poller of outcomes",
    "poller of submissions",
    "poller of idleness",
    "poller of signals",
    "poller of events",
]


@durable("loops.waits")
async def waits(ctx: Context, _: None) -> bool:
    return await ctx.receive(go)


def loops():
    names = {task.get_name().removeprefix("perdure "): task for task in asyncio.all_tasks()}
    return {name: task for name, task in names.items() if name in LOOPS}


async def next_event(conversation):
    async with conversation.watch(after="now") as events:
        return await anext(events)


async def host_with_waiters(harness_on_schema, ready):
    async with harness_on_schema(waits) as harness:
        await harness.resume()
        handle = await harness.start(waits, None)
        conversation = await harness.conversation(responder="loops.nobody")
        submission = await conversation.submit("anybody?")
        waiting = [handle.wait(), submission.wait(), conversation.wait_idle()]
        waiters = list(map(asyncio.ensure_future, [*waiting, next_event(conversation)]))
        await until(lambda: asyncio.sleep(0, len(loops()) == len(LOOPS)))
        ready.set_result((harness, handle.id, waiters))
        await asyncio.Event().wait()


@pytest.mark.parametrize("loop", LOOPS)
async def test_a_killed_loop_fails_every_waiter_and_the_harness(
    harness_on_schema, open_worker, loop
):
    ready = asyncio.get_running_loop().create_future()
    hosting = asyncio.create_task(host_with_waiters(harness_on_schema, ready))
    harness, task_id, waiters = await asyncio.wait_for(ready, PATIENCE)

    loops()[loop].cancel()

    for failed in (*waiters, hosting):
        with pytest.raises(PerdureError, match=f"{loop} died of CancelledError"):
            await asyncio.wait_for(failed, PATIENCE)
    with pytest.raises(PerdureError, match=f"{loop} died"):
        await harness.start(waits, None)
    assert not loops()
    assert "perdure heartbeat" not in [thread.name for thread in threading.enumerate()]
    handle = await (await open_worker(waits)).task(task_id)
    await handle.signal(go, True)
    assert await handle.result(PATIENCE) is True


async def test_the_error_that_killed_a_loop_is_the_cause_of_the_failure(
    harness_on_schema, monkeypatch
):
    ready = asyncio.get_running_loop().create_future()
    hosting = asyncio.create_task(host_with_waiters(harness_on_schema, ready))
    _, _, waiters = await asyncio.wait_for(ready, PATIENCE)

    monkeypatch.setattr(Alarm, "sleep_until", lambda *_: 1 / 0)

    for failed in (*waiters, hosting):
        with pytest.raises(PerdureError, match="died of ZeroDivisionError") as raised:
            await asyncio.wait_for(failed, PATIENCE)
        assert isinstance(raised.value.__cause__, ZeroDivisionError)


async def test_a_commit_in_the_queue_of_a_dead_committer_is_answered(harness_on_schema):
    commits = []

    async def host():
        async with harness_on_schema() as harness, harness._committer.batch_lock:
            commits.append(asyncio.create_task(harness.start(waits, None)))
            await until(lambda: asyncio.sleep(0, harness._committer.has_queue))
            loops()["committer"].cancel()
            await asyncio.Event().wait()

    with pytest.raises(PerdureError, match="committer died"):
        await asyncio.wait_for(asyncio.create_task(host()), PATIENCE)
    with pytest.raises(CommitUnknown, match="same request id"):
        await commits[0]
