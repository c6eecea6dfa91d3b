"""The one statement that fetches what a batch lacks: rows of any number of families, with no lock.

It is one snapshot, so each family's version vouches for the rows that come with it.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import cache
from typing import Any, TypeAlias

from perdure.storage.ids import id_array
from perdure.storage.rows.records import (
    CACHED_BODY_BYTES,
    CACHED_INBOX,
    ConversationRow,
    KeyedRecord,
    RequestRow,
    SubmissionRow,
    TaskRow,
    select_list,
)
from perdure.storage.rows.work import Family

# The rows that a commit will read. A conversation comes with its inbox.
Reads: TypeAlias = Iterable[tuple[type[KeyedRecord], str]]

_KINDS: dict[str, Any] = {
    kind.table.name: kind for kind in (ConversationRow, TaskRow, RequestRow, SubmissionRow)
}
_AMONG = "r.id = ANY(CAST(CAST(:{} AS text) AS uuid[]))"


@cache
def _statement() -> str:
    branches = [
        f"SELECT json_build_array('{name}', {select_list(_KINDS[name])})"
        f" FROM $schema.{name} r WHERE {_AMONG.format(name)}"
        for name in ("conversations", "tasks", "requests")
    ]
    submission = f"json_build_array('submissions', {select_list(SubmissionRow)})"
    placed = submission.replace('r."content"', "''")  # its entry has that now
    return f"""
    SELECT json_agg(row)::text FROM (
        SELECT json_build_array('families', r.id, version) FROM $schema.families r
        WHERE {_AMONG.format("families")}
        UNION ALL {" UNION ALL ".join(branches)}
        UNION ALL SELECT inbox.* FROM (
            SELECT id, queued FROM $schema.conversations r
            WHERE {_AMONG.format("conversations")} AND (run_id IS NOT NULL OR queued > 0) OFFSET 0
        ) c, LATERAL (
            (
                SELECT {placed} FROM $schema.submissions r
                WHERE conversation_id = c.id AND status = 'placed' LIMIT {CACHED_INBOX + 1}
            ) UNION ALL
            SELECT {submission} FROM $schema.submissions r
            WHERE conversation_id = c.id AND status = 'queued' AND c.queued <= {CACHED_INBOX}
                AND octet_length(content) <= {CACHED_BODY_BYTES}
        ) inbox
    ) AS found (row)
    """


def statement_to_load(reads: Mapping[str, Reads]) -> tuple[str, dict[str, Any]]:
    """`reads` is by family. The statement gives one text, for `loaded_families`."""
    ids: dict[str, set[str]] = {"conversations": set(), "tasks": set(), "requests": set()}
    for rows in reads.values():
        for kind, id in rows:
            ids[kind.table.name].add(id)
    parameters = {name: id_array(each) for name, each in ids.items()}
    return _statement(), parameters | {"families": id_array(reads)}


def loaded_families(text: str | None) -> list[Family]:
    families: dict[str, Family] = {}
    records: list[KeyedRecord] = []
    inboxes: dict[str, dict[str, SubmissionRow]] = defaultdict(dict)
    for name, *columns in json.loads(text or "[]"):
        if name == "families":
            families[columns[0]] = Family(*columns)
        else:
            records.append(_KINDS[name](*columns))
    for record in records:
        if isinstance(record, SubmissionRow):
            inboxes[record.conversation_id][record.id] = record
        elif record.family_id in families:
            families[record.family_id].rows[record.id] = record
            if isinstance(record, TaskRow) and record.run_at is not None:
                record.run_at = datetime.fromisoformat(str(record.run_at))
    for record in records:
        if isinstance(record, ConversationRow):
            inbox = inboxes[record.id]
            queued = sum(each.status == "queued" for each in inbox.values())
            if queued == record.queued and len(inbox) <= CACHED_INBOX:
                record.inbox = inbox
                families[record.family_id].rows.update(inbox)
    return list(families.values())
