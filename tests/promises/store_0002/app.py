"""The tasks in the store."""

import asyncio
from contextlib import suppress

from perdure import Doc, Signal, durable, transaction

go = Signal("go", str)
remarks = Signal("remark", str, many=True)
stock = Doc("stock", list[str], initial=list)
ran = []


@durable("act")
async def act(ctx, what):
    ran.append(what)
    return what


@transaction("take")
async def take(tx, item):
    (await tx.doc(stock)).append(item)


@durable("deciding")
async def deciding(ctx, _):
    seen = [await ctx.read(stock), ctx.changed("new"), await ctx.receive(remarks)]
    await ctx.call(take, "tea")
    with suppress(TimeoutError):
        seen.append(await asyncio.wait_for(ctx.receive(go, key="late"), 0.01))
    seen += await asyncio.gather(ctx.step(ran.append, "step"), ctx.map(act, {"a"}))
    async with asyncio.timeout(100 * 365 * 86_400):
        return [*seen, await ctx.receive(go), await ctx.receive(remarks)]


@durable("cleaning")
async def cleaning(ctx, _):
    try:
        await ctx.receive(go, key="never")
    finally:
        await ctx.call(act, "refund")
        await ctx.call(act, await ctx.receive(go))


TASKS = [act, take, deciding, cleaning]
