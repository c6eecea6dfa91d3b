"""What was done is taken back once, newest first, before anybody hears of the error."""

import asyncio
import threading
from contextlib import suppress

import pytest

from perdure import DefinitionError, Fail, Refused, Retry, TaskError, durable, task
from perdure.operations.status import read_status
from tests.functions.helpers import DAY, go, until_true
from tests.tasks.helpers import ending, result

ENDINGS = {
    "declined": (["a", "b", "declined"], "failed"),
    "raises": (["a", "b", "bug"], "faulted"),
    "times out": (["a", "b", "slow"], "faulted"),
    "cancelled": (["a", "slow 1", "slow 2"], "aborted"),
}


@pytest.mark.slow
@pytest.mark.parametrize("how", ENDINGS)
async def test_each_charge_is_refunded_once_and_newest_first_through_crashes(
    perdure_crashes, bank, how
):
    (first, *cards), status = ENDINGS[how]
    bank.broken = {"declined", "bug"}

    @durable("checkout")
    async def checkout(ctx, _):
        await ctx.call(bank.charge, first)
        async with asyncio.timeout(3600):
            await ctx.map(bank.charge, cards, key=str)

    async def scenario(harness):
        bank.charges.clear(), bank.refunds.clear()
        handle = await harness.start(checkout, None)
        await harness.run_until_idle()
        await (handle.abort() if how == "cancelled" else harness.advance(3601))
        assert await ending(handle) == status
        order = [card for card in reversed([first, *cards]) if card in bank.charged]
        assert (bank.refunded, bank.kept) == (order, [])
        assert (await handle.info()).undo == "done"

    await perdure_crashes(scenario, tasks=[checkout, bank.charge])


async def test_a_completed_run_is_undone_only_when_asked(kit, bank):
    @durable("inner")
    async def inner(ctx, _):
        await ctx.call(bank.charge, "b")

    @inner.undo
    def close(ctx, input, result):
        bank.refunds["inner"] = "inner"

    @durable("checkout")
    async def checkout(ctx, _):
        await ctx.call(bank.charge, "a")
        await ctx.call(inner, None)
        await ctx.call(bank.charge, "c")
        return "shipped"

    handle = await (await kit(checkout, inner, bank.charge)).start(checkout, None)
    assert (await result(handle), bank.refunded, (await handle.info()).undo) == (
        "shipped",
        [],
        None,
    )
    for _ in range(2):
        await handle.undo()
        assert (await result(handle), bank.refunded) == ("shipped", ["c", "b", "inner", "a"])
    undos = [call for call in (await handle.inspect()).calls if call.undoes]
    assert [call.outcome.status for call in undos] == ["completed"] * 4


@pytest.mark.parametrize("wait", ["call", "map", "timeout"])
async def test_a_caller_hears_of_an_error_only_when_it_is_undone(kit, bank, wait):
    bank.broken, seen = {"declined"}, []

    @durable("checkout")
    async def checkout(ctx, _):
        await ctx.call(bank.charge, "kept")
        with suppress(TaskError, TimeoutError):
            if wait == "map":
                await ctx.map(bank.charge, ["a", "declined"], concurrency=1)
            else:
                card = "declined" if wait == "call" else "slow"
                await asyncio.wait_for(ctx.call(bank.charge, card), 3600)
        seen.append(bank.kept)

    harness = await kit(checkout, bank.charge)
    handle = await harness.start(checkout, None)
    await harness.advance(3601)
    await result(handle)
    assert (seen[0], bank.kept) == (["kept"], ["kept"])


