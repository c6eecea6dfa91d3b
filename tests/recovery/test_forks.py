"""A fork runs exactly what has changed, and an eval does that for many runs with no effects."""

from decimal import Decimal

import pytest

from perdure import Doc, NotFound, Refused, Runtime, TaskId, durable, task, transaction
from tests.functions.helpers import DAY, go, until_receiving
from tests.tasks.helpers import ending, outcome, result


async def ran_in(fork):
    return [call.identity for call in (await fork.inspect()).calls if not call.reused]


@pytest.fixture
def ticket(world):
    @durable("research")
    async def research(ctx, question):
        return f"{await ctx.call(world.act, 'policy')} on {await ctx.call(world.act, question)}"

    @durable("ticket")
    async def ticket(ctx, input):
        notes = await ctx.call(research, input["question"])
        return await ctx.call(world.act, f"{notes}, {input['tone']}")

    ticket.requires = [research]
    return ticket


@pytest.mark.parametrize("before", [None, "act:0"])
async def test_a_call_runs_again_if_its_input_differs_and_only_then(kit, ticket, before):
    source = await (await kit(ticket)).start(ticket, {"question": "refunds", "tone": "dry"})
    await result(source)
    fork = await source.fork(before=before, input={"question": "refunds", "tone": "kind"})
    assert (await result(fork), await ran_in(fork)) == ("policy on refunds, kind", ["act:0"])
    fork = await source.fork(before=before, input={"question": "address", "tone": "dry"})
    assert await result(fork) == "policy on address, dry"
    assert await ran_in(fork) == ["research:0", "research:0/act:1", "act:0"]


@pytest.mark.parametrize("how", ["call", "step"])
async def test_a_poll_never_hands_a_stale_call_its_old_result(open_worker, world, how):
    @durable("subject")
    async def subject(ctx, n):
        return await (ctx.call(world.act, n) if how == "call" else ctx.step(abs, n))

    worker = await open_worker(subject, world.act, poll=0.001)
    await result(source := await worker.start(subject, 0))
    assert [await result(await source.fork(input=n)) for n in range(1, 6)] == [1, 2, 3, 4, 5]


async def test_edited_results_are_marked_and_what_depends_on_them_runs(kit, ticket):
    source = await (await kit(ticket)).start(ticket, {"question": "refunds", "tone": "dry"})
    await result(source)
    fork = await source.fork(results={"research:0/act:0": "law"})
    assert (await result(fork), await ran_in(fork)) == (
        "law on refunds, dry",
        ["research:0", "act:0"],
    )
    assert [c.identity for c in (await fork.inspect()).calls if c.edited] == ["research:0/act:0"]
    with pytest.raises(NotFound, match="research:0"):
        await source.fork(results={"research": "x"})


async def test_phases_run_from_their_top_among_the_children_that_are_the_same(kit, world):
    @task("subject")
    async def subject(rt):
        async with rt.commit() as tx:
            tx.wait([tx.create_task(world.act, rt.input)], then=rest())

    @subject.phase
    async def rest(rt):
        async with rt.commit() as tx:
            tx.wait([tx.create_task(world.act, "same")], then=end())

    @subject.phase
    async def end(rt):
        await rt.complete([child.outcome.result for child in await rt.children()])

    await result(source := await (await kit(subject)).start(subject, "old"))
    fork = await source.fork(input="new")
    assert (await result(fork), world.effects) == (["new", "same"], ["old", "same", "new"])


async def test_a_fork_reruns_the_culprit_and_neither_undoes_nor_reuses_anothers_charge(kit, bank):
    @durable("checkout")
    async def checkout(ctx, input):
        await ctx.call(bank.charge, input["card"])
        return 1 / input["parcels"]

    harness = await kit(checkout, bank.charge)
    await result(good := await harness.start(checkout, {"card": "a", "parcels": 1}))
    assert await ending(await good.fork(input={"card": "a", "parcels": 0})) == "faulted"
    other_card = await outcome(await good.fork(input={"card": "b", "parcels": 1}))
    assert "charge:0 is stale" in other_card.message
    assert (bank.charged, bank.refunded) == (["a"], [])
    await outcome(bad := await harness.start(checkout, {"card": "c", "parcels": 0}))
    with pytest.raises(Refused, match="charge:0"):
        await bad.fork(input={"card": "c", "parcels": 1})
    await result(await bad.fork(input={"card": "c", "parcels": 1}, repeat_effects=True))
    assert bank.kept == ["a", "c"]


@pytest.mark.parametrize("sent", ["at once", "when it waits"])
async def test_an_old_approval_never_covers_a_new_amount(kit, world, sent):
    @durable("payout")
    async def payout(ctx, input):
        amount = await ctx.call(world.act, input["amount"])
        await ctx.delay(DAY)
        return [amount, await ctx.receive(go), await ctx.call(world.act, input["note"])]

    harness = await kit(payout)
    source = await harness.start(payout, {"amount": 5, "note": "a"})
    await source.signal(go, "yes")
    await harness.advance(DAY + 1)
    assert await result(await source.fork(input={"amount": 5, "note": "b"})) == [5, "yes", "b"]
    fork = await source.fork(input={"amount": 500, "note": "a"})
    if sent == "when it waits":
        await harness.advance(DAY + 1)
        await until_receiving(fork)
    assert await fork.signal(go, "no") == "delivered"
    await harness.advance(DAY + 1)
    assert await result(fork) == [500, "no", "a"]


