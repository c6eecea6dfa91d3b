"""Saving a store as plain SQL, which any Postgres and any client can load."""

import hashlib
import re
from pathlib import Path

import psycopg

from perdure import migrations
from perdure.migrations.schema import VERSION_TABLE
from perdure.migrations.script import schema_sql

_COLUMNS = """
SELECT table_name, array_agg(quote_ident(column_name) ORDER BY ordinal_position)
FROM information_schema.columns WHERE table_schema = 'perdure' AND table_name <> ALL(%s)
GROUP BY 1 ORDER BY 1
"""
_MIGRATIONS_FILL = [VERSION_TABLE, "compatibility"]
# What tells of the machine that made the store, or goes by its real clock.
_DISGUISES = {
    ("workers", "host"): "'gone'",
    ("workers", "pid"): "1",
    ("workers", "started_at"): "perdure.now()",
    ("workers", "beat_at"): "perdure.now()",
    ("receipts", "at"): "perdure.now()",
}
_FOLDERS_IN_TRACEBACK = re.compile(r'(?<=File \\")[^"]*/')


def revision_stamps():
    """A line for each revision's file, by revision. Each store begins with those that made it."""
    return {
        path.name[:4]: f"-- {path.name} {hashlib.sha256(path.read_text().encode()).hexdigest()}"
        for path in sorted(Path(migrations.__file__).with_name("versions").glob("[0-9]*.py"))
    }


def dump(url):
    """The schema `perdure` at one instant, as if every process had been killed then."""
    parts = ["\n".join(revision_stamps().values()), schema_sql("perdure")]
    with psycopg.connect(url) as connection:
        connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SET timezone = 'UTC'")
        for table, columns in connection.execute(_COLUMNS, [_MIGRATIONS_FILL]).fetchall():
            fields = ", ".join(f"{_DISGUISES.get((table, c), c)}::text" for c in columns)
            rows = connection.execute(f"SELECT {fields} FROM perdure.{table}").fetchall()
            if values := ",\n".join(sorted(f"({','.join(map(_literal, row))})" for row in rows)):
                parts.append(
                    f"INSERT INTO perdure.{table} ({', '.join(columns)}) VALUES\n{values};"
                )
    return _FOLDERS_IN_TRACEBACK.sub("", "\n\n".join(parts)) + "\n"


def _literal(text):
    return "NULL" if text is None else "'" + text.replace("'", "''") + "'"
