"""A program that runs on the first release and on this one. It prints each of its effects."""

import asyncio
import sys

from perdure import Harness, Settings, Signal, durable, task

packed = Signal("packed", str)
chatting, hushed = [], asyncio.Event()


@durable("shop.act")
async def act(ctx, what):
    print("effect", what)
    return what


@durable("shop.checkout")
async def checkout(ctx, order):
    await ctx.call(act, f"reserve {order}")
    await asyncio.gather(*(ctx.call(act, f"{card} {order}") for card in ("visa", "amex")))
    await ctx.map(act, [f"{item} {order}" for item in ("tea", "jam")])
    await ctx.delay(0.01)
    try:
        parcel = await ctx.receive(packed)
    finally:
        await ctx.call(act, f"release {order}")
    return await ctx.call(act, f"ship {parcel}")


@task("shop.clerk")
async def clerk(rt):
    await rt.complete(f"re: {rt.input[0]}")


TASKS = [act, checkout, clerk]


async def chatter(harness):
    """Has one message after another answered until it is hushed, and gives how many."""
    count = 0
    while not hushed.is_set():
        count += 1
        assert await obey(harness, "submit", f"chatter {count}") == f"re: chatter {count}"
    return count


async def obey(harness, command, argument):
    if command == "work":
        try:
            await harness.resume()
        except Exception:
            return "refused"
        return "working"
    if command == "chatter":
        chatting.append(asyncio.create_task(chatter(harness)))
    elif command == "hush":
        hushed.set()
        return await chatting.pop()
    elif command == "start":
        return (await harness.start(checkout, argument, request_id=argument)).id
    elif command == "signal":
        handle = await harness.start(checkout, argument, request_id=argument)
        return await handle.signal(packed, argument)
    else:
        chat = await harness.conversation("desk", responder=clerk)
        return (await (await chat.submit(argument, request_id=argument)).wait()).answer.data
    return None


async def main(url, schema):
    async with Harness.open(url, tasks=TASKS, settings=Settings(schema=schema)) as harness:
        while line := await asyncio.to_thread(sys.stdin.readline):
            command, _, argument = line.strip().partition(" ")
            print("done", await obey(harness, command, argument))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
