"""A checkout that ends badly has its payments undone, newest first."""

import asyncio

import tour_bank as bank
from tour_shop import CARDS, checkout, payment, payments_of, send_verdict, show_tree
from tour_support import open_store, say, show, until

from perdure import Harness, TaskHandle


async def charge_four_cards(harness: Harness) -> TaskHandle[int]:
    order = await harness.start(checkout, CARDS)

    async def all_await_the_bank() -> bool:
        return [info.status for info in await payments_of(harness, order)] == ["sleeping"] * 4

    await until(all_await_the_bank)
    return order


async def one_card_is_declined(harness: Harness) -> None:
    order = await charge_four_cards(harness)
    say("A checkout has charged four cards. Each payment sleeps until the bank's verdict.")
    await show_tree(harness, order)

    amex = (await payments_of(harness, order))[2]
    await send_verdict(harness, amex.id, approve=False)
    await order.wait()
    say("The bank declines one. The others are aborted, and each payment's undo refunds it.")
    await show_tree(harness, order)


async def the_customer_cancels(harness: Harness) -> None:
    order = await charge_four_cards(harness)
    await order.abort()
    await order.wait()
    say("A second checkout charges four cards, and the customer cancels it.")
    await show_tree(harness, order)

    say("The refunds ran one after the other, newest first, before the checkout ended:")
    show("refunded", ", ".join(bank.refunded()[-len(CARDS) :]))


async def main() -> None:
    with bank.open_for_business():
        async with open_store(checkout, payment) as harness:
            await harness.resume()
            await one_card_is_declined(harness)
            await the_customer_cancels(harness)


if __name__ == "__main__":
    asyncio.run(main())
