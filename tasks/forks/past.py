"""All that a rerun is given of the runs before it."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from attrs import Factory, define, evolve

from perdure.storage.codec.json_text import load
from perdure.storage.ids import id_array
from perdure.storage.rows.records import AFTER_ALL_STEPS, TaskRow
from perdure.storage.rows.sql import IDS, Sql
from perdure.tasks.forks.replay import Replay
from perdure.tasks.rules.identities import UNWINDING, Earlier
from perdure.tasks.rules.memos import EMPTY_MAP, STALE_ACCEPTED
from perdure.tasks.rules.origins import Origin
from perdure.tasks.rules.record import Script, load_script, part_of

_DELAY_OF_0001 = "\x01delay"  # that revision kept a delay's deadline in a memo
_SMALL = 256  # bytes of a value that comes with its row
_PAGE_BYTES = 1024 * 1024

# octet_length reads no large value, and md5 sends none.
_MADE_IN_STEP = f"""
SELECT identity, id::text, owner_id IS NOT NULL, called, plain, version, ordinal, batch, reuse,
    NOT (unsafe OR unwinding OR holds > 0) AND reuse IS NULL
        AND cleanup IS DISTINCT FROM 'forced' AND (outcome_status = 'faulted' OR step = 0)
        AND (step = 0 OR NOT undos_made OR undo = 'done'),
    md5(input),
    CASE WHEN NOT called OR reuse IS NOT NULL OR octet_length(input) < {_SMALL} THEN input END,
    CASE WHEN status = 'terminal' THEN outcome_status END, extract(epoch FROM ended_at)::float,
    coalesce(octet_length(outcome), 0),
    CASE WHEN status = 'terminal' AND octet_length(outcome) < {_SMALL} THEN outcome END,
    made_in, effects OR has_handler, wrote, coalesce(undo = 'done', false) OR unwinding, undos_made,
    undos_failed > 0
FROM $schema.tasks WHERE maker_id = :id AND made_in BETWEEN :step AND :last_step
    AND identity IS NOT NULL
ORDER BY made_in, ordinal
"""
_BODIES = f"SELECT id::text, {{column}} FROM $schema.tasks WHERE id = ANY({IDS})"
_OWN_MEMOS = """
SELECT name, value FROM $schema.memos WHERE task_id = :id AND step = :step AND ascii(name) = 1
"""
_SIGNALS = f"""
SELECT id::text, step = :step, extract(epoch FROM coalesce(sent_at, deadline))::float,
    CASE WHEN octet_length(value) < {_SMALL} THEN value END
FROM $schema.signals WHERE task_id = :id
"""
_ORIGIN = "SELECT origin FROM $schema.tasks WHERE id = :id"


@define
class Past:
    earlier: dict[str, Earlier] = Factory(dict)
    script: Script = Factory(Script)
    # When each was sent or expires, and its value if that is small.
    signals: dict[str, tuple[float | None, str | None]] = Factory(dict)
    # Delays and signals that a run waited for before it kept a record.
    unrecorded: set[str] = Factory(set)
    stale_accepted: int = 0  # the ordinal up to which a call's other input is no divergence
    replay: Replay | None = None


def made_in_step(
    sql: Sql, task_id: str, step: int, *, or_later: bool = False
) -> dict[str, Earlier]:
    """A fork has copies of later steps' calls too, any of which it may come to in this one."""
    last_step = AFTER_ALL_STEPS - 1 if or_later else step
    rows = sql.rows(_MADE_IN_STEP, id=task_id, step=step, last_step=last_step)
    return {identity: Earlier(*fields) for identity, *fields in rows}


def plain_calls(earlier: dict[str, Earlier], *, handler: bool) -> list[tuple[str, int]]:
    return [
        (identity, call.ordinal)
        for identity, call in earlier.items()
        if call.plain and identity.startswith(UNWINDING) == handler
    ]


def load_past(sql: Sql, task: TaskRow) -> Past:
    past, part = Past(), part_of(task.step, handler=task.unwinding)
    is_fork = task.replays_in is not None
    if task.last_made_in >= task.step:
        past.earlier = made_in_step(sql, task.id, task.step, or_later=is_fork)
    plain = plain_calls(past.earlier, handler=task.unwinding)
    script = past.script = load_script(sql, task.id, part, task.recorded_in == part, plain)
    if any(past.earlier[each].undo_failed for each in script.again & past.earlier.keys()):
        script.again.clear()  # what could not be taken back must not be done twice
    empty_maps = set()
    for name, value in sql.rows(_OWN_MEMOS, id=task.id, step=task.step) if task.has_memos else ():
        kind, _, rest = name.partition(" ")
        if kind == _DELAY_OF_0001 and not task.unwinding:
            wait = f"delay {rest.partition(' ')[2]}"
            script.deadlines.setdefault(wait, datetime.fromisoformat(load(value)).timestamp())
            past.unrecorded.add(wait)
        elif kind.startswith(EMPTY_MAP):
            empty_maps.add(rest)
        elif kind == STALE_ACCEPTED:
            past.stale_accepted = max(past.stale_accepted, int(value))
    if script.stored or not task.records_order:
        for id, awaited, time, value in sql.rows(_SIGNALS, id=task.id, step=task.step):
            past.signals[id] = time, value
            if awaited and not task.records_order:
                past.unrecorded.add(id)
    if is_fork and not task.unwinding:
        origin = Origin.load(sql.value(_ORIGIN, id=task.id))
        origin = origin if task.replays_in == task.step else evolve(origin, next_call=None)
        past.replay = Replay(origin, past.earlier, empty_maps)
    return past


def read_bodies(sql: Sql, column: Literal["input", "outcome"], ids: list[str]) -> dict[str, str]:
    rows = sql.rows(_BODIES.format(column=column), ids=id_array(ids))
    return {str(id): text for id, text in rows}


def next_page(calls: Iterable[Earlier]) -> list[Earlier]:
    """The first of these calls whose outcomes are still in the store, up to about a megabyte."""
    page: list[Earlier] = []
    size = 0
    for call in calls:
        if call.status is not None and call.outcome is None and call.size:
            if page and size + call.size > _PAGE_BYTES:
                break
            page.append(call)
            size += call.size
    return page
