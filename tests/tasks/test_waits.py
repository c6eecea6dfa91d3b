"""Waiting for other tasks."""

import pytest

from perdure import Completed, Refused, Runtime, task
from tests.support.harness_fixtures import until_status
from tests.tasks.helpers import (
    COMMON,
    UNKNOWN_ID,
    Gate,
    children,
    echo,
    ending,
    host,
    is_marked,
    let_worker_catch_up,
    order,
    outcome,
    owned_conversation,
    result,
    sleeper,
    status,
    waiter,
)


@pytest.fixture
async def worker(open_worker):
    return await open_worker(*COMMON)


@pytest.fixture(params=["one conversation", "separate conversations"])
async def place(request, worker):
    return await worker.conversation() if request.param == "one conversation" else worker


async def test_all_settled_resumes_when_all_have_ended_and_lists_them_in_order(worker, place):
    a, b, done = [await place.start(each, None) for each in (sleeper, sleeper, echo)]
    await result(done)
    handle = await place.start(waiter, {"on": [b.id, done.id, a.id, b.id]})
    await until_status(handle, "waiting")
    await a.signal(order, "fail")
    await outcome(a)
    await let_worker_catch_up(worker)
    assert await status(handle) == "waiting"
    await b.signal(order, "go")
    assert await result(handle) == [b.id, done.id, a.id]


async def test_any_resumes_when_one_has_ended_and_leaves_the_others(place):
    a, b = [await place.start(sleeper, None) for _ in range(2)]
    handle = await place.start(waiter, {"on": [a.id, b.id], "policy": "any"})
    await until_status(handle, "waiting")
    await b.signal(order, "go")
    assert await result(handle) == [b.id]
    again = await place.start(waiter, {"on": [a.id, b.id], "policy": "any"})
    assert await result(again) == [b.id]
    await a.signal(order, "go")
    assert await result(a) == "go"


@pytest.mark.parametrize("policy", ["all_settled", "any", "fail_fast"])
async def test_a_wait_on_nothing_resumes_at_once(worker, policy):
    assert await result(await worker.start(waiter, {"on": [], "policy": policy})) == []


async def test_the_loser_of_an_earlier_wait_does_not_end_a_later_one(launch, client):
    @task("subject")
    async def subject(rt):
        async with rt.commit() as tx:
            ids = [tx.create_task(each, None) for each in (echo, sleeper, sleeper)]
            tx.wait(ids[:2], policy="any", then=second(ids))

    @subject.phase
    async def second(rt, ids: list[str]):
        with pytest.raises(Refused, match="still live"):
            await rt.outcomes(ids)
        await rt.wait(ids[2:], then=third())
        gate.open()
        await gate.hold()

    @subject.phase
    async def third(rt):
        await rt.complete([each.result for each in await rt.outcomes(rt.wake.ended)])

    gate = Gate()
    handle = await launch(subject)
    await gate.reached()
    _, loser, awaited = await children(client, handle)
    await loser.signal(order, "loser")
    await outcome(loser)
    await awaited.signal(order, "awaited")
    assert await result(handle) == ["awaited"]


@task("test.absent")
async def absent(rt):
    """No worker lists it."""


def failing_fast(member):
    @task("subject")
    async def subject(rt):
        async with rt.commit() as tx:
            ids = [tx.create_task(each, None) for each in (echo, member, sleeper, sleeper)]
            tx.wait(ids[:3], policy="fail_fast", then=after())

    @subject.phase
    async def after(rt):
        await rt.complete([each.status for each in await rt.outcomes(rt.wake.ended)])

    return subject


@pytest.mark.parametrize("bad", ["failed", "faulted", "aborted", "orphaned"])
async def test_fail_fast_aborts_only_the_other_members(launch, client, bad):
    handle = await launch(failing_fast(absent if bad == "orphaned" else sleeper))
    ok, member, _, unlisted = await children(client, handle)
    await result(ok)
    if bad in ("failed", "faulted"):
        await member.signal(order, "fail" if bad == "failed" else "raise")
    else:
        await member.abort()
    info = await until_status(handle, "completing")
    assert info.outcome == Completed(result=["completed", bad, "aborted"])
    assert not info.abort_requested
    assert not await is_marked(unlisted)
    await unlisted.signal(order, "go")
    assert await ending(handle) == "completed"


def slow_to_undo(gate):
    @task("slow")
    async def slow(rt):
        await rt.sleep(3600, then=rt.state)

    @slow.on_abort
    async def undo(rt):
        await gate.hold()

    return slow


