"""Putting a function down, cancelling its waits, and aborting it."""

import asyncio
import threading
import time
from contextlib import asynccontextmanager, suppress

import anyio
import psycopg
import pytest
from structlog.testing import capture_logs

from perdure import Retry, TaskError, durable, task
from tests.functions.helpers import (
    DAY,
    calls_of,
    go,
    until_receiving,
    until_true,
)
from tests.support.harness_fixtures import until_status
from tests.tasks.helpers import echo, ending, outcome, result


async def test_a_function_that_is_put_down_starts_nothing_and_its_result_is_dropped(
    deploy, client, world
):
    seen = []

    @durable("subject")
    async def subject(ctx, _):
        await ctx.call(world.act, "charge")
        try:
            await ctx.receive(go)
        except asyncio.CancelledError:
            for wait in (
                ctx.call(world.act, "refund"),
                ctx.step(seen.append, "step"),
                ctx.delay(9),
            ):
                with pytest.raises(asyncio.CancelledError):
                    await wait
            seen.append("own code")
            return "refunded"
        return await ctx.call(world.act, "ship")

    await deploy(subject)
    await until_receiving(handle := await client.start(subject, None))
    await deploy(subject)
    await handle.signal(go, "")
    assert await result(handle) == "ship"
    assert (world.effects, seen) == (["charge", "ship"], ["own code"])


async def test_a_timeout_that_will_be_retried_runs_no_clean_up_and_the_last_one_does(kit, world):
    @durable("subject", timeout=0.1, retry=Retry(2, delay=0))
    async def subject(ctx, _):
        await ctx.call(world.act, "charge")
        try:
            await asyncio.sleep(600)
        finally:
            await ctx.call(world.later, [f"refund in attempt {ctx.attempt}", 60])

    @subject.on_abort
    async def handler(rt):
        world.effects.append("handler")

    harness = await kit(subject)
    handle = await harness.start(subject, None)
    await harness.advance(90)
    assert (await outcome(handle)).error_type == "TimeoutError"
    assert world.effects == ["charge", "refund in attempt 2"]


async def test_a_cancellation_comes_out_only_when_its_call_has_ended(kit, world):
    @durable("charge")
    async def charge(ctx, _):
        try:
            await ctx.delay(DAY)
        finally:
            await ctx.call(world.later, ["charge cleaned up", 60])

    @durable("subject")
    async def subject(ctx, _):
        with suppress(TimeoutError):
            await asyncio.wait_for(ctx.call(charge, None), 60)
        await ctx.call(world.act, "refund")

    harness = await kit(subject, charge)
    handle = await harness.start(subject, None)
    await harness.advance(200)
    await result(handle)
    assert world.effects == ["charge cleaned up", "refund"]
    assert (await calls_of(handle))["charge:0"] == "aborted"


async def test_a_cancellation_that_is_repeated_at_every_turn_of_the_loop_comes_out(kit, world):
    @durable("subject")
    async def subject(ctx, _):
        with anyio.move_on_after(60):  # which cancels the gather until that has ended
            await asyncio.gather(*(ctx.call(world.later, [name, DAY]) for name in "ab"))
        return await ctx.call(world.act, "late")

    harness = await kit(subject)
    handle = await harness.start(subject, None)
    await harness.advance(61)
    assert (await result(handle), world.effects) == ("late", ["late"])


async def test_a_cancellation_does_not_wait_for_a_blocked_call(deploy, client, world):
    @durable("subject")
    async def subject(ctx, _):
        with suppress(TimeoutError):
            await asyncio.wait_for(ctx.call(echo.name, None), 0.05)
        await ctx.call(world.act, "went on")

    await deploy(echo)  # a worker that has the call may come back, so the call is no orphan
    await deploy(subject)
    await until_status(await client.start(subject, None), "completing")
    assert world.effects == ["went on"]


async def test_a_shield_lets_a_call_run_on(kit, world):
    @durable("subject")
    async def subject(ctx, _):
        shipping = asyncio.ensure_future(ctx.call(world.later, ["ship", 120]))
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.shield(shipping), 60)
        await ctx.call(world.act, "apologise")
        return await shipping

    harness = await kit(subject)
    handle = await harness.start(subject, None)
    await harness.advance(200)
    assert (await result(handle), world.effects) == ("ship", ["apologise", "ship"])


