"""Storing a call that began to run before it had a row."""

from collections.abc import Callable

from attrs import define

from perdure.storage.errors import Refused
from perdure.storage.rows.records import TaskRow
from perdure.tasks.definition import Spec
from perdure.tasks.rules.lifecycle import NewTask, create_task
from perdure.tasks.rules.transitions import Fence, begin_running
from perdure.tasks.rules.work import TaskWork


@define(eq=False)
class EagerCall:
    """A call that runs before it has a row. Calling this in a commit stores it, as running."""

    owner: Fence
    new: NewTask
    spec: Spec
    worker_id: str
    on_stored: Callable[[], None] | None = None
    stored: bool = False

    def __call__(self, work: TaskWork) -> None:
        family = work.family(self.owner.family_id)
        if self.stored or self.new.id in family.rows:
            return
        if work.connected and work.look_up(TaskRow, self.new.id, family.id):
            return
        try:
            owner = self.owner.check(work)
        except Refused:
            return
        task = create_task(work, work.conversation_of(owner), self.new, owner)
        begin_running(work, task, self.spec, self.worker_id)
        work.after_commit.append(self._note_stored)

    def _note_stored(self) -> None:
        self.stored = True
        if self.on_stored is not None:
            self.on_stored()
            self.on_stored = None


def nearest_stored(work: TaskWork, fence: Fence) -> TaskRow:
    """The task itself, or an owner if it is a call that was aborted before it was stored."""
    while isinstance(eager := fence.eager, EagerCall) and not eager.stored:
        if fence.task_id in work.family(fence.family_id).rows:
            break
        fence = eager.owner
    return work.get(TaskRow, fence.task_id, fence.family_id)
