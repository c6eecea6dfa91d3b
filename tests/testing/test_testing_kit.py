"""`perdure.testing`, as its users meet it."""

import asyncio
from collections import Counter
from datetime import timedelta

import psycopg
import pytest

from perdure import (
    Context,
    DefinitionError,
    Doc,
    Failed,
    Harness,
    Retry,
    Runtime,
    Settings,
    Signal,
    durable,
    task,
)
from perdure.testing import CrashPoint

DAY = 86_400
READS = 300
go = Signal("kit.go", str)
tally = Doc("kit.tally", list[str], initial=list)
effects = Counter()


@task("kit.trial")
async def trial(rt: Runtime[int, str]) -> None:
    await rt.sleep(rt.input * DAY, then=expire())


@trial.phase
async def expire(rt: Runtime[int, str]) -> None:
    await rt.complete("expired")


@durable("kit.remind")
async def remind(ctx: Context, day: int) -> int:
    ctx.output(f"day {day}")
    return day


@durable("kit.daily")
async def daily(ctx: Context, days: int) -> list[int]:
    reminded = []
    for day in range(days):
        await ctx.delay(DAY)
        reminded.append(await ctx.call(remind, day))
    return reminded


@durable("kit.approval")
async def approval(ctx: Context, _: None) -> str:
    try:
        return await ctx.receive(go, timeout=3 * DAY)
    except TimeoutError:
        return "nobody came"


@durable("kit.flaky", retry=Retry(3, delay=3600, max_delay=7200))
async def flaky(ctx: Context, _: None) -> int:
    if ctx.attempt < 3:
        raise ConnectionError
    return ctx.attempt


@durable("kit.charge")
async def charge(ctx: Context, careful: bool) -> None:
    if careful:
        effects[ctx.task_id] = 1
    else:
        effects[ctx.task_id] += 1


@durable("kit.order")
async def order(ctx: Context, careful: bool) -> str:
    await ctx.map(charge, [True, careful])
    return "paid"


@task("kit.noting")
async def noting(rt: Runtime[None, None]) -> None:
    async with rt.commit() as tx:  # it names no next state, so a rerun repeats it
        (await tx.doc(tally)).append("noted")
    await rt.complete(None)


@durable("kit.email", replay="unsafe")
async def email(ctx: Context, _: None) -> None:
    effects["email"] += 1


async def test_the_clock_jumps_past_a_long_sleep_and_no_further(perdure_harness):
    async with perdure_harness(tasks=[trial]) as harness:
        began = await harness.now()
        week, month = [await harness.start(trial, days) for days in (7, 30)]
        await harness.advance(timedelta(days=6))
        assert (await week.info()).status == "sleeping"
        await harness.advance(DAY)
        assert (await week.info()).outcome.result == "expired"
        assert (await month.info()).status == "sleeping"
        assert (await harness.now() - began).days == 7


async def test_deadlines_on_the_way_come_each_at_its_own_time(perdure_harness):
    async with perdure_harness(tasks=[daily, remind, approval, flaky]) as harness:
        handles = [await harness.start(*each) for each in [(daily, 5), (approval, None)]]
        handles.append(await harness.start(flaky, None))
        await harness.advance(7 * DAY)
        infos = [await handle.info() for handle in handles]
        assert [info.outcome.result for info in infos] == [[0, 1, 2, 3, 4], "nobody came", 3]
        assert [(info.ended_at - info.created_at).days for info in infos] == [5, 3, 0]


async def test_idle_means_that_all_has_run_which_can(perdure_harness):
    async with perdure_harness(tasks=[approval], settings=Settings(poll=60)) as harness:
        elsewhere = await harness.start("kit.of_another_service", None)
        for _ in range(10):
            handle = await harness.start(approval, None)
            await harness.run_until_idle()
            assert (await handle.info()).awaiting_signals == [go.key()]
            await handle.signal(go, "yes")
            await harness.run_until_idle()
            assert (await handle.info()).outcome.result == "yes"
        assert (await elsewhere.info()).blocked == "missing_task"


async def test_a_worker_between_two_statements_is_not_idle(perdure_harness):
    reads = 0

    @durable("kit.reader")
    async def reader(ctx, _):
        nonlocal reads
        waiting = asyncio.ensure_future(ctx.receive(go))  # so that the task counts as waiting
        for _ in range(READS):
            await ctx.read(tally)
            reads += 1
        await waiting

    async with perdure_harness(tasks=[reader]) as harness:
        for runs in range(1, 16):
            await harness.start(reader, None)
            await harness.run_until_idle()
            assert reads == runs * READS


async def test_work_that_never_rests_is_named(perdure_harness):
    started = asyncio.Event()

    @durable("kit.stuck")
    async def stuck(ctx: Context, _: None) -> None:
        started.set()
        await asyncio.Event().wait()

    async with perdure_harness(tasks=[stuck]) as harness:
        await harness.start(stuck, None)
        await started.wait()
        with pytest.raises(TimeoutError, match=r"still work going on: kit\.stuck"):
            await harness.run_until_idle(timeout=0.05)


