"""The one statement that stores changes: any rows, of any number of families, in one round trip.

It first takes each family whose version is still the one that the changes were decided on, and
then writes the rows of those families only. A family that is locked or has moved on is skipped.

Versions rise by a random leap, so a store that has gone back in time does not reach an old version
again by other changes.
"""

import random
from collections.abc import Iterable
from datetime import datetime
from functools import cache
from typing import Any

from attrs import Factory, define
from sqlalchemy import Column, DateTime, Table
from sqlalchemy.dialects import postgresql

from perdure.storage.ids import id_array
from perdure.storage.rows.receipts import WRITE_RECEIPT, Receipt, as_witnesses
from perdure.storage.rows.records import Record, blank_of
from perdure.storage.rows.sql import Sql
from perdure.storage.rows.tables import metadata

_leaps = random.Random()  # of its own, since a host may seed the shared one

_CLOCK = "clock AS MATERIALIZED (SELECT {now} AS now)"

_TAKE_FAMILIES = """
taken AS (
    UPDATE $schema.families SET version = version + CAST(:leap AS bigint)
    WHERE id = ANY(ARRAY(
        SELECT f.id
        FROM json_to_recordset(CAST(:versions AS json)) AS x(id uuid, version bigint),
        LATERAL (
            SELECT id FROM $schema.families WHERE id = x.id AND version = x.version
            FOR NO KEY UPDATE SKIP LOCKED
        ) f {unless}
    ))
    RETURNING id
)"""

_UNLESS_REPEATED = """
WHERE x.id <> ALL(ARRAY(
    SELECT family_id FROM $schema.requests WHERE id = ANY(CAST(CAST(:requests AS text) AS uuid[]))
))"""

# An insert waits for an open transaction that holds the same handle. A batch must not, so it
# gives up soon, and inserts in one order so that two batches do not wait for each other.
_CREATE_FAMILIES = """
created AS (
    INSERT INTO $schema.families (id, version, handle)
    SELECT x.id, CAST(:leap AS bigint), x.handle
    FROM json_to_recordset(CAST(:handles AS json)) AS x(id uuid, handle uuid)
    WHERE (SELECT set_config('lock_timeout', '100ms', true)) IS NOT NULL
        AND (SELECT id FROM $schema.families WHERE handle = x.handle) IS NULL
    ORDER BY x.handle
    ON CONFLICT (handle) WHERE handle IS NOT NULL DO NOTHING
    RETURNING id
)"""

_SKIPPED = """
skipped AS MATERIALIZED (
    SELECT ARRAY(SELECT unnest(CAST(CAST(:families AS text) AS uuid[])) {except_held}) AS ids
)"""


def _value(column: Column[Any]) -> str:
    name = f'x."{column.name}"'
    if "stamp" in column.info:
        return f"CASE WHEN {column.info['stamp']} THEN clock.now END"
    if isinstance(column.type, DateTime):
        return f"CASE WHEN {name} = 'epoch' THEN clock.now ELSE {name} END"
    blank = column.info.get("blank", blank_of(column))
    return name if blank is None else f"coalesce({name}, {blank})"


def _assignment(column: Column[Any]) -> str:
    name = f'"{column.name}"'
    if "stamp" in column.info:
        kept = f"coalesce(r.{name}, excluded.{name})"
        return f"{name} = CASE WHEN excluded.{name} IS NOT NULL THEN {kept} END"
    if "bulky" in column.info:
        return f"{name} = coalesce(excluded.{name}, r.{name})"
    return f"{name} = excluded.{name}"


