"""A filter of tasks from the text that a person gives, and acting on all that it matches."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from functools import partial
from typing import Any

from attrs import evolve

from perdure._client.handles import TaskHandle
from perdure._client.harness import Harness
from perdure.operations.lookup import find_conversation
from perdure.operations.moments import parse_moment, read_clock
from perdure.storage.errors import InvalidValue, NotFound, PerdureError, Refused
from perdure.storage.internals import internals
from perdure.tasks.search import TaskFilter, find_tasks

_PAGE = 10_000
_AT_ONCE = 8


def parse_labels(pairs: Iterable[str]) -> dict[str, str]:
    labels: dict[str, str] = {}
    for pair in pairs:
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not equals or labels.setdefault(name, value) != value:
            raise InvalidValue(
                f"{pair[:80]!r} is not a label, or its name is given twice.",
                advice="Write each as NAME=VALUE.",
            )
    return labels


async def complete_filter(
    harness: Harness,
    wanted: TaskFilter,
    conversation: str | None,
    since: str | None,
    until: str | None,
) -> TaskFilter:
    """Add the parts that need the store: a conversation's name, and times such as "2h ago"."""
    now = await internals(harness).read(read_clock) if since or until else None
    return evolve(
        wanted,
        conversation_id=conversation and (await find_conversation(harness, conversation)).id,
        since=None if since is None else parse_moment(since, now),
        until=None if until is None else parse_moment(until, now),
    )


async def matching_ids(harness: Harness, wanted: TaskFilter, most: int | None = None) -> list[str]:
    """Newest first. All are listed before any is acted on, which could make it match again."""
    ids: list[str] = []
    after, more = None, True
    while more and (most is None or len(ids) < most):
        page, after = await internals(harness).read(
            partial(
                find_tasks,
                wanted=evolve(wanted, evals=False),
                after=after,
                limit=min(most or _PAGE, _PAGE),
                newest_first=True,
            )
        )
        ids, more = ids + page, after is not None
    return ids[:most]


async def act_on_each(
    harness: Harness, ids: list[str], act: Callable[[TaskHandle[Any]], Awaitable[object]]
) -> AsyncIterator[tuple[str, PerdureError | None]]:
    """Yield each id with its refusal, if it got one. A refusal does not stop the others."""

    async def one(id: str) -> tuple[str, PerdureError | None]:
        try:
            await act(await harness.task(id))
        except (Refused, NotFound) as refusal:
            return id, refusal
        return id, None

    for start in range(0, len(ids), _AT_ONCE):
        for done in await asyncio.gather(*map(one, ids[start : start + _AT_ONCE])):
            yield done
