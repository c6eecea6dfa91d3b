"""The documents that one commit has open."""

from typing import Any

from attrs import Factory, define

from perdure.docs_store import revisions
from perdure.docs_store.addresses import Address, Home, address_of, check_scope
from perdure.docs_store.definition import (
    Doc,
    Point,
    check_policies,
    decode,
    encode,
    initial_value,
    kind_of,
)
from perdure.docs_store.points import value_at
from perdure.docs_store.reading import require_rewindable
from perdure.docs_store.revisions import Stored, write_revision
from perdure.storage.codec import Unpinned
from perdure.storage.codec.hooks import Ignored
from perdure.storage.codec.json_text import Json, same
from perdure.storage.edited_json import refuse_clear_secrets, with_notes_of
from perdure.storage.errors import NotFound, Refused
from perdure.storage.internals import internals
from perdure.storage.rows.records import ConversationRow, DocumentRow, TaskRow
from perdure.storage.rows.work import Work
from perdure.storage.settings import Settings

_ABSENT: Any = object()


@define
class _Draft:
    doc: Doc[Any] | str
    address: Address
    document: DocumentRow
    conversation: ConversationRow | None
    task: TaskRow | None
    stored: Stored | None
    version: int
    value: Any = _ABSENT
    touched: bool = False
    # The stored value as this code would write it, so that a migration alone is not an edit.
    unedited: Any = _ABSENT
    source: Any = None  # the JSON that `value` began as
    ignored: Ignored = Factory(dict)

    def load(self, settings: Settings) -> None:
        if self.stored is not None and not self.touched:
            try:
                self.begin_at(self.stored, settings)
                self.unedited = self.source
            except Unpinned:  # so it is stored even if it is not edited
                self.begin_at(self.stored, settings, will_store=True)
        elif self.stored is not None and self.unedited is _ABSENT:
            # It was retired unread, and need not be readable to be replaced.
            self.unedited = self.stored.data if self.stored.version == self.version else _ABSENT
        self.touched = True

    def begin_at(self, stored: Stored, settings: Settings, *, will_store: bool = False) -> None:
        value = decode(self.doc, stored, settings, will_store=will_store, ignored=self.ignored)
        self.begin(value, stored, settings)

    def begin(self, value: Any, stored: Stored | None, settings: Settings) -> None:
        self.value = value
        if stored is not None and (
            not isinstance(self.doc, Doc) or stored.written_by == _shape(self.doc)
        ):
            self.source = stored.data
        else:
            self.source = encode(self.doc, value, settings, limited=False, ignored=self.ignored)

    def edited(self, settings: Settings) -> Json:
        data = encode(self.doc, self.value, settings, ignored=self.ignored)
        if isinstance(self.doc, str):
            data = with_notes_of(self.source, data, what := f"document {self.doc}")
            refuse_clear_secrets(self.source, data, what)
        return data


class Drafts:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._open: dict[Address, _Draft] = {}

    def lock(self, work: Work, doc: Doc[Any] | str, key: str | None, of: str | None) -> None:
        self._draft(work, doc, key, of)

    def open(self, work: Work, doc: Doc[Any] | str, key: str | None, of: str | None) -> Any:
        draft = self._draft(work, doc, key, of)
        draft.load(work.settings)
        if draft.value is _ABSENT:
            if not isinstance(doc, Doc):
                raise _needs_definition(doc)
            draft.begin(initial_value(doc, work.settings), None, work.settings)
        return draft.value

    def rewind(
        self, work: Work, doc: Doc[Any] | str, to: Point, key: str | None, of: str | None
    ) -> Any:
        draft = self._draft(work, doc, key, of)
        require_rewindable(work.sql, doc, draft.document)
        draft.load(work.settings)
        conversation = None if draft.task else draft.conversation
        old = value_at(work.sql, draft.address, conversation, to)
        if old is None:
            draft.value = _ABSENT
            return None
        draft.begin_at(old, work.settings, will_store=True)
        if not isinstance(draft.doc, Doc):
            draft.version = old.version
        return draft.value

    def retire(self, work: Work, doc: Doc[Any] | str, key: str | None, of: str | None) -> None:
        draft = self._draft(work, doc, key, of)
        draft.value, draft.touched = _ABSENT, True

    @property
    def family_ids(self) -> set[str]:
        return {draft.document.family_id for draft in self._open.values()}

    def save(self, work: Work) -> None:
        limit = work.settings.max_value_bytes
        for draft in self._open.values():
            if not draft.touched or (draft.value is _ABSENT and draft.stored is None):
                continue
            value = None
            if draft.value is not _ABSENT:
                value = Stored(draft.edited(work.settings), draft.version, _shape(draft.doc))
                if draft.unedited is not _ABSENT and same(value.data, draft.unedited):
                    continue
                if isinstance(draft.doc, Doc):
                    codec, what = internals(draft.doc).codec, f"document {draft.doc.kind}"
                    codec.check_edit(value.data, draft.source, what, work.settings)
            if isinstance(draft.doc, Doc) and draft.doc.history != draft.document.history:
                draft.document.history, draft.document.fork = draft.doc.history, draft.doc.fork
                draft.document.kept_from = draft.document.base
            if draft.task is not None:
                draft.task.has_documents = True
                work.save(draft.task)
            write_revision(
                work,
                draft.document,
                draft.conversation,
                value,
                previous=draft.stored,
                by_task_id=self._home.task_id,
                limit=limit,
            )

    def _draft(self, work: Work, doc: Doc[Any] | str, key: str | None, of: str | None) -> _Draft:
        address = address_of(work.sql, doc, key, of, self._home)
        if address is None:
            raise _needs_definition(kind_of(doc))
        draft = self._open.get(address)
        if draft is None:
            draft = self._open[address] = _lock_and_read(work, doc, address)
        check_policies(doc, draft.document)
        if _shape(doc) != _shape(draft.doc):
            raise Refused(
                f"This commit has document {address.kind} open under another definition. Use one"
                " Doc for it throughout the commit."
            )
        return draft


def _shape(doc: Doc[Any] | str) -> object:
    return (internals(doc).codec, doc.version) if isinstance(doc, Doc) else None


def _needs_definition(kind: str) -> NotFound:
    return NotFound(
        f"There is no such document {kind}, and a name alone cannot create one. Pass its Doc."
    )


def _lock_and_read(work: Work, doc: Doc[Any] | str, address: Address) -> _Draft:
    task = conversation = None
    if address.scope_id is None:
        family_id = work.create_family(address.id)
    elif address.scope == "task":
        task = work.find(TaskRow, address.scope_id)
        if task.status == "terminal":
            raise Refused(
                f"Task {task.label} has ended, and its documents with it. Keep what must outlive"
                " a task in a conversation's document."
            )
        conversation = work.get(ConversationRow, task.conversation_id, task.family_id)
        family_id = task.family_id
    else:
        conversation = work.find(ConversationRow, address.scope_id)
        family_id = conversation.family_id
    document = work.look_up(DocumentRow, address.id, family_id)
    if document is None:
        if not isinstance(doc, Doc):
            raise _needs_definition(address.kind)
        check_scope(work.sql, doc)
        document = DocumentRow(
            id=address.id,
            family_id=family_id,
            scope=address.scope,
            scope_id=address.scope_id,
            kind=address.kind,
            key=address.key,
            history=doc.history,
            fork=doc.fork,
        )
    stored = revisions.current(work, document)
    version = doc.version if isinstance(doc, Doc) else document.version
    return _Draft(doc, address, document, conversation, task, stored, version)
