"""The sequencer, which makes every run of a task's code see the same things in the same order.

Code with several asyncio tasks decides by the order in which its waits end. So the sequencer tells
it one thing at a time, lets it run until all its branches are blocked, and writes each thing down.
A rerun is first told what the record says (`following.py`), and starts nothing until that is over.
Code that has one wait open and no other branch needs none of this, and takes a short cut.
"""

import asyncio
import heapq
import itertools
import weakref
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import anyio

from perdure._runtime.aborting import Aborting
from perdure._runtime.branches import Branch, OwnTimer, Timeout, held_up_by
from perdure._runtime.following import Follower
from perdure._runtime.loop_hooks import hooks_of
from perdure._runtime.setbacks import Setbacks
from perdure._runtime.ticks import Ticks
from perdure._runtime.timeouts import Timeouts, name_of
from perdure._runtime.waits import Wait
from perdure.storage import errors
from perdure.storage.errors import CommitConflict, CommitUnknown, PerdureError, Refused, Unavailable
from perdure.tasks.rules.parking import Terms
from perdure.tasks.rules.record import Recorder, part_of
from perdure.tasks.rules.transitions import Marked, Superseded

if TYPE_CHECKING:
    from perdure._runtime.attempt import Attempt

T = TypeVar("T")

_LOST = Superseded | Unavailable | CommitConflict | CommitUnknown
_LOOK_AGAIN = 0.1  # for what the code may do by itself, of which nothing tells us
_CLEAR_LEAD = 5.0  # a wait that ends this long before a deadline ends before it by any clock
_QUICK_REFUSALS = 100  # after these, code that swallows its cancellation in a loop is slowed


