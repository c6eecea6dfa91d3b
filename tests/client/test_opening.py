import sys
import traceback
import uuid

import psycopg
import pytest
from sqlalchemy import create_engine, text
from sqlalchemy.ext.asyncio import create_async_engine

from perdure import DefinitionError, Harness, Runtime, Settings, Unavailable, task
from tests.support.addresses import LOOPBACK, free_port
from tests.support.postgres import ThrowawayPostgres
from tests.support.programs import run_program, scratch_database, url_with

pytestmark = pytest.mark.no_tables

PASSWORD = "hunter2"


@task("opening.double")
async def double(rt: Runtime[int, int]) -> None:
    await rt.complete(2 * rt.input)


async def runs_a_task(database, schema):
    async with Harness.open(database, tasks=[double], settings=Settings(schema=schema)) as harness:
        await harness.resume()
        return await (await harness.start(double, 21)).result(timeout=30) == 42


async def refusal(database, error_type):
    """The message of the error that opening raises. No part of its traceback has the password."""
    with pytest.raises(error_type) as raised:
        async with Harness.open(database):
            pass
    assert PASSWORD not in "".join(traceback.format_exception(raised.value))
    return str(raised.value)


def with_scheme(url, scheme):
    return f"{scheme}://{url.partition('://')[2]}"


@pytest.fixture
def closed_address():
    return f"{LOOPBACK}:{free_port()}"


@pytest.fixture(scope="module")
def guarded_url():
    """A role with a password, which is no superuser and owns nothing but its database."""
    with ThrowawayPostgres() as server:
        with psycopg.connect(server.url, autocommit=True) as admin:
            admin.execute(f"CREATE ROLE shop LOGIN PASSWORD '{PASSWORD}@/:#'")
            admin.execute("CREATE DATABASE shop OWNER shop")
        rules = server.log.parent / "cluster/pg_hba.conf"
        rules.write_text(f"host all shop {LOOPBACK}/32 scram-sha-256\n{rules.read_text()}")
        server.restart()
        yield f"postgresql://shop:{PASSWORD}%40%2F%3A%23@{LOOPBACK}:{server.port}/shop"


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg"])
async def test_each_spelling_of_a_url_opens(scheme, database_url, schema):
    assert await runs_a_task(with_scheme(database_url, scheme), schema)


async def test_a_hosts_engine_is_used_and_left_as_it_was(database_url, schema):
    engine = create_async_engine(with_scheme(database_url, "postgresql+psycopg"), pool_size=1)

    async def session():
        async with engine.connect() as connection:
            query = text("SELECT pg_backend_pid(), current_setting('statement_timeout')")
            return (await connection.execute(query)).one()

    try:
        before = await session()
        assert await runs_a_task(engine, schema)
        assert await session() == before
    finally:
        await engine.dispose()


async def test_with_no_url_the_environment_names_the_database(
    database_url, schema, open_client, monkeypatch, tmp_path
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PERDURE_DATABASE_URL", database_url)
    async with Harness.open(settings=Settings(schema=schema)) as harness:
        root = await harness.root()

    assert (await (await open_client()).root()).id == root.id
    assert list(tmp_path.iterdir()) == []


async def test_a_url_that_is_given_beats_the_environment(
    database_url, schema, closed_address, monkeypatch
):
    monkeypatch.setenv("PERDURE_DATABASE_URL", f"postgresql://{closed_address}/shop")
    assert await runs_a_task(database_url, schema)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("", "does not begin with postgresql://"),
        ("mysql://shop:{password}@{address}/shop", "does not begin with postgresql://"),
        ("shop:{password}@{address}/shop", "does not begin with postgresql://"),
        ("postgresql://shop:{password}%zz@{address}/shop", "malformed"),
        ("postgresql://shop:{password}@{address}/shop?colour=red", "option"),
        ("postgresql://shop:{password}@{address}x/shop", "host and port"),
        ("postgresql://shop:a@{password}@{address}/shop", "host and port"),
        ("postgresql://shop:a@{address}/{password}@{address}/shop", "percent-encode"),
    ],
)
async def test_a_wrong_url_is_refused_with_the_right_form(url, cause, closed_address):
    message = await refusal(url.format(password=PASSWORD, address=closed_address), DefinitionError)
    assert cause in message
    assert "postgresql://user:password@host:5432/database" in message


