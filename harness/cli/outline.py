"""The top level of the command, which can show its help and version without the library."""

from typing import Annotated

import typer

SUMMARIES = {
    "submit": "Give a conversation's responder an input.",
    "prune": (
        "Remove ended tasks and their conversations, in small batches. Workers may keep running."
    ),
    "worker": "Run tasks until SIGTERM or Ctrl-C, and then drain.",
    "dev": "Run a database, the console, and a worker that reloads when your code changes.",
    "replay": "Check live runs against new code, and exit with 1 if any would diverge.",
    "eval": "Fork stored runs with a change, with no outside effects, and say what differs.",
    "migrate": "Create perdure's tables, or bring them up to date.",
    "check": (
        "Report any broken invariant, and exit with 1 if there is one. Workers may keep running."
    ),
    "status": "Show the workers, the backlog, and the tasks that no worker can run.",
    "limits": "Show the limits with how much of each is in use, and the paused tasks.",
    "serve": "Serve the HTTP API and the console. The token is $PERDURE_TOKEN, or else a new one.",
    "tasks": "Find, start, stop, pause, retry, undo, signal, fork and compare tasks.",
    "schedules": "Define, list, pause, trigger and backfill schedules.",
    "submissions": "List and abort submissions.",
    "conversations": "List, show, watch and fork conversations.",
    "agent": "Decide and answer what agents wait for, see their requests, and fork their runs.",
    "docs": "Read documents and their history.",
    "db": "See and stop the local server in ./.perdure.",
}


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib import metadata  # slow to load

        typer.echo(f"perdure {metadata.version('perdure')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None: ...


def new_app() -> typer.Typer:
    """The top level's options, with no commands yet."""
    return typer.Typer(
        callback=_options,
        help="Operate a perdure store.",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def outline() -> typer.Typer:
    """The top level with a stand-in for each command, which has only its summary."""
    app = new_app()
    for name, summary in SUMMARIES.items():
        app.command(name, help=summary)(lambda: None)
    return app
