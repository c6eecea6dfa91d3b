"""Storing a call that began to run before it had a row."""

from collections.abc import Callable
from functools import partial

from attrs import define

from perdure.storage.rows.records import TaskRow
from perdure.tasks.definition import Spec
from perdure.tasks.rules.lifecycle import NewTask, create_task
from perdure.tasks.rules.ownership import mark
from perdure.tasks.rules.record import Recorder
from perdure.tasks.rules.transitions import Fence, begin_running
from perdure.tasks.rules.work import TaskWork


@define(eq=False)
class EagerCall:
    """A call that runs before it has a row. Calling this in a commit stores it, as running.

    So that a rerun meets no gap, that also stores the calls and the record that came before it.
    """

    owner: Fence
    new: NewTask
    spec: Spec
    worker_id: str
    recorder: Recorder | None
    previous: "EagerCall | None"
    on_stored: Callable[[TaskRow], None] | None = None
    stored: bool = False

    def __call__(self, work: TaskWork) -> None:
        family = work.family(self.owner.family_id)
        missing: list[EagerCall] = []
        call: EagerCall | None = self
        while call is not None and not call.stored and call.new.id not in family.rows:
            missing.append(call)
            call = call.previous
        if missing and work.connected:
            work.preload(TaskRow, [(call.new.id, family.id) for call in missing])
            missing = [call for call in missing if call.new.id not in family.rows]
        # A call that has begun is stored even under an abort, whose clean-up must know of it.
        if missing and (owner := self.owner.holds(work)) is not None:
            if self.recorder is not None:
                self.recorder.store(work, owner)
            for call in reversed(missing):
                call.create(work, owner)

    def create(self, work: TaskWork, owner: TaskRow) -> None:
        task = create_task(work, work.conversation_of(owner), self.new, owner)
        begin_running(work, task, self.spec, self.worker_id)
        if owner.awaits_abort:
            mark(work, [task], force=owner.cleanup == "forced")
        work.after_commit.append(partial(self._note_stored, task))

    def _note_stored(self, task: TaskRow) -> None:
        self.stored, self.previous, self.recorder = True, None, None
        if self.on_stored is not None:
            self.on_stored(task)
            self.on_stored = None


def nearest_stored(work: TaskWork, fence: Fence) -> TaskRow:
    """The task itself, or an owner if it is a call that was aborted before it was stored."""
    while isinstance(eager := fence.eager, EagerCall) and not eager.stored:
        if fence.task_id in work.family(fence.family_id).rows:
            break
        fence = eager.owner
    return work.get(TaskRow, fence.task_id, fence.family_id)
