"""Marks, and the handlers that undo an aborted task's work."""

import asyncio
from contextlib import suppress

import pytest

from perdure import Completed, Failed, Refused, Retry, task
from tests.support.harness_fixtures import until, until_status
from tests.tasks.helpers import (
    COMMON,
    Gate,
    add_last_phase,
    children,
    echo,
    ending,
    is_marked,
    kinds,
    let_worker_catch_up,
    listed,
    outcome,
    owned_conversation,
    result,
    sleeper,
    status,
    waiter,
)


def undone_by(handler, name="subject", **options):
    @task(name, **options)
    async def subject(rt):
        await rt.sleep(3600, then=asleep(7))

    @subject.phase
    async def asleep(rt, n: int):
        raise AssertionError

    subject.on_abort(handler)
    return subject


async def aborted_asleep(handle):
    await until_status(handle, "sleeping")
    await handle.abort()
    return handle


async def test_abort_does_not_wait_and_says_marked_until_the_task_is_terminal(client, open_worker):
    handle = await client.start(echo, None)
    assert [await handle.abort(), await handle.abort()] == ["marked", "marked"]
    assert (await status(handle), await is_marked(handle)) == ("pending", True)
    await open_worker(echo)
    assert await ending(handle) == "aborted"
    assert await handle.abort() == "terminal"


async def test_a_mark_from_elsewhere_cancels_the_phase_and_the_handler_waits_for_it(
    launch, client, open_worker
):
    running, cleaning, seen = Gate(), Gate(), []

    @task("subject")
    async def subject(rt):
        with suppress(asyncio.CancelledError):
            await running.hold()
        await cleaning.hold()
        with pytest.raises(Refused, match="aborted"):
            async with rt.commit() as tx:
                tx.create_task(echo, "too late")
        seen.append("phase")
        raise ValueError

    @subject.on_abort
    async def undo(rt):
        seen.append("handler")

    handle = await launch(subject)
    await running.reached()
    await open_worker(subject, echo)
    await (await client.task(handle.id)).abort()
    await cleaning.reached()
    await let_worker_catch_up(client)
    cleaning.open()
    assert await ending(handle) == "aborted"
    assert seen == ["phase", "handler"]
    assert len(await listed(client, name=echo.name)) == 1


@pytest.mark.parametrize("phases_since", [0, 1])
async def test_the_handler_does_not_meet_a_phase_that_runs_on_after_its_sleep(launch, phases_since):
    lingering, seen = Gate(), []

    @task("subject")
    async def subject(rt):
        await rt.sleep(0 if phases_since else 3600, then=second())
        try:
            await lingering.hold()
        finally:
            seen.append("phase")

    @subject.phase
    async def second(rt):
        await rt.sleep(3600, then=second())

    @subject.on_abort
    async def undo(rt):
        await rt.complete(list(seen))

    handle = await launch(subject)
    await lingering.reached()

    async def is_in_its_last_sleep():
        return [event.type for event in await handle.history()].count("sleep") > phases_since

    await until(is_in_its_last_sleep)
    await aborted_asleep(handle)
    assert await result(handle) == ["phase"]


async def test_three_levels_unwind_children_first_and_branches_together(launch, client):
    gates = {name: Gate() for name in ("p", "k", "g", "ct")}
    phases_run = []

    async def undo(rt):
        await gates[rt.input].hold()

    leaf = undone_by(undo, "leaf")

    @task("owner")
    async def owner(rt):
        async with rt.commit() as tx:
            if rt.input == "p":
                x = tx.create_conversation()
                tx.append("owned", x)
                tx.create_task(leaf, "ct", conversation=x)
                tx.create_task(leaf, "bg", conversation=x, background=True)
            child = tx.create_task(owner, "k") if rt.input == "p" else tx.create_task(leaf, "g")
            tx.wait([child], then=last)

    @task("added")
    async def added(rt):
        phases_run.append(rt.input)
        await rt.complete(None)

    last = add_last_phase(owner)
    owner.on_abort(undo)
    p = await launch(owner, leaf, added, input="p")
    (k,) = await children(client, p)
    (g,) = await children(client, k)
    x = await owned_conversation(client, p)
    ct, bg = [await client.task(info.id) for info in await listed(client, conversation=x.id)]

    await p.abort()
    assert [await is_marked(each) for each in (p, k, g, ct, bg)] == [True] * 4 + [False]
    await asyncio.gather(gates["g"].reached(), gates["ct"].reached())
    assert await ending(await x.start(added, "meanwhile")) == "aborted"
    assert (await status(k), await status(p)) == ("waiting", "waiting")
    gates["g"].open()
    await gates["k"].reached()
    assert await status(g) == "terminal"
    gates["k"].open()
    await ending(k)
    await let_worker_catch_up(client)
    assert await status(p) == "waiting"
    gates["ct"].open()
    await gates["p"].reached()
    gates["p"].open()
    assert [await ending(each) for each in (p, k, g, ct)] == ["aborted"] * 4
    assert not await is_marked(bg)
    await result(await x.start(added, "afterwards"))
    assert phases_run == ["afterwards"]


