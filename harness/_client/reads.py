"""A client's reads of typed values. One that finds its value unpinned makes a commit to pin it."""

from typing import Any

from perdure._commit.block import commit_alone
from perdure._commit.committer import Committer
from perdure.docs_store import reading
from perdure.docs_store.addresses import Home, address_of
from perdure.docs_store.definition import Doc, Point, decode, kind_of
from perdure.docs_store.pinning import pin_document
from perdure.storage.codec import Unpinned
from perdure.storage.rows.records import DocumentRow
from perdure.storage.rows.sql import Sql


async def read_document(
    committer: Committer,
    doc: Doc[Any] | str,
    key: str | None,
    of: str | None,
    home: Home,
    as_of: Point | None,
) -> Any:
    read, settings = committer.store.database.read, committer.store.settings
    stored = await read(lambda sql: reading.read(sql, doc, key, of, home, as_of))
    try:
        return None if stored is None else decode(doc, stored, settings, is_past=as_of is not None)
    except Unpinned:
        if as_of is not None:
            raise

    def family_of(sql: Sql) -> str:
        address = address_of(sql, doc, key, of, home)
        assert address is not None
        return sql.require(DocumentRow, address.id).family_id

    return await commit_alone(
        committer,
        await read(family_of),
        f"The first read of document {kind_of(doc)} since its type gained a random default",
        lambda work: pin_document(work, doc, key, of, home, None),
    )
