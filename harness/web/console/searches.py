"""The filters in a page's address, which the list of tasks and the actions on many share."""

import shlex
from collections.abc import Mapping
from typing import cast

from attrs import evolve

from perdure._client.harness import Harness
from perdure.operations.holdups import blocked_with_owners
from perdure.operations.task_filters import complete_filter, parse_labels
from perdure.storage.errors import InvalidValue
from perdure.storage.internals import internals
from perdure.tasks.search import STATUS_FILTERS, StatusFilter, TaskFilter
from perdure.web.console.visits import Visit

_NAMES = (
    *("q", "status", "reason", "name", "conversation"),
    *("label", "request", "since", "until", "children"),
)
# Each choice, with its words.
STATUSES: Mapping[str, str] = {
    **{status: status for status in STATUS_FILTERS},
    "terminal": "ended",
    "failed": "failed or faulted",
    "blocked": "blocked",
    "undo_failed": "its undo failed",
}


def filters_of(visit: Visit) -> dict[str, str]:
    return {name: visit.query(name) for name in _NAMES} | {"status": visit.query("status").lower()}


def parse_label_field(text: str) -> dict[str, str]:
    words = shlex.shlex(text, posix=True)
    words.whitespace_split, words.commenters, words.quotes = True, "", '"'
    try:
        return parse_labels(list(words))
    except ValueError:
        raise InvalidValue(
            "The labels have a stray quote or backslash.", advice='Write a=1 b="two words".'
        ) from None


def label_filter(name: str, value: str) -> str:
    """One label, as the filter takes it."""
    text = f"{name}={value}"
    if not any(mark in text for mark in ' "\\'):
        return text
    return '"{}"'.format(text.replace("\\", "\\\\").replace('"', '\\"'))


async def resolve(harness: Harness, filters: Mapping[str, str]) -> TaskFilter:
    given = {name: text or None for name, text in filters.items()}
    status = given["status"]
    wanted = TaskFilter(
        status=None
        if status in ("failed", "blocked", "undo_failed")
        else cast(StatusFilter | None, status),
        broken=status == "failed",
        undo_failed=status == "undo_failed",
        name=given["name"],
        search=given["q"],
        labels=parse_label_field(filters["label"]),
        request_id=given["request"],
        top_level=not (given["children"] or given["q"] or given["name"]),
    )
    if status == "blocked" or given["reason"]:
        read = internals(harness).read
        wanted = evolve(
            wanted, among=await read(lambda sql: blocked_with_owners(sql, given["reason"]))
        )
    return await complete_filter(
        harness, wanted, given["conversation"], given["since"], given["until"]
    )
