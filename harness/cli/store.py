"""Commands on the store as a whole: `migrate`, `check`, `status` and `prune`."""

import asyncio
from typing import Annotated

import typer
from attrs import asdict

from perdure._client.harness import Harness
from perdure._client.opening import open_database
from perdure.cli import cells
from perdure.cli.options import JsonOption, Target, on_harness, with_target
from perdure.cli.output import (
    Cell,
    Progress,
    print_json,
    print_section,
    print_table,
    say,
    shorten,
    write,
)
from perdure.migrations.schema import HEAD, ensure_schema
from perdure.operations.invariants import find_violations
from perdure.operations.moments import parse_age
from perdure.operations.status import BlockedTasks, StoreStatus, WorkerInfo, read_status
from perdure.retention.pruning import PruneReport
from perdure.storage.internals import internals
from perdure.storage.postgres.sessions import unsafe_settings


async def _upgrade(target: Target) -> bool:
    async with open_database(target.url, target.settings()) as database:
        return await ensure_schema(database, migrate=True)


@with_target
def migrate(
    target: Target,
    sql: Annotated[
        bool, typer.Option("--sql", help="Print the SQL for a new schema, and connect to nothing.")
    ] = False,
) -> None:
    if sql:
        from perdure.migrations.script import schema_sql  # Alembic is slow to load

        write(schema_sql(target.settings().schema))
    elif asyncio.run(_upgrade(target)):
        say(f"Schema {target.schema} is now at revision {HEAD}.")
    else:
        say(f"Schema {target.schema} is up to date.")


@on_harness
async def check(harness: Harness, json: JsonOption = False) -> None:
    schema = internals(harness).store.settings.schema
    violations = await internals(harness).read(find_violations)
    unsafe = await internals(harness).read(unsafe_settings)
    if unsafe and not json:
        say(f"With {', '.join(unsafe)}, this server can lose commits that it has acknowledged.")
    if json:
        found = {"sound": not violations, "violations": violations, "unsafe_settings": unsafe}
        print_json({"schema": schema, **found})
    elif violations:
        for violation in violations:
            say(f"{violation.invariant} {violation.id}: {violation.message}")
    else:
        say(f"Schema {schema} is sound.")
    if violations:
        raise typer.Exit(1)


@on_harness
async def status(harness: Harness, json: JsonOption = False) -> None:
    found = await read_status(harness)
    if json:
        print_json(found)
        return
    print_table(_facts(found))
    print_section(
        "Workers",
        [_worker_row(worker) for worker in found.workers],
        ["ID", "HOST", "PID", "STATE", "LAST SEEN", "RUNNING", "HAS"],
    )
    print_section(
        "Backlog",
        [
            [b.name, str(b.due), cells.duration(b.oldest_seconds), b.oldest_id]
            for b in found.backlog
        ],
        ["NAME", "DUE", "FOR", "OLDEST"],
    )
    print_section(
        "Blocked",
        [_blocked_row(group) for group in found.blocked],
        ["NAME", "VERSION", "COUNT", "SUCH AS", "REASON"],
    )


def _facts(found: StoreStatus) -> list[list[Cell]]:
    live = ", ".join(f"{count} {status}" for status, count in found.live.items() if count)
    facts: list[list[Cell]] = [
        ["workers", f"{sum(worker.state == 'live' for worker in found.workers)} live"],
        ["live tasks", live or "none"],
        ["backlog", f"{sum(backlog.due for backlog in found.backlog)} due"],
    ]
    if oldest := found.oldest_pending:
        waited = cells.duration(found.backlog[0].oldest_seconds)
        facts.append(["oldest pending", f"{oldest.name} {oldest.id}, due for {waited}"])
    if found.failed_undos:
        facts.append(
            ["failed undos", (f"{found.failed_undos}; see tasks list --undo-failed", "red")]
        )
    blocked = sum(group.count for group in found.blocked)
    return [*facts, ["blocked", (str(blocked), "red") if blocked else "none"]]


def _worker_row(worker: WorkerInfo) -> list[Cell]:
    return [
        worker.id,
        worker.host,
        str(worker.pid),
        cells.styled(worker.state),
        cells.moment(worker.last_seen_at),
        str(worker.running),
        shorten(", ".join(f"{name} v{version}" for name, version in worker.tasks.items()), 100),
    ]


def _blocked_row(group: BlockedTasks) -> list[Cell]:
    why = cells.blockage(group.name, group.reason, group.detail)
    return [group.name, str(group.version or "-"), str(group.count), group.task_ids[0], why]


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
    progress = Progress()
    report = await harness.prune(
        parse_age(older_than),
        named=named,
        dry_run=dry_run,
        on_progress=lambda so_far: progress.show(_counts(so_far)),
    )
    if json:
        print_json(asdict(report) | {"dry_run": dry_run})
        return
    say(f"{'Would remove' if dry_run else 'Removed'} {_counts(report)}.")
    if report.kept:
        say(f"Kept for a fork or a task that needs them: {report.kept:,}.")
