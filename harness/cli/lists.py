"""What every `list` command does: gather pages up to --limit, and say how to go on."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Annotated, TypeVar

import typer

from perdure.cli.output import Cell, print_json, print_table, remark
from perdure.operations.pages import LARGEST_LIMIT, Page

T = TypeVar("T")

LimitOption = Annotated[int, typer.Option(metavar="N", min=1, help="The most to list.")]
AfterOption = Annotated[
    str | None, typer.Option(metavar="CURSOR", help="Go on from where an earlier list stopped.")
]


async def gather(
    read_page: Callable[[str | None, int], Awaitable[Page[T]]], after: str | None, limit: int
) -> Page[T]:
    items: list[T] = []
    while True:
        page = await read_page(after, min(limit - len(items), LARGEST_LIMIT))
        items, after = items + list(page.items), page.next
        if after is None or len(items) >= limit:
            return Page(items, after)


def print_page(
    page: Page[T], json: bool, header: Sequence[str], row: Callable[[T], list[Cell]], none: str
) -> None:
    if json:
        print_json(page)
        return
    if page.items:
        print_table([row(item) for item in page.items], header)
    else:
        remark(none)
    if page.next:
        remark(f"There may be more. Raise --limit, or go on with --after {page.next}")
