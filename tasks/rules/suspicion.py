"""Finding the task that kills its process, at little cost to those that only ran beside it.

A task that has been in two crashes is a suspect. Suspects start in trials, each of half as many as
were in the last crash, and the next trial begins when one has survived its probation. A crash
spreads one unit of blame over the tasks that can have caused it.
"""

import json
import math

from attrs import asdict, define

from perdure.storage.rows.records import TaskRow

_FIRST_PROBATION = 0.25  # seconds; it doubles with each crash, until it covers the killer's life
_LATE_CRASH = 0.25  # of the blame, for a task that had been running for two leases


@define
class Suspicion:
    blame: float = 0
    crowd: int = 1  # how many tasks shared the blame last
    probation: float = 0
    since: float | None = None  # when it last started, by the database's clock

    @classmethod
    def of(cls, text: str | None, restarts: int) -> "Suspicion":
        return cls(**json.loads(text)) if text and restarts else cls()

    def store(self, task: TaskRow) -> None:
        task.suspicion = json.dumps(asdict(self))


@define
class Crash:
    """What is known of a dead worker, for one of its tasks."""

    at: float  # its last sign of life
    crowd: int  # how many tasks can have caused it
    is_among_them: bool


def possible_causes(tasks: dict[str, tuple[Suspicion, bool]], at: float) -> set[str]:
    """Of a dead worker's running tasks, and whether each is a suspect: those on trial, or all."""
    starts = {id: each.since for id, (each, suspect) in tasks.items() if suspect and each.since}
    last = max(starts.values(), default=None)
    trial = {id for id, since in starts.items() if since == last}
    if last is not None and any(at < last + tasks[id][0].probation for id in trial):
        return trial
    return set(tasks)


def note_crash(task: TaskRow, crash: Crash, lease: float) -> float:
    """Count a crash, and return all the blame that the task has."""
    suspicion = Suspicion.of(task.suspicion, task.restarts)
    task.restarts += 1
    ran = max(0, crash.at - (suspicion.since or crash.at))
    if crash.is_among_them:
        suspicion.blame += (_LATE_CRASH if ran >= 2 * lease else 1) / crash.crowd
        suspicion.crowd = crash.crowd
        doubled = _FIRST_PROBATION * 2.0 ** min(task.restarts - 2, 30)
        suspicion.probation = min(doubled, 2 * ran + 1)
    suspicion.store(task)
    return suspicion.blame


def note_start(task: TaskRow, now: float) -> None:
    suspicion = Suspicion.of(task.suspicion, task.restarts)
    suspicion.since = now
    suspicion.store(task)


def next_trial(suspects: list[TaskRow]) -> list[TaskRow]:
    """Those to start together: half of the largest crowd, which is the least suspect."""
    crowds = {task: Suspicion.of(task.suspicion, task.restarts).crowd for task in suspects}
    largest = max(crowds.values(), default=0)
    return [task for task in suspects if crowds[task] == largest][: math.ceil(largest / 2)]
