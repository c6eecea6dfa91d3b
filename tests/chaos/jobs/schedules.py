"""A schedule fires each second, until it is paused."""

import asyncio
from datetime import timedelta
from itertools import pairwise

from perdure import Context, Tx, durable, transaction
from tests.chaos.ledger import post

LANES = 4


def plan(random):
    return {
        "overlap": random.choice(["skip", "queue", "allow"]),
        "missed": random.choice(["latest", "all"]),
        "firings": random.randint(2, 6),
        "dwell": random.uniform(0, 1.2),
    }


@transaction("chaos.note_firing")
async def note_firing(tx: Tx, firing: tuple[str, str]) -> None:
    await post(tx, *firing)


@durable("chaos.scheduled")
async def scheduled(ctx: Context, order: dict) -> None:
    await ctx.delay(order["dwell"])
    await ctx.call(note_firing, (order["id"], ctx.scheduled_for.isoformat()))


TASKS = [scheduled, note_firing]


async def firings_of(harness, order):
    """Oldest first."""
    return [firing async for firing in (await harness.schedule(order["id"])).firings()][::-1]


async def send(client, order):
    harness, policies = client.harness, {key: order[key] for key in ("overlap", "missed")}

    async def define():
        await harness.schedule(order["id"], scheduled, order, every=1, **policies)

    async def pause():
        while len(await firings_of(harness, order)) < order["firings"]:
            await asyncio.sleep(0.5)
        await (await harness.schedule(order["id"])).pause()

    async def see_out():
        while "queued" in [each.status for each in await firings_of(harness, order)]:
            await asyncio.sleep(0.5)
        firings = await firings_of(harness, order)
        for firing in firings:
            if firing.task_id:
                await (await harness.task(firing.task_id)).wait()
        return len(firings)

    for step in define, pause, see_out:
        await client.request(order, step.__name__, step)


async def audit(evidence, orders):
    for order in orders:
        name, firings = order["id"], await firings_of(evidence.harness, order)
        gaps = {b.scheduled_for - a.scheduled_for for a, b in pairwise(firings)}
        if gaps != {timedelta(seconds=1)} or evidence.replies(order, "see_out") != {len(firings)}:
            yield f"{name}: a time is not on record, or came in the pause: {firings}"
        allowed = {"started"}
        allowed |= {"missed"} if order["missed"] != "all" else set()
        allowed |= {"overlapped"} if order["overlap"] == "skip" else set()
        if unexpected := {firing.status for firing in firings} - allowed:
            yield f"{name}: under {order} it has firings that are {unexpected}"

        started = [(f.scheduled_for.isoformat(), f.task_id) for f in firings if f.task_id]
        tasks = evidence.started(order, scheduled)
        if sorted((t.labels["perdure.scheduled_for"], t.id) for t in tasks) != started:
            yield f"{name}: its firings are {started}, and its tasks {[t.id for t in tasks]}"
        if evidence.ledger[name] != [(time, 0) for time, _ in started]:
            yield f"{name}: its firings are {started}, and the ledger has {evidence.ledger[name]}"
        for earlier, later in pairwise(tasks) if order["overlap"] != "allow" else ():
            if earlier.ended_at is None or later.created_at < earlier.ended_at:
                yield f"{name}: {later.id} started before {earlier.id} had ended"
