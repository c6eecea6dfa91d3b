"""The tasks that these tests put through faults."""

import asyncio
import multiprocessing
import os
import signal
from contextlib import suppress

from attrs import define
from sqlalchemy import text

from perdure import Doc, Refused, Runtime, task
from tests.faults.stage import Stage


@define
class Account:
    payments: int = 0


account = Doc("faults.account", Account)


async def pay(tx, stage):
    """One payment, as an entry, a document's change and a row of the user's own table."""
    tx.append("paid")
    (await tx.doc(account)).payments += 1
    connection = await tx.connection()
    await connection.execute(text(f"INSERT INTO {stage.schema}.payments VALUES ({os.getpid()})"))


@task("faults.echo")
async def echo(rt: Runtime[int, int]):
    await rt.complete(rt.input)


async def hold(rt: Runtime[Stage, int]):
    rt.input.note("started")
    await rt.input.cue("finish")
    await rt.complete(os.getpid())


held = task("faults.held")(hold)
held_unsafe = task("faults.held_unsafe", replay="unsafe")(hold)


async def pay_in_open_commit(rt: Runtime[Stage, int]):
    rt.input.note("started")
    async with rt.commit() as tx:
        await pay(tx, rt.input)
        rt.input.note("open")
        await rt.input.cue("finish")
        tx.complete(os.getpid())


payer = task("faults.payer")(pay_in_open_commit)
payer_unsafe = task("faults.payer_unsafe", replay="unsafe")(pay_in_open_commit)


@task("faults.two_phases")
async def two_phases(rt: Runtime[Stage, int]):
    rt.input.note("first")
    await rt.input.cue("go on")
    await rt.checkpoint(second())


@two_phases.phase
async def second(rt: Runtime[Stage, int]):
    await hold(rt)


@task("faults.stubborn")
async def stubborn(rt: Runtime[Stage, int]):
    """Swallows its cancellation, and then tries every kind of write."""
    stage = rt.input
    stage.note("started")
    if stage.count("started") > 1:
        await stage.cue("finish")
        await rt.complete(os.getpid())
        return
    while not stage.count("write"):
        try:
            await stage.cue("write")
        except asyncio.CancelledError:
            stage.note("cancelled")

    async def append():
        async with rt.commit() as tx:
            tx.append("paid")

    async def make_payment():
        async with rt.commit() as tx:
            await pay(tx, stage)

    async def create_child():
        async with rt.commit() as tx:
            tx.create_task(echo, 1, key="child")

    for write in (
        append,
        make_payment,
        create_child,
        lambda: rt.memo("m", 1),
        lambda: rt.complete(0),
    ):
        # Shielded, so that a cancellation that comes late hides no answer.
        attempt = asyncio.ensure_future(write())
        while not attempt.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([attempt])
        if attempt.cancelled() or isinstance(attempt.exception(), Refused):
            stage.note("refused")
    stage.note("returned")


STUBBORN_WRITES = 5


@task("faults.blocker")
async def blocker(rt: Runtime[Stage, int]):
    rt.input.note("started")
    rt.input.block_until("finish")
    await rt.complete(os.getpid())


@task("faults.forker")
async def forker(rt: Runtime[Stage, int]):
    if not rt.restarts:
        multiprocessing.get_context("fork").Process(
            target=rt.input.block_until, args=["finish"]
        ).start()
    await hold(rt)


@task("faults.killer")
async def killer(rt: Runtime[Stage, None]):
    rt.input.note("started")
    await rt.input.cue("kill", rt.restarts + 1)
    os.kill(os.getpid(), signal.SIGKILL)


TASKS = [
    blocker,
    echo,
    forker,
    held,
    held_unsafe,
    killer,
    payer,
    payer_unsafe,
    stubborn,
    two_phases,
]
