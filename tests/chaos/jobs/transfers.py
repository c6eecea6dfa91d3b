"""Money moves between documents, in one commit or in two."""

import asyncio
from collections import Counter

from attrs import define

from perdure import Doc, Runtime, task
from tests.chaos.ledger import post

LANES = 10
ACCOUNTS = [f"account-{number}" for number in range(40)]
OPENING_BALANCE = 10_000


@define
class Account:
    cents: int = OPENING_BALANCE


account = Doc("chaos.account", Account, scope="global", history="rewindable")


def plan(random):
    source, target = random.sample(ACCOUNTS, 2)
    return {
        "source": source,
        "target": target,
        "cents": random.randint(1, 99),
        "at_once": random.random() < 0.3,
        "dwell": random.uniform(0, 1),
    }


async def dwell(rt):
    # A rerun takes long enough to be still running when the worker that lost the task thaws.
    await asyncio.sleep(3 if rt.restarts else rt.input["dwell"])


async def move(tx, order, side, cents):
    (await tx.doc(account, key=order[side])).cents += cents
    await post(tx, order["id"], side, cents)


@task("chaos.transfer")
async def transfer(rt: Runtime[dict, None]) -> None:
    order = rt.input
    await dwell(rt)
    async with rt.commit() as tx:
        await move(tx, order, "source", -order["cents"])
        if order["at_once"]:
            await move(tx, order, "target", order["cents"])
            tx.complete(None)
        else:
            tx.checkpoint(deposit())


@transfer.phase
async def deposit(rt: Runtime[dict, None]) -> None:
    await dwell(rt)
    async with rt.commit() as tx:
        await move(tx, rt.input, "target", rt.input["cents"])
        tx.complete(None)


TASKS = [transfer]


async def send(client, order):
    await client.await_outcome(order, await client.start(transfer, order))


async def audit(evidence, orders):
    gains = Counter()
    for order in orders:
        gains[order["source"]] -= order["cents"]
        gains[order["target"]] += order["cents"]
        for problem in evidence.check_started_once(order, transfer, "completed"):
            yield problem
        rows = evidence.ledger[order["id"]]
        if rows != [("source", -order["cents"]), ("target", order["cents"])]:
            yield f"{order['id']}: the ledger has {rows}"
    for key in ACCOUNTS:
        stored = await evidence.harness.read(account, key=key) or Account()
        if stored.cents != OPENING_BALANCE + gains[key]:
            yield f"{key} holds {stored.cents}, and should hold {OPENING_BALANCE + gains[key]}"
