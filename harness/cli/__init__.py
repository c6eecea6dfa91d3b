"""The `perdure` command. It exits with 0, with 1 for a finding, and with 2 for an error."""

import sys
from collections.abc import Sequence
from importlib import metadata
from typing import Annotated

import typer

from perdure.cli import conversations, db, docs, prune, serve, store, submissions, tasks, worker
from perdure.cli.output import log_to_stderr, print_error, say

app = typer.Typer(
    help="Operate a perdure store.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.add_typer(worker.app)
app.add_typer(store.app)
app.add_typer(serve.app)
app.command()(submissions.submit)
app.command()(prune.prune)
app.add_typer(tasks.app, name="tasks")
app.add_typer(submissions.app, name="submissions")
app.add_typer(conversations.app, name="conversations")
app.add_typer(docs.app, name="docs")
app.add_typer(db.app, name="db")


def _print_version(wanted: bool) -> None:
    if wanted:
        say(f"perdure {metadata.version('perdure')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None: ...


def main(arguments: Sequence[str] | None = None) -> None:
    log_to_stderr()
    try:
        app(arguments, prog_name="perdure")
    except Exception as error:  # left to Python it would exit with 1, and read as a finding
        print_error(error)
        sys.exit(2)
