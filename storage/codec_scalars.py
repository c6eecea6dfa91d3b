"""The forms of values that have no parts: numbers, text, dates, enums and literals."""

import base64
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, Flag
from math import isfinite
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from perdure.storage.codec_form import Form, Misfit, NoneType, Writing, type_name
from perdure.storage.json_text import Json, clone, dump, fingerprint


def _not_finite() -> Misfit:
    return Misfit("expected a finite number, got NaN or infinity", "Use None or a string for it.")


class Exact(Form):
    """None and bool, which are stored as they are."""

    def __init__(self, kind: type, name: str) -> None:
        self.name = name
        self.kinds = frozenset({kind})

    def write(self, value: Any, writing: Writing, depth: int) -> Json:
        return self.read(value, depth)

    def read(self, data: Json, depth: int) -> Any:
        if type(data) not in self.kinds:
            raise self.misfit(data)
        return data


class Integer(Form):
    name = "int"
    kinds = frozenset({int})

    def write(self, value: Any, writing: Writing, depth: int) -> Json:
        number = value if type(value) is int else self.read(value, depth)
        if number.bit_length() > 64:
            writing.count(number.bit_length() * 3 // 10 - 1)
        return number

    def read(self, data: Json, depth: int) -> Any:
        if not isinstance(data, int) or isinstance(data, bool):
            raise self.misfit(data)
        return int.__int__(data)


class Float(Form):
    name = "float"
    kinds = frozenset({float, int})

    def write(self, value: Any, writing: Writing, depth: int) -> Json:
        number = self.read(value, depth)
        return INT.write(number, writing, depth) if type(number) is int else number

    def read(self, data: Json, depth: int) -> Any:
        if isinstance(data, float):
            if not isfinite(data):
                raise _not_finite()
            return float.__float__(data)
        if not isinstance(data, int) or isinstance(data, bool):
            raise self.misfit(data)
        with suppress(OverflowError):
            if float(data) == data:
                return float(data)
        return int.__int__(data)  # no float equals it, and rounding would change it


class String(Form):
    """str, or a subclass such as TaskId, which takes any str."""

    kinds = frozenset({str})

    def __init__(self, cls: type[str]) -> None:
        self.cls = cls
        self.name = cls.__name__

    def write(self, value: Any, writing: Writing, depth: int) -> Json:
        if not isinstance(value, str):
            raise self.misfit(value)
        writing.count(len(value))
        return str.__str__(value)

    def read(self, data: Json, depth: int) -> Any:
        if not isinstance(data, str):
            raise self.misfit(data)
        try:
            return self.cls(str.__str__(data))
        except Exception as error:
            raise Misfit(f"{self.name} refused the str with {type_name(error)}") from error


class Formatted(Form):
    """A type that is stored as a string in a standard format."""

    kinds = frozenset({str})

    def __init__(
        self,
        cls: type,
        described: str,
        pattern: str,
        to_text: Callable[[Any], str],
        from_text: Callable[[str], Any],
    ) -> None:
        self.cls = cls
        self.name = cls.__name__
        self._described = described
        # Python's parsers are lenient, and would take one type's format for another's.
        self._pattern = re.compile(pattern, re.ASCII)
        self._to_text = to_text
        self._from_text = from_text

    def write(self, value: Any, writing: Writing, depth: int) -> Json:
        if not isinstance(value, self.cls) or (self.cls is date and isinstance(value, datetime)):
            raise self.misfit(value)
        text = self._to_text(value)
        writing.count(len(text))
        return text

    def read(self, data: Json, depth: int) -> Any:
        actual = type_name(data)
        if isinstance(data, str):
            actual = "a str in another format"
            if self._pattern.fullmatch(data):
                with suppress(ValueError, ArithmeticError, LookupError, OSError):
                    return self._from_text(data)
        raise Misfit(f"expected {self.name} as {self._described}, got {actual}")


class Choice(Form):
    """An enum or a Literal: a fixed list of values, each with its JSON."""

    def __init__(self, name: str, options: list[tuple[Any, Json]]) -> None:
        self.name = name
        self.options = options
        self.kinds = frozenset(type(data) for _, data in options)
        self._stored = {
            _identity(value): (data, len(dump(data)) - 1) for value, data in reversed(options)
        }
        self._values = {fingerprint(data): value for value, data in reversed(options)}
        self._classes = {type(value) for value, _ in options}

    def write(self, value: Any, writing: Writing, depth: int) -> Json:
        if type(value) not in self._classes or _identity(value) not in self._stored:
            raise self._not_an_option(value, right_type=type(value) in self._classes)
        data, size = self._stored[_identity(value)]
        writing.count(size)
        return clone(data) if isinstance(data, list | dict) else data

    def read(self, data: Json, depth: int) -> Any:
        right_type = isinstance(data, tuple(self.kinds))
        if right_type and (key := fingerprint(data)) in self._values:
            return self._values[key]
        raise self._not_an_option(data, right_type=right_type)

    def _not_an_option(self, value: object, *, right_type: bool) -> Misfit:
        actual = f"another {type_name(value)}" if right_type else type_name(value)
        return Misfit(f"expected {self.name}, got {actual}", wrong_shape=True)


def _identity(option: object) -> object:
    if isinstance(option, Enum):
        return id(option)
    return type(option), repr(option) if isinstance(option, list | dict | set) else option


class Flags(Form):
    """A Flag enum, whose members combine, stored as their bits."""

    kinds = frozenset({int})

    def __init__(self, cls: type[Flag]) -> None:
        self.cls = cls
        self.name = cls.__name__

    def write(self, value: Any, writing: Writing, depth: int) -> Json:
        if not isinstance(value, self.cls):
            raise self.misfit(value)
        return INT.write(value.value, writing, depth)

    def read(self, data: Json, depth: int) -> Any:
        if type(data) is not int:
            raise self.misfit(data)
        with suppress(ValueError):
            if (flags := self.cls(data)).value == data:
                return flags
        raise Misfit(f"expected {self.name}, got an int with other bits")


def _decimal_to_text(number: Decimal) -> str:
    if not number.is_finite():
        raise _not_finite()
    return str(number)


def _datetime_to_text(moment: datetime) -> str:
    zone = moment.tzinfo
    # In the hour that clocks repeat or skip, Python finds a moment equal only within its zone.
    if (
        isinstance(zone, ZoneInfo)
        and zone.key
        and moment.utcoffset() != moment.replace(fold=1 - moment.fold).utcoffset()
    ):
        return f"{moment.isoformat()}[{zone.key}]"
    return moment.isoformat()


def _datetime_from_text(text: str) -> datetime:
    stamp, _, zone = text.removesuffix("]").partition("[")
    moment = datetime.fromisoformat(stamp)
    if zone:
        for fold in (0, 1):
            local = moment.replace(tzinfo=ZoneInfo(zone), fold=fold)
            if local.utcoffset() == moment.utcoffset():
                return local
    return moment


_DATE = r"\d{4}-\d\d-\d\d"
_TIME = r"\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-][\d:.]+)?"
_DURATION = r"(-)?P(?=.)(?:(\d+)D)?(?:T(?=.)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)(?:\.(\d{1,6}))?S)?)?"


def _timedelta_to_text(span: timedelta) -> str:
    size = abs(span)
    days = f"{size.days}D" if size.days else ""
    seconds = f"{size.seconds}.{size.microseconds:06}".rstrip("0").removesuffix(".")
    return f"{'-' if span.days < 0 else ''}P{days}T{seconds}S"


def _timedelta_from_text(text: str) -> timedelta:
    match = re.fullmatch(_DURATION, text)
    assert match
    sign, days, hours, minutes, seconds, fraction = match.groups("0")
    span = timedelta(
        days=int(days),
        hours=int(hours),
        minutes=int(minutes),
        seconds=int(seconds),
        microseconds=int(fraction.ljust(6, "0")),
    )
    return -span if sign == "-" else span


NONE = Exact(NoneType, "None")
BOOL = Exact(bool, "bool")
INT = Integer()
FLOAT = Float()
STR = String(str)
BYTES = Formatted(
    bytes,
    "a base64 string",
    r"[A-Za-z0-9+/]*={0,2}",
    lambda raw: base64.b64encode(raw).decode(),
    lambda text: base64.b64decode(text, validate=True),
)

SCALARS: dict[type, Form] = {
    NoneType: NONE,
    bool: BOOL,
    int: INT,
    float: FLOAT,
    str: STR,
    bytes: BYTES,
    UUID: Formatted(
        UUID, "a string with hyphens", r"(?i)[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}", str, UUID
    ),
    Decimal: Formatted(
        Decimal, "a string of digits", r"-?\d+(\.\d+)?([eE][+-]?\d+)?", _decimal_to_text, Decimal
    ),
    datetime: Formatted(
        datetime,
        "an ISO 8601 string",
        rf"{_DATE}[T ]{_TIME}(\[[\w/+-]+\])?",
        _datetime_to_text,
        _datetime_from_text,
    ),
    date: Formatted(date, "an ISO 8601 string", _DATE, date.isoformat, date.fromisoformat),
    time: Formatted(time, "an ISO 8601 string", _TIME, time.isoformat, time.fromisoformat),
    timedelta: Formatted(
        timedelta, "an ISO 8601 duration", _DURATION, _timedelta_to_text, _timedelta_from_text
    ),
}
