"""`perdure prune`: removing what has ended."""

import time
from typing import Annotated

import typer
from attrs import asdict

from perdure._client.harness import Harness
from perdure.cli.options import JsonOption, on_harness
from perdure.cli.output import print_json, remark, say
from perdure.operations.moments import parse_age
from perdure.retention.pruning import PruneReport

_PROGRESS_INTERVAL = 1.0


def _counts(report: PruneReport) -> str:
    return (
        f"conversations: {report.conversations:,}, tasks: {report.tasks:,},"
        f" entries: {report.entries:,}"
    )


@on_harness
async def prune(
    harness: Harness,
    older_than: Annotated[
        str, typer.Option(metavar="AGE", help="How long nothing has happened in it: 30d or 12h.")
    ],
    named: Annotated[
        bool, typer.Option("--named", help="Also remove conversations that have a name.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Count what would go, and remove nothing.")
    ] = False,
    json: JsonOption = False,
) -> None:
    """Remove ended tasks and their conversations, in small batches. Workers may keep running."""
    shown_at = time.monotonic()

    def show_progress(report: PruneReport) -> None:
        nonlocal shown_at
        if time.monotonic() >= shown_at + _PROGRESS_INTERVAL:
            shown_at = time.monotonic()
            remark(f"So far, {_counts(report)}")

    report = await harness.prune(
        parse_age(older_than), named=named, dry_run=dry_run, on_progress=show_progress
    )
    if json:
        print_json(asdict(report) | {"dry_run": dry_run})
        return
    say(f"{'Would remove' if dry_run else 'Removed'} {_counts(report)}.")
    if report.kept:
        say(f"Kept for a fork or a task that needs them: {report.kept:,}.")
