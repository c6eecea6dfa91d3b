"""What the two services and their worker share: the orders table and the checkout.

perdure worker shop:TASKS
"""

import os
from uuid import UUID

from pydantic import BaseModel, Field
from sqlalchemy import URL, Column, Integer, MetaData, Table, Text, Uuid, make_url

from perdure import Context, Signal, Tx, durable, transaction

WEEK = 7 * 86_400

metadata = MetaData()
orders = Table(
    "shop_orders",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("cents", Integer, nullable=False),
    Column("status", Text, nullable=False, server_default="placed"),
    Column("checkout_id", Text, nullable=False),
)

shipped = Signal("shop.shipped", None)
bank: dict[str, int] = {}  # stands for a payment service that takes idempotency keys


class Order(BaseModel):
    id: UUID  # the client chooses it, so that it can send the order again
    cents: int = Field(gt=0, le=1_000_000)


@durable("shop.transfer", effects=True)
async def transfer(ctx: Context, cents: int) -> None:
    bank.setdefault(ctx.task_id, cents)


@transaction("shop.close_order")
async def close_order(tx: Tx, change: tuple[UUID, str]) -> None:
    order_id, status = change
    connection = await tx.connection()
    await connection.execute(orders.update().where(orders.c.id == order_id).values(status=status))


@durable("shop.checkout")
async def checkout(ctx: Context, order: Order) -> str:
    """Charge for an order, and refund it unless it is shipped within a week."""
    await ctx.call(transfer, order.cents)
    try:
        await ctx.receive(shipped, timeout=WEEK)
        status = "shipped"
    except TimeoutError:
        await ctx.call(transfer, -order.cents)
        status = "refunded"
    await ctx.call(close_order, (order.id, status))
    return status


TASKS = [checkout, transfer, close_order]


def database_url(url: str | None = None) -> URL:
    """The shop's tables and perdure's are in one database, so one transaction can cover both."""
    return make_url(url or os.environ["PERDURE_DATABASE_URL"]).set(drivername="postgresql+psycopg")
