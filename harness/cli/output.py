"""All that commands print. Stored text passes through here, and stays text."""

import logging
import re
import sys
from collections.abc import Sequence
from typing import TypeAlias

import structlog
from rich.console import Console
from rich.text import Text

from perdure.operations.json_form import as_json
from perdure.storage.json_text import dump

Cell: TypeAlias = str | tuple[str, str]  # text, or text and its style

_UNSAFE = re.compile(
    r"[\x00-\x1f\x7f-\x9f"  # controls, which begin every terminal escape
    r"\u2028\u2029"  # line and paragraph separators
    r"\u202a-\u202e\u2066-\u2069"  # changes of direction, which reorder the rest of a line
    r"\ud800-\udfff]"  # surrogates, which cannot be encoded
)
_WIDEST_ALIGNED = 60  # a longer cell pushes its own row out, and no other


def log_to_stderr() -> None:
    """Standard output is the command's answer alone, so that it can be piped."""
    structlog.configure(
        logger_factory=structlog.PrintLoggerFactory(sys.stderr),
        wrapper_class=structlog.make_filtering_bound_logger(logging.WARNING),
    )


def printable(text: str) -> str:
    """`text` on one line, with whatever a terminal would act on written as its escape."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def shorten(text: str, length: int = 200) -> str:
    return text if len(text) <= length else f"{text[: length - 3]}..."


def say(line: str = "") -> None:
    print(printable(line))


def print_table(rows: Sequence[Sequence[Cell]], header: Sequence[str] = ()) -> None:
    """One line a row, never wrapped or cut as in a rich Table, so that an id can be copied.

    A row's last cell may run across the columns that the row leaves out.
    """
    table = [[_text(cell) for cell in row] for row in rows]
    if header:
        table.insert(0, [Text(title, "bold") for title in header])
    widths: dict[int, int] = {}
    for row in table:
        for column, cell in enumerate(row[:-1]):
            widths[column] = max(widths.get(column, 0), min(cell.cell_len, _WIDEST_ALIGNED))
    console = Console(soft_wrap=True)
    for row in table:
        for column, cell in enumerate(row[:-1]):
            cell.append(" " * (widths[column] - cell.cell_len))
        line = Text("  ").join(row)
        line.rstrip()
        console.print(line)


def _text(cell: Cell) -> Text:
    text, style = (cell, "") if isinstance(cell, str) else cell
    return Text(printable(text), style)


def print_json(value: object) -> None:
    """One line of ASCII."""
    print(dump(as_json(value)))
