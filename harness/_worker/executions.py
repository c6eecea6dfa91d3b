"""The tasks that are running in this process."""

import asyncio
import contextvars
from collections.abc import Callable
from functools import partial
from typing import Any

from perdure._runtime.attempt import Scheduler
from perdure._watch.loops import Loops
from perdure._watch.waiters import Alarm
from perdure._worker.execution import Execution
from perdure.storage.settings import Settings
from perdure.tasks.queue.starting import Claim


class Executions:
    """Launches claimed tasks, and finds them again to interrupt them."""

    def __init__(
        self, loops: Loops, settings: Settings, on_gone: Callable[[Claim, bool], None]
    ) -> None:
        """`on_gone` gets an ended execution's claim, and whether it was its task's newest."""
        self._loops, self._on_gone = loops, on_gone
        self._context = contextvars.copy_context()
        self.most_held = max(settings.held_runs, settings.concurrency)
        self.crowding = Alarm()
        self.running: dict[Execution, asyncio.Task[None]] = {}
        # A phase may run on after committing a wait, so a task can have several. Newest last.
        self._by_task: dict[str, list[Execution]] = {}

    @property
    def crowded(self) -> bool:
        return len(self.running) >= self.most_held

    def has(self, task_id: str) -> bool:
        return task_id in self._by_task

    def holds(self, task_id: str) -> bool:
        """Whether an execution here may still store something for the task."""
        return any(not each.claim.fence.revoked for each in self._by_task.get(task_id, ()))

    def task_ids(self) -> list[str]:
        return list(self._by_task)  # in one step, so another thread may ask

    def owner_of(self, execution: Execution) -> Execution | None:
        return next(reversed(self._by_task.get(execution.claim.owner_id or "", ())), None)

    def behind(self, task: asyncio.Task[Any]) -> Execution | None:
        """The execution whose code an asyncio task runs. Another thread may ask."""
        running = self.running.copy().items()
        return next((each for each, main in running if main is task or each.has_branch(task)), None)

    def must_finish(self, task_id: str | None) -> bool:
        """Whether the task, or an owner of it that runs here, cannot go on in another process."""
        while task_id in self._by_task:
            execution = self._by_task[task_id][-1]
            if execution.stays_in_memory:
                return True
            task_id = execution.claim.owner_id
        return False

    def knows_of_abort(self, task_id: str) -> bool:
        return any(execution.knows_of_abort for execution in self._by_task.get(task_id, ()))

    def launch(
        self, scheduler: Scheduler, claim: Claim, context: contextvars.Context | None = None
    ) -> Execution:
        task_id = claim.fence.task_id
        of_task = self._by_task.setdefault(task_id, [])
        of_task.append(execution := Execution(scheduler, claim, list(of_task), self._remove))
        task = asyncio.get_running_loop().create_task(
            execution.run(),
            name=f"perdure {claim.spec.name} {task_id}",
            context=(self._context if context is None else context).copy(),
        )
        self.running[execution] = task
        task.add_done_callback(partial(self._ended, execution), context=self._context)
        if self.crowded:
            self.crowding.ring()
        return execution

    def _ended(self, execution: Execution, task: asyncio.Task[None]) -> None:
        self._remove(execution)
        self._loops.check("worker", task)

    def _remove(self, execution: Execution) -> None:
        if self.running.pop(execution, None) is None:
            return
        task_id = execution.claim.fence.task_id
        self._on_gone(execution.claim, self._by_task[task_id][-1] is execution)
        self._by_task[task_id].remove(execution)
        if not self._by_task[task_id]:
            del self._by_task[task_id]
        execution.leave()

    @property
    def busy(self) -> list[str]:
        """The tasks whose code runs, and does not just wait."""
        claims = (each.claim for each in self.running if not each.slot.waiting)
        return [f"{claim.spec.name} ({claim.fence.task_id})" for claim in claims]

    def abort(self, task_id: str, up_to_epoch: int, *, force: bool) -> None:
        for execution in self._by_task.get(task_id, ()):
            if execution.claim.fence.epoch <= up_to_epoch:
                execution.interrupt("forced" if force else "abort")

    def hand_over_all(self, *, but_those_that_must_finish: bool = False) -> None:
        for execution in self.running:
            if not (but_those_that_must_finish and self.must_finish(execution.claim.fence.task_id)):
                execution.interrupt("handover")

    def park_all(self) -> None:
        for execution in self.running:
            if (terms := execution.parking_terms()) and not self.must_finish(
                execution.claim.fence.task_id
            ):
                execution.park(terms)

    def any_on_the_move(self) -> bool:
        return any(execution.is_settling for execution in self.running)

    async def wait_while(self, busy: Callable[[], object], seconds: float) -> None:
        clock = asyncio.get_running_loop().time
        deadline = clock() + seconds
        while busy() and clock() < deadline:
            await asyncio.wait(self.running.values(), timeout=min(deadline - clock(), 0.02))
