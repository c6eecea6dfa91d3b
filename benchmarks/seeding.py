"""Filling a store quickly, by copying in SQL the rows that real tasks have left."""

import psycopg
from psycopg import sql

_FAMILY_TABLES = """
SELECT table_name::text, array_agg(ARRAY[column_name, udt_name]::text[] ORDER BY ordinal_position)
FROM information_schema.columns WHERE table_schema = %s GROUP BY table_name
HAVING table_name = 'families' OR bool_or(column_name = 'family_id')
"""
# An id begins with its time. A copy's begins with its number, so it sorts before all real ones.
_COPIED_ID = "(lpad(to_hex(copy), 12, '0') || right({}::text, 23))::uuid"
_MOMENTS = ("created_at", "ended_at")
_COPY = """
WITH original AS MATERIALIZED (SELECT * FROM {table} WHERE {family} = {id})
INSERT INTO {table} SELECT {values} FROM generate_series(1, {copies}) copy, original ORDER BY copy
"""


def copy_family(url, schema, family_id, copies, seconds=0):
    """Ids inside stored JSON are left as they are, so copy only families that will not run.

    The copies begin and end evenly over the last `seconds`.
    """
    earlier = f"{{}} - make_interval(secs => {seconds / max(1, copies)} * ({copies} - copy))"
    with psycopg.connect(url) as connection:
        for table, columns in connection.execute(_FAMILY_TABLES, [schema]).fetchall():
            values = [
                sql.SQL(
                    _COPIED_ID if type == "uuid" else earlier if name in _MOMENTS else "{}"
                ).format(sql.Identifier(name))
                for name, type in columns
            ]
            statement = sql.SQL(_COPY).format(
                table=sql.Identifier(schema, table),
                family=sql.Identifier("id" if table == "families" else "family_id"),
                id=family_id,
                values=sql.SQL(", ").join(values),
                copies=copies,
            )
            connection.execute(statement)


def settle(url):
    """Do now the upkeep that would have been spread over the time it takes to store that much."""
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("VACUUM ANALYZE")
        connection.execute("CHECKPOINT")
