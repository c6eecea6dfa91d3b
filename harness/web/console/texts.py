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
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f"
    r"\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\u3164\ud800-\udfff\ufe00-\ufe0e\ufeff\uffa0"
    r"\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
    r"|\r(?!\n)"
    # Emoji and some scripts need these, one or two at a time and never after ASCII.
    r"|(?<![^\x00-\x7f])[\u200c\u200d\ufe0f]+|[\u200c\u200d\ufe0f]{3,}"
)
_INDENTED = json.JSONEncoder(ensure_ascii=False, indent=2)

T = TypeVar("T")

ROWS = 100
MOST_EDITED = 200_000  # characters in a form


def visible(text: str) -> str:
    """The escapes are JSON's, so JSON that has been through here still has the same value."""
    return _INVISIBLE.sub(_escapes, text)


def _escapes(found: re.Match[str]) -> str:
    units = found[0].encode("utf-16-be", "surrogatepass").hex(" ", 2)
    return "".join(f"\\u{unit}" for unit in units.split())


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


def slice_of(
    rows: Sequence[T], number: int | None, *, showing: int = 0, size: int = ROWS
) -> Slice[T]:
    """With no number, it is the page that holds the index `showing`."""
    pages = max(1, -(-len(rows) // size))
    number = min(number or showing // size + 1, pages)
    start = (number - 1) * size
    return Slice(rows[start : start + size], number, pages, start, len(rows))
