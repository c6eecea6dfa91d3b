"""Mistaken ids and arguments raise our own errors, with advice, and store nothing."""

import uuid
from datetime import date

import pytest

from perdure import DefinitionError, InvalidValue, NotFound, Refused, Signal
from tests.documents.helpers import (
    UNKNOWN_ID,
    Count,
    append,
    counter,
    listed,
    scratch,
    set_count,
    shared,
    transcript,
)

BAD_IDS = [UNKNOWN_ID, "nonsense", "", "\0", "\ud800", "x" * 10_000, 7, b"id", date(2020, 1, 1)]
signal = Signal("test.signal", int)

CALLS_WITH_AN_ID = {
    "conversation": lambda h, c, id: h.conversation(id=id),
    "submission": lambda h, c, id: h.submission(id),
    "task": lambda h, c, id: h.task(id),
    "read of": lambda h, c, id: h.read(counter, of=id),
    "read by name of": lambda h, c, id: h.read(counter.kind, of=id),
    "read of a task": lambda h, c, id: h.read(scratch, of=id),
    "history of": lambda h, c, id: listed(h.history(counter, of=id)),
    "as_of": lambda h, c, id: c.read(counter, as_of=id),
    "after": lambda h, c, id: transcript(c, after=id),
    "fork": lambda h, c, id: c.fork(id),
}


def buffered(call):
    async def step(tx, *arguments):
        call(tx, *arguments)

    return step


STEPS_WITH_AN_ID = {
    "doc": lambda tx, id: tx.doc(counter, of=id),
    "doc of a task": lambda tx, id: tx.doc(scratch, of=id),
    "retire": lambda tx, id: tx.retire(counter, of=id),
    "rewind": lambda tx, id: tx.rewind(counter, id),
    "submit": lambda tx, id: tx.submit("x", conversation=id),
    "write": lambda tx, id: tx.write("note", conversation=id),
    "write's head": lambda tx, id: tx.write("note", head=id, request_id="r"),
    "signal": lambda tx, id: tx.signal(id, signal, 1),
    "append": buffered(lambda tx, id: tx.append("note", conversation=id)),
    "append's head": buffered(lambda tx, id: tx.append("note", head=id)),
    "create_task": buffered(lambda tx, id: tx.create_task("test.t", None, conversation=id)),
}

BAD_STEPS = [
    (lambda tx: tx.doc(Count), InvalidValue, "document's kind"),
    (lambda tx: tx.doc(counter, key=""), InvalidValue, "key: it is empty"),
    (lambda tx: tx.doc(counter, key=1), InvalidValue, "key: it is of type int"),
    (lambda tx: tx.doc(scratch), Refused, "of=<its id>"),
    (lambda tx: tx.doc(shared, of=UNKNOWN_ID), Refused, "Leave that out"),
    (lambda tx: tx.submit("x", when_busy="queue"), InvalidValue, "'follow_up'"),
    (lambda tx: tx.submit("x", when_idle="wait"), InvalidValue, "'start'"),
    (lambda tx: tx.submit(object()), InvalidValue, "submitted content"),
    (lambda tx: tx.submit("x", request_id=7), InvalidValue, "request id"),
    (lambda tx: tx.write(None), InvalidValue, "kind"),
    (lambda tx: tx.signal(UNKNOWN_ID, int, 1), InvalidValue, "signal's name"),
    (lambda tx: tx.signal(UNKNOWN_ID, signal, "1"), InvalidValue, "signal test.signal"),
    (buffered(lambda tx: tx.append({"text": "hi"})), InvalidValue, "kind"),
    (buffered(lambda tx: tx.append("note", print)), InvalidValue, "data of entry note"),
    (buffered(lambda tx: tx.create_task(print, None)), DefinitionError, "@task"),
    (buffered(lambda tx: tx.create_conversation(responder=7)), DefinitionError, "@task"),
]


async def commit_with(conversation, step, *arguments):
    async with conversation.commit() as tx:
        tx.append("summary", head=tx.append("note"))
        (await tx.doc(counter)).n += 1
        await step(tx, *arguments)


@pytest.mark.parametrize("call", CALLS_WITH_AN_ID.values(), ids=CALLS_WITH_AN_ID)
async def test_an_unknown_or_malformed_id_is_not_found(harness, conversation, call):
    await set_count(conversation, 1)
    for id in BAD_IDS:
        with pytest.raises(NotFound, match=r"\. (Pass|Check) the") as caught:
            await call(harness, conversation, id)
        assert len(str(caught.value).encode()) < 400


@pytest.mark.parametrize("step", STEPS_WITH_AN_ID.values(), ids=STEPS_WITH_AN_ID)
async def test_an_unknown_or_malformed_id_keeps_the_whole_commit_out(conversation, tables, step):
    before = tables.counts()
    for id in BAD_IDS:
        with pytest.raises(NotFound, match=r"\. (Pass|Check) the"):
            await commit_with(conversation, step, id)

    assert tables.counts() == before


async def test_a_bad_argument_keeps_the_whole_commit_out(conversation, tables):
    before = tables.counts()
    for step, error, message in BAD_STEPS:
        with pytest.raises(error, match=message):
            await commit_with(conversation, step)

    assert tables.counts() == before


async def test_the_id_of_another_kind_of_thing_is_not_found(harness, conversation):
    task = await conversation.start("test.never_run", None)

    with pytest.raises(NotFound, match="no conversation"):
        await set_count(conversation, 1, counter, of=task.id)
    with pytest.raises(NotFound, match="no task"):
        await set_count(conversation, 1, scratch, of=conversation.id)
    with pytest.raises(NotFound, match="no submission"):
        await harness.submission(task.id)


async def test_a_harness_must_be_told_whose_document_to_read(harness):
    with pytest.raises(Refused, match="of=<its id>"):
        await harness.read(counter)


@pytest.mark.parametrize("spell", [uuid.UUID, str.upper, lambda id: f" {id}\n"])
async def test_any_spelling_of_an_id_names_the_same_entry(conversation, spell):
    (entry,) = await append(conversation, "first")
    for spelling in (spell(entry), entry):
        async with conversation.commit() as tx:
            await tx.write("summary", head=spelling, request_id="r")

    assert [e.head async for e in conversation.entries(after=spell(entry))] == [entry]
    assert (await conversation.fork(spell(entry))).parent.at == entry


async def test_a_tx_cannot_be_used_after_its_block(conversation):
    async with conversation.commit() as tx:
        pass

    with pytest.raises(Refused, match="inside its `async with`"):
        tx.append("late")
    with pytest.raises(Refused, match="inside its `async with`"):
        await tx.doc(counter)


async def test_a_conversations_id_given_as_a_name_makes_no_second_conversation(open_client):
    harness = await open_client()
    conversation = await harness.conversation()
    with pytest.raises(InvalidValue, match="Pass it as id="):
        await harness.conversation(conversation.id)
