"""Deleting every row of some families, inside the transaction that has locked them."""

from perdure.retention.verdicts import Verdict
from perdure.storage.ids import id_array
from perdure.storage.rows.sql import IDS, Sql

_ROWS_AT_ONCE = 2000

_CONVERSATIONS = f"SELECT unnest({IDS}) AS id"
_TASKS = f"SELECT id FROM $schema.tasks WHERE conversation_id = ANY({IDS})"
_SCOPES = f"{_CONVERSATIONS} UNION ALL SELECT id FROM ({_TASKS} AND has_documents) t"
_DOCUMENTS = f"""
SELECT d.id FROM ({_SCOPES}) s,
    LATERAL (SELECT id FROM $schema.documents WHERE scope_id = s.id OFFSET 0) d
"""
# A request's id is derived from its conversation's, and so begins with the same 12 digits.
_BESIDE = "CAST(left(p.id::text, 13) || '{}' AS uuid)"
_REQUESTS = (
    f"id BETWEEN {_BESIDE.format('0' * 20)} AND {_BESIDE.format('f' * 20)}"
    " AND family_id = (SELECT family_id FROM $schema.conversations WHERE id = p.id)"
)

# Each table, the rows `p` that its own hang from, and how. A row goes before what it hangs from.
_PLAN = [
    ("task_events", f"{_TASKS} AND events > 0", "task_id = p.id"),
    ("records", f"{_TASKS} AND recorded_in IS NOT NULL", "task_id = p.id"),
    ("memos", _TASKS, "task_id = p.id"),
    ("signals", _TASKS, "task_id = p.id"),
    ("labels", _CONVERSATIONS, "family_id = p.id"),
    ("usages", _CONVERSATIONS, "family_id = p.id"),
    ("needs", _CONVERSATIONS, "family_id = p.id"),
    ("needs", _TASKS, "task_id = p.id"),
    ("revisions", _DOCUMENTS, "document_id = p.id"),
    ("documents", _SCOPES, "scope_id = p.id"),
    ("entries", _CONVERSATIONS, "conversation_id = p.id"),
    ("events", _CONVERSATIONS, "conversation_id = p.id"),
    ("submissions", _CONVERSATIONS, "conversation_id::text = p.id::text"),
    ("requests", _CONVERSATIONS, _REQUESTS),
    ("tasks", _CONVERSATIONS, "conversation_id = p.id"),
    ("conversations", _CONVERSATIONS, "id = p.id"),
    ("families", _CONVERSATIONS, "id = p.id"),
]
_FIND = """
SELECT found.* FROM ({parents}) p,
    LATERAL (SELECT ctid::text FROM $schema.{table} WHERE {link} OFFSET 0) found
"""
# Other families' commits change these rows, so their places are not to be relied on.
_DROP_WAITS = f"DELETE FROM $schema.waits WHERE family_id = ANY({IDS}) AND step >= 0"
_DELETE = "DELETE FROM $schema.{table} WHERE ctid = ANY(CAST(:places AS tid[]))"


def remove(sql: Sql, families: list[Verdict]) -> None:
    """A family goes whole or not at all, so a large one takes many short statements."""
    ids = id_array(id for family in families for id in family.conversation_ids)
    sql.run(_DROP_WAITS, ids=ids)
    for table, parents, link in _PLAN:
        find = _FIND.format(parents=parents, table=table, link=link)
        for rows in sql.pages(find, _ROWS_AT_ONCE, ids=ids):
            sql.run(_DELETE.format(table=table), places=[place for (place,) in rows])
