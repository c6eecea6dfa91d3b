"""What a worker looks at when it polls: a few due tasks, and its chores."""

import json
import math
from collections import defaultdict

from attrs import Factory, define

from perdure.storage.ids import id_array
from perdure.storage.rows.receipts import ALL_WITNESSED, Receipt, as_witnesses
from perdure.storage.rows.records import (
    AT_ONCE,
    CALLED,
    RESUMED,
    SUSPECT_AFTER,
    ConversationRow,
    TaskRow,
    from_columns,
)
from perdure.storage.rows.sql import IDS, Sql
from perdure.storage.rows.work import Family
from perdure.tasks.queue.heads import KNOWN
from perdure.tasks.queue.starting import SMALL_INPUT
from perdure.tasks.queue.workers import capabilities, is_orphaned
from perdure.tasks.rules.suspicion import Crash, Suspicion, possible_causes
from perdure.tasks.rules.transitions import Abandoned
from perdure.tasks.rules.work import STARTING_COLUMNS
from perdure.tasks.schedules.firing import SECONDS_TO_FIRING

# One snapshot, so each family's version vouches for the rows that come with it.
_DUE_FAMILIES = f"""
SELECT row_to_json(due)::text, (SELECT version FROM $schema.families WHERE id = due.family_id), (
    SELECT row_to_json(c)::text FROM $schema.conversations c WHERE id = due.conversation_id
)
FROM (
    SELECT t.* FROM {KNOWN}, LATERAL (VALUES (0), (k.version)) AS l(lane),
    generate_series(0, {CALLED | RESUMED}) AS s(stage), LATERAL (
        SELECT * FROM $schema.tasks
        WHERE name = k.name AND lane = l.lane AND stage = s.stage AND rank = 0 AND line = ''
            AND run_at <= (SELECT $schema.now())
        ORDER BY run_at, ordinal LIMIT :few
    ) t ORDER BY run_at, ordinal LIMIT :few
) due
WHERE (SELECT state FROM $schema.workers WHERE id = CAST(:worker_id AS uuid)) = 'live'
    AND (SELECT at FROM $schema.pauses WHERE name = due.name) IS NULL
    AND octet_length(input) + octet_length(args) <= {SMALL_INPUT}
"""

_CHORES = f"""
WITH RECURSIVE busy (worker_id) AS (
    (SELECT worker_id FROM $schema.tasks WHERE worker_id IS NOT NULL ORDER BY worker_id LIMIT 1)
    UNION ALL
    SELECT (
        SELECT worker_id FROM $schema.tasks WHERE worker_id > busy.worker_id
        ORDER BY worker_id LIMIT 1
    ) FROM busy WHERE worker_id IS NOT NULL
)
SELECT CASE WHEN cleanup = 'forced' THEN 'forced' ELSE 'marked' END, id::text, family_id::text,
    epoch::text
FROM $schema.tasks WHERE worker_id = :worker_id AND marked
    AND (cleanup = 'forced' OR (cleanup IS NULL AND NOT unwinding))
UNION ALL
SELECT 'clock', NULL, NULL, extract(epoch FROM $schema.now())::text
UNION ALL
SELECT 'firing', NULL, NULL, ({SECONDS_TO_FIRING})::text
UNION ALL
SELECT 'older', id::text, NULL, NULL FROM $schema.workers WHERE state = 'live' AND revision = '0001'
UNION ALL
SELECT 'peers', k.name, NULL, count(*)::text FROM $schema.workers w, LATERAL (
    SELECT name FROM $schema.worker_tasks WHERE worker_id = w.id OFFSET 0
) k WHERE w.state = 'live' AND w.id <> :worker_id GROUP BY k.name
UNION ALL
SELECT 'lost', NULL, NULL, NULL WHERE NOT {ALL_WITNESSED}
UNION ALL
SELECT w.state, t.id::text, t.family_id::text, json_build_array(
    w.id, t.dozing, t.restarts, t.suspicion,
    (SELECT extract(epoch FROM beat_at) FROM $schema.workers WHERE id = w.id)
)::text FROM (
    SELECT worker_id AS id,
        coalesce((SELECT state FROM $schema.workers WHERE id = busy.worker_id), 'dead') AS state
    FROM busy OFFSET 0
) w, LATERAL (
    SELECT id, family_id, dozing, restarts, suspicion FROM $schema.tasks
    WHERE w.state <> 'live' AND worker_id = w.id OFFSET 0
) t
UNION ALL
SELECT DISTINCT 'waits', NULL, family_id::text, NULL FROM $schema.waits WHERE due
UNION ALL
SELECT 'unserved', id::text, family_id::text, NULL FROM $schema.tasks t
WHERE marked AND run_at IS NOT NULL AND (
    CAST(:worker_id AS uuid) = ANY(unfit_workers) OR NOT EXISTS (
        SELECT FROM {KNOWN} WHERE k.name = t.name
            AND (coalesce(t.version, k.version) = k.version OR (t.version < k.version AND migrates))
    )
)
"""


