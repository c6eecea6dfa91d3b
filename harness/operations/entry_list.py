"""A conversation's transcript, a page at a time."""

from perdure._client.conversation import Conversation
from perdure.docs_store.entries import Entry
from perdure.operations.pages import DEFAULT_LIMIT, Page


async def list_entries(
    conversation: Conversation,
    after: str | None = None,
    limit: int = DEFAULT_LIMIT,
    *,
    newest_first: bool = False,
    until: str | None = None,
) -> Page[Entry]:
    """The page ends early with the entry `until`, if it meets that."""
    entries: list[Entry] = []
    async for entry in conversation.entries(after=after, newest_first=newest_first):
        if entries and (len(entries) == limit or entries[-1].id == until):
            return Page(entries, entries[-1].id)
        entries.append(entry)
    return Page(entries, None)
