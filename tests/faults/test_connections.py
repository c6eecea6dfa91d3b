"""Connections that are silent, narrow, pooled, or set up otherwise than perdure would."""

import asyncio

import psycopg
import pytest
from sqlalchemy import create_engine, event, make_url, text
from sqlalchemy.ext.asyncio import create_async_engine
from structlog.testing import capture_logs

from perdure import (
    DefinitionError,
    Harness,
    InvalidValue,
    Unavailable,
    durable,
    sync,
    transaction,
)
from tests.faults.stage import LEASE, PATIENCE
from tests.support.harness_fixtures import until
from tests.support.invariants import violations
from tests.support.pgbouncer import PgBouncer
from tests.support.postgres import ThrowawayPostgres


@durable("length")
async def length(ctx, text):
    return len(text)


@durable("fan_out")
async def fan_out(ctx, shape):
    return sum(await ctx.map(length, ["x" * shape[1]] * shape[0]))


@durable("make")
async def make(ctx, size):
    return "x" * size


@transaction("show")
async def show(tx, name):
    return (await (await tx.connection()).execute(text(f"SHOW {name}"))).scalar()


TASKS = [length, fan_out, make, show]


async def run(harness, task, input):
    return await (await harness.start(task, input)).result(PATIENCE)


async def test_new_connections_that_are_cut_at_once_are_an_outage(open_client, monkeypatch):
    client = await open_client()
    with monkeypatch.context() as patch:
        for module in ("pool", "wire"):
            patch.setattr(f"perdure.storage.postgres.{module}.has_hung_up", lambda _: True)
        patch.setattr("perdure.storage.postgres.wire._JUST_NOW", 0)
        with pytest.raises(Unavailable, match="hangs up"):
            await client.paused()
    assert await client.paused() == {}


async def test_what_long_gone_processes_left_is_swept(database_url, schema, client, open_worker):
    long_ago = "now() - interval '1 year'"
    with psycopg.connect(database_url, autocommit=True) as database:
        database.execute(
            f"""SET search_path = {schema};
            INSERT INTO receipts SELECT gen_random_uuid(), 1, '{{}}', false, {long_ago}
            FROM generate_series(1, 50);
            INSERT INTO workers (id, host, pid, state, lease, started_at, beat_at, revision)
            VALUES (gen_random_uuid(), '', 1, 'stopped', 30, {long_ago}, {long_ago}, '0002')"""
        )
        await open_worker(*TASKS)

        async def swept():
            left = """SELECT FROM receipts WHERE at < now() - interval '1 day'
                UNION ALL SELECT FROM workers WHERE state = 'stopped'"""
            return not database.execute(left).fetchall()

        await until(swept)


async def test_silent_connections_are_replaced(proxy, client, open_worker):
    await open_worker(*TASKS, url=proxy.url, lease=LEASE)
    assert await run(client, length, "a") == 1
    proxy.silence_all()
    assert await run(client, length, "ab") == 2


async def test_a_clients_commit_on_a_silent_connection_is_stored_once(proxy, open_client):
    client = await open_client(url=proxy.url, lease=LEASE)
    await client.start("first", None)
    proxy.silence_all()
    await client.start("second", None)
    assert [info.name async for info in client.tasks()] == ["first", "second"]


async def test_one_silent_connection_has_the_idle_ones_replaced_too(proxy, open_client):
    client = await open_client(url=proxy.url, lease=LEASE)
    handle = await client.start("first", None)
    await asyncio.gather(*(handle.info() for _ in range(8)))
    proxy.silence_all()
    await handle.info()
    swallowed = proxy.swallowed

    await asyncio.gather(*(client.start("later", None) for _ in range(8)))
    await asyncio.gather(*(handle.info() for _ in range(8)))

    assert (swallowed > 0, proxy.swallowed) == (True, swallowed)


@pytest.mark.slow
async def test_one_silent_connection_has_the_busy_ones_given_up_too(proxy, open_client):
    client = await open_client(url=proxy.url, lease=3600)
    handle = await client.start("first", None)
    await handle.info()
    proxy.silence_all()

    async with asyncio.timeout(PATIENCE):
        info, _ = await asyncio.gather(handle.info(), client.start("later", None))

    assert (info.name, proxy.swallowed > 1) == ("first", True)


async def test_a_commit_too_large_for_one_message_is_split(proxy, open_worker):
    proxy.most_bytes = 1_000_000
    harness = await open_worker(*TASKS, url=proxy.url)
    assert await run(harness, fan_out, [20, 150_000]) == 3_000_000
    handles = await asyncio.gather(*(harness.start(length, "x" * 90_000) for _ in range(40)))
    assert [await handle.result(PATIENCE) for handle in handles] == [90_000] * 40


