"""One numbered page of a list that is in memory."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from attrs import frozen

T = TypeVar("T")

ROWS = 100


@frozen
class Slice(Generic[T]):
    rows: Sequence[T]
    number: int  # from 1
    pages: int
    start: int  # the index of its first row
    total: int


def slice_of(rows: Sequence[T], number: int | None, *, showing: int = 0) -> Slice[T]:
    """With no number, it is the page that holds the index `showing`."""
    pages = max(1, -(-len(rows) // ROWS))
    number = min(number or showing // ROWS + 1, pages)
    start = (number - 1) * ROWS
    return Slice(rows[start : start + ROWS], number, pages, start, len(rows))
