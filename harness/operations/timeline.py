"""A task and its place among others: its owners, and an outline of all that is below it."""

from collections import Counter, defaultdict
from decimal import Decimal
from typing import Any

from attrs import define, frozen

from perdure.operations.activity import Excerpt, read_tail
from perdure.operations.task_summaries import TaskSummary, summarize
from perdure.storage.codec.json_text import Json
from perdure.storage.ids import id_array, not_found
from perdure.storage.notes import NOTE, shown
from perdure.storage.rows.records import Status, TaskRow
from perdure.storage.rows.sql import IDS, Sql
from perdure.tasks.info import NOT_DORMANT, TaskInfo, describe_tasks
from perdure.tasks.outcomes import shown_result
from perdure.tasks.rules.undoing import has_work_to_undo
from perdure.tasks.rules.usage import Usage, total

_MOST_TASKS = 50_000
_MOST_OWNERS = 50
_MOST_READ = 4000  # characters of an input

_COLUMNS = """
id, name, identity, made_in, ordinal, reuse, created_at, ended_at, status,
CASE WHEN status = 'terminal' THEN outcome_status WHEN marked THEN 'aborting' ELSE status END
    AS state,
CASE WHEN :to_compare THEN hashtextextended(outcome, 0) END AS outcome_hash,
CASE WHEN :to_compare AND (effects OR has_handler) THEN hashtextextended(input, 0) END
    AS effect_hash
"""
# A guest is a task of a conversation that the tree owns, such as a subagent's run. It is no call.
_TREE = f"""
WITH RECURSIVE tree AS (
    SELECT CAST(NULL AS uuid) AS parent_id, false AS guest, {_COLUMNS}
    FROM $schema.tasks WHERE id = :id
    UNION ALL
    SELECT tree.id, below.* FROM tree, LATERAL (
        SELECT tree.guest, {_COLUMNS} FROM $schema.tasks
        WHERE maker_id = tree.id AND owner_id IS NOT NULL AND {NOT_DORMANT}
        UNION ALL
        SELECT true, t.* FROM $schema.conversations c, LATERAL (
            SELECT {_COLUMNS} FROM $schema.tasks
            WHERE conversation_id = c.id AND owner_id IS NULL AND NOT background OFFSET 0
        ) t WHERE c.owner_id = tree.id
    ) below
)
SELECT id::text, parent_id::text, guest, name, identity, status, state, outcome_hash, effect_hash,
    reuse, date_part('epoch', created_at),
    date_part('epoch', coalesce(ended_at, (SELECT $schema.now()))),
    spent.*
FROM (SELECT * FROM tree LIMIT :most) part, LATERAL (
    SELECT sum(cost), sum(input_tokens), sum(output_tokens) FROM $schema.usages
    WHERE task_id = part.id
) spent
ORDER BY guest, CASE WHEN guest THEN created_at END, made_in, ordinal
"""
_INPUTS = f"SELECT id::text, left(input, {_MOST_READ}) FROM $schema.tasks WHERE id = ANY({IDS})"
_OWNERS = f"""
WITH RECURSIVE line (id, name, identity, owner_id, conversation_id, status, height) AS (
    SELECT id, name, identity, owner_id, conversation_id, status, 0
    FROM $schema.tasks WHERE id = :id
    UNION ALL
    SELECT t.id, t.name, t.identity, t.owner_id, t.conversation_id, t.status, height + 1
    FROM line, $schema.tasks t WHERE height < {_MOST_OWNERS} AND t.id = coalesce(
        line.owner_id, (SELECT owner_id FROM $schema.conversations WHERE id = line.conversation_id)
    )
)
SELECT id::text, name, CASE WHEN owner_id IS NOT NULL THEN identity END, status = 'terminal'
FROM line ORDER BY height DESC
"""


