"""Labels, request ids and filters; and signals of the wrong type."""

from datetime import timedelta

import pytest
from attrs import frozen

from perdure import InvalidValue, NotFound, RequestConflict, Signal, durable, task
from tests.functions.helpers import DAY, until_receiving
from tests.tasks.helpers import outcome, result


async def found(harness, **filters):
    return [info.input async for info in harness.tasks(**filters)]


async def test_children_runs_and_forks_inherit_labels(kit):
    @durable("leaf")
    async def leaf(ctx, _):
        return dict(ctx.labels)

    @task("clerk")
    async def clerk(rt):
        await rt.complete(await rt.call(leaf, "leaf"))

    harness = await kit(clerk, leaf)
    chat = await harness.conversation(responder=clerk, labels={"tenant": "acme", "plan": "free"})
    info = await (await chat.submit("hi", labels={"plan": "gold"})).wait()
    assert info.answer.data == {"tenant": "acme", "plan": "gold"}
    fork = await (await harness.task(info.run_id)).fork(before="leaf")
    assert await result(fork) == (await fork.info()).labels == info.answer.data
    assert (
        await found(harness, labels={"plan": "gold", "tenant": "acme"}, name="leaf") == ["leaf"] * 2
    )
    assert await found(harness, labels={"plan": "free"}) == []
    for bad in ({"tenant": 5}, {"a=b": "c"}, ["tenant"], {"perdure.eval": "x"}):
        with pytest.raises(InvalidValue):
            await harness.start(leaf, None, labels=bad)


async def test_filters_go_by_outcome_blockage_and_the_time_of_the_end(kit, world):
    harness = await kit()
    await harness.start(world.later, ["long", 2 * DAY])
    await outcome(await harness.start(world.act, "break"))
    await harness.start("unknown", "blocked")
    await harness.advance(DAY)
    yesterday = await harness.now()
    await result(await harness.start(world.act, "new"))
    await harness.advance(DAY + 1)
    assert await found(harness, outcome="faulted") == ["break"]
    assert await found(harness, blocked=True) == ["blocked"]
    recent = {"since": yesterday, "top_level": True}
    assert await found(harness, **recent) == [["long", 2 * DAY], "new"]
    assert await found(harness, **recent, newest_first=True) == ["new", ["long", 2 * DAY]]
    assert await found(harness, until=yesterday - timedelta(hours=1)) == ["break", "blocked"]
    with pytest.raises(InvalidValue, match="time zone"):
        await found(harness, since=yesterday.replace(tzinfo=None))


async def test_request_ids_are_looked_up_and_are_strict(kit, world):
    harness = await kit()
    chat = await harness.conversation(responder="clerk", request_id="chat")
    assert (await harness.conversation(request_id="chat")).id == chat.id
    handle = await harness.start(world.act, "a", request_id="order")
    submission = await chat.submit("hi", request_id="message")
    assert (await (await harness.task(request_id="order")).info()).request_id == "order"
    assert (await chat.submission(request_id="message")).id == submission.id
    for look_up in (harness.task, chat.submission, chat.task):
        with pytest.raises(NotFound):
            await look_up(request_id="other")
    with pytest.raises(RequestConflict):
        await harness.start(world.act, "b", request_id="order")
    assert (
        await harness.start(world.act, "b", request_id="order", on_mismatch="return")
    ).id == handle.id


async def test_opening_by_name_leaves_a_responder_as_it_is(client):
    chat = await client.conversation("desk", responder="triage")
    await client.conversation(id=chat.id, responder="billing")
    await (await client.conversation("desk", responder="triage")).submit(1)
    assert [info.name async for info in client.tasks()] == ["billing"]


@frozen
class Verdict:
    approved: bool


@pytest.mark.parametrize("form", ["receive", "queue", "sleep"])
async def test_a_signal_of_the_wrong_type_is_refused_or_dropped(deploy, client, form):
    verdict = Signal(f"verdict by {form}", Verdict, many=form == "queue")
    untyped = Signal(verdict.name, object, many=verdict.many)

    @task("subject")
    async def subject(rt):
        if form == "sleep":
            await rt.sleep(signals=[verdict.key()], then=woke())
        else:
            await rt.complete((await rt.receive(verdict)).approved)

    @subject.phase
    async def woke(rt):
        await rt.complete((await rt.signal_value(verdict)).value.approved)

    handle = await client.start(subject, None)
    assert await handle.signal(untyped, "too early to tell") == "delivered"
    await deploy(subject)
    await until_receiving(handle)
    for wrong in ("yes", {"approved": "yes"}, {}):
        with pytest.raises(InvalidValue, match="does not fit signal"):
            await handle.signal(untyped, wrong)
    assert await handle.signal(untyped, {"approved": True}) == "delivered"
    assert await result(handle) is True
    assert [event.type for event in await handle.history()].count("dropped") == 1
