"""JSON values as people give them: in a file, as an argument, or as `PATH=VALUE`."""

import json
import sys
from contextlib import nullcontext
from difflib import get_close_matches
from pathlib import Path

from perdure.cli.output import shorten
from perdure.storage.codec.json_text import Json, check_depth, int_from_text, load
from perdure.storage.errors import InvalidValue
from perdure.storage.settings import Settings

LARGEST_FILE = 2 * Settings().max_value_bytes  # with room for indents, or for UTF-16
_CHUNK = 2**20


def read_json_file(path: str) -> Json:
    """The value in a file, or on standard input for `-`."""
    name = "Standard input" if path == "-" else f"The file {path}"
    try:
        content = bytearray()
        with nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as file:
            while chunk := file.read(_CHUNK):
                content += chunk
                if len(content) > LARGEST_FILE:
                    raise InvalidValue(
                        f"{name} is larger than {LARGEST_FILE} bytes. Keep large data elsewhere,"
                        " and give a reference to it."
                    )
        check_depth(content, path)
        return json.loads(content, parse_int=int_from_text)
    except OSError as error:
        raise InvalidValue(f"{name} cannot be read: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError as error:
        raise InvalidValue(
            f"{name} is not {error.encoding} at byte {error.start}. Save it as UTF-8."
        ) from None
    except json.JSONDecodeError as error:
        there = error.doc[error.pos : error.pos + 20].partition("\n")[0].strip()
        found = repr(there) if there else "nothing more"
        raise InvalidValue(
            f"{name} is not JSON at line {error.lineno}, column {error.colno}, where it has"
            f" {found}: {error.msg}. Correct it there. JSON has no comments or trailing commas."
        ) from None


def given_value(text: str | None, path: str | None) -> Json:
    """From the argument VALUE or from --input FILE. With neither, it is null."""
    if path is None:
        return None if text is None else _parse(text, may_be_nested=True)
    if text is not None:
        raise InvalidValue("VALUE and --input both give the value. Give one of them.")
    return read_json_file(path)


def steps_of(path: str) -> list[str]:
    """The keys and indexes in a JSON Pointer or a dotted path. An empty one is the whole value."""
    if path.startswith("/"):
        return [step.replace("~1", "/").replace("~0", "~") for step in path.split("/")[1:]]
    return path.split(".") if path else []


def value_at(value: Json, steps: list[str]) -> Json:
    """Raises LookupError, saying what there is instead, for a step that leads nowhere."""
    for depth, step in enumerate(steps):
        where = ".".join(steps[:depth]) or "the input"
        if isinstance(value, dict):
            if step not in value:
                nearest = "".join(f" Did you mean {k}?" for k in get_close_matches(step, value, 1))
                keys = shorten(", ".join(value)) or "none"
                raise LookupError(f"{where} has no key {step!r}.{nearest} Its keys are: {keys}.")
            value = value[step]
        elif isinstance(value, list):
            if not step.isdecimal() or int(step) >= len(value):
                raise LookupError(
                    f"{where} has no item {step!r}. It is a list of {len(value)}, counted from 0."
                )
            value = value[int(step)]
        else:
            raise LookupError(f"{where} is neither an object nor a list, so it has no {step!r}.")
    return value


def assign(value: Json, assignment: str) -> Json:
    """Apply `PATH=VALUE` in place, and return the whole. It adds no key, so a typo is an error."""
    path, equals, text = assignment.partition("=")
    if not equals:
        raise InvalidValue(f"--set {shorten(assignment)} has no '='. Write --set PATH=VALUE.")
    steps = steps_of(path.strip())
    try:
        new = _parse(text, may_be_nested=isinstance(value_at(value, steps), dict | list))
    except (LookupError, InvalidValue) as error:
        raise InvalidValue(f"Cannot set {path or 'the input'}: {error}") from None
    if not steps:
        return new
    parent = value_at(value, steps[:-1])
    parent[int(steps[-1]) if isinstance(parent, list) else steps[-1]] = new
    return value


def _parse(text: str, *, may_be_nested: bool) -> Json:
    try:
        return load(text)
    except InvalidValue as error:
        if may_be_nested and text.lstrip().startswith(("{", "[")):
            raise InvalidValue(f"{error} If it is text, write it as a JSON string.") from None
        return text


def split_assignment(assignment: str) -> tuple[str, Json]:
    name, equals, text = assignment.partition("=")
    if not equals:
        raise InvalidValue(f"{assignment[:80]!r} has no `=`.", advice="Write CALL=VALUE.")
    return name, _parse(text, may_be_nested=True)
