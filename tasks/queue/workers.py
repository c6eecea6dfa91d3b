"""Which workers are alive, what code they have, and why a task is blocked."""

import json
import os
import socket
from collections.abc import Iterable, Mapping

from attrs import asdict, frozen

from perdure.storage.codec.json_text import load
from perdure.storage.rows.records import TaskRow
from perdure.storage.rows.sql import Sql
from perdure.tasks.definition import Spec
from perdure.tasks.rules.labels import eval_lane
from perdure.tasks.rules.work import CHORES_HINT

BEAT_SECONDS = 0.5
LOCK_GRACE = 0.85  # seconds from its last beat, for a worker whose connection was cut to come back

# Worker `w` is alive within its lease, unless its lock is gone and it has missed a beat.
# Liveness uses the real clock: a test that skips a week must not kill its workers.
ALIVE = f"""(
    w.state = 'live' AND CASE
        WHEN w.beat_at < clock_timestamp() - make_interval(secs => w.lease) THEN false
        WHEN w.lock_key IS NULL THEN true
        WHEN w.beat_at > clock_timestamp() - make_interval(secs => {LOCK_GRACE}) THEN true
        ELSE EXISTS (
            SELECT FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1 AND granted
                AND (classid::bigint << 32 | objid::bigint) = w.lock_key
        )
    END
)"""

_REGISTER = """
WITH worker AS (
    INSERT INTO $schema.workers
        (id, host, pid, state, lease, lock_key, started_at, beat_at, revision)
    VALUES (
        :id, :host, :pid, 'live', :lease, :lock_key, clock_timestamp(), clock_timestamp(), :revision
    )
    ON CONFLICT DO NOTHING
), code AS (
    INSERT INTO $schema.worker_tasks (worker_id, name, version, migrates, expects, limits)
    SELECT CAST(:id AS uuid), name, version, migrates, expects, limits
    FROM json_to_recordset(CAST(:tasks AS json))
        AS x(name text, version int, migrates boolean, expects text, limits text)
    ON CONFLICT DO NOTHING
)
SELECT pg_notify(:channel, :hint)::text
"""

# A worker judges others only if its own last beat was on time: otherwise the silence may have
# been the database's. Those last heard before the server started get a grace period too.
_BEAT = f"""
WITH beat AS (
    UPDATE $schema.workers SET beat_at = clock_timestamp(), lock_key = :lock_key,
        stalled = :stalled, runs = :runs
    WHERE id = :id AND state = 'live' RETURNING 1
), judged AS (
    UPDATE $schema.workers SET state = 'dead' WHERE id = ANY(ARRAY(
        SELECT id FROM $schema.workers w
        WHERE :judging AND state = 'live' AND id <> :id AND NOT {ALIVE}
            AND (
                SELECT state = 'live' AND beat_at > clock_timestamp() - make_interval(secs => :gap)
                FROM $schema.workers WHERE id = :id
            )
            AND (
                beat_at > pg_postmaster_start_time()
                OR clock_timestamp() > pg_postmaster_start_time() + make_interval(secs => :grace)
            )
        FOR NO KEY UPDATE SKIP LOCKED
    )) RETURNING 1
)
SELECT EXISTS (SELECT FROM beat), EXISTS (SELECT FROM judged)
"""

_RETIRE = """
UPDATE $schema.workers SET state = :state, beat_at = clock_timestamp()
WHERE id = :id AND state = 'live' RETURNING pg_notify(:channel, :hint)::text
"""

_SWEEP = """
WITH gone AS (
    DELETE FROM $schema.workers WHERE id = ANY(ARRAY(
        SELECT id FROM $schema.workers
        WHERE state <> 'live' AND beat_at < clock_timestamp() - make_interval(secs => :age)
        LIMIT 1000 FOR UPDATE SKIP LOCKED
    )) RETURNING id
)
DELETE FROM $schema.worker_tasks WHERE worker_id = ANY(ARRAY(SELECT id FROM gone))
"""

_CAPABILITIES = f"""
SELECT k.name, w.id::text, k.version, k.migrates, w.alive, w.unseen_for
FROM (
    SELECT id, {ALIVE} AS alive, extract(epoch FROM $schema.now() - beat_at)::float AS unseen_for
    FROM $schema.workers w WHERE {{which}} OFFSET 0
) w, LATERAL (
    SELECT * FROM $schema.worker_tasks WHERE worker_id = w.id
        AND name = ANY(ARRAY(SELECT json_array_elements_text(CAST(:names AS json)))) OFFSET 0
) k
"""
_OF_LIVE_WORKERS = _CAPABILITIES.format(which="state = 'live'")
_OF_RECENT_WORKERS = _CAPABILITIES.format(
    which="state = 'live' OR extract(epoch FROM $schema.now() - beat_at) < :seconds"
)

