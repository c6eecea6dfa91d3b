"""A worker is killed in mid-checkout, and no card is charged twice."""

import asyncio
import sys

import tour_bank as bank
from tour_shop import CARDS, checkout, payment, payments_of, send_verdict, show_tree
from tour_support import another_process, open_store, say, show, until


async def doomed_worker() -> None:
    # The worst moment to die: the bank has taken the money, and the store does not know.
    bank.unanswered_cards.update({"amex", "gift card"})
    async with open_store(checkout, payment) as harness:
        await harness.resume()
        await asyncio.Event().wait()


async def main() -> None:
    with bank.open_for_business():
        async with open_store(checkout, payment) as harness:  # only a client, until it resumes
            order = await harness.start(checkout, CARDS)

            async def halfway() -> bool:
                payments = await payments_of(harness, order)
                states = [info.status for info in payments if bank.has_charged(info.id)]
                return states == ["sleeping", "sleeping", "running", "running"]

            async with another_process(__file__, "worker") as worker:
                await until(halfway)
                say("A worker has charged four cards, but has recorded only two of the charges.")
                await show_tree(harness, order)
                worker.kill()
                say(f"It is killed with SIGKILL (exit status {await worker.wait()}).")

            await harness.resume()
            for info in await payments_of(harness, order):
                await send_verdict(harness, info.id, approve=True)
            cents = await order.result()
            say("A new worker reruns the two phases that were cut off. The bank knows their keys.")
            await show_tree(harness, order)
            show("paid in all", f"${cents / 100:.2f}")

            say("The store has each payment's history:")
            for info in await payments_of(harness, order):
                events = await (await harness.task(info.id)).history()
                show(info.input["name"], " > ".join(event.type for event in events))


if __name__ == "__main__":
    asyncio.run(doomed_worker() if sys.argv[1:] == ["worker"] else main())
