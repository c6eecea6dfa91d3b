"""`perdure tasks abort`, `retry` and `undo`, for one task or for all that match some filters."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated, Any

import typer
from attrs import evolve

from perdure._client.handles import TaskHandle
from perdure._client.harness import Harness
from perdure.cli.filters import Filters, with_filters
from perdure.cli.options import JsonOption, choose, on_harness
from perdure.cli.output import Progress, print_json, remark, say
from perdure.cli.wording import WORDING
from perdure.operations.lookup import find_task
from perdure.operations.task_filters import act_on_each, matching_ids
from perdure.storage.errors import InvalidValue, message_of

IdArgument = Annotated[
    str | None,
    typer.Argument(metavar="TASK", help="Its id, or the start of that. Or give filters."),
]
DryRunOption = Annotated[
    bool, typer.Option("--dry-run", help="List the tasks that match, and change nothing.")
]


async def _on_matches(
    harness: Harness,
    id: str | None,
    filters: Filters,
    act: Callable[[TaskHandle[Any]], Awaitable[object]],
    done: str,
    dry_run: bool,
    json: bool,
) -> None:
    if (id is not None) == filters.are_given:
        raise InvalidValue("Give a task's id, or some filters such as --outcome faulted.")
    if id is not None:
        ids = [str((await find_task(harness, id)).id)]
    else:
        wanted = evolve(await filters.resolve(harness), top_level=True)
        if done == "aborted" and wanted.status is None:
            wanted = evolve(wanted, status="live")
        ids = await matching_ids(harness, wanted)
    refused, count, progress = dict[str, str](), 0, Progress()
    async for each, refusal in act_on_each(harness, [] if dry_run else ids, act):
        count += 1
        if refusal is not None:
            refused[each] = message_of(refusal, WORDING)
        progress.show(f"{count:,} of {len(ids):,}")
    if json:
        print_json({"matched": ids, "refused": refused, "dry_run": dry_run})
    elif dry_run:
        for each in ids:
            say(each)
        say(f"Tasks that match: {len(ids):,}. None was {done}.")
    else:
        for message in refused.values():
            remark(f"Refused: {message}")
        say(f"{done.capitalize()}: {len(ids) - len(refused):,} of {len(ids):,} tasks.")
    if refused:
        raise typer.Exit(1)


@on_harness
@with_filters
async def abort(
    harness: Harness,
    id: IdArgument = None,
    orphan: Annotated[
        bool,
        typer.Option("--orphan", help="End blocked tasks at once, without their abort handlers."),
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Stop clean-up, abort handlers and undos too.")
    ] = False,
    dry_run: DryRunOption = False,
    json: JsonOption = False,
    *,
    filters: Filters,
) -> None:
    """Abort a task and all that it owns, without waiting. Exit with 1 if it has ended already."""
    act = partial(TaskHandle.abort, orphan=orphan, force=force)
    if id is None or dry_run or filters.are_given:
        await _on_matches(harness, id, filters, act, "aborted", dry_run, json)
        return
    result = await act(task := await find_task(harness, id))
    info = await task.info()
    ending = info.outcome.status if info.outcome and info.status == "terminal" else None
    if json:
        print_json({"id": task.id, "result": result})
    elif result == "terminal":
        say(f"Task {task.id} had already ended {ending}.")
    else:
        say(f"Task {task.id} ended {ending}." if ending else f"Task {task.id} is being aborted.")
        if info.blocked and not orphan:
            remark("It waits for a worker that has its code. To end it without, add --orphan.")
    if result == "terminal":
        raise typer.Exit(1)


@on_harness
@with_filters
async def retry(
    harness: Harness,
    id: IdArgument = None,
    on_stale: Annotated[
        str, typer.Option(metavar="POLICY", help="If a call's input differs: rerun, or reuse it.")
    ] = "rerun",
    repeat_effects: Annotated[
        bool, typer.Option("--repeat-effects", help="Let calls have their outside effects again.")
    ] = False,
    discard_cleanup: Annotated[
        bool, typer.Option("--discard-cleanup", help="Go on in spite of calls made to clean up.")
    ] = False,
    dry_run: DryRunOption = False,
    json: JsonOption = False,
    *,
    filters: Filters,
) -> None:
    """Reopen runs that failed, faulted or diverged, or rerun their failed undos."""
    act = partial(
        TaskHandle.retry,
        on_stale=choose(on_stale, "--on-stale", ("rerun", "reuse")),
        repeat_effects=repeat_effects,
        discard_cleanup=discard_cleanup,
    )
    await _on_matches(harness, id, filters, act, "retried", dry_run, json)


@on_harness
@with_filters
async def undo(
    harness: Harness,
    id: IdArgument = None,
    dry_run: DryRunOption = False,
    json: JsonOption = False,
    *,
    filters: Filters,
) -> None:
    """Take back the work of runs that have completed, without waiting."""
    await _on_matches(harness, id, filters, TaskHandle.undo, "undone", dry_run, json)
