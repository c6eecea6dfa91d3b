"""Which stored document a definition, a key and a scope's id mean."""

from typing import Any

from attrs import frozen

from perdure.docs_store.definition import Doc, check_policies, kind_of
from perdure.storage.checks import check_name
from perdure.storage.errors import Advice, Refused
from perdure.storage.ids import derived_id, hashed_id, parse_id
from perdure.storage.rows.records import ConversationRow, DocumentRow
from perdure.storage.rows.sql import Sql


@frozen
class Home:
    """The scopes that a caller is in, which `of` defaults to."""

    conversation_id: str | None = None
    task_id: str | None = None
    conversation: ConversationRow | None = None  # where the caller has it; only its lineage is read


@frozen
class Address:
    kind: str
    key: str | None
    scope: str
    scope_id: str | None

    @property
    def id(self) -> str:
        parts = ("document", self.kind, self.key or "")
        return hashed_id(*parts) if self.scope_id is None else derived_id(self.scope_id, *parts)


def any_of_kind(sql: Sql, kind: str) -> DocumentRow | None:
    found = sql.records(DocumentRow, "kind = :kind LIMIT 1", kind=kind)
    return found[0] if found else None


def check_scope(sql: Sql, doc: Doc[Any] | str) -> None:
    """A definition with the wrong scope looks in the wrong place, so finding none is no proof."""
    if isinstance(doc, Doc):
        other = any_of_kind(sql, doc.kind)
        if other is not None and other.scope != doc.scope:
            check_policies(doc, other)


def address_of(
    sql: Sql, doc: Doc[Any] | str, key: str | None, of: str | None, home: Home
) -> Address | None:
    """None if `doc` is a name under which nothing is stored."""
    kind = kind_of(doc)
    if key is not None:
        check_name(key, "a document's key")
    known = doc if isinstance(doc, Doc) else any_of_kind(sql, kind)
    if known is None:
        return None
    scope = known.scope
    if scope == "global":
        if of is not None:
            check_scope(sql, doc)
            raise Refused(
                f"Document {kind} is global, so it has no `of`.",
                advice=Advice.named("leave_out_of", "Leave that out."),
            )
        return Address(kind, key, scope, None)
    if of is not None:
        return Address(kind, key, scope, parse_id(of, scope))
    scope_id = home.task_id if scope == "task" else home.conversation_id
    if scope_id is None:
        check_scope(sql, doc)
        raise Refused(
            f"Document {kind} belongs to a {scope}.",
            advice=Advice.named("give_of", "Say which one with of=<its id>."),
        )
    return Address(kind, key, scope, scope_id)
