"""Commits that a worker makes of its own accord."""

import asyncio
from collections.abc import Callable
from typing import Any

from perdure._commit.committer import Committer
from perdure._commit.store import Operation
from perdure.storage.errors import CommitConflict, CommitUnknown, NotFound, Unavailable

# NotFound: another worker did the errand, and the family has been removed since.
_Harmless = Unavailable | CommitConflict | CommitUnknown | NotFound


class Errands:
    """Commits that nobody awaits, since one in a locked family must not hold up the rest."""

    def __init__(self, committer: Committer, on_done: Callable[[], None] = lambda: None) -> None:
        self._committer, self._on_done = committer, on_done
        self._in_hand: set[tuple[str, str]] = set()

    def submit(
        self, kind: str, family_id: str, operation: Operation, *, optional: bool = False
    ) -> None:
        def done(commit: asyncio.Future[Any]) -> None:
            self._in_hand.discard((kind, family_id))
            if isinstance(commit.exception(), _Harmless | None):
                self._on_done()
            else:
                self._committer.store.loops.check("worker", commit)

        if (kind, family_id) not in self._in_hand:
            self._in_hand.add((kind, family_id))
            self._committer.submit(family_id, operation, optional=optional).add_done_callback(done)