class Sequencer:
    def __init__(self, attempt: "Attempt") -> None:
        self.attempt, self._branches = attempt, attempt.branches
        self._timers = attempt.committer.store.timers
        claim, self._script = attempt.claim, attempt.past.script
        part = part_of(claim.step, handler=claim.unwinding)
        self.recorder = Recorder(claim.fence.task_id, part, self._script)
        self.timeouts = Timeouts(
            self._branches, self._timers, self._script, self.recorder, self._timeout_is_due
        )
        self.ticks = Ticks(self._branches, self._script, self.recorder, self.poke)
        self.open: dict[str, Wait[Any]] = {}
        self.readers: dict[str, tuple[Branch, asyncio.Future[None]]] = {}  # waiting for a turn
        self.waiters: set[Branch] = set()  # the other branches that have made a wait
        self.setbacks = Setbacks()
        self.aborting = Aborting(self)
        self.follower = Follower(self) if self._script.order else None
        self._numbers: Counter[str] = Counter()
        self._unchecked: list[Wait[Any]] = []  # for timeouts around them
        self._unstarted: dict[Wait[Any], None] = {}
        self._loading: set[Wait[Any]] = set()  # they may yet turn out to have ended long ago
        self._news: list[tuple[float, int, Wait[Any] | OwnTimer | str]] = []
        self._arrivals = itertools.count()
        self._resuming: Wait[Any] | None = None  # it has been told, and its code is yet to go on
        self._poked = self._check_all = self._is_closed = False
        self._reminder: asyncio.TimerHandle | None = None
        self._refusals = 0

    # ---- For the code's side ----

    def number(self, kind: str) -> str:
        """A name for the next thing of this kind that the code asks for."""
        self._numbers[kind] += 1
        return f"{kind} #{self._numbers[kind]}"

    def deadline_of(self, name: str, seconds: float) -> float:
        if (deadline := self._script.deadlines.get(name)) is None:
            deadline = self._timers.latest_now() + seconds
            self.recorder.add(["deadline", name, deadline])
        return deadline

    async def wait(self, wait: Wait[T]) -> T:
        attempt = self.attempt
        if attempt.is_put_down or not self.aborting.admits(wait):
            await self.refuse()
        self._begin(wait)
        try:
            try:
                async with attempt.slot:
                    await self._see_through(wait, wait.run)
                    return await self._result_of(wait)
            except asyncio.CancelledError:
                async with attempt.slot:
                    await self._cancel(wait)
                    raise
        except BaseException as error:
            self.setbacks.note(wait, error)
            raise
        finally:
            self._close(wait)

    async def refuse(self) -> NoReturn:
        """Raise CancelledError in code that has been put down or aborted."""
        self._refusals += 1
        await asyncio.sleep(0 if self._refusals < _QUICK_REFUSALS else _LOOK_AGAIN)
        raise asyncio.CancelledError

    async def take_turn(self, name: str) -> None:
        """Hold a read back until it is its turn, which matters if other branches are under way."""
        # A read that comes where the record has an abort is one that the run was never given.
        is_due_later = self.follower is not None and (
            name in self._script.reads or self.follower.abort_is_next
        )
        task = asyncio.current_task()
        if (
            not (is_due_later or self.open or self._branches.others)
            or self.attempt.is_put_down
            or self.attempt.over
        ):
            if self.follower is None or not self.follower.goes_further:
                self.aborting.last_read = name, self.recorder.length
            return
        if self.follower is None:
            self._add_news(name, None)
        assert task is not None
        self.readers[name] = task, (turn := self._timers.loop.create_future())
        self.poke()
        try:
            await turn
        finally:
            del self.readers[name]

    def caught_up(self, wait: Wait[Any]) -> None:
        self._loading.discard(wait)
        if self._news or self.aborting.pending:
            self.poke()
        self._leave_places()

    def _leave_places(self) -> None:
        places, waits = self.attempt.slot.places, self.open.values()
        if places is None or not (places.are_held and waits):
            return
        if all(wait.is_running and wait.leaves_places for wait in waits):
            if self._branches.others and self.has_own_work:
                self.remind()
            else:
                places.leave()

    async def _take_places(self, wait: Wait[Any]) -> None:
        places = self.attempt.slot.places
        if places is not None and not places.are_held:
            self.caught_up(wait)
            await places.take()

    def _begin(self, wait: Wait[Any]) -> None:
        task = asyncio.current_task()
        assert task is not None
        wait.task, self.open[wait.name] = task, wait
        if task is not self._branches.main and task not in self.waiters:
            self._branches.add(task)
            self.waiters.add(task)
            task.add_done_callback(self._branch_ended)
        self._branches.in_waits.add(task)
        self._unchecked.append(wait)
        wait.is_new = wait.name not in self._script.begun
        if self.follower is None:
            self._record_beginning(wait)
        else:
            self.follower.begun[wait.name] = wait

    def _record_beginning(self, wait: Wait[Any]) -> None:
        recorder, in_main = self.recorder, wait.task is self._branches.main
        self.setbacks.began(wait, recorder.length)
        plain = self._is_alone and not recorder.holds_decision and wait.rely_on_row()
        kind = "begin" if in_main else "branch"
        recorder.add([kind, wait.name, wait.progress.made], due=not plain)

    @property
    def _is_alone(self) -> bool:
        return len(self.open) == 1 and not self._branches.others

    @property
    def _takes_short_cut(self) -> bool:
        return self._is_alone and not (self.follower or self._news or self.aborting.pending)

    async def _see_through(self, wait: Wait[Any], act: Callable[[], Awaitable[None]]) -> None:
        """Run or cancel a wait, unless the record has its end, and wait until it may be told."""
        if self._takes_short_cut:
            self._adopt_timeouts()
        if not self._takes_short_cut:
            self._unstarted[wait] = None
            if await self._pause(wait):
                return
        await self._act(wait, act)
        if self._takes_short_cut:
            self._record_end(wait)
        else:
            self._add_news(wait, wait.over_at)
            await self._pause(wait)

    async def _act(self, wait: Wait[Any], act: Callable[[], Awaitable[None]]) -> None:
        wait.is_running = True
        try:
            if self.aborting.why is not None:
                self.caught_up(wait)
                await self.aborting.subtree_ended()
            if not wait.leaves_places:
                await self._take_places(wait)
            try:
                await act()
            except PerdureError as error:
                if isinstance(error, Marked | _LOST):
                    raise
                wait.found = {"error": type(error).__name__, "message": str(error)}
            await self._take_places(wait)
            return
        except Marked:
            self.aborting.request("abort")
        except PerdureError:
            self.attempt.put_down("handover")
        finally:
            wait.is_running = wait.is_opening = False
            self._loading.discard(wait)
        await self._pause(wait)  # until it is cancelled

    async def _pause(self, wait: Wait[Any]) -> bool:
        """Returns True when the wait is told that it is over, and False when it is to start."""
        wait.turn = self._timers.loop.create_future()
        self.poke()
        return await wait.turn

    async def _result_of(self, wait: Wait[T]) -> T:
        if isinstance(wait.found, dict):
            raise getattr(errors, wait.found["error"], Refused)(wait.found["message"])
        return await wait.result()

    async def _cancel(self, wait: Wait[Any]) -> None:
        """See a cancellation through, whatever further ones come meanwhile."""
        if self.attempt.is_put_down or self.attempt.over:
            return
        wait.cancelled, wait.found, wait.over_at = True, None, None
        self._release(wait)
        if self.follower is None:
            self._record_cancellation(wait)
        elif wait.is_new:
            return  # it was held back, so there is nothing to take back
        # anyio cancels a `gather` at every turn of the loop, so this is out of the branch's reach.
        # Unlike `create_task`, the constructor makes no branch.
        taking_back = asyncio.Task(self._take_back(wait))
        self._branches.in_waits.add(taking_back)
        taking_back.add_done_callback(self._branches.in_waits.discard)
        with anyio.CancelScope(shield=True):
            while not taking_back.done():
                try:
                    await asyncio.wait([taking_back])
                except asyncio.CancelledError:
                    if self.attempt.is_put_down or self.attempt.over:
                        taking_back.cancel()
        if not taking_back.cancelled():
            taking_back.result()

    async def _take_back(self, wait: Wait[Any]) -> None:
        await self._see_through(wait, wait.cancel)
        self._resuming = wait  # nothing else is told until its code has gone on
        self.attempt.store_soon()  # the code goes on, and a crash may be its doing

    def _record_cancellation(self, wait: Wait[Any]) -> None:
        wait.cancel_recorded = True
        self.recorder.add(["cancel", wait.name], decisive=True)

    def _release(self, wait: Wait[Any]) -> None:
        """Forget that a wait was to be started or told."""
        self._unstarted.pop(wait, None)
        self._loading.discard(wait)
        wait.turn = None
        if self._resuming is wait:
            self._resuming = None
        elif any(news is wait for _, _, news in self._news):
            self._news = [item for item in self._news if item[2] is not wait]
            heapq.heapify(self._news)

    def _close(self, wait: Wait[Any]) -> None:
        del self.open[wait.name]
        self._branches.in_waits.discard(wait.task)
        self._release(wait)
        if self.open or self._news or self.follower or self.aborting.pending:
            self.poke()

    def _branch_ended(self, task: Branch) -> None:
        self.waiters.discard(task)

    # ---- Telling, one thing at a time ----

    def poke(self) -> None:
        """Decide what comes next, as soon as the code is blocked in all its branches."""
        if not self._poked:
            self._poked = True
            hooks_of(self._timers.loop).when_quiet(self._branches, self._next)

    def remind(self) -> None:
        """Decide again in a moment, in case the code has moved on by itself."""

        def look() -> None:
            self._reminder, self._check_all = None, True
            self.poke()

        if self._reminder is None:
            self._reminder = self._timers.loop.call_later(_LOOK_AGAIN, look)

    def _next(self) -> None:
        self._poked = False
        if self._is_closed or self._resuming is not None:
            return
        if self.attempt.is_put_down or self.attempt.over:
            return
        self._adopt_timeouts()
        self._leave_places()
        if self._fire_loose_timeout():
            self.poke()
        elif self.follower is not None:
            if self.follower.go_on():
                self._go_live()
        else:
            self._start_waits()
            if not self._loading and not self._tell_news():
                self.aborting.go_on()

    def _go_live(self) -> None:
        """The record is used up, so what comes next is for the store and the clock to say."""
        self.follower = None
        if self.attempt.is_trial:
            self.attempt.put_down("handover")
            return
        for wait in self.open.values():
            if wait.position is None:
                self._record_beginning(wait)
            if wait.cancelled and not wait.cancel_recorded:
                self._record_cancellation(wait)
        for name in self.readers:
            self._add_news(name, None)
        self.ticks.resume()
        self.timeouts.resume()
        self._check_all = True
        self._next()

    def _start_waits(self) -> None:
        # A new wait does not start inside a timeout that has already run out.
        overdue = self.timeouts.first_deadline <= self._timers.earliest_now()
        for wait in list(self._unstarted):
            held = (overdue or self.aborting.pending) and not (wait.was_begun or wait.cancelled)
            if not held and wait.turn is not None and not wait.turn.done():
                del self._unstarted[wait]
                self._loading.add(wait)
                wait.turn.set_result(False)

    def _add_news(self, news: Wait[Any] | OwnTimer | str, at: float | None) -> None:
        at = self._timers.earliest_now() if at is None else at
        heapq.heappush(self._news, (at, next(self._arrivals), news))

    def _tell_news(self) -> bool:
        """Tell the code of what happened first. Returns whether there was anything to tell."""
        while self._news:
            _, _, news = heapq.heappop(self._news)
            if isinstance(news, str):
                if self.tell_reader(news):
                    self.recorder.add(["read", news], due=False, decisive=True)
                    return True
            elif isinstance(news, Timeout):
                if not news.cancelled() and not self.aborting.pending:
                    self.recorder.add(["end", name_of(news), None], decisive=True)
                    self.fire(news)
                    return True
            elif isinstance(news, OwnTimer):
                self.ticks.fire(news, replaying=False)
                self.poke()
                return True
            elif not self.aborting.withholds(news) and self.tell(news):
                self._record_end(news)
                return True
        return False

    def _record_end(self, wait: Wait[Any]) -> None:
        raced = not self._is_alone or (
            bool(self._branches.timeouts)
            and self.timeouts.first_deadline < self._timers.latest_now() + _CLEAR_LEAD
        )
        decisive = raced or wait.cancelled or isinstance(wait.found, dict)
        # The next call's row implies the end of a wait that had nothing to say.
        due = decisive or wait.found is not None
        self.recorder.add(["end", wait.name, wait.found], due=due, decisive=decisive)

    def tell(self, wait: Wait[Any]) -> bool:
        if wait.turn is None or wait.turn.done():
            return False  # its cancellation is on its way
        self._unstarted.pop(wait, None)
        self._resuming = wait
        wait.turn.set_result(True)
        return True

    def tell_reader(self, name: str) -> bool:
        if name not in self.readers or (turn := self.readers[name][1]).done():
            return False
        turn.set_result(None)
        self.poke()
        return True

    def fire(self, timeout: Timeout) -> None:
        timeout.fire()
        self.poke()

    # ---- Timeouts ----

    def hear_of_timer(self, timer: OwnTimer) -> None:
        """A timeout that has run out fires only when the code is blocked, maybe in a wait."""
        if not isinstance(timer, Timeout):
            if self._resuming is None or self.follower is not None:
                self.ticks.fire(timer, replaying=self.follower is not None)
            else:
                self._add_news(timer, None)
        elif timer.ran_out:
            self._check_all = True
            self.poke()
        elif self.open:
            self.remind()  # it may be put around a wait that is open already

    def _fire_loose_timeout(self) -> bool:
        """Fire one that has run out around the code's own work. Returns whether it did."""
        replaying = self.follower is not None
        for timeout in self.timeouts.loose:
            is_own = timeout.ran_out and not (replaying and timeout.is_around_wait)
            if is_own and not self.ticks.is_held(timeout) and timeout.task not in self._in_reads():
                if self._branches.others:
                    self.ticks.fire(timeout, replaying=replaying)
                else:
                    timeout.fire()
                return True
        return False

    def _in_reads(self) -> set[Branch]:
        seen: set[asyncio.Future[Any]] = set()
        reading = [*self._branches.in_reads, *(task for task, _ in self.readers.values())]
        return {task for each in reading for task in held_up_by(each, seen)}

    def _adopt_timeouts(self) -> None:
        waits, self._unchecked = self._unchecked, []
        check_all, self._check_all = self._check_all, False
        if not self._branches.timeouts:
            return
        if check_all:
            waits = list(self.open.values())
        elif self.follower is not None:
            waits = [*filter(self.timeouts.is_recorded_around, self.open.values()), *waits]
        waits = [wait for wait in waits if wait.name in self.open and not wait.cancelled]
        if self.timeouts.adopt(waits, replaying=self.follower is not None) and check_all:
            self.attempt.store_soon()  # no wait is starting whose commit would store it

    def _timeout_is_due(self, timeout: Timeout) -> None:
        if self.attempt.is_put_down:
            timeout.fire()
        else:
            self._add_news(timeout, timeout.deadline)
            self.poke()

    # ---- Leaving ----

    def blocked_branches(self) -> set[Branch]:
        """The branches that only a wait's end can move."""
        seen: set[asyncio.Future[Any]] = set()
        waiting = [*self._branches.in_waits, *(task for task, _ in self.readers.values())]
        return {task for each in waiting for task in held_up_by(each, seen)}

    @property
    def has_own_work(self) -> bool:
        blocked, branches = self.blocked_branches(), self._branches
        busy = (task not in blocked and not task.done() for task in branches.others)
        has_alarm = any(not isinstance(each, Timeout) for each in branches.timers.values())
        return branches.main not in blocked or any(busy) or has_alarm

    @property
    def is_settling(self) -> bool:
        busy = self._poked or self._loading or self._news or self._resuming or self.follower
        return bool(busy) or any(wait.is_opening for wait in self.open.values())

    def parking_terms(self) -> Terms | None:
        """What the code waits for, if it does nothing else and would come back to this point."""
        if self.is_settling or self._unstarted or self.aborting.pending or self.has_own_work:
            return None
        if self.timeouts.adopt(self.open.values(), replaying=False):
            self.attempt.store_soon()
        terms = Terms(until=self.timeouts.first_deadline)
        waits = self.open.values()
        if all(each.is_running and not each.cancelled and each.park(terms) for each in waits):
            return None if self.aborting.awaits_subtree else terms
        return None

    def put_down(self, *, for_good: bool = False) -> None:
        """Stop the open waits, after giving the code's own cancellations a chance to reach them."""

        def cancel_the_rest() -> None:
            for wait in self.open.values():
                wait.task.cancel()
            for _, turn in self.readers.values():
                turn.cancel()

        for wait in self.open.values():
            wait.put_down(for_good=for_good)
        if self.open or self.readers:
            hooks_of(self._timers.loop).when_quiet(self._branches, cancel_the_rest)

    def close(self) -> None:
        self.put_down(for_good=not self.attempt.is_put_down)
        for task in self.waiters - self._branches.in_waits:
            if self.attempt.is_put_down and not task.cancelling():
                task.cancel()
        self.timeouts.close()
        self.aborting.close()
        if self._reminder is not None:
            self._reminder.cancel()
        if not self._is_closed:
            # A reference cycle would keep the task's values until a full collection.
            self._is_closed, self.attempt = True, weakref.proxy(self.attempt)
