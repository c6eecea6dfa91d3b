"""Running a task's undo, which is a function like any other and has its target's values."""

import inspect
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from perdure._runtime.threads import call_in_thread
from perdure.storage.codec.json_text import Json
from perdure.storage.internals import internals
from perdure.storage.rows.sql import Sql
from perdure.tasks.definition import Spec
from perdure.tasks.queue.starting import input_as_of_today

_RESULT = "SELECT outcome FROM $schema.tasks WHERE id = :id AND outcome_status = 'completed'"


def undo_function(spec: Spec, undo: Callable[..., Any]) -> Callable[..., Awaitable[None]]:
    async def run(ctx: Any, target: Json) -> None:
        attempt, id = internals(ctx), target["undoes"]
        settings = attempt.committer.store.settings

        def read(sql: Sql) -> tuple[str, str | None]:
            return input_as_of_today(sql, id, spec, settings), sql.value(_RESULT, id=id)

        input_text, result_text = await attempt.read(read)
        input, _ = spec.input.pin(input_text, f"the input of {spec.name}", settings)
        result = result_text and spec.result.pin(result_text, "its result", settings)[0]
        call = partial(undo, ctx, input, result)
        await (call() if inspect.iscoroutinefunction(undo) else call_in_thread(call))

    return run