@pytest.mark.parametrize("wrap", [str, create_engine, create_async_engine])
async def test_an_unreachable_server_is_named_with_what_to_check(wrap, closed_address):
    database = wrap(f"postgresql+psycopg://shop:{PASSWORD}@{closed_address}/shop")
    message = await refusal(database, Unavailable)
    assert "Connection refused" in message
    assert closed_address.split(":")[1] in message
    assert "Check that Postgres is running" in message


async def test_a_wrong_password_is_named_as_the_cause(guarded_url):
    message = await refusal(url_with(guarded_url, password=PASSWORD), Unavailable)
    assert 'password authentication failed for user "shop"' in message
    assert "Check" in message


async def test_a_wrong_database_is_named_as_the_cause(guarded_url):
    message = await refusal(url_with(guarded_url, database="shpo"), Unavailable)
    assert 'database "shpo" does not exist' in message
    assert "Check" in message


async def test_a_role_that_is_no_superuser_migrates_and_runs_tasks(guarded_url):
    assert await runs_a_task(guarded_url, "perdure")


async def test_a_role_that_may_not_create_the_schema_is_told_who_should(guarded_url):
    message = await refusal(url_with(guarded_url, database="postgres"), DefinitionError)
    assert "permission denied" in message
    assert "perdure migrate" in message


async def test_a_database_that_is_not_utf8_is_refused(database_url):
    with scratch_database(database_url, "TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C'") as url:
        assert "ENCODING 'UTF8'" in await refusal(url, DefinitionError)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("schema", ""),
        ("schema", "two words"),
        ("schema", "pg_mine"),
        ("concurrency", 0),
        ("concurrency", 1.5),
        ("lease", -1),
        ("lease", "30"),
        ("poll", float("nan")),
        ("drain", None),
        ("restart_limit", True),
        ("orphan_after", -1),
        ("steering_mode", "some"),
        ("follow_up_mode", "some"),
        ("after_failed_run", "stop"),
        ("max_value_bytes", 2**40),
        ("pooler", "yes"),
        ("connections", 1),
    ],
)
def test_a_bad_setting_is_named_with_what_would_do(name, value):
    with pytest.raises(DefinitionError, match=rf"Settings\.{name} is .*\. (Give|Use) "):
        Settings(**{name: value})


async def test_settings_in_a_dict_are_refused(database_url):
    with pytest.raises(DefinitionError, match=r"Pass Settings"):
        async with Harness.open(database_url, settings={"lease": 5}):
            pass


@pytest.mark.parametrize("resumed", [False, True])
@pytest.mark.parametrize("error", [KeyError("mine"), psycopg.OperationalError("mine"), OSError()])
async def test_an_error_inside_the_block_comes_out_as_itself(error, resumed, harness_on_schema):
    async def host():
        async with harness_on_schema(double) as harness:
            if resumed:
                await harness.resume()
            raise error

    with pytest.raises(type(error)) as raised:
        await host()
    assert raised.value is error


async def test_a_closed_harness_says_so(harness_on_schema):
    async with harness_on_schema() as harness:
        pass
    with pytest.raises(Unavailable, match="closed"):
        await harness.task(str(uuid.uuid4()))


QUIET_HOST = """
import asyncio, logging, sys
import structlog

def configuration():
    root = logging.getLogger()
    return root.level, list(root.handlers), structlog.is_configured(), mine.disabled

mine = logging.getLogger("host")
before = configuration()

from perdure import Harness
from perdure import Settings

async def main():
    async with Harness.open(settings=Settings(schema=sys.argv[1])) as harness:
        await harness.resume()

asyncio.run(main())
assert configuration() == before
"""


def test_migrating_and_resuming_neither_configure_logging_nor_print(database_url, schema, tmp_path):
    host = run_program(sys.executable, "-c", QUIET_HOST, schema, cwd=tmp_path, url=database_url)
    assert host.stdout + host.stderr == ""
