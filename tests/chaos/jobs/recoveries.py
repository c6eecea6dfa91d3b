"""An order charges some cards, and then ships. Some are retried, aborted or taken back."""

import asyncio
from contextlib import suppress

from sqlalchemy import text

from perdure import Context, Fail, Refused, Signal, Tx, durable, transaction
from tests.chaos.ledger import post

LANES = 3
ENDINGS = {"retried": "completed", "returned": "completed", "aborted": "aborted", "lost": "failed"}

never = Signal("chaos.never", bool)

_COUNT = text("SELECT count(*) FROM ledger WHERE order_id = :order_id AND item LIKE :item")


def plan(random):
    return {
        "cents": [random.randint(1, 999) for _ in range(random.randint(1, 3))],
        "fate": random.choice(list(ENDINGS)),
        "abort_after": random.uniform(0, 0.3),
    }


async def count(tx, order_id, item):
    connection = await tx.connection()
    return await connection.scalar(_COUNT, {"order_id": order_id, "item": item})


@transaction("chaos.debit")
async def debit(tx: Tx, card: dict) -> None:
    await post(tx, card["id"], f"charge {card['key']}", card["cents"])


@transaction("chaos.credit")
async def credit(tx: Tx, card: dict) -> None:
    """It does not look for an earlier refund, so that an undo that is made twice shows."""
    if await count(tx, card["id"], f"charge {card['key']}"):
        turn = await count(tx, card["id"], "refund %")
        await post(tx, card["id"], f"refund {turn} {card['key']}", -card["cents"])


@durable("chaos.card")
async def charge(ctx: Context, card: dict) -> None:
    await ctx.call(debit, {**card, "key": ctx.task_id})


@charge.undo
async def refund(ctx: Context, card: dict, result: None) -> None:
    await ctx.call(credit, {**card, "key": ctx.undoes})


@transaction("chaos.ship")
async def ship(tx: Tx, order: dict) -> None:
    # An order that is to be retried fails until it has been refunded, and so just once.
    is_first_try = order["fate"] == "retried" and not await count(tx, order["id"], "refund %")
    if is_first_try or order["fate"] == "lost":
        raise Fail("no van")


@durable("chaos.order")
async def purchase(ctx: Context, order: dict) -> None:
    for cents in order["cents"]:
        await ctx.call(charge, {"id": order["id"], "cents": cents})
    if order["fate"] == "aborted":
        await ctx.receive(never)
    await ctx.call(ship, order)


TASKS = [purchase, charge, debit, credit, ship]


async def retry(handle):
    with suppress(Refused):  # another sending has retried it
        await handle.retry()


async def send(client, order):
    handle = await client.start(purchase, order)
    if order["fate"] == "aborted":
        await asyncio.sleep(order["abort_after"])
        await client.request(order, "abort", handle.abort)
    elif order["fate"] == "returned":
        await handle.wait()
        await client.request(order, "undo", handle.undo)
    while (ending := (await handle.wait()).status) == "failed" and order["fate"] == "retried":
        await client.request(order, "retry", lambda: retry(handle))
    client.saw(order, "ending", ending)


async def audit(evidence, orders):
    for order in orders:
        for problem in evidence.check_started_once(order, purchase, ENDINGS[order["fate"]]):
            yield problem
        for problem in _audit_money(evidence, order):
            yield f"{order['id']}: {problem}"


def _audit_money(evidence, order):
    rows, cards, is_paid = evidence.ledger[order["id"]], order["cents"], order["fate"] == "retried"
    owed = sum(cards) if is_paid else 0
    if (taken := sum(cents for _, cents in rows)) != owed:
        yield f"the customer paid {taken} and owes {owed}"
    items = [item.split() for item, _ in rows]  # sorted, so the refunds are in their turns
    keys = [item[-1] for item in items if item[0] == "charge"]
    charges = sorted(keys, key=lambda id: evidence.tasks[id].created_at)
    refunds = [item[-1] for item in items if item[0] == "refund"]
    if refunds != charges[: len(cards)][::-1]:
        yield f"the charges {charges} were refunded as {refunds}"
    if order["fate"] != "aborted" and len(charges) != len(cards) * (1 + is_paid):
        yield f"{len(cards)} cards were charged {len(charges)} times"
