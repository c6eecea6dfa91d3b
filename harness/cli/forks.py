"""`perdure tasks fork` and `compare`."""

from functools import reduce
from typing import Annotated

import typer

from perdure._client.harness import Harness
from perdure.cli.options import (
    InputOption,
    JsonOption,
    QuietOption,
    RequestIdOption,
    Target,
    TaskArgument,
    choose,
    on_harness,
    with_target,
)
from perdure.cli.output import print_json, say
from perdure.cli.runs import print_comparison, print_preview
from perdure.cli.values import assign, read_json_file
from perdure.cli.wording import WORDING
from perdure.operations.forks import preview_of, read_cut
from perdure.operations.json_form import as_json
from perdure.operations.lookup import find_task
from perdure.storage.codec.json_text import clone, differences
from perdure.storage.errors import InvalidValue
from perdure.tasks.forks.reports import compare_runs


@with_target
def fork(
    target: Target,
    id: TaskArgument,
    before: Annotated[
        str, typer.Option(metavar="CALL", help="The cut: a call's name, identity or path.")
    ],
    input_file: InputOption = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="PATH=VALUE",
            help="Replace a part of the input. PATH is dotted or a JSON Pointer, and VALUE is JSON"
            " or else plain text. Repeatable.",
        ),
    ] = None,
    preview: Annotated[
        bool, typer.Option("--preview", help="Say what would be reused and run, and make no fork.")
    ] = False,
    repeat_effects: Annotated[
        bool, typer.Option("--repeat-effects", help="Let calls with outside effects run again.")
    ] = False,
    on_stale: Annotated[
        str,
        typer.Option(metavar="POLICY", help="If a reused call's input differs: reuse or fault."),
    ] = "reuse",
    request_id: RequestIdOption = None,
    quiet: QuietOption = False,
    json: JsonOption = False,
) -> None:
    """Run a task that has ended again from one of its calls, reusing the calls before it."""
    if input_file is not None and assignments:
        raise InvalidValue("--input replaces the input, and --set edits it. Give one of them.")
    from_file = ... if input_file is None else read_json_file(input_file)
    stale = choose(on_stale, "--on-stale", ("reuse", "fault"))

    async def run(harness: Harness) -> None:
        source = await find_task(harness, id)
        old = (await source.info()).input
        new = reduce(assign, assignments, clone(old)) if assignments else from_file
        input_paths = [] if new is ... else differences(old, new)
        plan = {"forked_from": source.id, "cut": before, "input_paths": input_paths}
        if preview:
            found = preview_of(await read_cut(harness, source.id, before), WORDING)
            calls = found.calls
            refusal = None if repeat_effects else found.refusal
            if json:
                print_json(plan | {"calls": calls, "refusal": refusal})
            else:
                print_preview(calls, input_paths, refusal)
            return
        forked = await source.fork(
            before=before,
            input=new,
            repeat_effects=repeat_effects,
            on_stale=stale,
            request_id=request_id,
            on_mismatch="raise",
        )
        if json:
            print_json({"id": forked.id, "duplicate": forked.duplicate} | plan)
        elif quiet:
            say(forked.id)
        elif forked.duplicate:
            say(f"Already forked as {forked.id}.")
        else:
            say(f"Forked as {forked.id}. A worker that has its code will run it.")

    target.on_harness(run)


@on_harness
async def compare(
    harness: Harness,
    a: Annotated[str, typer.Argument(metavar="A", help="A task's id, or its start.")],
    b: Annotated[str, typer.Argument(metavar="B", help="Another's, such as a fork of A.")],
    json: JsonOption = False,
) -> None:
    """Align the calls of two tasks. Exit with 0 if they are the same, and with 1 if they differ."""
    first, second = [await (await find_task(harness, id)).inspect() for id in (a, b)]
    comparison = compare_runs(first, second)
    if json:
        print_json({"changed": comparison.changed} | as_json(comparison))
    else:
        print_comparison(comparison, first, second)
    if comparison.changed:
        raise typer.Exit(1)
