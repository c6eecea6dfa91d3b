"""Small tasks and helpers that the tests of tasks share."""

import asyncio

from perdure import Completed, Refused, Runtime, Signal, task
from tests.support.harness_fixtures import until

PATIENCE = 30
UNKNOWN_ID = "01940000-0000-7000-8000-000000000000"

order = Signal("order", str)


@task("test.echo")
async def echo(rt):
    await rt.complete(rt.input)


@task("test.sleeper")
async def sleeper(rt):
    """Sleeps until it is ordered to "fail" or "raise", or to complete with any other word."""
    await rt.sleep(signals=[order.key()], then=obey())


@sleeper.phase
async def obey(rt):
    word = (await rt.signal_value(order)).value
    if word == "raise":
        raise ValueError("as ordered")
    await (rt.fail("as ordered") if word == "fail" else rt.complete(word))


@task("test.waiter")
async def waiter(rt):
    """Its input is the keywords of a wait. It completes with what ended, or with the refusal."""
    try:
        await rt.wait(**rt.input, then=report())
    except Refused as refusal:
        await rt.complete(str(refusal))


@waiter.phase
async def report(rt):
    assert rt.wake.reason == "tasks"
    await rt.complete(list(rt.wake.ended))


@task("test.host")
async def host(rt: Runtime[str, str]):
    """Owns a conversation, and completes with its id: at once, or for "later" when ordered."""
    async with rt.commit() as tx:
        id = tx.create_conversation()
        tx.append("owned", id)
        if rt.input == "later":
            tx.sleep(signals=[order.key()], then=leave(id))
        else:
            tx.complete(id)


@host.phase
async def leave(rt, id: str):
    await rt.complete(id)


COMMON = [echo, sleeper, waiter, host]


class Gate:
    """Holds task code at a line until the test lets it through."""

    def __init__(self):
        self._reached, self._opened = asyncio.Event(), asyncio.Event()

    async def hold(self):
        self._reached.set()
        await self._opened.wait()

    async def reached(self, timeout=PATIENCE):
        await asyncio.wait_for(self._reached.wait(), timeout)

    def open(self):
        self._opened.set()


def add_last_phase(definition):
    """Gives a task a phase that completes with "resumed", and returns that checkpoint."""

    @definition.phase
    async def last(rt):
        await rt.complete("resumed")

    return last()


async def outcome(handle):
    return await handle.wait(PATIENCE)


async def ending(handle):
    return (await outcome(handle)).status


async def result(handle):
    ended = await outcome(handle)
    assert isinstance(ended, Completed), getattr(ended, "traceback", None) or ended
    return ended.result


async def status(handle):
    return (await handle.info()).status


async def is_marked(handle):
    return (await handle.info()).abort_requested


async def listed(harness, **filters):
    return [info async for info in harness.tasks(**filters)]


async def children(harness, owner):
    """Handles on a task's children, once it has any."""

    async def made():
        return [info for info in await listed(harness) if info.owner_id == owner.id]

    return [await harness.task(info.id) for info in await until(made)]


async def home(harness, handle):
    return await harness.conversation(id=(await handle.info()).conversation_id)


async def entries(harness, handle):
    return [entry async for entry in (await home(harness, handle)).entries()]


async def kinds(harness, handle):
    return [entry.kind for entry in await entries(harness, handle)]


async def owned_conversation(harness, handle):
    """The conversation that a task named in an entry of the kind "owned"."""

    async def named():
        return [entry.data for entry in await entries(harness, handle) if entry.kind == "owned"]

    return await harness.conversation(id=(await until(named))[-1])


async def let_worker_catch_up(harness):
    """Returns once a worker has run a task that was queued after everything before it."""
    await result(await harness.start(echo, None))
