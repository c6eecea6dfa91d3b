"""Checks of users' arguments: names, numbers, durations and choices."""

import math
import re

from perdure.storage.errors import DefinitionError, InvalidValue, PerdureError

MAX_NAME_LENGTH = 512
_LONGEST_SLEEP = 5000 * 365 * 86_400

# `str.isprintable` would refuse joiners, most spaces, and any emoji newer than this Python.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f"  # controls
    r"\u2028\u2029"  # line and paragraph separators
    r"\u202d\u202e"  # direction overrides, which make one name look like another
    r"\ud800-\udfff"  # surrogates
    r"\ufffe\uffff]"  # not characters
)


def check_name(value: object, what: str) -> str:
    """Return `value` as a plain str if it is 1 to 512 printable characters."""
    if not isinstance(value, str):
        problem = f"it is {'None' if value is None else 'of type ' + type(value).__name__}"
    elif not value:
        problem = "it is empty"
    elif len(value) > MAX_NAME_LENGTH:
        problem = f"it has {len(value)} characters"
    elif found := _UNPRINTABLE.search(value):
        problem = f"it has the unprintable U+{ord(found[0]):04X} at index {found.start()}"
    else:
        return str.__str__(value)
    raise InvalidValue(
        f"Cannot use {what}: {problem}. Give a str of 1 to {MAX_NAME_LENGTH} printable characters."
    )


def check_number(
    value: object, what: str, *, least: float, most: float = math.inf, whole: bool = False
) -> None:
    kinds = int if whole else (int, float)
    if isinstance(value, bool) or not isinstance(value, kinds) or not least <= value <= most:
        noun = "a whole number" if whole else "a number"
        bounds = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
        raise DefinitionError(f"{what} is {value!r}.", advice=f"Give {noun} {bounds}.")


def check_version(value: object, what: str) -> None:
    check_number(value, what, least=1, most=2**31 - 1, whole=True)


def check_choice(
    value: object, what: str, choices: tuple[str, ...], error: type[PerdureError] = DefinitionError
) -> None:
    if value not in choices:
        listed = ", ".join(repr(choice) for choice in choices)
        raise error(f"{what} is {value!r}.", advice=f"Use one of {listed}.")


def check_seconds(seconds: object, what: str) -> float:
    if isinstance(seconds, bool) or not isinstance(seconds, int | float) or seconds != seconds:
        raise InvalidValue(f"{what} is {seconds!r}. Give a number of seconds.")
    if seconds > _LONGEST_SLEEP or seconds == -math.inf:
        raise InvalidValue(f"{what} is beyond the calendar. Give a finite number of seconds.")
    return max(0, seconds)
