"""`connection=`: a submission, start or commit as part of the caller's own transaction."""

import asyncio
from contextlib import suppress

import pytest
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import AsyncSession

from perdure import (
    CommitConflict,
    ConversationBusy,
    InvalidValue,
    NotFound,
    PerdureError,
    Refused,
    Submission,
)
from tests.documents.helpers import Count, append, counter, set_count, shared, transcript
from tests.submissions.puppet import fate, status


@pytest.fixture(params=["AsyncConnection", "AsyncSession"])
async def host(request, engine, client):
    async with (
        engine.connect() if request.param == "AsyncConnection" else AsyncSession(engine) as h
    ):
        yield h


async def do_everything(client, conversation, host):
    await conversation.submit("U", request_id="u", connection=host)
    await conversation.submit("F", connection=host)
    await conversation.start("test.t", 1, connection=host)
    await client.start("test.t", 2, request_id="alone", connection=host)
    async with conversation.commit(connection=host) as tx:
        tx.append("note", "buffered")
    async with conversation.commit(connection=host) as tx:
        (await tx.doc(counter)).n += 1
        await tx.doc(shared)


async def test_everything_appears_when_the_caller_commits(client, unserved, host, orders, tables):
    before = tables.counts()
    await orders.add(host, 1)
    await do_everything(client, unserved, host)
    assert tables.counts() == before

    await host.commit()

    assert await orders.stored() == [1]
    assert await transcript(unserved) == ["U", "buffered"]
    assert await unserved.read(counter) == Count(1)
    assert (len(await unserved.queued()), tables.count("tasks")) == (1, 3)


async def test_nothing_appears_or_is_remembered_if_the_caller_rolls_back(
    client, unserved, host, tables
):
    await set_count(unserved, 5)
    before = tables.counts()
    await do_everything(client, unserved, host)

    await host.rollback()

    assert tables.counts() == before
    assert await unserved.read(counter) == Count(5)
    assert not (await unserved.submit("again", request_id="u", when_busy="reject")).duplicate
    assert not (await client.start("test.t", 2, request_id="alone")).duplicate


async def test_a_callers_savepoint_takes_a_submission_back(unserved, host):
    await unserved.submit("U", connection=host)
    savepoint = await host.begin_nested()
    await unserved.submit("undone", connection=host)
    await savepoint.rollback()
    kept = await unserved.submit("F", connection=host)
    await host.commit()

    assert [s.id for s in await unserved.queued()] == [kept.id]


async def test_the_run_starts_without_a_poll_once_the_caller_commits(open_chat, puppet, host):
    chat = await open_chat(poll=3600)
    submission = await chat.submit("U", connection=host)
    await host.commit()

    await (await puppet.next_run()).complete("A")

    assert await fate(submission) == "A"


async def test_a_refusal_leaves_the_callers_transaction_usable(unserved, host, orders):
    await orders.add(host, 1)
    await unserved.submit("U", connection=host)
    with pytest.raises(ConversationBusy):
        await unserved.submit("rejected", when_busy="reject", connection=host)
    with pytest.raises(Refused):  # noqa: PT012
        async with unserved.commit(connection=host) as tx:
            tx.append("summary", "undone", head=tx.append("note", "undone"))
            await tx.submit("rejected", when_busy="reject")
    await orders.add(host, 2)
    await host.commit()

    assert await orders.stored() == [1, 2]
    assert await transcript(unserved) == ["U"]


@pytest.mark.parametrize("level", ["REPEATABLE READ", "SERIALIZABLE"])
async def test_a_stricter_isolation_level_is_refused(unserved, host, orders, level):
    await host.execute(text(f"SET TRANSACTION ISOLATION LEVEL {level}"))
    with pytest.raises(Refused, match=f"{level}.*READ COMMITTED"):
        await unserved.submit("U", connection=host)
    await orders.add(host, 1)
    await host.commit()

    assert (await orders.stored(), await transcript(unserved)) == ([1], [])


