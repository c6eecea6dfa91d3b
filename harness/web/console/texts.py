"""What fits on a page: excerpts of stored values, and numbered slices of a list."""

import json
import re
from collections.abc import Sequence
from typing import Generic, TypeVar

from attrs import frozen

from perdure.operations.activity import Excerpt
from perdure.operations.json_form import literal
from perdure.storage.codec.json_text import Json

# Whatever a page would hide, reorder or fail to encode. Line ends and tabs stay as they are.
_INVISIBLE = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
    r"|\r(?!\n)"
)
_INDENTED = json.JSONEncoder(ensure_ascii=False, indent=2)

T = TypeVar("T")

ROWS = 100


def visible(text: str) -> str:
    """The escapes are JSON's, so JSON that has been through here still has the same value."""
    return _INVISIBLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def cut(text: str, most: int) -> Excerpt:
    return Excerpt(text[:most], len(text) > most)


def indented(value: Json, most: int) -> Excerpt:
    """Indenting is slow, so it stops once it has enough."""
    pieces, length = [], 0
    try:
        for piece in _INDENTED.iterencode(value):
            pieces.append(piece)
            length += len(piece)
            if length > most:
                break
    except ValueError:
        return cut(literal(value), most)
    return cut("".join(pieces), most)


def excerpt(value: Json, most: int) -> Excerpt:
    """Text reads as text, and anything else as JSON."""
    return cut(value, most) if isinstance(value, str) and value else indented(value, most)


def brief(value: Json, most: int = 120) -> str:
    start = excerpt(value, 4 * most)
    line = " ".join(start.text.split())
    return f"{line[:most]}…" if start.is_cut or len(line) > most else line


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
