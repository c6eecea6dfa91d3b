import subprocess
import sys

import psycopg


def test_each_test_gets_a_schema_name_that_is_free(database_url, schema):
    with psycopg.connect(database_url) as connection:
        connection.execute(f"CREATE SCHEMA {schema}")
        connection.execute(f"CREATE TABLE {schema}.leftover ()")


def test_a_child_process_can_import_the_support_package(tmp_path):
    subprocess.run([sys.executable, "-c", "import tests.support"], cwd=tmp_path, check=True)
