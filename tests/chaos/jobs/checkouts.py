"""A checkout owns payments, which own screenings. Some are declined, and some are aborted."""

import asyncio
import time

from sqlalchemy import text

from perdure import Completed, Runtime, Signal, TaskId, task
from tests.chaos import journal
from tests.chaos.ledger import post

LANES = 8
SCREENINGS = 16

confirmed = Signal("chaos.confirmed", bool)

# An abort handler may run again, so this refunds only what has not been refunded.
_REFUND = text("""
INSERT INTO ledger SELECT order_id, 'refund', -sum(cents) FROM ledger WHERE order_id = :order_id
GROUP BY order_id HAVING sum(cents) <> 0
""")


def plan(random):
    return {
        "cents": [random.randint(1, 999) for _ in range(random.randint(2, 5))],
        "fate": random.choices(["paid", "declined", "aborted"], [6, 1, 2])[0],
        "abort_after": random.uniform(0, 0.3),
    }


def note(rt, moment):
    journal.own.write(moment, task_id=rt.task_id, at=time.monotonic_ns())


async def unwind(rt):
    note(rt, "handler began")
    await asyncio.sleep(0.02)  # room for an owner's handler that does not wait
    note(rt, "handler ended")


async def refund(tx, order_id):
    await (await tx.connection()).execute(_REFUND, {"order_id": order_id})


@task("chaos.screening")
async def screening(rt: Runtime[dict, None]) -> None:
    await rt.complete(None)


@task("chaos.payment")
async def payment(rt: Runtime[dict, int]) -> None:
    async with rt.commit() as tx:
        await post(tx, rt.input["id"], f"charge {rt.task_id}", rt.input["cents"])
        tx.append("charged", f"charge {rt.task_id}")
        screenings = [tx.create_task(screening, {"id": rt.input["id"]}) for _ in range(SCREENINGS)]
        tx.wait(screenings, then=settle())


@payment.phase
async def settle(rt: Runtime[dict, int]) -> None:
    await (rt.fail("declined") if rt.input["declined"] else rt.complete(rt.input["cents"]))


@task("chaos.checkout")
async def checkout(rt: Runtime[dict, int]) -> None:
    order = rt.input
    async with rt.commit() as tx:
        payments = [
            tx.create_task(
                payment,
                {"id": order["id"], "cents": cents, "declined": order["fate"] == "declined" and i},
            )
            for i, cents in enumerate(order["cents"])
        ]
        tx.wait(payments, policy="fail_fast", then=decide(payments))


@checkout.phase
async def decide(rt: Runtime[dict, int], payments: list[TaskId[int]]) -> None:
    outcomes = await rt.outcomes(payments)
    async with rt.commit() as tx:
        if all(isinstance(outcome, Completed) for outcome in outcomes):
            total = sum(outcome.result for outcome in outcomes)
            tx.sleep(signals=[confirmed.key()], then=close(total))
        else:
            await refund(tx, rt.input["id"])
            tx.fail("declined")


@checkout.phase
async def close(rt: Runtime[dict, int], total: int) -> None:
    await rt.complete(total)


@checkout.on_abort
async def cancel(rt: Runtime[dict, int]) -> None:
    await unwind(rt)
    async with rt.commit() as tx:
        await refund(tx, rt.input["id"])


screening.on_abort(unwind)
payment.on_abort(unwind)
TASKS = [checkout, payment, screening]


async def send(client, order):
    handle = await client.start(checkout, order)
    if order["fate"] == "aborted":
        await asyncio.sleep(order["abort_after"])
        await client.request(order, "abort", handle.abort)
    elif order["fate"] == "paid":
        await client.request(order, "confirm", lambda: handle.signal(confirmed, True))
    await client.await_outcome(order, handle)


async def audit(evidence, orders):
    endings = {"paid": "completed", "declined": "failed", "aborted": "aborted"}
    for order in orders:
        for problem in evidence.check_started_once(order, checkout, endings[order["fate"]]):
            yield problem
        for root in evidence.started(order, checkout):
            async for problem in _audit_money(evidence, order, root):
                yield f"{order['id']}: {problem}"
    for problem in _audit_handlers(evidence):
        yield problem


async def _audit_money(evidence, order, root):
    rows, paid = evidence.ledger[order["id"]], order["fate"] == "paid"
    owed = sum(order["cents"]) if paid else 0
    if (taken := sum(cents for _, cents in rows)) != owed:
        yield f"the customer paid {taken} and owes {owed}"
    conversation = await evidence.harness.conversation(id=root.conversation_id)
    entries = sorted([entry.data async for entry in conversation.entries()])
    charges = [item for item, _ in rows if item != "refund"]
    if charges != entries or len(set(charges)) != len(charges):
        yield f"the ledger has {charges}, and the transcript {entries}"
    made = len(evidence.started(order, screening))
    if made != SCREENINGS * len(charges):
        yield f"{len(charges)} charges made {made} screenings"
    if paid and (len(charges), root.outcome) != (len(order["cents"]), Completed(result=owed)):
        yield f"{len(charges)} of {len(order['cents'])} cards were charged, for {root.outcome}"


def _audit_handlers(evidence):
    # First runs only: a thawed worker may go on with a handler that has been taken from it.
    def first(moment):
        records = sorted(evidence.records[moment], key=lambda record: -record["at"])
        return {record["task_id"]: record["at"] for record in records}

    began, ended = first("handler began"), first("handler ended")
    names = {definition.name for definition in TASKS}
    for info in evidence.tasks.values():
        if info.name not in names or not info.outcome or info.outcome.status != "aborted":
            continue
        if info.id not in ended:
            yield f"{info.name} {info.id} was aborted, and its handler did not run"
        elif info.owner_id in began and began[info.owner_id] < ended[info.id]:
            yield f"the abort handler of {info.owner_id} began before that of its child ended"
