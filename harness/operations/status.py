"""The store at a glance: its workers, its backlog, and the tasks that nobody can run."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime

from attrs import field, frozen

from perdure._client.harness import Harness
from perdure.operations.holdups import LiveGroup, read_live_groups
from perdure.operations.moments import in_utc
from perdure.operations.task_summaries import TaskSummary, summarize
from perdure.storage.ids import id_array
from perdure.storage.internals import internals
from perdure.storage.rows.records import TaskRow
from perdure.storage.rows.sql import IDS, Sql
from perdure.tasks.info import find_blockages
from perdure.tasks.queue.backlog import Backlog, read_backlog
from perdure.tasks.queue.workers import ALIVE
from perdure.tasks.search import LIVE_STATUSES

_SHOWN_PER_GROUP = 5

# Those heard from in the last hour. The last to die has no other to pronounce it dead.
_WORKERS = f"""
SELECT id::text, host, pid, CASE WHEN state <> 'live' THEN state
        WHEN beat_at < clock_timestamp() - make_interval(secs => lease) THEN 'dead'
        WHEN NOT {ALIVE} THEN 'silent' WHEN stalled THEN 'stalled' ELSE 'live' END,
    started_at, beat_at, (SELECT count(*) FROM $schema.tasks WHERE worker_id = w.id),
    (SELECT coalesce(json_object_agg(name, version ORDER BY name), '{{}}')
        FROM $schema.worker_tasks WHERE worker_id = w.id)
FROM $schema.workers w WHERE {ALIVE} OR beat_at > clock_timestamp() - interval '1 hour'
ORDER BY state = 'live' DESC, beat_at > clock_timestamp() - interval '1 minute' DESC, id DESC
LIMIT 500
"""
_FAILED_UNDOS = "SELECT count(*) FROM $schema.tasks WHERE undo = 'failed'"


@frozen
class WorkerInfo:
    id: str
    host: str
    pid: int
    state: str  # live, stalled, stopped, dead, or silent until its lease runs out
    started_at: datetime = field(converter=in_utc)
    last_seen_at: datetime = field(converter=in_utc)
    running: int
    tasks: Mapping[str, int]  # the version of each that it has


@frozen
class BlockedTasks:
    name: str
    version: int
    reason: str
    detail: str
    count: int
    task_ids: Sequence[str]  # a few of them


@frozen(kw_only=True)
class StoreStatus:
    workers: Sequence[WorkerInfo]
    live: Mapping[str, int]  # how many tasks have each status
    backlog: Sequence[Backlog]
    oldest_pending: TaskSummary | None  # the task that has been due longest
    blocked: Sequence[BlockedTasks]
    failed_undos: int


def _blocked(sql: Sql, groups: list[tuple[int, list[str]]]) -> list[BlockedTasks]:
    firsts = sql.records(TaskRow, f"id = ANY({IDS})", ids=id_array(ids[0] for _, ids in groups))
    tasks, blockages = {task.id: task for task in firsts}, find_blockages(sql, firsts)
    counts: Counter[tuple[str, int, str, str]] = Counter()
    examples = defaultdict[tuple[str, int, str, str], list[str]](list)
    for count, ids in groups:
        if why := blockages.get(ids[0]):
            task = tasks[ids[0]]
            key = task.name, task.version or 0, why.reason, why.detail
            counts[key] += count
            examples[key] += ids
    return [
        BlockedTasks(*key, counts[key], examples[key][:_SHOWN_PER_GROUP]) for key in sorted(counts)
    ]


def status_of(sql: Sql, groups: list[LiveGroup]) -> StoreStatus:
    live = dict.fromkeys(LIVE_STATUSES, 0)
    for group in groups:
        live[group.status] += group.count
    backlog = read_backlog(sql)
    return StoreStatus(
        workers=[WorkerInfo(*row) for row in sql.rows(_WORKERS)],
        live=live,
        backlog=backlog,
        failed_undos=sql.value(_FAILED_UNDOS),
        oldest_pending=next(iter(summarize(sql, [b.oldest_id for b in backlog[:1]])), None),
        blocked=_blocked(sql, [(group.count, group.ids) for group in groups]),
    )


async def read_status(harness: Harness) -> StoreStatus:
    return await internals(harness).read(lambda sql: status_of(sql, read_live_groups(sql)))
