"""Lists come a page at a time, each going on from a cursor."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

from attrs import frozen

from perdure.storage.errors import InvalidValue

T = TypeVar("T")

DEFAULT_LIMIT = 50
LARGEST_LIMIT = 500


@frozen
class Page(Generic[T]):
    items: Sequence[T]
    next: str | None  # pass it as `after`; None on the last page


def check_limit(limit: int) -> int:
    if not 1 <= limit <= LARGEST_LIMIT:
        raise InvalidValue(f"A page holds 1 to {LARGEST_LIMIT} items, not {limit}. Ask for fewer.")
    return limit


def page_of(found: Sequence[T], limit: int, cursor_of: Callable[[T], str]) -> Page[T]:
    """`found` is from a query for `limit + 1` items."""
    return Page(found[:limit], cursor_of(found[limit - 1]) if len(found) > limit else None)


async def gather(
    read_page: Callable[[str | None, int], Awaitable[Page[T]]], after: str | None, limit: int
) -> Page[T]:
    items: list[T] = []
    while True:
        page = await read_page(after, min(limit - len(items), LARGEST_LIMIT))
        items, after = items + list(page.items), page.next
        if after is None or len(items) >= limit:
            return Page(items, after)


def bad_cursor(after: str) -> InvalidValue:
    return InvalidValue(
        f"{after[:60]!r} is not a cursor of this list. Pass the `next` of one of its pages."
    )
