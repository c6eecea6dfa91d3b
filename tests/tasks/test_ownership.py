"""Who owns whom, and how a subtree holds its owner."""

import asyncio

import pytest

from perdure import Completed, Refused, task
from tests.support.harness_fixtures import until_status
from tests.tasks.helpers import (
    COMMON,
    PATIENCE,
    children,
    echo,
    ending,
    home,
    host,
    is_marked,
    let_worker_catch_up,
    listed,
    order,
    owned_conversation,
    result,
    sleeper,
    status,
    waiter,
)


def parent_of(child, then):
    """A task that makes a child, sleeps until ordered, and then calls `then`."""

    @task("parent")
    async def parent(rt):
        async with rt.commit() as tx:
            tx.create_task(child, None)
            tx.sleep(signals=[order.key()], then=after())

    @parent.phase
    async def after(rt):
        await then(rt)

    return parent


async def complete(rt):
    await rt.complete("done")


async def test_only_a_child_has_its_maker_as_owner_and_holds_it(launch, client):
    @task("subject")
    async def subject(rt):
        async with rt.commit() as tx:
            tx.create_task(echo, "child")
            tx.create_task(sleeper, "loose", owner="conversation")
            tx.create_task(sleeper, "background", background=True)
            free = tx.create_conversation(owned=False)
            tx.create_task(sleeper, "elsewhere", conversation=free)
            tx.complete(free)

    handle = await launch(subject)
    free, own = await result(handle), (await home(client, handle)).id
    assert {i.input: (i.owner_id, i.conversation_id) for i in await listed(client) if i.input} == {
        "child": (handle.id, own),
        "loose": (None, own),
        "background": (None, own),
        "elsewhere": (None, free),
    }


async def test_a_completing_task_ends_when_its_subtree_has_with_work_added_meanwhile(
    launch, client
):
    owner = await launch(host, input="later")
    conversation = await owned_conversation(client, owner)
    first = await conversation.start(sleeper, None)
    await conversation.start(sleeper, None, background=True)
    watcher = await client.start(waiter, {"on": [owner.id]})
    await owner.signal(order, "go")
    info = await until_status(owner, "completing")
    assert info.outcome == Completed(result=conversation.id)
    added = await conversation.start(sleeper, None)
    await first.signal(order, "fail")
    assert await ending(first) == "failed"
    await until_status(watcher, "waiting")
    assert await status(owner) == "completing"
    await added.signal(order, "go")
    assert await result(watcher) == [owner.id]
    assert await result(owner) == conversation.id


async def test_a_subtree_reaches_through_a_terminal_task(launch, client):
    top = await launch(host, input="later")
    middle = await (await owned_conversation(client, top)).start(host, "now")
    inner = await client.conversation(id=await result(middle))
    deep = await inner.start(sleeper, None)
    await top.signal(order, "go")
    await until_status(top, "completing")
    await top.abort()
    assert (await ending(deep), await ending(top)) == ("aborted", "completed")


async def test_all_under_a_background_task_is_left_out(launch, client):
    top = await launch(host, input="later")
    conversation = await owned_conversation(client, top)
    background = await conversation.start(host, "later", background=True)
    below = await (await owned_conversation(client, background)).start(sleeper, None)
    await top.abort()
    assert await ending(top) == "aborted"
    assert not await is_marked(background)
    assert not await is_marked(below)


@pytest.mark.parametrize("bad", ["failed", "faulted"])
async def test_a_bad_outcome_aborts_the_subtree_and_runs_no_handler(launch, client, bad):
    async def go_wrong(rt):
        if bad == "faulted":
            raise ValueError
        await rt.fail("no")

    @task("elsewhere")
    async def elsewhere(rt):
        await rt.sleep(3600, then=rt.state)

    @elsewhere.on_abort
    async def undo_child(rt):
        seen.append(await status(handle))

    parent, seen = parent_of(elsewhere, go_wrong), []

    @parent.on_abort
    async def undo(rt):
        seen.append("the owner's handler")

    handle = await launch(parent, elsewhere)
    (child,) = await children(client, handle)
    await handle.signal(order, "go")
    assert (await ending(handle), await ending(child)) == (bad, "aborted")
    assert seen == ["completing"]


