import sys
from contextlib import AsyncExitStack
from pathlib import Path

import psycopg
import pytest
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine

from perdure import DefinitionError, Harness, Settings, VersionError
from perdure.migrations import schema as migrations
from perdure.migrations.schema import HEAD, VERSION_TABLE
from perdure.storage.rows.tables import metadata
from tests.support.addresses import LOOPBACK, free_port
from tests.support.processes import python_process, read_until
from tests.support.programs import run_program, scratch_database, url_with

pytestmark = pytest.mark.no_tables

PERDURE = Path(sys.executable).with_name("perdure")

COLUMNS = """
SELECT table_name, column_name, udt_name, is_nullable, column_default
FROM information_schema.columns WHERE table_schema = %(schema)s
"""
INDEXES = """
SELECT tablename, replace(indexdef, %(schema)s || '.', '') FROM pg_indexes
WHERE schemaname = %(schema)s
"""
CONSTRAINTS = """
SELECT relname, pg_get_constraintdef(c.oid) FROM pg_constraint c JOIN pg_class r ON r.oid = conrelid
WHERE connamespace = %(schema)s::regnamespace
"""

OPEN_ON_CUE = """
import asyncio, sys
import perdure.migrations.runner
from perdure import Harness

async def main():
    async with Harness.open(sys.argv[1]) as harness:
        print("root", (await harness.root()).id)

print("ready", flush=True)
input()
asyncio.run(main())
"""


@pytest.fixture
def admin(database_url):
    with psycopg.connect(database_url, autocommit=True) as connection:
        yield connection


@pytest.fixture
def open_and_close(database_url, schema):
    async def open_and_close(**options):
        async with Harness.open(database_url, settings=Settings(schema=schema), **options) as store:
            return (await store.root()).id

    return open_and_close


def layout(connection, schema):
    return {
        row
        for query in (COLUMNS, INDEXES, CONSTRAINTS)
        for row in connection.execute(query, {"schema": schema})
        if row[0] != VERSION_TABLE
    }


async def test_the_revisions_produce_exactly_the_declared_tables(
    open_and_close, admin, database_url, schema
):
    await open_and_close()
    migrated = layout(admin, schema)

    admin.execute(f"DROP SCHEMA {schema} CASCADE; CREATE SCHEMA {schema}")
    engine = create_engine(url_with(database_url, drivername="postgresql+psycopg"))
    metadata.create_all(engine.execution_options(schema_translate_map={None: schema}))
    engine.dispose()

    assert migrated == layout(admin, schema)
    assert any(" WHERE " in row[1] for row in migrated), "partial indexes are compared too"


def test_the_code_expects_the_newest_revision():
    assert ScriptDirectory(str(Path(migrations.__file__).parent)).get_heads() == [HEAD]


async def test_without_migrate_an_empty_schema_is_refused_and_left_empty(
    open_and_close, admin, schema
):
    with pytest.raises(VersionError, match=f"Run `perdure migrate --schema {schema}`"):
        await open_and_close(migrate=False)
    assert admin.execute("SELECT to_regnamespace(%s)", [schema]).fetchone() == (None,)


@pytest.mark.parametrize("migrate", [False, True])
async def test_a_schema_from_a_newer_version_is_refused(migrate, open_and_close, admin, schema):
    await open_and_close()
    admin.execute(f"UPDATE {schema}.{VERSION_TABLE} SET version_num = '9999'")

    with pytest.raises(VersionError, match=r"revision '9999'.*`perdure migrate`"):
        await open_and_close(migrate=migrate)


async def test_a_newer_schema_that_admits_this_code_is_used(open_and_close, admin, schema):
    root = await open_and_close()
    admin.execute(f"UPDATE {schema}.{VERSION_TABLE} SET version_num = '9999'")
    admin.execute(f"INSERT INTO {schema}.compatibility VALUES ('9999', %s)", [HEAD])

    assert await open_and_close() == root


async def test_a_schema_with_a_users_table_of_the_same_name_is_left_as_it_was(
    open_and_close, admin, schema
):
    admin.execute(f"CREATE SCHEMA {schema}; CREATE TABLE {schema}.tasks (title text)")
    before = layout(admin, schema)

    with pytest.raises(DefinitionError, match=r"already exists.*unused schema"):
        await open_and_close()
    assert layout(admin, schema) == before


@pytest.mark.slow
async def test_the_migrate_command_prepares_a_schema_and_can_be_repeated(
    open_and_close, database_url, schema, tmp_path
):
    command = [PERDURE, "migrate", "--schema", schema]
    first = run_program(*command, "--database", database_url, cwd=tmp_path)
    root = await open_and_close(migrate=False)
    again = run_program(*command, cwd=tmp_path, url=database_url)

    assert first.stdout == f"Schema {schema} is now at revision {HEAD}.\n"
    assert again.stdout == f"Schema {schema} is up to date.\n"
    assert await open_and_close(migrate=False) == root


@pytest.mark.slow
def test_the_migrate_command_fails_in_one_line_without_the_password(tmp_path):
    url = f"postgresql://shop:hunter2@{LOOPBACK}:{free_port()}/shop"
    finished = run_program(PERDURE, "migrate", cwd=tmp_path, url=url, check=False)

    assert finished.returncode == 2
    (line,) = finished.stderr.splitlines()
    assert line.startswith("Unavailable: ")
    assert "hunter2" not in line


@pytest.mark.slow
async def test_eight_processes_open_an_empty_database_at_once(database_url):
    async with AsyncExitStack() as stack:
        url = stack.enter_context(scratch_database(database_url))
        processes = [
            await stack.enter_async_context(python_process("-c", OPEN_ON_CUE, url))
            for _ in range(8)
        ]
        for process in processes:
            await read_until(process, "ready")
        for process in processes:
            process.stdin.write(b"\n")

        assert len({await read_until(process, "root") for process in processes}) == 1
        assert [await process.wait() for process in processes] == [0] * 8
