"""The tasks that are running in this process."""

import asyncio
import contextvars
from collections.abc import Callable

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
        self.running: dict[asyncio.Task[None], Execution] = {}
        # A phase may run on after committing a wait, so a task can have several. Newest last.
        self._by_task: dict[str, list[Execution]] = {}

    @property
    def crowded(self) -> bool:
        return len(self.running) >= self.most_held

    def has(self, task_id: str) -> bool:
        return task_id in self._by_task

    def knows_of_abort(self, task_id: str) -> bool:
        return any(execution.knows_of_abort for execution in self._by_task.get(task_id, ()))

    def launch(
        self, scheduler: Scheduler, claim: Claim, context: contextvars.Context | None = None
    ) -> Execution:
        task_id = claim.fence.task_id
        of_task = self._by_task.setdefault(task_id, [])
        of_task.append(execution := Execution(scheduler, claim, list(of_task)))
        task = execution.task = asyncio.get_running_loop().create_task(
            execution.run(),
            name=f"perdure {claim.spec.name} {task_id}",
            context=(self._context if context is None else context).copy(),
        )
        self.running[task] = execution
        task.add_done_callback(self._ended, context=self._context)
        if self.crowded:
            self.crowding.ring()
        return execution

    def _ended(self, task: asyncio.Task[None]) -> None:
        execution = self.running.pop(task)
        task_id = execution.claim.fence.task_id
        self._on_gone(execution.claim, self._by_task[task_id][-1] is execution)
        self._by_task[task_id].remove(execution)
        if not self._by_task[task_id]:
            del self._by_task[task_id]
        execution.slot.vacate()
        self._loops.check("worker", task)

    @property
    def busy(self) -> list[str]:
        """The tasks whose code runs, and does not just wait."""
        claims = (each.claim for each in self.running.values() if not each.slot.waiting)
        return [f"{claim.spec.name} ({claim.fence.task_id})" for claim in claims]

    def abort(self, task_id: str, up_to_epoch: int, *, force: bool) -> None:
        for execution in self._by_task.get(task_id, ()):
            if execution.claim.fence.epoch <= up_to_epoch:
                execution.interrupt("forced" if force else "abort")

    def hand_over_all(self) -> None:
        for execution in self.running.values():
            execution.interrupt("handover")

    def park_all(self) -> None:
        for execution in self.running.values():
            if (terms := execution.parking_terms()) is not None:
                execution.park(terms)

    def any_on_the_move(self) -> bool:
        return any(execution.is_settling for execution in self.running.values())

    async def wait_while(self, busy: Callable[[], object], seconds: float) -> None:
        clock = asyncio.get_running_loop().time
        deadline = clock() + seconds
        while busy() and clock() < deadline:
            await asyncio.wait(self.running, timeout=min(deadline - clock(), 0.02))
