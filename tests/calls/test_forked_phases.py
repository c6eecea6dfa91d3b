"""Forks of tasks that are written as phases."""

import pytest
from attrs import evolve

from perdure import Refused, Runtime, TaskId, durable, task
from tests.calls.helpers import ended, reuse, spy
from tests.tasks.helpers import echo, kinds, result

CARDS = ["a", "b", "c", "d"]


@pytest.fixture
def charges():
    return []


@pytest.fixture
async def source(launch, charges):
    bank, print_receipt = spy("bank", charges), spy("receipt", [])

    @task("payment")
    async def payment(rt: Runtime[str, str]):
        await rt.complete(await rt.call(bank, rt.input))

    @payment.on_abort
    async def refund(rt): ...

    @task("checkout")
    async def checkout(rt):
        async with rt.commit() as tx:
            tx.append("ordered", None)
            ids = [tx.create_task(payment, card) for card in rt.input]
            tx.wait(ids, policy="fail_fast", then=decide(ids))

    @checkout.phase
    async def decide(rt, ids: list[TaskId[str]]):
        assert list(rt.wake.ended) == ids
        paid = [each.result for each in await rt.outcomes(ids)]
        await rt.complete({"paid": await rt.call(print_receipt, paid), "ids": ids})

    return await ended(await launch(checkout, payment, bank, print_receipt, input=CARDS))


async def payment_ids(handle):
    return [call.task_id for call in (await handle.inspect()).calls if call.effects]


async def test_a_fork_before_one_payment_repeats_that_charge_alone(source, client, charges):
    untyped = await client.task(source.id)
    with pytest.raises(Refused, match=r"of: payment:2\. .*repeat_effects"):
        await untyped.fork(before="payment:2")
    fork = await untyped.fork(before="payment:2", input=list("abxd"), repeat_effects=True)
    assert await result(fork) == {"paid": list("abxd"), "ids": await payment_ids(fork)}
    assert charges[4:] == ["x"]
    assert [(await reuse(fork))[f"payment:{n}"] == "reused" for n in range(4)] == [1, 1, 0, 1]
    assert await kinds(client, fork) == ["ordered"]


async def test_a_bare_name_repeats_every_payment_of_the_commit(source, charges):
    with pytest.raises(Refused, match="payment:0, payment:1, payment:2, payment:3"):
        await source.fork(before="payment")
    await result(await source.fork(before="payment", repeat_effects=True))
    assert sorted(charges[4:]) == CARDS


async def test_a_fork_restarts_a_later_phase_with_new_ids_in_its_checkpoint(
    source, client, charges
):
    run = source
    for _ in range(2):
        old_ids, run = await payment_ids(run), await run.fork(before="receipt")
        assert await result(run) == {"paid": CARDS, "ids": await payment_ids(run)}
        assert not set(old_ids) & set(await payment_ids(run))
    assert len(charges) == 4
    assert await kinds(client, run) == ["ordered"]
    earlier = await run.fork(before="payment:0", input=list("xbcd"), repeat_effects=True)
    assert (await result(earlier))["paid"] == list("xbcd")


async def test_a_cut_inside_a_payment_does_not_repeat_the_write_that_made_it(source, client):
    fork = await source.fork(before="payment:2/bank:0", input=list("abxd"), repeat_effects=True)
    assert (await result(fork))["paid"] == list("abxd")
    assert await kinds(client, fork) == ["ordered"]


async def test_a_cut_in_a_childs_later_phase_skips_its_earlier_ones(launch, client):
    ran = []
    step = spy("step", ran)

    @task("child")
    async def child(rt):
        await rt.call(step, "early")
        async with rt.commit() as tx:
            tx.append("passed", None)
            tx.sleep(0, then=later("kept"))

    @child.phase
    async def later(rt, word: str):
        await rt.complete([word, rt.wake.reason, await rt.call(step, rt.input)])

    @durable("subject")
    async def subject(ctx, input):
        return await ctx.call(child, input)

    source = await ended(await launch(subject, child, step, input="old"))
    fork = await source.fork(before="child:0/step:1", input="new")
    assert await result(fork) == ["kept", "time", "new"]
    assert ran == ["early", "old", "new"]
    assert await kinds(client, fork) == ["passed"]


@pytest.mark.parametrize("new_input", [{}, {"input": "new"}], ids=["same input", "new input"])
async def test_a_fork_migrates_the_checkpoint_of_an_older_version(
    harness_on_schema, open_worker, new_input
):
    def define(version):
        @task("price", version=version)
        async def price(rt):
            await rt.checkpoint(quote(5))

        @price.phase
        async def quote(rt, amount: int):
            await rt.complete(await rt.call(echo, amount))

        return price

    old, new = define(1), define(2)

    @new.migrate
    def to_cents(stored):
        return evolve(stored, args={"amount": stored.args["amount"] * 100})

    async with harness_on_schema(old, echo) as worker:
        await worker.resume()
        source = await ended(await worker.start(old, "old"))
    source = await (await open_worker(new, echo)).task(source.id)
    assert await result(await source.fork(before="test.echo", **new_input)) == 500
