"""`perdure agent`: what agents wait for, what their models were sent, and forks of their runs."""

from typing import Annotated

import typer

from perdure._client.harness import Harness
from perdure.agent import fork_run, pending_approvals, pending_questions
from perdure.cli.options import JsonOption, QuietOption, RequestIdOption, on_harness
from perdure.cli.output import print_json, print_table, say, say_lines, shorten
from perdure.cli.values import split_assignment
from perdure.operations.agents import find_pending, read_request
from perdure.operations.json_form import as_json, literal
from perdure.operations.lookup import find_conversation, find_task
from perdure.storage.codec.json_text import load
from perdure.tasks.rules.signals import Delivery

app = typer.Typer(no_args_is_help=True)

InstructionsOption = Annotated[
    str | None, typer.Option("--instructions", metavar="TEXT", help="In place of an agent's own.")
]
ModelOption = Annotated[
    str | None, typer.Option("--model", metavar="NAME", help="In place of an agent's own.")
]
PendingArgument = Annotated[
    str, typer.Argument(metavar="ID", help="An id that `pending` lists, or its start.")
]


@app.command()
@on_harness
async def pending(
    harness: Harness,
    conversation: Annotated[
        str | None,
        typer.Option(
            "--conversation", metavar="CONVERSATION", help="Only its own and its subagents'."
        ),
    ] = None,
    json: JsonOption = False,
) -> None:
    """List the calls that wait for approval, and the questions that wait for an answer."""
    id = None if conversation is None else (await find_conversation(harness, conversation)).id
    approvals = await pending_approvals(harness, conversation=id)
    questions = await pending_questions(harness, conversation=id)
    rows = [
        [each.id, each.agent, f"approve {each.tool} {literal(each.arguments)}"]
        for each in approvals
    ]
    rows += [
        [each.id, each.agent, f"answer {shorten(literal(each.text), 500)}"] for each in questions
    ]
    if json:
        print_json({"approvals": approvals, "questions": questions})
    elif rows:
        print_table(rows, ["ID", "AGENT", "WAITS FOR SOMEBODY TO"])
    else:
        say("Nothing is pending.")


def _report(delivery: Delivery, done: str) -> None:
    say(done if delivery == "delivered" else "Somebody was quicker, or its time has run out.")
    if delivery != "delivered":
        raise typer.Exit(1)


@app.command()
@on_harness
async def approve(
    harness: Harness,
    id: PendingArgument,
    arguments: Annotated[
        str | None, typer.Option("--arguments", metavar="JSON", help="Run it with these instead.")
    ] = None,
) -> None:
    """Let a call run."""
    approval = await find_pending(harness, id, pending_approvals)
    _report(
        await approval.approve(arguments=None if arguments is None else load(arguments)),
        "Approved.",
    )


@app.command()
@on_harness
async def deny(
    harness: Harness,
    id: PendingArgument,
    reason: Annotated[
        str, typer.Option("--reason", metavar="TEXT", help="The model is told it.")
    ] = "",
) -> None:
    """Block a call."""
    _report(await (await find_pending(harness, id, pending_approvals)).deny(reason), "Denied.")


@app.command()
@on_harness
async def answer(
    harness: Harness,
    id: PendingArgument,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The answer.")],
) -> None:
    """Answer a question."""
    _report(await (await find_pending(harness, id, pending_questions)).answer(text), "Answered.")


@app.command()
@on_harness
async def request(
    harness: Harness,
    id: Annotated[str, typer.Argument(metavar="ID", help="The id of a task named AGENT.request.")],
    json: JsonOption = False,
) -> None:
    """Show exactly what a model was sent: instructions, messages and tools."""
    sent = await read_request(harness, (await find_task(harness, id)).id)
    if json:
        print_json(sent)
    else:
        say_lines(literal(as_json(sent), indent=2))


@app.command()
@on_harness
async def fork(
    harness: Harness,
    id: Annotated[
        str, typer.Argument(metavar="ID", help="The id of an agent's run, or its start.")
    ],
    before: Annotated[
        str | None,
        typer.Option(metavar="CALL", help="Force this request or call, and all later ones."),
    ] = None,
    input: Annotated[
        str | None, typer.Option(metavar="TEXT", help="In place of its input.")
    ] = None,
    instructions: InstructionsOption = None,
    model: ModelOption = None,
    result: Annotated[
        list[str] | None,
        typer.Option(metavar="CALL=TEXT", help="Replace the result of a tool's call. Repeatable."),
    ] = None,
    request_id: RequestIdOption = None,
    quiet: QuietOption = False,
) -> None:
    """Run an agent's run again with a change, repeating no tool's effect unasked."""
    forked = await fork_run(
        await find_task(harness, id),
        before=before,
        input=None if input is None else [input],
        instructions=instructions,
        model=model,
        results={split_assignment(each)[0]: each.partition("=")[2] for each in result or ()},
        request_id=request_id,
    )
    say(forked.id if quiet else f"Forked as {forked.id}. A worker that has its code will run it.")
