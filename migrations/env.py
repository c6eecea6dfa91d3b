"""Alembic's entry point. `runner.py` hands it a connection that is in a transaction already."""

from alembic import context

from perdure.migrations.schema import VERSION_TABLE

context.configure(
    connection=context.config.attributes["connection"],
    version_table=VERSION_TABLE,
    version_table_schema=context.config.attributes["schema"],
)
context.run_migrations()
