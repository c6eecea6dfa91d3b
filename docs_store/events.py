"""A conversation as one ordered stream: its entries, and what else happened between them."""

from typing import Literal

from attrs import asdict, frozen

from perdure.docs_store.entries import locate_entry, segments, to_entry
from perdure.storage.codec.json_text import Json, dump, load
from perdure.storage.errors import Advice, InvalidValue
from perdure.storage.ids import id_array, try_parse_id
from perdure.storage.rows.records import ConversationRow, EventRow, TaskRow
from perdure.storage.rows.sql import IDS, Sql
from perdure.storage.rows.work import Work, progress_key

_PAGE_SIZE = 200
_CHANNEL = "channel "

# One statement, so that both tables are read as of one moment.
_PAGE = f"""
(
    SELECT seq, 'entry', data, id::text, kind, head::text, by_task_id::text, at
    FROM $schema.entries WHERE conversation_id = :id AND seq > :after AND seq <= :last
    ORDER BY seq LIMIT {_PAGE_SIZE}
) UNION ALL (
    SELECT seq, type, data, NULL, NULL, NULL, task_id::text, NULL
    FROM $schema.events WHERE :own AND conversation_id = :id AND seq > :after AND seq <= :last
    ORDER BY seq LIMIT {_PAGE_SIZE}
) ORDER BY seq LIMIT {_PAGE_SIZE}
"""
_LAST_POSITIONS = f"SELECT id::text, last_seq FROM $schema.conversations WHERE id = ANY({IDS})"


@frozen(kw_only=True)
class Event:
    """Something that was stored. Pass `cursor` as `after` to go on from here."""

    cursor: str
    type: Literal["entry", "output", "channel", "doc", "submission"]
    data: Json


def output_type(channel: str | None) -> str:
    """The stored type of the events that hold a task's output on this channel."""
    return "output" if channel is None else _CHANNEL + channel


def publish(
    work: Work, conversation: ConversationRow, type: str, data: Json, task: TaskRow | None = None
) -> int:
    """Add an event, and return its position. `task` is the one whose output it is."""
    event = EventRow(
        conversation.id, work.next_position(conversation), conversation.family_id, type, dump(data)
    )
    if task is not None:
        event.task_id, event.step, event.epoch = task.id, task.step, task.epoch
    work.add(event)
    return event.seq


def _cursor(conversation_id: str, seq: int) -> str:
    return f"{seq}.{conversation_id[-8:]}"


def position_after(sql: Sql, conversation: ConversationRow, after: str | None) -> int:
    if after is None:
        return 0
    if after == "now":
        return conversation.last_seq
    if try_parse_id(after):
        return locate_entry(sql, conversation, after).seq
    text = str(after)[:60].strip()
    digits = text.partition(".")[0]
    seq = int(digits) if digits.isascii() and digits.isdigit() else -1
    if not 0 <= seq <= conversation.last_seq or text != _cursor(conversation.id, seq):
        raise InvalidValue(
            f"{text!r} is not a cursor of conversation {conversation.id}.",
            advice=Advice.named(
                "give_cursor",
                "Pass the `cursor` of one of its events, an entry's id,"
                ' "now", or None to begin at its start.',
            ),
        )
    return seq


def read_events(sql: Sql, id: str, after: int) -> tuple[list[Event], int, bool]:
    """A page of events, the position that it reaches, and whether that is the newest."""
    conversation = sql.require(ConversationRow, id)
    segment = next(segment for segment in segments(conversation) if after < segment.seq)
    writer_id, last = segment.conversation_id, min(segment.seq, conversation.last_seq)
    # A fork inherits its ancestors' entries, and nothing else that happened there.
    rows = sql.rows(_PAGE, id=writer_id, after=after, last=last, own=writer_id == id)
    events = []
    for seq, type, text, entry_id, kind, head, task_id, at in rows:
        if type == "entry":
            entry = to_entry((entry_id, writer_id, kind, text, head, task_id, at, seq))
            data: Json = asdict(entry, recurse=False)
            data.update(by_task_id=task_id, at=entry.at.isoformat())
        elif type.startswith(_CHANNEL):
            data = {"task_id": task_id, "channel": type.removeprefix(_CHANNEL), "text": load(text)}
            type = "channel"
        else:
            data = {"task_id": task_id, "text": load(text)} if type == "output" else load(text)
        events.append(Event(cursor=_cursor(id, seq), type=type, data=data))
    reached = rows[-1][0] if len(rows) == _PAGE_SIZE else last
    return events, reached, reached == conversation.last_seq


def key_for_news(conversation_id: str, after: int) -> str:
    return f"{after} {progress_key(conversation_id)}"


def read_news(sql: Sql, keys: list[str]) -> dict[str, bool | None]:
    """For each of `key_for_news`'s keys, whether its conversation has gone past that position."""
    asked = {key: (int(key.partition(" ")[0]), key.partition(" ")[2][:36]) for key in keys}
    ids = id_array({id for _, id in asked.values()})
    last = {row[0]: row[1] for row in sql.rows(_LAST_POSITIONS, ids=ids)}
    return {key: last[id] > after or None for key, (after, id) in asked.items() if id in last}
