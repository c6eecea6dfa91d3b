"""A billing run for the console to show: failures to retry, a schedule, a limit and a pause."""

from datetime import UTC, datetime, timedelta

from attrs import frozen

from perdure import Context, Doc, Fail, Harness, Limit, Schedule, durable

rates = Doc("billing.rates", dict[str, int], scope="global", history="rewindable", initial=dict)
outages: set[str] = set()


@frozen
class Invoice:
    customer: int
    plan: str


@durable("billing.post")
async def post(ctx: Context, cents: int) -> int:
    return cents


@post.undo
async def credit(ctx: Context, cents: int, posted: int | None) -> None:
    ctx.output(f"Credited {cents} cents.")


@durable("billing.email", limits=[Limit("mail server", concurrency=4, rate=50)])
async def email(ctx: Context, customer: int) -> str:
    if "mail" in outages:
        raise ConnectionError(f"the mail server refused message {7100 + customer}")
    return f"sent to customer {customer}"


@durable("billing.invoice")
async def invoice(ctx: Context, order: Invoice) -> str:
    if (cents := (await ctx.read(rates) or {}).get(order.plan)) is None:
        raise Fail(f"there is no plan named {order.plan}")
    await ctx.call(post, cents)
    return await ctx.call(email, order.customer)


@durable("billing.remind")
async def remind(ctx: Context, customer: int) -> str:
    return await ctx.call(email, customer)


nightly = Schedule(
    "nightly invoice", invoice, Invoice(1, "team"), cron="30 2 * * *", tz="Europe/Berlin"
)


async def bill(harness: Harness) -> None:
    """The mail server goes down halfway. It is back by the end, so a retry finishes those runs."""
    for plan, cents in ("solo", 900), ("team", 4900):
        async with (await harness.conversation("billing")).commit() as tx:
            (await tx.doc(rates))[plan] = cents
    for customer in range(1, 25):
        if customer == 13:
            outages.add("mail")
        order = Invoice(customer, "gold" if customer % 10 == 0 else "team")
        labels = {"tenant": "north" if customer % 2 else "south"}
        run = await harness.start(invoice, order, labels=labels, request_id=f"invoice-{customer}")
        await run.wait()
    outages.clear()
    await harness.pause(remind.name)
    await harness.start(remind, 7)
    now = datetime.now(UTC)
    await (await harness.schedule(nightly.name)).backfill(now - timedelta(days=3), now)
