r"""Plain JSON: its stored text, and when two values are the same.

Stored text is compact, ASCII, and standard JSON. It has one convention of its own. Python tells
an astral character from its two surrogates side by side, and JSON escapes both alike. So the two
surrogates are written in mixed case, `\uD83D\ude00`, which no JSON writer does by itself.
"""

import decimal
import json
import marshal
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, repeat
from typing import Any, NoReturn, TypeAlias

from perdure.storage.errors import InvalidValue

Json: TypeAlias = Any  # None, bool, int, float, str, and lists and str-keyed dicts of them

MAX_DEPTH = 200

_SPLIT_PAIR = re.compile(r"([\ud800-\udbff])(?=[\udc00-\udfff])")
# Matching `\\` too keeps an escaped backslash from being read as the start of an escape.
_MARKED_SURROGATE = re.compile(r"\\\\|\\u(D[89AB][0-9A-F]{2})(?=\\ud[c-f])")
_NOT_ASCII = re.compile(r"[^\x00-\x7e]+")

# Under 640 digits, the lowest limit that an interpreter can set on int and str conversion.
_SAFE_DIGITS = 600
_SAFE_BITS = 1900

# The last marshal format whose bytes do not depend on object identity or interning.
_MARSHAL_BY_VALUE = 2

_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NO_STEP = bytes(set(range(256)) - set(b'[{]}"'))


def dump(
    data: Json, *, limit: int | None = None, what: str = "value", is_large: bool = False
) -> str:
    """The stored text of `data`, which must already be plain JSON."""
    try:
        text = _encode_quickly(data) if is_large else _encode(data, _encode_ascii)
        if "\\ud" in text:
            unescaped = _encode(data, _encode_unicode)
            if _SPLIT_PAIR.search(unescaped):
                text = _escape_marking_split_pairs(unescaped)
    except RecursionError:
        raise too_deep(what) from None
    except (TypeError, ValueError) as error:
        raise InvalidValue(
            f"Cannot store {what}: it is not plain JSON. "
            "Use only None, bool, int, finite float, str, list and dict."
        ) from error
    if limit is not None and len(text) > limit:
        raise too_large(what, limit)
    return text


def load(text: str) -> Json:
    """The data in a stored text, or in an array or object put together from stored texts."""
    if "\\uD" in text:
        text = _MARKED_SURROGATE.sub(_unescape_marked_surrogate, text)
    try:
        try:
            return _decode(text)
        except json.JSONDecodeError:
            raise
        except ValueError:
            return _decode_with_big_ints(text)
    except json.JSONDecodeError as error:
        raise InvalidValue(f"The text is not JSON ({error}). Correct it there.") from None
    except RecursionError:
        raise too_deep("the text") from None


def canonical(data: Json) -> str:
    """The text of `data` with its keys sorted, which is equal for values that are the same."""
    return dump(_with_sorted_keys(data))


def _with_sorted_keys(data: Json) -> Json:
    if isinstance(data, dict):
        return {key: _with_sorted_keys(data[key]) for key in sorted(data)}
    return list(map(_with_sorted_keys, data)) if isinstance(data, list) else data


def is_too_deep(text: bytes | bytearray, most: int = MAX_DEPTH) -> bool:
    """Whether UTF-8 JSON nests too deeply. Parsing it could take 30 times the memory."""
    steps = text.replace(b"\\\\", b"").replace(b'\\"', b"").translate(_STEPS, _NO_STEP)
    steps = re.sub(rb'"[^"]*"?', b"", steps.replace(b'""', b""))
    innermost = b"\x01\xff"
    while len(shorter := steps.replace(innermost, b"")) < len(steps) / 2:  # each takes a level
        steps, most = shorter, most - 1
    return max(accumulate(memoryview(steps).cast("b")), default=0) > most


def check_depth(content: bytes | bytearray, what: str, most: int = MAX_DEPTH) -> None:
    """Refuse JSON in any of its encodings, before it is parsed, if it nests too deeply."""
    if not (encoding := json.detect_encoding(content)).startswith("utf-8"):
        content = content.decode(encoding, "replace").encode()
    if is_too_deep(content, most):
        raise too_deep(what)


def too_large(what: str, limit: int) -> InvalidValue:
    return InvalidValue(
        f"Cannot store {what}: it is larger than max_value_bytes ({limit} bytes). "
        "Keep large data elsewhere and store a reference to it, or raise max_value_bytes."
    )


def too_deep(what: str) -> InvalidValue:
    return InvalidValue(
        f"Cannot use {what}: it is nested deeper than {MAX_DEPTH} levels, or contains itself. "
        "Flatten it, or refer to its parts by id."
    )


def same(a: Json, b: Json) -> bool:
    """Whether two values have the same JSON, whatever the order of keys. 1, 1.0 and True differ."""
    return a == b and (identical(a, b) or next(_walk_differences(a, b), None) is None)


def differences(a: Json, b: Json) -> list[str]:
    """JSON Pointers to the innermost parts that differ, or that only one side has."""
    return list(_walk_differences(a, b))


