"""Checking the store's live functions against code that is yet to be deployed."""

import asyncio
from collections.abc import Sequence
from functools import partial
from operator import attrgetter
from typing import Any
from uuid import UUID

from attrs import frozen

from perdure._client.harness import Harness
from perdure._worker.trials import load_trial, run_trial
from perdure.storage.codec.json_text import dump
from perdure.storage.errors import InvalidValue
from perdure.storage.ids import TaskId
from perdure.storage.internals import internals
from perdure.storage.rows.records import TaskRow
from perdure.storage.rows.sql import Sql
from perdure.tasks.definition import Spec

_PAGE, _AT_ONCE = 500, 8
_PATIENCE = 30  # seconds for one function's own code
_LIVE = """
status IN ('pending', 'running', 'waiting', 'sleeping') AND NOT (is_step OR unwinding)
AND (recorded_in = step OR last_made_in = step OR NOT records_order) AND epoch > 0
AND name = ANY(ARRAY(SELECT json_array_elements_text(CAST(:names AS json))))
"""
_NEXT = f"""id = ANY(ARRAY(
    SELECT id FROM $schema.tasks WHERE status <> 'terminal' AND {_LIVE} AND id > :after
    ORDER BY id LIMIT {_PAGE}
)) ORDER BY id"""


@frozen(kw_only=True)
class ReplayedRun:
    id: TaskId[Any]
    name: str
    detail: str


@frozen(kw_only=True)
class ReplayReport:
    checked: int  # the runs that were rerun, whether they fit or not
    diverged: Sequence[ReplayedRun]
    skipped: Sequence[ReplayedRun]


def _reason_to_skip(task: TaskRow, spec: Spec) -> str | None:
    if spec.effects or spec.unsafe:
        return "It has effects of its own, which a rerun would repeat."
    return None if task.records_order or task.recorded_in is not None else "It has no record yet."


async def replay_live_runs(harness: Harness) -> ReplayReport:
    """Rerun each live run of the harness's durable functions as far as its last recorded wait."""
    parts, turns = internals(harness), asyncio.Semaphore(_AT_ONCE)
    specs = {name: spec for name, spec in parts.store.specs.items() if spec.form == "durable"}
    checked, diverged, skipped = 0, list[ReplayedRun](), list[ReplayedRun]()

    async def check(task: TaskRow) -> None:
        nonlocal checked
        found, detail = skipped, _reason_to_skip(task, specs[task.name])
        try:
            async with turns:
                load = partial(load_trial, store=parts.store, id=task.id)
                if detail is None and (trial := await parts.read(load)):
                    found, detail = diverged, await run_trial(parts.committer, *trial, _PATIENCE)
        except InvalidValue as unfit:
            found, detail = diverged, str(unfit)
        except TimeoutError:
            detail = f"Its own code took more than {_PATIENCE} s."
        checked += found is diverged
        if detail is not None:
            found.append(ReplayedRun(id=TaskId(task.id), name=task.name, detail=detail))

    def next_tasks(sql: Sql) -> list[TaskRow]:
        return sql.records(TaskRow, _NEXT, names=dump(list(specs)), after=after)

    after = str(UUID(int=0))
    while tasks := await parts.read(next_tasks):
        await asyncio.gather(*map(check, tasks))
        after = tasks[-1].id
    by_id = attrgetter("id")
    return ReplayReport(
        checked=checked, diverged=sorted(diverged, key=by_id), skipped=sorted(skipped, key=by_id)
    )