async def test_a_connection_in_autocommit_mode_is_refused(unserved, engine):
    async with engine.execution_options(isolation_level="AUTOCOMMIT").connect() as connection:
        with pytest.raises(Refused, match="autocommit"):
            await unserved.submit("U", connection=connection)

    assert await transcript(unserved) == []


async def test_the_callers_settings_are_as_they_were(unserved, host):
    await host.execute(text("SET LOCAL lock_timeout = '77s'"))
    before = (await host.execute(text("SHOW ALL"))).all()
    await unserved.submit("U", connection=host)
    with pytest.raises(ConversationBusy):
        await unserved.submit("F", when_busy="reject", connection=host)

    assert (await host.execute(text("SHOW ALL"))).all() == before


async def test_others_get_a_conflict_until_the_callers_transaction_ends(
    open_client, unserved, host, engine, orders
):
    impatient = await open_client(lease=1)
    same, unrelated = await impatient.conversation(id=unserved.id), await impatient.root()
    await unserved.submit("U", connection=host)

    with pytest.raises(CommitConflict, match="nothing was stored"):
        await same.submit("F")
    async with engine.begin() as second:
        with pytest.raises(CommitConflict):
            await same.submit("F", connection=second)
        await orders.add(second, 1)
    await append(unrelated, "not locked")
    await host.commit()

    assert await status(await same.submit("F")) == "queued"
    assert (len(await same.queued()), await orders.stored()) == (1, [1])


@pytest.mark.parametrize(("end", "duplicate"), [("commit", True), ("rollback", False)])
async def test_a_repeat_follows_the_fate_of_the_transaction_that_it_waited_for(
    client, unserved, host, end, duplicate
):
    def send(**options):
        yield unserved.submit("U", request_id="r", **options)
        yield client.start("test.t", 1, request_id="r", **options)

    for sending in send(connection=host):
        await sending
    *repeats, _ = await asyncio.gather(*send(), getattr(host, end)())

    assert [repeat.duplicate for repeat in repeats] == [duplicate] * 2


async def test_a_handle_is_not_found_until_it_is_committed(client, unserved, host):
    submission = await unserved.submit("U", connection=host)
    task = await client.start("test.t", 1, connection=host)

    for call in (submission.wait, submission.info, task.wait, task.result):
        with pytest.raises(NotFound, match="has committed"):
            await call()
    await host.commit()
    assert await status(submission) == "placed"


async def test_a_connection_of_the_wrong_type_is_refused(unserved, engine):
    for wrong in (engine, "postgresql://", object()):
        with pytest.raises(InvalidValue, match="AsyncConnection or AsyncSession"):
            await unserved.submit("U", connection=wrong)


async def test_a_connection_that_is_not_open_raises_our_own_error(unserved, engine):
    async with engine.connect() as closed:
        pass

    for connection in (closed, engine.connect()):
        with pytest.raises(PerdureError, match="`connection`"):
            await unserved.submit("U", connection=connection)


async def test_a_transaction_that_has_already_failed_is_refused_with_advice(unserved, host):
    with pytest.raises(DBAPIError):
        await host.execute(text("SELECT 1 / 0"))

    with pytest.raises(PerdureError, match=r"(?i)roll (it )?back"):
        await unserved.submit("U", connection=host)


async def test_a_block_whose_caller_rolled_back_inside_it_stores_nothing(unserved, host):
    with pytest.raises(PerdureError):  # noqa: PT012
        async with unserved.commit(connection=host) as tx:
            tx.append("summary", head=tx.append("note"))
            await tx.doc(counter)
            await host.rollback()
    await host.commit()

    assert (await transcript(unserved), await unserved.read(counter)) == ([], None)


async def test_concurrent_calls_on_one_connection_store_exactly_those_that_returned(unserved, host):
    await unserved.submit("U", connection=host)
    results = await asyncio.gather(
        *(unserved.submit(n, connection=host) for n in range(3)), return_exceptions=True
    )
    with suppress(DBAPIError):
        await host.commit()

    assert all(isinstance(result, Submission | PerdureError) for result in results)
    returned = {result.id for result in results if isinstance(result, Submission)}
    assert {s.id for s in await unserved.queued()} == returned
    assert await transcript(unserved) == ["U"]
