"""The `perdure` command."""

import asyncio
import sys
from typing import Annotated

import typer

from perdure._invariants import Violation, find_violations
from perdure._opening import URL_VARIABLE, open_database
from perdure.migrations.schema import HEAD, ensure_schema
from perdure.storage.errors import PerdureError
from perdure.storage.settings import Settings

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

DatabaseOption = Annotated[
    str | None,
    typer.Option(
        "--database",
        metavar="URL",
        help=f"By default ${URL_VARIABLE}, or else the local server in ./.perdure.",
    ),
]
SchemaOption = Annotated[str, typer.Option(help="The Postgres schema that holds perdure's tables.")]
PoolerOption = Annotated[
    bool, typer.Option("--pooler", help="The URL leads to a transaction-mode pooler.")
]


@app.callback()
def perdure() -> None:
    """Operate a perdure store."""


@app.command()
def migrate(
    database: DatabaseOption = None, schema: SchemaOption = "perdure", pooler: PoolerOption = False
) -> None:
    """Create perdure's tables, or bring them up to date."""

    async def run() -> bool:
        async with open_database(database, Settings(schema=schema, pooler=pooler)) as opened:
            return await ensure_schema(opened, migrate=True)

    changed = asyncio.run(run())
    print(
        f"Schema {schema} is now at revision {HEAD}."
        if changed
        else f"Schema {schema} is up to date."
    )


@app.command()
def check(
    database: DatabaseOption = None, schema: SchemaOption = "perdure", pooler: PoolerOption = False
) -> None:
    """Report any broken invariant, and exit with 1 if there is one. Workers may keep running."""

    async def run() -> list[Violation]:
        async with open_database(database, Settings(schema=schema, pooler=pooler)) as opened:
            await ensure_schema(opened, migrate=False)
            return await opened.read(find_violations)

    violations = asyncio.run(run())
    for violation in violations:
        print(f"{violation.invariant} {violation.id}: {violation.message}")
    if violations:
        raise typer.Exit(1)
    print(f"Schema {schema} is sound.")


def main() -> None:
    try:
        app()
    except PerdureError as error:
        sys.exit(f"{type(error).__name__}: {error}")
