"""`call` and `map`: making children, and waiting for them inside running code.

A replay-safe call runs here at once and is stored with its result, so it costs one commit. If that
result is slow in coming, or the call could not be undone, it is stored first.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

from attrs import define

from perdure._commit.block import refuse_inside_block
from perdure._runtime.arguments import new_task, task_name
from perdure._runtime.attempt import Attempt
from perdure._runtime.decorators import Task
from perdure._runtime.eager import EagerRun
from perdure._watch.timeouts import TASK_AND_CHILDREN, BlockedWarning
from perdure.storage.checks import check_name
from perdure.storage.codec import JSON
from perdure.storage.errors import InvalidValue
from perdure.storage.internals import internals
from perdure.storage.rows.records import TaskRow
from perdure.tasks.definition import Spec
from perdure.tasks.info import Ending
from perdure.tasks.outcomes import StoredOutcome, result_of
from perdure.tasks.rules.children import make_tasks
from perdure.tasks.rules.identities import Earlier
from perdure.tasks.rules.lifecycle import NewTask
from perdure.tasks.rules.ownership import mark
from perdure.tasks.rules.pauses import set_dozing

_MOST_EAGER = 2000
_TURNS_FOR_A_SLOT = 6  # of the event loop, in which quick calls ahead can finish and free slots


@define(eq=False)
class Planned:
    """A call that has its identity, with what an earlier run stored of it."""

    new: NewTask
    earlier: Earlier | None
    ending: Ending | None = None

    def __attrs_post_init__(self) -> None:
        earlier = self.earlier
        if earlier is not None and earlier.outcome is not None:
            outcome = StoredOutcome(str(earlier.outcome_status), earlier.outcome)
            self.ending = Ending(self.new.name, earlier.version, outcome)

    @property
    def went_bad(self) -> bool:
        return self.ending is not None and self.ending.outcome.status != "completed"


def plan(
    attempt: Attempt, task: Task[Any, Any] | str, input: object, key: str | None, call: str
) -> Planned:
    refuse_inside_block(attempt.claim.fence.family_id, call)
    if refusal := attempt.refusal():
        raise refusal
    if key is not None:
        check_name(key, "a call's key")
    new = new_task(task, input, attempt.committer.store.settings)
    new.child = new.called = True
    return Planned(new, attempt.children.identify(new, key, in_batch=call == "map()"))


def plan_map(
    attempt: Attempt,
    task: Task[Any, Any] | str,
    inputs: Iterable[Any],
    key: Callable[[Any], str] | None,
    concurrency: int | None,
) -> list[Planned]:
    if concurrency is not None and (type(concurrency) is not int or concurrency < 1):
        raise InvalidValue(f"`concurrency` is {concurrency!r}. Give a whole number of at least 1.")
    if key is not None and not callable(key):
        raise InvalidValue("A map's `key` is a function from an input to its key.")
    if isinstance(inputs, str | bytes) or not isinstance(inputs, Iterable):
        raise InvalidValue(f"A map's `inputs` is a {type(inputs).__name__}. Give a list.")
    calls: list[Planned] = []
    try:
        for input in inputs:
            item_key = None if key is None else check_name(key(input), "a map item's key")
            calls.append(plan(attempt, task, input, item_key, "map()"))
    except Exception:
        attempt.children.identities.give_back([str(call.new.identity) for call in calls])
        raise
    if not calls:
        attempt.children.follow_source(task_name(task), None)
        attempt.pending.empty_maps.append((attempt.children.progress, task_name(task)))
    # Items that were made before keep their fan-out, so the new ones join it.
    inherited = (call.earlier.batch for call in calls if call.earlier and call.earlier.batch)
    batch = next(inherited, calls[0].new.identity if calls else None)
    for call in calls:
        call.new.batch = batch
    return calls


class Calls:
    """Runs the calls of one `call` or `map`."""

    def __init__(
        self, attempt: Attempt, task: Task[Any, Any] | str, calls: list[Planned], limit: int | None
    ) -> None:
        self._attempt = attempt
        self._store = attempt.committer.store
        self._spec = internals(task) if isinstance(task, Task) else None
        self._calls = calls
        self._limit = limit or len(calls)
        self._running: dict[asyncio.Future[Ending], Planned] = {}
        self._finished: deque[asyncio.Future[Ending]] = deque()
        self._news: asyncio.Future[None] | None = None
        self._warning: BlockedWarning | None = None
        self._failed = any(call.went_bad for call in calls)

    async def results(self) -> list[Any]:
        if any(call.ending is None for call in self._calls):
            refuse_inside_block(self._attempt.claim.fence.family_id, "Waiting for a call")
            async with self._attempt.slot:
                try:
                    await self._run()
                finally:
                    for future in self._running:
                        future.cancel()
                    if self._warning is not None:
                        self._warning.cancel()
        # Whichever run this is, the same failure is raised: the first that is not an abort.
        bad = [call for call in self._calls if call.went_bad]
        bad.sort(
            key=lambda call: call.ending is not None and call.ending.outcome.status == "aborted"
        )
        return [self._result(call) for call in bad or self._calls]

    async def result(self) -> Any:
        (result,) = await self.results()
        return result

    def _result(self, call: Planned) -> Any:
        assert call.ending is not None
        codec = JSON if self._spec is None else self._spec.result
        outcome = call.ending.outcome.read(codec, call.new.name)
        return result_of(outcome, f"{call.new.identity} ({call.new.id})")

    async def _run(self) -> None:
        attempt = self._attempt
        live = [call for call in self._calls if call.earlier and call.ending is None]
        for call in live:
            self._watch(call, self._store.task_ends.watch(call.new.id))
        if live:
            await asyncio.shield(attempt.commit(lambda work, task: set_dozing(work, task, True)))
        to_start = deque(call for call in self._calls if call.earlier is None)
        while not self._failed and (to_start or self._running):
            if to_start and len(self._running) < self._limit:
                await self._start(to_start)
            else:
                await self._wait_for_news()
            self._collect()
        if self._running:
            await attempt.store_calls()
            ids = [call.new.id for call in self._running.values()]
            await asyncio.shield(
                attempt.commit(
                    lambda work, _: mark(work, list(work.find_all(TaskRow, ids).values()))
                )
            )
        while self._running:
            await self._wait_for_news()
            self._collect()

    async def _start(self, to_start: deque[Planned]) -> None:
        attempt, call = self._attempt, to_start[0]
        if refusal := attempt.refusal():
            raise refusal
        if spec := self._runs_eagerly(call.new):
            # The first call takes over the slot that its owner has just left.
            inherits_slot = attempt.slot.only_wait and len(self._calls) == 1
            if inherits_slot or await self._find_slot():
                to_start.popleft()
                self._watch(call, EagerRun(attempt, spec, call.new, inherits_slot).ended)
                return
            if self._finished or len(attempt.eager) >= _MOST_EAGER:
                await self._wait_for_news()
                return
        count = min(len(to_start), self._limit - len(self._running))
        calls = [to_start.popleft() for _ in range(count)]
        for call in calls:
            self._watch(call, self._store.task_ends.watch(call.new.id, expected=True))
        news = [call.new for call in calls]
        await asyncio.shield(
            attempt.commit(
                lambda work, task: make_tasks(work, task, work.conversation_of(task), news)
            )
        )

    def _runs_eagerly(self, new: NewTask) -> Spec | None:
        spec, claim = self._store.specs.get(new.name), self._attempt.claim
        if spec is None or spec is not self._spec or self._attempt.scheduler.stopping:
            return None
        if spec.unsafe or spec.effects or spec.code.abort_handler is not None:
            return None
        # After a crash, a call that kills its process must be on record to take the blame.
        return None if new.key_may_be_used or new.dormant or claim.restarts else spec

    async def _find_slot(self) -> bool:
        attempt = self._attempt
        if len(attempt.eager) >= _MOST_EAGER and self._running:
            return False
        for _ in range(_TURNS_FOR_A_SLOT):
            if attempt.scheduler.may_start():
                return attempt.refusal() is None
            await asyncio.sleep(0)
        return False

    def _watch(self, call: Planned, ended: asyncio.Future[Ending]) -> None:
        self._running[ended] = call
        ended.add_done_callback(self._note_finished)

    def _note_finished(self, ended: asyncio.Future[Ending]) -> None:
        if not ended.cancelled():
            ended.exception()  # `_collect` raises it, unless the caller has been cancelled
            self._finished.append(ended)
            if self._news is not None and not self._news.done():
                self._news.set_result(None)

    async def _wait_for_news(self) -> None:
        if self._finished or not self._running:
            return
        ended, call = next(reversed(self._running.items()))
        if call.new.name not in self._store.specs and self._warning is None:
            self._warning = BlockedWarning(self._store, call.new.id, TASK_AND_CHILDREN)
        if len(self._running) == 1 and not ended.done():
            # With no hop between, the owner has its slot back before a claim can take it.
            await ended
        else:
            self._news = asyncio.get_running_loop().create_future()
            await self._news

    def _collect(self) -> None:
        while self._finished:
            ended = self._finished.popleft()
            call = self._running.pop(ended)
            call.ending = ended.result()
            self._failed = self._failed or call.went_bad
