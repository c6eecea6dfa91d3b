"""Defining, addressing, editing and retiring documents."""

import asyncio

import pytest
from attrs import define
from pydantic import BaseModel

from perdure import DefinitionError, Doc, InvalidValue, NotFound, Refused, Runtime, Signal, task
from tests.documents.helpers import (
    Count,
    counter,
    latest,
    past_values,
    scratch,
    set_count,
    shared,
    transcript,
)
from tests.support.harness_fixtures import until_status

go = Signal("test.go", bool)


@task("test.sleeper")
async def sleeper(rt: Runtime[None, None]):
    await rt.sleep(signals=[go.key()], then=woken())


@sleeper.phase
async def woken(rt: Runtime[None, None]):
    await rt.complete(None)


async def test_kind_scope_id_and_key_each_tell_documents_apart(harness, conversation):
    other = await harness.conversation()
    await set_count(conversation, 1)
    await set_count(conversation, 2, latest)
    await set_count(conversation, 3, key="a")
    await set_count(conversation, 4, key="A")
    await set_count(conversation, 5, of=other.id)

    assert await conversation.read(counter) == Count(1)
    assert await conversation.read(latest) == Count(2)
    assert await conversation.read(counter, key="a") == Count(3)
    assert await conversation.read(counter, key="A") == Count(4)
    assert await other.read(counter) == await harness.read(counter, of=other.id) == Count(5)
    assert await other.read(counter, key="a") is None


async def test_every_conversation_sees_the_same_global_document(harness, conversation):
    await set_count(conversation, 1, shared)
    await set_count(conversation, 2, shared, key="k")

    assert await (await harness.conversation()).read(shared) == Count(1)
    assert await harness.read(shared, key="k") == Count(2)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"fork": "as_of"}, "rewindable"),
        ({"fork": "current", "scope": "global"}, "scope='conversation'"),
        ({"fork": "as_of", "history": "rewindable", "scope": "task"}, "scope='conversation'"),
        ({"scope": "session"}, "'conversation'"),
        ({"history": "all"}, "'rewindable'"),
        ({"fork": "copy"}, "'current'"),
        ({"version": 0}, "whole number"),
        ({"initial": Count()}, "function"),
        ({"migrate": {}}, "function"),
    ],
)
def test_a_definition_that_cannot_work_is_refused_with_advice(options, advice):
    with pytest.raises(DefinitionError, match=advice):
        Doc("test.bad", Count, **options)


@define
class Required:
    name: str


class RequiredModel(BaseModel):
    name: str


@pytest.mark.parametrize("type", [Required, RequiredModel])
async def test_a_type_without_defaults_needs_an_initial_value(conversation, type):
    with pytest.raises(DefinitionError, match="initial="):
        async with conversation.commit() as tx:
            await tx.doc(Doc("test.required", type))


async def test_opening_creates_a_document_and_reading_does_not(conversation, tables):
    assert await conversation.read(counter) is None
    assert await conversation.read(shared) is None
    assert await past_values(conversation) == []
    assert tables.count("documents") == 0

    async with conversation.commit() as tx:
        await tx.doc(counter)

    assert await conversation.read(counter) == Count(0)


async def test_documents_never_share_the_object_that_initial_returns(conversation):
    template = ["a"]
    doc = Doc("test.list", list[str], initial=lambda: template)
    async with conversation.commit() as tx:
        (await tx.doc(doc, key="first")).append("b")
        assert await tx.doc(doc, key="second") == template == ["a"]


async def test_opening_twice_gives_the_same_draft(conversation):
    async with conversation.commit() as tx:
        first, second = await asyncio.gather(tx.doc(counter), tx.doc(counter))
        assert first is second is await tx.doc(counter, of=conversation.id.upper())


async def test_editing_an_old_draft_or_a_value_that_was_read_stores_nothing(conversation):
    doc = Doc("test.nested", dict, history="rewindable")
    async with conversation.commit() as tx:
        draft = await tx.doc(doc)
        draft["items"] = [1]
    draft["items"].append("late")
    (await conversation.read(doc))["items"].append("read")

    async with conversation.commit() as tx:
        (await tx.doc(doc))["other"] = 2

    assert await past_values(conversation, doc) == [{"items": [1]}, {"items": [1], "other": 2}]


