"""Commands on the store as a whole: `migrate` and `check`."""

import typer

from perdure._invariants import Violation, find_violations
from perdure.cli.options import DEFAULT_SCHEMA, DatabaseOption, PoolerOption, SchemaOption, Target
from perdure.cli.output import say
from perdure.migrations.schema import HEAD, ensure_schema
from perdure.storage.database import Database

app = typer.Typer()


@app.command()
def migrate(
    database: DatabaseOption = None,
    schema: SchemaOption = DEFAULT_SCHEMA,
    pooler: PoolerOption = False,
) -> None:
    """Create perdure's tables, or bring them up to date."""
    target = Target(database, schema, pooler)
    if target.on_database(lambda opened: ensure_schema(opened, migrate=True)):
        say(f"Schema {schema} is now at revision {HEAD}.")
    else:
        say(f"Schema {schema} is up to date.")


@app.command()
def check(
    database: DatabaseOption = None,
    schema: SchemaOption = DEFAULT_SCHEMA,
    pooler: PoolerOption = False,
) -> None:
    """Report any broken invariant, and exit with 1 if there is one. Workers may keep running."""

    async def find(opened: Database) -> list[Violation]:
        await ensure_schema(opened, migrate=False)
        return await opened.read(find_violations)

    violations = Target(database, schema, pooler).on_database(find)
    for violation in violations:
        say(f"{violation.invariant} {violation.id}: {violation.message}")
    if violations:
        raise typer.Exit(1)
    say(f"Schema {schema} is sound.")
