"""All that commands print. Stored text passes through here, and stays text."""

import logging
import os
import re
import sys
import time
from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeVar

import structlog
import typer
from rich.console import Console
from rich.text import Text

from perdure.cli.wording import WORDING
from perdure.operations.json_form import as_json
from perdure.operations.pages import Page
from perdure.storage.codec.json_text import dump
from perdure.storage.errors import Unavailable, message_of

T = TypeVar("T")
Cell: TypeAlias = str | tuple[str, str]  # text, or text and its style

_UNSAFE = re.compile(
    r"[\x00-\x1f\x7f-\x9f"  # controls, which begin every terminal escape
    r"\u2028\u2029"  # line and paragraph separators
    r"\u202a-\u202e\u2066-\u2069"  # changes of direction, which reorder the rest of a line
    r"\ud800-\udfff]"  # surrogates, which cannot be encoded
)
_WIDEST_ALIGNED = 60  # a longer cell pushes its own row out, and no other
_PROGRESS_INTERVAL = 1.0
_PIPE_CLOSED = 141  # as a shell reports a death by SIGPIPE


def log_to_stderr(level: int = logging.WARNING, *, json: bool = False) -> None:
    """Standard output is the command's answer alone, so that it can be piped."""
    plain = structlog.dev.ConsoleRenderer(
        colors=False, exception_formatter=structlog.dev.plain_traceback
    )
    render: list[structlog.typing.Processor] = (
        [structlog.processors.format_exc_info, structlog.processors.JSONRenderer()]
        if json
        else [lambda *event: printable_lines(plain(*event), "    ")]
    )
    structlog.configure(
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            structlog.dev.set_exc_info,
            structlog.processors.TimeStamper("iso"),
            *render,
        ],
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        wrapper_class=structlog.make_filtering_bound_logger(level),
    )


def printable(text: str) -> str:
    """`text` on one line, with whatever a terminal would act on written as its escape."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def printable_lines(text: str, indent: str = "") -> str:
    """Like `printable`, but it keeps line breaks. An indent keeps a line from passing for ours."""
    return f"\n{indent}".join(map(printable, re.split(r"\r?\n", text)))


class Progress:
    """Says how far a long command has come, at most once a second."""

    def __init__(self) -> None:
        self._shown_at = time.monotonic()

    def show(self, so_far: str) -> None:
        if time.monotonic() >= self._shown_at + _PROGRESS_INTERVAL:
            self._shown_at = time.monotonic()
            remark(f"So far, {so_far}")


def shorten(text: str, length: int = 200) -> str:
    return text if len(text) <= length else f"{text[: length - 3]}..."


def write(text: str) -> None:
    """`text` must be printable already."""
    encoding = sys.stdout.encoding
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), end="", flush=True)
    except BrokenPipeError:
        # Python flushes once more as it exits, and would complain then.
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), sys.stdout.fileno())
        raise typer.Exit(_PIPE_CLOSED) from None


def say(line: str = "") -> None:
    write(f"{printable(line)}\n")


def say_lines(text: str, indent: str = "") -> None:
    write(f"{indent}{printable_lines(text.rstrip(), indent)}\n")


def remark(line: str) -> None:
    """For the person, and not for whatever reads the answer."""
    print(printable(line), file=sys.stderr)


def print_error(error: Exception) -> None:
    message = f"{type(error).__name__}: {message_of(error, WORDING)}"
    # Only the local server's errors have lines of their own, which quote its log.
    for line in message.split("\n") if isinstance(error, Unavailable) else [message]:
        remark(line)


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
    with console.capture() as captured:
        for row in table:
            for column, cell in enumerate(row[:-1]):
                cell.append(" " * (widths[column] - cell.cell_len))
            line = Text("  ").join(row)
            line.rstrip()
            console.print(line)
    write(captured.get())


def print_section(title: str, rows: Sequence[Sequence[Cell]], header: Sequence[str]) -> None:
    """A table after another. With no rows it is left out."""
    if rows:
        say()
        say(f"{title}:")
        print_table(rows, header)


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


def _text(cell: Cell) -> Text:
    text, style = (cell, "") if isinstance(cell, str) else cell
    return Text(printable(text), style)


def print_json(value: object) -> None:
    """One line of ASCII."""
    write(f"{dump(as_json(value))}\n")
