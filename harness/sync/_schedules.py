"""The synchronous handle of a schedule."""

from typing import Any

import perdure
from perdure.sync._handles import TaskHandle
from perdure.sync._link import Link, Twin
from perdure.sync._portal import blocking, iterating


class ScheduleHandle:
    def __init__(self, link: Link, handle: perdure.ScheduleHandle) -> None:
        self.name = name = handle.name
        self._link = link
        twin = Twin(link, handle, lambda harness: harness.schedule(name))
        self._call, self._iterate = twin.call, twin.iterate

    def __repr__(self) -> str:
        return f"ScheduleHandle(name={self.name!r})"

    info = blocking(perdure.ScheduleHandle.info)
    firings = iterating(perdure.ScheduleHandle.firings)
    pause = blocking(perdure.ScheduleHandle.pause)
    unpause = blocking(perdure.ScheduleHandle.unpause)
    backfill = blocking(perdure.ScheduleHandle.backfill)
    delete = blocking(perdure.ScheduleHandle.delete)

    def trigger(self, *, request_id: str | None = None) -> TaskHandle[Any]:
        return TaskHandle(self._link, self._call(lambda it: it.trigger(request_id=request_id)))
