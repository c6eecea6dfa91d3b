"""A task's output: progress text, stored as appended chunks."""

from functools import partial

from perdure.docs_store.events import publish
from perdure.storage.codec.json_text import load
from perdure.storage.rows.records import TaskRow
from perdure.storage.rows.sql import Sql
from perdure.tasks.rules.work import TaskWork

_CHUNK_CHARACTERS = 256 * 1024

_LAST_RUN = """
SELECT string_agg(data, ',' ORDER BY seq) FROM $schema.events
WHERE task_id = :id AND step = :step AND epoch = (
    SELECT max(epoch) FROM $schema.events WHERE task_id = :id AND step = :step AND epoch < :epoch
)
"""


class Output:
    """What one execution has written. The task's row counts the pieces that are stored, so every
    commit can offer the rest, and each piece is stored once and in order."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self._confirmed = 0

    def store(self, work: TaskWork, task: TaskRow) -> None:
        count = self._confirmed + len(self.pieces)
        if task.output_pieces >= count:
            return
        conversation = work.conversation_of(task)
        text = "".join(self.pieces[max(0, task.output_pieces - self._confirmed) :])
        for start in range(0, len(text), _CHUNK_CHARACTERS):
            publish(work, conversation, "output", text[start : start + _CHUNK_CHARACTERS], task)
        task.output_pieces = count
        work.save(task)
        work.after_commit.append(partial(self._confirm, count))

    def _confirm(self, count: int) -> None:
        if count > self._confirmed:
            del self.pieces[: count - self._confirmed]
            self._confirmed = count


def read_output(sql: Sql, task_id: str, step: int, before_epoch: int) -> str:
    """What the last run before this epoch had stored since the checkpoint of this step."""
    chunks = sql.value(_LAST_RUN, id=task_id, step=step, epoch=before_epoch)
    return "".join(load(f"[{chunks or ''}]"))
