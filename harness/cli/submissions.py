"""`perdure submit` and `perdure submissions`: a conversation's inbox."""

from functools import partial
from typing import Annotated, get_args

import typer

from perdure._client.conversation import Conversation
from perdure._client.harness import Harness
from perdure.cli import cells
from perdure.cli.options import (
    AfterOption,
    ConversationArgument,
    InputOption,
    JsonOption,
    LabelOption,
    LimitOption,
    PriorityOption,
    QuietOption,
    RequestIdOption,
    Target,
    TimeoutOption,
    WaitOption,
    choose,
    on_harness,
    seconds,
    with_target,
)
from perdure.cli.output import Cell, print_json, print_page, remark, say, say_lines, shorten
from perdure.cli.transcripts import entry_text
from perdure.cli.values import read_json_file
from perdure.operations.conversations import SubmissionSummary, list_submissions
from perdure.operations.json_form import as_json, literal
from perdure.operations.lookup import find_conversation, find_submission, is_plainly_an_id
from perdure.operations.pages import DEFAULT_LIMIT, gather
from perdure.operations.task_filters import parse_labels
from perdure.storage.codec.json_text import Json, load
from perdure.storage.errors import InvalidValue, NotFound
from perdure.storage.rows.records import SubmissionStatus
from perdure.tasks.inbox.runs import WhenBusy, WhenIdle

app = typer.Typer(no_args_is_help=True)

HEADER = ["ID", "CREATED", "MODE", "STATUS", "CONTENT"]


def submission_row(submission: SubmissionSummary) -> list[Cell]:
    status, reason = submission.status, submission.reason
    return [
        submission.id,
        cells.moment(submission.created_at),
        submission.mode,
        (f"{status}: {reason}", "red") if reason else cells.styled(status),
        shorten(literal(submission.content), 80),
    ]


@with_target
def submit(
    target: Target,
    conversation: ConversationArgument,
    text: Annotated[
        str | None, typer.Argument(metavar="TEXT", help="The content, as text.")
    ] = None,
    data: Annotated[str | None, typer.Option(metavar="JSON", help="The content, as JSON.")] = None,
    input_file: InputOption = None,
    responder: Annotated[
        str | None,
        typer.Option(
            metavar="TASK", help="Set who answers, and create the conversation if need be."
        ),
    ] = None,
    when_busy: Annotated[
        str, typer.Option(metavar="POLICY", help="During a run: follow_up, steer or reject.")
    ] = "follow_up",
    when_idle: Annotated[
        str, typer.Option(metavar="POLICY", help="With no run: start or reject.")
    ] = "start",
    request_id: RequestIdOption = None,
    label: LabelOption = None,
    priority: PriorityOption = None,
    wait: WaitOption = False,
    timeout: TimeoutOption = None,
    quiet: QuietOption = False,
    json: JsonOption = False,
) -> None:
    content = _content(text, data, input_file)
    busy = choose(when_busy, "--when-busy", get_args(WhenBusy))
    idle = choose(when_idle, "--when-idle", get_args(WhenIdle))
    patience = None if timeout is None else seconds(timeout, "--timeout")
    waits = wait or timeout is not None

    async def run(harness: Harness) -> None:
        inbox = await _open(harness, conversation, responder)
        submission = await inbox.submit(
            content,
            request_id=request_id,
            when_busy=busy,
            when_idle=idle,
            labels=parse_labels(label or ()),
            priority=priority,
        )
        try:
            info = await (submission.wait(patience) if waits else submission.info())
        except TimeoutError:
            raise TimeoutError(
                f"Submission {submission.id} has no answer yet, and still stands. Follow it with"
                f" `perdure conversations watch {inbox.id}`."
            ) from None
        if json:
            print_json(as_json(info) | {"duplicate": submission.duplicate})
        elif quiet:
            say(info.id)
        elif not waits:
            verb = "Already submitted" if submission.duplicate else "Submitted"
            say(f"{verb} as {info.id}. It is {info.status}.")
        elif info.answer:
            say_lines(entry_text(info.answer.kind, info.answer.data))
        elif info.status == "unanswered":
            detail = f": {shorten(cells.prose(info.detail), 1000)}" if info.detail else ""
            remark(f"Submission {info.id} is unanswered ({info.reason}){detail}")
        if waits and info.status == "unanswered":
            raise typer.Exit(1)

    target.on_harness(run)


def _content(text: str | None, data: str | None, input_file: str | None) -> Json:
    if [text, data, input_file].count(None) != 2:
        raise InvalidValue("Give the content in one way: as TEXT, --data JSON or --input FILE.")
    if input_file is not None:
        return read_json_file(input_file)
    return text if data is None else load(data)


async def _open(harness: Harness, text: str, responder: str | None) -> Conversation:
    try:
        found = await find_conversation(harness, text, cautious=responder is not None)
    except NotFound as error:
        if is_plainly_an_id(text):
            raise
        if responder is None:
            raise NotFound(f"{error} To create it, give --responder TASK.") from None
        return await harness.conversation(text, responder=responder)
    return await harness.conversation(id=found.id, responder=responder) if responder else found


@app.command("list")
@on_harness
async def list_(
    harness: Harness,
    conversation: ConversationArgument,
    status: Annotated[
        str | None,
        typer.Option("--status", metavar="STATUS", help="queued, placed, done or unanswered."),
    ] = None,
    limit: LimitOption = DEFAULT_LIMIT,
    after: AfterOption = None,
    json: JsonOption = False,
) -> None:
    """List a conversation's submissions, newest first."""
    wanted = None if status is None else choose(status, "--status", get_args(SubmissionStatus))
    found = await find_conversation(harness, conversation)
    page = await gather(partial(list_submissions, harness, found.id, wanted), after, limit)
    print_page(page, json, HEADER, submission_row, "No submissions match.")


@app.command()
@on_harness
async def abort(
    harness: Harness,
    id: Annotated[str, typer.Argument(metavar="ID", help="A submission's id, or its start.")],
    json: JsonOption = False,
) -> None:
    """Withdraw a submission that is still queued. Exit with 1 if it is too late."""
    submission = await find_submission(harness, id)
    result = await submission.abort()
    if json:
        print_json({"id": submission.id, "result": result})
    elif result == "aborted":
        say(f"Withdrew submission {submission.id}.")
    elif result == "settled":
        say(f"Submission {submission.id} is settled already.")
    else:
        run_id = (await submission.info()).run_id
        say(f"A run has taken submission {submission.id}. To stop it: perdure tasks abort {run_id}")
    if result != "aborted":
        raise typer.Exit(1)
