"""Reading documents and their history. Reading locks nothing and creates nothing."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from perdure.docs_store import revisions
from perdure.docs_store.addresses import Address, Home, address_of, any_of_kind, check_scope
from perdure.docs_store.definition import Doc, Point, Revision, check_policies, decode
from perdure.docs_store.delta import patch
from perdure.docs_store.points import value_at
from perdure.docs_store.revisions import Stored
from perdure.storage.codec.json_text import Json, load
from perdure.storage.errors import Refused
from perdure.storage.ids import TaskId
from perdure.storage.rows.records import ConversationRow, DocumentRow, TaskRow
from perdure.storage.rows.sql import Row, Sql
from perdure.storage.settings import Settings

_HISTORY_PAGE = """
SELECT id::text, number, base, body, version, at, by_task_id::text FROM $schema.revisions
WHERE document_id = :id AND number > :after ORDER BY number LIMIT :size
"""


def _find(sql: Sql, doc: Doc[Any] | str, address: Address) -> DocumentRow | None:
    document = sql.record(DocumentRow, address.id)
    if document is not None:
        check_policies(doc, document)
        return document
    check_scope(sql, doc)
    if address.scope_id is not None:
        sql.require(TaskRow if address.scope == "task" else ConversationRow, address.scope_id)
    return None


def require_rewindable(sql: Sql, doc: Doc[Any] | str, document: DocumentRow | None) -> None:
    known = doc if isinstance(doc, Doc) else document or any_of_kind(sql, doc)
    if known is not None and known.history != "rewindable":
        raise Refused(
            f"Document {known.kind} keeps only its latest value. To read its past, define it with"
            " history='rewindable'."
        )


def read(
    sql: Sql, doc: Doc[Any] | str, key: str | None, of: str | None, home: Home, as_of: Point | None
) -> Stored | None:
    address = address_of(sql, doc, key, of, home)
    if address is None:
        return None
    document = _find(sql, doc, address)
    if as_of is None:
        return None if document is None else revisions.latest(sql, document.id)
    require_rewindable(sql, doc, document)
    conversation = None
    if address.scope == "conversation" and address.scope_id is not None:
        known = home.conversation if address.scope_id == home.conversation_id else None
        conversation = known or sql.require(ConversationRow, address.scope_id)
    return value_at(sql, address, conversation, as_of)


class HistoryReader:
    """Replays a document's revisions, oldest first, a page at a time."""

    PAGE = 200

    def __init__(
        self, sql: Sql, doc: Doc[Any] | str, key: str | None, of: str | None, home: Home
    ) -> None:
        address = address_of(sql, doc, key, of, home)
        self._document = None if address is None else _find(sql, doc, address)
        require_rewindable(sql, doc, self._document)
        self._doc = doc
        self._after = 0
        self._data: Json = None

    def next_page(self, sql: Sql) -> Sequence[Row]:
        if self._document is None:
            return ()
        return sql.rows(_HISTORY_PAGE, id=self._document.id, after=self._after, size=self.PAGE)

    def replay(self, row: Row, settings: Settings) -> Revision[Any]:
        id, self._after, base, body, version, at, by_task_id = row
        value = None
        if body is not None:
            self._data = load(body) if base == self._after else patch(self._data, load(body))
            value = decode(self._doc, Stored(self._data, version), settings, is_past=True)
        return revision_of(id, value, version, at, by_task_id)


def revision_of(id: str, value: Any, version: int, at: datetime, by: str | None) -> Revision[Any]:
    task_id: TaskId[Any] | None = TaskId(by) if by else None
    return Revision(id=id, value=value, version=version, at=at.astimezone(UTC), by_task_id=task_id)
