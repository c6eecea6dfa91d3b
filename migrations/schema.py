"""Whether this code can use a database's schema. Alembic is loaded only to change one."""

import shlex

import anyio

from perdure.storage.errors import Advice, DefinitionError, VersionError
from perdure.storage.postgres.pool import Database
from perdure.storage.rows.sql import Sql

# Revisions are numbered, so code can tell a newer schema from an older one.
HEAD = "0002"
VERSION_TABLE = "perdure_version"
_OLDEST_SERVER = 150000

_DESCRIBE = f"""
SELECT current_setting('server_version_num')::int, current_setting('server_encoding'), EXISTS (
    SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE n.nspname = :schema AND c.relname = '{VERSION_TABLE}'
)
"""
_REVISION = f"SELECT max(version_num) FROM $schema.{VERSION_TABLE}"
_ADMITS = "SELECT 1 FROM $schema.compatibility WHERE revision = :revision AND oldest_code <= :ours"


def stored_revision(sql: Sql) -> str | None:
    """The schema's revision, if this code can use it or upgrade it."""
    ((server, encoding, exists),) = sql.rows(_DESCRIBE, schema=sql.schema)
    if server < _OLDEST_SERVER:
        raise VersionError(f"The server is Postgres {server // 10000}. Use Postgres 15 or later.")
    if encoding != "UTF8":
        raise DefinitionError(
            f"The database's encoding is {encoding}, which cannot hold every name. Use one made"
            " with CREATE DATABASE … ENCODING 'UTF8'."
        )
    revision: str | None = sql.value(_REVISION) if exists else None
    if revision is None or revision <= HEAD:
        return revision
    if not sql.row(_ADMITS, revision=revision, ours=HEAD):
        raise VersionError(
            f"Schema {sql.schema!r} is at revision {revision!r}, and this perdure knows only up to"
            f" {HEAD}. Install a newer perdure: `perdure migrate` never goes back."
        )
    return revision


async def ensure_schema(database: Database, *, migrate: bool) -> bool:
    """Refuse a schema that cannot be used, or bring it up to date. True if it was behind."""
    revision = await database.read(stored_revision)
    if revision is not None and revision >= HEAD:
        return False
    schema = database.settings.schema
    if not migrate:
        state = "has no perdure tables" if revision is None else f"is at revision {revision}"
        option = "" if schema == "perdure" else f" --schema {shlex.quote(schema)}"
        raise VersionError(
            f"Schema {schema!r} {state}, and this perdure needs revision {HEAD}.",
            advice=Advice.named(
                "migrate",
                f"Run `perdure migrate{option}`, or open the harness with migrate=True.",
                option=option,
            ),
        )
    from perdure.migrations.runner import upgrade

    await anyio.to_thread.run_sync(upgrade, database.connector, database.settings)
    return True
