"""How single values read in a terminal."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from perdure.cli.output import Cell, shorten
from perdure.operations.json_form import literal
from perdure.storage.codec.json_text import Json

MOST_PATHS = 5

_STYLES = {
    **dict.fromkeys(["completed", "done", "live"], "green"),
    **dict.fromkeys(["failed", "faulted", "orphaned", "unanswered", "dead"], "red"),
    **dict.fromkeys(["queued", "silent", "stalled"], "yellow"),
}


def styled(status: str) -> Cell:
    return status, _STYLES.get(status, "")


def moment(at: datetime) -> str:
    return f"{at:%Y-%m-%d %H:%M:%S}Z"


def duration(seconds: float) -> str:
    return f"{seconds:.2f}s" if seconds < 60 else str(timedelta(seconds=round(seconds)))


def prose(value: Json) -> str:
    """Text as itself, and any other value as JSON."""
    return value if isinstance(value, str) else literal(value)


def paths(pointers: Sequence[str], show: Callable[[str], str] = shorten) -> str:
    shown = ", ".join(show(pointer) or "its top" for pointer in pointers[:MOST_PATHS])
    more = len(pointers) - MOST_PATHS
    return f"{shown} and {more} more" if more > 0 else shown


def blockage(task_name: str, reason: str, detail: str | None) -> str:
    if reason == "missing_task":  # the library's detail says what to do in Python
        detail = f"No live worker has {task_name}. Start one with `perdure worker`."
    return f"{reason}: {shorten(detail, 1000)}" if detail else reason
