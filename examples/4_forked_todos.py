"""A document is read as of an old entry, and forked there."""

import asyncio

from attrs import Factory, define
from tour_support import open_store, say, show

from perdure import Conversation, Doc


@define
class Todos:
    items: list[str] = Factory(list)


todos = Doc("app.todos", Todos, history="rewindable", fork="as_of")


async def add(conversation: Conversation, item: str) -> str:
    async with conversation.commit() as tx:  # the edit and its entry are stored as one
        (await tx.doc(todos)).items.append(item)
        return tx.append("added", item)


async def main() -> None:
    async with open_store() as harness:
        original = await harness.conversation()
        await add(original, "design")
        built = await add(original, "build")
        await add(original, "ship")

        say("Three commits each add a todo and an entry. The document, as of each entry:")
        async for entry in original.entries():
            show(f"{entry.kind} {entry.data!r}", await original.read(todos, as_of=entry.id))

        fork = await original.fork(built)
        say("A fork at the second entry starts from the document as it was then.")
        show("fork", await fork.read(todos))

        await add(fork, "test")
        await add(original, "apologise")
        say("Each side adds a todo, and neither sees the other's.")
        show("original", await original.read(todos))
        show("fork", await fork.read(todos))


if __name__ == "__main__":
    asyncio.run(main())
