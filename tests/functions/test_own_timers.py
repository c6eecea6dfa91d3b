"""The code's own timers and generators, which are no waits and can still decide its path."""

import asyncio
import random
from contextlib import suppress

import pytest

from perdure import Doc, durable
from tests.functions.helpers import DAY, go, until_receiving, until_true
from tests.support.harness_fixtures import until_status
from tests.tasks.helpers import ending, result


@pytest.fixture(params=[False, True], ids=["asyncio", "uvloop"])
def anyio_backend(request):
    return "asyncio", {"use_uvloop": request.param}


async def by_timeout_around_a_queue(call):
    queue = asyncio.Queue()
    call.add_done_callback(queue.put_nowait)
    with suppress(TimeoutError):
        await asyncio.wait_for(queue.get(), 0.05)


async def by_sleep(call):
    sleep = asyncio.create_task(asyncio.sleep(0.05))
    await asyncio.wait([call, sleep], return_when=asyncio.FIRST_COMPLETED)


async def by_polling(call):
    for _ in range(5):
        await asyncio.sleep(0.02)


async def by_random_sleep(call):
    await asyncio.sleep(random.uniform(0.01, 0.3))


async def by_call_later(call):
    event = asyncio.Event()
    asyncio.get_running_loop().call_later(0.05, event.set)
    await event.wait()


@pytest.mark.parametrize(
    "give_up", [by_timeout_around_a_queue, by_sleep, by_polling, by_random_sleep, by_call_later]
)
async def test_a_timer_that_beat_a_call_beats_it_on_a_rerun(deploy, client, world, give_up):
    verdicts = []

    @durable("subject")
    async def subject(ctx, _):
        call = asyncio.ensure_future(ctx.call(world.held, "quote"))
        await give_up(call)
        verdicts.append("on time" if call.done() else "late")
        await call
        await ctx.receive(go)

    await deploy(subject)
    handle = await client.start(subject, None)
    await until_true(lambda: verdicts)
    world.gates["quote"].open()
    await until_receiving(handle)
    await deploy(subject)
    await handle.signal(go, "go")
    await result(handle)
    assert verdicts == ["late", "late"]


async def test_a_call_that_a_timer_cancelled_is_cancelled_on_a_rerun(deploy, client, world):
    @durable("subject")
    async def subject(ctx, _):
        call = asyncio.ensure_future(ctx.call(world.held, "quote"))
        asyncio.get_running_loop().call_later(0.05, call.cancel)
        await asyncio.wait([call])
        await ctx.receive(go)
        return call.cancelled()

    await deploy(subject)
    await until_receiving(handle := await client.start(subject, None))
    await deploy(subject)
    await handle.signal(go, "go")
    assert await result(handle) is True


@pytest.mark.parametrize("how", ["break", "return", "abort"])
async def test_a_dropped_generator_makes_the_calls_of_its_finally(kit, world, how):
    @durable("subject")
    async def subject(ctx, _):
        async def pages():
            try:
                yield 1
            finally:
                await ctx.call(world.act, "close", key="close")

        async for _ in pages():
            await ctx.delay(DAY)
            if how == "return":
                return
            break
        await ctx.delay(DAY)

    harness = await kit(subject)
    handle = await harness.start(subject, None)
    await harness.run_until_idle()
    await (handle.abort() if how == "abort" else harness.advance(2 * DAY))
    assert await ending(handle) == ("aborted" if how == "abort" else "completed")
    assert world.effects == ["close"]


async def test_a_rerun_for_an_abort_gets_past_its_memos_to_its_clean_up(deploy, client, world):
    @durable("subject")
    async def subject(ctx, _):
        await ctx.memo("before", 1)
        await ctx.call(world.act, "reserve")
        await ctx.memo("after", 2)
        try:
            await ctx.delay(DAY)
        finally:
            await ctx.call(world.act, "release")

    await deploy(subject, park_after=0)
    await until_status(handle := await client.start(subject, None), "sleeping")
    await handle.abort()
    assert (await ending(handle), world.effects) == ("aborted", ["reserve", "release"])


@pytest.mark.parametrize("pause", [None, 0.01], ids=["in a read", "in its own sleep"])
@pytest.mark.parametrize("kind", ["read", "memo"])
async def test_a_rerun_is_aborted_after_as_many_reads_as_its_run_was(
    deploy, client, world, kind, pause
):
    counts, reading, doc = [], asyncio.Event(), Doc("polled", dict[str, int])

    @durable("subject")
    async def subject(ctx, _):
        await ctx.call(world.act, "reserve")
        count = 0
        try:
            while True:
                await (ctx.read(doc) if kind == "read" else ctx.memo(f"memo {count}", 1))
                count += 1
                if count == 5:
                    reading.set()
                if pause:
                    await asyncio.sleep(pause)
        finally:
            counts.append(count)
            await ctx.call(world.held, f"release {count}")

    await deploy(subject, drain=0)
    handle = await client.start(subject, None)
    await reading.wait()
    await handle.abort()
    await until_true(lambda: world.gates)
    await deploy.stop()
    world.gates[f"release {counts[0]}"].open()
    await deploy(subject)

    assert await ending(handle) == "aborted"
    assert (counts[1:], world.effects) == (counts[:1], ["reserve", f"release {counts[0]}"])
