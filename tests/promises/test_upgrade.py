"""Upgrading a store under live processes of the first release."""

import asyncio

import psycopg
import pytest

from tests.functions.helpers import until_receiving
from tests.promises import release, shop
from tests.support.harness_fixtures import until, until_status
from tests.support.processes import read_until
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
