"""What a fork shares, copies and leaves behind."""

import pytest

from perdure import Doc, ForkPoint, InvalidValue, Refused, Runtime, task
from tests.documents.helpers import (
    Count,
    append,
    counter,
    listed,
    set_count,
    shared,
    transcript,
)

current = Doc("test.current", Count, history="rewindable", fork="current")
initial = Doc("test.initial", Count, history="rewindable")
EVERY_POLICY = (counter, current, initial)


async def set_all(conversation, n, **address):
    async with conversation.commit() as tx:
        for doc in EVERY_POLICY:
            (await tx.doc(doc, **address)).n = n
        return tx.append("set", n)


async def read_all(conversation, **options):
    values = [await conversation.read(doc, **options) for doc in EVERY_POLICY]
    return [value and value.n for value in values]


async def test_a_fork_sees_the_parents_entries_with_their_ids_and_then_its_own(conversation):
    ids = await append(conversation, "a", "b", "c")
    fork = await conversation.fork(ids[1])
    own = await append(fork, "x")
    await append(conversation, "d")

    assert fork.parent == ForkPoint(conversation_id=conversation.id, at=ids[1])
    assert [entry.id async for entry in fork.entries()] == ids[:2] + own
    assert await transcript(conversation) == ["a", "b", "c", "d"]


async def test_forking_stores_one_row_however_many_entries_there_are(conversation, tables):
    ids = await append(conversation, *range(2000))
    before = tables.counts()

    await conversation.fork(ids[-1])

    assert tables.counts() == {**before, "conversations": before["conversations"] + 1}


async def test_a_point_that_the_parent_cannot_see_is_refused(harness, conversation, tables):
    inherited, hidden = await append(conversation, "inherited", "hidden")
    parent = await conversation.fork(inherited)
    (of_a_child,) = await append(await parent.fork(inherited), "child's")
    (foreign,) = await append(await harness.conversation(), "foreign")
    await set_count(conversation, 1, shared)
    await set_count(conversation, 1)
    revisions = await listed(harness.history(shared)) + await listed(conversation.history(counter))
    before = tables.counts()

    for point in (hidden, of_a_child, foreign, *revisions):
        with pytest.raises(Refused, match=r"not part of conversation.*Use one of its own"):
            await parent.fork(point)
    assert tables.counts() == before


async def test_an_entry_that_was_rolled_back_is_no_fork_point(conversation):
    with pytest.raises(ZeroDivisionError):  # noqa: PT012
        async with conversation.commit() as tx:
            entry = tx.append("note")
            raise ZeroDivisionError

    with pytest.raises(Refused, match="committed"):
        await conversation.fork(entry)


async def test_each_policy_decides_where_a_forks_document_starts(conversation):
    point = await set_all(conversation, 1)
    await set_all(conversation, 2)

    assert await read_all(await conversation.fork(point)) == [1, 2, None]


async def test_at_an_inherited_point_current_documents_come_from_the_direct_parent(conversation):
    early = await set_all(conversation, 1)
    parent = await conversation.fork(await set_all(conversation, 2))
    await set_all(parent, 3)
    await set_all(conversation, 4)

    fork = await parent.fork(early)

    assert await read_all(fork) == [1, 3, None]
    assert await transcript(fork) == [1]
    assert fork.parent == ForkPoint(conversation_id=parent.id, at=early)


async def test_each_member_of_a_family_follows_on_its_own(conversation):
    await set_all(conversation, 1, key="retired later")
    point = await set_all(conversation, 2, key="kept")
    await set_all(conversation, 3, key="made later")
    async with conversation.commit() as tx:
        for doc in EVERY_POLICY:
            await tx.retire(doc, key="retired later")

    fork = await conversation.fork(point)

    assert await read_all(fork, key="retired later") == [1, None, None]
    assert await read_all(fork, key="kept") == [2, 2, None]
    assert await read_all(fork, key="made later") == [None, 3, None]
    assert await read_all(fork) == [None, None, None]


