"""Reading a conversation for the agent. A process keeps what it has read, and reads only the rest.

Entries are never rewritten, so what is kept cannot go stale.
"""

import threading
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from copy import copy

from perdure import Context, Entry
from perdure.agent._model import ToolCall, response_from_json
from perdure.agent._transcript import ActiveTranscript

_MOST_BYTES = 128 * 1024 * 1024
_OVERHEAD = 8 * 1024


class _Kept:
    """The transcripts that were read last. Nobody changes one after it is put here."""

    def __init__(self) -> None:
        self._by_conversation: dict[str, ActiveTranscript] = {}
        self._bytes = 0
        self._lock = threading.Lock()  # a process may have workers on several event loops

    def get(self, id: str) -> ActiveTranscript | None:
        return self._by_conversation.get(id)

    def put(self, id: str, active: ActiveTranscript) -> None:
        with self._lock:
            self._forget(id)
            while self._by_conversation and self._bytes + active.weight > _MOST_BYTES:
                self._forget(next(iter(self._by_conversation)))
            self._by_conversation[id] = active
            self._bytes += active.weight + _OVERHEAD

    def _forget(self, id: str) -> None:
        if (gone := self._by_conversation.pop(id, None)) is not None:
            self._bytes -= gone.weight + _OVERHEAD


_kept = _Kept()


async def read_active(context: Context) -> ActiveTranscript:
    """The active transcript as it is now. It is shared, so change only a copy."""
    kept, start = _kept.get(context.conversation_id), None
    unseen: list[Entry] = []
    # One read, whatever is kept: a rerun of a hook that waits must follow the same reads.
    async for entry in context.entries(newest_first=True):
        if kept is not None and start is None and entry.id == kept.last_id:
            active, entries = copy(kept), unseen[::-1]
            break
        unseen.append(entry)
        if entry.id == (start := start or entry.head):
            active, entries = _begun(unseen)
            break
    else:
        active, entries = _begun(unseen)
    for entry in entries:
        active.take(entry)
    _kept.put(context.conversation_id, active)
    return active


def _begun(newest_first: Sequence[Entry]) -> tuple[ActiveTranscript, list[Entry]]:
    """A transcript that has only the newest head, and the entries that it is to take."""
    newer = next((n for n, entry in enumerate(newest_first) if entry.head), len(newest_first))
    head = newest_first[newer] if newer < len(newest_first) else None
    entries = []
    for entry in newest_first:
        if entry.head is None:
            entries.append(entry)
        if head is not None and entry.id == head.head:
            break
    return ActiveTranscript(head, len(entries) - newer), entries[::-1]


async def read_as_of(context: Context, digest: str) -> ActiveTranscript | None:
    """The active transcript as it was when it had this digest."""
    active = _kept.get(context.conversation_id)
    if active is None or active.digest != digest:
        active = await read_active(context)
    if active.digest == digest:
        return active
    return await find_as_of(context.entries(newest_first=True), digest)


async def find_as_of(newest_first: AsyncIterator[Entry], digest: str) -> ActiveTranscript | None:
    left = [entry async for entry in newest_first]
    while left:
        active, entries = _begun(left)
        for entry in entries:
            if active.digest != digest:
                active.take(entry)
        if active.digest == digest:
            return active
        left = left[next((n + 1 for n, entry in enumerate(left) if entry.head), len(left)) :]
    return None


async def read_round(
    context: Context, response_id: str
) -> tuple[Sequence[ToolCall], dict[str | None, list[Entry]]]:
    """A response's calls, and the entries since, by the task that wrote them."""
    written: dict[str | None, list[Entry]] = defaultdict(list)
    async for entry in context.entries(newest_first=True):
        if entry.id == response_id:
            return response_from_json(entry.data).tool_calls, written
        written[entry.by_task_id].insert(0, entry)
    raise LookupError(f"Entry {response_id} is not in the transcript.")
