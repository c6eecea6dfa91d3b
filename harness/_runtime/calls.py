"""`call` and `map`: running children, and waiting for them inside running code.

A replay-safe call runs here at once and is stored with its result, so it costs one commit. If that
result is slow in coming, or somebody may have to act on the call, it is stored first.
"""

import asyncio
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice, takewhile
from typing import Any

from perdure._runtime.arguments import task_name
from perdure._runtime.attempt import Attempt
from perdure._runtime.decorators import Task
from perdure._runtime.eager import EagerRun
from perdure._runtime.paces import QUICK
from perdure._runtime.planning import Planned, compare_inputs
from perdure._runtime.reads import stored_outcome
from perdure._runtime.waits import Wait
from perdure._watch.blocked_warnings import TASK_AND_CHILDREN, BlockedWarning
from perdure.storage.codec.json_text import Json, load
from perdure.storage.errors import InvalidValue
from perdure.storage.internals import internals
from perdure.storage.rows.records import TaskRow
from perdure.storage.rows.work import LARGEST_STATEMENT
from perdure.tasks.definition import Spec
from perdure.tasks.forks.reopening import reopen_calls
from perdure.tasks.info import Ending, all_blocked
from perdure.tasks.outcomes import Completed, Outcome, StoredOutcome, error_of, result_of
from perdure.tasks.rules.lifecycle import NewTask
from perdure.tasks.rules.ownership import mark
from perdure.tasks.rules.parking import Terms
from perdure.tasks.rules.transitions import Marked
from perdure.tasks.rules.undoing import undo_subtrees
from perdure.tasks.rules.work import TaskWork

_MOST_EAGER = 2000
_TURNS_FOR_A_SLOT = 6  # of the event loop, in which quick calls ahead can finish and free slots
_FIRST_LOOK = 0.05  # at whether a cancelled call is blocked


