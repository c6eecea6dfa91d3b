"""What must hold of the stored rows after any commit, and a check of all of it."""

from collections.abc import Iterator

from attrs import frozen

from perdure.docs_store.delta import patch
from perdure.docs_store.revisions import checksum
from perdure.storage.codec.json_text import Json, dump, load
from perdure.storage.postgres.pool import without_deadline
from perdure.storage.postgres.sessions import PLANNER_SETTINGS, set_statements
from perdure.storage.rows.sql import BEGIN_SNAPSHOT, Sql
from perdure.tasks.queue.workers import ALIVE, BEAT_SECONDS
from perdure.tasks.rules.identities import UNWINDING

_SHOWN_PER_INVARIANT = 100

# These statements are meant to read whole tables.
_BEGIN = f"{BEGIN_SNAPSHOT}; " + set_statements(
    {
        **dict.fromkeys(PLANNER_SETTINGS, "DEFAULT"),
        "jit": "off",
        "statement_timeout": "0",
        "idle_in_transaction_session_timeout": "0",
    },
    local=True,
)

_OWNED = "FROM $schema.tasks t JOIN $schema.tasks owner ON owner.id = t.owner_id"

_CLEANS_UP = """(
    owner.outcome_status IS NULL
    AND coalesce(owner.cleanup, '') <> 'forced'
    AND (owner.unwinding OR coalesce(owner.cleanup = 'running', false))
)"""
# Each query gives the ids of the rows that break the invariant.
_INVARIANTS = {
    "terminal_owner": (
        "The task has ended, and a child of it is live.",
        f"""SELECT DISTINCT owner.id {_OWNED}
        WHERE owner.status = 'terminal' AND t.status <> 'terminal'""",
    ),
    "escaped_child": (
        "The task is not marked, though its owner is being aborted.",
        f"""SELECT t.id {_OWNED} WHERE t.status <> 'terminal' AND NOT t.marked
        AND t.undoes IS NULL
        AND (owner.outcome_status <> 'completed' OR (owner.marked AND NOT {_CLEANS_UP}))""",
    ),
    "early_handler": (
        "The task's abort handler has started, and a child of it is live.",
        f"""SELECT DISTINCT owner.id {_OWNED} WHERE owner.unwinding AND t.status <> 'terminal'
        AND t.undoes IS NULL AND NOT starts_with(coalesce(t.identity, ''), '{UNWINDING}')""",
    ),
    "stranded_waiter": (
        "The task waits for more tasks to end than are live.",
        """SELECT t.id FROM $schema.tasks t LEFT JOIN (
            SELECT waiter_id, step, count(*) AS members FROM (
                SELECT owner_id AS waiter_id, awaited_in AS step FROM $schema.tasks
                WHERE status <> 'terminal'
                UNION ALL
                SELECT w.waiter_id, w.step FROM $schema.waits w
                JOIN $schema.tasks member ON member.id = w.member_id
                WHERE w.due OR member.status <> 'terminal'
            ) awaited GROUP BY 1, 2
        ) live ON live.waiter_id = t.id AND live.step = t.step
        WHERE t.status = 'waiting' AND NOT (t.marked OR t.parked) AND t.run_at IS NULL
            AND t.undoes IS NULL
            AND (t.awaiting = 0 OR t.awaiting > coalesce(live.members, 0))""",
    ),
    "stranded_parked": (
        "The task is parked, and waits for more calls than are live, or for nothing at all.",
        """SELECT t.id FROM $schema.tasks t
        WHERE parked AND NOT marked AND outcome_status IS NULL AND run_at IS NULL AND (
            awaiting > holds OR (status = 'waiting' AND awaiting = 0
                AND id NOT IN (SELECT waiter_id FROM $schema.waits))
        )""",
    ),
    "stranded_task": (
        "The task is live, and nothing will move it on.",
        """SELECT id FROM $schema.tasks WHERE CASE
            WHEN status = 'terminal' THEN false
            WHEN status = 'running' THEN worker_id IS NULL
            WHEN status = 'completing' THEN holds = 0
            WHEN is_step THEN marked AND holds = 0
            WHEN parked AND (NOT marked OR cleanup = 'running' OR unwinding) THEN false
            WHEN marked THEN holds = 0 AND run_at IS NULL
            ELSE status = 'pending' AND run_at IS NULL
        END""",
    ),
    "stranded_undo": (
        "The task's undo has begun, and is neither live nor accounted for.",
        """SELECT t.id FROM $schema.tasks t
        LEFT JOIN $schema.tasks undo ON undo.undoes = t.id AND undo.status <> 'terminal'
        WHERE t.undo IN ('running', 'late') AND undo.id IS NULL""",
    ),
    "forgotten_undo": (
        "The task has ended badly with no owner to act for it, and has work left to undo.",
        """SELECT t.id FROM $schema.tasks t JOIN $schema.conversations c ON c.id = t.conversation_id
        WHERE t.status = 'terminal' AND t.outcome_status <> 'completed' AND t.owner_id IS NULL
            AND c.owner_id IS NULL AND (t.undos IS NOT NULL OR t.undo IN ('armed', 'unsure'))""",
    ),
    "outcome": (
        "The task's outcome does not agree with its status.",
        """SELECT id FROM $schema.tasks WHERE CASE WHEN status IN ('completing', 'terminal')
            THEN outcome_status IS NULL OR outcome IS NULL OR run_at IS NOT NULL
                OR worker_id IS NOT NULL
            ELSE outcome_status IS NOT NULL
        END""",
    ),
    "subtree_count": (
        "The count of active work under this task or conversation is wrong.",
        """SELECT holder.id FROM (
            SELECT id, holds, active = (status <> 'terminal' OR holds > 0) AS agrees
            FROM $schema.tasks
            UNION ALL SELECT id, holds, true FROM $schema.conversations
        ) holder LEFT JOIN (
            SELECT id, count(*) AS members FROM (
                SELECT coalesce(owner_id, conversation_id) AS id FROM $schema.tasks
                WHERE active AND NOT background
                UNION ALL SELECT owner_id FROM $schema.conversations WHERE holds > 0
            ) held GROUP BY 1
        ) actual USING (id) WHERE holds <> coalesce(members, 0) OR NOT agrees""",
    ),
    "missing_owner": (
        "The task's conversation or owner is not in its family.",
        """SELECT t.id FROM $schema.tasks t
        LEFT JOIN $schema.families f ON f.id = t.family_id
        LEFT JOIN $schema.conversations c ON c.id = t.conversation_id AND c.family_id = f.id
        LEFT JOIN $schema.tasks owner ON owner.id = t.owner_id AND owner.conversation_id = c.id
        WHERE c.id IS NULL OR (t.owner_id IS NOT NULL AND owner.id IS NULL)""",
    ),
    "two_runs": (
        "The conversation has more than one run.",
        """SELECT run.conversation_id FROM $schema.tasks run WHERE run.status <> 'terminal'
            AND run.id IN (
                SELECT run_id FROM $schema.submissions
                UNION SELECT run_id FROM $schema.conversations
            )
        GROUP BY 1 HAVING count(*) > 1""",
    ),
    "input_without_run": (
        "The submission is placed, and its conversation's run is not answering it.",
        """SELECT s.id FROM $schema.submissions s
        LEFT JOIN $schema.conversations c ON c.id = s.conversation_id AND c.run_id = s.run_id
        LEFT JOIN $schema.tasks run ON run.id = c.run_id AND run.status <> 'terminal'
        WHERE s.status = 'placed' AND run.id IS NULL""",
    ),
    "stranded_inbox": (
        "The conversation's inbox is miscounted, or has no live run to serve it.",
        """SELECT c.id FROM $schema.conversations c LEFT JOIN (
            SELECT conversation_id AS id, count(*) AS actual FROM $schema.submissions
            WHERE status = 'queued' GROUP BY 1
        ) inbox USING (id)
        LEFT JOIN $schema.tasks run ON run.id = c.run_id AND run.status <> 'terminal'
        WHERE c.queued <> coalesce(actual, 0)
            OR (run.id IS NULL AND (c.queued > 0 OR c.run_id IS NOT NULL))""",
    ),
    "repeated_request": (
        "The conversation has two submissions with one request id.",
        """SELECT DISTINCT conversation_id FROM $schema.submissions WHERE request_id IS NOT NULL
        GROUP BY conversation_id, request_id HAVING count(*) > 1""",
    ),
    "lost_entry": (
        "An entry that the submission names is not stored.",
        """SELECT s.id FROM $schema.submissions s
        LEFT JOIN $schema.entries placed ON placed.id = s.entry_id
        LEFT JOIN $schema.entries answer ON answer.id = s.answer_id
        WHERE (s.entry_id IS NOT NULL AND placed.id IS NULL)
            OR (s.status = 'done' AND s.mode <> 'write' AND answer.id IS NULL)""",
    ),
    "entry_order": (
        "The entry lies past its conversation's counter.",
        """SELECT e.id FROM $schema.entries e
        LEFT JOIN $schema.conversations c ON c.id = e.conversation_id
        WHERE c.id IS NULL OR e.seq > c.last_seq""",
    ),
    "stranded_firing": (
        "A firing of this schedule will never start, has lost its task's id, or has no schedule.",
        """SELECT DISTINCT f.schedule FROM $schema.firings f
        LEFT JOIN $schema.schedules s ON s.name = f.schedule
        WHERE s.name IS NULL OR (f.status = 'queued' AND NOT s.has_queue)
            OR (f.status = 'started') <> (f.task_id IS NOT NULL)""",
    ),
    "disputed_limit": (
        "Live workers define this limit differently, and each goes by its own.",
        f"""SELECT definition ->> 'name' FROM $schema.workers w
        JOIN $schema.worker_tasks k ON k.worker_id = w.id,
            jsonb_array_elements(k.limits::jsonb) definition
        WHERE {ALIVE} GROUP BY 1 HAVING count(DISTINCT definition) > 1""",
    ),
    "unretired_document": (
        "The document's task has ended, and the document is not retired.",
        """SELECT d.id FROM $schema.documents d JOIN $schema.tasks t ON t.id = d.scope_id
        WHERE t.status = 'terminal' AND NOT d.retired""",
    ),
    "missing_revision": (
        "The document's revisions do not lead up to its current one.",
        """SELECT d.id FROM $schema.documents d LEFT JOIN (
            SELECT document_id AS id, min(number) AS first, max(number) AS last, count(*) AS kept
            FROM $schema.revisions GROUP BY 1
        ) r USING (id)
        WHERE r.last IS DISTINCT FROM d.number OR r.kept <> r.last - r.first + 1
            OR r.first > CASE WHEN d.history = 'rewindable' THEN coalesce(d.kept_from, 1)
                ELSE d.base END""",
    ),
}

