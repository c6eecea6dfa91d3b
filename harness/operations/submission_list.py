"""A conversation's submissions, with what was submitted."""

from datetime import UTC, datetime
from typing import get_args

from attrs import frozen

from perdure._client.harness import Harness
from perdure.operations.pages import DEFAULT_LIMIT, Page, bad_cursor, check_limit
from perdure.storage.checks import check_choice
from perdure.storage.codec.json_text import Json, load
from perdure.storage.errors import InvalidValue
from perdure.storage.internals import internals
from perdure.storage.rows.records import SubmissionRow, SubmissionStatus, select_list

_PAGE = f"""
SELECT created_at, {select_list(SubmissionRow)} FROM $schema.submissions r
WHERE {{where}} AND seq < :before ORDER BY seq DESC LIMIT :size
"""
# Each is spelled so that it goes by the index that is made for it.
_ANY_STATUS = "conversation_id::text = :id"
_WITH_STATUS = {
    "queued": "conversation_id = CAST(:id AS uuid) AND status = 'queued'",
    "placed": "conversation_id = CAST(:id AS uuid) AND status = 'placed'",
    "done": f"{_ANY_STATUS} AND status = 'done'",
    "unanswered": f"{_ANY_STATUS} AND status = 'unanswered'",
}


@frozen(kw_only=True)
class SubmissionSummary:
    id: str
    conversation_id: str
    request_id: str | None
    mode: str  # follow_up, steer, write or proceed
    status: SubmissionStatus
    content: Json
    reason: str | None
    run_id: str | None
    created_at: datetime


async def list_submissions(
    harness: Harness,
    conversation_id: str,
    status: SubmissionStatus | None = None,
    after: str | None = None,
    limit: int = DEFAULT_LIMIT,
) -> Page[SubmissionSummary]:
    """Newest first."""
    if status is not None:
        check_choice(status, "`status`", get_args(SubmissionStatus), InvalidValue)
    if after is not None and not (after.isascii() and after.isdigit() and len(after) < 19):
        raise bad_cursor(after)
    statement = _PAGE.format(where=_WITH_STATUS[status] if status else _ANY_STATUS)
    before, size = 2**62 if after is None else int(after), check_limit(limit) + 1
    found = await internals(harness).read(
        lambda sql: sql.rows(statement, id=conversation_id, before=before, size=size)
    )
    rows = [(row[0], SubmissionRow(*row[1:])) for row in found[:limit]]
    summaries = [
        SubmissionSummary(
            id=row.id,
            conversation_id=row.conversation_id,
            request_id=row.request_id,
            mode=row.mode,
            status=row.status,
            content=load(row.content),
            reason=row.reason,
            run_id=row.run_id,
            created_at=created_at.astimezone(UTC),
        )
        for created_at, row in rows
    ]
    return Page(summaries, str(rows[-1][1].seq) if len(found) > limit else None)
