"""The shape of the queue, which a worker reads by skipping through its index.

    name    each has its share of a worker
    lane    the version, or a special one, so that no worker reads past tasks that it cannot run
    stage   a new run, a call, a task that goes on after a wait, or an aborted one
    rank    the priority, negated
    line    the task's values of `Spec.line_labels`

The first four make a `Queue`. A worker reads only the heads of queues and lines, so what is held
back costs the same however much of it there is. A task stands in a line only once it is due and a
process that has its definition has sorted it. Until then its line is "".
"""

import hashlib
import json
from collections.abc import Mapping
from typing import NamedTuple

from attrs import Factory, define

from perdure.storage.rows.records import ABORTED, AT_ONCE, SET_ASIDE_LANE, TaskRow
from perdure.storage.rows.sql import Sql
from perdure.tasks.definition import Spec
from perdure.tasks.rules.labels import load_labels

KNOWN = "json_to_recordset(CAST(:known AS json)) AS k(name text, version int, migrates boolean)"
IS_FIT = "(unfit_workers IS NULL OR CAST(:worker_id AS uuid) <> ALL(unfit_workers))"
LINES_PER_PAGE = 500

_AFTER_VALUE = "\x1f"  # below every character of a label
_VALUE_LENGTH = 32  # from which a value is hashed, so that a line fits in the index
_MOST_DUE_RANKS = 32
_LINES_PER_SHARE = 8  # in one turn of a value of `fair_by`
_SORTED_AT_A_TIME = 1000

_HEADS = f"""
WITH RECURSIVE queues (name, version, migrates, lane, stage, rank, due_ranks, wait, has_lines) AS (
    SELECT name, version, migrates, coalesce(CAST(:lane AS int), -1000), -1, 0, 0,
        NULL::float, false
    FROM {KNOWN}
    UNION ALL
    SELECT q.name, q.version, q.migrates, n.lane, n.stage, n.rank,
        CASE WHEN (n.lane, n.stage) = (q.lane, q.stage) THEN q.due_ranks ELSE 0 END
            + (coalesce(head.wait <= 0, false) OR head.has_lines)::int,
        head.wait, head.has_lines
    FROM queues q, LATERAL (
        SELECT lane, stage, rank FROM $schema.tasks
        WHERE name = q.name AND run_at IS NOT NULL AND (lane, stage, rank) > (
            q.lane, q.stage,
            CASE WHEN q.due_ranks < {_MOST_DUE_RANKS} THEN q.rank ELSE {2**31 - 1} END
        ) ORDER BY lane, stage, rank LIMIT 1
    ) n, LATERAL (
        SELECT (
            n.lane <= 0 OR n.lane = coalesce(CAST(:lane AS int), q.version) OR q.migrates
        ) AND (n.lane <> {SET_ASIDE_LANE} OR :with_set_aside) AS is_served
    ) s, LATERAL (
        SELECT (
            SELECT extract(epoch FROM run_at - $schema.now())::float FROM $schema.tasks
            WHERE s.is_served AND name = q.name AND lane = n.lane AND stage = n.stage
                AND rank = n.rank AND line = '' AND run_at IS NOT NULL
                AND coalesce(version, 0) <= q.version AND {IS_FIT}
            ORDER BY run_at LIMIT 1
        ) AS wait, (
            SELECT line FROM $schema.tasks
            WHERE s.is_served AND name = q.name AND lane = n.lane AND stage = n.stage
                AND rank = n.rank AND line > '' AND run_at IS NOT NULL
            ORDER BY line LIMIT 1
        ) IS NOT NULL AS has_lines OFFSET 0
    ) head
    WHERE n.lane <= coalesce(CAST(:lane AS int), q.version)
)
SELECT name, lane, stage, rank, wait, has_lines FROM queues WHERE wait IS NOT NULL OR has_lines
UNION ALL
SELECT name, NULL, NULL, NULL, NULL, NULL FROM {KNOWN}
WHERE (SELECT at FROM $schema.pauses WHERE name = k.name) IS NOT NULL
"""

_IN_QUEUE = "name = :name AND lane = :lane AND stage = :stage AND rank = :rank"

# On coming to a share whose last turn was cut short, it goes on where that stopped.
_LINES = f"""
WITH RECURSIVE lines (line, labels, after, share, count) AS (
    SELECT NULL::text COLLATE "C", NULL::text, CAST(:after AS text) COLLATE "C",
        NULL::text COLLATE "C", 0
    UNION ALL
    SELECT CASE WHEN x.stopped_at IS NULL THEN n.line END, n.labels,
        CASE
            WHEN x.stopped_at IS NOT NULL THEN x.stopped_at
            WHEN :is_fair AND x.count >= {_LINES_PER_SHARE} THEN n.share || chr(31) || chr(1114111)
            ELSE n.line
        END,
        n.share, CASE WHEN x.stopped_at IS NULL THEN x.count ELSE 0 END
    FROM lines l, LATERAL (
        SELECT line, labels, split_part(line, chr(31), 1) AS share FROM $schema.tasks
        WHERE {_IN_QUEUE} AND line > l.after AND run_at IS NOT NULL
        ORDER BY line, run_at, ordinal LIMIT 1
    ) n, LATERAL (
        SELECT CASE WHEN n.share = l.share THEN l.count + 1 ELSE 1 END AS count,
            CASE WHEN n.share IS DISTINCT FROM l.share THEN CAST(:stops AS jsonb) ->> n.share END
                AS stopped_at
    ) x
)
SELECT line, labels, share, count FROM lines WHERE share IS NOT NULL LIMIT {LINES_PER_PAGE}
"""

