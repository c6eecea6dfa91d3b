"""Starting a task that has been claimed, and fitting it to this worker's code."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from attrs import define, evolve
from structlog.typing import FilteringBoundLogger

from perdure.storage import observer
from perdure.storage.codec import Unpinned, stored_edit
from perdure.storage.codec.json_text import dump, load
from perdure.storage.errors import InvalidValue
from perdure.storage.failures import describe
from perdure.storage.log import log
from perdure.storage.notes import from_outside, shown
from perdure.storage.rows.loading import Reads
from perdure.storage.rows.records import CALLED, ConversationRow, TaskRow
from perdure.storage.rows.sql import Sql
from perdure.storage.rows.work import Family, FamilyCache
from perdure.storage.sealing import MissingKey
from perdure.storage.settings import Settings
from perdure.tasks.definition import Spec, StoredTask
from perdure.tasks.inbox.runs import adopt_inbox_rules
from perdure.tasks.outcomes import StoredOutcome, aborted
from perdure.tasks.phases import FIRST_PHASE, Checkpoint
from perdure.tasks.rules.evals import withheld_by_eval
from perdure.tasks.rules.labels import load_labels
from perdure.tasks.rules.lifecycle import NewTask, decide
from perdure.tasks.rules.origins import Origin
from perdure.tasks.rules.parking import unpark
from perdure.tasks.rules.pinning import guarded, pin_input
from perdure.tasks.rules.record import part_of
from perdure.tasks.rules.signals import resume_sleeper, sleeps_on
from perdure.tasks.rules.suspicion import Suspicion
from perdure.tasks.rules.transitions import (
    Fence,
    StoredCheckpoint,
    begin_running,
    cut_off,
    set_aside,
)
from perdure.tasks.rules.undoing import undo_subtrees
from perdure.tasks.rules.waits import resume_waiter
from perdure.tasks.rules.work import DIVERGED, MISSING_KEY, STARTING_COLUMNS, TaskWork

_FIRST_STEP = StoredCheckpoint(FIRST_PHASE, "{}", "{}")
_FIRST_CHECKPOINT = Checkpoint(phase=FIRST_PHASE, args={})
SMALL_INPUT = 16_000
DEEPEST_EAGER = 16  # storing a call stores its eager owners first, by recursion


@define(slots=False)  # so that it is quick to copy
class Claim:
    """A task as it stood when this worker started it."""

    spec: Spec
    fence: Fence
    conversation_id: str
    input_text: str
    input: Any
    at: StoredCheckpoint
    checkpoint: Checkpoint
    step: int
    wake: str
    attempt: int
    restarts: int
    probation: float | None  # for a suspect, how long it must survive before others are tried
    unwinding: bool
    made_before: bool  # an earlier phase has made tasks, whose keys are then used up
    rerun_of: TaskRow | None  # its row as it was claimed, if an earlier run has left it anything
    trace: str | None
    labels: str | None = None
    undoes: str | None = None
    is_run: bool = False  # of its conversation
    opens_run: bool = False  # it counts toward `Settings.held_runs`
    called: bool = False
    owner_id: str | None = None
    aborting: bool = False  # it is rerun so that its code can clean up
    records_order: bool = True
    has_places: bool = False  # in limits
    inherits_slot: bool = False  # from the owner that waits for it
    eager_depth: int = 0  # how many calls in a row, down to it, began eagerly

    @property
    def reads(self) -> Reads:
        """What a run's commits need. Submissions from other processes keep outdating its rows."""
        if not self.is_run:
            return ()
        return (TaskRow, self.fence.task_id), (ConversationRow, self.conversation_id)


def log_for(claim: Claim) -> FilteringBoundLogger:
    return log.bind(
        task=claim.spec.name,
        task_id=claim.fence.task_id,
        phase=claim.at.phase,
        conversation_id=claim.conversation_id,
        **({"labels": dict(load_labels(claim.labels))} if claim.labels else {}),
    )


class _Unfit(Exception):
    """This worker's code cannot go on from what is stored."""


def can_start_from_cache(task: TaskRow) -> bool:
    return (
        all(column in task.body for column in STARTING_COLUMNS)
        and not (task.marked or task.restarts)
        and task.replays_in is None
        and (
            task.parked
            or task.status == "pending"
            or (task.status == "waiting" and task.policy != "any")
        )
    )


def opens_run(task: TaskRow) -> bool:
    """Whether a task is one that no running code can be waiting for."""
    return not task.stage & CALLED


def _has_past(task: TaskRow) -> bool:
    return (
        task.last_made_in >= task.step
        or task.recorded_in == part_of(task.step, handler=task.unwinding)
        or not task.records_order
    )


