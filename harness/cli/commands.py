"""The whole tree of commands. Importing it loads the library."""

import sys
from collections.abc import Sequence

from perdure.cli import (
    agent,
    bulk,
    conversations,
    db,
    developing,
    docs,
    evaluating,
    flow,
    recovery,
    schedules,
    services,
    store,
    submissions,
    tasks,
)
from perdure.cli.outline import SUMMARIES, new_app
from perdure.cli.output import log_to_stderr, print_error
from perdure.cli.replay import replay

app = new_app()
_STORE = store.migrate, store.check, store.status, flow.limits
_CODE = services.worker, developing.dev, replay, evaluating.eval
for command in submissions.submit, store.prune, *_CODE, *_STORE, services.serve:
    app.command(help=SUMMARIES[command.__name__])(command)
_RECOVERY = recovery.abort, recovery.retry, recovery.undo
for command in bulk.start_many, *_RECOVERY, flow.pause, flow.unpause:
    tasks.app.command()(command)
for group in tasks, schedules, submissions, conversations, agent, docs, db:
    name = group.__name__.rpartition(".")[2]
    app.add_typer(group.app, name=name, help=SUMMARIES[name])


def run(arguments: Sequence[str] | None) -> None:
    log_to_stderr()
    try:
        app(arguments, prog_name="perdure")
    except Exception as error:  # left to Python it would exit with 1, and read as a finding
        print_error(error)
        sys.exit(2)
