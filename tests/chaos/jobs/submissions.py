"""Both clients submit to a few busy conversations, and withdraw some of their inputs."""

from collections import Counter

from perdure import Runtime, task
from tests.chaos.ledger import post

LANES = 4
DESKS = [f"desk-{number}" for number in range(3)]


def plan(random):
    return {"desk": random.choice(DESKS), "withdraw": random.random() < 0.2}


@task("chaos.clerk")
async def clerk(rt: Runtime[list[str], list[str]]) -> None:
    async with rt.commit() as tx:
        for order_id in rt.input:
            await post(tx, order_id, "answered")
        tx.complete(rt.input)


TASKS = [clerk]


async def send(client, order):
    desk = await client.conversation(order["desk"], responder=clerk)
    submission = await client.request(
        order, "submit", lambda: desk.submit(order["id"], request_id=order["id"])
    )
    if order["withdraw"]:
        await client.request(order, "withdraw", submission.abort)
    client.saw(order, "ending", (await submission.wait()).status)


async def audit(evidence, orders):
    placed = Counter()
    for name in DESKS:
        desk = await evidence.harness.conversation(name)
        entries = [(entry.kind, entry.data) async for entry in desk.entries()]
        inputs = [data for kind, data in entries if kind == "input"]
        placed.update(inputs)
        if entries != [entry for id in inputs for entry in [("input", id), ("answer", [id])]]:
            yield f"{name} does not answer each input before it takes the next"
    for order in orders:
        id, submissions = order["id"], evidence.replies(order, "submit")
        if len(submissions) != 1:
            yield f"{id}: one request id was acknowledged as {submissions}"
            continue
        info = await (await evidence.harness.submission(*submissions)).info()
        if (seen := evidence.replies(order, "ending")) != {info.status}:
            yield f"{id}: it is {info.status}, and clients saw {seen}"
        answered = info.status == "done"
        if answered and info.answer.data != [id]:
            yield f"{id}: it has the answer to {info.answer.data}"
        if answered and "aborted" in evidence.replies(order, "withdraw"):
            yield f"{id}: it was withdrawn, and answered too"
        if not answered and not (order["withdraw"] and info.reason == "aborted"):
            yield f"{id}: it is {info.status}, for the reason {info.reason}"
        if (counts := (placed[id], len(evidence.ledger[id]))) != (answered, answered):
            yield f"{id}: it is {info.status}, with (entries, ledger rows) of {counts}"