def identical(a: Json, b: Json) -> bool:
    """Whether two values have the same stored text, so the same order of keys too."""
    return a == b and fingerprint(a) == fingerprint(b)


def fingerprint(data: Json) -> bytes:
    """Bytes that are equal just when the stored texts are, and much quicker to make.

    They are for comparing within one process, and are never stored.
    """
    try:
        return marshal.dumps(data, _MARSHAL_BY_VALUE)
    except ValueError:  # marshal takes no subclass, such as a task id
        return marshal.dumps(load(dump(data)), _MARSHAL_BY_VALUE)


def fingerprints(items: list[Json]) -> tuple[bytes, ...]:
    """The fingerprint of each item, with no Python call for each."""
    try:
        return tuple(map(marshal.dumps, items, repeat(_MARSHAL_BY_VALUE)))
    except ValueError:
        return tuple(map(fingerprint, items))


def clone(data: Json) -> Json:
    """A deep copy, in which no list or dict appears twice."""
    return marshal.loads(fingerprint(data))


def int_to_text(number: int) -> str:
    """`str(number)`, without the interpreter's limit on digits or its quadratic cost."""
    if number.bit_length() <= _SAFE_BITS:
        return str(number)
    exact = decimal.Context(prec=decimal.MAX_PREC, Emax=decimal.MAX_EMAX)

    def convert(part: int) -> decimal.Decimal:
        if part.bit_length() <= _SAFE_BITS:
            return decimal.Decimal(part)
        half = part.bit_length() // 2
        high, low = convert(part >> half), convert(part & ((1 << half) - 1))
        return exact.fma(high, exact.power(2, half), low)

    return str(convert(number))


def int_from_text(digits: str) -> int:
    """`int(digits)`, without the interpreter's limit on digits or its quadratic cost."""
    if len(digits) <= _SAFE_DIGITS:
        return int(digits)
    if digits[0] == "-":
        return -int_from_text(digits[1:])
    half = len(digits) // 2
    scale: int = 10**half
    return int_from_text(digits[:-half]) * scale + int_from_text(digits[-half:])


def _refuse_constant(name: str) -> NoReturn:
    raise InvalidValue(f"The text is not JSON: it holds {name}. Use null or a string instead.")


def _encoder(*, ensure_ascii: bool) -> Callable[[Json], str]:
    return json.JSONEncoder(
        ensure_ascii=ensure_ascii, check_circular=False, allow_nan=False, separators=(",", ":")
    ).encode


_encode_ascii = _encoder(ensure_ascii=True)
_encode_unicode = _encoder(ensure_ascii=False)
_decode = json.JSONDecoder(parse_constant=_refuse_constant).decode
_decode_with_big_ints = json.JSONDecoder(
    parse_constant=_refuse_constant, parse_int=int_from_text
).decode


def _encode(data: Json, encode: Callable[[Json], str]) -> str:
    try:
        return encode(data)
    except ValueError:
        return _encode_with_big_ints(data, encode)


def _encode_quickly(data: Json) -> str:
    """Five times as fast, once it is imported. It may spell a float's exponent otherwise."""
    from pydantic_core import to_json

    try:
        return to_json(data, ensure_ascii=True).decode()
    except ValueError:  # a lone surrogate, a huge int or deep nesting
        return _encode(data, _encode_ascii)


def _encode_with_big_ints(data: Json, encode: Callable[[Json], str]) -> str:
    if isinstance(data, dict):
        members = [
            f"{encode(key)}:{_encode_with_big_ints(item, encode)}" for key, item in data.items()
        ]
        return "{" + ",".join(members) + "}"
    if isinstance(data, list):
        return "[" + ",".join([_encode_with_big_ints(item, encode) for item in data]) + "]"
    return int_to_text(data) if type(data) is int else encode(data)


def _escape_marking_split_pairs(unescaped: str) -> str:
    marked = _SPLIT_PAIR.sub(lambda high: f"\\u{ord(high[0]):04X}", unescaped)
    return _NOT_ASCII.sub(lambda run: _encode_ascii(run[0])[1:-1], marked)


def _unescape_marked_surrogate(match: re.Match[str]) -> str:
    # The decoder joins two escapes, but leaves a raw surrogate alone.
    return chr(int(match[1], 16)) if match[1] else match[0]


_ABSENT = object()


def _walk_differences(a: Json, b: Json) -> Iterator[str]:
    pending = [("", a, b)]
    while pending:
        pointer, left, right = pending.pop()
        steps: Iterable[Any]
        if isinstance(left, list) and isinstance(right, list):
            steps = range(max(len(left), len(right)))
            left, right = dict(enumerate(left)), dict(enumerate(right))
        elif isinstance(left, dict) and isinstance(right, dict):
            steps = left | right
        else:
            if not identical(left, right):
                yield pointer
            continue
        for step in reversed(list(steps)):
            pair = left.get(step, _ABSENT), right.get(step, _ABSENT)
            if not identical(*pair):
                escaped = str(step).replace("~", "~0").replace("/", "~1")
                pending.append((f"{pointer}/{escaped}", *pair))
