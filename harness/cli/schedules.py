"""`perdure schedules`: define, list and steer them."""

from functools import partial
from typing import Annotated, get_args

import typer

from perdure._client.harness import Harness
from perdure._client.schedules import ScheduleHandle
from perdure.cli import cells
from perdure.cli.options import (
    AfterOption,
    InputOption,
    JsonOption,
    LabelOption,
    LimitOption,
    QuietOption,
    RequestIdOption,
    choose,
    on_harness,
    seconds,
)
from perdure.cli.output import Cell, print_json, print_page, print_table, say, shorten
from perdure.cli.tasks import ValueArgument
from perdure.cli.values import given_value
from perdure.operations.json_form import as_json, literal
from perdure.operations.pages import DEFAULT_LIMIT, gather
from perdure.operations.schedules import backfill_between, list_firings, list_schedules
from perdure.operations.task_filters import parse_labels
from perdure.tasks.schedules.info import Firing, ScheduleInfo
from perdure.tasks.schedules.stored import Missed, Overlap

app = typer.Typer(no_args_is_help=True)

NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="The schedule's name.")]


def _when(info: ScheduleInfo) -> str:
    return f"{info.cron} {info.tz}" if info.every is None else f"every {info.every:.10g}s"


def _next(info: ScheduleInfo) -> Cell:
    return cells.moment(info.next_at) if info.next_at else ("paused", "yellow")


def _last(info: ScheduleInfo) -> str:
    return f"{cells.moment(info.last.scheduled_for)} {info.last.status}" if info.last else "-"


def _firing_row(firing: Firing) -> list[Cell]:
    return [cells.moment(firing.scheduled_for), cells.styled(firing.status), firing.task_id or ""]


async def _report(schedule: ScheduleHandle, json: bool) -> None:
    info = await schedule.info()
    if json:
        print_json(info)
    elif info.next_at:
        say(f"Schedule {info.name} next fires at {cells.moment(info.next_at)}.")
    else:
        say(f"Schedule {info.name} is paused.")


@app.command("list")
@on_harness
async def list_(
    harness: Harness,
    limit: LimitOption = DEFAULT_LIMIT,
    after: AfterOption = None,
    json: JsonOption = False,
) -> None:
    """List schedules by name, with their next and last firings."""
    print_page(
        await gather(partial(list_schedules, harness), after, limit),
        json,
        ["NAME", "TASK", "WHEN", "NEXT", "LAST"],
        lambda info: [info.name, info.task, _when(info), _next(info), _last(info)],
        "There are no schedules.",
    )


@app.command()
@on_harness
async def show(harness: Harness, name: NameArgument, json: JsonOption = False) -> None:
    """Show a schedule's definition."""
    info = await (await harness.schedule(name)).info()
    if json:
        print_json(info)
        return
    facts: dict[str, Cell] = {
        "schedule": info.name,
        "task": info.task,
        "input": shorten(literal(info.input)),
        "labels": shorten(", ".join(map("=".join, info.labels.items())), 1000),
        "when": _when(info),
        "overlap": info.overlap,
        "missed": info.missed,
        "next": _next(info),
        "last": _last(info),
    }
    print_table([[fact, value] for fact, value in facts.items() if value])


@app.command()
@on_harness
async def firings(
    harness: Harness,
    name: NameArgument,
    limit: LimitOption = DEFAULT_LIMIT,
    after: AfterOption = None,
    json: JsonOption = False,
) -> None:
    """List what became of each of a schedule's times, newest first."""
    page = await gather(partial(list_firings, harness, name), after, limit)
    print_page(page, json, ["TIME", "STATUS", "TASK"], _firing_row, "It has not fired yet.")


@app.command("set")
@on_harness
async def set_(
    harness: Harness,
    name: NameArgument,
    task: Annotated[str, typer.Argument(metavar="TASK", help="The name of the task to start.")],
    value: ValueArgument = None,
    input_file: InputOption = None,
    cron: Annotated[
        str | None, typer.Option(metavar="FIELDS", help="A cron expression, as in '30 2 * * MON'.")
    ] = None,
    every: Annotated[
        str | None, typer.Option(metavar="TIME", help="An interval: 90 or 5m.")
    ] = None,
    tz: Annotated[str, typer.Option(metavar="ZONE", help="The IANA zone of --cron.")] = "UTC",
    overlap: Annotated[
        str, typer.Option(metavar="POLICY", help="While its task is live: skip, queue or allow.")
    ] = "skip",
    missed: Annotated[
        str, typer.Option(metavar="POLICY", help="What runs after an outage: latest, all or skip.")
    ] = "latest",
    label: LabelOption = None,
    json: JsonOption = False,
) -> None:
    """Create or replace a schedule, which starts TASK with VALUE as its input."""
    schedule = await harness.schedule(
        name,
        task,
        given_value(value, input_file),
        cron=cron,
        every=None if every is None else seconds(every, "--every"),
        tz=tz,
        overlap=choose(overlap, "--overlap", get_args(Overlap)),
        missed=choose(missed, "--missed", get_args(Missed)),
        labels=parse_labels(label or ()),
    )
    await _report(schedule, json)


@app.command()
@on_harness
async def pause(harness: Harness, name: NameArgument, json: JsonOption = False) -> None:
    """Stop a schedule's times from coming."""
    await (schedule := await harness.schedule(name)).pause()
    await _report(schedule, json)


@app.command()
@on_harness
async def unpause(harness: Harness, name: NameArgument, json: JsonOption = False) -> None:
    """Let a schedule go on from its next time."""
    await (schedule := await harness.schedule(name)).unpause()
    await _report(schedule, json)


@app.command()
@on_harness
async def trigger(
    harness: Harness,
    name: NameArgument,
    request_id: RequestIdOption = None,
    quiet: QuietOption = False,
    json: JsonOption = False,
) -> None:
    """Start a schedule's task now."""
    task = await (await harness.schedule(name)).trigger(request_id=request_id)
    if json:
        print_json(as_json(await task.info()) | {"duplicate": task.duplicate})
    elif quiet:
        say(task.id)
    else:
        say(f"{'Already started' if task.duplicate else 'Started'} as {task.id}.")


@app.command()
@on_harness
async def backfill(
    harness: Harness,
    name: NameArgument,
    since: Annotated[str, typer.Option(metavar="MOMENT", help="As in 2026-03-14 or '3d ago'.")],
    until: Annotated[str, typer.Option(metavar="MOMENT", help="The end of the span.")] = "now",
    json: JsonOption = False,
) -> None:
    """Queue each past time in a span that has not run."""
    queued = await backfill_between(harness, name, since, until)
    if json:
        print_json({"queued": queued})
    else:
        say(f"Queued {queued} firing{'' if queued == 1 else 's'}.")


@app.command()
@on_harness
async def delete(harness: Harness, name: NameArgument, json: JsonOption = False) -> None:
    """Remove a schedule and its firings. The tasks that it has started go on."""
    await (await harness.schedule(name)).delete()
    if json:
        print_json({"name": name})
    else:
        say(f"Deleted schedule {name}.")
