"""The tasks that the console's tests look at."""

import asyncio
from decimal import Decimal

from attrs import frozen

from perdure import Context, Doc, Fail, Retry, Runtime, Signal, durable, task
from perdure.agent import (
    Agent,
    AskApproval,
    AssistantMessage,
    Hooks,
    ScriptedModel,
    ToolCall,
    pending_approvals,
    tool,
)
from tests.support.harness_fixtures import until

go = Signal("go", str)
confirm = Signal("confirm", bool)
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


refunds: list[int] = []
outages: set[str] = set()


@durable("pay")
async def pay(ctx: Context, cents: int) -> int:
    return cents


@pay.undo
async def refund(ctx: Context, cents: int, paid: int | None) -> None:
    refunds.append(cents)


@durable("ship")
async def ship(ctx: Context, number: int) -> str:
    if "depot" in outages:
        raise ConnectionError(f"the depot refused parcel {number}")
    return "shipped"


@durable("sale")
async def sale(ctx: Context, number: int) -> str:
    if number < 0:
        raise Fail("nothing is left")
    await ctx.call(pay, number)
    return await ctx.call(ship, number)


@durable("confirmed")
async def confirmed(ctx: Context, _: None) -> bool:
    return await ctx.receive(confirm)


TASKS = [research, write, essay, book, charge, order, half, wide, flaky, gate]
TASKS += [pay, ship, sale, confirmed]


async def finished(harness, definition, input, **options):
    handle = await harness.start(definition, input, **options)
    await handle.wait()
    return handle


async def sales_in_an_outage(harness, *numbers):
    """They fault, and a retry would complete them."""
    outages.add("depot")
    try:
        return [await finished(harness, sale, number) for number in numbers]
    finally:
        outages.clear()


def payer(paid, *amounts):
    """An agent that asks approval to pay all these at once, and appends those it pays."""

    @tool()
    def transfer(amount: str) -> str:
        """Pay."""
        paid.append(amount)
        return "paid"

    calls = [
        ToolCall(id=str(number), name="transfer", arguments={"amount": amount})
        for number, amount in enumerate(amounts)
    ]
    model = ScriptedModel([AssistantMessage(tool_calls=calls), "ok"])
    hooks = Hooks(before_tool=lambda ctx, call: AskApproval())
    return Agent("payer", model=model, tools=[transfer], hooks=hooks)


async def asked_to_pay(worker, count):
    """The submission to a conversation named "chat", once that many approvals are pending."""
    submission = await (await worker.conversation("chat", responder="payer")).submit("Pay")

    async def all_asked():
        return len(await pending_approvals(worker)) == count

    await until(all_asked)
    return submission


async def note(conversation, text, key=None):
    async with conversation.commit() as tx:
        (await tx.doc(notes, key=key))["text"] = text
        return tx.append("noted", text)