async def test_fail_fast_fires_for_a_completing_member_and_waits_for_its_end(launch, client):
    undoing, failing = Gate(), Gate()
    slow = slow_to_undo(undoing)

    @task("member")
    async def member(rt):
        await failing.hold()
        async with rt.commit() as tx:
            tx.create_task(slow, None)
            tx.fail("no")

    handle = await launch(failing_fast(member), member, slow)
    ok, bad, sibling, _ = await children(client, handle)
    await result(ok)
    failing.open()
    assert await ending(sibling) == "aborted"
    assert (await status(bad), await status(handle)) == ("completing", "waiting")
    undoing.open()
    info = await until_status(handle, "completing")
    assert info.outcome.result == ["completed", "failed", "aborted"]


async def test_a_mark_alone_does_not_fire_fail_fast(launch, client):
    undoing = Gate()
    slow = slow_to_undo(undoing)
    handle = await launch(failing_fast(slow), slow)
    _, member, sibling, _ = await children(client, handle)
    await member.abort()
    await undoing.reached()
    assert not await is_marked(sibling)
    undoing.open()
    assert await ending(sibling) == "aborted"


async def test_fail_fast_fires_for_a_member_that_ended_before_the_wait(launch, client):
    gate = Gate()

    @task("subject")
    async def subject(rt):
        async with rt.commit() as tx:
            ids = [tx.create_task(sleeper, None) for _ in range(2)]
        await gate.hold()
        await rt.wait(ids, policy="fail_fast", then=after())

    @subject.phase
    async def after(rt):
        await rt.complete([each.status for each in await rt.outcomes(rt.wake.ended)])

    handle = await launch(subject)
    early, _ = await children(client, handle)
    await early.signal(order, "fail")
    await outcome(early)
    gate.open()
    assert await result(handle) == ["failed", "aborted"]


async def test_fail_fast_on_a_task_that_is_no_child_is_refused(worker):
    other = await worker.start(sleeper, None)
    refusal = await result(await worker.start(waiter, {"on": [other.id], "policy": "fail_fast"}))
    assert other.id in refusal
    assert "all_settled" in refusal


async def test_a_wait_on_an_unknown_task_is_refused(worker):
    assert UNKNOWN_ID in await result(await worker.start(waiter, {"on": [UNKNOWN_ID]}))


@task("test.told_whom")
async def told_whom(rt):
    """Waits on the task whose id it is sent, and completes with any refusal."""
    await rt.sleep(signals=[order.key()], then=wait_as_told())


@told_whom.phase
async def wait_as_told(rt):
    if rt.wake.reason == "tasks":
        await rt.complete("resumed")
        return
    try:
        await rt.wait([(await rt.signal_value(order)).value], then=wait_as_told())
    except Refused as refusal:
        await rt.complete(str(refusal))


@pytest.mark.parametrize("length", [1, 2, 3])
async def test_a_ring_of_waits_is_refused_and_named(open_worker, place, length):
    await open_worker(told_whom)
    ring = [await place.start(told_whom, None)]
    for _ in range(length - 1):
        ring.append(await place.start(waiter, {"on": [ring[-1].id]}))
        await until_status(ring[-1], "waiting")
    await ring[0].signal(order, ring[-1].id)
    refusal = await result(ring[0])
    assert "ring" in refusal
    assert all(handle.id in refusal for handle in ring)


@pytest.mark.slow
async def test_of_two_tasks_that_wait_on_each_other_at_once_one_is_refused(open_worker, client):
    await open_worker(told_whom)
    await open_worker(told_whom)
    for _ in range(20):
        a, b = [await client.start(told_whom, None) for _ in range(2)]
        async with (await client.conversation()).commit() as tx:
            await tx.signal(a.id, order, b.id)
            await tx.signal(b.id, order, a.id)
        assert [await result(a), await result(b)].count("resumed") == 1


async def test_a_wait_on_an_owner_is_refused(launch, client):
    @task("subject")
    async def subject(rt):
        async with rt.commit() as tx:
            tx.create_task(waiter, {"on": [rt.task_id]})
            tx.complete(None)

    handle = await launch(subject)
    (child,) = await children(client, handle)
    assert handle.id in await result(child)


async def test_only_a_background_task_may_wait_on_its_conversations_owner(worker):
    owner = await worker.start(host, "later")
    conversation = await owned_conversation(worker, owner)
    assert "ring" in await result(await conversation.start(waiter, {"on": [owner.id]}))
    background = await conversation.start(waiter, {"on": [owner.id]}, background=True)
    await until_status(background, "waiting")
    await owner.signal(order, "go")
    assert await result(background) == [owner.id]


async def test_outcomes_come_back_as_the_members_result_type(launch):
    @task("pair")
    async def pair(rt: Runtime[None, tuple[int, int]]):
        await rt.complete((1, 2))

    @task("subject")
    async def subject(rt):
        assert rt.wake is None
        async with rt.commit() as tx:
            tx.wait([tx.create_task(pair, None)], then=after())

    @subject.phase
    async def after(rt):
        await rt.complete(repr((await rt.outcomes(rt.wake.ended))[0].result))

    assert await result(await launch(subject, pair)) == "(1, 2)"
