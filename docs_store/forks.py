"""Forking a conversation. Entries are shared through its lineage; documents are copied."""

import json
from itertools import takewhile

from perdure.docs_store import revisions
from perdure.docs_store.addresses import Address
from perdure.docs_store.entries import Position, segments
from perdure.docs_store.revisions import Stored, write_revision
from perdure.storage.errors import Refused
from perdure.storage.rows.records import ConversationRow, DocumentRow
from perdure.storage.rows.sql import Sql
from perdure.storage.rows.work import Work

_FOLLOWING = "scope_id = :id AND fork = :policy"
_IS_FORGOTTEN = """
SELECT number > 1 AND since > :seq FROM $schema.revisions WHERE document_id = :id
ORDER BY number LIMIT 1
"""


def fork_conversation(
    work: Work, parent: ConversationRow, at: Position, point: str, id: str, name: str | None
) -> ConversationRow:
    """`id` is a family that this commit has created. `point` is how users name `at`."""
    older = takewhile(lambda each: each.conversation_id != at.conversation_id, segments(parent))
    lineage = [(each.conversation_id, each.seq) for each in (*older, at)]
    fork = ConversationRow(
        id=id,
        family_id=id,
        name=name,
        responder=parent.responder,
        labels=parent.labels,
        parent_id=parent.id,
        fork_point=point,
        lineage=json.dumps(lineage),
        last_seq=max(seq for _, seq in lineage),
    )
    work.add(fork)
    return fork


def follow_policies(work: Work, fork: ConversationRow, at: Position) -> None:
    """Give a conversation's fork the documents that their `fork` policies say."""
    sql = work.sql
    for source in sql.records(DocumentRow, _FOLLOWING, id=at.conversation_id, policy="as_of"):
        _copy(work, source, revisions.at_position(sql, source.id, at.seq), fork, fork.id)
    for source in sql.records(DocumentRow, _FOLLOWING, id=fork.parent_id, policy="current"):
        _copy(work, source, revisions.latest(sql, source.id), fork, fork.id)


def values_at(sql: Sql, scope_id: str, seq: int) -> list[tuple[DocumentRow, Stored]]:
    """The documents of a conversation or task as they were at a position, whatever they keep."""
    found = []
    for source in sql.records(DocumentRow, "scope_id = :id", id=scope_id):
        if (value := revisions.at_position(sql, source.id, seq)) is not None:
            found.append((source, value))
        elif (source.born or 0) <= seq and sql.value(_IS_FORGOTTEN, id=source.id, seq=seq):
            raise Refused(
                f"Document {source.kind} has changed since the cut and keeps no history, so a"
                " fork cannot have it as it was.",
                advice="Cut before its first change, or give it history='rewindable' and a new"
                " version for later runs.",
            )
    return found


def copy_as_they_were(work: Work, scope_id: str, seq: int, fork: ConversationRow, to: str) -> bool:
    """Give the fork of a run the documents of one scope. Returns whether there were any."""
    values = values_at(work.sql, scope_id, seq)
    for source, value in values:
        _copy(work, source, value, fork, to)
    return bool(values)


def _copy(
    work: Work, source: DocumentRow, value: Stored | None, fork: ConversationRow, scope_id: str
) -> None:
    id = Address(source.kind, source.key, source.scope, scope_id).id
    if value is not None and id not in work.family(fork.id).rows:
        home = id, fork.id, source.scope, scope_id
        copy = DocumentRow(*home, source.kind, source.key, source.history, source.fork)
        write_revision(work, copy, fork, value)