@define(eq=False)
class Span:
    id: str
    parent_id: str | None
    guest: bool
    name: str
    identity: str | None
    status: Status
    state: str  # its status, how it ended, or aborting
    outcome_hash: int | None
    effect_hash: int | None  # of its input, if it has effects
    reuse: str | None
    start: float
    end: float
    cost: Decimal  # its own and its subtree's
    depth: int = 0
    parent: "Span | None" = None

    @property
    def path(self) -> str:
        """As a fork of the tree's root names it."""
        parts, span = [], self
        while span.parent is not None:
            parts.append(span.identity or span.name)
            span = span.parent
        return "/".join(reversed(parts))


@frozen
class Timeline:
    root: Span
    spans: list[Span]  # each before what it made
    spent: Usage
    inherited: Usage
    is_partial: bool
    states: Counter[str]


@frozen
class Link:
    id: str
    name: str
    identity: str | None  # None where a conversation owns it
    has_ended: bool


@frozen
class Overview:
    task: TaskInfo[Any]
    summary: TaskSummary
    timeline: Timeline
    line: list[Link]  # from the topmost owner down to the task itself
    output: Excerpt
    can_undo: bool


def read_overview(sql: Sql, id: str) -> Overview:
    # The task is read first: if it has ended, so has all else that is read here.
    task, (summary,) = read_info(sql, id), summarize(sql, [id])
    return Overview(
        task,
        summary,
        read_timeline(sql, id),
        read_line(sql, id),
        read_tail(sql, id),
        has_work_to_undo(sql.require(TaskRow, id)),
    )


def read_line(sql: Sql, id: str) -> list[Link]:
    return [Link(*row) for row in sql.rows(_OWNERS, id=id)]


def read_info(sql: Sql, id: str) -> TaskInfo[Any]:
    """Its result is JSON, even in a process that knows its type."""
    infos = describe_tasks(sql, lambda name, version: shown_result, "id = :id", id=id)
    if not infos:
        raise not_found("task", id)
    return infos[0]


def read_timeline(sql: Sql, id: str, *, to_compare: bool = False) -> Timeline:
    """`to_compare`: whole however large it is, and with the hashes of its outcomes."""
    most = None if to_compare else _MOST_TASKS
    rows = sql.rows(_TREE, id=id, most=most, to_compare=to_compare)
    if not rows:
        raise not_found("task", id)
    below: dict[str | None, list[Span]] = defaultdict(list)
    usages: dict[bool, list[Usage]] = {False: [], True: []}
    for *columns, cost, input_tokens, output_tokens in rows:
        span = Span(*columns, cost or Decimal(0))  # type: ignore[call-arg]
        below[span.parent_id].append(span)
        if cost is not None:
            usage = Usage(
                input_tokens=int(input_tokens), output_tokens=int(output_tokens), cost=cost
            )
            usages[span.reuse is not None].append(usage)
    (root,) = stack = below.pop(None)
    spans = []
    while stack:
        spans.append(span := stack.pop())
        for child in reversed(below.get(span.id, ())):
            child.parent, child.depth = span, span.depth + 1
            stack.append(child)
    for span in reversed(spans):
        if span.parent is not None:
            span.parent.cost += span.cost
    states = Counter(span.state for span in spans[1:])
    spent, inherited = total(usages[False]), total(usages[True])
    return Timeline(root, spans[1:], spent, inherited, len(rows) == most, states)


def read_input_starts(sql: Sql, ids: list[str]) -> dict[str, Json]:
    """Each task's input, or for a long one the start of its JSON text."""
    return {
        id: shown(text) if len(text) < _MOST_READ else text.partition(NOTE)[0]
        for id, text in sql.rows(_INPUTS, ids=id_array(ids))
    }


def cut_in_run(line: list[Link]) -> tuple[Link, str] | None:
    """The run that a call is part of, and its path there."""
    tops = [index for index, link in enumerate(line) if link.identity is None]
    if not tops or tops[-1] == len(line) - 1:
        return None
    return line[tops[-1]], "/".join(str(link.identity) for link in line[tops[-1] + 1 :])
