"""Usage and cost, per call and per tree."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from perdure import InvalidValue, Usage, durable
from tests.calls.helpers import AT_ONCE, rerun_once
from tests.tasks.helpers import Gate, ending, result


async def test_an_owners_total_includes_its_subtree_and_failed_attempts(launch):
    @durable("model", retry=AT_ONCE)
    async def model(ctx, _):
        ctx.record_usage("small", input_tokens=10, output_tokens=1, cost=0.1)
        rerun_once(ctx)

    @durable("research")
    async def research(ctx, _):
        ctx.record_usage("large", cost=Decimal("0.000000000000000000000000000001"))
        await ctx.map(model, range(3))

    @durable("subject")
    async def subject(ctx, _):
        await ctx.call(research, None)
        ctx.record_usage("large", input_tokens=5, cost=1)
        raise ValueError

    handle = await launch(subject, research, model)
    assert await ending(handle) == "faulted"
    report = await handle.inspect()
    exact = Decimal("1.600000000000000000000000000001")
    assert report.spent == Usage(input_tokens=65, output_tokens=6, cost=exact)
    assert report.inherited == Usage()
    assert [call.usage.input_tokens for call in report.calls] == [60, 20, 20, 20]
    assert report.calls[1].usage.cost == Decimal("0.2")


async def test_usage_is_stored_with_the_next_commit_and_survives_an_abort(launch):
    gate = Gate()

    @durable("subject")
    async def subject(ctx, _):
        ctx.record_usage("small", cost=1)
        await ctx.memo("a commit", None)
        ctx.record_usage("small", cost=2)
        await gate.hold()

    handle = await launch(subject)
    await gate.reached()
    assert (await handle.inspect()).spent.cost == 1
    await handle.abort()
    assert await ending(handle) == "aborted"
    assert (await handle.inspect()).spent.cost == 3


async def test_what_a_call_spent_counts_when_its_owner_is_aborted_as_it_starts(
    launch, harness_on_schema
):
    async def abort(id):
        async with harness_on_schema() as other:
            await (await other.task(id)).abort()

    @durable("model")
    async def model(ctx, owner_id):
        ctx.record_usage("small", cost=1)
        # Blocking the loop makes the abort land before anything of this call is stored.
        with ThreadPoolExecutor() as pool:
            pool.submit(asyncio.run, abort(owner_id)).result()

    @durable("subject")
    async def subject(ctx, _):
        await ctx.call(model, ctx.task_id)

    handle = await launch(subject, model)
    assert await ending(handle) == "aborted"
    assert (await handle.inspect()).spent.cost == 1


async def test_usage_that_is_no_amount_is_refused(launch):
    @durable("subject")
    async def subject(ctx, _):
        for name, value in [
            ("input_tokens", -1),
            ("output_tokens", 1.5),
            ("cost", float("nan")),
            ("cost", -1),
            ("cost", "1"),
        ]:
            with pytest.raises(InvalidValue, match=name):
                ctx.record_usage("small", **{name: value})

    await result(handle := await launch(subject))
    assert (await handle.inspect()).spent == Usage()
