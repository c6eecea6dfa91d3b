"""Reading and restoring a document's past, and what that past costs."""

import asyncio
import hashlib
import json
from datetime import UTC, datetime, timedelta

import pytest

from perdure import Doc, InvalidValue, Refused
from tests.documents.helpers import (
    Count,
    append,
    counter,
    latest,
    listed,
    past_values,
    scratch,
    set_count,
    shared,
    transcript,
)


async def test_the_value_as_of_an_entry_is_that_at_the_end_of_its_commit(conversation):
    (e0,) = await append(conversation, 0)
    e1 = await set_count(conversation, 1)
    async with conversation.commit() as tx:
        e2 = tx.append("note", 2)
        (await tx.doc(counter)).n = 2
        e3 = tx.append("note", 3)
        (await tx.doc(counter)).n = 3
    async with conversation.commit() as tx:
        (await tx.doc(counter)).n = 4
    (e4,) = await append(conversation, 4)
    async with conversation.commit() as tx:
        (await tx.doc(counter)).n = 6
        e5 = tx.append("note", 5)
        await tx.retire(counter)
    async with conversation.commit() as tx:
        (await tx.doc(counter)).n += 70
        e6 = tx.append("note", 6)

    values = [await conversation.read(counter, as_of=e) for e in (e0, e1, e2, e3, e4, e5, e6)]
    assert values == [None, Count(1), Count(3), Count(3), Count(4), None, Count(70)]

    fork = await conversation.fork(e2)
    assert await fork.read(counter) == Count(3)
    assert await transcript(fork) == [0, 1, 2]
    assert await (await conversation.fork(e0)).read(counter) is None
    assert await (await conversation.fork(e5)).read(counter) is None


async def test_concurrent_commits_each_have_their_own_past(conversation):
    entries = await asyncio.gather(*(set_count(conversation, n) for n in range(10)))

    values = [await conversation.read(counter, as_of=entry) for entry in entries]
    assert values == [Count(n) for n in range(10)]


@pytest.mark.parametrize("doc", [latest, latest.kind])
async def test_only_a_rewindable_document_has_a_past(conversation, doc):
    entry = await set_count(conversation, 1, latest)

    with pytest.raises(Refused, match="history='rewindable'"):
        await conversation.read(doc, as_of=entry)
    with pytest.raises(Refused, match="history='rewindable'"):
        await past_values(conversation, doc)
    with pytest.raises(Refused, match="history='rewindable'"):
        async with conversation.commit() as tx:
            await tx.rewind(doc, entry)


async def test_a_point_of_another_conversation_is_refused(harness, conversation):
    other = await harness.conversation()
    await set_count(conversation, 1)
    entry = await set_count(other, 2)
    (revision,) = await listed(other.history(counter))

    for point in (entry, revision):
        with pytest.raises(Refused, match="not part of conversation"):
            await conversation.read(counter, as_of=point)


@pytest.mark.parametrize("doc", [counter, shared, scratch], ids=lambda doc: doc.scope)
async def test_a_revision_its_id_and_its_moment_are_points_in_every_scope(
    harness, conversation, doc
):
    owner = await conversation.start("test.never_run", None)
    of = {"conversation": conversation.id, "task": owner.id, "global": None}[doc.scope]
    for n in range(3):
        await set_count(conversation, n, doc, of=of)
    revisions = await listed(harness.history(doc, of=of))

    assert [revision.value for revision in revisions] == [Count(0), Count(1), Count(2)]
    for revision in revisions:
        for point in (revision, revision.id, revision.at, revision.at.isoformat()):
            assert await harness.read(doc, of=of, as_of=point) == revision.value
    just_before = [revision.at - timedelta(microseconds=1) for revision in revisions]
    values = [await harness.read(doc, of=of, as_of=moment) for moment in just_before]
    assert values == [None, Count(0), Count(1)]


@pytest.mark.parametrize("with_head", [False, True])
async def test_no_moment_shows_half_of_a_commit(conversation, with_head):
    async with conversation.commit() as tx:
        first = tx.append("note")
        tx.append("note", head=first if with_head else None)
        (await tx.doc(counter)).n = 1
        (await tx.doc(shared)).n = 1

    for entry in await listed(conversation.entries()):
        at_that_moment = await conversation.fork(entry.at)
        assert await conversation.read(counter, as_of=entry.at) == Count(1)
        assert await conversation.read(shared, as_of=entry.at) == Count(1)
        assert len(await transcript(at_that_moment)) == 2


async def test_a_future_or_zoneless_moment_is_refused(conversation):
    await set_count(conversation, 1)

    with pytest.raises(Refused, match=r"future.*earlier"):
        await conversation.read(counter, as_of=datetime.now(UTC) + timedelta(days=1))
    with pytest.raises(InvalidValue, match="time zone"):
        await conversation.read(counter, as_of=datetime(2020, 1, 1))


