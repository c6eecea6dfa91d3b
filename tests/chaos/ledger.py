"""The application's own table. It has no key, so that a doubled write shows as two rows."""

from collections import defaultdict

import psycopg
from sqlalchemy import text

_CREATE = """
CREATE TABLE ledger (order_id text, item text, cents int);
CREATE INDEX ON ledger (order_id)
"""
_POST = text("INSERT INTO ledger VALUES (:order_id, :item, :cents)")


def create_ledger(url):
    with psycopg.connect(url) as connection:
        connection.execute(_CREATE)


async def post(tx, order_id, item, cents=0):
    connection = await tx.connection()
    await connection.execute(_POST, {"order_id": order_id, "item": item, "cents": cents})


def read_ledger(url):
    """Each order's (item, cents) rows, sorted."""
    rows = defaultdict(list)
    with psycopg.connect(url) as connection:
        for order_id, item, cents in connection.execute("SELECT * FROM ledger"):
            rows[order_id].append((item, cents))
    return defaultdict(list, {order_id: sorted(found) for order_id, found in rows.items()})
