"""Fetching the rows that a batch's commits have said they will read, for all of them at once."""

from collections.abc import Collection, Mapping
from contextlib import suppress

from perdure._commit.store import Store
from perdure.storage.errors import PerdureError
from perdure.storage.postgres.batches import BatchLine
from perdure.storage.rows.loading import Reads, loaded_families, statement_to_load
from perdure.storage.rows.records import ConversationRow, RequestRow
from perdure.storage.rows.work import hint_for, progress_key

_MOST_HINTS = 10_000


class Fetcher:
    def __init__(self, store: Store, line: BatchLine) -> None:
        self._store, self._line = store, line
        self._moved_on: set[str] = set()  # hints of what other processes have changed
        store.hints.subscribe(self._hear)

    def _hear(self, hints: Collection[str], local: bool) -> None:
        if not local:
            if len(self._moved_on) > _MOST_HINTS:
                self._moved_on.clear()  # the flush finds a stale family anyway
            self._moved_on.update(hint for hint in hints if hint.endswith("+"))

    def lacks(self, family_id: str, reads: Reads) -> bool:
        family = self._store.cache.peek(family_id)
        if family is None or hint_for(progress_key(family_id)) in self._moved_on:
            return True
        for kind, id in reads:
            row = family.rows.get(id)
            if row is None and kind is not RequestRow:  # a request is presumed to be new
                return True
            if isinstance(row, ConversationRow) and row.known_inbox() is None:
                return True
        return False

    async def fetch(self, reads: Mapping[str, Reads]) -> None:
        """If this fails, each family goes under its lock, where the failure is dealt with."""
        cache = self._store.cache  # which is replaced if the store goes back meanwhile
        self._moved_on -= {hint_for(progress_key(id)) for id in reads}
        with suppress(PerdureError):
            for family in loaded_families(await self._line.read(*statement_to_load(reads))):
                cache.merge(family)
