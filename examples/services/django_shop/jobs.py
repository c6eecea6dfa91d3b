"""The checkout. Its ORM code is in plain functions, which perdure runs in threads."""

from contextlib import contextmanager
from uuid import UUID

from django.db import connections

from django_shop.models import Order
from perdure import Context, Signal, durable

WEEK = 7 * 86_400

shipped = Signal("django_shop.shipped", None)
bank: dict[str, int] = {}  # stands for a payment service that takes idempotency keys


@contextmanager
def using_orm():
    """Django closes a thread's connections when its request ends, and a step has no request."""
    try:
        yield
    finally:
        connections.close_all()


@using_orm()
def price_of(order_id: UUID) -> int:
    return Order.objects.get(id=order_id).cents


@using_orm()
def close_order(order_id: UUID, status: str) -> None:
    # The ORM commits apart from perdure, so a crash can repeat this. Setting a value is safe.
    Order.objects.filter(id=order_id).update(status=status)


@durable("django_shop.transfer", effects=True)
async def transfer(ctx: Context, cents: int) -> None:
    bank.setdefault(ctx.task_id, cents)


@durable("django_shop.checkout")
async def checkout(ctx: Context, order_id: UUID) -> str:
    """Charge for an order, and refund it unless it is shipped within a week."""
    cents = await ctx.step(price_of, order_id)
    await ctx.call(transfer, cents)
    try:
        await ctx.receive(shipped, timeout=WEEK)
        status = "shipped"
    except TimeoutError:
        await ctx.call(transfer, -cents)
        status = "refunded"
    await ctx.step(close_order, order_id, status)
    return status


TASKS = [checkout, transfer]
