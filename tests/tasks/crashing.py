"""Tasks that kill the process which runs them."""

import asyncio
import os
import signal
from contextlib import suppress

from perdure import task
from tests.tasks.helpers import order


def die():
    os.kill(os.getpid(), signal.SIGKILL)


async def note(rt, data):
    async with rt.commit() as tx:
        tx.append("note", data)


@task("test.crash_loop")
async def crash_loop(rt):
    async with rt.commit() as tx:
        tx.create_task("test.elsewhere", None)
    memos = [await rt.memo(f"run {n}", rt.restarts) for n in range(rt.restarts + 1)]
    await note(rt, memos)
    die()


@task("test.crash_once")
async def crash_once(rt):
    await rt.sleep(signals=[order.key()], then=woken())


@crash_once.phase
async def woken(rt):
    await note(rt, [rt.restarts, rt.wake.reason, rt.wake.signal.name])
    if rt.restarts == 0:
        die()
    await rt.checkpoint(recovered())


@crash_once.phase
async def recovered(rt):
    await rt.complete(rt.restarts)


@task("test.unsafe", replay="unsafe")
async def unsafe(rt):
    await note(rt, "phase")
    die()


@unsafe.on_abort
async def undo_unsafe(rt):
    await note(rt, "handler")


@task("test.deadly_undo")
async def deadly_undo(rt):
    await rt.sleep(3600, then=rt.state)


@deadly_undo.on_abort
async def undo_and_die(rt):
    await note(rt, rt.restarts)
    die()


@task("test.stubborn")
async def stubborn(rt):
    print("phase started")
    with suppress(asyncio.CancelledError):
        await asyncio.Event().wait()
    print("phase cancelled")
    await asyncio.Event().wait()


@stubborn.on_abort
async def undo_stubborn(rt):
    await rt.complete("undone")


TASKS = [crash_loop, crash_once, unsafe, deadly_undo, stubborn]