async def test_a_mark_ends_a_wait_and_leaves_awaited_outsiders(launch, client):
    outsider = await launch(sleeper)
    handle = await client.start(waiter, {"on": [outsider.id]})
    await until_status(handle, "waiting")
    await handle.abort()
    assert await ending(handle) == "aborted"
    assert not await is_marked(outsider)


async def test_a_task_marked_before_its_first_run_runs_only_its_handler(client, open_worker):
    async def undo(rt):
        await rt.complete(rt.state.phase)

    subject = undone_by(undo)
    handle = await client.start(subject, None)
    await handle.abort()
    await open_worker(subject)
    assert await result(handle) == "start"


async def test_the_handler_sees_the_checkpoint_commits_often_and_outlasts_a_second_abort(
    launch, client
):
    gate = Gate()

    async def undo(rt):
        async with rt.commit() as tx:
            tx.append(f"{rt.state.phase} {rt.state.args['n']}")
        await gate.hold()
        async with rt.commit() as tx:
            tx.append("undone")

    handle = await aborted_asleep(await launch(undone_by(undo)))
    await gate.reached()
    assert await handle.abort() == "marked"
    await let_worker_catch_up(client)
    gate.open()
    assert await ending(handle) == "aborted"
    assert await kinds(client, handle) == ["asleep 7", "undone"]


@pytest.mark.parametrize(
    ("end", "expected"), [("complete", Completed(result="x")), ("fail", Failed(message="x"))]
)
async def test_the_handler_may_choose_the_outcome(launch, end, expected):
    async def undo(rt):
        await getattr(rt, end)("x")

    assert await outcome(await aborted_asleep(await launch(undone_by(undo)))) == expected


@pytest.mark.parametrize(
    "misuse",
    [
        lambda rt, tx: tx.wait([], then=rt.state),
        lambda rt, tx: tx.sleep(0, then=rt.state),
        lambda rt, tx: tx.create_task(echo, None),
        lambda rt, tx: tx.create_conversation(),
    ],
    ids=["wait", "sleep", "child", "conversation"],
)
async def test_the_handler_cannot_wait_sleep_or_own_anything_new(launch, misuse):
    async def undo(rt):
        async with rt.commit() as tx:
            misuse(rt, tx)

    fault = await outcome(await aborted_asleep(await launch(undone_by(undo))))
    assert (fault.status, fault.error_type) == ("faulted", "Refused")
    assert 'owner="conversation"' in fault.message


async def test_the_handler_may_create_tasks_that_its_conversation_owns(launch, client):
    async def undo(rt):
        async with rt.commit() as tx:
            tx.complete(tx.create_task(echo, "refund", owner="conversation"))

    id = await result(await aborted_asleep(await launch(undone_by(undo))))
    assert await result(await client.task(id)) == "refund"


async def test_a_handler_that_raises_faults_its_task_and_the_owners_still_runs(open_worker):
    async def undo_child(rt):
        raise ValueError

    child = undone_by(undo_child, "child")

    @task("parent")
    async def parent(rt):
        async with rt.commit() as tx:
            tx.wait([tx.create_task(child, None)], then=rt.state)

    @parent.on_abort
    async def undo(rt):
        await rt.complete([info.outcome.status for info in await rt.children()])

    worker = await open_worker(parent, child, *COMMON)
    handle = await worker.start(parent, None)
    await until_status(handle, "waiting")
    await handle.abort()
    assert await result(handle) == ["faulted"]


async def test_a_task_added_while_its_conversations_owner_unwinds_is_marked(launch, client):
    gate = Gate()

    @task("subject")
    async def subject(rt):
        async with rt.commit() as tx:
            tx.append("owned", tx.create_conversation())
            tx.sleep(3600, then=rt.state)

    @subject.on_abort
    async def undo(rt):
        await gate.hold()

    handle = await aborted_asleep(await launch(subject))
    await gate.reached()
    added = await (await owned_conversation(client, handle)).start(echo, None)
    assert await ending(added) == "aborted"
    gate.open()
    assert await ending(handle) == "aborted"


async def test_a_rerun_handler_finds_the_task_that_it_made(launch, client):
    async def undo(rt):
        async with rt.commit() as tx:
            tx.create_task(echo, "refund", owner="conversation")
        if rt.attempt == 1:
            raise ValueError

    handle = await aborted_asleep(await launch(undone_by(undo, retry=Retry(delay=0))))
    assert await ending(handle) == "aborted"
    assert len(await listed(client, name=echo.name)) == 1
