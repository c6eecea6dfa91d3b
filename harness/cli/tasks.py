"""`perdure tasks`: list, show, start, signal, fork and compare them."""

from functools import partial, reduce
from typing import Annotated, Any

import typer
from attrs import evolve

from perdure._client.fork_inputs import Edited
from perdure._client.harness import Harness
from perdure.cli import cells
from perdure.cli.filters import Filters, with_filters
from perdure.cli.options import (
    AfterOption,
    InputOption,
    JsonOption,
    LabelOption,
    LimitOption,
    PriorityOption,
    QuietOption,
    RequestIdOption,
    Target,
    TaskArgument,
    TimeoutOption,
    WaitOption,
    choose,
    on_harness,
    seconds,
    with_target,
)
from perdure.cli.output import Cell, print_json, print_page, remark, say, say_lines, shorten
from perdure.cli.runs import (
    awaited_signals,
    print_comparison,
    print_history,
    print_preview,
    print_run,
)
from perdure.cli.values import assign, given_value, read_json_file, split_assignment
from perdure.cli.wording import WORDING
from perdure.operations.forks import preview_of, read_cut, read_report
from perdure.operations.json_form import as_json
from perdure.operations.lookup import find_conversation, find_task
from perdure.operations.moments import resolve_moment
from perdure.operations.pages import DEFAULT_LIMIT, gather
from perdure.operations.task_filters import parse_labels
from perdure.operations.task_list import list_tasks
from perdure.operations.task_summaries import TaskSummary
from perdure.storage.codec.json_text import clone, differences
from perdure.storage.errors import InvalidValue
from perdure.tasks.forks.reports import compare_runs
from perdure.tasks.info import TaskInfo
from perdure.tasks.outcomes import Completed, explain
from perdure.tasks.rules.deferring import Debounce
from perdure.tasks.rules.signals import Signal, SignalKey

app = typer.Typer(no_args_is_help=True)

ValueArgument = Annotated[
    str | None, typer.Argument(metavar="VALUE", help="JSON, or else plain text.")
]
ConversationOption = Annotated[
    str | None,
    typer.Option("--conversation", metavar="CONVERSATION", help="In this one: its name or id."),
]


@app.command("list")
@on_harness
@with_filters
async def list_(
    harness: Harness,
    search: Annotated[
        str | None, typer.Argument(metavar="SEARCH", help="Part of a name, or the start of an id.")
    ] = None,
    request_id: Annotated[
        str | None, typer.Option(metavar="ID", help="Only the one started under this request id.")
    ] = None,
    limit: LimitOption = DEFAULT_LIMIT,
    after: AfterOption = None,
    json: JsonOption = False,
    *,
    filters: Filters,
) -> None:
    """List tasks, newest first."""
    wanted = await filters.resolve(harness)
    page = await gather(
        partial(list_tasks, harness, evolve(wanted, search=search, request_id=request_id)),
        after,
        limit,
    )
    header = ["ID", "NAME", "STATUS", "CREATED", "TIME", "COST", ""]
    print_page(page, json, header, _row, "No tasks match.")


def _row(task: TaskSummary) -> list[Cell]:
    ended = task.status == "terminal"
    notes = [
        task.blocked and f"blocked: {task.blocked}",
        task.abort_requested and not ended and "aborting",
        task.undo and f"undo {task.undo}",
        task.reused and "reused",
        task.forked_from and f"fork of {task.forked_from}",
    ]
    return [
        task.id,
        task.name,
        cells.styled(task.outcome if ended and task.outcome else task.status),
        cells.moment(task.created_at),
        "-" if task.reused else cells.duration(task.seconds),
        f"{task.cost:f}{'+' if task.cost_is_partial else ''}",
        ("; ".join(note for note in notes if note), "yellow" if task.blocked else ""),
    ]


@app.command()
@on_harness
async def show(
    harness: Harness,
    id: TaskArgument,
    history: Annotated[
        bool, typer.Option("--history", help="Add its checkpoints, waits and retries.")
    ] = False,
    json: JsonOption = False,
) -> None:
    """Show a task and the tree of its calls, with their status, time and cost."""
    task = await find_task(harness, id)
    report, info = await task.inspect(), await task.info()
    events = await task.history() if history else []
    if json:
        print_json(as_json(report) | as_json(info) | ({"history": events} if history else {}))
    else:
        print_run(info, report)
        print_history(events)


@app.command()
@with_target
def start(
    target: Target,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The name that its code gives it.")],
    value: ValueArgument = None,
    input_file: InputOption = None,
    conversation: ConversationOption = None,
    request_id: RequestIdOption = None,
    label: LabelOption = None,
    priority: PriorityOption = None,
    delay: Annotated[
        str | None, typer.Option(metavar="TIME", help="It is due after this long: 30, 30s or 5m.")
    ] = None,
    at: Annotated[
        str | None, typer.Option(metavar="MOMENT", help="It is due then, as in 'tomorrow 9:00'.")
    ] = None,
    debounce: Annotated[
        str | None,
        typer.Option(
            metavar="KEY", help="One task for this key, due --delay after its last start."
        ),
    ] = None,
    at_most: Annotated[
        str | None, typer.Option(metavar="TIME", help="Or this long after the first of them.")
    ] = None,
    wait: WaitOption = False,
    timeout: TimeoutOption = None,
    quiet: QuietOption = False,
    json: JsonOption = False,
) -> None:
    """Start a task, with VALUE as its input. A worker that has its code runs it."""
    input = given_value(value, input_file)
    when = _deferral(delay, debounce, at_most, conversation)
    patience = None if timeout is None else seconds(timeout, "--timeout")
    waits = wait or timeout is not None

    async def run(harness: Harness) -> None:
        owner = harness if conversation is None else await find_conversation(harness, conversation)
        task = await owner.start(
            name,
            input,
            request_id=request_id,
            labels=parse_labels(label or ()),
            priority=priority,
            at=None if at is None else await resolve_moment(harness, at),
            **when,
        )
        try:
            if waits:
                await task.wait(patience)
        except TimeoutError:
            raise TimeoutError(
                f"Task {task.id} has not ended yet, and goes on. See"
                f" `perdure tasks show {task.id}`."
            ) from None
        info = await task.info()
        if json:
            print_json(as_json(info) | {"duplicate": task.duplicate})
        elif quiet:
            say(task.id)
        elif waits:
            _print_outcome(info)
        else:
            say(f"{'Already started' if task.duplicate else 'Started'} as {task.id}.")
            if info.due_at:
                remark(f"It is due at {cells.moment(info.due_at)}.")
            if info.blocked:
                why = cells.blockage(info.name, info.blocked, info.blocked_detail)
                remark(f"It is blocked by {why}")
        if waits and not isinstance(info.outcome, Completed):
            raise typer.Exit(1)

    target.on_harness(run)


