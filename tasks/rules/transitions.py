"""What a running task can do next, and the fence that every one of its writes passes."""

from collections.abc import Callable
from datetime import datetime, timedelta

from attrs import define, frozen

from perdure.storage.codec.json_text import Json, dump
from perdure.storage.errors import Refused
from perdure.storage.rows.records import TaskRow
from perdure.tasks.definition import Spec
from perdure.tasks.outcomes import Failed, Faulted, StoredOutcome
from perdure.tasks.rules.labels import eval_source
from perdure.tasks.rules.lifecycle import decide
from perdure.tasks.rules.origins import Origin
from perdure.tasks.rules.ownership import active_children, mark, mark_subtrees
from perdure.tasks.rules.signals import SignalKey, begin_sleep
from perdure.tasks.rules.suspicion import Crash, note_crash, note_start
from perdure.tasks.rules.undoing import arm
from perdure.tasks.rules.waits import begin_wait
from perdure.tasks.rules.work import CHORES_HINT, TaskWork

_REMEMBERED_UNFIT_WORKERS = 200


class Superseded(Refused):
    """The task is no longer this execution's to run."""


class Marked(Refused):
    """The task is being aborted, so its phase may store no more."""


@define(eq=False)
class Fence:
    """Proof that an execution still has its task. Every claim raises the task's `epoch`."""

    task_id: str
    family_id: str
    epoch: int
    eager: Callable[[TaskWork], None] | None = None  # for a call that runs before it is stored
    revoked: bool = False  # by this process, whatever the row says

    def holds(self, work: TaskWork) -> TaskRow | None:
        if self.revoked:
            return None
        if self.eager is not None:
            self.eager(work)
        task = work.look_up(TaskRow, self.task_id, self.family_id)
        if task is not None and task.places:
            work.placed.append(task)
        return task if task and task.status == "running" and task.epoch == self.epoch else None

    def check(self, work: TaskWork, *, despite_abort: bool = False) -> TaskRow:
        task = self.holds(work)
        if task is None or task.cleanup == "forced":
            raise Superseded(
                f"Task {self.task_id} is no longer running here, so nothing was stored. Let the"
                " phase return: the task goes on from its last checkpoint."
            )
        if task.marked and not (task.unwinding or despite_abort):
            raise Marked(
                f"{task.label} is being aborted, so nothing was stored. Let the phase return: its"
                " abort handler runs next."
            )
        return task


@frozen
class StoredCheckpoint:
    """A checkpoint as it is stored."""

    phase: str
    args: str
    counts: str


def _advance(work: TaskWork, task: TaskRow, to: StoredCheckpoint) -> None:
    task.step += 1
    task.phase, task.attempt, task.restarts = to.phase, 1, 0
    task.write("args", to.args)
    task.write("counts", to.counts)
    task.write("wake", "null")
    work.save(task)


def checkpoint(work: TaskWork, task: TaskRow, at: StoredCheckpoint) -> None:
    _advance(work, task, at)
    work.record_event(task, "checkpoint", with_checkpoint=True)


def wait(work: TaskWork, task: TaskRow, on: list[str], policy: str, then: StoredCheckpoint) -> None:
    _advance(work, task, then)
    task.worker_id = None
    begin_wait(work, task, on, policy)
    work.record_event(task, "wait", {"on": on, "policy": policy}, with_checkpoint=True)


def sleep(
    work: TaskWork,
    task: TaskRow,
    until: datetime | None,
    keys: list[SignalKey],
    then: StoredCheckpoint,
) -> None:
    _advance(work, task, then)
    task.worker_id = None
    if until is not None and _has_slept_in_source(work, task):
        until = min(until, work.now())
    work.record_event(task, "sleep", begin_sleep(work, task, until, keys), with_checkpoint=True)


def _has_slept_in_source(work: TaskWork, task: TaskRow) -> bool:
    if eval_source(task.labels):
        return True
    return task.inherits and task.step in Origin.load(work.body(task, "origin")).woke_in


