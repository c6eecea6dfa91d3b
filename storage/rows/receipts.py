"""Learning how a commit went when the connection was lost before its reply.

Each commit writes its number into its connection's row. Asking about it closes that row: the
question waits for a commit that is under way, and one that is still on the wire then fails.
`pg_xact_status` would not do, since a crashed server can hand out the same transaction id again.
"""

from typing import NamedTuple

import psycopg

from perdure.storage.ids import new_id
from perdure.storage.rows.sql import Sql

ALL_WITNESSED = """NOT EXISTS (
    SELECT FROM json_to_recordset(CAST(:witnesses AS json)) AS x(id uuid, number bigint)
    WHERE coalesce((SELECT number FROM $schema.receipts WHERE id = x.id), 0) < x.number
)"""

# A step of the flush statement. On a closed row it writes null, which the table refuses. It
# does the same to `at` if one of the earlier commits that it names is not there.
WRITE_RECEIPT = f"""
receipt AS (
    INSERT INTO $schema.receipts AS r (id, number, skipped, closed, at)
    SELECT CAST(:receipt AS uuid), CAST(:receipt_number AS bigint), ids, false,
        CASE WHEN {ALL_WITNESSED} THEN clock_timestamp() END
    FROM skipped
    ON CONFLICT (id) DO UPDATE SET
        number = CASE WHEN NOT r.closed THEN excluded.number END,
        skipped = excluded.skipped,
        at = excluded.at
)"""

_CLOSE = """
INSERT INTO $schema.receipts AS r (id, number, skipped, closed, at)
VALUES (:id, 0, '{}', true, clock_timestamp())
ON CONFLICT (id) DO UPDATE SET closed = true, at = excluded.at
RETURNING number, skipped::text[]
"""

_SWEEP = """
DELETE FROM $schema.receipts WHERE id = ANY(ARRAY(
    SELECT id FROM $schema.receipts WHERE at < clock_timestamp() - interval '7 days'
    LIMIT 10000 FOR UPDATE SKIP LOCKED
))
"""


class Receipt(NamedTuple):
    id: str
    number: int


def next_receipt(sql: Sql) -> Receipt:
    info = sql.connection.info
    last: Receipt | None = info.get("receipt")
    receipt = info["receipt"] = Receipt(last.id, last.number + 1) if last else Receipt(new_id(), 1)
    return receipt


def close_receipt(sql: Sql, receipt: Receipt) -> list[str] | None:
    """The families that the commit skipped, or None if it was not stored and never will be."""
    ((number, skipped),) = sql.rows(_CLOSE, id=receipt.id)
    return skipped if number == receipt.number else None


def sweep_receipts(sql: Sql) -> None:
    sql.run(_SWEEP)


def as_witnesses(receipts: list[Receipt]) -> str:
    return "[" + ",".join(f'{{"id":"{id}","number":{number}}}' for id, number in receipts) + "]"


def lacks_witness(error: psycopg.Error) -> bool:
    return (error.diag.table_name, error.diag.column_name) == ("receipts", "at")
