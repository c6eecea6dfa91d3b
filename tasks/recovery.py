"""What an operator asks of a task that has ended: to be retried, or to be undone."""

from perdure.storage.errors import Advice, Refused
from perdure.storage.rows.records import TaskRow
from perdure.storage.rows.sql import Sql
from perdure.tasks.forks.cuts import listing, refuse_eval_fork
from perdure.tasks.forks.reopening import ByHand, how_it_ended, reopen, to_reopen
from perdure.tasks.forks.trees import Node, load_tree
from perdure.tasks.outcomes import Failed, Faulted, StoredOutcome
from perdure.tasks.queue.diverged import accept_all_stale, retry_diverged
from perdure.tasks.rules.ownership import count_activity, holders
from perdure.tasks.rules.undoing import (
    append_undo,
    count_failed_undo,
    has_work_to_undo,
    undo_id,
    undo_subtrees,
)
from perdure.tasks.rules.work import TaskWork

# A run has submissions, or was made together with the conversation that it responds in.
_IS_RUN = """
SELECT FROM $schema.submissions WHERE conversation_id = :conversation_id AND run_id = :id
UNION ALL
SELECT FROM $schema.conversations c, $schema.tasks t
WHERE c.id = :conversation_id AND t.id = :id
    AND (c.responder, c.created_at) = (t.name, t.created_at)
LIMIT 1
"""
_FAILED_UNDOS = "undo = 'failed' AND family_id = :family_id ORDER BY undo_order DESC"


def _refuse_child(work: TaskWork, task: TaskRow, verb: str) -> None:
    if task.owner_id is not None:
        top = next(holder for holder in holders(work, task) if holder.owner_id is None)
        raise Refused(
            f"{task.label} is a child, whose owner has acted on its outcome.",
            advice=f"{verb} {top.label} instead.",
        )


def _complete_again(work: TaskWork, task: TaskRow) -> None:
    """Have an ended task own some undos, and end when they have."""
    task.status = "completing"
    work.save(task)
    work.unsettled.append(task)
    count_activity(work, task, +1)


def undo_task(work: TaskWork, task_id: str, family_id: str) -> None:
    task = work.get(TaskRow, task_id, family_id)
    _refuse_child(work, task, "Undo")
    if task.outcome_status is None or (task.status != "terminal" and not task.undos_made):
        raise Refused(
            f"{task.label} is {task.status}, and only a run that has ended can be undone.",
            advice="Abort it, which undoes its work too.",
        )
    if has_work_to_undo(task) and task.status == "terminal":
        _complete_again(work, task)
        undo_subtrees(work, task, [task])
    elif not task.undos_made:
        tree = load_tree(work.flushed(), task_id).walk()
        lasting = [path for path, node in tree if node.has_effects]
        raise Refused(
            f"{task.label} ran no call that has an undo, so nothing was taken back."
            + (
                f" These have effects, and were reused or had none: {listing(lasting)}."
                if lasting
                else ""
            ),
            advice="Take them back by hand, and give their tasks an undo for later runs.",
        )


def retry_task(
    work: TaskWork, task_id: str, family_id: str, terms: ByHand, *, discard_cleanup: bool
) -> None:
    task = work.get(TaskRow, task_id, family_id)
    if task.status != "terminal":
        retry_diverged(work, task_id, family_id, reuse_stale=terms.reuse_stale)
        return
    _refuse_child(work, task, "Retry")
    refuse_eval_fork(task, "Retry")
    if task.undos_failed:
        _retry_undos(work, task)
        return
    sql = work.flushed()
    _refuse_ending(sql, task)
    _refuse_calls_in_the_way(sql, load_tree(sql, task_id), terms, discard_cleanup)
    reopen(work, task, terms)
    if terms.reuse_stale:
        accept_all_stale(work, task)


def _retry_undos(work: TaskWork, task: TaskRow) -> None:
    _complete_again(work, task)
    for target in work.select(TaskRow, _FAILED_UNDOS, family_id=task.family_id):
        if target is task or task in holders(work, target):
            target.undo = "running"
            count_failed_undo(work, target, -1)
            undo = work.get(TaskRow, undo_id(target.id), task.family_id)
            # Its first owner may have ended, and must not be given a live child.
            undo.owner_id = undo.maker_id = task.id
            undo.conversation_id, undo.awaiting = task.conversation_id, 0
            reopen(work, undo, ByHand())
            append_undo(work, task, undo)


def _refuse_ending(sql: Sql, task: TaskRow) -> None:
    if task.outcome_status not in ("failed", "faulted"):
        raise Refused(
            f"{task.label} ended {task.outcome_status}, and only a task that failed, faulted or"
            " diverged can be retried.",
            advice="Fork it, or start it anew.",
        )
    if sql.rows(_IS_RUN, conversation_id=task.conversation_id, id=task.id):
        raise Refused(
            f"{task.label} was a run of conversation {task.conversation_id}, which has"
            " recorded how it ended.",
            advice=Advice.named(
                "proceed", "Call the conversation's proceed() to start another run."
            ),
        )


def _refuse_calls_in_the_way(sql: Sql, root: Node, terms: ByHand, discard_cleanup: bool) -> None:
    paths = {node: path for path, node in root.walk()} | {root: f"{root.task.name} itself"}
    out_of_reach = [root] if root.is_undone else []
    cleanups: list[Node] = []
    interrupted = [root] if root.task.unsafe else []
    stack = [root]
    while stack:
        ended = how_it_ended(sql, node := stack.pop())
        members = ended.wait["on"] if ended.wait else ()
        out_of_reach += [
            call
            for call in node.own_calls
            if (call.is_undone or call.task.undos_made)
            and call.task.made_in != node.task.step
            and call.task.id not in members
        ]
        cleanups += ended.cleanups
        interrupted += [call for call in ended.culprits if _was_interrupted(call)]
        stack += to_reopen(node, ended)

    def refuse(nodes: list[Node], why: str, advice: str) -> None:
        if nodes:
            names = listing([paths[node] for node in nodes])
            raise Refused(f"{root.task.label} cannot be retried: {why}: {names}.", advice=advice)

    refuse(
        out_of_reach,
        "these have been undone, and a retry would not run them again",
        "Fork it, or start it anew.",
    )
    refuse(
        [] if discard_cleanup else cleanups,
        "its code made these calls while handling its error",
        Advice.named(
            "discard_cleanup", "If it may go on in spite of them, pass discard_cleanup=True."
        ),
    )
    refuse(
        [] if terms.repeat_effects else interrupted,
        "these are unsafe, and may have had their effects before they were cut off",
        Advice.named("retry_effects", "If they may run again, pass repeat_effects=True."),
    )


def _was_interrupted(call: Node) -> bool:
    task = call.task
    if not task.unsafe or task.undo == "done":
        return False
    outcome = StoredOutcome(str(task.outcome_status), str(call.outcome)).bad()
    is_timeout = isinstance(outcome, Faulted) and outcome.error_type == "TimeoutError"
    return task.marked or is_timeout or outcome == Failed(message="interrupted")
