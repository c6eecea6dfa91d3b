"""Starts that wait: for a delay, for a time, or for a burst of requests to end."""

from datetime import UTC, datetime, timedelta

from attrs import field, frozen

from perdure.storage.checks import check_name, check_number, check_seconds
from perdure.storage.errors import InvalidValue
from perdure.storage.ids import hashed_id
from perdure.storage.rows.records import TaskRow
from perdure.tasks.rules.lifecycle import NewTask
from perdure.tasks.rules.work import TaskWork

_ONE_YEAR = 365 * 86_400
_FIRST_YEAR, _LAST_YEAR = 1970, 9000

_FIRST_TASK = """
SELECT id::text, created_at FROM $schema.tasks WHERE conversation_id = :id AND maker_id IS NULL
ORDER BY created_at, ordinal, id LIMIT 1
"""
_END_BURST = "UPDATE $schema.families SET handle = NULL WHERE id = :id"


@frozen
class Debounce:
    """Makes one task of the starts that share `key`, once none has come for `seconds`.

    With `at_most`, the task is due no later than that many seconds after the first of them.
    """

    key: str
    seconds: float
    at_most: float | None = field(default=None, kw_only=True)

    def __attrs_post_init__(self) -> None:
        check_name(self.key, "the key of a Debounce")
        check_number(self.seconds, "Debounce.seconds", least=0, most=_ONE_YEAR)
        if self.at_most is not None:
            check_number(self.at_most, "Debounce.at_most", least=self.seconds, most=_ONE_YEAR)


def check_moment(moment: object, what: str) -> datetime:
    if not isinstance(moment, datetime) or moment.utcoffset() is None:
        raise InvalidValue(f"{what} is {moment!r}.", advice="Give a datetime that has a time zone.")
    if not _FIRST_YEAR <= moment.year <= _LAST_YEAR:
        raise InvalidValue(
            f"{what} is in the year {moment.year}.",
            advice=f"Give a time from {_FIRST_YEAR} to {_LAST_YEAR}.",
        )
    return moment.astimezone(UTC)


def check_deferral(
    delay: float | timedelta | None, at: datetime | None, debounce: Debounce | None
) -> timedelta | datetime | None:
    """How long a start waits, or until when."""
    if sum(each is not None for each in (delay, at, debounce)) > 1:
        raise InvalidValue("A start takes only one of `delay`, `at` and `debounce`.")
    if debounce is not None:
        if not isinstance(debounce, Debounce):
            raise InvalidValue(
                f"`debounce` is {debounce!r}.", advice="Pass Debounce(key, seconds)."
            )
        delay = debounce.seconds
    if delay is None:
        return None if at is None else check_moment(at, "`at`")
    seconds = delay.total_seconds() if isinstance(delay, timedelta) else delay
    return timedelta(seconds=check_seconds(seconds, "`delay`"))


def defer(work: TaskWork, task: TaskRow, until: timedelta | datetime) -> None:
    now = work.now()
    due = now + until if isinstance(until, timedelta) else until
    if due > now and not task.marked:
        work.enqueue(task, due)


def join_burst(work: TaskWork, family_id: str, new: NewTask, debounce: Debounce) -> TaskRow | None:
    """Give the burst's task this input. If no burst is open, create the family of a new one."""
    sql, handle = work.sql, hashed_id("debounce", new.name, debounce.key)
    while (home := work.create_family(family_id, handle)) != family_id:
        work.lock([home])
        ((id, began),) = sql.rows(_FIRST_TASK, id=home)
        task = work.get(TaskRow, id, home)
        if task.status == "pending" and task.epoch == 0 and not task.marked:
            due = work.now() + timedelta(seconds=debounce.seconds)
            if debounce.at_most is not None:
                due = min(due, began + timedelta(seconds=debounce.at_most))
            task.version = new.version
            task.write("input", new.input)
            work.enqueue(task, due)
            return task
        sql.run(_END_BURST, id=home)
    return None
