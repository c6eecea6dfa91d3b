"""A run that ended badly goes on under its own id, and pays for nothing twice."""

import asyncio

import pytest

from perdure import Doc, Fail, Refused, Retry, TaskError, durable, task
from tests.functions.helpers import DAY, go
from tests.tasks.helpers import ending, outcome, result


@pytest.fixture
def flaky(world):
    broken, ids = {"ship"}, []

    @durable("flaky")
    async def flaky(ctx, what):
        ids.append(ctx.task_id)
        if what in broken:
            raise ValueError("broken")
        return await ctx.call(world.act, what)

    flaky.broken, flaky.ids = broken, ids
    return flaky


async def test_completed_calls_stand_and_the_culprit_keeps_its_id(kit, world, flaky):
    @durable("inner")
    async def inner(ctx, _):
        await ctx.call(world.act, "pack")
        return await ctx.call(flaky, "ship")

    @durable("checkout")
    async def checkout(ctx, _):
        await ctx.call(world.act, "reserve")
        await ctx.receive(go)
        return await ctx.call(inner, None)

    harness = await kit(checkout, inner, flaky)
    handle = await harness.start(checkout, None, request_id="order")
    await handle.signal(go, "go")
    assert await ending(handle) == "faulted"
    child = await harness.task((await handle.inspect()).calls[1].task_id)
    with pytest.raises(Refused, match=handle.id):
        await child.retry()
    await handle.retry()
    assert await ending(handle) == "faulted"
    flaky.broken.clear()
    await (await harness.task(request_id="order")).retry()
    assert (await result(handle), world.effects) == ("ship", ["reserve", "pack", "ship"])
    assert len(set(flaky.ids)) == 1
    endings = [
        event.detail["status"] for event in await handle.history() if event.type == "outcome"
    ]
    assert endings == ["faulted", "faulted", "completed"]
    with pytest.raises(Refused, match="ended completed"):
        await handle.retry()


@pytest.mark.parametrize("nested", [False, True])
async def test_what_was_undone_runs_again_under_a_new_id(kit, world, bank, flaky, nested):
    @durable("pay")
    async def pay(ctx, cards):
        await ctx.call(world.act, "screen")
        await ctx.map(bank.charge, cards)

    @durable("checkout")
    async def checkout(ctx, cards):
        await (ctx.call(pay, cards) if nested else ctx.map(bank.charge, cards))
        await ctx.call(world.act, "mail")
        return await ctx.call(flaky, "ship")

    handle = await (await kit(checkout, pay, bank.charge, flaky)).start(checkout, ["a", "b"])
    for fixed in (set(), {"ship"}):
        assert (await ending(handle), bank.kept) == ("faulted", [])
        flaky.broken -= fixed
        await handle.retry()
    assert (await result(handle), bank.kept, len(bank.charged)) == ("ship", ["a", "b"], 6)
    assert world.effects == ["screen"] * nested + ["mail", "ship"]
    await handle.undo()
    await result(handle)
    assert bank.kept == []


async def test_a_tasks_own_retry_charges_anew_what_its_failed_attempt_refunded(kit, bank):
    @durable("pay")
    async def pay(ctx, _):
        await ctx.map(bank.charge, ["a", "bug"], concurrency=1)

    @durable("checkout", retry=Retry(2, delay=60))
    async def checkout(ctx, _):
        await ctx.call(pay, None)

    bank.broken = {"bug"}
    harness = await kit(checkout, pay, bank.charge)
    handle = await harness.start(checkout, None)
    await harness.run_until_idle()
    bank.broken = set()
    await harness.advance(120)
    assert (await ending(handle), bank.kept, len(bank.charged)) == ("completed", ["a", "bug"], 4)


async def test_a_later_call_whose_input_differs_runs_again_unless_it_has_effects(kit, world, flaky):
    @durable("book")
    async def book(ctx, _):
        return ctx.task_id

    @book.undo
    async def cancel(ctx, input, result): ...

    @durable("mail", effects=True)
    async def mail(ctx, booking):
        world.effects.append(booking)

    @durable("trip")
    async def trip(ctx, _):
        await ctx.call(mail, await ctx.call(book, None))
        await ctx.call(flaky, "ship")

    handle = await (await kit(trip, book, mail, flaky)).start(trip, None)
    await outcome(handle)
    flaky.broken.clear()
    await handle.retry()
    assert "mail:0 another input" in (await outcome(handle)).message
    await handle.retry(repeat_effects=True)
    await result(handle)
    assert len(set(world.effects)) == 3


async def test_items_that_were_aborted_beside_the_culprit_run_again(kit, world, flaky):
    @durable("checkout")
    async def checkout(ctx, _):
        async with asyncio.TaskGroup() as group:
            group.create_task(ctx.call(world.later, ["mail", DAY]))
            group.create_task(ctx.call(flaky, "ship"))

    harness = await kit(checkout, flaky)
    await outcome(handle := await harness.start(checkout, None))
    flaky.broken.clear()
    await handle.retry()
    await harness.advance(DAY + 1)
    assert (await ending(handle), world.effects) == ("completed", ["ship", "mail"])


