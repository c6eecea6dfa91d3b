"""Raising a step's error again as what it was, since pydantic-ai and its users catch by type.

A fault keeps only text, so what is needed goes in a note at the end of its traceback. The error is
rebuilt from that in the first run too, so that a rerun takes the same path.
"""

import json
import sys
from contextlib import suppress
from functools import reduce
from typing import Any

from perdure import Faulted, TaskError

_NOTE = "Stored as: "
_LONGEST_NOTE = 4000


def note_how_to_rebuild(error: Exception) -> None:
    """It notes nothing of an error that has more than JSON in it, unless that is pydantic-ai's."""
    kind = type(error)
    is_theirs = kind.__module__.startswith("pydantic_ai.")
    fields = {name: value for name, value in vars(error).items() if name != "__notes__"}
    with suppress(TypeError, ValueError):
        parts = [kind.__module__, kind.__qualname__, error.args, fields]
        text = json.dumps(parts, default=(lambda _: None) if is_theirs else None)
        if len(text) <= _LONGEST_NOTE:
            error.add_note(_NOTE + text)


def rebuilt(error: TaskError) -> Exception | None:
    if not isinstance(error.outcome, Faulted):
        return None
    last_line = (error.outcome.traceback or "").rstrip().rpartition("\n")[2]
    with suppress(ValueError, TypeError, LookupError, AttributeError):
        module, name, args, fields = json.loads(last_line.removeprefix(_NOTE))
        kind: Any = reduce(getattr, name.split("."), sys.modules[module])  # it imports nothing
        if issubclass(kind, Exception):
            again: Exception = kind.__new__(kind, *args)
            vars(again).update(fields)
            return again
    return None
