"""Running named statements on a connection, ours or a caller's."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeAlias, TypeVar

from sqlalchemy import Connection, TextClause, text

from perdure.storage.ids import not_found
from perdure.storage.rows.records import KeyedRecord, Record, select_list

Row: TypeAlias = Sequence[Any]
T = TypeVar("T")
R = TypeVar("R", bound=Record)
K = TypeVar("K", bound=KeyedRecord)

# The parameter `ids`, made by `id_array`.
IDS = "CAST(CAST(:ids AS text) AS uuid[])"
# The reads after it see one snapshot, and take no row locks.
BEGIN_SNAPSHOT = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"


def in_schema(statement: str, schema: str) -> str:
    return statement.replace("$schema", f'"{schema}"')


@lru_cache(maxsize=2048)
def _prepare(statement: str, schema: str) -> TextClause:
    return text(in_schema(statement, schema))


class Sql:
    """A connection and a schema. Statements write the schema as `$schema`."""

    def __init__(self, connection: Connection, schema: str) -> None:
        self.connection = connection
        self.schema = schema
        self.is_shared = False  # with the user's own SQL

    def execute(self, statement: str, parameters: Mapping[str, Any]) -> Sequence[Row]:
        result = self.connection.execute(_prepare(statement, self.schema), parameters)
        return result.all() if result.returns_rows else []

    def off_the_loop(self, compute: Callable[[], T]) -> T:
        """Do slow work between two statements, in a thread if this is the event loop's."""
        return compute()

    def run(self, statement: str, /, **parameters: Any) -> None:
        self.execute(statement, parameters)

    def rows(self, statement: str, /, **parameters: Any) -> Sequence[Row]:
        return self.execute(statement, parameters)

    def row(self, statement: str, /, **parameters: Any) -> Row | None:
        rows = self.rows(statement, **parameters)
        return rows[0] if rows else None

    def value(self, statement: str, /, **parameters: Any) -> Any:
        row = self.row(statement, **parameters)
        return None if row is None else row[0]

    def pages(self, statement: str, size: int, /, **parameters: Any) -> Iterator[Sequence[Row]]:
        """Inside a transaction: the rows of one snapshot, however many, in short statements."""
        self.run(f"DECLARE perdure_pages NO SCROLL CURSOR FOR {statement}", **parameters)
        while rows := self.rows(f"FETCH {size} FROM perdure_pages"):
            yield rows
        self.run("CLOSE perdure_pages")

    def records(self, cls: type[R], where: str, /, **parameters: Any) -> list[R]:
        kind: Any = cls
        statement = f"SELECT {select_list(kind)} FROM $schema.{cls.table.name} r WHERE {where}"
        return [kind(*row) for row in self.rows(statement, **parameters)]

    def record(self, cls: type[K], id: str) -> K | None:
        found = self.records(cls, "id = :id", id=id)
        return found[0] if found else None

    def require(self, cls: type[K], id: str) -> K:
        record = self.record(cls, id)
        if record is None:
            raise not_found(cls.noun(), id)
        return record