async def test_clean_up_calls_are_in_the_way_until_they_are_discarded(kit, world, flaky):
    @durable("checkout")
    async def checkout(ctx, _):
        try:
            await ctx.call(flaky, "ship")
        except TaskError:
            await ctx.call(world.act, "apologise")
            raise
        return await ctx.call(world.act, "thank")

    await outcome(handle := await (await kit(checkout, flaky)).start(checkout, None))
    flaky.broken.clear()
    with pytest.raises(Refused, match=r"handling its error: act:0\..*discard_cleanup"):
        await handle.retry()
    await handle.retry(discard_cleanup=True)
    assert (await result(handle), world.effects) == ("thank", ["apologise", "ship", "thank"])


async def test_an_interrupted_unsafe_call_is_in_the_way_until_effects_may_repeat(
    deploy, client, world
):
    @durable("wire", replay="unsafe")
    async def wire(ctx, _):
        await world.gates["wire"].hold()

    @durable("payout")
    async def payout(ctx, _):
        await ctx.call(wire, None)

    await deploy(payout, wire)
    handle = await client.start(payout, None)
    await world.gates["wire"].reached()
    await deploy(payout, wire)
    assert await ending(handle) == "failed"
    with pytest.raises(Refused, match=r"wire:0\..*repeat_effects"):
        await handle.retry()
    world.gates["wire"].open()
    await handle.retry(repeat_effects=True)
    assert await ending(handle) == "completed"


@pytest.mark.parametrize("form", ["asyncio", "receive"])
async def test_a_timeout_that_ended_it_starts_afresh(kit, form):
    @durable("checkout")
    async def checkout(ctx, _):
        async with asyncio.timeout(DAY if form == "asyncio" else None):
            return await ctx.receive(go, timeout=DAY if form == "receive" else None)

    harness = await kit(checkout)
    handle = await harness.start(checkout, None)
    await harness.advance(DAY + 1)
    assert (await outcome(handle)).error_type == "TimeoutError"
    await handle.retry()
    await harness.advance(DAY - 100)
    assert await handle.signal(go, "in time") == "delivered"
    assert await result(handle) == "in time"


async def test_a_phase_waits_again_for_its_children_and_has_its_documents_back(kit, bank, flaky):
    notes = Doc("notes", list[str], initial=list, scope="task")

    @task("checkout")
    async def checkout(rt):
        async with rt.commit() as tx:
            (await tx.doc(notes)).append("begun")
            ids = [tx.create_task(bank.charge, "a"), tx.create_task(flaky, "ship")]
            tx.wait(ids, then=decide(ids))

    @checkout.phase
    async def decide(rt, ids: list[str]):
        if any(each.status != "completed" for each in await rt.outcomes(ids)):
            raise Fail("no")
        await rt.complete([await rt.read(notes), ids[0] in bank.refunds])

    await outcome(handle := await (await kit(checkout, bank.charge, flaky)).start(checkout, None))
    flaky.broken.clear()
    await handle.retry()
    assert (await result(handle), bank.kept) == ([["begun"], False], ["a"])


async def test_a_conversations_run_is_pointed_to_proceed(kit):
    @task("responder")
    async def responder(rt):
        raise ValueError

    harness = await kit(responder)
    info = await (await (await harness.conversation(responder=responder)).submit(1)).wait()
    with pytest.raises(Refused, match=r"proceed\(\)"):
        await (await harness.task(info.run_id)).retry()


async def test_errors_that_a_map_returned_and_the_code_raised_run_again(kit, world, flaky):
    @durable("subject")
    async def subject(ctx, _):
        results = await ctx.map(flaky, ["pack", "ship", "bill"], return_exceptions=True)
        if errors := [each for each in results if isinstance(each, TaskError)]:
            raise errors[0]
        return results

    flaky.broken.add("bill")
    handle = await (await kit(subject, flaky)).start(subject, None)
    assert await ending(handle) == "faulted"
    flaky.broken.clear()
    await handle.retry()
    assert await result(handle) == ["pack", "ship", "bill"]
    assert sorted(world.effects) == ["bill", "pack", "ship"]


async def test_a_step_that_captured_an_undone_result_runs_again(kit, flaky):
    @durable("charge")
    async def charge(ctx, _):
        return ctx.task_id

    charge.undo(lambda ctx, input, receipt: None)

    @durable("subject")
    async def subject(ctx, _):
        receipt = await ctx.call(charge, None)
        invoice = await ctx.step(lambda: receipt)
        await ctx.call(flaky, "ship")
        return invoice == receipt

    handle = await (await kit(subject, charge, flaky)).start(subject, None)
    assert await ending(handle) == "faulted"
    flaky.broken.clear()
    await handle.retry()
    assert await result(handle) is True


async def test_a_retried_run_compares_as_one_that_never_broke(kit, bank, flaky):
    @durable("subject")
    async def subject(ctx, _):
        await ctx.call(bank.charge, "visa")
        await ctx.call(flaky, "ship")

    harness = await kit(subject, bank.charge, flaky)
    retried = await harness.start(subject, None)
    assert await ending(retried) == "faulted"
    flaky.broken.clear()
    await retried.retry()
    await result(retried)
    await result(fork := await retried.fork())
    assert not (await harness.compare(retried.id, fork.id)).changed
