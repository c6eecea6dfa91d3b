"""A connection is cut at the moment of a commit."""

import asyncio
import os
import re

import pytest

from perdure import CommitUnknown, Runtime, Unavailable, task
from tests.faults.helpers import echo, held, pay
from tests.faults.inspection import kinds_of_entries, restarts_of
from tests.faults.stage import PATIENCE, Stage

ENTRY = "marker-of-the-commit"
SOON = 15


def sent_alone():
    """Matches a commit that is one statement, by the name that batches prepare it under."""
    return lambda request: b"perdure_" in request and ENTRY.encode() in request


def is_commit(request):
    return b"COMMIT\0" in request


def is_claim(request):
    """Under locks it ends in COMMIT. An idle worker's is one batch, with a name of our own."""
    return is_commit(request) or (bool(re.search(rb'(?s)perdure_\d.*"status":"running"', request)))


def cut(proxy, moment, predicate, *, stay_away=False):
    """Returns an event that is set at the cut."""
    trap = proxy.cut_after_reply if moment == "after" else proxy.cut_before
    return trap(predicate, stay_away=stay_away)


async def cached_conversation(harness):
    """A harness keeps a busy conversation's row, and can then commit to it in one statement."""
    conversation = await harness.conversation()
    await conversation.start(echo, 1)
    return conversation


async def append(conversation):
    async with conversation.commit() as tx:
        tx.append(ENTRY)


async def sprung(event):
    assert await asyncio.to_thread(event.wait, PATIENCE)


either_moment = pytest.mark.parametrize("moment", ["before", "after"])


@pytest.fixture
async def remote(proxy, client, open_client):
    return await open_client(url=proxy.url)


# ---- Clients ----


@either_moment
@pytest.mark.parametrize("cached", [True, False], ids=["cached", "uncached"])
async def test_a_clients_buffered_commit_is_stored_once(proxy, remote, client, moment, cached):
    made = await cached_conversation(remote if cached else client)
    conversation = await remote.conversation(id=made.id)
    was_cut = cut(proxy, moment, sent_alone() if cached else is_commit)

    await append(conversation)

    assert was_cut.is_set()
    assert await kinds_of_entries(conversation) == [ENTRY]


@either_moment
async def test_a_start_without_a_request_id_makes_one_task(proxy, remote, moment):
    was_cut = cut(proxy, moment, sent_alone())

    handle = await remote.start(ENTRY, 1)

    assert was_cut.is_set()
    assert not handle.duplicate
    assert [info.id async for info in remote.tasks()] == [handle.id]


@either_moment
async def test_each_commit_of_a_batch_is_stored_once(proxy, remote, client, moment):
    conversations = [await cached_conversation(remote) for _ in range(6)]
    # The batch skips this one, which has changed since it was cached.
    await (await client.conversation(id=conversations[0].id)).write("other")
    was_cut = cut(proxy, moment, sent_alone())

    await asyncio.gather(*map(append, conversations))

    assert was_cut.is_set()
    for conversation in conversations:
        assert (await kinds_of_entries(conversation)).count(ENTRY) == 1


async def test_a_client_learns_that_its_reading_commit_was_stored(proxy, remote, stage, database):
    conversation = await remote.conversation()
    was_cut = cut(proxy, "after", is_commit)

    async with conversation.commit() as tx:
        await pay(tx, stage)

    assert was_cut.is_set()
    assert await database.payments(conversation) == (1, 1, 1)


async def test_a_client_learns_that_its_reading_commit_was_not_stored(
    proxy, remote, stage, database
):
    conversation = await remote.conversation()
    cut(proxy, "before", is_commit)

    with pytest.raises(Unavailable, match="nothing was stored"):
        async with conversation.commit() as tx:
            await pay(tx, stage)

    assert await database.payments(conversation) == (0, 0, 0)


@either_moment
async def test_a_reading_commit_is_unknown_while_the_database_stays_away(
    proxy, remote, stage, database, moment
):
    conversation = await remote.conversation()
    cut(proxy, moment, is_commit, stay_away=True)

    with pytest.raises(CommitUnknown):
        async with asyncio.timeout(SOON), conversation.commit() as tx:
            await pay(tx, stage)

    proxy.admit()
    assert await database.payments(conversation) == ((1, 1, 1) if moment == "after" else (0, 0, 0))


@either_moment
async def test_repeating_the_request_id_settles_an_unknown_commit(proxy, remote, moment):
    cut(proxy, moment, sent_alone(), stay_away=True)

    with pytest.raises(CommitUnknown, match="request id"):
        await asyncio.wait_for(remote.start(ENTRY, 1, request_id="order"), SOON)
    proxy.admit()
    handle = await remote.start(ENTRY, 1, request_id="order")

    assert handle.duplicate == (moment == "after")
    assert [info.id async for info in remote.tasks()] == [handle.id]


