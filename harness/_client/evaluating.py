"""An eval: many stored runs, each forked with one change and compared with its source."""

import asyncio
import inspect
from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Iterable, Sequence
from decimal import Decimal
from typing import Any

from attrs import evolve, frozen

from perdure._client.fork_inputs import Edited
from perdure._client.forking import ForkTerms
from perdure._client.handles import TaskHandle, make_fork
from perdure.storage.checks import check_number
from perdure.storage.codec.json_text import Json
from perdure.storage.errors import InvalidValue, NotFound, Refused
from perdure.storage.ids import TaskId
from perdure.storage.shielding import shield
from perdure.tasks.forks.copying import DocumentChanges
from perdure.tasks.forks.reports import Comparison, RunReport, compare_runs
from perdure.tasks.info import TaskInfo
from perdure.tasks.outcomes import Completed
from perdure.tasks.rules.evals import is_new_effect
from perdure.tasks.rules.labels import EVAL, EVAL_LANE, dump_labels


@frozen(kw_only=True)
class Trial:
    """One run of an eval. If it could not be forked or finished, `problem` says why."""

    source_id: TaskId[Any]
    fork_id: TaskId[Any] | None = None
    problem: str | None = None
    comparison: Comparison | None = None
    calls_run: int = 0
    new_effects: Sequence[str] = ()  # the calls that would have had them, and did not run
    got_worse: bool = False  # its source completed, and it did not
    spent: Decimal = Decimal(0)
    cost: Decimal = Decimal(0)  # with what it inherited
    source_cost: Decimal = Decimal(0)
    score: float | None = None

    @property
    def changed(self) -> bool:
        return self.comparison is not None and self.comparison.changed


@frozen
class Evaluation:
    trials: Sequence[Trial]
    hit_limit: bool  # the spending limit kept some runs from being tried

    @property
    def calls_run(self) -> int:
        return sum(trial.calls_run for trial in self.trials)

    @property
    def spent(self) -> Decimal:
        return sum((trial.spent for trial in self.trials), Decimal(0))

    @property
    def mean_score(self) -> float | None:
        scores = [trial.score for trial in self.trials if trial.score is not None]
        return sum(scores) / len(scores) if scores else None

    def failures(
        self,
        *,
        allow_changes: bool = True,
        min_score: float | None = None,
        max_cost_ratio: float | None = None,
    ) -> list[str]:
        """Why the change should not go out. An eval in which nothing ran has shown nothing."""
        trials, score = self.trials, self.mean_score
        counts = {
            "would have had new outside effects": sum(bool(each.new_effects) for each in trials),
            "completed before, and no longer do": sum(each.got_worse for each in trials),
            "could not be tried": sum(each.problem is not None for each in trials),
            "changed": 0 if allow_changes else sum(each.changed for each in trials),
        }
        found = [
            f"{count} of {len(trials)} runs {what}." for what, count in counts.items() if count
        ]
        if not self.calls_run and not any(each.new_effects for each in trials):
            found.append("No call ran. Change the input, or cut before the code that has changed.")
        if self.hit_limit:
            found.append("The spending limit was reached before all runs were tried.")
        if min_score is not None and (score is None or not score >= min_score):  # NaN fails too
            found.append(f"The mean score is {score}, and {min_score} is needed.")
        before, after = (sum(getattr(each, c) for each in trials) for c in ("source_cost", "cost"))
        if max_cost_ratio is not None and after > before * Decimal(str(max_cost_ratio)):
            found.append(f"The runs would cost {after}, where they cost {before}.")
        return found


@frozen
class Change:
    lane: int
    input: Callable[[Json], object] | None
    before: str | None
    documents: DocumentChanges | None
    score: Callable[[RunReport, RunReport], float | Awaitable[float]] | None
    timeout: float


async def _try(source: TaskHandle[Any], change: Change) -> Trial:
    trial, labels = Trial(source_id=source.id), {EVAL: source.id, EVAL_LANE: str(change.lane)}
    try:
        input = ... if change.input is None else change.input((await source.info()).input)
        is_json = isinstance(input, dict | list | str | int | float | None)
        # It may repeat effects, since it withholds them.
        terms = ForkTerms({}, True, labels=dump_labels(labels), documents=change.documents)
        fork = await make_fork(source, change.before, Edited(input) if is_json else input, terms)
    except (Refused, NotFound, InvalidValue) as error:
        return evolve(trial, problem=str(error))
    try:
        await fork.wait(change.timeout)
    except TimeoutError:
        trial = evolve(trial, problem=f"Its fork did not end within {change.timeout} s.")
    finally:
        await shield(fork.abort(force=True))  # no other worker would ever run it
    before, after = await source.inspect(), await fork.inspect()
    score = change.score and change.score(before, after)
    outcomes = {"the task itself": after.outcome} | {c.identity: c.outcome for c in after.calls}
    stopped = [name for name, outcome in outcomes.items() if is_new_effect(outcome)]
    was_good, is_good = (isinstance(each.outcome, Completed) for each in (before, after))
    return evolve(
        trial,
        fork_id=fork.id,
        comparison=compare_runs(before, after),
        calls_run=sum(not (call.reused or call.identity in stopped) for call in after.calls),
        new_effects=stopped,
        got_worse=was_good and not (is_good or stopped),
        spent=after.spent.cost,
        cost=after.spent.cost + after.inherited.cost,
        source_cost=before.spent.cost + before.inherited.cost,
        score=await score if inspect.isawaitable(score) else score,
    )


async def _ids(runs: Iterable[Any] | AsyncIterable[Any]) -> AsyncIterator[str]:
    """All are listed before any is forked, or a search would go on to find the forks."""
    listed = [each async for each in runs] if isinstance(runs, AsyncIterable) else list(runs)
    for run in listed:
        if not isinstance(run, TaskInfo):
            yield run
        elif run.status == "terminal" and run.owner_id is None and EVAL not in run.labels:
            yield run.id


async def evaluate(
    find: Callable[[str], Awaitable[TaskHandle[Any]]],
    runs: Iterable[Any] | AsyncIterable[Any],
    change: Change,
    spending_limit: Decimal | float | None,
    concurrency: int,
    on_progress: Callable[[Trial], object] | None,
) -> Evaluation:
    check_number(concurrency, "`concurrency`", least=1, whole=True)
    check_number(change.timeout, "`timeout`", least=0)
    if spending_limit is not None:
        is_exact = isinstance(spending_limit, Decimal)
        check_number(
            float(spending_limit) if is_exact else spending_limit, "`spending_limit`", least=0
        )
    limit = Decimal("Infinity" if spending_limit is None else str(spending_limit))
    ids = list(dict.fromkeys([id async for id in _ids(runs)]))
    waiting, trials, spent = deque(ids), dict[str, Trial](), Decimal(0)

    async def serve() -> None:
        nonlocal spent
        while waiting and spent < limit:
            id = waiting.popleft()
            trial = trials[id] = await _try(await find(id), change)
            spent += trial.spent
            if on_progress is not None:
                on_progress(trial)

    servers = [asyncio.create_task(serve()) for _ in range(concurrency)]
    try:
        await asyncio.gather(*servers)
    finally:
        for server in servers:
            server.cancel()
        await asyncio.wait(servers)
    return Evaluation([trials[id] for id in ids if id in trials], hit_limit=bool(waiting))
