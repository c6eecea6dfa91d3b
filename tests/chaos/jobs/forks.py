"""Clients edit a shared document, and fork it at their edit.

These commits have no request id. Each try has its own mark, so that the audit can hold perdure
to what it told the caller: stored, not stored, or unknown.
"""

import asyncio
import uuid
from collections import Counter

from attrs import define

from perdure import CommitConflict, CommitUnknown, Doc, Unavailable
from tests.chaos.ledger import post

LANES = 1
TASKS = []
BOOKS = [f"book-{number}" for number in range(2)]


@define
class Tally:
    edits: int = 0
    last: str = ""


tally = Doc("chaos.tally", Tally, history="rewindable", fork="as_of")


def plan(random):
    return {"book": random.choice(BOOKS), "pause": random.uniform(0, 0.2)}


async def send(client, order):
    book = await client.conversation(order["book"])

    async def edit():
        mark = uuid.uuid4().hex
        try:
            async with book.commit() as tx:
                draft = await tx.doc(tally)
                draft.edits, draft.last = draft.edits + 1, mark
                entry_id = tx.append("edited", mark)
                await post(tx, order["book"], mark)
        except (Unavailable, CommitConflict):
            client.saw(order, "not stored", mark)
            raise
        except CommitUnknown:
            client.saw(order, "unknown", mark)
            raise
        return entry_id, draft.edits, mark

    entry_id, edits, mark = await client.request(order, "edit", edit)
    fork = await client.request(order, "fork", lambda: book.fork(entry_id))
    client.saw(order, "forked", (fork.id, edits, mark))
    await asyncio.sleep(order["pause"])


async def audit(evidence, orders):
    stored = Counter()
    for name in BOOKS:
        book = await evidence.harness.conversation(name)
        marks = [entry.data async for entry in book.entries()]
        stored.update(marks)
        if sorted(marks) != [mark for mark, _ in evidence.ledger[name]]:
            yield f"the transcript and the ledger of {name} differ"
        if (edits := (await book.read(tally) or Tally()).edits) != len(marks):
            yield f"{name} counts {edits} edits, and has {len(marks)}"
    for order in orders:
        for _, _, mark in evidence.replies(order, "edit"):
            if stored[mark] != 1:
                yield f"{order['id']}: an acknowledged commit is stored {stored[mark]} times"
        for mark in evidence.replies(order, "not stored"):
            if stored[mark]:
                yield f"{order['id']}: a commit that was reported as not stored is stored"
        for fork_id, edits, mark in evidence.replies(order, "forked"):
            fork = await evidence.harness.conversation(id=fork_id)
            if (value := await fork.read(tally)) != Tally(edits, mark):
                yield f"{order['id']}: a fork at edit {edits} holds {value}"
