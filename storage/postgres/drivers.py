"""Running statements on a caller's psycopg or psycopg2 connection, with no SQLAlchemy around it.

An engine would set the connection up as its own, and roll it back. These only open a cursor.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, TypeVar

import psycopg
from psycopg.pq import Format
from psycopg.rows import tuple_row
from sqlalchemy import exc, text
from sqlalchemy.dialects.postgresql import psycopg2 as pyformat
from sqlalchemy.util import await_only

from perdure.storage.rows.sql import Row, Sql, in_schema

Cursor = TypeVar("Cursor", psycopg.Cursor[Any], psycopg.AsyncCursor[Any])

# The types that frameworks read in ways of their own, as Django does a time with USE_TZ off.
_RELOADED = ("timestamptz", "interval", "numeric", "uuid", "json", "jsonb")


@lru_cache(maxsize=2048)
def _for_driver(statement: str, schema: str) -> str:
    dialect: Any = pyformat.dialect
    return str(text(in_schema(statement, schema)).compile(dialect=dialect()))


def _with_plain_loaders(cursor: Cursor) -> Cursor:
    for name in _RELOADED:
        loader = psycopg.adapters.get_loader(psycopg.adapters.types[name].oid, Format.TEXT)
        assert loader is not None
        cursor.adapters.register_loader(name, loader)
    return cursor


def is_blocking_driver(connection: object) -> bool:
    kinds = {f"{cls.__module__}.{cls.__name__}" for cls in type(connection).__mro__}
    return isinstance(connection, psycopg.Connection) or "psycopg2.extensions.connection" in kinds


class DriverSql(Sql):
    """For an AsyncConnection, use it inside SQLAlchemy's `greenlet_spawn`."""

    def __init__(self, driver: Any, schema: str) -> None:
        self._driver, self.schema = driver, schema

    def run(self, statement: str, /, **parameters: Any) -> None:
        self.rows(statement, **parameters)

    def rows(self, statement: str, /, **parameters: Any) -> Sequence[Row]:
        statement = _for_driver(statement, self.schema)
        with self._errors_as_sqlalchemys():
            if isinstance(self._driver, psycopg.AsyncConnection):
                return await_only(self._fetch(statement, parameters))
            with self._cursor() as cursor:
                cursor.execute(statement, parameters)
                rows: list[Row] = cursor.fetchall() if cursor.description else []
                return rows

    def _cursor(self) -> Any:
        """One that gives tuples, whatever factories the connection has."""
        if isinstance(self._driver, psycopg.Connection):
            return _with_plain_loaders(psycopg.Cursor(self._driver, row_factory=tuple_row))
        from psycopg2.extensions import cursor  # type: ignore[import-untyped]

        return self._driver.cursor(cursor_factory=cursor)

    async def _fetch(self, statement: str, parameters: dict[str, Any]) -> Sequence[Row]:
        async with psycopg.AsyncCursor(self._driver, row_factory=tuple_row) as cursor:
            await _with_plain_loaders(cursor).execute(statement, parameters)
            return await cursor.fetchall() if cursor.description else []

    @contextmanager
    def _errors_as_sqlalchemys(self) -> Iterator[None]:
        try:
            yield
        except self._driver.Error as error:
            lost = bool(self._driver.closed)
            raise exc.DBAPIError(None, None, error, connection_invalidated=lost) from None
