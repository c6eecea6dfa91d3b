"""A document's history: snapshots, each followed by a chain of deltas.

A snapshot is taken when reading the chain would cost more than reading the document twice. That
bounds every read, and each snapshot is paid for by the deltas before it.
"""

import zlib
from datetime import datetime

from attrs import evolve, field, frozen

from perdure.docs_store.delta import diff, patch
from perdure.docs_store.digests import Digest, after_edit
from perdure.docs_store.entries import note_writer
from perdure.docs_store.events import publish
from perdure.storage.codec.json_text import Json, dump, load, too_large
from perdure.storage.ids import new_id
from perdure.storage.rows.records import ConversationRow, DocumentRow, RevisionRow, TaskRow
from perdure.storage.rows.sql import Sql
from perdure.storage.rows.work import Work

# Fetching and applying one more delta costs about as much as reading this many bytes.
_ROW_COST = 400

_READ = """
SELECT target.version, (
    SELECT string_agg(body, ',' ORDER BY number) FROM $schema.revisions
    WHERE document_id = :id AND number BETWEEN target.base AND target.number
)
FROM (
    SELECT version, base, number FROM $schema.revisions WHERE document_id = :id {which} LIMIT 1
) target
"""

_RETIRED_AT_END = """scope_id = :id AND retired AND (
    SELECT at FROM $schema.revisions WHERE document_id = r.id AND number = r.number
) >= (SELECT decided_at FROM $schema.tasks WHERE id = :id)"""
_DROP_BEFORE = "DELETE FROM $schema.revisions WHERE document_id = :id AND number < :number"


@frozen
class Stored:
    data: Json
    version: int
    written_by: object = field(default=None, eq=False)  # the codec that made `data`, if it is known
    digest: Digest | None = field(default=None, eq=False)


def checksum(text: str | None) -> int:
    return zlib.crc32((text or "").encode())


def _read(sql: Sql, which: str, **parameters: object) -> Stored | None:
    row = sql.row(_READ.format(which=which), **parameters)
    if row is None or row[1] is None:
        return None
    data, *deltas = load(f"[{row[1]}]")
    for delta in deltas:
        data = patch(data, delta)
    return Stored(data, row[0])


def latest(sql: Sql, document_id: str) -> Stored | None:
    return _read(sql, "ORDER BY number DESC", id=document_id)


def by_number(sql: Sql, document_id: str, number: int) -> Stored | None:
    return _read(sql, "AND number = :number", id=document_id, number=number)


def at_position(sql: Sql, document_id: str, seq: int) -> Stored | None:
    return _read(sql, "AND since <= :seq ORDER BY since DESC, number DESC", id=document_id, seq=seq)


def at_moment(sql: Sql, document_id: str, moment: datetime) -> Stored | None:
    return _read(
        sql, "AND at <= :moment ORDER BY at DESC, number DESC", id=document_id, moment=moment
    )


def current(work: Work, document: DocumentRow) -> Stored | None:
    """The value of a document in a locked family. Its row keeps it for the next commit."""
    if document.current is None and not document.retired:
        _remember(work, document, latest(work.sql, document.id), document.chain_cost)
    value: Stored | None = document.current
    return value


def _remember(work: Work, document: DocumentRow, value: Stored | None, size: int) -> None:
    document.current = value
    work.families[document.family_id].document_bytes[document.id] = size


def write_revision(
    work: Work,
    document: DocumentRow,
    conversation: ConversationRow | None,
    value: Stored | None,
    *,
    previous: Stored | None = None,
    by_task_id: str | None = None,
    limit: int | None = None,
    may_return: bool = False,
) -> None:
    """Make `value` the newest revision. None retires it, for good unless it `may_return`."""
    body, base, cost, whole_checksum = None, document.number + 1, 0, checksum(None)
    if value is not None:
        delta = None if previous is None else diff(previous.data, value.data)
        digest = after_edit(previous.digest if previous else None, delta, value.data)
        if limit is not None and digest.size > limit:
            raise too_large(f"document {document.kind}", limit)
        value, whole_checksum = evolve(value, digest=digest), digest.checksum
        body = dump(delta)
        cost = document.chain_cost + len(body) + _ROW_COST
        if delta is not None and cost <= 2 * digest.size:
            base = document.base
        else:
            body, cost = dump(value.data), digest.size
    document.number += 1
    _remember(work, document, value, cost)
    if base == document.number > 1 and document.history == "latest" and not may_return:
        work.flushed().run(_DROP_BEFORE, id=document.id, number=base)
    document.base, document.chain_cost, document.retired = base, cost, value is None
    if value is not None:
        document.version = value.version
    if document.number == 1:
        work.add(document)
    else:
        work.save(document)
    id = new_id()
    if conversation is None:
        seq = since = document.number
    else:
        news = {
            "kind": document.kind,
            "key": document.key,
            "of": document.scope_id,
            "revision_id": id,
            "retired": document.retired,
        }
        seq, since = publish(work, conversation, "doc", news), work.commit_start(conversation)
        if document.scope == "conversation":
            note_writer(work, conversation, by_task_id)
    if document.number == 1:
        document.born = since
    work.add(
        RevisionRow(
            document_id=document.id,
            number=document.number,
            id=id,
            family_id=document.family_id,
            base=base,
            body=body,
            checksum=whole_checksum,
            version=document.version,
            seq=seq,
            since=since,
            by_task_id=by_task_id,
        )
    )


def retire_documents_of(work: Work, task: TaskRow) -> None:
    conversation = work.get(ConversationRow, task.conversation_id, task.family_id)
    for document in work.select(DocumentRow, "scope_id = :id AND NOT retired", id=task.id):
        may_return = task.outcome_status != "completed" or task.undos is not None
        write_revision(
            work, document, conversation, None, by_task_id=task.id, may_return=may_return
        )


def restore_documents_of(work: Work, task: TaskRow) -> None:
    """Bring back the documents that a task had when it ended, as it is reopened."""
    conversation = work.get(ConversationRow, task.conversation_id, task.family_id)
    for document in work.select(DocumentRow, _RETIRED_AT_END, id=task.id):
        if (value := by_number(work.sql, document.id, document.number - 1)) is not None:
            write_revision(work, document, conversation, value, by_task_id=task.id)
