"""Cuts that are a path into a child."""

import pytest

from perdure import Refused, durable, task
from tests.calls.helpers import ended, identities, note, reuse, spy
from tests.tasks.helpers import Gate, ending, kinds, listed, result


@pytest.fixture
def gate():
    return Gate()


@pytest.fixture
async def source(launch, gate):
    @durable("write")
    async def write(ctx, text):
        if "hold" in text:
            await gate.hold()
        ctx.record_usage("model", cost=1)
        return text

    @durable("section")
    async def section(ctx, input):
        name, style = input
        await ctx.call(note, name)
        return [await ctx.call(write, name), await ctx.call(write, f"{name} {style}")]

    @durable("book")
    async def book(ctx, input):
        sections = [[name, input["style"]] for name in input["names"]]
        return await ctx.map(section, sections, key=lambda s: s[0], concurrency=1)

    return await ended(await launch(book, section, write, note, input=styled("old")))


def styled(style, names="ab"):
    return {"style": style, "names": list(names)}


async def rerun(handle):
    return [identity for identity, how in (await reuse(handle)).items() if how == "ran"]


async def test_a_path_reuses_the_calls_that_a_child_made_before_it(source, client):
    fork = await source.fork(before="section:key:b/write:1", input=styled("new"), on_stale="reuse")
    assert await result(fork) == [["a", "a old"], ["b", "b new"]]
    assert await identities(fork) == await identities(source)
    assert await rerun(fork) == ["section:key:b", "section:key:b/write:1"]
    assert (await reuse(fork))["section:key:a"] == "stale"
    report = await fork.inspect()
    assert (report.spent.cost, report.inherited.cost) == (1, 3)
    assert await kinds(client, fork) == ["a", "b"]


async def test_a_bare_name_finds_its_first_call_inside_a_child(source):
    await result(fork := await source.fork(before="write"))
    assert await rerun(fork) == ["section:key:a", "section:key:a/write:0", "section:key:a/write:1"]


async def test_a_fork_cut_in_one_child_can_be_forked_in_another_or_the_same(source, client):
    fork = await ended(
        await source.fork(before="section:key:b/write:1", input=styled("new"), on_stale="reuse")
    )
    other = await fork.fork(before="section:key:a/write:1", input=styled("newer"), on_stale="reuse")
    assert await result(other) == [["a", "a newer"], ["b", "b new"]]
    same = await fork.fork(
        before="section:key:b/test.note:0", input=styled("newer"), on_stale="reuse"
    )
    assert await result(same) == [["a", "a old"], ["b", "b newer"]]
    assert await kinds(client, same) == ["a", "b"]


async def test_a_child_that_holds_the_cut_and_is_never_called_leaves_nothing(source, client):
    fork = await source.fork(before="section:key:b/write:1", input=styled("old", "a"))
    await result(fork)
    conversation = (await fork.info()).conversation_id
    assert len(await identities(fork)) == 4
    assert len(await listed(client, conversation=conversation)) == 5


async def test_the_child_that_holds_the_cut_is_live_like_any_other(source, client, gate):
    fork = await source.fork(before="section:key:b/write:1", input=styled("hold"), on_stale="reuse")
    await gate.reached()
    (call,) = [c for c in (await fork.inspect()).calls if c.identity == "section:key:b"]
    child = await client.task(call.task_id)
    info = await child.info()
    await fork.abort()
    assert [await ending(fork), await ending(child)] == ["aborted"] * 2
    assert (info.status, info.outcome, info.ended_at) == ("running", None, None)


async def test_a_child_can_be_forked_on_its_own(source, client):
    child = await client.task((await source.inspect()).calls[0].task_id)
    fork = await child.fork(before="write:1", input=["a", "new"])
    assert await result(fork) == ["a", "a new"]
    assert (await fork.info()).owner_id is None
    assert await rerun(fork) == ["write:1"]


async def announced(launch, first_call):
    """An ended run whose owner appends an entry in the commit that makes a child of two calls."""
    last_call = spy("last", [])

    @durable("child")
    async def child(ctx, input):
        await ctx.call(first_call, "noted")
        await ctx.call(last_call, None)

    @task("owner")
    async def owner(rt):
        async with rt.commit() as tx:
            tx.append("announced", None)
            tx.wait([tx.create_task(child, None)], then=finish())

    @owner.phase
    async def finish(rt):
        await rt.complete(None)

    return await ended(await launch(owner, child, first_call, last_call))


async def test_what_an_owner_wrote_as_it_made_the_child_is_in_the_fork_once(launch, client):
    source = await announced(launch, spy("first", ran := []))
    await result(fork := await source.fork(before="child:0/last:0"))
    assert await kinds(client, fork) == ["announced"]
    assert ran == ["noted"]


async def test_a_cut_that_would_repeat_or_lose_a_write_is_refused_and_so_is_its_preview(
    launch, client
):
    source = await announced(launch, note)
    for attempt in (source.preview_fork, source.fork):
        with pytest.raises(Refused, match="Cut before child:0"):
            await attempt(before="child:0/last:0")
    await result(fork := await source.fork(before="child:0"))
    assert await kinds(client, fork) == ["announced", "noted"]