_UNHELD = f"""
SELECT t.id::text, t.epoch, w.beat_at FROM $schema.workers w
JOIN $schema.tasks t ON worker_id = w.id WHERE {ALIVE} AND strpos(w.runs, right(t.id::text, 8)) = 0
"""
_BEATS_TO_WAIT = 3

_REVISIONS = """
SELECT document_id::text, number, base, body, checksum FROM $schema.revisions r
WHERE (document_id, number) > (CAST(:id AS uuid), :number) ORDER BY r.document_id, number LIMIT 500
"""
_BEFORE_ALL = "00000000-0000-0000-0000-000000000000"


@frozen
class Violation:
    invariant: str
    id: str
    message: str


def find_violations(sql: Sql) -> list[Violation]:
    """`sql` must be in autocommit mode. Workers may go on meanwhile."""
    violations = _unheld_tasks(sql)
    with without_deadline(sql):
        sql.run(_BEGIN)
        violations += [
            Violation(name, str(id), message)
            for name, (message, query) in _INVARIANTS.items()
            for (id,) in sql.rows(f"{query} LIMIT {_SHOWN_PER_INVARIANT}")
        ]
        violations += _broken_histories(sql)
        sql.run("COMMIT")
    return violations


def _unheld_tasks(sql: Sql) -> list[Violation]:
    """A worker lists its tasks only at each beat, so a task must be missing from two lists."""
    first = {(id, epoch): beat_at for id, epoch, beat_at in sql.rows(_UNHELD)}
    for _ in range(_BEATS_TO_WAIT if first else 0):
        sql.run("SELECT pg_sleep(:seconds)", seconds=BEAT_SECONDS)
    message = "The task's row says that a live worker runs it, and that worker does not."
    return [
        Violation("unheld_task", id, message)
        for id, epoch, beat_at in (sql.rows(_UNHELD) if first else ())
        if (beat_at - first.get((id, epoch), beat_at)).total_seconds() > 1.5 * BEAT_SECONDS
    ][:_SHOWN_PER_INVARIANT]


def _broken_histories(sql: Sql) -> Iterator[Violation]:
    id, number, broken = _BEFORE_ALL, 0, None
    data: Json = None
    while rows := sql.rows(_REVISIONS, id=id, number=number):
        for id, number, base, body, expected in rows:
            if id == broken:
                continue
            try:
                if body is not None:
                    data = load(body) if base == number else patch(data, load(body))
                rebuilt = checksum(None if body is None else dump(data)) == expected
            except Exception:  # a damaged delta can fail in any way
                rebuilt = False
            if not rebuilt:
                broken = id
                message = f"The document's history does not rebuild its revision {number}."
                yield Violation("broken_history", id, message)
