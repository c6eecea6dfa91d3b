"""The shop of the first two examples: a checkout that owns one payment for each card."""

from typing import Any

import tour_bank as bank
from attrs import frozen
from tour_support import show, state_of

from perdure import Context, Harness, Received, Runtime, Signal, TaskHandle, TaskInfo, durable, task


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
    await rt.sleep(86_400, signals=[approved.key()], then=settle())


@payment.phase
async def settle(rt: Runtime[Card, int]) -> None:
    match await rt.signal_value(approved):
        case Received(value=True):
            await rt.complete(rt.input.cents)
        case Received():
            await rt.fail("declined")
        case _:
            await rt.fail("no verdict in a day")


@payment.undo
async def refund(ctx: Context, card: Card, paid: int | None) -> None:
    await bank.refund(str(ctx.undoes))  # the payment's id, and so the key of its charge


@durable("shop.checkout")
async def checkout(ctx: Context, cards: list[Card]) -> int:
    return sum(await ctx.map(payment, cards, key=lambda card: card.name))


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