async def test_another_client_forks_without_definitions_and_the_sides_then_part(
    open_client, conversation
):
    point = await set_all(conversation, 1)
    stranger = await (await open_client()).conversation(id=conversation.id)
    fork = await stranger.fork(point)

    await set_all(conversation, 2)
    assert await read_all(fork) == [1, 1, None]
    await set_all(fork, 3)
    assert await read_all(conversation) == [2, 2, 2]


async def test_an_inherited_point_is_read_from_the_ancestor_that_wrote_it(conversation):
    points = []
    for n in range(4):
        points.append(await set_all(conversation, n))
        await set_all(conversation, 100 + n)
        conversation = await conversation.fork(points[-1])

    for n, point in enumerate(points):
        assert await read_all(conversation, as_of=point) == [n, n, n]


@pytest.mark.parametrize("kind_of_point", ["entry", "revision", "moment"])
async def test_the_parents_point_gives_the_state_at_the_fork(harness, conversation, kind_of_point):
    entry = await set_all(conversation, 1)
    (revision,) = await listed(conversation.history(counter))
    await set_all(conversation, 2)
    point = {"entry": entry, "revision": revision, "moment": revision.at}[kind_of_point]
    fork = await conversation.fork(point)
    assert await read_all(fork) == [1, 2, None]
    await set_all(fork, 3)

    reopened = await harness.conversation(id=fork.id)
    assert await read_all(reopened, as_of=reopened.parent.at) == [1, 1, 1]
    assert await transcript(reopened) == [1, 3]


async def test_a_fork_can_rewind_to_a_point_that_it_inherited(conversation):
    early = await set_all(conversation, 1)
    fork = await conversation.fork(await set_all(conversation, 2))
    async with fork.commit() as tx:
        for doc in EVERY_POLICY:
            await tx.rewind(doc, early)

    assert await read_all(fork) == [1, 1, 1]
    assert await read_all(conversation) == [2, 2, 2]


async def test_a_fork_does_not_rewind_global_documents(conversation):
    point = await set_count(conversation, 1, shared)
    await set_count(conversation, 2, shared)

    assert await (await conversation.fork(point)).read(shared) == Count(2)


async def test_a_fork_keeps_the_responder_but_no_task_inbox_or_request_id(harness):
    parent = await harness.root(responder="test.responder")
    first = await parent.submit("first", request_id="r")
    await parent.submit("queued")
    fork = await parent.fork((await first.info()).entry_id)
    assert await fork.queued() == []
    assert await listed(harness.tasks(conversation=fork.id)) == []

    again = await fork.submit("first", request_id="r", when_busy="reject")

    assert not again.duplicate
    assert [t.name async for t in harness.tasks(conversation=fork.id)] == ["test.responder"]


async def test_aborting_the_parent_leaves_the_fork_alone(open_worker):
    @task("test.napper")
    async def napper(rt: Runtime[None, None]):
        await rt.sleep(3600, then=rt.state)

    parent = await (await open_worker(napper)).conversation()
    fork = await parent.fork(*await append(parent, "point"))
    ours, theirs = await parent.start(napper, None), await fork.start(napper, None)

    await parent.abort(background=True)

    assert (await ours.wait()).status == "aborted"
    assert not (await theirs.info()).abort_requested


async def test_a_named_fork_is_found_by_a_name_that_cannot_be_taken_twice(harness, conversation):
    (point,) = await append(conversation, "point")
    fork = await conversation.fork(point, name="branch")

    with pytest.raises(Refused, match="another name"):
        await conversation.fork(point, name="branch")
    assert (await harness.conversation("branch")).id == fork.id


async def test_a_fork_before_an_entry_leaves_it_out_even_if_it_is_the_first(conversation):
    first, second = await set_all(conversation, 1), await set_all(conversation, 2)

    kept = await conversation.fork(before=second)
    assert ([entry.id async for entry in kept.entries()], kept.parent.at) == ([first], first)
    assert await kept.read(counter) == Count(1)

    empty = await kept.fork(before=first)
    own = await append(empty, "anew")
    assert [entry.id async for entry in empty.entries()] == own
    assert await empty.read(counter) is None
    assert [entry async for entry in (await kept.fork(empty.parent.at)).entries()] == []

    with pytest.raises(InvalidValue, match="one point"):
        await conversation.fork(first, before=second)