class Calls(Wait[Any]):
    """The wait for one `call`, and most of that for a `map`."""

    makes_calls = True
    _stops_at_bad = True

    def __init__(
        self, attempt: Attempt, name: str, spec: Spec | None, calls: list[Planned], limit: int = 1
    ) -> None:
        super().__init__(attempt, name)
        self._spec, self._calls, self._limit = spec, calls, limit
        self._to_start: deque[Planned] = deque()
        self._running: dict[asyncio.Future[Ending], Planned] = {}
        self._finished: deque[asyncio.Future[Ending]] = deque()
        self._news: asyncio.Future[None] | None = None
        self._warning: BlockedWarning | None = None
        self._begun: list[Planned] = []  # in this run
        self._failed = False
        self.is_edited = any(call.earlier and call.earlier.reuse == "edited" for call in calls)

    async def take(self, *, may_swap: bool = False) -> Any:
        attempt = self.attempt
        attempt.check_may_wait("Waiting for a call")
        if attempt.past.earlier and (
            difference := await compare_inputs(attempt, self._spec, self._calls, may_swap=may_swap)
        ):
            attempt.diverge(difference)
        return await attempt.sequencer.wait(self)

    # ---- What the sequencer asks ----

    def rely_on_row(self) -> bool:
        (call,), attempt = self._calls, self.attempt
        new, is_latest = call.new, call.new.ordinal == attempt.children.made
        has_row = call.earlier is not None or new.dormant or new.replaces is not None
        new.plain = attempt.claim.spec.form == "durable" and is_latest and not has_row
        return new.plain

    @property
    def was_begun(self) -> bool:
        return any(call.earlier for call in self._calls)

    @property
    def outlasts_abort(self) -> bool:
        return all(call.status == "completed" for call in self._calls)

    def misfit(self, found: Json) -> str | None:
        missing = next((call for call in self._calls if call.status is None), None)
        if missing is None or (self._stops_at_bad and any(c.went_bad for c in self._calls)):
            return None
        return f"This rerun makes {missing.new.identity} in {self.name}, which ended without it."

    def repeatable(self) -> list[str]:
        repeated = ("faulted", "aborted", *([None] if self.cancelled else []))
        return [
            str(call.new.identity)
            for call in self._calls
            if call.status in repeated and not _is_unstorable(call)
        ]

    def redone(self) -> list[str]:
        completed = [str(call.new.identity) for call in self._calls if call.status == "completed"]
        return self.repeatable() + completed

    @property
    def identities(self) -> list[str]:
        return [str(call.new.identity) for call in self._calls]

    def culprits(self) -> list[str]:
        return [str(call.new.identity) for call in self._calls if call.status != "completed"]

    def park(self, terms: Terms) -> bool:
        ids = [call.new.id for call in self._running.values()]
        if self._to_start and not self._failed:  # any end makes room for the next item
            terms.calls += [([id], False) for id in ids]
        else:
            terms.calls.append((ids, self._stops_at_bad and not self._failed))
        return bool(ids)

    async def result(self) -> Any:
        (call,) = self._calls
        return result_of(await self._outcome(call), _label(call))

    async def _outcome(self, call: Planned) -> Outcome[Any]:
        if call.outcome is None:
            assert call.earlier is not None
            call.outcome = await self.attempt.children.take_outcome(
                call.earlier, self.store.database
            )
        stored = StoredOutcome(str(call.status), call.outcome)
        call.outcome = call.outcome if call.went_bad else None
        codec = None if self._spec is None else self._spec.result
        return await stored_outcome(self.attempt, codec, stored, call.new.name, call.new.id)

    # ---- Running ----

    async def run(self) -> None:
        unended = [call for call in self._calls if call.status is None]
        self._failed = self._stops_at_bad and any(call.went_bad for call in self._calls)
        # Calls that a retry reopens take their turns under a map's concurrency, as new ones do.
        take_turns = len(unended) > self._limit and not self._failed
        waiting = [c for c in unended if c.earlier is None or (c.again and take_turns)]
        if live := [c for c in unended if c.earlier and not (c.again and take_turns)]:
            self.caught_up()
            await self._rejoin(live)
        if not self._failed:
            self._to_start += waiting
        if self._to_start or self._running:
            self.caught_up()
            try:
                await self._run_all()
            finally:
                self._stop_watching()
        else:
            self.over_at = max(call.earlier.ended_at or 0 for call in self._calls if call.earlier)
        if any(call.status in ("aborted", "orphaned") for call in self._calls):
            # The owner's own abort may be the cause, which its code must not take for an error.
            await self.attempt.commit_for_code(lambda work, task: None)
        if self._failed and len(self._calls) > 1:
            await self._undo()

    async def _undo(self) -> None:
        """Take back all that these calls did, since the code gets none of their results."""
        ids = [call.new.id for call in self._made]

        def undo(work: TaskWork, task: TaskRow) -> str | None:
            if task.undos:
                work.preload(TaskRow, [(id, task.family_id) for id in ids])
                calls = (work.look_up(TaskRow, id, task.family_id) for id in ids)
                undo_subtrees(work, task, [c for c in calls if c and c.status == "terminal"])
            return task.last_undo

        self.caught_up()
        if (last := await self.attempt.commit_aside(undo)) is not None:
            await self.store.task_ends.watch(last)

    @property
    def _made(self) -> list[Planned]:
        return [*self._begun, *(call for call in self._calls if call.earlier)]

    async def _rejoin(self, live: list[Planned]) -> None:
        """Wait again for calls that an earlier run left running, and reopen those to be retried."""
        if again := [call for call in live if call.again]:
            script = self.attempt.past.script
            reopen = partial(reopen_calls, calls=[call.new for call in again], script=script)
            self._note_reran(again)
            await self.attempt.commit_for_code(reopen)
        for call in live:
            self._watch(call, self.store.task_ends.watch(call.new.id))
        await self._doze(True)

    def _note_reran(self, calls: list[Planned]) -> None:
        self.attempt.sequencer.recorder.add(["reran", [call.new.identity for call in calls]])

    async def _run_all(self) -> None:
        attempt = self.attempt
        if self._to_start and attempt.record and attempt.record.holds_decision:
            await attempt.commit_for_code(lambda work, task: None)
        while not self._failed and (self._to_start or self._running):
            if self._to_start and len(self._running) < self._limit:
                if attempt.sequencer.aborting.pending:
                    raise Marked
                if self._to_start[0].again:
                    await self._rejoin([self._to_start.popleft()])
                else:
                    await self._start()
            else:
                await self._wait_for_news()
            self._collect()
        if self._running:
            await self._abort(list(self._running.values()))
        while self._running:
            await self._wait_for_news()
            self._collect()

    async def _start(self) -> None:
        attempt, call = self.attempt, self._to_start[0]
        if refusal := attempt.refusal():
            raise refusal
        is_shared_out = len(self._calls) > 1 and await self._is_worth_sharing(call.new.name)
        if not is_shared_out and (spec := self._runs_eagerly(call.new)):
            # The first call takes over the slot that its owner has just left.
            inherits_slot = attempt.slot.only_wait and len(self._calls) == 1
            if inherits_slot or await self._find_slot():
                self._begun.append(self._to_start.popleft())
                self._watch(call, EagerRun(attempt, spec, call.new, inherits_slot).ended)
                return
            if self._finished or len(attempt.eager) >= _MOST_EAGER:
                await self._wait_for_news()
                return
        count = min(len(self._to_start), self._limit - len(self._running))
        calls = list(takewhile(lambda each: not each.again, islice(self._to_start, count)))
        for _ in calls:
            self._to_start.popleft()
        self._begun += calls
        for call in calls:
            call.new.is_shared_out = is_shared_out
        if anew := [call for call in calls if call.new.replaces]:
            self._note_reran(anew)
        make = partial(attempt.make_calls, [call.new for call in calls])
        with self._watching(calls):
            await attempt.commit_for_code(make)

    @contextmanager
    def _watching(self, calls: list[Planned]) -> Iterator[None]:
        """Watch the calls that the block stores. Until then a fork's copy has its old outcome."""
        for call in (call for call in calls if not call.new.dormant):
            self._watch(call, self.store.task_ends.watch(call.new.id, expected=True))
        yield
        for call in (call for call in calls if call.new.dormant):
            self._watch(call, self.store.task_ends.watch(call.new.id))

    async def _is_worth_sharing(self, name: str) -> bool:
        """Whether other workers could take items, and those are slow. The first may tell."""
        paces = self.attempt.scheduler.paces
        if name not in paces.peers:
            return False
        if not paces.is_known(name):
            if not self._begun:
                return False
            await asyncio.sleep(QUICK)
            if refusal := self.attempt.refusal():
                raise refusal
        return paces.sharers(name) > 1

    def _runs_eagerly(self, new: NewTask) -> Spec | None:
        spec, attempt = self._spec, self.attempt
        if spec is None or not (new.is_step or self.store.specs.get(new.name) is spec):
            return None
        if spec.must_be_stored_first or attempt.scheduler.stopping or attempt.branches.aborted:
            return None
        if not (new.is_step or attempt.scheduler.may_skip_queue(spec)):
            return None
        if len(new.input) > LARGEST_STATEMENT // 4:  # it may turn out that it cannot be stored
            return None
        claim = attempt.claim
        if (
            new.key_may_be_used
            or new.dormant
            or new.replaces
            or claim.spec.code.abort_handler is not None
        ):
            return None
        # After a crash, a call that kills its process must be on record to take the blame.
        return None if claim.restarts else spec

    async def _find_slot(self) -> bool:
        attempt = self.attempt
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

    def _stop_watching(self) -> None:
        running, self._running = self._running, {}
        self._finished.clear()
        for ended in running:
            ended.cancel()
        if self._warning is not None:
            self._warning.cancel()

    def _note_finished(self, ended: asyncio.Future[Ending]) -> None:
        if not ended.cancelled():
            ended.exception()  # `_collect` raises it, unless the caller has been cancelled
        if ended in self._running and not ended.cancelled():
            self._finished.append(ended)
            if self._news is not None and not self._news.done():
                self._news.set_result(None)

    async def _wait_for_news(self) -> None:
        if self._finished or not self._running:
            return
        ended, call = next(reversed(self._running.items()))
        is_known = call.new.is_step or call.new.name in self.store.specs
        if not is_known and self._warning is None:
            self._warning = self.store.blocked_warnings.begin(call.new.id, TASK_AND_CHILDREN)
        if len(self._running) == 1 and not ended.done():
            # With no hop between, the owner has its slot back before a claim can take it.
            await ended
        else:
            self._news = asyncio.get_running_loop().create_future()
            await self._news

    def _collect(self) -> None:
        while self._finished:
            ended = self._finished.popleft()
            call, outcome = self._running.pop(ended), ended.result().outcome
            call.status, call.outcome = outcome.status, outcome.text
            self._failed = self._failed or (self._stops_at_bad and call.went_bad)

    # ---- Cancelling ----

    async def cancel(self) -> None:
        """Abort the calls, wait until each has ended or is blocked, and undo them."""
        if unended := [call for call in self._made if call.status is None]:
            await self._stop(unended)
        if self._made:
            await self._undo()

    async def _stop(self, unended: list[Planned]) -> None:
        self.caught_up()
        live, pause = await self._abort(unended), _FIRST_LOOK
        ends = {self.store.task_ends.watch(id): id for id in live}
        try:
            while ends:
                for ended in (await asyncio.wait(ends, timeout=pause))[0]:
                    del ends[ended]
                    ended.result()
                look = partial(all_blocked, ids=list(ends.values()))
                blocked = await self.store.database.read_patiently(look) if ends else False
                if blocked:
                    break
                pause = min(2 * pause, self.store.settings.poll)
        finally:
            for ended in ends:
                ended.cancel()

    async def _abort(self, calls: list[Planned]) -> list[str]:
        """Returns the ids of those that are live."""
        ids = [call.new.id for call in calls]

        def abort(work: TaskWork, task: TaskRow) -> list[str]:
            work.preload(TaskRow, [(id, task.family_id) for id in ids])
            rows = [row for id in ids if (row := work.look_up(TaskRow, id, task.family_id))]
            for row in rows:
                row.defers_undo = len(self._calls) > 1
            mark(work, rows)
            return [row.id for row in rows if row.status != "terminal"]

        await self.attempt.store_calls()
        return await self.attempt.commit_aside(abort)


