"""The tasks in the store."""

import asyncio
from contextlib import suppress

from perdure import Doc, Fail, Limit, Signal, durable, transaction

go = Signal("go", str)
remarks = Signal("remark", str, many=True)
stock = Doc("stock", list[str], initial=list)
ran, fixes = [], []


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


@durable("charge")
async def charge(ctx, card):
    ran.append(f"charge {card}")


@charge.undo
async def refund(ctx, card, result):
    if card == "amex":
        await ctx.receive(go)
    ran.append(f"refund {card}")


@durable("declined")
async def declined(ctx, cards):
    for card in cards:
        await ctx.call(charge, card)
    raise Fail("declined")


@durable("broken")
async def broken(ctx, _):
    await ctx.call(act, "before the bug")
    return await ctx.call(act, fixes[0])


@durable("report")
async def report(ctx, _):
    return ctx.scheduled_for.day


@durable("limited", limits=[Limit("bank", rate=1, per=7 * 86_400, by="tenant")], fair_by="tenant")
async def limited(ctx, _):
    return ctx.labels["tenant"]


@durable("mail")
async def mail(ctx, to):
    ran.append(to)


TASKS = [act, take, deciding, cleaning, charge, declined, broken, report, limited, mail]