async def test_each_harness_has_a_schema_that_others_can_open_and_that_is_dropped(perdure_harness):
    async with perdure_harness(tasks=[remind]) as first, perdure_harness() as second:
        async with Harness.open(first.url, settings=first.settings) as service:
            assert await (await service.start(remind, 1)).result() == 1
        assert [info async for info in second.tasks()] == []
    with psycopg.connect(first.url) as connection:
        found = "SELECT to_regnamespace(%s)"
        assert connection.execute(found, [first.settings.schema]).fetchone() == (None,)


def ordering(careful):
    async def scenario(harness):
        effects.clear()
        assert await (await harness.start(order, careful, request_id="same")).result() == "paid"
        assert list(effects.values()) == [1, 1]

    return scenario


@pytest.mark.slow
async def test_an_idempotent_effect_comes_through_a_crash_around_each_commit(perdure_crashes):
    points = await perdure_crashes(ordering(careful=True), tasks=[order, charge])
    assert set(points) >= {
        CrashPoint(when=when, task=task, commit=1)
        for when in ("before", "after")
        for task in ("kit.charge #1", "kit.charge #2", "kit.order")
    }


@pytest.mark.slow
async def test_an_effect_that_is_not_idempotent_shows_up_with_its_crash(perdure_crashes):
    with pytest.raises(AssertionError) as raised:
        await perdure_crashes(ordering(careful=False), tasks=[order, charge])
    assert "a crash before commit 1 of kit.charge #" in raised.value.__notes__[0]


@pytest.mark.slow
async def test_a_commit_that_a_rerun_repeats_shows_up(perdure_crashes):
    async def scenario(harness):
        chat = await harness.conversation()
        await chat.start(noting, None)
        await harness.run_until_idle()
        assert await chat.read(tally) == ["noted"]

    with pytest.raises(AssertionError) as raised:
        await perdure_crashes(scenario, tasks=[noting])
    assert "a crash after commit 1 of kit.noting." in raised.value.__notes__[0]


@pytest.mark.slow
async def test_a_crash_counts_as_one_for_an_unsafe_task(perdure_crashes):
    outcomes = []

    async def scenario(harness):
        effects.clear()
        outcomes.append(await (await harness.start(email, None)).wait())
        assert effects["email"] == 1

    await perdure_crashes(scenario, tasks=[email])
    undisturbed, before, after, *deploys = [each.status for each in outcomes]
    assert (undisturbed, before, after) == ("completed", "failed", "completed")
    assert deploys == ["completed", "completed"]
    assert outcomes[1] == Failed(message="interrupted")


@pytest.mark.slow
async def test_the_clock_can_be_moved_in_a_run_that_crashes(perdure_crashes):
    async def scenario(harness):
        handle = await harness.start(trial, 7)
        await harness.advance(7 * DAY)
        assert (await handle.info()).outcome.result == "expired"

    assert len(await perdure_crashes(scenario, tasks=[trial])) == 4


@pytest.mark.slow
async def test_a_scenario_with_nothing_to_crash_is_refused(perdure_crashes):
    with pytest.raises(DefinitionError, match="nothing to crash"):
        await perdure_crashes(lambda harness: harness.root(), tasks=[trial])


@pytest.mark.slow
async def test_a_key_that_is_new_in_each_run_hides_no_crash(perdure_crashes):
    @durable("kit.keyed")
    async def keyed(ctx: Context, _: None) -> None:
        await ctx.call(charge, False, key=ctx.task_id)

    async def scenario(harness):
        effects.clear()
        await (await harness.start(keyed, None)).result()
        assert list(effects.values()) == [1]

    with pytest.raises(AssertionError):
        await perdure_crashes(scenario, tasks=[keyed, charge])


@pytest.mark.slow
async def test_a_crash_that_a_run_never_reached_is_reported(perdure_crashes):
    starts = iter([remind])

    async def scenario(harness):
        for definition in starts:
            await (await harness.start(definition, 1)).result()

    with pytest.warns(UserWarning, match=r"no crash came before commit 1 of kit\.remind"):
        assert await perdure_crashes(scenario, tasks=[remind]) == []


async def test_mistakes_that_would_hang_a_test_or_fool_it_are_named(perdure_harness, monkeypatch):
    monkeypatch.setattr("perdure.testing._harness._LONGEST_WAIT", 0.05)
    async with perdure_harness(tasks=[order]) as harness:
        handle = await harness.start(order, True)
        with pytest.raises(DefinitionError, match=r"lacks kit\.charge"):
            await harness.advance(1)
        with pytest.raises(TimeoutError):
            await handle.result()
        async with Harness.open(harness.url, settings=harness.settings) as service:
            await service.resume()
            with pytest.raises(DefinitionError, match="Another worker"):
                await harness.run_until_idle()