# A row's place is derived from the rest of it, so this needs no family's lock.
_SORT = f"""
WITH sorted AS (
    UPDATE $schema.tasks SET rank = -coalesce(priority, :priority), line = (
        SELECT string_agg(
            CASE WHEN length(value) < {_VALUE_LENGTH} THEN value
            ELSE left(encode(sha256(convert_to(value, 'UTF8')), 'hex'), {_VALUE_LENGTH})
            END || chr(31), '' ORDER BY n
        ) FROM json_array_elements_text(CAST(:labels AS json)) WITH ORDINALITY AS l(label, n),
            coalesce(labels::json ->> label, '') AS value
    ) WHERE id = ANY(ARRAY(
        SELECT id FROM $schema.tasks
        WHERE {_IN_QUEUE} AND line = '' AND run_at <= (SELECT $schema.now())
        ORDER BY run_at {{order}} LIMIT {_SORTED_AT_A_TIME} FOR NO KEY UPDATE SKIP LOCKED
    )) RETURNING 1
)
SELECT count(*) FROM sorted
"""
_SORT_OLDEST, _SORT_NEWEST = _SORT.format(order="ASC"), _SORT.format(order="DESC")


class Queue(NamedTuple):
    name: str
    lane: int
    stage: int
    rank: int

    def is_sorted(self, spec: Spec) -> bool:
        """Whether its tasks are claimed from lines."""
        return bool(spec.line_labels) and self.lane >= 0 and not self.stage & ABORTED


class Head(NamedTuple):
    wait: float | None  # seconds until the first task that is in no line is due
    has_lines: bool


class Line(NamedTuple):
    name: str
    labels: str | None  # of its first task


def queue_heads(
    sql: Sql, worker_id: str, known: str, lane: int | None, *, with_set_aside: bool
) -> tuple[dict[Queue, Head], set[str]]:
    """The queues that a worker can serve, and its paused names. An eval's serves one `lane`."""
    heads, paused = {}, set()
    rows = sql.rows(
        _HEADS, known=known, worker_id=worker_id, lane=lane, with_set_aside=with_set_aside
    )
    for name, its_lane, stage, rank, wait, has_lines in rows:
        if its_lane is None:
            paused.add(name)
        else:
            heads[Queue(name, its_lane, stage, rank)] = Head(wait, has_lines)
    return heads, paused


def _shortened(value: str) -> str:
    """As `_SORT` does it. Values such as URLs differ only at their ends."""
    if len(value) < _VALUE_LENGTH:
        return value
    return hashlib.sha256(value.encode()).hexdigest()[:_VALUE_LENGTH]


def sort_as_stored(task: TaskRow, spec: Spec) -> None:
    if spec.line_labels and task.run_at == AT_ONCE:
        labels = load_labels(task.labels)
        values = (_shortened(labels.get(name, "")) for name in spec.line_labels)
        priority = spec.priority if task.priority is None else task.priority
        task.sorted_as = -priority, "".join(value + _AFTER_VALUE for value in values)


def sort_due(sql: Sql, queue: Queue, spec: Spec) -> int:
    """Put some due tasks in their lines: of a flood both ends, so as to miss no newcomer."""
    terms = queue._asdict() | {"priority": spec.priority, "labels": json.dumps(spec.line_labels)}
    count: int = sql.value(_SORT_OLDEST, **terms)
    if count == _SORTED_AT_A_TIME:
        count += sql.value(_SORT_NEWEST, **terms)
    return count


@define
class Round:
    """A way round the lines of one queue, a page at a time."""

    after: str = ""
    _stops: dict[str, str] = Factory(dict)  # by share

    def next_page(self, sql: Sql, queue: Queue, spec: Spec) -> Mapping[str, list[Line]]:
        """The next lines, by share. `after` is "" again at the end of the round."""
        is_fair = spec.fair_by is not None
        rows = sql.rows(
            _LINES,
            **queue._asdict(),
            after=self.after,
            is_fair=is_fair,
            stops=json.dumps(self._stops),
        )
        shares: dict[str, list[Line]] = {}
        for name, labels, share, count in rows:
            self._stops.pop(share, None)
            if name is not None:
                shares.setdefault(share if is_fair else name, []).append(Line(name, labels))
                if is_fair and count >= _LINES_PER_SHARE:
                    self._stops[share] = name
        if len(rows) < LINES_PER_PAGE:
            self.after = ""
        else:
            name, _, share, _ = rows[-1]
            self.after = share + _AFTER_VALUE + "\U0010ffff" if is_fair else name
            if is_fair and name is not None:
                self._stops[share] = name
        return shares

    def stop_at(self, line: Line, of_share: list[Line]) -> None:
        """Have the share's next turn begin after this line."""
        if line is not of_share[-1]:
            self._stops[line.name.partition(_AFTER_VALUE)[0]] = line.name

    @property
    def is_whole(self) -> bool:
        """Whether the next page begins with the first line, and leaves none out."""
        return not (self.after or self._stops)