async def test_an_entry_is_no_point_for_a_global_or_task_document(harness, conversation):
    owner = await conversation.start("test.never_run", None)
    for doc, of in ((shared, None), (scratch, owner.id)):
        entry = await set_count(conversation, 1, doc, of=of)
        with pytest.raises(Refused, match="conversation documents only"):
            await harness.read(doc, of=of, as_of=entry)


async def test_rewinding_adds_a_revision_and_rewrites_none(conversation):
    first = await set_count(conversation, 1)
    second = await set_count(conversation, 2)
    before = await listed(conversation.history(counter))
    async with conversation.commit() as tx:
        assert await tx.rewind(counter, first) is await tx.doc(counter)

    *kept, newest = await listed(conversation.history(counter))
    assert kept == before
    assert newest.value == await conversation.read(counter) == Count(1)
    assert await conversation.read(counter, as_of=second) == Count(2)


async def test_rewinding_can_retire_a_document_and_bring_it_back(conversation):
    (before_it_existed,) = await append(conversation, 0)
    while_it_did = await set_count(conversation, 1)
    async with conversation.commit() as tx:
        assert await tx.rewind(counter, before_it_existed) is None
    async with conversation.commit() as tx:
        (await tx.rewind(counter, while_it_did)).n += 10

    assert await past_values(conversation) == [Count(1), None, Count(11)]


async def test_a_long_history_is_listed_whole(conversation):
    doc = Doc("test.padded", dict, history="rewindable", initial=lambda: {"pad": "x" * 5000})
    for n in range(210):
        async with conversation.commit() as tx:
            (await tx.doc(doc))["n"] = n

    assert [value["n"] for value in await past_values(conversation, doc)] == list(range(210))


def noise(seed):
    return hashlib.sha256(str(seed).encode()).hexdigest()


def large_value():
    return {
        "items": [noise(n) for n in range(500)],
        "text": "".join(noise(-n) for n in range(500)),
        "by_key": {noise(n): n for n in range(500)},
    }


def edit_both_ends_of_a_list(value, n):
    value["items"].pop(0)
    value["items"].append(f"new {n}")


def edit_both_ends_of_a_text(value, n):
    value["text"] = f"{n}{value['text'][10:]}{n}"


def move_a_key_to_the_end(value, n):
    del value["by_key"][noise(n)]
    value["by_key"][noise(n)] = -n - 1


SMALL_EDITS = {
    "set a field": lambda value, n: value.update(n=n),
    "append": lambda value, n: value["items"].append(n),
    "insert at the front": lambda value, n: value["items"].insert(0, n),
    "move an item": lambda value, n: value["items"].insert(400, value["items"].pop(n)),
    "extend a text": lambda value, n: value.update(text=f"{value['text']} {n}"),
    "slide a list": edit_both_ends_of_a_list,
    "slide a text": edit_both_ends_of_a_text,
    "move a key": move_a_key_to_the_end,
}


@pytest.mark.parametrize("edit", SMALL_EDITS.values(), ids=SMALL_EDITS)
async def test_history_grows_with_the_changes_and_not_with_the_document(conversation, tables, edit):
    doc = Doc("test.large", dict, history="rewindable", initial=large_value)
    expected = []
    for n in range(12):
        async with conversation.commit() as tx:
            edit(draft := await tx.doc(doc), n)
        expected.append(json.dumps(draft))

    ((stored,),) = tables.rows("SELECT sum(length(body)) FROM {schema}.revisions WHERE number > 1")
    assert stored < 12 * 400 < len(expected[0]) / 20
    assert list(map(json.dumps, await past_values(conversation, doc))) == expected


async def test_no_revision_needs_more_than_twice_its_size_to_be_read(conversation, tables):
    doc = Doc("test.shrinking", dict, history="rewindable")
    sizes, entries = [], []
    for n in range(90):
        async with conversation.commit() as tx:
            draft = await tx.doc(doc)
            draft.update(pad="x" * (3000 if n < 60 else 500), edit=noise(n))
            entries.append(tx.append("note"))
        sizes.append(len(json.dumps(draft)))

    chains = tables.rows("""
        SELECT sum(length(link.body)) FROM {schema}.revisions target
        JOIN {schema}.revisions link ON link.number BETWEEN target.base AND target.number
        GROUP BY target.number ORDER BY target.number
    """)
    assert max(read / size for (read,), size in zip(chains, sizes, strict=True)) <= 2
    for n, entry in enumerate(entries):
        assert (await conversation.read(doc, as_of=entry))["edit"] == noise(n)


async def test_a_document_without_history_does_not_pile_up_revisions(conversation, tables):
    for n in range(30):
        await set_count(conversation, n, latest)

    assert tables.count("revisions") <= 2
