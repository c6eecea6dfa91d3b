"""The migrations as a script, for those who apply changes themselves."""

import io
from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import create_mock_engine

from perdure import migrations
from perdure.migrations.schema import HEAD

# IF NOT EXISTS would need the right to create schemas even where this one is there.
_SCRIPT = """\
BEGIN;

DO $$ BEGIN IF to_regnamespace('"{schema}"') IS NULL THEN CREATE SCHEMA "{schema}"; END IF; END $$;

{revisions}COMMIT;
"""


def schema_sql(schema: str) -> str:
    """One transaction, from nothing to the newest revision. `schema` is from Settings."""
    revisions = io.StringIO()
    # Offline, Alembic asks a connection for its dialect only.
    dialect_only = create_mock_engine("postgresql+psycopg://", print, paramstyle="named")
    config = Config(
        output_buffer=revisions, attributes={"connection": dialect_only, "schema": schema}
    )
    folder = Path(migrations.__file__).parent
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    command.upgrade(config, HEAD, sql=True)
    return _SCRIPT.format(schema=schema, revisions=revisions.getvalue())
