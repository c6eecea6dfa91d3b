"""A host application that has its own Alembic, in the same database."""

import io

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from sqlalchemy import Column, Integer, MetaData, Table, create_engine, make_url, text

from perdure import Harness, Settings
from perdure.migrations import include_name, include_name_for
from tests.faults.helpers import echo
from tests.faults.stage import PATIENCE

ENV = """
from alembic import context

context.configure(connection=context.config.attributes["connection"])
with context.begin_transaction():
    context.run_migrations()
"""

# The same revision id and table name as perdure's own.
REVISION = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "0001", None

def upgrade():
    op.create_table("tasks", sa.Column("id", sa.Integer, primary_key=True))

def downgrade():
    op.drop_table("tasks")
"""

models = MetaData()
Table("tasks", models, Column("id", Integer, primary_key=True))


class Host:
    def __init__(self, url, scripts):
        self.url = url.render_as_string(hide_password=False)
        self.engine = create_engine(url.set(drivername="postgresql+psycopg"))
        self._scripts = scripts
        (scripts / "versions").mkdir()
        (scripts / "env.py").write_text(ENV)
        (scripts / "versions" / "first.py").write_text(REVISION)

    def alembic(self, action, *arguments):
        with self.engine.begin() as connection:
            config = Config(stdout=io.StringIO(), attributes={"connection": connection})
            config.set_main_option("script_location", str(self._scripts))
            action(config, *arguments)
            return config.stdout.getvalue()

    def autogenerate(self, **options):
        with self.engine.connect() as connection:
            context = MigrationContext.configure(connection, opts=options)
            return compare_metadata(context, models)

    def run(self, statement):
        with self.engine.begin() as connection:
            connection.execute(text(statement))


@pytest.fixture
async def host(database, database_url, schema, tmp_path):
    """A database of its own, since autogenerate looks at every schema."""
    await database.rows("CREATE DATABASE $schema")
    host = Host(make_url(database_url).set(database=schema), tmp_path)
    yield host
    host.engine.dispose()
    await database.rows("DROP DATABASE $schema WITH (FORCE)")


async def run_a_task(host, **settings):
    """Returns how many tasks the store holds."""
    async with Harness.open(host.url, tasks=[echo], settings=Settings(**settings)) as harness:
        await harness.resume()
        await (await harness.start(echo, 1)).result(PATIENCE)
        return len([info async for info in harness.tasks()])


async def test_the_hosts_revisions_survive_perdure_moving_in(host):
    host.alembic(command.upgrade, "head")

    assert await run_a_task(host) == 1

    assert "0001" in host.alembic(command.current)
    assert host.autogenerate() == []


async def test_perdure_survives_the_hosts_upgrades_and_downgrades(host):
    await run_a_task(host)
    assert host.alembic(command.current) == ""

    host.alembic(command.upgrade, "head")
    assert host.autogenerate() == []
    host.alembic(command.downgrade, "base")

    assert await run_a_task(host) == 2


@pytest.mark.parametrize(
    ("settings", "hook"),
    [({}, include_name), ({"schema": "jobs"}, include_name_for("jobs"))],
    ids=["default schema", "chosen schema"],
)
async def test_the_filter_hides_perdures_tables_from_autogenerate_and_nothing_else(
    host, settings, hook
):
    host.alembic(command.upgrade, "head")
    await run_a_task(host, **settings)
    assert host.autogenerate(include_schemas=True) != []
    assert host.autogenerate(include_schemas=True, include_name=hook) == []

    host.run("CREATE SCHEMA other; CREATE TABLE other.entries (); CREATE TABLE perdure ()")

    changes = host.autogenerate(include_schemas=True, include_name=hook)
    assert sorted(table.fullname for _, table in changes) == ["other.entries", "perdure"]