_MONTH = 30 * 86_400


@frozen
class Capability:
    """One worker's code for one task name."""

    worker_id: str
    version: int
    migrates: bool
    alive: bool
    unseen_for: float

    def fits(self, task: TaskRow) -> bool:
        if self.worker_id in (task.unfit_workers or ()):
            return False
        if task.version is None or task.version == self.version:
            return True
        return task.version < self.version and self.migrates


@frozen
class Blockage:
    reason: str
    detail: str


def _version_of(spec: Spec) -> dict[str, object]:
    return {"name": spec.name, "version": spec.version, "migrates": spec.code.migration is not None}


def describe_versions(specs: Iterable[Spec]) -> str:
    """What each look at the queue needs to know of a worker's code."""
    return json.dumps(list(map(_version_of, specs)))


def describe_code(specs: Mapping[str, Spec]) -> str:
    return json.dumps(
        [
            _version_of(spec)
            | {"expects": None if spec.code.prepare_input else json.dumps(spec.input.shape())}
            | {"limits": json.dumps(list(map(asdict, spec.limits))) if spec.limits else None}
            for spec in specs.values()
        ]
    )


def register(
    sql: Sql, id: str, lease: float, lock_key: int | None, code: str, revision: str
) -> None:
    host, pid = socket.gethostname(), os.getpid()
    sql.run(
        _REGISTER,
        id=id,
        host=host,
        pid=pid,
        lease=lease,
        lock_key=lock_key,
        tasks=code,
        revision=revision,
        channel=sql.schema,
        hint=f"- {CHORES_HINT}",
    )


def beat(
    sql: Sql, id: str, lock_key: int | None, *, stalled: bool, runs: str, **judging: float
) -> tuple[bool, bool]:
    """Renew a worker's lease. Returns whether it still counts as alive, and found another dead."""
    ((alive, found_dead),) = sql.rows(
        _BEAT, id=id, lock_key=lock_key, stalled=stalled, runs=runs, **judging
    )
    return alive, found_dead


def retire(sql: Sql, id: str, *, clean: bool) -> None:
    """End a worker. Its tasks are taken over, and count as crashed unless the stop was clean."""
    state = "stopped" if clean else "dead"
    sql.run(_RETIRE, id=id, state=state, channel=sql.schema, hint=f"- {CHORES_HINT}")


def sweep_workers(sql: Sql, orphan_after: float) -> None:
    sql.run(_SWEEP, age=float(min(max(_MONTH, orphan_after), 1200 * _MONTH)))


def capabilities(
    sql: Sql, names: Iterable[str], *, seen_within: float | None = None
) -> dict[str, list[Capability]]:
    """What code the live workers have for these names, and those seen `seen_within` seconds."""
    found: dict[str, list[Capability]] = {name: [] for name in names}
    if found:
        statement = _OF_LIVE_WORKERS if seen_within is None else _OF_RECENT_WORKERS
        for name, *fields in sql.rows(
            statement, names=json.dumps(list(found)), seconds=seen_within
        ):
            found[name].append(Capability(*fields))
    return found


def blockage(task: TaskRow, known: list[Capability]) -> Blockage | None:
    """Why no live worker can run a task, if none can."""
    if task.outcome_status is not None or task.is_step or eval_lane(task.labels):
        return None
    live = [worker for worker in known if worker.alive]
    if any(worker.fits(task) for worker in live):
        return None
    if not live:
        return Blockage(
            "missing_task",
            f"No live worker has {task.name}. List it in Harness.open(tasks=…), and call resume().",
        )
    newest = max(worker.version for worker in live)
    if newest < (task.version or 0):
        return Blockage(
            "task_too_old",
            f"The task is at version {task.version}, and no live worker has more than {newest}.",
        )
    return Blockage(
        task.unfit_reason or "migration_failed",
        load(task.unfit_detail)
        if task.unfit_detail
        else f"Version {newest} has no migration from version {task.version}.",
    )


def is_orphaned(task: TaskRow, known: list[Capability], orphan_after: float) -> bool:
    """Whether to stop waiting for a worker that could run a marked task's abort handler."""
    return not any(
        worker.fits(task) and (worker.alive or worker.unseen_for < orphan_after) for worker in known
    )
