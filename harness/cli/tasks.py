"""`perdure tasks`: show, fork and compare runs."""

from functools import reduce
from typing import Annotated

import typer

from perdure._harness import Harness
from perdure.cli.options import (
    DEFAULT_SCHEMA,
    DatabaseOption,
    JsonOption,
    PoolerOption,
    SchemaOption,
    Target,
)
from perdure.cli.output import print_json, say
from perdure.cli.runs import print_comparison, print_preview, print_run
from perdure.cli.values import assign, read_json_file
from perdure.operations.json_form import as_json
from perdure.storage.errors import InvalidValue, Refused
from perdure.storage.json_text import clone, differences
from perdure.tasks.reports import RunReport, compare_runs

app = typer.Typer(help="Show, fork and compare tasks.", no_args_is_help=True)

IdArgument = Annotated[str, typer.Argument(metavar="ID", help="A task's id.")]


@app.command()
def show(
    id: IdArgument,
    json: JsonOption = False,
    database: DatabaseOption = None,
    schema: SchemaOption = DEFAULT_SCHEMA,
    pooler: PoolerOption = False,
) -> None:
    """Show a task and the tree of its calls, with their status, time and cost."""

    async def run(harness: Harness) -> None:
        task = await harness.task(id)
        report, info = await task.inspect(), await task.info()
        if json:
            print_json(as_json(report) | as_json(info))
        else:
            print_run(info, report)

    Target(database, schema, pooler).on_harness(run)


@app.command()
def fork(
    id: IdArgument,
    before: Annotated[
        str, typer.Option(metavar="CALL", help="The cut: a call's name, identity or path.")
    ],
    input_file: Annotated[
        str | None,
        typer.Option("--input", metavar="FILE", help="The new input, as JSON. - reads stdin."),
    ] = None,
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
    json: JsonOption = False,
    database: DatabaseOption = None,
    schema: SchemaOption = DEFAULT_SCHEMA,
    pooler: PoolerOption = False,
) -> None:
    """Run a task that has ended again from one of its calls, reusing the calls before it."""
    if input_file is not None and assignments:
        raise InvalidValue("--input replaces the input, and --set edits it. Give one of them.")
    from_file = ... if input_file is None else read_json_file(input_file)

    async def run(harness: Harness) -> None:
        source = await harness.task(id)
        old = (await source.info()).input
        new = reduce(assign, assignments, clone(old)) if assignments else from_file
        input_paths = [] if new is ... else differences(old, new)
        plan = {"forked_from": source.id, "cut": before, "input_paths": input_paths}
        if preview:
            calls = await source.preview_fork(before=before)
            if json:
                print_json(plan | {"calls": calls})
            else:
                print_preview(calls, input_paths)
            return
        try:
            forked = await source.fork(before=before, input=new, repeat_effects=repeat_effects)
        except Refused as error:
            raise Refused(str(error).replace("repeat_effects=True", "--repeat-effects")) from None
        if json:
            print_json({"id": forked.id} | plan)
        else:
            say(f"Forked as {forked.id}. A worker that has its code will run it.")

    Target(database, schema, pooler).on_harness(run)


@app.command()
def compare(
    a: Annotated[str, typer.Argument(metavar="A", help="A task's id.")],
    b: Annotated[str, typer.Argument(metavar="B", help="Another's, such as a fork of A.")],
    json: JsonOption = False,
    database: DatabaseOption = None,
    schema: SchemaOption = DEFAULT_SCHEMA,
    pooler: PoolerOption = False,
) -> None:
    """Align the calls of two tasks. Exit with 0 if they are the same, and with 1 if they differ."""

    async def inspect(harness: Harness) -> list[RunReport]:
        return [await (await harness.task(id)).inspect() for id in (a, b)]

    first, second = Target(database, schema, pooler).on_harness(inspect)
    comparison = compare_runs(first, second)
    if json:
        print_json({"changed": comparison.changed} | as_json(comparison))
    else:
        print_comparison(comparison, first, second)
    if comparison.changed:
        raise typer.Exit(1)
