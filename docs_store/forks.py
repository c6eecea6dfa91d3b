"""Forking a conversation. Entries are shared through its lineage; documents are copied."""

import json
from itertools import takewhile

from perdure.docs_store import revisions
from perdure.docs_store.addresses import Address
from perdure.docs_store.entries import Position, segments
from perdure.docs_store.revisions import write_revision
from perdure.storage.rows.records import ConversationRow, DocumentRow
from perdure.storage.rows.work import Work

_FOLLOWING = "scope_id = :id AND fork = :policy"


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
        parent_id=parent.id,
        fork_point=point,
        lineage=json.dumps(lineage),
        last_seq=max(seq for _, seq in lineage),
    )
    work.add(fork)
    sql = work.sql
    for policy, source_id in (("as_of", at.conversation_id), ("current", parent.id)):
        for source in sql.records(DocumentRow, _FOLLOWING, id=source_id, policy=policy):
            if policy == "as_of":
                value = revisions.at_position(sql, source.id, at.seq)
            else:
                value = revisions.latest(sql, source.id)
            copy_id = Address(source.kind, source.key, source.scope, id).id
            if value is not None and copy_id not in work.family(id).rows:
                copy = DocumentRow(
                    copy_id, id, source.scope, id, source.kind, source.key, source.history, policy
                )
                write_revision(work, copy, fork, value)
    return fork
