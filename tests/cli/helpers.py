"""The tasks that the command is tried on."""

from attrs import frozen

from perdure import Context, Doc, Fail, Json, Signal, durable


@frozen
class Order:
    items: list[str]
    greeting: str


@durable("price")
async def price(ctx: Context, item: str) -> int:
    ctx.record_usage("model", input_tokens=10, output_tokens=1, cost=0.1)
    return len(item)


@durable("quote")
async def quote(ctx: Context, items: list[str]) -> int:
    return sum(await ctx.map(price, items, key=str))


@durable("letter")
async def letter(ctx: Context, text: str) -> dict[str, str]:
    ctx.record_usage("model", input_tokens=5, output_tokens=7, cost=0.25)
    if text.startswith("Fail"):
        raise Fail(text)
    return {"text": text}


@durable("order")
async def order(ctx: Context, order: Order) -> str:
    total = await ctx.call(quote, order.items)
    return (await ctx.call(letter, f"{order.greeting}: {total}"))["text"]


@durable("charge", effects=True)
async def charge(ctx: Context, cents: int) -> int:
    return cents


@durable("pay")
async def pay(ctx: Context, cents: int) -> int:
    return await ctx.call(charge, cents)


@durable("wire", effects=True)
async def wire(ctx: Context, item: str) -> int:
    return await ctx.call(price, item)


@durable("echo")
async def echo(ctx: Context, value):
    return value


go = Signal("go", str)


@durable("gate")
async def gate(ctx: Context, key: str) -> str:
    return await ctx.receive(go, key=key)


@durable("reply")
async def reply(ctx: Context, contents: list[Json]) -> str:
    (content,) = contents
    ctx.output(f"Heard {content}")
    if content == "hold":
        return await ctx.receive(go)
    if content == "crash":
        raise ValueError("no \x1b[2J answer")
    return f"You said:\n{content!r}"


notes = Doc("notes", dict[str, str], history="rewindable", fork="as_of")
rates = Doc("rates", dict[str, int], scope="global", history="rewindable")
scratch = Doc("scratch", dict[str, str], scope="task")

TASKS = [price, quote, letter, order, charge, pay, wire, echo, gate, reply]
