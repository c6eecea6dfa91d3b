"""The tasks that the console's tests look at."""

import asyncio
from decimal import Decimal

from attrs import frozen

from perdure import Context, Doc, Retry, Runtime, Signal, durable, task

go = Signal("go", str)
notes = Doc("notes", dict[str, str], history="rewindable", fork="as_of", initial=dict)


@frozen
class Essay:
    topic: str
    tone: str


@durable("research")
async def research(ctx: Context, topic: str) -> str:
    ctx.record_usage("large", input_tokens=1200, output_tokens=30, cost=Decimal("0.9"))
    return f"notes on {topic}"


@durable("write")
async def write(ctx: Context, brief: str) -> str:
    ctx.record_usage("small", cost=Decimal("0.1"))
    return f"an essay from {brief}"


@durable("essay")
async def essay(ctx: Context, input: Essay) -> str:
    found = await ctx.call(research, input.topic)
    return await ctx.call(write, f"{found} in a {input.tone} voice")


@durable("book")
async def book(ctx: Context, input: Essay) -> str:
    return await ctx.call(essay, input)


@durable("charge", effects=True)
async def charge(ctx: Context, cents: int) -> int:
    return cents


@durable("order")
async def order(ctx: Context, cents: int) -> int:
    return await ctx.call(charge, cents)


@durable("half")
async def half(ctx: Context, number: int) -> float:
    return 1 / (number - 120)


@durable("wide")
async def wide(ctx: Context, width: int) -> list[float]:
    calls = [ctx.call(half, number, key=str(number)) for number in range(width)]
    return [r for r in await asyncio.gather(*calls, return_exceptions=True) if isinstance(r, float)]


@durable("flaky", retry=Retry(2, delay=0))
async def flaky(ctx: Context, message: str) -> None:
    ctx.output(message)
    raise ValueError(message)


@task("gate")
async def gate(rt: Runtime[list, str]) -> None:
    """A responder that answers once it is signalled."""
    await rt.sleep(signals=[go.key()], then=answer(asked=rt.input))


@gate.phase
async def answer(rt: Runtime[list, str], asked: list) -> None:
    await rt.complete((await rt.signal_value(go)).value)


TASKS = [research, write, essay, book, charge, order, half, wide, flaky, gate]


async def finished(harness, definition, input):
    handle = await harness.start(definition, input)
    await handle.wait()
    return handle


async def note(conversation, text, key=None):
    async with conversation.commit() as tx:
        (await tx.doc(notes, key=key))["text"] = text
        return tx.append("noted", text)
