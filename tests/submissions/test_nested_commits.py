"""A call that would wait for its own caller's lock is refused, and never hangs."""

from contextlib import suppress
from types import SimpleNamespace

import pytest

from perdure import Refused
from tests.documents.helpers import append, counter, set_count, shared, transcript
from tests.submissions.puppet import fate

ADVICE = r"inside a commit block.*move the call out"

CALLS = {
    "commit": lambda it: append(it.conversation, "nested"),
    "submit": lambda it: it.conversation.submit("nested"),
    "submit through another harness": lambda it: it.twin.submit("nested"),
    "write": lambda it: it.conversation.write("note"),
    "reset": lambda it: it.conversation.reset(),
    "proceed": lambda it: it.conversation.proceed(),
    "start": lambda it: it.conversation.start("test.t", 1),
    "fork": lambda it: it.conversation.fork(it.entry),
    "abort": lambda it: it.conversation.abort(),
    "wait_idle": lambda it: it.conversation.wait_idle(),
    "set a responder": lambda it: it.client.conversation(id=it.twin.id, responder="test.other"),
    "abort a submission": lambda it: it.submission.abort(),
    "wait for a submission": lambda it: it.submission.wait(),
    "abort a task": lambda it: it.task.abort(),
    "signal a task": lambda it: it.task.signal("test.signal", 1),
    "wait for a task": lambda it: it.task.result(),
}


@pytest.mark.parametrize("locked", [False, True])
async def test_what_commits_or_waits_on_its_own_is_refused_inside_a_block(
    open_client, client, unserved, locked
):
    submission = await unserved.submit("U")
    it = SimpleNamespace(
        client=client,
        conversation=unserved,
        twin=await (await open_client()).conversation(id=unserved.id),
        submission=submission,
        entry=(await submission.info()).entry_id,
        task=await unserved.start("test.t", 1),
    )

    async with unserved.commit() as tx:
        if locked:
            await tx.doc(counter)
        for call in CALLS.values():
            with pytest.raises(Refused, match=ADVICE):
                await call(it)
        tx.append("note", "outer")

    assert await transcript(unserved) == ["U", "outer"]


async def test_a_tasks_own_commits_are_refused_inside_its_block(chat, puppet):
    async def nest(rt):
        async with rt.commit() as tx:
            await tx.doc(counter)
            for call in (rt.memo("m", 1), rt.complete("nested"), chat.submit("nested")):
                with pytest.raises(Refused, match=ADVICE):
                    await call
            tx.complete("outer")

    submission = await chat.submit("U")
    await (await puppet.next_run()).do(nest, last=True)

    assert await fate(submission) == "outer"


async def test_reading_and_other_conversations_are_free_inside_a_block(client, unserved):
    other = await client.root()
    async with unserved.commit() as tx:
        await tx.doc(counter)
        assert await unserved.read(counter) is None
        await append(other, "nested")

    assert await transcript(other) == ["nested"]


async def test_a_conversation_that_the_block_has_reached_into_is_covered_too(client, unserved):
    async with (await client.root()).commit() as tx:
        await tx.doc(counter, of=unserved.id)
        with pytest.raises(Refused, match=ADVICE):
            await unserved.submit("nested")


@pytest.mark.parametrize("meeting_at", ["conversation", "global document"])
async def test_an_inner_block_cannot_reach_for_what_the_outer_one_has_locked(
    client, unserved, meeting_at
):
    doc, of = (counter, unserved.id) if meeting_at == "conversation" else (shared, None)
    inner = await client.root()
    async with unserved.commit() as tx:
        await tx.doc(doc)
        with pytest.raises(Refused, match="commit block"):
            await set_count(inner, 1, doc, of=of)


async def test_repeating_a_start_inside_its_conversations_block_does_not_wait(client):
    first = await client.start("test.t", 1, request_id="r")
    conversation = await client.conversation(id=(await first.info()).conversation_id)
    async with conversation.commit() as tx:
        tx.append("summary", head=tx.append("note"))
        await tx.doc(counter)
        with suppress(Refused):
            assert (await client.start("test.t", 1, request_id="r")).id == first.id

    assert [info.id async for info in client.tasks()] == [first.id]
