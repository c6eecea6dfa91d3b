"""The migrations as a script, for those who apply changes themselves."""

import io

from sqlalchemy import create_mock_engine

from perdure.migrations.runner import run_alembic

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
    run_alembic(dialect_only, schema, script=revisions)
    return _SCRIPT.format(schema=schema, revisions=revisions.getvalue())
