"""The options that commands share, and opening the store that they name."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Annotated, TypeVar

import typer
from attrs import frozen

from perdure._harness import Harness
from perdure._opening import URL_VARIABLE, open_database
from perdure.storage.database import Database
from perdure.storage.settings import Settings

T = TypeVar("T")

DEFAULT_SCHEMA = Settings().schema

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
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object, in full.")]


@frozen
class Target:
    """The store that a command works on."""

    url: str | None
    schema: str
    pooler: bool

    @property
    def _settings(self) -> Settings:
        return Settings(schema=self.schema, pooler=self.pooler)

    def on_database(self, action: Callable[[Database], Awaitable[T]]) -> T:
        """Run `action`, whatever state the schema is in."""

        async def run() -> T:
            async with open_database(self.url, self._settings) as database:
                return await action(database)

        return asyncio.run(run())

    def on_harness(self, action: Callable[[Harness], Awaitable[T]]) -> T:
        """Run `action` as a client with no task code, which never changes the schema."""

        async def run() -> T:
            async with Harness.open(self.url, settings=self._settings, migrate=False) as harness:
                return await action(harness)

        return asyncio.run(run())
