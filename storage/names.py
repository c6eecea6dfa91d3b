"""The rule for names, keys and request ids."""

import re

from perdure.storage.errors import InvalidValue

MAX_NAME_LENGTH = 512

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
