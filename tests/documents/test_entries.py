"""The transcript: its order, its pages and its heads."""

import asyncio

import pytest

from perdure import Refused
from tests.documents.helpers import append, listed, transcript


async def test_an_entry_holds_its_data_as_it_was_when_appended(conversation):
    data = {"items": [1]}
    async with conversation.commit() as tx:
        id = tx.append("note", data)
        data["items"].append("later")
    (entry,) = await listed(conversation.entries())
    entry.data["items"].append("read")

    assert (entry.id, entry.kind, entry.conversation_id) == (id, "note", conversation.id)
    assert await transcript(conversation) == [{"items": [1]}]


async def test_entries_are_in_the_order_of_their_commits(open_client):
    slow = await (await open_client()).root()
    quick = await (await open_client()).root()
    appended, overtaken = asyncio.Event(), asyncio.Event()

    async def begin_first_and_commit_last():
        async with slow.commit() as tx:
            tx.append("note", "slow")
            appended.set()
            await overtaken.wait()

    async with asyncio.TaskGroup() as group:
        group.create_task(begin_first_and_commit_last())
        await appended.wait()
        await append(quick, "quick")
        overtaken.set()

    assert await transcript(slow) == ["quick", "slow"]


async def test_a_reader_that_follows_concurrent_writers_sees_each_entry_once(open_client):
    reader, *writers = [await (await open_client()).root() for _ in range(4)]

    async def write(conversation):
        for n in range(15):
            await append(conversation, n, n)

    writing, seen = asyncio.gather(*map(write, writers)), []
    while True:
        finished = writing.done()
        seen += [entry.id async for entry in reader.entries(after=seen[-1] if seen else None)]
        if finished:
            break
    await writing

    assert len(seen) == 90
    assert seen == [entry.id async for entry in reader.entries()]


async def test_after_pages_in_either_direction_across_forks(conversation):
    ids = await append(conversation, *range(200))
    child = await conversation.fork(ids[159])
    ids[160:] = await append(child, *range(160, 250))
    grandchild = await child.fork(ids[191])
    ids[192:] = await append(grandchild, *range(192, 300))
    everything = list(range(300))

    assert await transcript(grandchild) == everything
    assert await transcript(grandchild, newest_first=True) == everything[::-1]
    for n in (0, 31, 32, 159, 160, 191, 192, 299):
        assert await transcript(grandchild, after=ids[n]) == everything[n + 1 :]
        assert await transcript(grandchild, after=ids[n], newest_first=True) == everything[:n][::-1]


async def test_a_head_is_a_visible_entry_or_the_entry_itself_and_deletes_nothing(conversation):
    (inherited,) = await append(conversation, "old")
    fork = await conversation.fork(inherited)
    async with fork.commit() as tx:
        tx.append("summary", head=inherited)
        itself = tx.append("reset", head="self")
        tx.append("summary", head=itself)

    assert [entry.head async for entry in fork.entries()] == [None, inherited, itself, itself]


async def test_an_entry_past_the_fork_point_is_neither_a_head_nor_a_cursor(conversation):
    inherited, hidden = await append(conversation, "inherited", "hidden")
    fork = await conversation.fork(inherited)

    with pytest.raises(Refused, match="not part of conversation"):  # noqa: PT012
        async with fork.commit() as tx:
            tx.append("note", "lost with its commit")
            tx.append("summary", head=hidden)
    with pytest.raises(Refused, match="not part of conversation"):
        await transcript(fork, after=hidden)
    assert await transcript(fork) == ["inherited"]
