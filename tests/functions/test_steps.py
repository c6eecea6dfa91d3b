"""Steps, plain functions, maps that go on, signals that queue, and memos."""

import asyncio
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal

import pytest

from perdure import InvalidValue, Refused, Retry, TaskError, durable, task
from tests.functions.helpers import (
    calls_of,
    queue,
)
from tests.tasks.helpers import ending, outcome, result


def price(count: int) -> Decimal:
    return Decimal("9.50") * count


async def test_a_step_runs_any_function_once_and_keeps_its_type(kit, world):
    seen = []

    @durable("subject")
    async def subject(ctx, _):
        async def closure():
            world.effects.append("closure")

        await ctx.step(closure)
        await ctx.step(lambda: closure(), name="again")
        await ctx.step(lambda lock, n: world.effects.append(n), threading.Lock(), 3, key="k")
        seen.append([await ctx.step(price, 2), await ctx.step(uuid.uuid4, type=uuid.UUID)])
        await ctx.delay(60)

    harness = await kit(subject)
    handle = await harness.start(subject, None)
    await harness.advance(90)
    await result(handle)
    assert world.effects == ["closure", "closure", 3]
    assert seen == [[Decimal("19.00"), uuid.UUID(str(seen[0][1]))]] * len(seen)
    assert [(call.identity, call.input) for call in (await handle.inspect()).calls] == [
        ("closure:0", []),
        ("again:0", []),
        ("lambda:key:k", ["<lock>", 3]),
        ("price:0", [2]),
        ("uuid4:0", []),
    ]


async def test_a_step_is_retried_and_timed_out_by_its_own_options(kit):
    tries = []

    async def unsteady():
        tries.append(1)
        await asyncio.sleep(600 * (len(tries) == 2))
        return 1 / (len(tries) - 1)

    @durable("subject")
    async def subject(ctx, _):
        return await ctx.step(unsteady, retry=Retry(3, delay=10), timeout=0.05)

    harness = await kit(subject)
    handle = await harness.start(subject, None)
    await harness.advance(60)
    assert await result(handle) == 0.5


@pytest.mark.parametrize("replay", ["safe", "unsafe"])
async def test_a_step_that_is_cut_off_runs_again_with_its_owner_if_it_is_safe(
    deploy, client, world, replay
):
    @durable("subject")
    async def subject(ctx, _):
        await ctx.step(world.gates["step"].hold, replay=replay)

    await deploy(subject)
    handle = await client.start(subject, None)
    await world.gates["step"].reached()
    await deploy.stop()
    world.gates["step"].open()
    await deploy(subject)
    assert await ending(handle) == ("completed" if replay == "safe" else "failed")


async def test_a_step_that_its_owner_leaves_behind_is_aborted(launch, world):
    @durable("subject")
    async def subject(ctx, _):
        step = asyncio.create_task(ctx.step(world.gates["step"].hold))
        await world.gates["step"].reached()
        return step.done()

    assert await result(handle := await launch(subject)) is False
    assert await calls_of(handle) == {"hold:0": "aborted"}


async def test_a_step_cannot_wait_nor_return_what_has_no_type(launch):
    @durable("subject")
    async def subject(ctx, _):
        async def waits():
            await ctx.delay(1, key="inside")

        for function, advice in ((waits, "out of the step"), (uuid.uuid4, "type=")):
            with pytest.raises(TaskError, match=advice):
                await ctx.step(function)
        with pytest.raises(InvalidValue, match=r"ctx\.call"):
            await ctx.step(subject)

    await result(await launch(subject))


async def test_in_a_fork_a_step_that_captures_values_is_stale_under_another_input(launch, world):
    @durable("subject")
    async def subject(ctx, word):
        await ctx.step(price, 1)
        await ctx.step(lambda: word.upper())
        await ctx.call(world.act, "last")

    await result(source := await launch(subject, world.act, input="a"))
    for word, stale in (("a", False), ("b", True)):
        await result(fork := await source.fork(before="act", input=word, on_stale="reuse"))
        assert [call.stale for call in (await fork.inspect()).calls] == [False, stale, False]
    await result(fork := await source.fork(input="b"))
    assert (await fork.inspect()).calls[1].outcome.result == "B"


async def test_plain_functions_run_in_threads_of_their_own_and_cannot_wait(launch):
    together = threading.Barrier(4)

    @durable("plain")
    def plain(ctx, number: int) -> int:
        together.wait(30)
        with pytest.raises(Refused, match="thread"):
            ctx.call(plain, 0)
        return number * 2

    @durable("subject")
    async def subject(ctx, _):
        return await ctx.map(plain, range(4))

    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
    assert await result(await launch(subject, plain)) == [0, 2, 4, 6]


async def test_a_map_can_run_every_item_and_return_the_errors(kit, world):
    @durable("subject")
    async def subject(ctx, _):
        words = ["decline", "fine", "break"]
        results = await ctx.map(world.act, words, concurrency=1, return_exceptions=True)
        await ctx.delay(60)
        return [each.outcome.status if isinstance(each, TaskError) else each for each in results]

    harness = await kit(subject)
    handle = await harness.start(subject, None)
    await harness.advance(90)
    assert await result(handle) == ["failed", "fine", "faulted"]


async def test_a_signal_that_queues_gives_each_value_once_in_order(kit):
    @durable("subject")
    async def subject(ctx, _):
        taken = []
        while len(taken) < 5:
            try:
                taken.append(await ctx.receive(queue, timeout=60))
            except TimeoutError:
                taken.append(None)
        return taken

    harness = await kit(subject)
    handle = await harness.start(subject, None)
    sent = [
        await handle.signal(queue, n, request_id=id) for n, id in [(1, "a"), (1, "a"), (2, None)]
    ]
    assert sent == ["delivered", "duplicate", "delivered"]
    await harness.advance(90)
    for number in (3, 4):
        await handle.signal("queue", number)
        await harness.run_until_idle()
    assert await result(handle) == [1, 2, None, 3, 4]


async def test_a_queue_is_shared_by_branches_and_goes_on_in_the_next_phase(kit):
    @task("subject")
    async def subject(rt):
        await rt.checkpoint(rest(await asyncio.gather(rt.receive(queue), rt.receive(queue))))

    @subject.phase
    async def rest(rt, first):
        await rt.complete([*first, await rt.receive(queue)])

    harness = await kit(subject)
    handle = await harness.start(subject, None)
    for number in range(3):
        await harness.run_until_idle()
        await handle.signal(queue, number)
    assert await result(handle) == [0, 1, 2]


async def test_a_memo_comes_back_as_it_was_offered_or_is_refused(launch):
    @durable("subject")
    async def subject(ctx, _):
        for value in (Decimal("9.50"), date(2030, 1, 2), uuid.uuid4(), b"x", {"a": [1]}, None):
            kept = await ctx.memo(repr(value), value)
            assert (kept, type(kept)) == (value, type(value))
        with pytest.raises(InvalidValue, match="type="):
            await ctx.memo("prices", [Decimal("9.50")])

    assert (await outcome(await launch(subject))).status == "completed"
