"""What is going on now: a conversation's live tasks, and the output that they have stored."""

from attrs import frozen

from perdure.storage.codec.json_text import load
from perdure.storage.rows.sql import Sql

_MOST_LIVE = 200
_MOST_STREAMS = 8
_TAIL = 8000  # characters
_MOST_ESCAPED = 12 * _TAIL  # an astral character is stored as two escapes

_COLUMNS = "id, name, status, conversation_id, created_at"
_LIVE = f"""
WITH RECURSIVE live AS (
    SELECT {_COLUMNS} FROM $schema.tasks
    WHERE conversation_id = :id AND active AND owner_id IS NULL
    UNION ALL
    SELECT below.* FROM live, LATERAL (
        SELECT {_COLUMNS} FROM $schema.tasks
        WHERE maker_id = live.id AND owner_id IS NOT NULL AND active
        UNION ALL
        SELECT t.* FROM $schema.conversations c, LATERAL (
            SELECT {_COLUMNS} FROM $schema.tasks
            WHERE conversation_id = c.id AND active AND owner_id IS NULL OFFSET 0
        ) t WHERE c.owner_id = live.id
    ) below
)
SELECT id::text, name, status, conversation_id::text,
    EXISTS (SELECT FROM $schema.events WHERE task_id = part.id AND type = 'output' OFFSET 0)
FROM (SELECT * FROM live LIMIT {_MOST_LIVE}) part WHERE status <> 'terminal' ORDER BY created_at
"""
# An entry takes the place of what its task streamed before it, as an agent's response does.
_LAST_ENTRY_BY = """
SELECT coalesce(max(seq), 0) FROM (
    SELECT seq, by_task_id FROM $schema.entries WHERE conversation_id = :conversation_id
    ORDER BY seq DESC LIMIT 500
) recent WHERE by_task_id = :id
"""
_OUTPUT = """
SELECT data FROM (
    SELECT seq, data, sum(octet_length(data)) OVER (ORDER BY seq DESC) - octet_length(data) AS later
    FROM (SELECT seq, type, data FROM $schema.events WHERE task_id = :id OFFSET 0) own
    WHERE seq > :after AND type = 'output'
) chunks WHERE later <= :most ORDER BY seq
"""


@frozen
class LiveTask:
    id: str
    name: str
    status: str
    conversation_id: str
    has_output: bool


@frozen
class Excerpt:
    text: str
    is_cut: bool


def read_output(sql: Sql, id: str, *, after: int = 0, most: int = 2**62) -> str:
    """Of every attempt. With `most`, the last chunks that hold that many bytes."""
    return "".join(load(data) for (data,) in sql.rows(_OUTPUT, id=id, after=after, most=most))


def read_tail(sql: Sql, id: str, *, after: int = 0) -> Excerpt:
    text = read_output(sql, id, after=after, most=_MOST_ESCAPED)
    return Excerpt(text[-_TAIL:], len(text) > _TAIL)


def read_live_tasks(sql: Sql, conversation_id: str) -> list[LiveTask]:
    """With those of the conversations that they own, such as a subagent's."""
    return [LiveTask(*row) for row in sql.rows(_LIVE, id=conversation_id)]


def read_streams(sql: Sql, tasks: list[LiveTask]) -> list[tuple[LiveTask, Excerpt]]:
    streams = []
    for task in [task for task in tasks if task.has_output][:_MOST_STREAMS]:
        after = sql.value(_LAST_ENTRY_BY, id=task.id, conversation_id=task.conversation_id)
        streams.append((task, read_tail(sql, task.id, after=after)))
    return [(task, tail) for task, tail in streams if tail.text]
