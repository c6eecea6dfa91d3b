"""`ScheduleHandle`: a stored schedule, and what can be done to it."""

from collections.abc import AsyncIterator, Callable
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

from perdure._client.handles import TaskHandle
from perdure._commit.block import commit_alone
from perdure._commit.committer import Committer
from perdure._runtime.schedules import Schedule, encode_schedule
from perdure.storage.errors import InvalidValue
from perdure.storage.ids import new_id
from perdure.tasks.rules.deferring import check_moment
from perdure.tasks.rules.work import TaskWork
from perdure.tasks.schedules.firing import backfill, trigger
from perdure.tasks.schedules.info import Firing, ScheduleInfo, describe_schedules, read_firings
from perdure.tasks.schedules.stored import (
    define_schedules,
    delete_schedule,
    require_schedule,
    set_paused,
)

T = TypeVar("T")

_AT_A_TIME = 500


async def _commit(committer: Committer, operation: Callable[[TaskWork], T]) -> T:
    # A schedule has no family, so the commit names one that no other waits for.
    return await commit_alone(committer, new_id(), "Changing a schedule", operation)


async def store_schedules(committer: Committer, schedules: list[Schedule]) -> None:
    rows = [encode_schedule(schedule, committer.store.settings) for schedule in schedules]
    for at in range(0, len(rows), _AT_A_TIME):
        await _commit(committer, partial(define_schedules, schedules=rows[at : at + _AT_A_TIME]))


class ScheduleHandle:
    """A stored schedule. `harness.schedule` gives one."""

    def __init__(self, committer: Committer, name: str) -> None:
        self.name = name
        self._committer = committer
        self._read = committer.store.database.read

    def __repr__(self) -> str:
        return f"ScheduleHandle(name={self.name!r})"

    async def info(self) -> ScheduleInfo:
        """Its definition, with its next and last firings."""
        return await self._read(
            lambda sql: describe_schedules(sql, [require_schedule(sql, self.name)])[0]
        )

    async def firings(self) -> AsyncIterator[Firing]:
        """What became of each of its times, newest first."""
        read = partial(read_firings, name=self.name, limit=_AT_A_TIME)
        before: datetime | None = None
        while page := await self._read(partial(read, before=before)):
            for firing in page:
                yield firing
            before = page[-1].scheduled_for

    async def pause(self) -> None:
        """Stop its times from coming. Firings that are queued still run."""
        await _commit(self._committer, partial(set_paused, name=self.name, paused=True))

    async def unpause(self) -> None:
        """Go on from its next time. Those in the pause are not made up for."""
        await _commit(self._committer, partial(set_paused, name=self.name, paused=False))

    async def trigger(self, *, request_id: str | None = None) -> TaskHandle[Any]:
        """Start its task now, even if it is paused or its last task is live."""
        operation = partial(trigger, name=self.name, request_id=request_id)
        return TaskHandle(self._committer, *await _commit(self._committer, operation))

    async def backfill(self, since: datetime, until: datetime) -> int:
        """Queue each past time from `since` to `until` that has not run, and say how many."""
        if check_moment(since, "`since`") > check_moment(until, "`until`"):
            raise InvalidValue("`since` is after `until`.", advice="Swap them.")
        return await _commit(self._committer, lambda work: backfill(work, self.name, since, until))

    async def delete(self) -> None:
        """Remove it and its firings. The tasks that it has started go on."""
        await _commit(self._committer, partial(delete_schedule, name=self.name))