def _reruns_to_clean_up(task: TaskRow, spec: Spec) -> bool:
    """Whether a marked task was cut off in code that has waited, and may have `finally` blocks."""
    waited = task.recorded_in == task.step or (
        spec.form == "durable" and task.epoch > 0 and _has_past(task)
    )
    return (
        task.marked
        and waited
        and task.cleanup in (None, "running")
        and not (task.unwinding or spec.unsafe or task.unfit_reason == DIVERGED)
    )


def start_step(work: TaskWork, task: TaskRow, spec: Spec, worker_id: str) -> Claim | None:
    """Run a stored step here, where its owner now runs. None if it is not to run again."""
    if task.status == "running":  # its owner's last worker has not let go of it yet
        cut_off(work, task)
    if task.status != "pending" or task.marked:
        return None
    work.load_bodies([task], STARTING_COLUMNS)
    if withheld_by_eval(work, task, spec):
        return None
    begin_running(work, task, spec, worker_id)
    return claim_of(work, task, spec, task.body["input"], None)


def _migrate(task: TaskRow, input: str, spec: Spec, settings: Settings) -> tuple[str, str, str]:
    """The input, phase and arguments in the spec's version."""
    args = task.body["args"]
    if task.version is None or task.version == spec.version:
        return input, task.phase, args
    if spec.code.migration is None:
        raise _Unfit(f"Version {spec.version} has no migration from version {task.version}.")
    stored = StoredTask(
        version=task.version, input=shown(input), phase=task.phase, args=shown(args)
    )
    try:
        migrated = spec.code.migration(stored)
        what = f"the migrated {task.name}"
        return (
            dump(stored_edit(load(input), migrated.input, what, settings)),
            str(migrated.phase),
            dump(stored_edit(load(args), dict(migrated.args), what, settings)),
        )
    except Exception as error:
        message, error_type, _ = describe(error)
        raise _Unfit(
            f"The migration from version {task.version} did not return a StoredTask."
            f" {error_type}: {message}"
        ) from None


def input_as_of_today(sql: Sql, id: str, spec: Spec, settings: Settings) -> str:
    """The input of a task that has ended, migrated if this code can do that."""
    task = sql.require(TaskRow, id)
    TaskWork(sql, settings, FamilyCache()).load_bodies([task], STARTING_COLUMNS)
    with suppress(_Unfit):
        if (task.version or 0) < spec.version:
            return _migrate(task, task.body["input"], spec, settings)[0]
    return task.body["input"]


def _decode_checkpoint(
    spec: Spec, phase: str, args: str, settings: Settings
) -> tuple[Checkpoint, str]:
    """A checkpoint, and the text to store for it from now on."""
    if phase not in spec.code.phases:
        raise _Unfit(f"Version {spec.version} has no phase named {phase!r}.")
    try:
        return spec.code.phases[phase].decode(args, settings), args
    except Unpinned:
        checkpoint = spec.code.phases[phase].decode(args, settings, will_store=True)
        return checkpoint, spec.code.phases[phase].encode(checkpoint.args, settings)


def _replaced_input(work: TaskWork, task: TaskRow) -> str | None:
    """For a fork that has a new input and an inherited checkpoint: the input that it had."""
    if task.replays_in is None or task.epoch > 0:
        return None
    return Origin.load(work.body(task, "origin")).source_input


def start(work: TaskWork, task: TaskRow, spec: Spec, worker_id: str) -> Claim | None:
    """Make a due task run here. None if it was ended or set aside instead."""
    work.load_bodies([task], STARTING_COLUMNS)
    replaced, settings, stored = _replaced_input(work, task), work.settings, task.body["input"]
    # An input that no code has vouched for is at fault itself. Anything else waits for other code.
    input_at_fault = task.version is None
    try:
        input_text, phase, args = _migrate(task, replaced or stored, spec, settings)
        checkpoint, args = _decode_checkpoint(spec, phase, args, settings)
        if replaced is not None:
            input_text, input_at_fault = stored, True
        input, input_text = pin_input(work, task, spec, input_text)
    except MissingKey as error:
        set_aside(work, task, worker_id, MISSING_KEY, str(error))
        log.warning(
            "task needs a secret key that this worker lacks", task=task.name, task_id=task.id
        )
        return None
    except (_Unfit, InvalidValue) as error:
        if input_at_fault:
            task.write("input", guarded(work, spec, from_outside(stored)))
            decide(work, task, StoredOutcome.of_error(error))
            return None
        set_aside(work, task, worker_id, "migration_failed", str(error))
        log.warning(
            "task does not fit this worker's code",
            task=task.name,
            task_id=task.id,
            phase=task.phase,
            conversation_id=task.conversation_id,
        )
        return None

    if task.version not in (None, spec.version):
        # The old input is kept for a fork that restarts from an older checkpoint.
        change = {"from": task.version, "to": spec.version, "input": load(stored)}
        task.phase = phase
        task.write("input", input_text)
        task.write("args", args)
        work.record_event(task, "migrated", change, with_checkpoint=True)
    elif args != task.body["args"]:
        task.write("args", args)
    task.version = spec.version
    if task.parked:
        unpark(work, task)
    aborting = _reruns_to_clean_up(task, spec)
    task.unfit_workers = task.unfit_reason = task.unfit_detail = None
    if task.recorded_in is not None:
        work.keep_from_older_workers(task)
    if not aborting:
        if task.marked and spec.code.abort_handler is None:
            decide(work, task, aborted())
            return None
        if task.marked and task.undos and not task.unwinding:
            undo_subtrees(work, task, [task], spare_roots=True)  # children come before its handler
            if task.holds:
                task.status, task.run_at, task.cleanup = "waiting", None, "done"
                return None
        if withheld_by_eval(work, task, spec):
            return None
        if task.status == "sleeping" and not task.marked and sleeps_on(work, task):
            return None
        _resume(work, task)
    begin_running(work, task, spec, worker_id)
    adopt_inbox_rules(work, task)
    task.trace = task.trace or observer.current.trace_here(f"start {task.name}")
    return claim_of(work, task, spec, input_text, input, checkpoint, aborting=aborting)


