"""Empty schemas for tests. Making one costs more than most tests do, so one is used again."""

import uuid
from contextlib import contextmanager

import psycopg

from perdure.migrations.schema import VERSION_TABLE
from perdure.migrations.script import schema_sql

# Any DDL gives a catalog row a new xmin. Plans also follow ANALYZE's counts, and the size of a
# table once it is past the 10 pages that Postgres assumes of a new one.
STRUCTURE = f"""
SELECT ARRAY(
    SELECT concat_ws(' ', oid, xmin, reltuples, pg_relation_size(oid) > 10 * 8192, ARRAY(
        SELECT a.xmin FROM pg_attribute a WHERE a.attrelid = c.oid ORDER BY a.attnum
    )) FROM pg_class c WHERE relnamespace = n.oid
    UNION ALL SELECT concat_ws(' ', d.objid, p.xmin)
    FROM pg_depend d LEFT JOIN pg_proc p ON p.oid = d.objid
    WHERE d.refclassid = 'pg_namespace'::regclass AND d.refobjid = n.oid
    ORDER BY 1
), nspacl::text, ARRAY(TABLE {{name}}.{VERSION_TABLE})
FROM pg_namespace n WHERE nspname = '{{name}}'
"""
TABLES = f"SELECT tablename FROM pg_tables WHERE schemaname = %s AND tablename <> '{VERSION_TABLE}'"


def new_name():
    return f"test_{uuid.uuid4().hex[:16]}"


def drop_schema(url, name):
    with _connect(url) as connection:
        connection.execute(f"DROP SCHEMA IF EXISTS {name} CASCADE")


class Schemas:
    """Lends one schema at a time, each time under a new name, so that no straggler reaches it."""

    def __init__(self, url):
        self._url = url
        self._spare = None
        self._as_made = None
        self._tables = []

    def lend(self):
        name, self._spare = self._spare, None
        if name is None:
            name = new_name()
            with _connect(self._url) as connection:
                connection.execute(schema_sql(name))
                self._as_made = _structure(connection, name)
                self._tables = [table for (table,) in connection.execute(TABLES, [name])]
        return name

    def take_back(self, name):
        """Keeps it only if the test changed nothing but a few rows."""
        with _connect(self._url) as connection:
            if _structure(connection, name) != self._as_made:
                drop_schema(self._url, name)
                return
            tables, spare = [f"{name}.{table}" for table in self._tables], new_name()
            connection.execute(
                f"LOCK {', '.join(tables)};"
                + "".join(f"DELETE FROM {table};" for table in tables)
                + f"ALTER SCHEMA {name} RENAME TO {spare}"
            )
            self._spare = spare

    def close(self):
        if self._spare:
            drop_schema(self._url, self._spare)


@contextmanager
def _connect(url):
    with psycopg.connect(url, autocommit=True) as connection:
        # A transaction that the test leaked should fail it, not hang the run.
        connection.execute("SET lock_timeout = '20s'")
        yield connection


def _structure(connection, name):
    return connection.execute(STRUCTURE.format(name=name)).fetchone()
