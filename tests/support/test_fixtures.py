import subprocess
import sys
from contextlib import closing

import psycopg
import pytest

from tests.support.schemas import Schemas


@pytest.fixture
def admin(database_url):
    with psycopg.connect(database_url, autocommit=True) as connection:
        yield connection


@pytest.fixture
def lender(database_url):
    with closing(Schemas(database_url)) as lender:
        yield lender


def oid_of(admin, name):
    return admin.execute("SELECT to_regnamespace(%s)::oid", [name]).fetchone()[0]


@pytest.mark.no_tables
def test_a_test_can_ask_for_a_schema_name_that_is_free(admin, schema):
    assert oid_of(admin, schema) is None


def test_a_schema_is_lent_again_empty_and_under_another_name(admin, lender):
    first = lender.lend()
    oid = oid_of(admin, first)
    admin.execute(f"INSERT INTO {first}.families VALUES (gen_random_uuid(), 1)")
    lender.take_back(first)

    second = lender.lend()

    assert (oid_of(admin, first), oid_of(admin, second)) == (None, oid)
    assert admin.execute(f"SELECT * FROM {second}.families").fetchall() == []
    lender.take_back(second)


@pytest.mark.parametrize(
    "change",
    [
        "CREATE TABLE {}.payments ()",
        "CREATE OR REPLACE FUNCTION {}.now() RETURNS timestamptz LANGUAGE sql AS 'SELECT now()'",
        "ALTER TABLE {}.tasks ADD CHECK (step < 3)",
        "ALTER TABLE {}.tasks RENAME step TO stair",
        "DROP INDEX {}.tasks_queue",
        "GRANT USAGE ON SCHEMA {} TO PUBLIC",
        "ANALYZE {}.tasks",
        "UPDATE {}.perdure_version SET version_num = '9999'",
        "INSERT INTO {}.families SELECT gen_random_uuid(), generate_series(1, 5000)",
    ],
)
def test_a_schema_changed_in_more_than_a_few_rows_is_not_lent_again(admin, lender, change):
    first = lender.lend()
    oid = oid_of(admin, first)
    admin.execute(change.format(first))

    lender.take_back(first)

    assert admin.execute("SELECT FROM pg_namespace WHERE oid = %s", [oid]).fetchall() == []


def test_a_child_process_can_import_the_support_package(tmp_path):
    subprocess.run([sys.executable, "-c", "import tests.support"], cwd=tmp_path, check=True)
