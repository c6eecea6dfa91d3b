"""`perdure tasks start-many`: a task for each line of a file."""

import codecs
import io
import re
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from perdure._client.harness import Harness
from perdure.cli.options import JsonOption, LabelOption, PriorityOption, on_harness
from perdure.cli.output import print_json, say
from perdure.cli.values import LARGEST_FILE, given_value, steps_of, value_at
from perdure.operations.task_filters import parse_labels
from perdure.storage.codec.json_text import Json, dump
from perdure.storage.errors import InvalidValue

_FIELD = re.compile(r"\{([^{}]*)\}")
_UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class _Inputs:
    """The values in a file, and how far they have been read."""

    def __init__(self, path: str) -> None:
        self._path = path
        self.line = self.count = 0

    def __iter__(self) -> Iterator[Json]:
        with Path(self._path).open("rb") if self._path != "-" else sys.stdin.buffer as file:
            assert isinstance(file, io.BufferedReader)
            encoding = "utf-16" if file.peek(2).startswith(_UTF_16_MARKS) else "utf-8-sig"
            text = io.TextIOWrapper(file, encoding)
            for line in iter(partial(text.readline, LARGEST_FILE), ""):
                self.line += 1
                if len(line) == LARGEST_FILE:
                    raise InvalidValue("It is too long.", advice="Put one input on each line.")
                if line.strip():
                    self.count += 1
                    yield given_value(line.strip(), None)


def _fill(template: str, input: Json) -> str:
    def part(field: re.Match[str]) -> str:
        try:
            value = value_at(input, steps_of(field[1]))
        except LookupError as error:
            raise InvalidValue(f"Cannot fill in {field[0]}: {error}") from None
        return value if isinstance(value, str) else dump(value)

    return _FIELD.sub(part, template)


@on_harness
async def start_many(
    harness: Harness,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The name that its code gives it.")],
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="One VALUE on each line. - is standard input.")
    ],
    request_id: Annotated[
        str, typer.Option(metavar="TEMPLATE", help="As in 'order-{id}'. {} is the whole input.")
    ],
    label: LabelOption = None,
    priority: PriorityOption = None,
    json: JsonOption = False,
) -> None:
    """Start a task for each line of a file. A repeat starts only those that are missing."""
    if not _FIELD.search(request_id):
        raise InvalidValue(
            "--request-id would be the same for every input.", advice="Put {} or {PATH} in it."
        )
    inputs, labels = _Inputs(file), parse_labels(label or ())
    try:
        started = await harness.start_many(
            name,
            inputs,
            request_id=partial(_fill, request_id),
            labels=lambda input: {key: _fill(value, input) for key, value in labels.items()},
            priority=priority,
        )
    except OSError as error:
        raise InvalidValue(f"{file} cannot be read: {error.strerror}. Check the path.") from None
    except UnicodeError:
        raise InvalidValue(f"{file} is not UTF-8 or UTF-16.", advice="Save it as UTF-8.") from None
    except InvalidValue as error:
        raise InvalidValue(
            f"Line {inputs.line}: {error}", advice="Earlier lines may have started. Run it again."
        ) from None
    if json:
        print_json({"started": started, "duplicates": inputs.count - started})
    else:
        say(f"Started {started:,} of {inputs.count:,}. Any others had been started before.")
