"""The signals that a task has been sent, and the types of those that it waits for."""

from datetime import datetime

from attrs import frozen

from perdure.agent._approvals import answer, verdict
from perdure.operations.moments import in_utc
from perdure.storage.codec.json_text import Json, load
from perdure.storage.ids import id_array
from perdure.storage.notes import shown
from perdure.storage.rows.sql import IDS, Sql
from perdure.tasks.rules.signals import SignalKey

MOST_LISTED = 100

_SENT = f"""
SELECT name, key, value, state <> 'sent', sent_at FROM $schema.signals
WHERE task_id = :id AND value IS NOT NULL ORDER BY sent_at DESC, position DESC LIMIT {MOST_LISTED}
"""
_EXPECTED = """
SELECT name, key, expects FROM $schema.signals
WHERE task_id = :id AND state = 'awaited' AND expects IS NOT NULL
"""
_UNTAKEN = f"""
SELECT s.key, s.name, s.value FROM unnest({IDS}) AS call (id), LATERAL (
    SELECT key, name, value FROM $schema.signals WHERE task_id = call.id AND state = 'sent' OFFSET 0
) s
"""


@frozen
class SentSignal:
    key: SignalKey
    value: Json
    is_taken: bool
    at: datetime


def read_sent_signals(sql: Sql, task_id: str) -> list[SentSignal]:
    """The newest, first."""
    return [
        SentSignal(SignalKey(name=name, key=key), shown(value), is_taken, in_utc(at))
        for name, key, value, is_taken, at in sql.rows(_SENT, id=task_id)
    ]


def read_expected_shapes(sql: Sql, task_id: str) -> dict[SignalKey, Json]:
    rows = sql.rows(_EXPECTED, id=task_id)
    return {SignalKey(name=name, key=key): load(shape) for name, key, shape in rows}


def read_decisions(sql: Sql, task_ids: list[str]) -> dict[str, str]:
    """How each approval or question that no worker has taken up yet was decided, by its id."""
    decisions = {}
    for key, name, text in sql.rows(_UNTAKEN, ids=id_array(task_ids)):
        if name == answer.name:
            decisions[key] = "Answered"
        elif name == verdict.name:
            value = shown(text)
            readable = isinstance(value, dict) and "approved" in value  # it may be sealed
            word = ("Approved" if value["approved"] else "Denied") if readable else "Decided"
            decisions[key] = word
    return decisions
