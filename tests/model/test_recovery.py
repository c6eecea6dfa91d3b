"""Random trees of calls are broken, aborted, retried and undone, in the model and for real."""

import itertools
import random
from contextlib import suppress

import pytest

from perdure import Refused, Settings, Signal, TaskError, durable
from tests.model.recovery import Conditions, Run
from tests.model.state import Refusal
from tests.model.test_model import EXAMPLES, SEED

ORDERS = 5
never = Signal("model.never", bool)


def draw_plan(chance, numbers, kind="calls", depth=2, optional=False):
    plan = {"name": f"{kind} {next(numbers)}", "kind": kind, "optional": optional, "parts": []}
    if kind not in ("charge", "note"):
        kinds = ["charge", "charge", "note", *(["calls", "map", "hold"] if depth else [])]
        for part in chance.choices(kinds, k=chance.randint(1, 3)):
            optional = kind != "map" and chance.random() < 0.2
            plan["parts"].append(draw_plan(chance, numbers, part, depth - 1, optional))
    return plan


def names_in(plan):
    return [plan["name"], *(name for part in plan["parts"] for name in names_in(part))]


class Shop:
    """The real tasks. Its books take each key once, as a bank's would."""

    def __init__(self, conditions):
        self.conditions, self.books = conditions, {}
        kinds = ("charge", "hold", "note", "calls", "map")
        self.tasks = {kind: self.define(kind) for kind in kinds}

    def define(self, kind):
        @durable(f"model.{kind}")
        async def perform(ctx, plan):
            if kind in ("charge", "hold", "note"):
                self.books.setdefault(ctx.task_id, plan["name"])
            if kind == "map":
                items = [{**plan, "name": None, "parts": [part]} for part in plan["parts"]]
                await ctx.map(self.tasks["calls"], items, concurrency=1)
            for part in plan["parts"] if kind != "map" else ():
                with suppress(*[TaskError] * part["optional"]):
                    await ctx.call(self.tasks[part["kind"]], part)
            if plan["name"] in self.conditions.broken:
                raise ValueError("broken")
            if plan["name"] in self.conditions.stuck:
                await ctx.receive(never)

        async def take_back(ctx, plan, result):
            if plan["name"] in self.conditions.unrefundable:
                raise ValueError("the bank is down")
            self.books.setdefault(("undo", ctx.undoes), f"undo {self.books[ctx.undoes]}")

        if kind in ("charge", "hold"):
            perform.undo(take_back)
        return perform

    def view(self, info):
        return info.outcome.status, info.undo, list(self.books.values())


async def compare(harness, shop, chance):
    plan = draw_plan(chance, itertools.count())
    names, conditions, handle = names_in(plan), shop.conditions, None
    model, trail = Run(plan, conditions), [plan]
    shop.books.clear()
    for order in ["start", *chance.choices(["retry", "undo"], [4, 1], k=ORDERS)]:
        conditions.broken = set(chance.choices(names, k=chance.choice([0, 1, 1, 2])))
        conditions.stuck = set(chance.choices(names, k=chance.random() < 0.1))
        conditions.unrefundable = set(chance.choices(names, k=chance.choice([0, 0, 2])))
        trail.append(f"{order} under {conditions}")
        try:
            getattr(model, order)()
        except Refusal:
            with pytest.raises(Refused):
                await getattr(handle, order)()
            continue
        if handle is None:
            handle = await harness.start(shop.tasks["calls"], plan)
        else:
            await getattr(handle, order)()
        await harness.run_until_idle()
        if model.root.outcome == "aborted":
            await handle.abort()
        await handle.wait(30)
        assert shop.view(await handle.info()) == model.view(), "\n".join(map(str, trail))


@pytest.mark.timeout(240 + 60 * EXAMPLES)
@pytest.mark.parametrize("park_after", [600, 0], ids=["in memory", "parked"])
async def test_the_banks_books_are_the_models_after_each_order(perdure_harness, park_after):
    shop = Shop(Conditions())
    settings = Settings(park_after=park_after)
    async with perdure_harness(tasks=shop.tasks.values(), settings=settings) as harness:
        for example in range(3 * EXAMPLES):
            await compare(harness, shop, random.Random(f"{SEED}/{park_after}/{example}"))
