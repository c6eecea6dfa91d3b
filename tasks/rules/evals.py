"""How a fork runs in an eval: no call of it has outside effects."""

from perdure.storage.errors import Refused
from perdure.storage.rows.records import TaskRow
from perdure.tasks.definition import Spec
from perdure.tasks.outcomes import Faulted, StoredOutcome
from perdure.tasks.rules.labels import eval_source
from perdure.tasks.rules.lifecycle import decide
from perdure.tasks.rules.ownership import holders, mark
from perdure.tasks.rules.work import TaskWork


class NewEffect(Refused):
    """An eval did not let a call run."""


def new_effect(what: str) -> NewEffect:
    return NewEffect(f"{what}, so the eval ended this fork.")


def is_new_effect(outcome: object) -> bool:
    return isinstance(outcome, Faulted) and outcome.error_type == NewEffect.__name__


# Each call of the source stands in for one call of the fork, so a second refund is noticed.
_RECORDED = """
WITH RECURSIVE tree (id) AS (
    SELECT CAST(:source AS uuid)
    UNION
    SELECT below.id FROM tree, LATERAL (
        SELECT id FROM $schema.tasks WHERE maker_id = tree.id
        UNION ALL
        SELECT t.id FROM $schema.conversations c, LATERAL (
            SELECT id FROM $schema.tasks WHERE conversation_id = c.id OFFSET 0
        ) t WHERE c.owner_id = tree.id
    ) below
)
SELECT outcome_status, outcome FROM $schema.tasks
WHERE id = ANY(ARRAY(TABLE tree)) AND name = :name AND input = :input AND status = 'terminal'
ORDER BY created_at, ordinal LIMIT 1 OFFSET (
    SELECT count(*) FROM $schema.tasks WHERE conversation_id = :conversation_id
        AND name = :name AND input = :input AND reuse IN ('reused', 'stale')
)
"""


def withheld_by_eval(work: TaskWork, task: TaskRow, spec: Spec) -> bool:
    """End a task that has effects with its recorded outcome, or else end its whole fork."""
    has_effects = task.effects or spec.has_effects or spec.code.handler_has_effects
    if not (has_effects and task.labels and (source := eval_source(task.labels))):
        return False
    recorded = work.flushed().row(
        _RECORDED,
        source=source,
        name=task.name,
        input=task.body["input"],
        conversation_id=task.conversation_id,
    )
    task.effects = True
    if recorded is not None and task.maker_id is not None:
        task.reuse = "reused"
        decide(work, task, StoredOutcome(*recorded))
    else:
        error = new_effect(f"{task.name} has outside effects, and its source had no such call")
        decide(work, task, StoredOutcome.of_error(error))
        mark(work, list(holders(work, task))[-1:], force=True)
    return True
