"""The hooks of values that have no parts: numbers, text, dates, enums and literals."""

import base64
import re
from collections.abc import Callable, Sequence, Set
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum, Flag
from math import isfinite
from types import NoneType
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import attrs

from perdure.storage.codec.hooks import Hook, Job, Misfit, WrongType, type_name
from perdure.storage.codec.json_text import Json, clone, fingerprint
from perdure.storage.errors import Advice, DefinitionError
from perdure.storage.notes import note_of, plain, unwrap, wrap
from perdure.storage.sealing import KEYS_VARIABLE, MASK, seal, unseal


@attrs.frozen
class Scalar:
    kinds: Set[type]  # the JSON types that it is stored as
    write: Hook
    read: Hook
    options: Sequence[tuple[Any, Json]] = ()  # for an enum or a Literal, each value and its JSON


def _exact(cls: type, to_base: Any, measure: Callable[[Any], int] = bool) -> Scalar:
    def read(value: Any, job: Job) -> Any:
        if type(value) is cls:
            return value
        if not isinstance(value := unwrap(value), cls) or isinstance(value, bool):
            raise WrongType("None" if cls is NoneType else cls.__name__, value)
        return to_base(value)

    def write(value: Any, job: Job) -> Any:
        job.room -= measure(value := value if type(value) is cls else read(value, job))
        return value

    return Scalar({cls}, write, read)


def _check_float(value: Any, job: Job) -> float:
    if isinstance(value, float):
        return float.__float__(_finite(value, isfinite(value)))
    if not isinstance(value, int) or isinstance(value, bool):
        raise WrongType("float", value)
    with suppress(OverflowError):
        if float(value) == value:
            return float(value)
    return int.__int__(value)  # no float equals it, and rounding would change it


def _finite(number: Any, is_finite: bool) -> Any:
    if not is_finite:
        advice = Advice.named("replace_nan", "Use None or a string for it.")
        raise Misfit("expected a finite number, got NaN or infinity", advice)
    return number


def str_subclass(cls: type[str]) -> Scalar:
    """A class such as TaskId, which takes any str. It may change only one from outside."""

    def read(data: Json, job: Job) -> str:
        text = SCALARS[str].read(data, job)
        try:
            if str.__eq__(value := cls(text), text) or job.outside:
                return value
        except Exception as error:
            if job.outside:
                raise Misfit(f"{cls.__name__} refused the str with {type_name(error)}") from error
        return str.__new__(cls, text)

    return Scalar({str}, SCALARS[str].write, read)


def _formatted(cls: type, described: str, pattern: str, to_text: Any, from_text: Any) -> Scalar:
    # Python's parsers are lenient, and would take one type's format for another's.
    matches = re.compile(pattern, re.ASCII).fullmatch
    expected, has_zone = f"{cls.__name__} as {described}", cls in (datetime, time)

    def write(value: Any, job: Job) -> Json:
        if not isinstance(value, cls) or (cls is date and isinstance(value, datetime)):
            raise WrongType(cls.__name__, value)
        job.room -= len(text := to_text(value))
        note = _zone_note(value) if has_zone and job.notes else None
        data = wrap(text, **note) if note else text
        if type(value) is not cls and job.notes and read(data, job) != value:
            raise Misfit(f"this {type_name(value)} holds more than a {cls.__name__} can")
        return data

    def read(data: Json, job: Job) -> Any:
        if not isinstance(text := data, str) and not isinstance(text := unwrap(data), str):
            raise WrongType(expected, text)
        with suppress(ValueError, ArithmeticError, LookupError, OSError):
            if matches(text):
                value = from_text(text)
                return _in_zone(value, note_of(data)) if has_zone and text is not data else value
        raise Misfit(f"expected {expected}, got a str in another format")

    return Scalar({str}, write, read)


def secret(cls: Any, inner: type) -> Scalar:
    """pydantic's SecretStr or SecretBytes, whose `inner` is str or bytes."""
    kind = inner.__name__[:1].encode()

    def write(value: Any, job: Job) -> Json:
        if not isinstance(value, cls) or not isinstance(clear := value.get_secret_value(), inner):
            raise WrongType(cls.__name__, value)
        if job.keys is None:
            return MASK
        if not job.keys:
            advice = f"Give one in Settings.secret_keys or ${KEYS_VARIABLE}."
            raise Misfit(f"a {cls.__name__} is stored only sealed, and there is no key", advice)
        raw: Any = clear.encode(errors="surrogatepass") if isinstance(clear, str) else clear
        job.spend(len(raw))
        return wrap(MASK, sealed=seal(kind + raw, job.keys))

    def read(data: Json, job: Job) -> Any:
        if sealed := note_of(data).get("sealed"):
            if (raw := unseal(sealed, job.keys or ()))[:1] != kind:
                raise Misfit(f"expected {cls.__name__}, got another secret", wrong_shape=True)
            return cls(raw[1:].decode(errors="surrogatepass") if inner is str else raw[1:])
        if job.exact:
            raise WrongType(cls.__name__, data)
        if data == MASK:
            raise Misfit("a mask stands where no secret was", "Give the secret itself.")
        job.unpinned = True  # it is in clear, until it is written again
        return cls(SCALARS[inner].read(data, job))

    return Scalar({str}, write, read)


