"""What a worker leaves to Python's garbage collector, and what it sets there."""

import gc
import weakref
from collections import defaultdict

import pytest
from attrs import define

from perdure import Context, durable
from tests.functions.helpers import DAY


@define
class Upload:
    text: str


@pytest.fixture
def collector():
    thresholds = gc.get_threshold()
    yield gc
    gc.set_threshold(*thresholds)
    gc.enable()


async def test_a_function_that_has_ended_leaves_no_cycle_around_its_input(kit, world, collector):
    inputs = defaultdict(list)

    @durable("subject")
    async def subject(ctx: Context, upload: Upload) -> None:
        inputs[upload.text].append(weakref.ref(upload))
        await ctx.call(world.act, "scan")
        await ctx.delay(DAY)

    harness = await kit(subject)
    collector.disable()
    for text in ("first", "second"):  # the worker's loops hold on to their last item
        handle = await harness.start(subject, Upload(text))
        await harness.advance(2 * DAY)
        assert (await handle.info()).status == "terminal"

    assert {each() is None for each in inputs["first"]} == {True}


@pytest.mark.parametrize(("before", "after"), [(700, 2000), (500, 500), (50_000, 50_000), (0, 0)])
async def test_a_worker_changes_no_threshold_but_the_old_default(deploy, collector, before, after):
    collector.set_threshold(before, 10, 10)
    await deploy()
    assert collector.get_threshold()[0] == after
