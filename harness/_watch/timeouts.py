"""Waits with a timeout, which warn if nobody can serve them."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import TypeVar

from perdure._watch.blocked_warnings import TASK_AND_CHILDREN, warn_if_blocked
from perdure._watch.lookout import Lookout
from perdure._watch.waiters import Awaited
from perdure.storage.errors import CommitConflict, InvalidValue, Unavailable
from perdure.tasks.info import read_endings

T = TypeVar("T")

_LAST_LOOK = 1.0


async def wait_for(
    store: Lookout, awaited: Awaited[T], id: str, timeout: float | None, depends_on: str
) -> T:
    if timeout is not None and (not isinstance(timeout, int | float) or timeout != timeout):
        raise InvalidValue(f"`timeout` is {timeout!r}. Give a number of seconds, or None.")
    timeout = store.longest_wait if timeout is None else timeout
    warning = store.blocked_warnings.begin(id, depends_on)
    try:
        if timeout is None:
            return await awaited.watch(id)
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                return await awaited.watch(id)
        # However short the timeout, what has already happened is returned.
        with suppress(TimeoutError, Unavailable, CommitConflict):
            async with asyncio.timeout(_LAST_LOOK):
                if (value := await awaited.peek(id)) is not None:
                    return value
                await store.database.read(partial(warn_if_blocked, warnings=[warning]))
        raise TimeoutError(f"Gave up waiting for {id} after {timeout} s. The work goes on.")
    finally:
        warning.cancel()


async def wait_for_tasks(store: Lookout, ids: list[str]) -> None:
    while ids:
        await wait_for(store, store.task_ends, ids[-1], None, TASK_AND_CHILDREN)
        # Look at the next few together, rather than wait for each in turn.
        batch, ids = ids[-200:], ids[:-200]
        endings = await store.database.read_patiently(partial(read_endings, ids=batch))
        ids += [id for id in batch if id in endings and endings[id] is None]
