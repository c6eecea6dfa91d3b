"""`perdure docs`: a document's value and its history."""

from collections import deque
from datetime import datetime
from typing import Annotated, Any

import typer

from perdure._harness import Harness
from perdure._reading import document_history
from perdure.cli import cells
from perdure.cli.options import JsonOption, on_harness
from perdure.cli.output import Cell, print_json, print_table, remark, say_lines, shorten
from perdure.cli.values import steps_of, value_at
from perdure.docs_store import reading
from perdure.docs_store.addresses import Address, Home, address_of, any_of_kind
from perdure.docs_store.definition import Point, Revision, kind_of
from perdure.docs_store.points import parse_point, position_of
from perdure.operations.lookup import find_conversation, resolve_id
from perdure.operations.moments import resolve_point
from perdure.operations.pages import DEFAULT_LIMIT
from perdure.storage.errors import NotFound
from perdure.storage.json_text import Json, differences
from perdure.storage.records import ConversationRow, DocumentRow
from perdure.storage.sql import Sql

app = typer.Typer(help="Read documents and their history.", no_args_is_help=True)

KindArgument = Annotated[str, typer.Argument(metavar="KIND", help="The document's kind.")]
OfOption = Annotated[
    str | None,
    typer.Option(metavar="OWNER", help="Its conversation or its task, unless it is global."),
]
KeyOption = Annotated[
    str | None, typer.Option("--key", metavar="KEY", help="Its key, if it has one.")
]
AsOfOption = Annotated[
    str | None,
    typer.Option(metavar="POINT", help="An entry, a revision, or a moment such as '10m ago'."),
]

_LAST_NUMBER = "SELECT coalesce(max(number), 0) FROM $schema.revisions WHERE document_id = :id AND "


async def _locate(harness: Harness, kind: str, key: str | None, of: str | None) -> Address:
    """The stored kind says whether `of` is a conversation or a task."""
    known = await harness._read(lambda sql: any_of_kind(sql, kind_of(kind)))
    if known and of is not None and known.scope == "task":
        of = await resolve_id(harness, "task", of)
    elif known and of is not None and known.scope == "conversation":
        of = (await find_conversation(harness, of)).id
    address = await harness._read(lambda sql: address_of(sql, kind, key, of, Home()))
    if address is None:
        raise NotFound(
            f"No document of kind {kind!r} is stored. `perdure conversations show` lists the"
            " documents that a conversation has."
        )
    return address


def _absent(address: Address, why: str) -> NotFound:
    key = "" if address.key is None else f" with key {address.key!r}"
    owner = f" of {address.scope} {address.scope_id}" if address.scope_id else ""
    return NotFound(f"Document {address.kind}{key}{owner} {why}.")


@app.command()
@on_harness
async def show(
    harness: Harness,
    kind: KindArgument,
    of: OfOption = None,
    key: KeyOption = None,
    as_of: AsOfOption = None,
    json: JsonOption = False,
) -> None:
    """Print a document's value, now or at a point in the past."""
    address = await _locate(harness, kind, key, of)
    point = None if as_of is None else await resolve_point(harness, as_of)
    stored = await harness._read(
        lambda sql: reading.read(sql, kind, key, address.scope_id, Home(), point)
    )
    if stored is None:
        then = "is unwritten or retired" if point is None else f"had no value as of {point}"
        raise _absent(address, f"{then}. Check --key, or see `perdure docs history`")
    if json:
        print_json({"value": stored.data, "version": stored.version})
    else:
        say_lines(cells.literal(stored.data, indent=2))


@app.command()
@on_harness
async def history(
    harness: Harness,
    kind: KindArgument,
    of: OfOption = None,
    key: KeyOption = None,
    as_of: AsOfOption = None,
    limit: Annotated[
        int, typer.Option(metavar="N", min=1, help="How many of the newest to list.")
    ] = DEFAULT_LIMIT,
    json: JsonOption = False,
) -> None:
    """List a rewindable document's revisions up to a point, and what each changed."""
    address = await _locate(harness, kind, key, of)
    point = None if as_of is None else await resolve_point(harness, as_of)
    count = await harness._read(lambda sql: _count_revisions(sql, address, point))
    # With the one before the first that is listed, to say what that one changed.
    kept: deque[Revision[Any] | None] = deque([None], maxlen=min(limit, count) + 1)
    revisions = document_history(harness._read, kind, key, address.scope_id, Home())
    for _ in range(count):
        kept.append(await anext(revisions))
    listed = [revision for revision in list(kept)[1:] if revision]
    earlier = count - len(listed)
    if json:
        print_json({"items": listed, "earlier": earlier})
    elif listed:
        rows = [_row(before, revision) for before, revision in zip(kept, listed, strict=False)]
        print_table(rows, ["REVISION", "AT", "VERSION", "BY TASK", "CHANGE"])
    else:
        remark(f"It had no revisions as of {point}.")
    if earlier and not json:
        remark(f"Earlier revisions: {earlier}. Raise --limit, or give --as-of.")


def _count_revisions(sql: Sql, address: Address, point: Point | None) -> int:
    """Up to the one that a read as of this point gets."""
    document = sql.record(DocumentRow, address.id)
    reading.require_rewindable(sql, address.kind, document)
    if document is None:
        raise _absent(address, "has never been written. Check --of and --key")
    if point is None:
        return document.number
    # This refuses a point that is not one of this document's.
    reading.read(sql, address.kind, address.key, address.scope_id, Home(), point)
    parsed = parse_point(sql, point)
    bound: tuple[str, object] = ("id = :bound", parsed)
    if isinstance(parsed, datetime):
        bound = "at <= :bound", parsed
    elif address.scope == "conversation":
        conversation = sql.require(ConversationRow, str(address.scope_id))
        bound = "since <= :bound", position_of(sql, conversation, parsed).seq
    return int(sql.value(_LAST_NUMBER + bound[0], id=address.id, bound=bound[1]))


def _row(before: Revision[Any] | None, revision: Revision[Any]) -> list[Cell]:
    return [
        revision.id,
        cells.moment(revision.at),
        str(revision.version),
        revision.by_task_id or "-",
        shorten(_change(before and before.value, revision.value)),
    ]


def _change(old: Json, new: Json) -> str:
    def at(pointer: str) -> str:
        try:
            return f"{pointer} = {shorten(cells.literal(value_at(new, steps_of(pointer))), 60)}"
        except LookupError:
            return f"{pointer} removed"

    if new is None:
        return "retired"
    pointers = differences(old, new)
    if pointers == [""]:
        return cells.literal(new)
    more = len(pointers) - cells.MOST_PATHS
    shown = ", ".join(map(at, pointers[: cells.MOST_PATHS]))
    return f"{shown} and {more} more" if more > 0 else shown or "none"
