"""The shop of the first two examples: a checkout that owns one payment for each card."""

from typing import Any

import tour_bank as bank
from attrs import frozen
from tour_support import show, state_of

from perdure import (
    Aborted,
    Completed,
    Harness,
    Received,
    Runtime,
    Signal,
    TaskHandle,
    TaskId,
    TaskInfo,
    task,
)


@frozen
class Card:
    name: str
    cents: int


CARDS = [Card("visa", 1200), Card("mastercard", 800), Card("amex", 450), Card("gift card", 300)]

approved = Signal("bank.approved", bool)  # the bank's verdict, which arrives later


@task("shop.payment")
async def payment(rt: Runtime[Card, int]) -> None:
    # A phase can run again after a crash. The task's id stays the same, so it is the key.
    await bank.charge(rt.input.name, rt.input.cents, idempotency_key=rt.task_id)
    await rt.sleep(signals=[approved.key()], then=settle())


@payment.phase
async def settle(rt: Runtime[Card, int]) -> None:
    if await rt.signal_value(approved) == Received(value=True):
        await rt.complete(rt.input.cents)
    else:
        await rt.fail("declined")


@payment.on_abort
async def refund_payment(rt: Runtime[Card, int]) -> None:
    await bank.refund(rt.task_id)


@task("shop.checkout")
async def checkout(rt: Runtime[list[Card], int]) -> None:
    async with rt.commit() as tx:  # the payments and the wait are stored together, or not at all
        payments = [tx.create_task(payment, card) for card in rt.input]
        tx.wait(payments, policy="fail_fast", then=decide(payments))


@checkout.phase
async def decide(rt: Runtime[list[Card], int], payments: list[TaskId[int]]) -> None:
    outcomes = await rt.outcomes(payments)
    paid = [outcome.result for outcome in outcomes if isinstance(outcome, Completed)]
    if len(paid) == len(payments):
        await rt.complete(sum(paid))
    else:
        await refund_the_rest(rt)
        await rt.fail("a payment did not go through")


@checkout.on_abort
async def refund_the_rest(rt: Runtime[list[Card], int]) -> None:
    # An aborted payment has refunded itself. Any other may have charged, even one that faulted.
    for child in await rt.children():
        if not isinstance(child.outcome, Aborted):
            await bank.refund(child.id)


async def payments_of(harness: Harness, order: TaskHandle[int]) -> list[TaskInfo[Any]]:
    conversation = (await order.info()).conversation_id
    return [info async for info in harness.tasks(name=payment.name, conversation=conversation)]


async def send_verdict(harness: Harness, payment_id: str, *, approve: bool) -> None:
    """What the bank's webhook would do."""
    if not approve:
        bank.decline(payment_id)
    await (await harness.task(payment_id)).signal(approved, approve)


async def show_tree(harness: Harness, order: TaskHandle[int]) -> None:
    show("checkout", state_of(await order.info()))
    payments = await payments_of(harness, order)
    for info in payments:
        branch = "`-" if info is payments[-1] else "|-"
        state = f"{state_of(info):<26} bank: {bank.statement(info.id)}"
        show(f"{branch} payment, {info.input['name']}", state)