def _deferral(
    delay: str | None, debounce: str | None, at_most: str | None, conversation: str | None
) -> dict[str, Any]:
    wait = None if delay is None else seconds(delay, "--delay")
    if debounce is None and at_most is None:
        return {"delay": wait}
    if debounce is None or wait is None or conversation is not None:
        raise InvalidValue(
            "A debounced start needs --debounce and --delay, and takes no --conversation."
        )
    longest = None if at_most is None else seconds(at_most, "--at-most")
    return {"debounce": Debounce(debounce, wait, at_most=longest)}


def _print_outcome(info: TaskInfo[Any]) -> None:
    if isinstance(info.outcome, Completed):
        say_lines(cells.prose(info.outcome.result))
    elif info.outcome:
        why = shorten(explain(info.outcome), 1000)
        remark(f"Task {info.id} ended {info.outcome.status}: {why}")


@app.command()
@with_target
def signal(
    target: Target,
    id: TaskArgument,
    name: Annotated[str, typer.Argument(metavar="SIGNAL", help="The signal's name.")],
    value: ValueArgument = None,
    input_file: InputOption = None,
    key: Annotated[str, typer.Option("--key", metavar="KEY", help="The signal's key.")] = "default",
    many: Annotated[bool, typer.Option("--many", help="The signal queues its values.")] = False,
    request_id: RequestIdOption = None,
    json: JsonOption = False,
) -> None:
    """Send a task a value. Exit with 1 if it has one for this key, or can take none."""
    if value is None and input_file is None:  # a key takes one value, so a slip cannot be undone
        raise InvalidValue("The signal has no value. Give VALUE, which may be null, or --input.")
    content = given_value(value, input_file)

    async def run(harness: Harness) -> None:
        task = await find_task(harness, id)
        before = await task.info()
        result = await task.signal(
            Signal(name, object, many=many), content, key=key, request_id=request_id
        )
        if json:
            print_json({"id": task.id, "result": result})
        elif result == "delivered":
            say(f"Delivered {name} to task {task.id}.")
        elif result == "duplicate":
            say(f"Not delivered: task {task.id} already has a value for {name} with key {key}.")
        else:
            say(f"Not delivered: task {task.id} has ended, is aborted, or has stopped waiting.")
        if result != "delivered":
            raise typer.Exit(1)
        if before.awaiting_signals and SignalKey(name=name, key=key) not in before.awaiting_signals:
            remark(f"It is kept for later. The task now waits for {awaited_signals(before)}.")

    target.on_harness(run)


@app.command()
@with_target
def fork(
    target: Target,
    id: TaskArgument,
    before: Annotated[
        str | None,
        typer.Option(
            metavar="CALL", help="Force this call and all later ones: a name, identity or path."
        ),
    ] = None,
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
    result: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CALL=VALUE",
            help="Replace the result of the call with this identity. Repeatable.",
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
        typer.Option(
            metavar="POLICY", help="If a reused call's input differs: rerun, reuse or fault."
        ),
    ] = "rerun",
    request_id: RequestIdOption = None,
    quiet: QuietOption = False,
    json: JsonOption = False,
) -> None:
    """Run a task that has ended again, reusing each call whose input is the same."""
    if input_file is not None and assignments:
        raise InvalidValue("--input replaces the input, and --set edits it. Give one of them.")
    from_file = ... if input_file is None else read_json_file(input_file)
    stale = choose(on_stale, "--on-stale", ("rerun", "reuse", "fault"))
    results = {call: Edited(value) for call, value in map(split_assignment, result or ())}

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
            input=new if new is ... else Edited(new),
            results=results,
            repeat_effects=repeat_effects,
            on_stale=stale,
            request_id=request_id,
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


@app.command()
@on_harness
async def compare(
    harness: Harness,
    a: Annotated[
        str, typer.Argument(metavar="A", help="A task's id or its start, or a conversation.")
    ],
    b: Annotated[str, typer.Argument(metavar="B", help="Another's, such as a fork of A.")],
    json: JsonOption = False,
) -> None:
    """Align the calls of two tasks. Exit with 0 if they are the same, and with 1 if they differ."""
    first, second = [await read_report(harness, text) for text in (a, b)]
    comparison = compare_runs(first, second)
    if json:
        print_json({"changed": comparison.changed} | as_json(comparison))
    else:
        print_comparison(comparison, first, second)
    if comparison.changed:
        raise typer.Exit(1)