def invoicing(cart):
    @transaction("add")
    async def add(tx, cents):
        (items := await tx.doc(cart)).append(cents)
        return sum(items)

    @durable("invoice")
    async def invoice(ctx, first):
        await ctx.call(add, first)
        return await ctx.call(add, 50)

    return invoice, add


async def test_a_fork_has_its_documents_as_they_were_or_is_refused(kit):
    invoice, add = invoicing(Doc("cart", list[int], initial=list))
    await result(source := await (await kit(invoice, add)).start(invoice, 900))
    assert await result(await source.fork()) == 950
    with pytest.raises(Refused, match="Document cart"):
        await source.fork(before="add:1")


async def test_a_document_that_was_made_rewindable_forks_and_a_stale_writer_faults(kit):
    old = Doc("cart", list[int], initial=list)
    new = Doc(
        "cart", list[int], initial=list, history="rewindable", version=2, migrate=lambda d, _: d
    )
    harness = await kit(*invoicing(new))
    chat = await harness.conversation()
    for cents in (1, 2):
        async with chat.commit() as tx:
            (await tx.doc(old)).append(cents)
    await result(source := await chat.start("invoice", 900))
    assert await result(await source.fork(before="add:1")) == 953
    assert "It wrote to" in (await outcome(await source.fork(before="add:1", input=7))).message


async def test_a_fork_may_make_another_call_at_its_cut_and_keeps_text_that_holds_an_id(kit, world):
    @task("subject")
    async def subject(rt: Runtime[bool, str]):
        async with rt.commit() as tx:
            id = tx.create_task(world.act, "first")
            tx.wait([id], then=rest(id, f"see {id}"))

    @subject.phase
    async def rest(rt: Runtime[bool, str], id: TaskId[str], text: str):
        await rt.outcomes([id])
        await (rt.call(world.later, ["new", 0]) if rt.input else rt.call(world.act, "old"))
        await rt.complete(text)

    source = await (await kit(subject)).start(subject, False)
    text = await result(source)
    assert await result(await source.fork(before="act:1", input=True, on_stale="fault")) == text
    assert world.effects == ["first", "old", "new"]


@pytest.fixture
def support(world):
    @durable("judge")
    async def judge(ctx, input):
        ctx.record_usage("model", cost=Decimal("0.01"))
        return input["cents"] * (2 if input["generous"] and input["cents"] == 7 else 1)

    @durable("refund", effects=True)
    async def refund(ctx, cents):
        world.effects.append(cents)

    @durable("support")
    async def support(ctx, input):
        cents = await ctx.call(judge, input)
        await ctx.delay(DAY)
        await ctx.receive(go)
        await ctx.call(refund, cents)

    support.requires = [judge, refund]
    return support


async def stored_runs(harness, support, count):
    for cents in range(count):
        handle = await harness.start(support, {"cents": cents, "generous": False})
        await handle.signal(go, "approved")
    await harness.advance(DAY + 1)


@pytest.mark.slow
async def test_an_eval_catches_the_one_larger_refund_and_pays_none(perdure_harness, support, world):
    async with perdure_harness(tasks=[support]) as harness:
        await stored_runs(harness, support, 50)
        found = await harness.evaluate(
            harness.tasks(name="support"), input=lambda old: old | {"generous": True}
        )
        (caught,) = [trial for trial in found.trials if trial.changed]
        assert (await (await harness.task(caught.source_id)).info()).input["cents"] == 7
    assert (caught.new_effects, sorted(world.effects)) == (["refund:0"], list(range(50)))
    assert (found.calls_run, found.spent) == (50, Decimal("0.50"))
    assert found.failures() == ["1 of 50 runs would have had new outside effects."]


async def test_an_eval_fails_if_nothing_ran_or_a_gate_is_missed(perdure_harness, support, world):
    async with perdure_harness(tasks=[support]) as harness:
        await stored_runs(harness, support, 3)
        runs = [info async for info in harness.tasks(name="support")]
        assert "No call ran" in (await harness.evaluate(runs)).failures()[0]
        scored = await harness.evaluate(runs, before="judge", score=lambda source, fork: 0.5)
        limited = await harness.evaluate(runs, before="judge", spending_limit=0.01, concurrency=1)
    assert (scored.failures(min_score=0.5), len(scored.failures(min_score=0.6))) == ([], 1)
    assert (len(limited.trials), limited.hit_limit, len(world.effects)) == (1, True, 3)


async def test_another_input_to_an_effect_is_a_change_in_runs_and_in_conversations(kit):
    @durable("refund", effects=True)
    async def refund(ctx, cents):
        return "ok"

    @task("clerk")
    async def clerk(rt):
        await rt.complete(await rt.call(refund, rt.input[0]))

    harness = await kit(clerk, refund)
    chats = [await harness.conversation(responder=clerk) for _ in range(3)]
    runs = [
        (await (await c.submit(n)).wait()).run_id for c, n in zip(chats, (9, 9, 900), strict=True)
    ]
    for ids in (runs, [chat.id for chat in chats]):
        assert [(await harness.compare(ids[0], id)).changed for id in ids[1:]] == [False, True]


async def test_a_forks_changed_document_replaces_the_read_that_it_would_inherit(kit, world):
    voice = Doc("voice", dict[str, str], initial=dict)

    @durable("subject")
    async def subject(ctx, _):
        return await ctx.call(world.act, await ctx.read(voice))

    await result(source := await (await kit(subject)).start(subject, None))
    assert await result(await source.fork(documents={voice: {"tone": "kind"}})) == {"tone": "kind"}
