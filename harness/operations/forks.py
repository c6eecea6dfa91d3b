"""What a fork of a run would do, and its input when that is given as JSON."""

from collections.abc import Sequence
from typing import Any

from attrs import frozen

from perdure._client.handles import TaskHandle
from perdure._client.harness import Harness
from perdure.storage.codec.json_text import Json
from perdure.storage.errors import Refused, Wording, message_of
from perdure.storage.internals import internals
from perdure.storage.rows.sql import Sql
from perdure.tasks.forks.cuts import Cut, find_cut, refuse_repeated_effects
from perdure.tasks.forks.reports import Call, list_calls
from perdure.tasks.forks.trees import load_tree


@frozen
class ForkPreview:
    calls: Sequence[Call]
    refusal: str | None  # why it would be refused, unless it is allowed to repeat effects


async def read_cut(harness: Harness, task_id: str, before: str | None) -> Cut:
    """None cuts before the first call."""

    def read(sql: Sql) -> Cut:
        root = load_tree(sql, task_id)
        first = next((call.identity for call in root.calls), "")
        return find_cut(sql, root, first if before is None else before)

    return await internals(harness).read(read)


def preview_of(cut: Cut, wording: Wording) -> ForkPreview:
    calls = list_calls(cut.root, cut.reused)
    try:
        refuse_repeated_effects(cut)
    except Refused as refusal:
        return ForkPreview(calls, message_of(refusal, wording))
    return ForkPreview(calls, None)


def typed_input(source: TaskHandle[Any], data: Json) -> object:
    """What `source.fork` takes for it, which is the task's own type where its code is at hand."""
    spec = internals(source).spec
    return data if spec is None else spec.input.from_json(data, f"the input of {spec.name}")
