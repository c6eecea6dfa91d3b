"""Evals, as the forks that they have left in the store show them."""

from datetime import datetime

from attrs import field, frozen

from perdure.operations.forks import Run, compare_in_outline, read_run
from perdure.operations.moments import in_utc
from perdure.storage.errors import NotFound
from perdure.storage.rows.sql import Sql
from perdure.storage.sealing import Keys
from perdure.tasks.rules.evals import is_new_effect
from perdure.tasks.rules.labels import EVAL, EVAL_LANE, dump_labels, label_ids

_MOST_FORKS = 5_000

_NEWEST = f"""
SELECT CAST(labels AS json) ->> '{EVAL_LANE}' AS lane, min(name), count(*), min(created_at)
FROM (
    SELECT id FROM $schema.conversations WHERE parent_id IS NOT NULL
    ORDER BY parent_id DESC LIMIT {_MOST_FORKS}
) c, LATERAL (
    SELECT name, labels, created_at FROM $schema.tasks
    WHERE conversation_id = c.id AND owner_id IS NULL ORDER BY created_at, ordinal LIMIT 1
) fork
WHERE strpos(labels, '"{EVAL_LANE}"') > 0 GROUP BY lane ORDER BY min(created_at) DESC LIMIT 100
"""
_TRIALS = f"""
SELECT fork.id::text, fork.source_id::text, fork.status = 'terminal' AND coalesce(
    fork.outcome_status <> 'completed'
        AND (SELECT outcome_status FROM $schema.tasks WHERE id = fork.source_id) = 'completed',
    false
) AS got_worse
FROM $schema.labels l, LATERAL (
    SELECT id, status, outcome_status,
        CAST(CAST(labels AS json) ->> '{EVAL}' AS uuid) AS source_id
    FROM $schema.tasks WHERE id = l.id AND maker_id IS NULL AND origin IS NOT NULL OFFSET 0
) fork WHERE l.label = CAST(:label AS uuid) ORDER BY got_worse DESC, fork.id
"""


@frozen
class EvalSummary:
    id: str
    name: str  # of one of its tasks
    runs: int
    at: datetime = field(converter=in_utc)


@frozen
class Pair:
    fork_id: str
    source_id: str
    got_worse: bool  # its source completed, and it did not


@frozen
class Verdict:
    word: str
    fork: Run
    source: Run | None  # None if it has been pruned
    changed_calls: list[str]


def list_evals(sql: Sql) -> list[EvalSummary]:
    """Newest first, among the forks of the newest runs."""
    return [EvalSummary(*row) for row in sql.rows(_NEWEST)]


def list_pairs(sql: Sql, id: str) -> list[Pair]:
    """Those that got worse come first."""
    labels = label_ids(dump_labels({EVAL_LANE: id})) if id.isascii() and id.isdigit() else ()
    if not (pairs := [Pair(*row) for label in labels for row in sql.rows(_TRIALS, label=label)]):
        raise NotFound(f"There is no eval {id[:60]!r}. Its forks may have been pruned.")
    return pairs


def judge(sql: Sql, pair: Pair, keys: Keys) -> Verdict:
    fork = read_run(sql, pair.fork_id)
    try:
        source = read_run(sql, pair.source_id)
    except NotFound:
        return Verdict("source pruned", fork, None, [])
    if fork.task.status != "terminal":
        return Verdict("running", fork, source, [])
    comparison = compare_in_outline(sql, source, fork, keys)
    outcomes = [fork.task.outcome, *(row.b.outcome for row in comparison.calls if row.b)]
    if any(map(is_new_effect, outcomes)):
        word = "new effects"
    else:
        word = "got worse" if pair.got_worse else "changed" if comparison.changed else "same"
    return Verdict(word, fork, source, [row.identity for row in comparison.calls if row.changed])