async def test_a_childs_failure_leaves_its_owners_outcome(launch, client):
    handle = await launch(parent_of(sleeper, complete))
    (child,) = await children(client, handle)
    await handle.signal(order, "go")
    await until_status(handle, "completing")
    await child.signal(order, "raise")
    assert (await ending(child), await result(handle)) == ("faulted", "done")


async def test_aborting_a_completing_task_aborts_its_subtree_and_keeps_its_outcome(launch, client):
    handle = await launch(parent_of(sleeper, complete))
    (child,) = await children(client, handle)
    await handle.signal(order, "go")
    await until_status(handle, "completing")
    assert await handle.abort() == "marked"
    assert (await ending(child), await result(handle)) == ("aborted", "done")


@pytest.mark.parametrize(("end", "expected"), [("complete", "completed"), ("fail", "aborted")])
async def test_the_commit_that_gives_the_outcome_may_make_children(launch, client, end, expected):
    @task("subject")
    async def subject(rt):
        async with rt.commit() as tx:
            getattr(tx, end)("over")
            tx.create_task(echo, None)
            tx.create_task(echo, None, conversation=tx.create_conversation())

    await ending(await launch(subject))
    assert [info.outcome.status for info in await listed(client, name=echo.name)] == [expected] * 2


async def test_a_task_that_has_its_outcome_can_own_nothing_new(launch, client):
    refused = asyncio.Queue()

    @task("subject")
    async def subject(rt):
        await rt.complete(None)
        for make in (lambda tx: tx.create_task(echo, None), lambda tx: tx.create_conversation()):
            with pytest.raises(Refused):
                async with rt.commit() as tx:
                    make(tx)
        refused.put_nowait(True)

    await launch(subject)
    await asyncio.wait_for(refused.get(), PATIENCE)
    assert await listed(client, name=echo.name) == []


async def test_a_conversation_is_idle_when_all_but_its_background_has_ended(launch, client):
    first = await launch(host, input="now")
    conversation = await home(client, first)
    await conversation.start(sleeper, None, background=True)
    deep = await (await client.conversation(id=await result(first))).start(sleeper, None)
    with pytest.raises(TimeoutError):
        await conversation.wait_idle(0)
    await deep.signal(order, "go")
    await conversation.wait_idle(PATIENCE)
    assert await status(deep) == "terminal"


async def test_aborting_a_conversation_returns_when_its_tasks_have_ended(launch, client):
    owner = await launch(host, input="later")
    conversation = await home(client, owner)
    deep = await (await owned_conversation(client, owner)).start(sleeper, None)
    background = await conversation.start(sleeper, None, background=True)
    await conversation.abort()
    assert [await status(handle) for handle in (owner, deep)] == ["terminal"] * 2
    assert not await is_marked(background)
    await conversation.abort(background=True)
    assert (await background.info()).outcome.status == "aborted"


@pytest.mark.parametrize("target", ["the conversation", "its owner"])
async def test_an_abort_withdraws_the_queued_inputs_but_not_the_writes(launch, client, target):
    owner = await launch(host, input="later")
    id = (await owned_conversation(client, owner)).id
    conversation = await client.conversation(id=id, responder=sleeper)
    await conversation.submit("running")
    queued, write = await conversation.submit("queued"), await conversation.write("note")
    await (conversation if target == "the conversation" else owner).abort()
    assert (await queued.wait(PATIENCE)).status == "unanswered"
    assert (await write.wait(PATIENCE)).status == "done"
    assert len(await listed(client, name=sleeper.name)) == 1


async def test_aborting_a_task_leaves_its_own_conversations_queue(open_worker):
    worker = await open_worker(*COMMON)
    conversation = await worker.conversation(responder=sleeper)
    await conversation.submit("running")
    queued, other = await conversation.submit("queued"), await conversation.start(sleeper, None)
    await other.abort()
    await ending(other)
    await let_worker_catch_up(worker)
    assert (await queued.info()).status == "queued"
