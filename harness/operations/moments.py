"""Moments, ages and points in the past, as people type them."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Any

from dateutil import parser

from perdure._client.harness import Harness
from perdure.docs_store.definition import Point
from perdure.operations.lookup import ids_starting_with, only_id
from perdure.storage.errors import InvalidValue, NotFound
from perdure.storage.ids import id_range
from perdure.storage.internals import internals
from perdure.storage.rows.sql import Sql

_LONGEST = 100  # characters
_SECONDS_IN = {
    name: seconds
    for seconds, names in (
        (1, "s sec secs second seconds"),
        (60, "m min mins minute minutes"),
        (3600, "h hr hrs hour hours"),
        (86_400, "d day days"),
        (604_800, "w wk wks week weeks"),
    )
    for name in names.split()
}
_UNEVEN_UNIT = re.compile(r"M|(?i:mos?|mons?|months?|y|yrs?|years?)")
_TERM = re.compile(r"(\d+(?:\.\d+)?|an?(?= )) ?([a-z]+)(?:,? and |,? )?", re.IGNORECASE)
_DAYS_BACK = {"TODAY": 0, "YESTERDAY": 1, "TOMORROW": -1}
_CLOCK = re.compile(r"(?<![-+:\d])\d\d?:\d\d|(?<![:\d])\d\d? ?[AP]\.?M\b")
_EXAMPLES = "Write one like '2026-03-14 09:30', '2026-03-14T09:30+01:00' or '10m ago'."


def in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC)


def _tidy(text: str, what: str) -> str:
    if len(text) > _LONGEST:
        raise InvalidValue(f"{what} has at most {_LONGEST} characters. Give a shorter one.")
    return " ".join(text.split())


def parse_age(text: str) -> timedelta:
    """A length of time, such as `30d`, `90 days` or `1h30m`."""
    text = _tidy(text, "A length of time")
    terms = _TERM.findall(text)
    if any(_UNEVEN_UNIT.fullmatch(unit) for _, unit in terms):
        raise InvalidValue(
            f"{text!r} is ambiguous, as months and years differ in length. Give days, such as 30d,"
            " or for minutes a small m."
        )
    if re.fullmatch(r"\d+(\.\d+)?", text):
        raise InvalidValue(f"{text!r} is ambiguous without a unit. Write {text}d or {text}s, say.")
    if not terms or _TERM.sub("", text) or any(u.lower() not in _SECONDS_IN for _, u in terms):
        raise InvalidValue(
            f"{text!r} is not a length of time. Write one like 45s, 1h30m, '90 days' or 2w."
        )
    seconds = sum((1 if n.isalpha() else float(n)) * _SECONDS_IN[u.lower()] for n, u in terms)
    if seconds > 1000 * 365 * _SECONDS_IN["day"]:
        raise InvalidValue(f"{text!r} is over 1,000 years. Give a shorter time.")
    return timedelta(seconds=seconds)


def parse_moment(text: str, now: datetime | None = None) -> datetime:
    """A moment in UTC. With no zone it is UTC, as all that perdure prints, and a day is its start.

    Where a harness is at hand use `resolve_moment`, which takes `now` from the database.
    """
    text = _tidy(text, "A moment")
    now = (now or datetime.now(UTC)).astimezone(UTC)
    if text.lower() == "now":
        return now
    if text.lower().endswith(" ago"):
        return now - parse_age(text[: -len(" ago")])
    try:
        return _parse_date_and_time(text, now).astimezone(UTC)
    except (ValueError, ArithmeticError):
        raise InvalidValue(f"{text!r} is not a moment. {_EXAMPLES}") from None


def _parse_date_and_time(text: str, now: datetime) -> datetime:
    def zone(name: str | None, offset: int | None) -> tzinfo:
        if name and offset is None:
            raise InvalidValue(
                f"The zone {name} in {text!r} is unknown, or ambiguous as most abbreviations are."
                " Write UTC, or an offset such as +01:00."
            )
        return timezone(timedelta(seconds=offset or 0))

    # dateutil would read UTC+2 as POSIX does, which is two hours west.
    spelled = re.sub(r"(UTC|GMT) ?(?=[-+]\d)", "", text.upper())
    for word, days in _DAYS_BACK.items():
        spelled = spelled.replace(word, f"{now - timedelta(days=days):%Y-%m-%d}")
    if len(clocks := _CLOCK.findall(spelled)) > 1:
        raise InvalidValue(
            f"{text!r} has two times of day. Give an offset its sign, and in a URL write + as %2B."
        )

    class Strict(parser.parserinfo):
        def validate(self, found: Any) -> bool:
            """Refuse what dateutil would guess. Here a part that the text lacks is still None."""
            super().validate(found)  # gives a year of 2 digits its century
            year, month, day = found.year, found.month, found.day
            if not (month and day):  # only a time of day stands alone, and it means today
                return bool(clocks) and (year, month, day, found.weekday) == (None,) * 4
            if year is not None and f"{year:04}" not in spelled:
                raise InvalidValue(f"{text!r} is ambiguous without a year of 4 digits. {_EXAMPLES}")
            named = any(map(self.month, re.findall("[A-Z]+", spelled)))
            year_first = year and re.search(rf"{year:04}[-/.]?\d", spelled)
            if day != month and max(day, month) <= 12 and not named and not year_first:
                one, other = datetime(year or now.year, month, day), datetime(2000, day, month)
                raise InvalidValue(
                    f"{text!r} is ambiguous: it may be {day} {one:%B} or {month} {other:%B}."
                    f" Put the year first, as in {one:%Y-%m-%d}, or name the month."
                )
            return True

    today = datetime(now.year, now.month, now.day)
    return parser.parse(spelled, Strict(), default=today, tzinfos=zone)


def read_clock(sql: Sql) -> datetime:
    now: datetime = sql.value("SELECT $schema.now()")
    return now


async def resolve_moment(harness: Harness, text: str) -> datetime:
    """A moment by the database's clock, so that `now` is never in its future."""
    return parse_moment(text, await internals(harness).read(read_clock))


async def resolve_point(harness: Harness, text: str) -> Point:
    """An entry's or a revision's id, the start of one, or a moment."""
    ids = await internals(harness).read(
        lambda sql: ids_starting_with(sql, "entry", text) + ids_starting_with(sql, "revision", text)
    )
    if ids:
        return only_id(ids, "entry or revision", text)
    try:
        return await resolve_moment(harness, text)
    except InvalidValue:
        if id_range(text) is None or re.match(r"\s*\d{1,4}-", text):
            raise
        raise NotFound(
            f"There is no entry or revision {text[:60]!r}, and it is not a moment. Give the id of"
            " one, or a moment like '2026-03-14 09:30' or '10m ago'."
        ) from None
