"""Documents that were stored by older or newer code."""

import pytest
from attrs import define

from perdure import Doc, VersionError
from tests.documents.helpers import Count, counter, listed, set_count, transcript


@define
class Total:
    total: int = 0


def rename(value, stored_version):
    return {"total": value["n"]}


def third_version(migrate=rename):
    return Doc(counter.kind, Total, version=3, history="rewindable", fork="as_of", migrate=migrate)


async def test_reading_an_older_version_calls_migrate_once(conversation):
    calls = []

    def migrate(value, stored_version):
        calls.append((value, stored_version))
        return rename(value, stored_version)

    await set_count(conversation, 4)

    assert await conversation.read(third_version(migrate)) == Total(4)
    assert calls == [({"n": 4}, 1)]


@pytest.mark.parametrize(
    ("migrate", "cause"),
    [
        (None, "Give the Doc a `migrate`"),
        (lambda value, version: value["missing"], "raised KeyError"),
        (lambda value, version: value, "does not fit"),
        (lambda value, version: None, "does not fit"),
    ],
)
async def test_a_missing_or_broken_migration_is_a_version_error(conversation, migrate, cause):
    await set_count(conversation, 4)

    with pytest.raises(VersionError, match=f"version 1.*3.*{cause}"):
        await conversation.read(third_version(migrate))
    with pytest.raises(VersionError, match=cause):
        async with conversation.commit() as tx:
            await tx.doc(third_version(migrate))
    assert await conversation.read(counter) == Count(4)


async def test_older_code_can_neither_read_nor_edit_a_newer_document(conversation):
    async with conversation.commit() as tx:
        await tx.doc(third_version())

    with pytest.raises(VersionError, match=r"version 3.*newer code"):
        await conversation.read(counter)
    with pytest.raises(VersionError, match="version 3"):
        await set_count(conversation, 1)
    assert await transcript(conversation) == []


async def test_looking_at_a_document_locks_no_older_code_out(conversation):
    await set_count(conversation, 4)
    await conversation.read(third_version())
    async with conversation.commit() as tx:
        assert await tx.doc(third_version()) == Total(4)
        tx.append("looked")

    assert await conversation.read(counter) == Count(4)


async def test_an_edit_stores_the_new_version_and_history_keeps_the_old(conversation):
    old, doc = await set_count(conversation, 4), third_version()
    async with conversation.commit() as tx:
        (await tx.doc(doc)).total += 1

    revisions = await listed(conversation.history(doc))
    assert [(r.version, r.value) for r in revisions] == [(1, Total(4)), (3, Total(5))]
    assert await conversation.read(doc, as_of=old) == Total(4)
    assert await conversation.read(counter, as_of=old) == Count(4)


async def test_a_migration_that_edits_its_argument_does_not_spoil_history(conversation):
    def migrate(value, stored_version):
        value["items"].append("migrated")
        return value

    old = Doc("test.items", dict, history="rewindable")
    new = Doc("test.items", dict, history="rewindable", version=2, migrate=migrate)
    for doc, n in ((old, 1), (old, 2), (new, 3)):
        async with conversation.commit() as tx:
            draft = await tx.doc(doc)
            draft.setdefault("items", ["x" * 2000])
            draft["n"] = n

    revisions = await listed(conversation.history(new))
    assert [revision.value["items"][1:] for revision in revisions] == [["migrated"]] * 3


@pytest.mark.parametrize("by_name", [False, True])
async def test_rewinding_to_an_older_version_leaves_a_readable_document(conversation, by_name):
    old, doc = await set_count(conversation, 4), third_version()
    async with conversation.commit() as tx:
        (await tx.doc(doc)).total = 9
    async with conversation.commit() as tx:
        await tx.rewind(doc.kind if by_name else doc, old)

    assert await conversation.read(doc) == Total(4)


async def test_a_fork_keeps_the_stored_version(conversation):
    fork = await conversation.fork(await set_count(conversation, 4))

    assert await fork.read(third_version()) == Total(4)
    assert await fork.read(counter) == Count(4)


async def test_retiring_and_reopening_needs_no_migration(conversation):
    await set_count(conversation, 4)
    doc = third_version(migrate=None)
    async with conversation.commit() as tx:
        await tx.retire(doc)
        await tx.doc(doc)

    assert await conversation.read(doc) == Total(0)
