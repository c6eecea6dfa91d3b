"""`perdure docs`: a document's value and its history."""

from functools import partial
from typing import Annotated, Any

import typer

from perdure._client.harness import Harness
from perdure.cli import cells
from perdure.cli.options import JsonOption, on_harness
from perdure.cli.output import Cell, print_json, print_table, remark, say_lines, shorten
from perdure.cli.values import steps_of, value_at
from perdure.docs_store.addresses import Address
from perdure.docs_store.definition import Revision
from perdure.operations.documents import (
    count_revisions,
    find_document,
    list_revisions,
    read_value,
    scope_of_kind,
)
from perdure.operations.json_form import literal
from perdure.operations.lookup import find_conversation, resolve_id
from perdure.operations.moments import resolve_point
from perdure.operations.pages import DEFAULT_LIMIT, gather
from perdure.storage.codec.json_text import Json, differences

app = typer.Typer(no_args_is_help=True)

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


async def _locate(harness: Harness, kind: str, key: str | None, of: str | None) -> Address:
    """The stored kind says whether `of` is a conversation or a task."""
    scope = await scope_of_kind(harness, kind)
    if of is not None and scope == "task":
        of = await resolve_id(harness, "task", of)
    elif of is not None and scope == "conversation":
        of = (await find_conversation(harness, of)).id
    return await find_document(harness, kind, key, of)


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
    found = await read_value(harness, address, point)
    if json:
        print_json(found)
    else:
        say_lines(literal(found.value, indent=2))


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
    count = await count_revisions(harness, address, point)
    earlier = max(count - limit, 0)
    # With the one before the first that is listed, to say what that one changed.
    skipped = max(earlier - 1, 0)
    read_page = partial(list_revisions, harness, address)
    found = (await gather(read_page, str(skipped), count - skipped)).items if count else []
    befores, listed = (found, found[1:]) if earlier else ([None, *found], found)
    if json:
        print_json({"items": listed, "earlier": earlier})
    elif listed:
        rows = [_row(before, revision) for before, revision in zip(befores, listed, strict=False)]
        print_table(rows, ["REVISION", "AT", "VERSION", "BY TASK", "CHANGE"])
    else:
        remark(f"It had no revisions as of {point}.")
    if earlier and not json:
        remark(f"Earlier revisions: {earlier}. Raise --limit, or give --as-of.")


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
            return f"{pointer} = {shorten(literal(value_at(new, steps_of(pointer))), 60)}"
        except LookupError:
            return f"{pointer} removed"

    if new is None:
        return "retired"
    pointers = differences(old, new)
    if pointers == [""]:
        return literal(new)
    return cells.paths(pointers, at) or "none"
