"""`perdure db`: the local server in ./.perdure."""

from typing import TYPE_CHECKING, Annotated

import typer

from perdure.cli.options import LOCAL_FOLDER, JsonOption
from perdure.cli.output import print_json, print_table, say

if TYPE_CHECKING:
    from perdure._local.server import LocalServer

app = typer.Typer(no_args_is_help=True)


def _server() -> "LocalServer":
    from perdure._local.server import LocalServer  # it needs a Unix system

    return LocalServer(LOCAL_FOLDER)


@app.command()
def status(json: JsonOption = False) -> None:
    """Say whether it is running, and at which URL. This starts nothing."""
    found = _server().status()
    if json:
        print_json(found)
    elif not found.exists:
        say(f"There is no local server in {found.directory}.")
    else:
        users = "in use" if found.in_use else "not in use"
        facts = {
            "status": f"running, {users}" if found.running else "stopped",
            "version": f"Postgres {found.version}",
            "pid": found.pid,
            "url": found.url,
            "folder": found.directory,
            "log": found.log,
        }
        print_table([[name, str(value)] for name, value in facts.items() if value])


@app.command()
def stop(
    force: Annotated[
        bool, typer.Option("--force", help="Stop it even though a process is using it.")
    ] = False,
) -> None:
    """Stop a server that a killed process left running. Its data is kept."""
    stopped = _server().stop(force=force)
    say("Stopped the local server." if stopped else "The local server is not running.")