def _write(table: Table, part: str) -> str:
    dialect = postgresql.dialect()  # type: ignore[no-untyped-call]
    names = ", ".join(f'"{column.name}"' for column in table.columns)
    sent = ", ".join(
        f'"{column.name}" {column.type.compile(dialect)}'
        for column in table.columns
        if "stamp" not in column.info
    )
    statement = (
        f"INSERT INTO $schema.{table.name} AS r ({names})"
        f" SELECT {', '.join(map(_value, table.columns))}"
        f" FROM json_to_recordset(CAST(:{part} AS json)) AS x({sent}), clock, skipped"
        " WHERE x.family_id <> ALL(skipped.ids)"
    )
    if part.startswith("changed"):
        # An upsert always goes by the key. A joined UPDATE could keep a plan that scans the table.
        changes = ", ".join(_assignment(c) for c in table.columns if not c.primary_key)
        statement += f" ON CONFLICT (id) DO UPDATE SET {changes}"
    elif "repeatable" in table.info:
        statement += " ON CONFLICT DO NOTHING"
    return f"{part} AS ({statement})"


@cache
def _statement(parts: frozenset[str]) -> str:
    now = "CAST(:moment AS timestamptz)" if "moment" in parts else "$schema.now()"
    steps, except_held = [_CLOCK.format(now=now)], ""
    if "versions" in parts:
        steps.append(_TAKE_FAMILIES.format(unless=_UNLESS_REPEATED if "requests" in parts else ""))
        except_held += " EXCEPT SELECT id FROM taken"
    if "handles" in parts:
        steps.append(_CREATE_FAMILIES)
        except_held += " EXCEPT SELECT id FROM created"
    steps.append(_SKIPPED.format(except_held=except_held))
    for name, table in metadata.tables.items():
        steps += [_write(table, p) for p in (f"new_{name}", f"changed_{name}") if p in parts]
    if "receipt" in parts:
        steps.append(WRITE_RECEIPT)
    notify = ", pg_notify(:channel, :hints)::text" if "hints" in parts else ""
    return f"WITH {', '.join(steps)} SELECT ids::text[]{notify} FROM skipped"


@define
class Flush:
    """The changes that one statement will store."""

    _parts: dict[str, list[dict[str, Any]]] = Factory(dict)
    _families: list[str] = Factory(list)
    moment: datetime | None = None  # to stamp rows with; by default the database's clock
    leap: int = Factory(lambda: 1 + _leaps.getrandbits(24))
    witnesses: list[Receipt] = Factory(list)  # earlier commits, without which it must fail
    new_requests: list[str] = Factory(list)  # a family that has one of these already is skipped

    def take_family(self, id: str, version: int) -> None:
        self._families.append(id)
        self._parts.setdefault("versions", []).append({"id": id, "version": version})

    def create_family(self, id: str, handle: str | None) -> None:
        self._families.append(id)
        self._parts.setdefault("handles", []).append({"id": id, "handle": handle})

    def write(self, records: Iterable[Record], *, new: bool) -> None:
        prefix = "new_" if new else "changed_"
        for record in records:
            if (row := record.row(new)) is not None:
                self._parts.setdefault(prefix + record.table.name, []).append(row)

    def send(self, sql: Sql, receipt: Receipt | None = None, hints: str | None = None) -> list[str]:
        """Store the changes, and return the families that were skipped."""
        statement, parameters = self.statement(sql.schema, receipt, hints)
        skipped: list[str] = sql.value(statement, **parameters)
        return skipped

    def statement(
        self, schema: str, receipt: Receipt | None, hints: str | None
    ) -> tuple[str, dict[str, Any]]:
        from pydantic_core import to_json  # several times as fast as json, but slow to import

        # Moments and costs go as their text, which Postgres reads.
        parameters: dict[str, Any] = {
            part: to_json(rows, ensure_ascii=True).decode() for part, rows in self._parts.items()
        }
        if self._families:
            parameters["leap"] = self.leap
        parameters["families"] = id_array(self._families)
        if self.new_requests and "versions" in parameters:
            parameters["requests"] = id_array(self.new_requests)
        if self.moment is not None:
            parameters["moment"] = self.moment
        if receipt is not None:
            parameters.update(receipt=receipt.id, receipt_number=receipt.number)
            parameters["witnesses"] = as_witnesses(self.witnesses)
        if hints:
            parameters.update(channel=schema, hints=hints)
        return _statement(frozenset(parameters)), parameters
