"""Running Alembic, once, however many threads and processes ask at the same time."""

import asyncio
import threading
from pathlib import Path
from typing import TextIO

from alembic import command
from alembic.config import Config

from perdure.migrations.schema import HEAD, stored_revision
from perdure.storage.errors import DefinitionError, PerdureError
from perdure.storage.postgres.connectors import Connector
from perdure.storage.postgres.pool import Database, without_deadline
from perdure.storage.rows.sql import Sql
from perdure.storage.settings import Settings

# Alembic keeps its context in module globals.
_alembic_lock = threading.Lock()

_BEGIN = """
BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = 0; SET LOCAL statement_timeout = 0;
SET LOCAL idle_in_transaction_session_timeout = '1min'
"""
_LOCK = "SELECT pg_advisory_xact_lock(hashtextextended('perdure migrate ' || :schema, 0))"
_SCHEMA_EXISTS = "SELECT 1 FROM pg_namespace WHERE nspname = :schema"


def upgrade(connector: Connector, settings: Settings) -> None:
    """Blocks. Call it from a thread."""

    async def connect_and_upgrade() -> None:
        database = Database(connector, settings)
        try:
            await database.run_once(_upgrade)
        except PerdureError as error:
            if type(error) is not PerdureError:
                raise
            raise DefinitionError(
                f"Schema {settings.schema!r} could not be set up, and is unchanged. {error} Run"
                " `perdure migrate` as a user who may create it, or choose an unused schema."
            ) from None
        finally:
            await database.close()

    with _alembic_lock:
        asyncio.run(connect_and_upgrade())


def _upgrade(sql: Sql) -> None:
    with without_deadline(sql):
        _upgrade_once(sql)


def _upgrade_once(sql: Sql) -> None:
    sql.run(_BEGIN)
    sql.run(_LOCK, schema=sql.schema)
    if (stored_revision(sql) or "") < HEAD:
        # IF NOT EXISTS would need the right to create schemas even where this one is there.
        if not sql.row(_SCHEMA_EXISTS, schema=sql.schema):
            sql.run("CREATE SCHEMA $schema")
        run_alembic(sql.connection, sql.schema)
    sql.run("COMMIT")


def run_alembic(connection: object, schema: str, *, script: TextIO | None = None) -> None:
    """Up to the newest revision. With `script`, the statements are written there and not run."""
    config = Config(output_buffer=script, attributes={"connection": connection, "schema": schema})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(config, HEAD, sql=script is not None)
