"""A task's output: progress text, stored as appended chunks."""

from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from perdure.docs_store.events import output_type, publish
from perdure.storage.codec.json_text import load
from perdure.storage.rows.records import TaskRow
from perdure.storage.rows.sql import Sql
from perdure.tasks.rules.work import TaskWork

_CHUNK_CHARACTERS = 256 * 1024

_LAST_RUN = """
SELECT string_agg(data, ',' ORDER BY seq) FROM $schema.events
WHERE task_id = :id AND step = :step AND type = :type AND epoch = (
    SELECT max(epoch) FROM $schema.events WHERE task_id = :id AND step = :step AND epoch < :epoch
)
"""


class Stream(NamedTuple):
    channel: str | None
    as_owner: bool


class Output:
    """What one execution has written. The task's row counts the pieces that are stored, so every
    commit can offer the rest, and each piece is stored once and in order."""

    def __init__(self) -> None:
        self.pieces: list[tuple[Stream, str]] = []
        self._confirmed = 0

    def store(self, work: TaskWork, task: TaskRow) -> None:
        count = self._confirmed + len(self.pieces)
        if task.output_pieces >= count:
            return
        conversation = work.conversation_of(task)
        unstored = self.pieces[max(0, task.output_pieces - self._confirmed) :]
        for stream, pieces in groupby(unstored, itemgetter(0)):
            text, type = "".join(map(itemgetter(1), pieces)), output_type(stream.channel)
            source = task
            if stream.as_owner and task.owner_id is not None:
                source = work.get(TaskRow, task.owner_id, task.family_id)
            for start in range(0, len(text), _CHUNK_CHARACTERS):
                publish(work, conversation, type, text[start : start + _CHUNK_CHARACTERS], source)
        task.output_pieces = count
        work.save(task)
        work.after_commit.append(partial(self._confirm, count))

    def _confirm(self, count: int) -> None:
        if count > self._confirmed:
            del self.pieces[: count - self._confirmed]
            self._confirmed = count


def read_output(sql: Sql, task_id: str, step: int, before_epoch: int, channel: str | None) -> str:
    """What the last run before this epoch had stored since the checkpoint of this step."""
    chunks = sql.value(
        _LAST_RUN, id=task_id, step=step, epoch=before_epoch, type=output_type(channel)
    )
    return "".join(load(f"[{chunks or ''}]"))
