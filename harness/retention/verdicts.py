"""Whether a family may be removed, and if not, what keeps it."""

from collections.abc import Collection, Mapping
from datetime import datetime

from attrs import Factory, define

from perdure.storage.ids import id_array, parse_id
from perdure.storage.rows.sql import IDS, Sql

_ID_PATTERN = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<![0-9a-f])[0-9a-f]{32}(?![0-9a-f])"
# All that a rerun is given again.
_MENTIONS = """
SELECT t.id::text, held.ids FROM $schema.tasks t, LATERAL (
    SELECT ARRAY(SELECT DISTINCT found[1] FROM regexp_matches(text, :pattern, 'gi') found) AS ids
    FROM (
        SELECT concat_ws(' ', t.input, t.args, t.wake)
        UNION ALL SELECT value FROM $schema.memos WHERE t.has_memos AND task_id = t.id
        UNION ALL SELECT data FROM $schema.records WHERE task_id = t.id AND is_value
        UNION ALL SELECT value FROM $schema.signals WHERE task_id = t.id
        UNION ALL SELECT outcome FROM $schema.tasks WHERE maker_id = t.id
    ) known (text) OFFSET 0
) held WHERE status <> 'terminal'
"""
_HOMES = " UNION ALL ".join(
    f"SELECT id::text, family_id::text FROM $schema.{table} WHERE id = ANY({IDS})"
    for table in ("tasks", "conversations", "submissions", "entries", "revisions")
)

_CONVERSATIONS = f"""
SELECT family_id::text, id::text, parent_id IS NOT NULL,
    (SELECT t.id::text FROM $schema.tasks t
        WHERE conversation_id = c.id AND owner_id IS NULL AND active LIMIT 1),
    greatest(
        created_at,
        (SELECT max(at) FROM $schema.entries WHERE conversation_id = c.id),
        (SELECT max((SELECT max(at) FROM $schema.revisions WHERE document_id = d.id))
            FROM $schema.documents d WHERE scope_id = c.id),
        tasks.ended_at
    ),
    ARRAY(SELECT id::text FROM $schema.conversations WHERE parent_id = c.id),
    tasks.count,
    (SELECT count(*) FROM $schema.entries WHERE conversation_id = c.id)
FROM (
    SELECT * FROM $schema.conversations WHERE id = ANY({IDS})
    UNION ALL
    SELECT * FROM $schema.conversations WHERE family_id = ANY({IDS}) AND id <> family_id
) c, LATERAL (
    SELECT count(*), max(ended_at) AS ended_at FROM $schema.tasks WHERE conversation_id = c.id
) tasks
"""

# An owner may go on from what its child did, and a run that is still kept may yet be forked.
_NEEDED = f"""
WITH RECURSIVE needing (family_id, task_id) AS (
    SELECT family_id, task_id FROM $schema.needs WHERE family_id = ANY({IDS})
    UNION
    SELECT needing.family_id, (
        SELECT coalesce(owner_id, (
            SELECT owner_id FROM $schema.conversations WHERE id = t.conversation_id
        )) FROM $schema.tasks t WHERE id = needing.task_id
    ) FROM needing WHERE task_id IS NOT NULL
)
SELECT DISTINCT ON (family_id) family_id::text, task_id::text FROM needing WHERE (
    SELECT ended_at IS NULL OR ended_at > :cutoff FROM $schema.tasks WHERE id = needing.task_id
)
"""
_FAILED_UNDOS = f"""
SELECT family_id::text, id::text FROM $schema.tasks WHERE undo = 'failed' AND family_id = ANY({IDS})
"""


@define
class Verdict:
    """What there is to know of one family, under its lock."""

    id: str
    conversation_ids: list[str] = Factory(list)
    is_fork: bool = False
    tasks: int = 0
    entries: int = 0
    live_task_id: str | None = None
    is_recent: bool = False
    fork_ids: list[str] = Factory(list)
    needed_by: str | None = None
    failed_undo_id: str | None = None

    @property
    def has_ended(self) -> bool:
        return self.live_task_id is None and not self.is_recent

    def what_keeps(self, removed: Collection[str] = ()) -> str | None:
        """`removed` are conversations that go before it."""
        if self.live_task_id is not None:
            return f"task {self.live_task_id} of it is live. Wait for that, or call abort()"
        if fork_id := next((id for id in self.fork_ids if id not in removed), None):
            return f"its fork {fork_id} shares its history. Delete that first"
        if self.failed_undo_id is not None:
            return f"the undo of its task {self.failed_undo_id} has failed. Retry that first"
        if self.needed_by is not None:
            return f"the live task {self.needed_by} needs it. Wait for that, or abort it"
        return None


def read_mentions(sql: Sql) -> dict[str, str]:
    """The families whose ids live tasks hold, each with one such task. Needs a transaction."""
    holders = {}
    for rows in sql.pages(_MENTIONS, 100, pattern=_ID_PATTERN):
        held = {parse_id(id, "record"): task_id for task_id, ids in rows for id in ids}
        if held:
            for id, family_id in sql.rows(_HOMES, ids=id_array(held)):
                holders[family_id] = held[id]
    return holders


def judge(
    sql: Sql, family_ids: list[str], cutoff: datetime, mentions: Mapping[str, str]
) -> list[Verdict]:
    verdicts = {id: Verdict(id, needed_by=mentions.get(id)) for id in family_ids}
    ids = id_array(family_ids)
    for rows in sql.pages(_CONVERSATIONS, 100, ids=ids):
        for family_id, id, is_fork, live_task_id, last_change, fork_ids, tasks, entries in rows:
            verdict = verdicts[family_id]
            verdict.conversation_ids.append(id)
            verdict.is_fork = verdict.is_fork or is_fork
            verdict.tasks += tasks
            verdict.entries += entries
            verdict.live_task_id = verdict.live_task_id or live_task_id
            verdict.is_recent = verdict.is_recent or last_change > cutoff
            verdict.fork_ids += fork_ids
    for family_id, task_id in sql.rows(_NEEDED, ids=ids, cutoff=cutoff):
        verdicts[family_id].needed_by = task_id
    for family_id, task_id in sql.rows(_FAILED_UNDOS, ids=ids):
        verdicts[family_id].failed_undo_id = task_id
    return list(verdicts.values())