async def test_editing_a_revision_does_not_change_the_next_one(conversation):
    doc = Doc("test.nested", dict, history="rewindable")
    for n in range(3):
        async with conversation.commit() as tx:
            (await tx.doc(doc)).update(items=["x" * 2000], n=n)

    async for revision in conversation.history(doc):
        assert revision.value["items"] == ["x" * 2000]
        revision.value["items"].clear()


async def test_a_block_that_raises_stores_nothing(conversation, tables):
    before = tables.counts()
    with pytest.raises(ZeroDivisionError):  # noqa: PT012
        async with conversation.commit() as tx:
            tx.append("second", head=tx.append("first"))
            await tx.doc(counter)
            await tx.doc(shared)
            raise ZeroDivisionError

    assert tables.counts() == before
    await set_count(conversation, 1)
    assert await transcript(conversation) == [1]


async def test_one_misfit_draft_keeps_the_whole_commit_out(conversation, tables):
    await set_count(conversation, 1)
    before = tables.counts()
    with pytest.raises(InvalidValue, match=r"test\.latest.*\bn\b"):  # noqa: PT012
        async with conversation.commit() as tx:
            tx.append("note")
            (await tx.doc(counter)).n = 2
            (await tx.doc(latest)).n = "three"

    assert tables.counts() == before
    assert await conversation.read(counter) == Count(1)


@pytest.mark.parametrize("doc", [counter, latest, shared], ids=lambda doc: doc.kind)
async def test_concurrent_commits_lose_no_update_from_the_first_one_on(open_client, doc):
    clients = [await open_client() for _ in range(4)]
    names = ["a", "b", "c", "d"] if doc.scope == "global" else ["same"] * 4
    handles = [await c.conversation(name) for c, name in zip(clients, names, strict=True)]

    async def increment(conversation):
        async with conversation.commit() as tx:
            draft = await tx.doc(doc)
            draft.n += 1
        return draft.n

    seen = await asyncio.gather(*map(increment, handles * 6))

    assert sorted(seen) == list(range(1, 25))
    assert await handles[0].read(doc) == Count(24)


async def test_a_commit_that_leaves_a_document_equal_stores_no_revision(conversation):
    await set_count(conversation, 1)
    await set_count(conversation, 1)
    async with conversation.commit() as tx:
        draft = await tx.doc(counter)
        draft.n += 1
        draft.n -= 1

    assert await past_values(conversation) == [Count(1)]


@pytest.mark.parametrize(
    ("options", "ours", "stored"),
    [
        ({"scope": "global"}, "scope='global'", "scope='conversation'"),
        ({"scope": "task"}, "scope='task'", "scope='conversation'"),
        ({"history": "rewindable"}, "history='rewindable'", "history='latest'"),
        ({"fork": "current"}, "fork='current'", "fork='initial'"),
    ],
)
async def test_a_definition_that_differs_from_the_stored_one_names_both(
    conversation, options, ours, stored
):
    await set_count(conversation, 1, latest)
    changed = Doc(latest.kind, Count, **options)

    with pytest.raises(DefinitionError, match=f"{ours}.*{stored}"):
        await conversation.read(changed)
    with pytest.raises(DefinitionError, match=f"{ours}.*{stored}"):
        await set_count(conversation, 2, changed)
    assert await conversation.read(latest) == Count(1)


async def test_a_retired_document_reads_as_none_and_keeps_its_history(conversation):
    await set_count(conversation, 5)
    for _ in range(2):
        async with conversation.commit() as tx:
            await tx.retire(counter)
    assert await conversation.read(counter) is None

    async with conversation.commit() as tx:
        (await tx.doc(counter)).n += 1

    assert await past_values(conversation) == [Count(5), None, Count(1)]


