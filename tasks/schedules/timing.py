"""The times at which a schedule fires."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from difflib import get_close_matches
from functools import cache
from itertools import count
from zoneinfo import ZoneInfo, available_timezones

from attrs import frozen
from cronsim import CronSim, CronSimError

from perdure.storage.checks import check_number
from perdure.storage.errors import DefinitionError

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TEN_YEARS = 3650 * 86_400
_FIELDS = ("minute", "hour", "day-of-month", "month", "day-of-week")
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * SUN",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}
_FORM = f'Write five fields, as in "30 2 * * MON": {", ".join(_FIELDS)}.'


@frozen
class Timing:
    cron: str | None
    every: float | None
    tz: str

    @property
    def zone(self) -> tzinfo:
        return UTC if self.tz == "UTC" else ZoneInfo(self.tz)

    def after(self, moment: datetime) -> Iterator[datetime]:
        """Its times after this one, in UTC."""
        if self.every is not None:
            step = timedelta(seconds=self.every)
            yield from (_EPOCH + step * n for n in count((moment - _EPOCH) // step + 1))
        for local in CronSim(str(self.cron), moment.astimezone(self.zone)):
            # Where the clocks change, cronsim can give a time that has passed, or one twice.
            if (time := local.astimezone(UTC)) > moment:
                yield (moment := time)


@cache
def _zones() -> dict[str, str]:
    names = available_timezones() - {"localtime"}  # which differs from worker to worker
    return {name.lower(): name for name in names}


def _check_zone(what: str, tz: object) -> str:
    if (typed := str(tz)[:100].strip().lower()) == "utc":
        return "UTC"
    if typed not in _zones():
        (near,) = get_close_matches(typed, _zones(), 1) or ["europe/berlin"]
        raise DefinitionError(
            f"{what} has the unknown time zone {tz!r}.",
            advice=f"Give an IANA name, as {_zones()[near]!r}.",
        )
    return _zones()[typed]


def _check_cron(what: str, cron: object) -> str:
    cron = _NICKNAMES.get(str(cron).strip().lower(), cron)
    # Not cronsim's sixth field, with which a time is lost or doubled when the clocks change.
    if not isinstance(cron, str) or len(fields := cron.split()) != len(_FIELDS):
        raise DefinitionError(f"{what} has the cron expression {cron!r}.", advice=_FORM)
    try:
        first = next(CronSim(cron, datetime.now(UTC)), None)
    except ValueError:  # a number with more digits than Python will read
        raise DefinitionError(f"{what} has too long a cron expression.", advice=_FORM) from None
    except CronSimError as error:
        part = str(error).removeprefix("Bad ")
        value = dict(zip(_FIELDS, fields, strict=True)).get(part, cron)
        raise DefinitionError(
            f"{what} has a bad {part}, {value!r}, in its cron expression {cron!r}.", advice=_FORM
        ) from None
    if first is None:
        raise DefinitionError(f"{what} would never fire: no day matches {cron!r}.", advice=_FORM)
    return " ".join(fields)


def check_timing(what: str, cron: str | None, every: float | timedelta | None, tz: str) -> Timing:
    if (cron is None) == (every is None):
        raise DefinitionError(f"{what} needs either `cron` or `every`.", advice="Give one of them.")
    tz = _check_zone(what, tz)
    if every is None:
        return Timing(_check_cron(what, cron), None, tz)
    if tz != "UTC":
        raise DefinitionError(
            f"{what} has `every`, which counts seconds and has no use for `tz`.",
            advice="Use `cron` for a local time of day.",
        )
    seconds = every.total_seconds() if isinstance(every, timedelta) else every
    check_number(seconds, f"{what}'s `every`", least=1, most=_TEN_YEARS)
    return Timing(None, float(seconds), tz)