async def test_a_phase_wakes_when_its_bad_children_are_undone(kit, bank):
    bank.broken, seen = {"slow declined"}, []

    @task("checkout")
    async def checkout(rt):
        async with rt.commit() as tx:
            ids = [tx.create_task(bank.charge, card) for card in ("a", "slow declined")]
            tx.wait([*ids, tx.create_task(stuck, None)], policy="fail_fast", then=decide())

    @durable("stuck")
    async def stuck(ctx, _):
        await ctx.call(bank.charge, "b")
        await ctx.receive(go)

    @checkout.phase
    async def decide(rt):
        seen.extend(bank.refunded)
        await rt.fail("no")

    harness = await kit(checkout, stuck, bank.charge)
    handle = await harness.start(checkout, None)
    await harness.advance(DAY + 1)
    assert await ending(handle) == "failed"
    assert (seen, bank.refunded) == (["b", "slow declined"], ["b", "slow declined", "a"])


async def test_an_abort_handler_replaces_its_own_tasks_undo_and_follows_its_childrens(kit, bank):
    @durable("checkout")
    async def checkout(ctx, _):
        await ctx.call(bank.charge, "a")
        await ctx.receive(go)

    @checkout.undo
    async def undo(ctx, input, result):
        bank.refunds["undo"] = "undo"

    @checkout.on_abort
    async def handler(rt):
        bank.refunds["handler"] = "handler"

    harness = await kit(checkout, bank.charge)
    handle = await harness.start(checkout, None)
    await harness.run_until_idle()
    await handle.abort()
    assert (await ending(handle), bank.refunded) == ("aborted", ["a", "handler"])


async def test_a_failed_undo_is_seen_kept_and_retried_alone(kit, bank):
    bank.unrefundable = {"b", "c"}

    @durable("inner")
    async def inner(ctx, _):
        await ctx.call(bank.charge, "c")
        raise Fail("no stock")

    @durable("checkout")
    async def checkout(ctx, _):
        await ctx.map(bank.charge, ["a", "b"])
        await ctx.call(inner, None)

    harness = await kit(checkout, inner, bank.charge)
    handle = await harness.start(checkout, None)
    assert (await ending(handle), bank.refunded) == ("failed", ["a"])
    assert ((await handle.info()).undo, (await read_status(harness)).failed_undos) == ("failed", 2)
    assert (await harness.prune(0)).tasks == 0
    bank.unrefundable = set()
    await handle.retry()
    assert (await ending(handle), (await handle.info()).undo) == ("failed", "done")
    assert (bank.charged, bank.refunded) == (["a", "b", "c"], ["a", "c", "b"])


async def test_an_undo_retries_waits_and_is_spared_by_an_abort(kit, world):
    @durable("hold", retry=Retry(2))
    async def hold(ctx, _):
        raise Fail("no")

    @hold.undo
    async def release(ctx, input, result):
        if ctx.attempt == 1:
            raise ConnectionError
        await ctx.call(world.later, ["released", DAY])

    harness = await kit(hold)
    handle = await harness.start(hold, None)
    await harness.advance(60)
    assert ((info := await handle.info()).status, info.undo) == ("completing", "running")
    await handle.abort()
    await harness.advance(DAY)
    assert (await ending(handle), world.effects) == ("failed", ["released"])


async def test_an_undo_that_overtakes_a_thread_is_reported_as_failed(launch):
    sending, over = threading.Event(), threading.Event()

    @durable("send")
    def send(ctx, _):
        sending.set()
        over.wait(60)

    @send.undo
    async def recall(ctx, input, result):
        over.set()

    handle = await launch(send, lease=1.5)
    await until_true(sending.is_set)
    await handle.abort()
    assert (await ending(handle), (await handle.info()).undo) == ("aborted", "failed")


async def test_an_undo_that_can_take_nothing_back_is_refused(kit, world, bank):
    @durable("mail", effects=True)
    async def mail(ctx, _): ...

    @durable("subject")
    async def subject(ctx, _):
        await ctx.call(mail, None)
        await ctx.receive(go)

    harness = await kit(subject, mail)
    handle = await harness.start(subject, None)
    with pytest.raises(Refused, match="Abort it"):
        await handle.undo()
    await handle.signal(go, "go")
    await result(handle)
    with pytest.raises(Refused, match="mail:0"):
        await handle.undo()
    with pytest.raises(DefinitionError, match="ctx, input, result"):
        mail.undo(lambda ctx: None)
