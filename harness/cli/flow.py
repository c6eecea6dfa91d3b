"""`perdure tasks pause` and `unpause`, and `perdure limits`."""

from typing import Annotated

import typer

from perdure._client.harness import Harness
from perdure.cli import cells
from perdure.cli.options import JsonOption, on_harness
from perdure.cli.output import Cell, print_json, print_section, say, shorten
from perdure.operations.flow import Pause, read_flow, set_pause
from perdure.tasks.queue.holds import LimitInfo

NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="The name of a kind of task.")]


def _report(pause: Pause, json: bool) -> None:
    if json:
        print_json(pause)
        return
    say(f"{pause.name} is {'paused' if pause.since else 'not paused'}.")
    if not pause.is_known:
        say("No live worker has a task of that name. Check its spelling.")


@on_harness
async def pause(harness: Harness, name: NameArgument, json: JsonOption = False) -> None:
    """Start no task of this name. Those that have begun go on."""
    _report(await set_pause(harness, name, paused=True), json)


@on_harness
async def unpause(harness: Harness, name: NameArgument, json: JsonOption = False) -> None:
    """Let tasks of this name start again."""
    _report(await set_pause(harness, name, paused=False), json)


def _limit_row(info: LimitInfo) -> list[Cell]:
    limit = info.limit
    return [
        (f"{limit.name} (workers disagree)", "red") if info.disputed else limit.name,
        f"{info.running} of {limit.concurrency}" if limit.concurrency else "-",
        f"{limit.rate} in {limit.per:.10g}s" if limit.rate else "-",
        limit.by or "-",
        shorten(", ".join(info.tasks), 100),
    ]


@on_harness
async def limits(harness: Harness, json: JsonOption = False) -> None:
    flow = await read_flow(harness)
    if json:
        print_json(flow)
    elif not (flow.limits or flow.pauses):
        say("No live worker has a limit, and nothing is paused.")
    else:
        header = ["NAME", "RUNNING", "RATE", "FOR EACH", "TASKS"]
        print_section("Limits", list(map(_limit_row, flow.limits)), header)
        rows: list[list[Cell]] = [[p.name, cells.moment(p.since)] for p in flow.pauses if p.since]
        print_section("Paused", rows, ["NAME", "SINCE"])
