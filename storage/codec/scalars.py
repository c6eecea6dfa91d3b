"""The hooks of values that have no parts: numbers, text, dates, enums and literals."""

import base64
import re
import sys
from collections.abc import Callable, Sequence, Set
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, Flag
from math import isfinite
from types import NoneType
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import attrs

from perdure.storage.codec.json_text import Json, clone, dump, fingerprint
from perdure.storage.codec.misfit import Hook, Misfit, WrongType, type_name
from perdure.storage.errors import Advice, DefinitionError

JSON_KINDS = frozenset({NoneType, bool, int, float, str, list, dict})
_SCHEMA_KINDS: dict[str, type] = {"string": str, "integer": int, "array": list, "object": dict}


@attrs.frozen
class Scalar:
    kinds: Set[type]  # the JSON types that it is stored as
    write: Hook
    read: Hook
    options: Sequence[tuple[Any, Json]] = ()  # for an enum or a Literal, each value and its JSON


def _exact(cls: type, name: str, to_base: Hook) -> Scalar:
    def check(value: Any, _: Any = None) -> Any:
        if type(value) is cls:
            return value
        if not isinstance(value, cls) or isinstance(value, bool):
            raise WrongType(name, value)
        return to_base(value)

    return Scalar({cls}, check, check)


def _check_float(value: Any, _: Any = None) -> float:
    if isinstance(value, float):
        if not isfinite(value):
            raise _not_finite()
        return float.__float__(value)
    if not isinstance(value, int) or isinstance(value, bool):
        raise WrongType("float", value)
    with suppress(OverflowError):
        if float(value) == value:
            return float(value)
    return int.__int__(value)  # no float equals it, and rounding would change it


def _not_finite() -> Misfit:
    return Misfit(
        "expected a finite number, got NaN or infinity",
        Advice.named("replace_nan", "Use None or a string for it."),
    )


def str_subclass(cls: type[str]) -> Scalar:
    """A class such as TaskId, which takes any str."""
    check = _exact(str, cls.__name__, str.__str__).write

    def read(data: Json, _: Any = None) -> str:
        text = check(data)
        try:
            return cls(text)
        except Exception as error:
            raise Misfit(f"{cls.__name__} refused the str with {type_name(error)}") from error

    return Scalar({str}, check, read)


def _formatted(cls: type, described: str, pattern: str, to_text: Hook, from_text: Hook) -> Scalar:
    # Python's parsers are lenient, and would take one type's format for another's.
    matches = re.compile(pattern, re.ASCII).fullmatch
    expected = f"{cls.__name__} as {described}"

    def write(value: Any) -> Json:
        if not isinstance(value, cls) or (cls is date and isinstance(value, datetime)):
            raise WrongType(cls.__name__, value)
        return to_text(value)

    def read(data: Json, _: Any = None) -> Any:
        if not isinstance(data, str):
            raise WrongType(expected, data)
        with suppress(ValueError, ArithmeticError, LookupError, OSError):
            if matches(data):
                return from_text(data)
        raise Misfit(f"expected {expected}, got a str in another format")

    return Scalar({str}, write, read)


def choice(name: str, options: list[tuple[Any, Json]], *, enums_as_values: bool) -> Scalar:
    """An enum or a Literal. cattrs' own hooks would take True for 1."""
    values = {fingerprint(data): value for value, data in options}
    if len(values) < len(options):
        raise DefinitionError(
            f"two values of {name} cannot be told apart when stored. Change one of them."
        )
    if enums_as_values:
        options = options + [(member.value, data) for member, data in options]
    stored = {_identity(value): data for value, data in options}
    classes = {type(value) for value, _ in options}
    kinds = tuple({type(data) for _, data in options})

    def not_an_option(value: object) -> Misfit:
        return Misfit(f"expected {name}, got another {type_name(value)}", wrong_shape=True)

    def write(value: Any) -> Json:
        if type(value) not in classes:
            raise WrongType(name, value, wrong_shape=True)
        if (key := _identity(value)) not in stored:
            raise not_an_option(value)
        return clone(data) if isinstance(data := stored[key], (list, dict)) else data

    def read(data: Json, _: Any = None) -> Any:
        if not isinstance(data, kinds):
            raise WrongType(name, data, wrong_shape=True)
        if (key := fingerprint(data)) not in values:
            raise not_an_option(data)
        return values[key]

    return Scalar(set(kinds), write, read, options)


def _identity(option: object) -> object:
    if isinstance(option, Enum):
        return id(option)
    return type(option), repr(option) if isinstance(option, list | dict | set) else option


def flags(cls: type[Flag]) -> Scalar:
    """A Flag enum, whose members combine, stored as their bits."""

    def write(value: Any) -> int:
        if not isinstance(value, cls):
            raise WrongType(cls.__name__, value)
        return int(value.value)

    def read(data: Json, _: Any = None) -> Flag:
        if type(data) is not int:
            raise WrongType(cls.__name__, data)
        with suppress(ValueError):
            if (value := cls(data)).value == data:
                return value
        raise Misfit(f"expected {cls.__name__}, got an int with other bits")

    return Scalar({int}, write, read)


def adapted(cls: type, copy_plain: Callable[[Any], Json]) -> Scalar | None:
    """A type that only pydantic knows, such as HttpUrl, stored as pydantic stores it."""
    try:
        adapter = sys.modules["pydantic"].TypeAdapter(cls)
        kind = _SCHEMA_KINDS.get(adapter.json_schema(mode="serialization").get("type"))
    except Exception:  # pydantic is absent, or has no schema for it either
        return None

    def write(value: Any) -> Json:
        try:
            data = adapter.dump_python(value, mode="json", warnings="error")
        except Exception as error:
            raise WrongType(cls.__name__, value) from error
        if read(data := copy_plain(data)) != value:
            advice = "Use a type that keeps its value."
            raise Misfit(f"this {cls.__name__} would not come back equal", advice)
        return data

    def read(data: Json, _: Any = None) -> Any:
        text = dump(copy_plain(data))
        try:
            return adapter.validate_json(text, strict=True)
        except ValueError as error:
            raise WrongType(cls.__name__, data) from error

    return Scalar({kind} if kind else JSON_KINDS, write, read)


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


SCALARS: dict[type, Scalar] = {
    NoneType: _exact(NoneType, "None", NoneType),
    bool: _exact(bool, "bool", bool),
    int: _exact(int, "int", int.__int__),
    float: Scalar({float, int}, _check_float, _check_float),
    str: _exact(str, "str", str.__str__),
    bytes: _formatted(
        bytes,
        "a base64 string",
        r"[A-Za-z0-9+/]*={0,2}",
        lambda raw: base64.b64encode(raw).decode(),
        lambda text: base64.b64decode(text, validate=True),
    ),
    UUID: _formatted(
        UUID, "a string with hyphens", r"(?i)[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}", str, UUID
    ),
    Decimal: _formatted(
        Decimal, "a string of digits", r"-?\d+(\.\d+)?([eE][+-]?\d+)?", _decimal_to_text, Decimal
    ),
    datetime: _formatted(
        datetime,
        "an ISO 8601 string",
        rf"{_DATE}[T ]{_TIME}(\[[\w/+-]+\])?",
        _datetime_to_text,
        _datetime_from_text,
    ),
    date: _formatted(date, "an ISO 8601 string", _DATE, date.isoformat, date.fromisoformat),
    time: _formatted(time, "an ISO 8601 string", _TIME, time.isoformat, time.fromisoformat),
    timedelta: _formatted(
        timedelta, "an ISO 8601 duration", _DURATION, _timedelta_to_text, _timedelta_from_text
    ),
}