def release(work: TaskWork, task: TaskRow, delay: float = 0) -> None:
    """Let go of a running task, so that it is claimed again at its last checkpoint."""
    task.worker_id = None
    work.save(task)
    work.unsettled.append(task)
    if task.awaits_abort:
        task.status = "waiting" if task.holds else "pending"
        return
    task.status = "pending"
    if delay:
        work.enqueue(task, work.now() + timedelta(seconds=delay))
    else:
        work.enqueue(task)


def retry(work: TaskWork, task: TaskRow, delay: float, error: Json) -> None:
    work.record_event(task, "retry", {"attempt": task.attempt, "delay": delay, **error})
    task.attempt += 1
    release(work, task, delay)


def begin_cleanup(work: TaskWork, task: TaskRow) -> bool:
    """Abort a task's subtree, and once that has ended let the task's own code make calls again."""
    if task.holds and task.cleanup != "running":
        children = [child for child in active_children(work, [task]) if not child.undoes]
        mark(work, children)  # a timeout has marked nothing yet
        mark_subtrees(work, [task])
        return False
    task.cleanup = "running"
    work.save(task)
    return True


def end_cleanup(work: TaskWork, task: TaskRow) -> None:
    """Note that a marked task's own code is over. Its abort handler comes next."""
    task.cleanup = "forced" if task.cleanup == "forced" else "done"
    release(work, task)


def cut_off(work: TaskWork, task: TaskRow, *, crash: Crash | None = None, delay: float = 0) -> None:
    """Deal with a task whose code was stopped in the middle, through no error of its own."""
    if task.awaits_abort:
        release(work, task)
        return
    if task.unsafe and task.marked and not task.unwinding:
        end_cleanup(work, task)
        return
    if task.unsafe and not task.unwinding:
        decide(work, task, StoredOutcome.of(Failed(message="interrupted")))
        return
    blame = 0.0
    if crash is not None:
        blame = note_crash(task, crash, work.settings.lease)
        work.record_event(task, "restart", {"restarts": task.restarts})
    if blame >= work.settings.restart_limit:
        where = "its abort handler" if task.unwinding else f"phase `{task.phase}`"
        message = (
            f"The process died {task.restarts} times while {task.name} was in {where}, which has"
            " reached the restart_limit. Look there for what ends the process, such as a lack of"
            " memory."
        )
        fault = Faulted(message=message, error_type="RestartLimit", traceback="")
        decide(work, task, StoredOutcome.of(fault))
    else:
        release(work, task, delay)


def set_aside(work: TaskWork, task: TaskRow, worker_id: str, reason: str, detail: str) -> None:
    """Leave a task for other workers, because this one's code does not fit it."""
    task.unfit_workers = [*(task.unfit_workers or ()), worker_id][-_REMEMBERED_UNFIT_WORKERS:]
    task.unfit_reason, task.unfit_detail = reason, dump(detail[:2000])
    work.save(task)
    work.hints.add(CHORES_HINT)


@frozen
class Abandoned:
    task_id: str
    worker_id: str
    crash: Crash | None


def recover(work: TaskWork, family_id: str, abandoned: list[Abandoned]) -> None:
    """Take these tasks from workers that are gone, unless they have moved on meanwhile."""
    work.preload(TaskRow, [(left.task_id, family_id) for left in abandoned])
    for left in abandoned:
        task = work.get(TaskRow, left.task_id, family_id)
        if task.worker_id == left.worker_id:
            cut_off(work, task, crash=None if task.dozing else left.crash)


def begin_running(work: TaskWork, task: TaskRow, spec: Spec, worker_id: str) -> None:
    task.unsafe, task.effects = spec.unsafe, task.effects or spec.has_effects
    if spec.code.undo is not None and task.undo is None:
        arm(work, task)
    if spec.priority and task.priority is None:
        task.priority = spec.priority  # for its children
    task.places = None
    task.has_handler = spec.code.abort_handler is not None
    task.status, task.worker_id, task.run_at, task.dozing = "running", worker_id, None, False
    task.records_order = task.records_order or task.epoch == 0
    task.epoch, task.output_pieces = task.epoch + 1, 0
    if task.restarts:
        note_start(task, work.now().timestamp())
    work.save(task)


def set_dozing(work: TaskWork, task: TaskRow, dozing: bool) -> None:
    if task.dozing != dozing:
        task.dozing = dozing
        work.save(task)
