"""The whole tree of commands. Importing it loads the library."""

import sys
from collections.abc import Sequence

from perdure.cli import conversations, db, docs, services, store, submissions, tasks
from perdure.cli.outline import new_app
from perdure.cli.output import log_to_stderr, print_error

app = new_app()
app.command()(submissions.submit)
app.command()(store.prune)
app.command()(services.worker)
app.command()(store.migrate)
app.command()(store.check)
app.command()(store.status)
app.command()(services.serve)
app.add_typer(tasks.app, name="tasks")
app.add_typer(submissions.app, name="submissions")
app.add_typer(conversations.app, name="conversations")
app.add_typer(docs.app, name="docs")
app.add_typer(db.app, name="db")


def run(arguments: Sequence[str] | None) -> None:
    log_to_stderr()
    try:
        app(arguments, prog_name="perdure")
    except Exception as error:  # left to Python it would exit with 1, and read as a finding
        print_error(error)
        sys.exit(2)
