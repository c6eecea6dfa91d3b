"""The identities of children, by which a rerun finds them again."""

import asyncio
from contextlib import suppress

import pytest

from perdure import Refused, Retry, task
from tests.tasks.helpers import (
    add_last_phase,
    echo,
    listed,
    outcome,
    result,
    sleeper,
)

ONCE_MORE = Retry(2, delay=0, on=(KeyError,))


async def make(rt, child=echo, input=None, **options):
    async with rt.commit() as tx:
        return tx.create_task(child, input, **options)


async def identities(rt):
    return [info.identity for info in await rt.children()]


async def test_children_are_counted_per_name_over_the_owners_life_or_keyed(launch):
    @task("a/b:c%")
    async def odd(rt):
        await rt.complete(None)

    @task("subject")
    async def subject(rt):
        await make(rt)
        await make(rt, odd)
        await make(rt, key="x/y:z%")
        await make(rt, owner="conversation")
        await rt.wait([await make(rt)], then=second())

    @subject.phase
    async def second(rt):
        await make(rt)
        await rt.checkpoint(third())

    @subject.phase
    async def third(rt):
        await make(rt)
        await rt.complete(await identities(rt))

    assert await result(await launch(subject, odd)) == [
        "test.echo:0",
        "a%2Fb%3Ac%25:0",
        "test.echo:key:x%2Fy%3Az%25",
        "test.echo:1",
        "test.echo:2",
        "test.echo:3",
    ]


async def test_a_rerun_finds_its_children_again_finished_or_not(launch, client):
    runs = []

    @task("subject", retry=ONCE_MORE)
    async def subject(rt):
        ids = [await make(rt), await make(rt, sleeper), await make(rt, key="k")]
        runs.append(ids)
        await (await client.task(ids[0])).wait()
        if rt.attempt == 1:
            raise KeyError
        await rt.fail(str(len(await rt.children())))

    assert (await outcome(await launch(subject))).message == "3"
    assert runs[0] == runs[1]


async def test_a_commit_that_was_not_stored_uses_up_no_identity(launch):
    @task("subject")
    async def subject(rt):
        with suppress(KeyError):
            async with rt.commit() as tx:
                lost = [tx.create_task(echo, 1), tx.create_task(echo, 1, key="k")]
                raise KeyError
        await rt.complete([await make(rt), await make(rt, key="k")] == lost)

    assert await result(await launch(subject)) is True


async def test_a_child_that_a_rerun_skipped_keeps_its_number(launch):
    @task("subject", retry=ONCE_MORE)
    async def subject(rt):
        if rt.attempt == 1:
            await make(rt)
            raise KeyError
        await rt.checkpoint(second())

    @subject.phase
    async def second(rt):
        await make(rt)
        await rt.complete(await identities(rt))

    assert await result(await launch(subject)) == ["test.echo:0", "test.echo:1"]


async def test_a_rerun_gets_a_task_that_is_in_the_conversation_it_named(launch, client):
    @task("subject", retry=ONCE_MORE)
    async def subject(rt):
        async with rt.commit() as tx:
            conversation = tx.create_conversation()
            id = tx.create_task(echo, None, conversation=conversation)
        if rt.attempt == 1:
            raise KeyError
        await rt.complete([id, conversation])

    id, conversation = await result(await launch(subject))
    assert (await (await client.task(id)).info()).conversation_id == conversation


@pytest.mark.parametrize("where", ["in another asyncio task", "after committing a checkpoint"])
async def test_where_timing_would_number_a_child_it_needs_a_key(launch, where):
    @task("subject")
    async def subject(rt):
        run = asyncio.create_task if "asyncio" in where else lambda call: call
        if "checkpoint" in where:
            await rt.checkpoint(last)
        with pytest.raises(Refused, match=f"{where}.*key="):
            await run(make(rt))
        await run(make(rt, key="k"))
        await rt.complete(await identities(rt))

    last = add_last_phase(subject)
    assert await result(await launch(subject)) == ["test.echo:key:k"]


@pytest.mark.parametrize("caught", [(), Exception], ids=["uncaught", "caught"])
async def test_a_rerun_with_another_input_faults(launch, client, caught):
    @task("subject", retry=Retry(5, delay=0))
    async def subject(rt):
        with suppress(caught):
            await make(rt, input={"price": rt.attempt})
        if rt.attempt == 1:
            raise KeyError
        await rt.complete(None)

    fault = await outcome(await launch(subject))
    assert fault.status == "faulted"
    assert all(part in fault.message for part in ("test.echo:0", "price", "memo", "key="))
    assert len(await listed(client, name=echo.name)) == 1


@pytest.mark.parametrize("when", ["same phase", "next phase", "after a wait", "after a retry"])
async def test_a_key_serves_once_for_one_name(launch, when):
    @task("subject", retry=ONCE_MORE)
    async def subject(rt):
        await make(rt, key="k")
        if when == "same phase":
            await reuse(rt)
        else:
            await (rt.wait([], then=second()) if "wait" in when else rt.checkpoint(second()))

    @subject.phase
    async def second(rt):
        if "retry" in when and rt.attempt == 1:
            raise KeyError
        await reuse(rt)

    async def reuse(rt):
        with pytest.raises(Refused, match="echo:key:k"):
            await make(rt, key="k")
        await make(rt, other, key="k")
        await rt.complete(await identities(rt))

    @task("other")
    async def other(rt):
        await rt.complete(None)

    assert await result(await launch(subject, other)) == ["test.echo:key:k", "other:key:k"]


async def test_two_owners_may_use_one_key(launch, client):
    @task("subject")
    async def subject(rt):
        await rt.complete(await make(rt, key="k"))

    assert await result(await launch(subject)) != await result(await client.start(subject, None))
