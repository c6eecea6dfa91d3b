"""What `perdure check` does, without the cost of a process for every test."""

import psycopg
from sqlalchemy import NullPool, create_engine

from perdure.operations.invariants import find_violations
from perdure.storage.rows.sql import Sql

HAS_TABLES = "SELECT 1 FROM pg_tables WHERE schemaname = :schema AND tablename = 'revisions'"


def violations(url, schema):
    engine = create_engine(
        "postgresql+psycopg://",
        creator=lambda: psycopg.connect(url),
        isolation_level="AUTOCOMMIT",
        poolclass=NullPool,
    )
    with engine.connect() as connection:
        sql = Sql(connection, schema)
        return find_violations(sql) if sql.row(HAS_TABLES, schema=schema) else []