class Map(Calls):
    def __init__(
        self,
        attempt: Attempt,
        task: Task[Any, Any] | str,
        calls: list[Planned],
        limit: int | None,
        *,
        return_exceptions: bool,
    ) -> None:
        # Its keys may differ between runs. Only in another branch could its number differ too.
        name = f"map of {task_name(task)}"
        if attempt.children.in_main_task:
            name = attempt.sequencer.number(name) if calls else name
        elif calls:
            name = f"{name} with {min(str(call.new.identity) for call in calls)}"
        spec = internals(task) if isinstance(task, Task) else None
        super().__init__(attempt, name, spec, calls, limit or len(calls))
        self._stops_at_bad = not return_exceptions
        for call in calls:
            call.new.defers_undo = self._stops_at_bad and len(calls) > 1

    async def take(self, *, may_swap: bool = False) -> Any:
        return await super().take(may_swap=may_swap) if self._calls else []

    def rely_on_row(self) -> bool:
        return False

    async def result(self) -> list[Any]:
        bad = [call for call in self._calls if call.went_bad]
        if bad and self._stops_at_bad:
            # Whichever run this is, the same failure is raised: the first that is not an abort.
            first = min(bad, key=lambda call: (call.status == "aborted", _first_ordinal(call)))
            return [result_of(await self._outcome(first), _label(first))]
        results = []
        for call in self._calls:
            outcome = await self._outcome(call)
            results.append(
                outcome.result
                if isinstance(outcome, Completed)
                else error_of(outcome, _label(call))
            )
        errors = [results[at] for at, call in enumerate(self._calls) if call.went_bad]
        self.attempt.sequencer.setbacks.note_returned(self, errors)
        return results


def _label(call: Planned) -> str:
    return f"{call.new.identity} ({call.new.id})"


def _first_ordinal(call: Planned) -> int:
    return call.earlier.ordinal if call.earlier else call.new.ordinal


def _is_unstorable(call: Planned) -> bool:
    if call.status != "faulted" or call.outcome is None:
        return False
    return bool(load(call.outcome)["error_type"] == InvalidValue.__name__)
