"""Pinning a document: storing the random defaults of new fields, so that every read agrees."""

from typing import Any

from perdure.docs_store import reading
from perdure.docs_store.addresses import Home
from perdure.docs_store.definition import Doc, decode
from perdure.docs_store.drafts import Drafts
from perdure.docs_store.revisions import Stored
from perdure.storage.rows.work import Work


def pin_document(
    work: Work,
    doc: Doc[Any] | str,
    key: str | None,
    of: str | None,
    home: Home,
    seen: Stored | None,
) -> Any:
    """The document's value, stored as it is read. With `seen`, only while that is still current."""
    drafts = Drafts(home)
    drafts.lock(work, doc, key, of)
    current = reading.read(work.sql, doc, key, of, home, None)
    if seen is not None and current != seen:
        return decode(doc, seen, work.settings, will_store=True)
    value = None if current is None else drafts.open(work, doc, key, of)
    drafts.save(work)
    return value
