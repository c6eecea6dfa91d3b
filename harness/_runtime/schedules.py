"""`Schedule`: the definition that a worker lists among its tasks."""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any, TypeAlias, get_args

from attrs import field, frozen

from perdure._runtime.arguments import task_and_input, task_name
from perdure._runtime.decorators import Task, collect_definitions
from perdure.storage.checks import check_choice, check_name
from perdure.storage.errors import DefinitionError
from perdure.storage.settings import Settings
from perdure.tasks.rules.labels import encode_labels
from perdure.tasks.schedules.stored import Missed, Overlap, ScheduleRow
from perdure.tasks.schedules.timing import Timing, check_timing


@frozen
class Schedule:
    """Starts `task` with `input` at the times of a cron expression, or every so many seconds."""

    name: str
    task: Task[Any, Any] | str
    input: object = field(default=None, repr=False)
    cron: str | None = field(default=None, kw_only=True)
    every: float | timedelta | None = field(default=None, kw_only=True)
    tz: str = field(default="UTC", kw_only=True)
    overlap: Overlap = field(default="skip", kw_only=True)
    missed: Missed = field(default="latest", kw_only=True)
    labels: Mapping[str, str] | None = field(default=None, kw_only=True)

    def __attrs_post_init__(self) -> None:
        check_name(self.name, "a schedule's name")
        task_name(self.task)
        _timing_of(self)
        check_choice(self.overlap, f"`overlap` of schedule {self.name!r}", get_args(Overlap))
        check_choice(self.missed, f"`missed` of schedule {self.name!r}", get_args(Missed))
        encode_labels(self.labels)


Listed: TypeAlias = Task[Any, Any] | Schedule


def _timing_of(schedule: Schedule) -> Timing:
    return check_timing(f"Schedule {schedule.name!r}", schedule.cron, schedule.every, schedule.tz)


def encode_schedule(schedule: Schedule, settings: Settings) -> ScheduleRow:
    timing = _timing_of(schedule)
    return ScheduleRow(
        schedule.name,
        *task_and_input(schedule.task, schedule.input, settings),
        encode_labels(schedule.labels),
        timing.cron,
        timing.every,
        timing.tz,
        schedule.overlap,
        schedule.missed,
    )


def split_listed(listed: Iterable[Listed]) -> tuple[dict[str, Task[Any, Any]], list[Schedule]]:
    """A worker's tasks by name, with those of its schedules, and its schedules."""
    if isinstance(listed, str) or not isinstance(listed, Iterable):
        raise DefinitionError("`tasks` takes a list. Write tasks=[…].")
    tasks, schedules = list[Task[Any, Any]](), dict[str, Schedule]()
    for each in listed:
        if not isinstance(each, Schedule):
            tasks.append(each)
        elif schedules.setdefault(each.name, each) != each:
            raise DefinitionError(f"Two schedules are named {each.name!r}.", advice="Rename one.")
        elif isinstance(each.task, Task):
            tasks.append(each.task)
    return collect_definitions(tasks), list(schedules.values())


def check_listed(listed: Iterable[Listed]) -> list[Listed]:
    definitions, schedules = split_listed(listed)
    return [*definitions.values(), *schedules]
