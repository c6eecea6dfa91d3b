"""Bill 5,000 subscribers each night, through a payment API that four tenants share.

perdure dev billing:TASKS --lifespan billing:connect
perdure schedules trigger billing-megacorp
"""

import asyncio
from contextlib import asynccontextmanager

from perdure import Context, Limit, Retry, Schedule, TaskError, durable

SUBSCRIBERS = {"megacorp": 4700, "bakery": 100, "library": 100, "gym": 100}

payment_api = Limit("payment-api", concurrency=50, rate=1000, per=600)


class PaymentApi:
    """Stands for a client of a payment service that takes idempotency keys."""

    async def charge(self, subscriber: str, idempotency_key: str) -> None:
        await asyncio.sleep(0.05)


@asynccontextmanager
async def connect():
    yield PaymentApi()


@durable("billing.charge", limits=[payment_api], fair_by="tenant", retry=Retry(3), effects=True)
async def charge(ctx: Context, subscriber: str) -> None:
    night = ctx.scheduled_for.date()
    await ctx.deps.charge(subscriber, idempotency_key=f"{subscriber}/{night}")


def subscribers_of(tenant: str) -> list[str]:
    return [f"{tenant}/{number}" for number in range(SUBSCRIBERS[tenant])]


@durable("billing.bill_tenant")
async def bill_tenant(ctx: Context, tenant: str) -> list[str]:
    """Gives the subscribers that could not be charged."""
    subscribers = await ctx.step(subscribers_of, tenant)
    results = await ctx.map(charge, subscribers, return_exceptions=True)
    outcomes = zip(subscribers, results, strict=True)
    return [subscriber for subscriber, result in outcomes if isinstance(result, TaskError)]


def nightly(tenant: str, cron: str) -> Schedule:
    """The charges inherit its label, by which they take turns."""
    return Schedule(
        f"billing-{tenant}",
        bill_tenant,
        tenant,
        cron=cron,
        tz="Europe/Berlin",
        missed="all",  # a night that an outage skipped is still owed
        overlap="queue",
        labels={"tenant": tenant},
    )


TASKS = [
    charge,
    nightly("megacorp", "0 1 * * *"),
    *(nightly(tenant, "5 1 * * *") for tenant in ("bakery", "library", "gym")),
]
