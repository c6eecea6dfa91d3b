"""A submission as users see it."""

from typing import Any

from attrs import frozen

from perdure.docs_store.entries import ENTRY_COLUMNS, Entry, to_entry
from perdure.storage.codec.json_text import Json
from perdure.storage.ids import TaskId, id_array
from perdure.storage.notes import shown
from perdure.storage.rows.records import SubmissionStatus
from perdure.storage.rows.sql import IDS, Sql

_DESCRIBE = f"""
SELECT s.id::text, s.conversation_id::text, request_id, status, entry_id::text, run_id::text,
    reason, detail, answer.*
FROM $schema.submissions s LEFT JOIN LATERAL (
    SELECT {ENTRY_COLUMNS} FROM $schema.entries WHERE id = s.answer_id OFFSET 0
) answer ON true
WHERE s.id = ANY({IDS})
"""


@frozen(kw_only=True)
class SubmissionInfo:
    id: str
    request_id: str | None
    status: SubmissionStatus
    entry_id: str | None
    answer: Entry | None
    reason: str | None
    detail: Json
    conversation_id: str | None = None
    run_id: TaskId[Any] | None = None  # the run that took it


def describe_submissions(sql: Sql, ids: list[str]) -> dict[str, SubmissionInfo]:
    infos = {}
    for row in sql.rows(_DESCRIBE, ids=id_array(ids)):
        id, conversation_id, request_id, status, entry_id, run_id, reason, detail, *answer = row
        infos[id] = SubmissionInfo(
            id=id,
            conversation_id=conversation_id,
            request_id=request_id,
            status=status,
            entry_id=entry_id,
            run_id=run_id and TaskId(run_id),
            answer=to_entry(answer) if answer[0] else None,
            reason=reason,
            detail=detail and shown(detail),
        )
    return infos


def read_settled(sql: Sql, ids: list[str]) -> dict[str, SubmissionInfo | None]:
    return {
        id: info if info.status in ("done", "unanswered") else None
        for id, info in describe_submissions(sql, ids).items()
    }