async def test_a_repeat_while_the_database_is_still_away_is_unavailable_and_does_not_hang(
    proxy, remote, client
):
    conversation = await remote.conversation(id=(await client.conversation()).id)
    cut(proxy, "after", sent_alone(), stay_away=True)
    with pytest.raises(CommitUnknown):
        await conversation.write(ENTRY, request_id="order")

    with pytest.raises(Unavailable):
        await asyncio.wait_for(conversation.write(ENTRY, request_id="order"), SOON)


async def test_a_commit_that_reaches_the_server_after_it_was_called_lost_is_not_stored_twice(
    proxy, remote
):
    conversation = await cached_conversation(remote)
    late = proxy.hold(sent_alone())
    writing = asyncio.create_task(append(conversation))
    await sprung(late.sprung)
    retry = proxy.hold(lambda request: b"ORDER BY id FOR NO KEY UPDATE" in request)

    proxy.cut_clients()
    await sprung(retry.sprung)
    late.released.set()
    await sprung(late.answered)
    retry.released.set()
    await writing

    assert await kinds_of_entries(conversation) == [ENTRY]


# ---- Tasks ----


@task("faults.buffered")
async def buffered(rt: Runtime[Stage, None]):
    async with rt.commit() as tx:
        tx.append("warms the cache")
    rt.input.note("started")
    await rt.input.cue("commit")
    async with rt.commit() as tx:
        tx.append(ENTRY)
        tx.checkpoint(after_buffered())


@buffered.phase
async def after_buffered(rt: Runtime[Stage, None]):
    rt.input.note("next phase")
    await rt.complete(None)


@task("faults.reading")
async def reading(rt: Runtime[Stage, None]):
    rt.input.note("started")
    await rt.input.cue("commit")
    async with rt.commit() as tx:
        await pay(tx, rt.input)
        tx.checkpoint(after_reading())


@reading.phase
async def after_reading(rt: Runtime[Stage, None]):
    rt.input.note("next phase")
    await rt.complete(None)


async def cut_a_tasks_commit(proxy, stage, moment, predicate, away):
    await stage.reached("started")
    was_cut = cut(proxy, moment, predicate, stay_away=away > 0)
    stage.note("commit")
    await sprung(was_cut)
    await asyncio.sleep(away)
    proxy.admit()


# Long enough for a client to have been told CommitUnknown, which a task never is.
back_at_once_or_late = pytest.mark.parametrize("away", [0, 6], ids=["back", "away"])


@either_moment
@back_at_once_or_late
async def test_a_tasks_buffered_commit_is_stored_once_with_no_rerun(
    proxy, client, open_worker, stage, moment, away
):
    await open_worker(buffered, url=proxy.url)
    conversation = await client.conversation()
    handle = await conversation.start(buffered, stage)

    await cut_a_tasks_commit(proxy, stage, moment, sent_alone(), away)

    await handle.result(PATIENCE)
    assert await kinds_of_entries(conversation) == ["warms the cache", ENTRY]
    assert (stage.count("started"), stage.count("next phase")) == (1, 1)


@either_moment
@back_at_once_or_late
async def test_a_tasks_reading_commit_is_stored_once_and_reruns_only_if_it_was_lost(
    proxy, client, open_worker, stage, database, moment, away
):
    await open_worker(reading, url=proxy.url)
    conversation = await client.conversation()
    handle = await conversation.start(reading, stage)

    await cut_a_tasks_commit(proxy, stage, moment, is_commit, away)

    await handle.result(PATIENCE)
    assert await database.payments(conversation) == (1, 1, 1)
    assert stage.count("started") == (1 if moment == "after" else 2)
    assert stage.count("next phase") == 1
    assert await restarts_of(handle) == []


# ---- Claims ----


@either_moment
async def test_a_task_whose_claim_was_cut_runs_once_and_costs_no_slot(
    proxy, client, open_worker, stage, moment
):
    await open_worker(held, url=proxy.url, concurrency=1)
    was_cut = cut(proxy, moment, is_claim)
    stage.note("finish")

    for runs in (1, 2):
        assert await (await client.start(held, stage)).result(PATIENCE) == os.getpid()
        assert stage.count("started") == runs
    assert was_cut.is_set()


async def test_a_claim_in_doubt_does_not_hang_the_calls_of_its_process(proxy, client, open_worker):
    worker = await open_worker(echo, url=proxy.url)
    was_cut = cut(proxy, "after", is_claim, stay_away=True)
    handle = await client.start(echo, 1)
    await sprung(was_cut)

    try:
        with pytest.raises(Unavailable):
            await asyncio.wait_for(worker.start(echo, 2), SOON)
    finally:
        proxy.admit()
    assert await handle.result(PATIENCE) == 1


async def test_a_connection_lost_while_a_large_batch_goes_out_stops_no_commit(proxy, open_client):
    harness = await open_client(url=proxy.url)
    held = proxy.hold(lambda request: b"x" * 1000 in request)
    large = asyncio.ensure_future(harness.start("unserved", "x" * 20_000_000))
    await sprung(held.sprung)
    proxy.cut_all()
    held.released.set()

    stored = [await asyncio.wait_for(large, PATIENCE), await harness.start("unserved", "small")]
    assert [info.id async for info in harness.tasks()] == [handle.id for handle in stored]
