"""What holds tasks back: limits and pauses."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

from attrs import frozen

from perdure._client.harness import Harness
from perdure.storage.internals import internals
from perdure.tasks.queue.holds import LimitInfo
from perdure.tasks.queue.workers import capabilities


@frozen
class Pause:
    name: str
    since: datetime | None  # None: it is not paused
    is_known: bool  # a live worker has a task of this name


@frozen
class Flow:
    limits: Sequence[LimitInfo]
    pauses: Sequence[Pause]


async def _pauses(harness: Harness, only: str | None = None) -> list[Pause]:
    paused = await harness.paused()
    names = list(paused) if only is None else [only]
    known = await internals(harness).read(partial(capabilities, names=names))
    return [Pause(name, paused.get(name), bool(known[name])) for name in names]


async def read_flow(harness: Harness) -> Flow:
    return Flow(await harness.limits(), await _pauses(harness))


async def set_pause(harness: Harness, name: str, *, paused: bool) -> Pause:
    await (harness.pause if paused else harness.unpause)(name)
    return (await _pauses(harness, name))[0]
