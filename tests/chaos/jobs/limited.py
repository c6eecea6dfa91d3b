"""Calls through a limit, from callers that leave their own limit to wait, and come back to it.

Only a run whose result was stored is known to have had its place from beginning to end.
"""

import asyncio
import time
import uuid
from itertools import accumulate

from perdure import Context, Limit, durable
from tests.chaos import journal

LANES = 1
GATE = Limit("chaos.gate", concurrency=2, rate=8, per=2)


async def pass_through(seconds: float) -> str:
    mark, began = uuid.uuid4().hex, time.time()
    await asyncio.sleep(seconds)
    journal.own.write("passed", mark=mark, began=began, ended=time.time())
    return mark


@durable("chaos.passage", limits=[GATE], fair_by="tenant")
async def passage(ctx: Context, seconds: float) -> str:
    return await pass_through(seconds)


@durable("chaos.convoy", limits=[Limit("chaos.convoys", concurrency=1)])
async def convoy(ctx: Context, order: dict) -> list[str]:
    marks = await ctx.map(passage, order["seconds"])
    return [await ctx.step(pass_through, 0.02), *marks]


TASKS = [passage, convoy]


def plan(random):
    return {"seconds": [random.uniform(0.02, 0.15) for _ in range(4)]}


async def send(client, order):
    await client.await_outcome(order, await client.start(convoy, order))


def most_at_once(spans):
    changes = sorted(change for began, ended in spans for change in ((began, 1), (ended, -1)))
    return max(accumulate(step for _, step in changes), default=0)


async def audit(evidence, orders):
    spans = {each["mark"]: (each["began"], each["ended"]) for each in evidence.records["passed"]}
    steps, passages = [], []
    for order in orders:
        for problem in evidence.check_started_once(order, convoy, "completed"):
            yield problem
        for info in evidence.started(order, convoy):
            if marks := getattr(info.outcome, "result", None):
                steps.append(spans[marks[0]])
                passages += [spans[mark] for mark in marks[1:]]
    if (most := most_at_once(steps)) > 1:
        yield f"{most} convoys ran their steps at once, under a limit of 1"
    if (most := most_at_once(passages)) > GATE.concurrency:
        yield f"{most} passages ran at once, under a limit of {GATE.concurrency}"
    # A frozen worker begins late what it has started, which is at most one task for each place.
    most = most_at_once((began, began + GATE.per) for began, _ in passages)
    if most > GATE.rate + GATE.concurrency:
        yield f"{most} passages began within {GATE.per} s, under a limit of {GATE.rate}"
