"""A responder's inputs are entries too, so a fork of its run that has others must replace those."""

from attrs import frozen

from perdure.docs_store import entries
from perdure.storage.codec.json_text import Json, dump, load
from perdure.storage.ids import new_id
from perdure.storage.notes import plain
from perdure.storage.rows.records import ConversationRow
from perdure.storage.rows.sql import Sql
from perdure.storage.rows.work import Work
from perdure.tasks.forks.cuts import Cut

_LAST_INPUTS = """
SELECT seq FROM $schema.entries WHERE conversation_id = :id AND seq <= :last AND kind = 'input'
ORDER BY seq DESC LIMIT :count
"""


@frozen
class NewInputs:
    position: int  # the last that the fork inherits, which is before its source's inputs
    contents: list[Json]

    def place(self, work: Work, conversation: ConversationRow) -> None:
        for content in self.contents:
            entries.append(work, conversation, new_id(), "input", dump(content))


def new_inputs(sql: Sql, cut: Cut, source: ConversationRow, text: str) -> NewInputs | None:
    """None if they are the same, or if the fork keeps what was written in answer to the old."""
    old, new = plain(load(cut.root.input)), plain(load(text))
    if not (isinstance(old, list) and isinstance(new, list)) or old == new:
        return None
    if cut.levels[0].step or cut.writers & cut.reused:
        return None
    positions: list[int] = []
    for segment in reversed(entries.segments(source)):
        last, count = min(segment.seq, cut.position), len(old) - len(positions)
        rows = sql.rows(_LAST_INPUTS, id=segment.conversation_id, last=last, count=count)
        positions += [seq for (seq,) in rows]
    return NewInputs(positions[-1] - 1 if positions else cut.position, new)
