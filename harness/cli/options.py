"""The options that commands share, and opening the store that they name."""

import asyncio
import functools
import inspect
import os
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, Concatenate, ParamSpec, TypeVar

import typer
from attrs import frozen

from perdure._client.harness import Harness
from perdure._client.opening import URL_VARIABLE
from perdure.operations.moments import parse_age
from perdure.storage.checks import check_choice
from perdure.storage.errors import DefinitionError, InvalidValue, Unavailable
from perdure.storage.settings import DEFAULT_SETTINGS, SCHEMA_VARIABLE, Settings

T = TypeVar("T")
P = ParamSpec("P")

LOCAL_FOLDER = Path(".perdure")

DatabaseOption = Annotated[
    str | None,
    typer.Option(
        "--database",
        metavar="URL",
        help=f"By default ${URL_VARIABLE}, or else the local server in ./.perdure.",
        rich_help_panel="Store",
    ),
]
SchemaOption = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        envvar=SCHEMA_VARIABLE,
        help="The Postgres schema that holds perdure's tables.",
        rich_help_panel="Store",
    ),
]
PoolerOption = Annotated[
    bool,
    typer.Option(
        "--pooler", help="The URL leads to a transaction-mode pooler.", rich_help_panel="Store"
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object, in full.")]
QuietOption = Annotated[bool, typer.Option("--quiet", "-q", help="Print its id, and no more.")]
LimitOption = Annotated[int, typer.Option(metavar="N", min=1, help="The most to list.")]
AfterOption = Annotated[
    str | None, typer.Option(metavar="CURSOR", help="Go on from where an earlier list stopped.")
]
TaskArgument = Annotated[str, typer.Argument(metavar="ID", help="A task's id, or its start.")]
ConversationArgument = Annotated[
    str, typer.Argument(metavar="CONVERSATION", help="Its name, its id or the start of that.")
]
InputOption = Annotated[
    str | None,
    typer.Option("--input", metavar="FILE", help="Read the value, as JSON. - is standard input."),
]
RequestIdOption = Annotated[
    str | None,
    typer.Option(metavar="ID", help="A repeat with this id finds what the first one made."),
]
LabelOption = Annotated[
    list[str] | None, typer.Option(metavar="NAME=VALUE", help="Give it a label. Repeatable.")
]
PriorityOption = Annotated[
    int | None, typer.Option(metavar="N", help="Higher runs first. The default is 0.")
]
WaitOption = Annotated[
    bool, typer.Option("--wait", help="Wait for the end, and exit with 1 if it is a bad one.")
]
TimeoutOption = Annotated[
    str | None, typer.Option(metavar="TIME", help="Wait, but at most this long: 30, 30s or 5m.")
]


@frozen
class Target:
    """The store that a command works on."""

    url: str | None
    schema: str
    pooler: bool

    def settings(self, **more: Any) -> Settings:
        given = {"schema": self.schema, "pooler": self.pooler, **more}
        for name, value in given.items():  # one at a time, so that an error can name its flag
            try:
                Settings(**{name: value})
            except DefinitionError as error:
                flag = f"--{name.replace('_', '-')}"
                raise DefinitionError(f"{flag} is {value!r}.", advice=error.advice) from None
        return Settings(**given)

    def require_server(self) -> None:
        """A command in the wrong folder should not leave a new, empty Postgres there."""
        has_url = self.url is not None or os.environ.get(URL_VARIABLE, "").strip()
        if not has_url and not LOCAL_FOLDER.exists():
            raise Unavailable(
                f"No database is named, and there is no local one in {Path.cwd()}. Give --database,"
                f" set ${URL_VARIABLE}, or run `perdure migrate` to make one here."
            )

    def on_harness(self, action: Callable[[Harness], Awaitable[T]]) -> T:
        """Run `action` as a client with no task code, which never changes the schema."""

        async def run() -> T:
            async with Harness.open(self.url, settings=self.settings(), migrate=False) as harness:
                return await action(harness)

        self.require_server()
        return asyncio.run(run())


def with_target(command: Callable[Concatenate[Target, P], None]) -> Callable[..., None]:
    """Give a command --database, --schema and --pooler, which it gets as its first argument."""

    def run(
        *,
        database: DatabaseOption = None,
        schema: SchemaOption = DEFAULT_SETTINGS.schema,
        pooler: PoolerOption = False,
        **own: Any,
    ) -> None:
        callback: Callable[..., None] = command
        callback(Target(database, schema, pooler), **own)

    _, *own = inspect.signature(command).parameters.values()
    *shared, _ = inspect.signature(run).parameters.values()
    functools.update_wrapper(run, command)
    vars(run)["__signature__"] = inspect.Signature([*own, *shared])  # what Typer reads
    return run


def on_harness(
    command: Callable[Concatenate[Harness, P], Awaitable[None]],
) -> Callable[..., None]:
    """Like `with_target`, for an async command whose first argument is the open store."""

    @functools.wraps(command)
    def run(target: Target, /, *arguments: P.args, **options: P.kwargs) -> None:
        target.on_harness(lambda harness: command(harness, *arguments, **options))

    return with_target(run)


def choose(text: str, flag: str, choices: Iterable[str]) -> Any:
    """One of the choices, in any letter case and with hyphens for underscores."""
    choice = text.strip().lower().replace("-", "_")
    check_choice(choice, flag, tuple(choices), InvalidValue)
    return choice


def seconds(text: str, flag: str) -> float:
    """A number of seconds, or a time with its unit."""
    try:
        return parse_age(
            f"{text}s" if text.replace(".", "", 1).isdecimal() else text
        ).total_seconds()
    except InvalidValue as error:
        raise InvalidValue(f"{flag}: {error}") from None
