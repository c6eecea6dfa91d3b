"""Retrying, undoing or aborting all the runs that match: a count, a confirmation, and progress.

The confirmation carries the ids that were counted, and the moment of the count. So it touches no
run that came later, and none that has ended anew since, however often it is sent.
"""

import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from attrs import evolve
from starlette.responses import Response

from perdure._client.handles import TaskHandle
from perdure.operations.failures import members_of, read_failures
from perdure.operations.holdups import read_holdups
from perdure.operations.moments import in_utc, read_clock
from perdure.operations.task_filters import act_on_each, matching_ids
from perdure.operations.task_summaries import summarize
from perdure.storage.errors import InvalidValue, NotFound, message_of
from perdure.storage.ids import parse_id
from perdure.storage.internals import internals
from perdure.tasks.search import LIVE_STATUSES, TaskFilter
from perdure.web.console.searches import STATUSES, filters_of, resolve
from perdure.web.console.visits import WORDING, Visit, action, view

MOST_AT_ONCE = 5_000
_SHOWN = 10
_BATCH = 100
_SECONDS_PER_REQUEST = 2

# What each verb does to one task, with the ticks of its form.
ACTIONS: Mapping[str, Callable[[TaskHandle[Any], Mapping[str, str]], Awaitable[object]]] = {
    "retry": lambda task, form: task.retry(
        on_stale="reuse" if form.get("reuse_stale") else "rerun",
        repeat_effects=bool(form.get("repeat_effects")),
        discard_cleanup=bool(form.get("discard_cleanup")),
    ),
    "undo": lambda task, form: task.undo(),
    "abort": lambda task, form: task.abort(
        orphan=bool(form.get("orphan")), force=bool(form.get("force"))
    ),
}
_TICKS = ("reuse_stale", "repeat_effects", "discard_cleanup", "orphan", "force")
_STATUSES_FOR = {
    "retry": ("", "terminal", "failed", "faulted", "blocked", "undo_failed"),
    "undo": ("", "terminal", "completed"),
    "abort": ("", "live", "blocked", *LIVE_STATUSES),
}


def verbs_for(filters: Mapping[str, str]) -> list[str]:
    """None without a filter, so that no slip of the hand reaches the whole store."""
    if not any(text for name, text in filters.items() if name != "children"):
        return []
    return [verb for verb in ACTIONS if filters["status"] in _STATUSES_FOR[verb]]


async def _targets(visit: Visit) -> tuple[str, TaskFilter]:
    """The verb, and the filter narrowed to the runs that it applies to."""
    verb, filters = visit.path("verb"), filters_of(visit)
    if verb not in ACTIONS:
        raise NotFound("The console has no such action. It can retry, undo and abort.")
    if verb not in verbs_for(filters):
        raise InvalidValue(
            f"These filters choose no runs to {verb}. Set them on the list of tasks."
        )
    if verb == "retry" and filters["status"] == "blocked":
        filters["reason"] = filters["reason"] or "diverged"
    wanted = evolve(await resolve(visit.harness, filters), top_level=True)
    if verb == "abort":
        return verb, evolve(wanted, status=wanted.status or "live")
    if verb == "undo":
        return verb, evolve(wanted, outcome="completed")
    return verb, evolve(wanted, broken=not wanted.undo_failed and wanted.among is None)


async def show_count(visit: Visit) -> Response:
    (verb, wanted), read = await _targets(visit), internals(visit.harness).read
    now = in_utc(await read(read_clock))
    wanted = evolve(wanted, until=min(wanted.until or now, now))
    ids = await matching_ids(visit.harness, wanted, MOST_AT_ONCE + 1)
    has_more, ids = len(ids) > MOST_AT_ONCE, ids[:MOST_AT_ONCE]
    if group := visit.query("group"):
        ids = await read(lambda sql: members_of(sql, ids, group))
    filters = filters_of(visit)
    moments = {"since": wanted.since, "until": wanted.until}
    pinned = filters | {name: moment.isoformat() for name, moment in moments.items() if moment}
    return visit.page(
        "bulk",
        verb=verb,
        filters=filters,
        pinned=pinned,
        group=group,
        statuses=STATUSES,
        ids=ids,
        has_more=has_more,
        newest=await read(lambda sql: summarize(sql, ids[:_SHOWN])),
        holdups=await read(lambda sql: read_holdups(sql, ids[:_SHOWN])),
        failures=await read(lambda sql: read_failures(sql, ids[:_SHOWN])),
    )


def _tally(visit: Visit, name: str) -> int:
    text = visit.field(name)
    return int(text) if text.isdecimal() and len(text) < 10 else 0


async def act(visit: Visit) -> Response:
    """It acts for a while, and answers with a form for the rest."""
    verb, wanted = await _targets(visit)
    ids = [parse_id(id, "task") for id in visit.field("ids").split()]
    tally = {name: _tally(visit, name) for name in ("done", "refused", "skipped")}
    refusals = visit.field("refusals").splitlines()
    deadline = time.monotonic() + _SECONDS_PER_REQUEST
    while ids:
        batch, ids = ids[:_BATCH], ids[_BATCH:]
        among = batch if wanted.among is None else sorted(set(batch) & set(wanted.among))
        matching = await matching_ids(visit.harness, evolve(wanted, among=among))
        tally["skipped"] += len(batch) - len(matching)
        acting = act_on_each(visit.harness, matching, lambda task: ACTIONS[verb](task, visit.form))
        async for _, refusal in acting:
            tally["done" if refusal is None else "refused"] += 1
            if refusal is not None and len(refusals) < _SHOWN:
                refusals.append(" ".join(message_of(refusal, WORDING).split())[:600])
        if time.monotonic() > deadline:
            break
    return visit.page(
        "bulk_progress",
        verb=verb,
        filters=filters_of(visit),
        ids=ids,
        tally=tally,
        refusals=refusals,
        ticks=[name for name in _TICKS if visit.field(name)],
    )


ROUTES = [view("/all/{verb}", show_count), action("/all/{verb}", act, show_count)]
