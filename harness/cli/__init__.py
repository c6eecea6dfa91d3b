"""The `perdure` command. It exits with 0, with 1 for a finding, and with 2 for an error."""

import sys
from collections.abc import Sequence

import typer

from perdure.cli import serve, store, tasks
from perdure.cli.output import log_to_stderr, printable

app = typer.Typer(
    help="Operate a perdure store.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
app.add_typer(store.app)
app.add_typer(serve.app)
app.add_typer(tasks.app, name="tasks")


def main(arguments: Sequence[str] | None = None) -> None:
    log_to_stderr()
    try:
        app(arguments, prog_name="perdure")
    except Exception as error:  # left to Python it would exit with 1, and read as a finding
        print(printable(f"{type(error).__name__}: {error}"), file=sys.stderr)
        sys.exit(2)