_ON_WORKER = "SELECT id::text, family_id::text, epoch FROM $schema.tasks WHERE worker_id = :id"


@define
class _Left:
    """A task of a worker that is gone."""

    id: str
    family_id: str
    crashed: bool
    dozing: bool
    restarts: int
    suspicion: str | None
    last_beat: float | None


@define
class Chores:
    now: float = 0
    firing_in: float = math.inf  # seconds until a schedule is due
    lacks_commits: bool = False  # that this process has made
    older_workers: list[str] = Factory(list)
    peers: dict[str, int] = Factory(dict)  # how many other workers have each name
    # This worker's own tasks, with their epochs and whether the abort is forced.
    marked: list[tuple[str, int, bool]] = Factory(list)
    # By family:
    abandoned: dict[str, list[Abandoned]] = Factory(lambda: defaultdict(list))
    due_waits: list[str] = Factory(list)
    orphans: dict[str, list[str]] = Factory(lambda: defaultdict(list))


def read_due_families(sql: Sql, worker_id: str, code: str, few: int) -> list[Family]:
    """The first few plain due tasks of this worker's own versions, as families to cache."""
    families: dict[str, Family] = {}
    rows = sql.rows(_DUE_FAMILIES, known=code, worker_id=worker_id, few=few)
    for task_text, version, conversation_text in rows:
        columns = json.loads(task_text)
        task = from_columns(TaskRow, columns | {"run_at": AT_ONCE})
        task.body = {column: columns[column] for column in STARTING_COLUMNS}
        conversation = from_columns(ConversationRow, json.loads(conversation_text))
        family = families.setdefault(task.family_id, Family(task.family_id, version))
        family.rows |= {task.id: task, conversation.id: conversation}
        family.due.append(task.id)
    return list(families.values())


def rows_on_worker(sql: Sql, worker_id: str) -> list[tuple[str, str, int]]:
    """The id, family and epoch of each task that the store says this worker runs."""
    return [(id, family_id, epoch) for id, family_id, epoch in sql.rows(_ON_WORKER, id=worker_id)]


def _note_abandoned(chores: Chores, worker_id: str, left: list[_Left]) -> None:
    at = left[0].last_beat or chores.now
    running = {
        each.id: (Suspicion.of(each.suspicion, each.restarts), each.restarts >= SUSPECT_AFTER)
        for each in left
        if not each.dozing
    }
    causes = possible_causes(running, at)
    for each in left:
        crash = Crash(at, len(causes), each.id in causes) if each.crashed else None
        chores.abandoned[each.family_id].append(Abandoned(each.id, worker_id, crash))


def find_chores(
    sql: Sql, worker_id: str, code: str, orphan_after: float, witnesses: list[Receipt]
) -> Chores:
    chores, unserved, left = Chores(), [], defaultdict[str, list[_Left]](list)
    rows = sql.rows(_CHORES, known=code, worker_id=worker_id, witnesses=as_witnesses(witnesses))
    for kind, task_id, family_id, extra in rows:
        if kind in ("marked", "forced"):
            chores.marked.append((task_id, int(extra), kind == "forced"))
        elif kind == "clock":
            chores.now = float(extra)
        elif kind == "firing":
            chores.firing_in = float(extra or math.inf)
        elif kind == "peers":
            chores.peers[task_id] = int(extra)
        elif kind == "older":
            chores.older_workers.append(task_id)
        elif kind in ("dead", "stopped"):
            worker, *facts = json.loads(extra)
            left[worker].append(_Left(task_id, family_id, kind == "dead", *facts))
        elif kind == "lost":
            chores.lacks_commits = True
        elif kind == "waits":
            chores.due_waits.append(family_id)
        else:
            unserved.append(task_id)
    for worker, its_tasks in left.items():
        _note_abandoned(chores, worker, its_tasks)
    if unserved:
        tasks = sql.records(TaskRow, f"id = ANY({IDS})", ids=id_array(unserved))
        known = capabilities(sql, {task.name for task in tasks}, seen_within=orphan_after)
        for task in tasks:
            if is_orphaned(task, known[task.name], orphan_after):
                chores.orphans[task.family_id].append(task.id)
    return chores