@pytest.mark.parametrize("doc", [counter, latest, shared], ids=lambda doc: doc.kind)
async def test_reopening_in_the_commit_that_retired_starts_from_the_initial_value(
    conversation, doc
):
    await set_count(conversation, 5, doc)
    async with conversation.commit() as tx:
        old = await tx.doc(doc)
        await tx.retire(doc)
        (await tx.doc(doc)).n += 1
        old.n = 99

    assert await conversation.read(doc) == Count(1)


async def test_retiring_an_absent_document_creates_nothing(conversation, tables):
    async with conversation.commit() as tx:
        await tx.retire(counter)

    assert tables.count("documents") == 0


async def test_a_tasks_document_is_retired_by_the_commit_that_ends_the_task(open_worker):
    @task("test.scribbler")
    async def scribbler(rt: Runtime[None, int]):
        async with rt.commit() as tx:
            (await tx.doc(scratch)).n = 1
        seen = await rt.read(scratch)
        async with rt.commit() as tx:
            (await tx.doc(scratch)).n = 2
            await tx.doc(scratch, key="made at the end")
            tx.complete(seen.n)

    worker = await open_worker(scribbler)
    handle = await worker.start(scribbler, None)

    assert await handle.result() == 1
    assert await worker.read(scratch, of=handle.id) is None
    assert await worker.read(scratch, of=handle.id, key="made at the end") is None
    assert await past_values(worker, scratch, of=handle.id) == [Count(1), Count(2), None]


async def test_a_tasks_document_can_be_written_until_the_task_is_terminal(open_worker):
    @task("test.owner")
    async def owner(rt: Runtime[None, None]):
        async with rt.commit() as tx:
            tx.create_task(sleeper, None)
            tx.complete(None)

    worker = await open_worker(owner, sleeper)
    elsewhere = await worker.conversation()
    handle = await worker.start(owner, None)
    await until_status(handle, "completing")
    await set_count(elsewhere, 1, scratch, of=handle.id)
    assert await worker.read(scratch, of=handle.id) == Count(1)

    await handle.abort()
    await handle.wait()

    assert await worker.read(scratch, of=handle.id) is None
    with pytest.raises(Refused, match=r"has ended.*conversation's document"):
        await set_count(elsewhere, 2, scratch, of=handle.id)


async def test_a_name_reads_and_edits_a_document_as_plain_json(harness, conversation):
    first = await set_count(conversation, 1)
    async with conversation.commit() as tx:
        (await tx.doc(counter.kind))["n"] = 2

    assert await conversation.read(counter) == Count(2)
    assert await harness.read(counter.kind, of=conversation.id) == {"n": 2}
    assert await conversation.read(counter.kind, as_of=first) == {"n": 1}

    async with conversation.commit() as tx:
        await tx.rewind(counter.kind, first)
    async with conversation.commit() as tx:
        await tx.retire(counter.kind)

    assert await past_values(conversation, counter.kind) == [{"n": 1}, {"n": 2}, {"n": 1}, None]


@pytest.mark.parametrize("name", ["test.unheard_of", counter.kind, shared.kind])
async def test_a_name_cannot_create_a_document(conversation, tables, name):
    await set_count(conversation, 1)
    await set_count(conversation, 1, shared)
    before = tables.counts()

    assert await conversation.read(name, key="new") is None
    with pytest.raises(NotFound, match="Pass its Doc"):
        async with conversation.commit() as tx:
            await tx.doc(name, key="new")
    assert tables.counts() == before


async def test_one_commit_cannot_open_a_document_under_two_definitions(conversation):
    await set_count(conversation, 1)
    async with conversation.commit() as tx:
        await tx.doc(counter)
        with pytest.raises(Refused, match="Use one Doc"):
            await tx.doc(counter.kind)


async def test_a_commit_can_fill_a_conversation_that_it_creates(harness, conversation):
    async with conversation.commit() as tx:
        id = tx.create_conversation()
        entry = tx.append("note", "hello", conversation=id)
        (await tx.doc(counter, of=id)).n = 1

    made = await harness.conversation(id=id)
    assert await transcript(made) == ["hello"]
    assert await made.read(counter, as_of=entry) == Count(1)
