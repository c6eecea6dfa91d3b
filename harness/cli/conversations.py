"""`perdure conversations`: list, read, follow and fork them."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated

import typer

from perdure._client.harness import Harness
from perdure.cli import cells, submissions
from perdure.cli.options import (
    AfterOption,
    ConversationArgument,
    JsonOption,
    LimitOption,
    QuietOption,
    on_harness,
)
from perdure.cli.output import Cell, print_json, print_page, print_section, print_table, remark, say
from perdure.cli.transcripts import EventPrinter, print_entry
from perdure.operations.conversations import (
    ConversationSummary,
    DocumentSummary,
    describe_conversation,
    list_conversations,
    list_documents,
    list_entries,
    list_submissions,
)
from perdure.operations.json_form import as_json
from perdure.operations.lookup import find_conversation, resolve_cursor, resolve_id
from perdure.operations.moments import resolve_point
from perdure.operations.pages import DEFAULT_LIMIT, gather

app = typer.Typer(no_args_is_help=True)


@app.command("list")
@on_harness
async def list_(
    harness: Harness,
    all: Annotated[
        bool, typer.Option("--all", help="Include those with neither a name nor a responder.")
    ] = False,
    limit: LimitOption = DEFAULT_LIMIT,
    after: AfterOption = None,
    json: JsonOption = False,
) -> None:
    """List conversations, newest first."""
    page = await gather(partial(list_conversations, harness, all=all), after, limit)
    header = ["ID", "NAME", "RESPONDER", "STATE", "QUEUED", "CREATED", ""]
    none = "No conversations." if all else "None has a name or a responder. Try --all."
    print_page(page, json, header, _row, none)


def _state(summary: ConversationSummary) -> str:
    return "answering" if summary.run_id else "busy" if summary.busy else "idle"


def _row(summary: ConversationSummary) -> list[Cell]:
    return [
        summary.id,
        summary.name or "-",
        summary.responder or "-",
        _state(summary),
        str(summary.queued),
        cells.moment(summary.created_at),
        f"fork of {summary.parent.conversation_id}" if summary.parent else "",
    ]


@app.command()
@on_harness
async def show(
    harness: Harness,
    conversation: ConversationArgument,
    limit: Annotated[
        int, typer.Option(metavar="N", min=1, help="The most entries, documents and queued inputs.")
    ] = DEFAULT_LIMIT,
    json: JsonOption = False,
) -> None:
    """Show a conversation: its documents, its inbox and its newest entries."""
    found = await find_conversation(harness, conversation)
    summary = await describe_conversation(harness, found.id)
    documents = await gather(partial(list_documents, harness, found.id), None, limit)
    inbox = await gather(partial(list_submissions, harness, found.id, "queued"), None, limit)
    newest = await list_entries(found, limit=limit, newest_first=True)
    entries = newest.items[::-1]
    cut_short = {"documents": documents.next, "inbox": inbox.next, "entries": newest.next}
    truncated = [name for name, more in cut_short.items() if more]
    if json:
        parts = {"documents": documents.items, "inbox": inbox.items[::-1], "entries": entries}
        print_json(as_json(summary) | parts | {"truncated": truncated})
        return
    _print_facts(summary)
    _print_documents(documents.items)
    rows = [submissions.submission_row(submission) for submission in reversed(inbox.items)]
    print_section("Inbox", rows, submissions.HEADER)
    say()
    say("Entries:" if entries else "No entries.")
    for entry in entries:
        print_entry(entry.id, entry.at, entry.kind, entry.data)
    if truncated:
        remark(f"Cut short at {limit}: {', '.join(truncated)}. Raise --limit for more.")


def _print_facts(summary: ConversationSummary) -> None:
    parent = summary.parent
    facts = {
        "conversation": summary.id,
        "name": summary.name,
        "responder": summary.responder,
        "state": _state(summary),
        "run": summary.run_id,
        "owner": summary.owner_id,
        "fork of": parent and f"{parent.conversation_id}, at {parent.at}",
        "created": cells.moment(summary.created_at),
    }
    print_table([[name, value] for name, value in facts.items() if value])


def _print_documents(documents: Sequence[DocumentSummary]) -> None:
    rows = [
        [
            document.kind,
            document.key or "-",
            str(document.version),
            str(document.revisions) if document.rewindable else "latest only",
            "retired" if document.retired else "",
        ]
        for document in documents
    ]
    print_section("Documents", rows, ["KIND", "KEY", "VERSION", "REVISIONS", ""])


@app.command()
@on_harness
async def watch(
    harness: Harness,
    conversation: ConversationArgument,
    after: Annotated[
        str | None,
        typer.Option(metavar="CURSOR", help="Begin after an event's cursor, an entry, or now."),
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print a JSON object per event.")] = False,
) -> None:
    """Follow a conversation from its start, until Ctrl-C."""
    found, printer = await find_conversation(harness, conversation), EventPrinter()
    try:
        async with found.watch(after=await resolve_cursor(harness, after)) as events:
            async for event in events:
                (print_json if json else printer.print)(event)
    finally:
        printer.end_line()


@app.command()
@on_harness
async def fork(
    harness: Harness,
    conversation: ConversationArgument,
    at: Annotated[
        str | None,
        typer.Option(metavar="POINT", help="An entry, a revision, or a moment such as now."),
    ] = None,
    before: Annotated[
        str | None,
        typer.Option(metavar="ENTRY", help="In place of --at: the first entry to leave out."),
    ] = None,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="A name for the fork.")
    ] = None,
    quiet: QuietOption = False,
    json: JsonOption = False,
) -> None:
    """Make a conversation that shares this one's entries up to a point, or before an entry."""
    if (at is None) == (before is None):
        raise typer.BadParameter("Give one of --at and --before.")
    source = await find_conversation(harness, conversation)
    forked = await source.fork(
        None if at is None else await resolve_point(harness, at),
        before=None if before is None else await resolve_id(harness, "entry", before),
        name=name,
    )
    if json:
        print_json(await describe_conversation(harness, forked.id))
    else:
        say(forked.id if quiet else f"Forked as {forked.id}.")


@app.command()
@on_harness
async def delete(harness: Harness, conversation: ConversationArgument) -> None:
    """Remove a conversation and all that it owns, for good, unless some of it is still needed."""
    found = await find_conversation(harness, conversation, cautious=True)
    await found.delete()
    say(f"Deleted conversation {found.id}.")
