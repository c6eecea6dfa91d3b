"""Functions that kill their process."""

import asyncio
from contextlib import suppress
from pathlib import Path

from perdure import durable
from tests.calls.helpers import note
from tests.tasks.crashing import die
from tests.tasks.helpers import order


@durable("test.page")
async def page(ctx, input):
    """Dies if there is a file at `fuse`, and removes it."""
    print(input["number"], ctx.task_id)
    if input["fuse"] and Path(input["fuse"]).exists():
        Path(input["fuse"]).unlink()
        die()
    ctx.record_usage("model", cost=1)
    await ctx.call(note, f"page {input['number']}")
    return input["number"]


@durable("test.book")
async def book(ctx, fuse):
    await ctx.call(note, "begun")
    pages = [{"number": n, "fuse": fuse if n == 2 else None} for n in range(4)]
    return await ctx.map(page, pages, concurrency=1)


@durable("test.crash_after_each_call")
async def crash_after_each_call(ctx, fuse):
    for number in range(2):
        await ctx.call(note, f"call {number}")
        if not (blown := Path(f"{fuse}{number}")).exists():
            blown.touch()
            die()
    return ctx.restarts


@durable("test.stuck")
async def stuck(ctx, _):
    return await ctx.receive(order)


@durable("test.patient")
async def patient(ctx, _):
    return [await ctx.call(stuck, None), ctx.restarts]


@durable("test.crash_after_giving_up")
async def crash_after_giving_up(ctx, _):
    with suppress(TimeoutError):
        await asyncio.wait_for(ctx.receive(order), 0.1)
    await ctx.memo("running again", True)
    die()


TASKS = [page, book, note, crash_after_each_call, stuck, patient, crash_after_giving_up]
