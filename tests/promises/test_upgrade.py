"""Upgrading a store under live processes of the first release."""

import asyncio
import sys
from pathlib import Path

import psycopg
import pytest

from perdure.migrations.schema import HEAD, VERSION_TABLE
from tests.functions.helpers import until_receiving
from tests.promises import release, shop
from tests.support.harness_fixtures import until, until_status
from tests.support.invariants import violations
from tests.support.processes import read_until
from tests.support.programs import run_program
from tests.tasks.helpers import PATIENCE, ending, result

pytestmark = [pytest.mark.slow, pytest.mark.no_tables]


@pytest.fixture(scope="module")
def old_code(tmp_path_factory):
    return release.unpack(tmp_path_factory.mktemp("release"))


@pytest.fixture
def old(old_code, database_url, schema):
    return lambda: release.old_process(old_code, shop.__file__, database_url, schema)


async def tell(process, line):
    process.stdin.write(f"{line}\n".encode())
    return (await asyncio.wait_for(read_until(process, "done"), PATIENCE)).partition(" ")[2]


def effects(capsys):
    lines = capsys.readouterr().out.splitlines()
    return sorted(line.removeprefix("effect ") for line in lines if line.startswith("effect"))


async def test_functions_that_it_left_in_mid_run_finish_with_no_call_repeated(
    old, open_worker, database_url, schema, capsys
):
    async def both_are_receiving():
        with psycopg.connect(database_url) as connection:
            return connection.execute(f"SELECT count(*) = 2 FROM {schema}.signals").fetchone()[0]

    async with old() as worker:
        await tell(worker, "work")
        ids = [await tell(worker, f"start {order}") for order in "ab"]
        await until(both_are_receiving)
    harness = await open_worker(*shop.TASKS, park_after=0)
    shipped, cancelled = [await harness.task(id) for id in ids]
    await cancelled.abort()
    await until_status(shipped, "sleeping")
    await shipped.signal(shop.packed, "a")
    assert (await result(shipped), await ending(cancelled)) == ("ship a", "aborted")
    assert effects(capsys) == ["release a", "release b", "ship a"]


async def test_its_clients_and_workers_go_on_beside_new_ones(old, open_client, capsys):
    async with old() as client:
        async with old() as worker:
            await tell(worker, "work")
            first = await tell(client, "start a")
            harness = await open_client(*shop.TASKS, park_after=0)
            await until_receiving(first := await harness.task(first))
            await harness.resume()
            assert await tell(client, "submit hello") == "re: hello"
            await until_receiving(second := await harness.task(await tell(client, "start b")))
            assert (await second.info()).status == "running"  # the old worker could not wake it
            assert await tell(client, "signal a") == "delivered"
            assert await result(first) == "ship a"
        await until_status(second, "sleeping")
        assert await tell(client, "signal b") == "delivered"
        assert await result(second) == "ship b"
        assert await tell(client, "submit again") == "re: again"
    ran = effects(capsys)
    assert len(ran) == len(set(ran))


async def test_its_worker_and_client_stay_busy_through_the_migration(
    old, open_client, database_url, schema
):
    def value_of(query):
        with psycopg.connect(database_url) as connection:
            return connection.execute(query.replace("$schema", schema)).fetchone()[0]

    async def until_more_are_answered():
        before = value_of("SELECT count(*) FROM $schema.submissions")

        async def has_grown():
            return value_of("SELECT count(*) FROM $schema.submissions") > before + 3

        await until(has_grown)

    revision = f"SELECT version_num FROM $schema.{VERSION_TABLE}"
    migrate = [Path(sys.executable).with_name("perdure"), "migrate", "--schema", schema]
    async with old() as worker, old() as client:
        assert await tell(worker, "work") == "working"
        order = await tell(client, "start a")
        await tell(client, "chatter")
        await until_more_are_answered()
        assert value_of(revision) == "0001"

        await asyncio.to_thread(run_program, *migrate, cwd=release.REPOSITORY, url=database_url)

        assert value_of(revision) == HEAD
        await until_more_are_answered()
        answered = int(await tell(client, "hush"))
        async with old() as latecomer:
            assert await tell(latecomer, "work") == "refused"
            assert await tell(latecomer, "signal a") == "delivered"
        harness = await open_client()
        assert await result(await harness.task(order)) == "ship a"  # only the old worker can

    desk = await harness.conversation("desk")
    assert [entry.kind async for entry in desk.entries()] == ["input", "answer"] * answered
    assert violations(database_url, schema) == []
