"""New code under live runs."""

import asyncio

import pytest
from attrs import frozen

from perdure import Refused, Settings, durable
from perdure.testing import replay
from tests.functions.helpers import (
    calls_of,
    go,
    until_diverged,
    until_receiving,
)
from tests.tasks.helpers import ending, result


def version(world, *lines):
    """A function of these lines, and then a wait for a signal and a last call."""

    @durable("subject")
    async def subject(ctx, _):
        for line in lines:
            if line == "return":
                return None
            await (ctx.delay(line) if isinstance(line, float) else ctx.call(*line))
        await ctx.receive(go)
        return await ctx.call(world.act, "ship")

    return subject


CHARGE, MAIL = ("act", "charge"), ("later", ["mail", 0])
CHANGES = {
    "another input": ([0.0, ("act", "charge twice"), MAIL], "act:0 with another input"),
    "a renamed call": ([0.0, ("held", "charge"), MAIL], "call held:0 where the run had call act:0"),
    "a new call": ([0.0, ("held", "new"), CHARGE, MAIL], "call held:0"),
    "a removed call": ([0.0, MAIL], "call act:0"),
    "a new delay": ([0.0, CHARGE, 0.0, MAIL], "delay 1"),
    "a removed delay": ([CHARGE, MAIL], "delay 0"),
    "an early return": ([0.0, CHARGE, "return"], "returned before it reached call later:0"),
    "a return before its wait": ([0.0, CHARGE, MAIL, "return"], "before it reached signal go"),
}


@pytest.fixture
async def live(deploy, client, world):
    await deploy(version(world, 0.0, CHARGE, MAIL))
    await until_receiving(handle := await client.start("subject", None))
    await deploy.stop()
    return handle


@pytest.mark.parametrize("change", CHANGES)
async def test_a_run_that_no_longer_fits_is_blocked_until_a_rollback(live, deploy, world, change):
    lines, named = CHANGES[change]
    await deploy(version(world, *lines))
    await live.signal(go, "")
    detail = await until_diverged(live)
    assert named in detail
    assert "abort" in detail
    assert list(await calls_of(live)) == ["act:0", "later:0", "later:0/act:0"]
    await deploy(version(world, 0.0, CHARGE, MAIL))
    assert (await result(live), world.effects) == ("ship", ["charge", "mail", "ship"])


@pytest.mark.parametrize("change", [*CHANGES, None])
async def test_replay_finds_that_out_beforehand(live, world, database_url, schema, change):
    lines, named = CHANGES.get(change, ([9.0, CHARGE, MAIL], None))
    before = await live.info()
    tasks = [version(world, *lines), *world.tasks]
    report = await replay(database_url, tasks=tasks, settings=Settings(schema=schema))
    assert [(run.id, named in run.detail) for run in report.diverged] == [(live.id, True)] * bool(
        change
    )
    assert (report.checked, await live.info(), world.effects) == (1, before, ["charge", "mail"])


async def test_replay_skips_a_function_with_effects_of_its_own(live, world, database_url, schema):
    @durable("subject", effects=True)
    async def subject(ctx, _):
        world.effects.append("ran")

    report = await replay(database_url, tasks=[subject], settings=Settings(schema=schema))
    assert ([run.id for run in report.skipped], report.checked) == ([live.id], 0)
    assert "ran" not in world.effects


async def test_the_recorded_results_can_be_accepted_for_changed_inputs(live, deploy, world):
    await deploy(version(world, 0.0, ("act", "reworded"), MAIL))
    with pytest.raises(Refused, match="nothing to retry"):
        await live.retry()
    await live.signal(go, "")
    await until_diverged(live)
    await live.retry(on_stale="reuse")
    assert (await result(live), world.effects) == ("ship", ["charge", "mail", "ship"])


async def test_a_diverged_run_can_be_aborted(live, deploy, world):
    await deploy(version(world, MAIL))
    await live.signal(go, "")
    await until_diverged(live)
    await live.abort()
    assert await ending(live) == "aborted"


async def test_a_slow_branch_is_no_divergence(deploy, client, world):
    gate = world.gates["own"]

    @durable("subject")
    async def subject(ctx, _):
        async def slow():
            await gate.hold()
            await ctx.call(world.act, "slow", key="slow")
            return await ctx.receive(go, key="slow")

        return await asyncio.gather(slow(), ctx.receive(go))

    gate.open()
    await deploy(subject)
    await until_receiving(handle := await client.start(subject, None), "slow")
    await deploy.stop()
    gate = world.gates["rerun"]
    for key in ("slow", "default"):
        await handle.signal(go, key, key=key)
    await deploy(subject)
    await gate.reached()
    await asyncio.sleep(0.3)
    gate.open()
    assert await result(handle) == ["slow", "default"]


@pytest.mark.parametrize("note", ["short", "long " * 100])
async def test_a_new_field_with_a_default_is_no_difference(deploy, client, world, note):
    @frozen
    class Old:
        note: str

    @frozen
    class New:
        note: str
        currency: str = "EUR"

    def code(kind, order):
        @durable("charge")
        async def charge(ctx, input: kind) -> str:
            world.effects.append("charge")
            return input.note[-1]

        @durable("subject")
        async def subject(ctx, _):
            await ctx.call(charge, kind(note))
            letters = await ctx.map(charge, [kind(note + letter) for letter in order])
            await ctx.receive(go)
            return letters

        return subject, charge

    await deploy(*code(Old, "ab"))
    await until_receiving(handle := await client.start("subject", None))
    await deploy(*code(New, "ba"))
    await handle.signal(go, "")
    assert (await result(handle), len(world.effects)) == (["b", "a"], 3)


async def test_changed_tells_old_runs_from_new_ones_for_good(deploy, client, world):
    def code(new):
        @durable("subject")
        async def subject(ctx, _):
            seen = []
            for round in "abc":
                seen.append(new and ctx.changed("invoices"))
                if seen[-1]:
                    await ctx.call(world.act, f"invoice {round}")
                await ctx.receive(go, key=round)
            return seen

        return subject

    await deploy(code(new=False))
    await until_receiving(old := await client.start("subject", None), "a")
    await deploy(code(new=True))
    young = await client.start("subject", None)
    for round in "abc":
        for handle in (old, young):
            await until_receiving(handle, round)
        await deploy(code(new=True))
        for handle in (old, young):
            await handle.signal(go, "", key=round)
    assert (await result(old), await result(young)) == ([False, True, True], [True] * 3)
    assert len(world.effects) == 5


async def test_a_change_in_two_places_is_taken_whole_or_not_at_all(deploy, client, world):
    def billing(is_new):
        @durable("subject")
        async def subject(ctx, _):
            for month in ("may", "june"):
                await ctx.call(world.act, "hold" if is_new and ctx.changed("split") else "charge")
                await ctx.receive(go, key=month)
                if is_new and ctx.changed("split"):
                    await ctx.call(world.act, "capture")

        return subject

    await deploy(billing(is_new=False))
    await until_receiving(handle := await client.start("subject", None), "may")
    await deploy(billing(is_new=True))
    for month in ("may", "june"):
        await handle.signal(go, "go", key=month)
    await result(handle)
    assert world.effects == ["charge", "hold", "capture"]
