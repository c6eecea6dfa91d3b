"""Pages of tasks as lists show them, newest first."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

from perdure._client.harness import Harness
from perdure.operations.pages import DEFAULT_LIMIT, Page, bad_cursor, check_limit
from perdure.operations.task_summaries import TaskSummary, summarize
from perdure.storage.ids import try_parse_id
from perdure.storage.internals import internals
from perdure.storage.rows.sql import Sql
from perdure.tasks.rules.origins import Origin
from perdure.tasks.search import MOST_EXAMINED, Cursor, TaskFilter, find_tasks

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


_FORKS = f"""
SELECT fork.id::text, fork.origin FROM $schema.conversations c, LATERAL (
    SELECT id, origin FROM $schema.tasks
    WHERE conversation_id = c.id AND ordinal = 0 ORDER BY created_at, ordinal LIMIT 1
) fork
WHERE c.parent_id = (SELECT conversation_id FROM $schema.tasks WHERE id = :id)
    AND fork.origin IS NOT NULL
ORDER BY c.id DESC LIMIT {MOST_EXAMINED}
"""


def _dump_cursor(cursor: Cursor) -> str:
    return f"{(cursor[0] - _EPOCH) // timedelta(microseconds=1)}.{cursor[1]}.{cursor[2]}"


def _load_cursor(after: str) -> Cursor:
    """It holds the whole position, so that it outlives the task that it was taken at."""
    with suppress(ValueError, OverflowError):
        microseconds, ordinal, id = after[:100].split(".")
        moment = _EPOCH + timedelta(microseconds=int(microseconds))
        if (parsed := try_parse_id(id)) and 0 <= int(ordinal) < 2**31:
            return moment, int(ordinal), parsed
    raise bad_cursor(after)


async def list_tasks(
    harness: Harness, wanted: TaskFilter, after: str | None = None, limit: int = DEFAULT_LIMIT
) -> Page[TaskSummary]:
    """A page may be short, or even empty, and still have a `next`: the search goes on there."""
    cursor = None if after is None else _load_cursor(after)

    def find(sql: Sql) -> Page[TaskSummary]:
        ids, next = find_tasks(sql, wanted, cursor, check_limit(limit), newest_first=True)
        return Page(summarize(sql, ids), next and _dump_cursor(next))

    return await internals(harness).read(find)


async def list_forks(harness: Harness, task_id: str) -> list[TaskSummary]:
    """The newest forks of a task."""

    def find(sql: Sql) -> list[TaskSummary]:
        rows = sql.rows(_FORKS, id=task_id)
        ids = [id for id, origin in rows if Origin.load(origin).source_id == task_id]
        return summarize(sql, ids[:DEFAULT_LIMIT])

    return await internals(harness).read(find)