async def test_a_value_too_large_for_one_message_is_refused(proxy, open_worker):
    proxy.most_bytes = 1_000_000
    harness = await open_worker(*TASKS, url=proxy.url)
    with pytest.raises(InvalidValue, match="too large for the server"):
        await harness.start(length, "x" * 2_000_000)
    for task, input in [(make, 2_000_000), (fan_out, [1, 2_000_000])]:
        fault = await (await harness.start(task, input)).wait(PATIENCE)
        assert "too large for the server" in fault.message


async def test_small_tasks_pass_a_backlog_of_large_ones(client, open_worker):
    order = []

    @durable("sized")
    async def sized(ctx, text):
        order.append(len(text))

    handles = [await client.start(sized, "x" * size) for size in [1_100_000] * 5 + [1]]
    await open_worker(sized)
    await asyncio.gather(*(handle.result(PATIENCE) for handle in handles))
    assert order.index(1) <= 1


async def test_a_pooler_is_found_unannounced_and_keeps_none_of_our_settings(
    database_url, open_worker
):
    with PgBouncer(database_url, pool_size=2) as pooler:
        harness = await open_worker(*TASKS, url=pooler.url)
        assert await asyncio.gather(*(run(harness, length, "ab") for _ in range(20))) == [2] * 20
        with psycopg.connect(pooler.url) as one, psycopg.connect(pooler.url) as other:
            for connection in (one, other):
                assert connection.execute("SHOW enable_seqscan").fetchone() == ("on",)


@pytest.mark.parametrize("pooler", [False, True])
async def test_the_defaults_of_a_role_have_no_effect(open_worker, monkeypatch, pooler):
    monkeypatch.setenv("PGDATESTYLE", "German")
    monkeypatch.setenv("PGCLIENTENCODING", "LATIN1")
    monkeypatch.setenv("PGOPTIONS", "-c synchronous_commit=off")
    harness = await open_worker(*TASKS, pooler=pooler)
    chat = await harness.conversation("日本")
    handle = await chat.start(show, "synchronous_commit")
    assert await handle.result(PATIENCE) == "on"
    assert (await handle.info()).created_at.year > 2000
    assert (await harness.conversation(id=chat.id)).name == "日本"


async def test_a_worker_names_the_servers_unsafe_settings_once():
    with ThrowawayPostgres(fsync="off") as server, capture_logs() as logs:
        async with Harness.open(server.url) as harness:
            await harness.resume()
    assert [line["settings"] for line in logs if "settings" in line] == [["fsync=off"]]


@pytest.fixture
def url(postgres):
    return make_url(postgres.url).set(drivername="postgresql+psycopg")


@pytest.mark.parametrize("make_engine", [create_engine, create_async_engine])
async def test_an_engines_options_and_events_apply(url, make_engine):
    engine = make_engine(url, connect_args={"options": "-c search_path=app"})

    @event.listens_for(getattr(engine, "sync_engine", engine), "connect")
    def set_zone(connection, _):
        connection.cursor().execute("SET TIME ZONE 'Asia/Tokyo'")

    async with Harness.open(engine, tasks=TASKS) as harness:
        await harness.resume()
        found = [await run(harness, show, name) for name in ("search_path", "TimeZone")]
    assert found == ["app", "Asia/Tokyo"]


def test_an_engines_demand_for_tls_is_kept(url):
    with pytest.raises(Unavailable, match="SSL"):
        sync.Harness.open(create_engine(url, connect_args={"sslmode": "require"}))


async def test_another_drivers_engine_is_used_by_its_url_or_refused(url):
    other = url.set(drivername="postgresql+asyncpg")
    for where in (url, create_async_engine(other.update_query_dict({"ssl": "prefer"}))):
        async with Harness.open(where) as harness:
            assert (await harness.root()).name == "root"
    with pytest.raises(Unavailable, match="SSL"):
        async with Harness.open(create_async_engine(other.update_query_dict({"ssl": "require"}))):
            pass
    with pytest.raises(DefinitionError, match="connect_args"):
        async with Harness.open(create_async_engine(other, connect_args={"ssl": "require"})):
            pass


async def test_a_task_that_its_worker_does_not_run_is_reported_and_recovered(
    client, open_worker, database, database_url, schema
):
    async def plant():
        handle = await client.start("unserved", "abc")
        await database.rows(
            "UPDATE $schema.tasks SET name = 'length', status = 'running', run_at = NULL,"
            " worker_id = (SELECT id FROM $schema.workers WHERE state = 'live')"
            f" WHERE id = '{handle.id}'"
        )
        return handle

    async def reported():
        return await asyncio.to_thread(violations, database_url, schema)

    worker = await open_worker(*TASKS, lease=15)
    await run(worker, length, "its first look is over")
    handle = await plant()
    assert [(each.invariant, each.id) for each in await until(reported)] == [
        ("unheld_task", handle.id)
    ]
    assert await handle.result(PATIENCE) == 3