async def in_finally(ctx, world):
    try:
        await ctx.call(world.later, ["ship", DAY])
    finally:
        await ctx.call(world.later, ["refund", 60])
        await ctx.step(world.effects.append, "release")


async def in_context_manager(ctx, world):
    @asynccontextmanager
    async def undone(what):
        try:
            yield
        except BaseException:
            await ctx.call(world.later, [what, 60])
            raise

    async with undone("release"), undone("refund"):
        await ctx.receive(go)


async def in_branches(ctx, world):
    async def branch(what, seconds):
        try:
            await ctx.receive(go, key=what)
        finally:
            await ctx.call(world.later, [what, seconds], key=what)

    async with asyncio.TaskGroup() as group:
        group.create_task(branch("refund", 30))
        group.create_task(branch("release", 60))


async def in_branches_left_behind(ctx, world):
    async def branch():
        try:
            await ctx.receive(go)
        finally:
            await ctx.call(world.later, ["release", 60], key="release")

    try:
        await asyncio.wait([asyncio.create_task(branch())])
    finally:
        await asyncio.gather(ctx.call(world.later, ["refund", 30]))


async def in_anyio(ctx, world):
    async def branch(what, seconds):
        try:
            await ctx.receive(go, key=what)
        finally:
            with anyio.CancelScope(shield=True):
                await ctx.call(world.later, [what, seconds], key=what)

    async with anyio.create_task_group() as group:
        group.start_soon(branch, "refund", 30)
        group.start_soon(branch, "release", 60)


CLEAN_UPS = [in_finally, in_context_manager, in_branches, in_branches_left_behind, in_anyio]


def with_handler(body, world):
    @durable("subject")
    async def subject(ctx, _):
        await body(ctx, world)

    @subject.on_abort
    async def handler(rt):
        await rt.delay(60)
        await rt.map(world.act, ["handler"])

    return subject


@pytest.mark.parametrize("body", CLEAN_UPS)
async def test_an_abort_lets_every_branch_clean_up_and_then_runs_the_handler(kit, world, body):
    subject = with_handler(body, world)
    harness = await kit(subject)
    handle = await harness.start(subject, None)
    await harness.advance(10)
    await handle.abort()
    await harness.advance(300)
    assert await ending(handle) == "aborted"
    assert world.effects == ["refund", "release", "handler"]


@pytest.mark.slow
async def test_clean_up_comes_through_a_crash_at_every_commit(perdure_crashes, world):
    @durable("subject")
    async def subject(ctx, _):
        try:
            await ctx.receive(go)
        finally:
            await ctx.call(world.act, "refund")
            await ctx.delay(60)
            await ctx.call(world.act, "release")

    async def scenario(harness):
        world.effects.clear()
        handle = await harness.start(subject, None)
        await harness.run_until_idle()
        await handle.abort()
        await harness.advance(90)
        assert await ending(handle) == "aborted"
        assert list(dict.fromkeys(world.effects)) == ["refund", "release"]

    assert await perdure_crashes(scenario, tasks=[subject, world.act])


async def test_code_that_swallows_an_abort_gets_it_again_at_its_next_wait(kit, world):
    @durable("subject")
    async def subject(ctx, _):
        with suppress(asyncio.CancelledError):
            await ctx.receive(go)
        await ctx.call(world.act, "ship")

    harness = await kit(subject)
    await until_receiving(handle := await harness.start(subject, None))
    await handle.abort()
    assert (await ending(handle), world.effects) == ("aborted", [])


async def test_an_abort_reaches_code_that_is_in_no_wait(kit, world):
    @durable("subject")
    async def subject(ctx, _):
        try:
            await world.gates["own"].hold()
        finally:
            await ctx.call(world.act, "refund")

    harness = await kit(subject)
    handle = await harness.start(subject, None)
    await world.gates["own"].reached()
    await handle.abort()
    assert (await ending(handle), world.effects) == ("aborted", ["refund"])


async def test_a_function_that_never_started_is_not_run_for_its_abort(deploy, client, world):
    @durable("subject")
    async def subject(ctx, _):
        world.effects.append("ran")

    await (handle := await client.start(subject, None)).abort()
    await deploy(subject)
    assert (await ending(handle), world.effects) == ("aborted", [])


