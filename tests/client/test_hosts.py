"""What a host does around a harness: other loops, its logging, many watchers, its environment."""

import asyncio
import logging
from contextlib import AsyncExitStack

import pytest
import structlog

from perdure import Harness, NotFound, Refused, Settings, durable, task
from tests.support.harness_fixtures import until_status
from tests.support.statements import statements
from tests.tasks.helpers import PATIENCE, Gate


@durable("hosts.broken")
async def broken(ctx, _):
    ctx.log.warning("about to break", cents=5)
    raise ValueError


async def test_deleting_a_conversation_tells_its_watchers_and_later_waits_work(open_worker):
    harness = await open_worker(broken)
    chat = await harness.conversation()
    async with chat.watch() as first, chat.watch() as second:
        waits = [asyncio.ensure_future(anext(events)) for events in (first, second)]
        await (await harness.start(broken, None)).wait(PATIENCE)
        await chat.delete()
        for error in await asyncio.gather(*waits, return_exceptions=True):
            assert isinstance(error, NotFound)
            assert f"There is no conversation {chat.id}." in str(error)
    other = await harness.conversation()
    async with other.watch() as events:
        next_one = asyncio.ensure_future(anext(events))
        await other.write("note")
        assert (await next_one).type == "entry"


async def test_another_event_loop_is_refused_and_harms_nothing(open_worker):
    harness = await open_worker(broken)
    handle = await harness.start(broken, None)
    for use in (lambda: harness.start(broken, None), handle.info, handle.wait, harness.root):
        with pytest.raises(Refused, match=r"perdure\.sync"):
            await asyncio.to_thread(asyncio.run, use())
    assert (await (await harness.start(broken, None)).wait(PATIENCE)).status == "faulted"


@pytest.fixture
def unconfigured_structlog():
    before = structlog.get_config() if structlog.is_configured() else None
    structlog.reset_defaults()
    yield
    structlog.reset_defaults()
    if before:
        structlog.configure(**before)


async def test_unconfigured_logs_go_to_the_standard_logger(
    unconfigured_structlog, open_worker, caplog, capsys
):
    await (await (await open_worker(broken)).start(broken, None)).wait(PATIENCE)
    ours = [
        r.getMessage()
        for r in caplog.records
        if (r.name, r.levelno) == ("perdure", logging.WARNING)
    ]
    assert any(line.startswith("about to break") and "cents=5" in line for line in ours)
    assert capsys.readouterr().out == ""


async def test_a_closed_log_stream_harms_nothing(unconfigured_structlog, open_worker, tmp_path):
    with (tmp_path / "log").open("w") as stream:
        structlog.configure(logger_factory=structlog.WriteLoggerFactory(stream))
    fault = await (await (await open_worker(broken)).start(broken, None)).wait(PATIENCE)
    assert (fault.error_type, fault.message) == ("ValueError", "")


async def test_watchers_of_one_conversation_share_their_reads(open_client):
    chat = await (await open_client()).conversation()
    async with AsyncExitStack() as stack:
        watchers = [await stack.enter_async_context(chat.watch()) for _ in range(50)]
        sent = stack.enter_context(statements())
        seen = asyncio.gather(*map(anext, watchers))
        await chat.write("note", {"seen": []})
        events = await seen
    assert 1 <= sum("'entry'" in text for text, _ in sent) <= 3
    assert len({id(each.data["data"]) for each in events}) == 50


async def test_the_schema_comes_from_the_environment(
    database_url, schema, open_client, monkeypatch
):
    root = await (await open_client()).root()
    monkeypatch.setenv("PERDURE_SCHEMA", schema)
    for options in ({}, {"settings": Settings(concurrency=5)}):
        async with Harness.open(database_url, **options) as harness:
            assert (await harness.root()).id == root.id


async def test_a_clients_defaults_do_not_decide_what_follows_a_run(open_worker, open_client):
    @task("hosts.responder")
    async def responder(rt):
        await rt.sleep(3600, then=rt.state)

    await open_worker(responder, after_failed_run="withdraw")
    client = await open_client()
    chat = await client.conversation(responder="hosts.responder")
    first, second = await chat.submit(1), await chat.submit(2)
    run = await client.task((await first.info()).run_id)
    await until_status(run, "sleeping")
    await run.abort(force=True)  # which ends the run in the client's own commit
    assert (await second.wait(PATIENCE)).reason == "run_failed"


async def test_a_background_abort_reaches_the_conversations_that_tasks_own(open_worker):
    gate = Gate()

    @durable("hosts.watcher")
    async def watcher(ctx, _):
        await gate.hold()

    @task("hosts.founder")
    async def founder(rt):
        async with rt.commit() as tx:
            tx.complete(tx.create_conversation())

    harness = await open_worker(watcher, founder)
    top = below = await harness.conversation()
    for _ in range(2):
        id = await (await below.start(founder, None)).result(PATIENCE)
        below = await harness.conversation(id=id)
    handle = await below.start(watcher, None, background=True)
    await gate.reached()
    await top.abort()
    assert not (await handle.info()).abort_requested
    await top.abort(background=True)
    assert (await handle.info()).outcome.status == "aborted"
