"""Running a scenario again and again, with a crash or a deploy at each commit of its tasks."""

import asyncio
import warnings
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable

from attrs import frozen

from perdure._runtime.middleware import Middleware
from perdure._runtime.schedules import Listed
from perdure.storage.errors import DefinitionError
from perdure.storage.rows.records import TaskRow
from perdure.storage.settings import DEFAULT_SETTINGS, Settings
from perdure.tasks.rules.work import TaskWork
from perdure.testing._harness import TestHarness, fresh_schema, open_emptied
from perdure.testing._worker import Host, Mishap, When


@frozen(kw_only=True)
class CrashPoint:
    """`task` is a task's name, with its place among those of its phase. `commit` counts from 1."""

    when: When
    task: str
    commit: int

    def __str__(self) -> str:
        return f"{self.when} commit {self.commit} of {self.task}"


class _Run:
    """Names commits by their task, so that a name means the same however tasks interleave."""

    def __init__(self, target: CrashPoint | None, mishap: Mishap) -> None:
        self.passed: list[CrashPoint] = []
        self.crashed = False
        self._target, self._mishap = target, mishap
        self._labels: dict[str, str] = {}
        self._namesakes: Counter[str] = Counter()
        self._commits: Counter[str] = Counter()

    def trips(self, when: When, work: TaskWork) -> Mishap | None:
        if self.crashed or not work.written:
            return None
        for id, family_id in work.committing.items():
            task = work.families[family_id].rows.get(id)
            if not isinstance(task, TaskRow):
                continue
            point = CrashPoint(when=when, task=self._label(task), commit=self._commits[id] + 1)
            self._commits[id] += when == "after"
            self.passed.append(point)
            self.crashed = self.crashed or point == self._target
        return self._mishap if self.crashed else None

    def _label(self, task: TaskRow) -> str:
        if task.id not in self._labels:
            # Not its identity, whose key may be new in each run.
            label = f"{task.name} #{task.ordinal}" if task.maker_id else task.name
            self._namesakes[label] += 1
            nth = self._namesakes[label]
            self._labels[task.id] = label if nth == 1 else f"{label} (number {nth})"
        return self._labels[task.id]


async def crash_at_every_commit(
    database: str,
    scenario: Callable[[TestHarness], Awaitable[object]],
    *,
    tasks: Iterable[Listed],
    settings: Settings = DEFAULT_SETTINGS,
    timeout: float | None = 60,
    deps: object = None,
    middleware: Iterable[Middleware] = (),
) -> list[CrashPoint]:
    """Run `scenario` once undisturbed, and then with one crash before or after each commit.

    Then it tries a deploy at each of those points, which stops the worker cleanly.
    Each run has an empty store and `timeout` seconds. What the scenario raises comes out, with a
    note of where the crash was. Returns the crashes that it came through.
    """
    host = Host(tasks, deps, middleware)

    async def run_once(
        settings: Settings, target: CrashPoint | None, mishap: Mishap = "crash"
    ) -> _Run:
        run = _Run(target, mishap)
        async with open_emptied(database, host, settings, run.trips) as harness:
            try:
                async with asyncio.timeout(timeout):
                    await scenario(harness)
            except BaseException as error:  # pytest's own failures are not Exceptions
                crash = f"a {mishap} {target}" if run.crashed else "no crash"
                error.add_note(f"perdure: this was the run with {crash}.")
                raise
        return run

    async with fresh_schema(database, settings) as on_schema:
        points = dict.fromkeys((await run_once(on_schema, None)).passed)
        crashed = {point: (await run_once(on_schema, point)).crashed for point in points}
        for point in points:
            await run_once(on_schema, point, "deploy")
    if not points:
        raise DefinitionError(
            "No task committed in this scenario, so there was nothing to crash. Start one of"
            " `tasks` in it, and wait for its result or call run_until_idle()."
        )
    if missed := [str(point) for point in points if not crashed[point]]:
        warnings.warn(
            f"The scenario differs from run to run, so no crash came {', '.join(missed)}. Have it"
            " do the same each time, and wait until its tasks have ended.",
            stacklevel=2,
        )
    return [point for point in points if crashed[point]]