@pytest.mark.parametrize("where", ["finally", "handler"])
async def test_force_stops_clean_up_that_hangs(kit, world, where):
    @durable("subject")
    async def subject(ctx, _):
        try:
            await ctx.receive(go)
        finally:
            if where == "finally":
                await ctx.call(world.later, ["never", DAY])

    @subject.on_abort
    async def handler(rt):
        await rt.call(world.later, ["never", DAY])

    harness = await kit(subject)
    await until_receiving(handle := await harness.start(subject, None))
    await handle.abort()
    await handle.abort()
    await harness.run_until_idle()
    assert (await handle.info()).outcome is None
    await handle.abort(force=True)
    assert (await ending(handle), world.effects) == ("aborted", [])


@pytest.mark.parametrize("to_thread", [asyncio.to_thread, anyio.to_thread.run_sync])
async def test_a_handler_waits_for_its_tasks_threads(launch, world, to_thread):
    sending, cancelled = threading.Event(), threading.Event()

    def post():
        sending.set()
        cancelled.wait(30)
        time.sleep(0.2)
        world.effects.append("charged")

    @task("subject")
    async def subject(rt):
        try:
            await to_thread(post)
        finally:
            cancelled.set()

    @subject.on_abort
    async def handler(rt):
        world.effects.append("refunded")

    handle = await launch(subject)
    await until_true(sending.is_set)
    await handle.abort()
    assert (await ending(handle), world.effects) == ("aborted", ["charged", "refunded"])


async def test_that_wait_is_bounded_by_the_lease(launch):
    sending, over = threading.Event(), threading.Event()

    @task("subject")
    async def subject(rt):
        await asyncio.to_thread(lambda: (sending.set(), over.wait(60)))

    @subject.on_abort
    async def handler(rt):
        over.set()

    handle = await launch(subject, lease=2)
    await until_true(sending.is_set)
    with capture_logs() as logs:
        await handle.abort()
        assert await ending(handle) == "aborted"
    assert any("still runs in a thread" in line["event"] for line in logs)


async def test_a_call_that_finishes_under_an_abort_stays_completed_and_its_owner_hears(
    launch, world
):
    sending, marked = threading.Event(), threading.Event()

    @durable("charge")
    def charge(ctx, _):
        sending.set()
        marked.wait(30)
        return "receipt"

    @durable("subject")
    async def subject(ctx, _):
        receipt = await ctx.call(charge, None)
        try:
            await ctx.call(world.act, "ship")
        finally:
            await ctx.call(world.act, f"refund {receipt}")

    handle = await launch(subject, charge, world.act)
    await until_true(sending.is_set)
    await handle.abort()
    marked.set()
    assert (await ending(handle), world.effects) == ("aborted", ["refund receipt"])
    assert (await calls_of(handle))["charge:0"] == "completed"


async def test_under_an_owner_with_a_handler_a_call_is_stored_before_it_starts(
    launch, database_url, schema
):
    @durable("charge")
    async def charge(ctx, _):
        with psycopg.connect(database_url) as connection:
            query = f"SELECT status FROM {schema}.tasks WHERE id = %s"
            return connection.execute(query, [ctx.task_id]).fetchone()[0]

    @durable("subject")
    async def subject(ctx, _):
        return await ctx.call(charge, None)

    @subject.on_abort
    async def handler(rt):
        raise AssertionError

    assert await result(await launch(subject, charge)) == "running"


async def test_a_signal_reaches_a_call_that_has_just_handed_out_its_id(launch, client):
    async def listen(ctx):
        sending = asyncio.create_task(client.task(ctx.task_id))
        assert await (await sending).signal(go, "webhook") == "delivered"
        return await ctx.receive(go)

    @durable("callback")
    async def callback(ctx, _):
        return await listen(ctx)

    @durable("subject")
    async def subject(ctx, _):
        return await ctx.call(callback, None)

    assert await result(await launch(subject, callback)) == "webhook"


async def test_aborting_only_a_call_is_an_error_of_that_call(kit, world):
    @durable("subject")
    async def subject(ctx, _):
        with pytest.raises(TaskError) as raised:
            await ctx.call(world.later, ["never", DAY])
        return raised.value.outcome.status

    harness = await kit(subject)
    handle = await harness.start(subject, None)
    await harness.run_until_idle()
    await (await harness.task((await handle.inspect()).calls[0].task_id)).abort()
    assert await result(handle) == "aborted"