def choice(name: str, options: list[tuple[Any, Json]], *, enums_as_values: bool) -> Scalar:
    """An enum or a Literal. True is not taken for 1."""
    values = {fingerprint(data): value for value, data in options}
    if len(values) < len(options):
        raise DefinitionError(
            f"two values of {name} cannot be told apart when stored. Change one of them."
        )
    if enums_as_values:  # pydantic's `use_enum_values`, under which a default is still a member
        options = [(member, wrap(data, member=True)) for member, data in options] + [
            (member.value, data) for member, data in options
        ]
    stored = {_identity(value): data for value, data in options}
    classes = {type(value) for value, _ in options}
    kinds = tuple({type(unwrap(data)) for _, data in options})

    def not_an_option(value: object) -> Misfit:
        return Misfit(f"expected {name}, got another {type_name(value)}", wrong_shape=True)

    def write(value: Any, job: Job) -> Json:
        if type(value) not in classes:
            raise WrongType(name, value, wrong_shape=True)
        if (key := _identity(value)) not in stored:
            raise not_an_option(value)
        data = stored[key] if job.notes else unwrap(stored[key])
        return clone(data) if isinstance(data, (list, dict)) else data

    def read(given: Json, job: Job) -> Any:
        if not isinstance(data := plain(given) if enums_as_values else given, kinds):
            raise WrongType(name, data, wrong_shape=True)
        if (key := fingerprint(data)) not in values:
            raise not_an_option(data)
        return values[key].value if enums_as_values and not note_of(given) else values[key]

    return Scalar(set(kinds), write, read, options)


def _identity(option: object) -> object:
    if isinstance(option, Enum):
        return id(option)
    return type(option), repr(option) if isinstance(option, list | dict | set) else option


def flags(cls: type[Flag]) -> Scalar:
    """A Flag enum, whose members combine, stored as their bits."""

    def write(value: Any, job: Job) -> int:
        if not isinstance(value, cls):
            raise WrongType(cls.__name__, value)
        return int(value.value)

    def read(data: Json, job: Job) -> Flag:
        if type(data) is not int:
            raise WrongType(cls.__name__, data)
        with suppress(ValueError):
            if (value := cls(data)).value == data:
                return value
        raise Misfit(f"expected {cls.__name__}, got an int with other bits")

    return Scalar({int}, write, read)


def _zone_note(moment: Any) -> dict[str, Any]:
    """What the ISO 8601 text of a datetime or a time leaves out."""
    zone, note = moment.tzinfo, {"fold": 1} if moment.fold else dict[str, Any]()
    if zone is None or zone is UTC:
        return note
    if isinstance(zone, ZoneInfo) and zone.key:
        return note | {"zone": zone.key}
    if (offset := zone.utcoffset(None)) is None:
        advice = "Use ZoneInfo(name), or a datetime.timezone."
        raise Misfit(f"its time zone, a {type_name(zone)}, has rules that cannot be stored", advice)
    is_named = isinstance(zone, timezone) and zone.tzname(None) != timezone(offset).tzname(None)
    return note | {"name": zone.tzname(None)} if is_named else note


def _in_zone(moment: Any, note: dict[str, Any]) -> Any:
    zone, offset, fold = moment.tzinfo, moment.utcoffset(), note.get("fold", 0)
    if "zone" in note:
        zone = ZoneInfo(note["zone"])
    elif "name" in note:
        zone = timezone(offset, note["name"])
    local = moment.replace(tzinfo=zone, fold=fold)
    # If the zone's rules have changed since, it is the instant that stays.
    return local if local.utcoffset() == offset else moment.astimezone(zone)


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
    NoneType: _exact(NoneType, NoneType),
    bool: _exact(bool, bool),
    int: _exact(int, int.__int__, lambda number: number.bit_length() >> 2),
    float: Scalar({float, int}, _check_float, _check_float),
    str: _exact(str, str.__str__, len),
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
        Decimal,
        "a string of digits",
        r"-?\d+(\.\d+)?([eE][+-]?\d+)?",
        lambda number: str(_finite(number, number.is_finite())),
        Decimal,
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
