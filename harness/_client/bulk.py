"""Starting any number of tasks, a few hundred at a time."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable
from functools import partial
from typing import TypeVar

from perdure._client.conversation import Start
from perdure.storage.errors import InvalidValue
from perdure.storage.ids import hashed_id, id_array
from perdure.storage.postgres.pool import Database
from perdure.storage.rows.records import RequestRow
from perdure.storage.rows.sql import IDS, Sql

I = TypeVar("I")

AT_A_TIME = 500

_FAMILIES = f"SELECT handle::text, id::text FROM $schema.families WHERE handle = ANY({IDS})"


def check_inputs(inputs: object, request_id: object) -> None:
    if isinstance(inputs, str | bytes) or not isinstance(inputs, Iterable | AsyncIterable):
        raise InvalidValue(f"`inputs` is a {type(inputs).__name__}.", advice="Pass an iterable.")
    if not callable(request_id):
        raise InvalidValue(
            f"`request_id` is {request_id!r}.",
            advice="Pass a function that gives each input its request id.",
        )


async def _each(inputs: Iterable[I] | AsyncIterable[I]) -> AsyncIterator[I]:
    if isinstance(inputs, AsyncIterable):
        async for input in inputs:
            yield input
    else:
        for input in inputs:
            yield input


def _not_yet_stored(sql: Sql, starts: list[Start]) -> list[Start]:
    """Sift out the repeats in two statements, since each would take a transaction to find."""
    requests = {start: start.request for start in starts if start.request}
    handles = {start: hashed_id("request", request.id) for start, request in requests.items()}
    homes = dict(map(tuple, sql.rows(_FAMILIES, ids=id_array(handles.values()))))
    row_ids = {s: requests[s].row_id(homes[each]) for s, each in handles.items() if each in homes}
    found = sql.records(RequestRow, f"id = ANY({IDS})", ids=id_array(row_ids.values()))
    rows, new = {row.id: row for row in found}, []
    for start in starts:
        if row := rows.get(row_ids.get(start, "")):
            start.handle(requests[start].repeat_of(row))
        else:
            new.append(start)
    return new


async def _store(database: Database, starts: list[Start]) -> int:
    new = await database.read(partial(_not_yet_stored, starts=starts))
    results = await asyncio.gather(*(start.store_alone() for start in new), return_exceptions=True)
    started = 0
    for result in results:
        if isinstance(result, BaseException):
            raise result
        started += not result.duplicate
    return started


async def start_many(
    database: Database, inputs: Iterable[I] | AsyncIterable[I], prepare: Callable[[I], Start]
) -> int:
    started, starts = 0, []
    async for input in _each(inputs):
        starts.append(prepare(input))
        if len(starts) == AT_A_TIME:
            started += await _store(database, starts)
            starts = []
    return started + (await _store(database, starts) if starts else 0)