def claim_of(
    work: TaskWork,
    task: TaskRow,
    spec: Spec,
    input_text: str,
    input: object,
    checkpoint: Checkpoint = _FIRST_CHECKPOINT,
    *,
    aborting: bool = False,
) -> Claim:
    return Claim(
        spec=spec,
        fence=Fence(task.id, task.family_id, task.epoch),
        conversation_id=task.conversation_id,
        input_text=input_text,
        input=input,
        at=StoredCheckpoint(task.phase, task.body["args"], task.body["counts"]),
        checkpoint=checkpoint,
        step=task.step,
        wake=task.body["wake"],
        attempt=task.attempt,
        restarts=task.restarts,
        probation=Suspicion.of(task.suspicion, task.restarts).probation if task.suspect else None,
        unwinding=task.unwinding,
        made_before=0 <= task.first_made_in < task.step,
        is_run=task.maker_id is None and work.conversation_of(task).run_id == task.id,
        rerun_of=evolve(task, body={}) if _has_past(task) else None,
        opens_run=opens_run(task),
        called=task.called,
        owner_id=task.owner_id,
        aborting=aborting,
        records_order=task.records_order,
        trace=task.trace,
        labels=task.labels,
        undoes=task.undoes,
    )


def claim_for_trial(sql: Sql, settings: Settings, task: TaskRow, spec: Spec) -> Claim:
    """A task as this code would be given it. Raises InvalidValue if it could not start it."""
    work = TaskWork(sql, settings, FamilyCache())
    work.families[task.family_id] = family = Family(task.family_id, 0)  # to read, so with no lock
    family.rows[task.conversation_id] = sql.require(ConversationRow, task.conversation_id)
    work.load_bodies([task], STARTING_COLUMNS)
    try:
        if (task.version or 0) > spec.version:
            raise _Unfit(f"It is at version {task.version}, and this code has {spec.version}.")
        text, _, _ = _migrate(task, task.body["input"], spec, settings)
    except _Unfit as unfit:
        raise InvalidValue(str(unfit)) from None
    input, text = pin_input(work, evolve(task, body={}, unsent={}), spec, text)
    return claim_of(work, task, spec, text, input)


def claim_eager(
    owner: Claim,
    spec: Spec,
    new: NewTask,
    eager: Callable[[TaskWork], None],
    inherits_slot: bool,
    settings: Settings,
) -> Claim:
    """The claim of a call that starts before it is stored."""
    return Claim(
        spec=spec,
        fence=Fence(new.id, owner.fence.family_id, 1, eager),
        conversation_id=owner.conversation_id,
        input_text=new.input,
        input=None
        if new.is_step
        else spec.input.load(new.input, f"the input of {spec.name}", settings),
        at=_FIRST_STEP,
        checkpoint=_FIRST_CHECKPOINT,
        step=0,
        wake="null",
        attempt=1,
        restarts=0,
        probation=None,
        unwinding=False,
        made_before=False,
        rerun_of=None,
        trace=new.trace,
        labels=owner.labels,
        called=True,
        owner_id=owner.fence.task_id,
        inherits_slot=inherits_slot,
        eager_depth=owner.eager_depth % DEEPEST_EAGER + 1,
    )


def _resume(work: TaskWork, task: TaskRow) -> None:
    if task.marked:
        if not task.unwinding:
            # The handler gets attempts and restarts of its own, whatever the phase used up.
            task.unwinding, task.attempt, task.restarts = True, 1, 0
            task.cleanup = "done"
            task.write("wake", "null")
            work.record_event(task, "abort")
    elif task.status == "sleeping":
        resume_sleeper(work, task)
    elif task.status == "waiting":
        resume_waiter(work, task)


def warn_of_thread(claim: Claim) -> None:
    log_for(claim).warning("task code still runs in a thread, and its abort goes on")
