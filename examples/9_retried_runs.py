"""A bug faults 300 checkouts after their charges. One command finishes them all."""

import asyncio
import uuid
from collections import Counter
from collections.abc import Callable
from typing import Any

import tour_bank as bank
from attrs import frozen
from tour_support import another_process, open_store, say, show

from perdure import Context, Harness, Task, durable

CUSTOMERS = 300
PERDURE = "from perdure.cli import main; main()"  # the command, which need not be on the path


@frozen
class Order:
    customer: str
    postcode: str


def shop(sort_code: Callable[[str], str]) -> Task[Order, str]:
    """One release of the shop's code."""

    @durable("store.charge")
    async def charge(ctx: Context, customer: str) -> None:
        await bank.charge(customer, 1200, idempotency_key=ctx.task_id)

    @charge.undo
    async def refund(ctx: Context, customer: str, result: None) -> None:
        await bank.refund(str(ctx.undoes))

    @durable("store.ship")
    async def ship(ctx: Context, postcode: str) -> str:
        return f"sent to depot {sort_code(postcode)}"

    @durable("store.checkout")
    async def checkout(ctx: Context, order: Order) -> str:
        await ctx.call(charge, order.customer)
        return await ctx.call(ship, order.postcode)

    checkout.requires = [charge, ship]
    return checkout


async def tell(harness: Harness, ids: list[Any]) -> None:
    endings = Counter[str]()
    for id in ids:
        outcome = await (await harness.task(id)).wait()
        endings[outcome.status] += 1
    for ending, count in endings.items():
        show(f"{count} checkouts", ending)
    kept = Counter(bank.kept())
    for times, count in Counter(kept[f"customer {n}"] for n in range(CUSTOMERS)).items():
        show(f"{count} customers", f"charged {times}x, net of refunds")


async def main() -> None:
    sale = uuid.uuid4().hex[:8]  # keeps this run of the example apart from earlier ones
    with bank.open_for_business():
        async with open_store() as client:
            buggy = shop(lambda postcode: str(int(postcode) // 1000))
            async with open_store(buggy) as worker:
                await worker.resume()
                say("The shop takes postcodes for numbers. Each checkout faults, and is refunded.")
                ids = []
                for number in range(CUSTOMERS):
                    order = Order(f"customer {number}", "EH1 2NG")
                    labels = {"sale": sale, "customer": order.customer}
                    ids.append((await client.start(buggy, order, labels=labels)).id)
                await tell(client, ids)

            say("One of them calls. A label finds the order:")
            caller = {"sale": sale, "customer": "customer 42"}
            async for info in client.tasks(labels=caller, top_level=True):
                show(info.input["customer"], f"{info.name}, undo {info.undo}")

            async with open_store(shop(lambda postcode: postcode[:2])) as worker:
                await worker.resume()
                command = f"tasks retry --outcome faulted --label sale={sale}"
                say(f"The fix is deployed.\n\n    $ perdure {command}")
                arguments = [*command.split(), "--schema", "perdure_examples"]
                async with another_process("-c", PERDURE, *arguments) as process:
                    await process.wait()
                say("Each run has kept its id. Its charge was refunded, so it is made anew.")
                await tell(client, ids)


if __name__ == "__main__":
    asyncio.run(main())
