"""`receive`: waiting for a signal inside running code."""

import asyncio
import math
from typing import TYPE_CHECKING, TypeVar

from perdure._runtime.reads import stored_value
from perdure._runtime.waits import Wait
from perdure.storage.codec import Codec
from perdure.storage.internals import internals
from perdure.storage.rows.records import SignalRow, TaskRow
from perdure.tasks.rules.identities import escape
from perdure.tasks.rules.parking import Terms
from perdure.tasks.rules.receiving import Pending, stop_receiving, try_receive
from perdure.tasks.rules.signals import Signal, SignalKey, signal_id
from perdure.tasks.rules.work import TaskWork

if TYPE_CHECKING:
    from perdure._runtime.attempt import Attempt

T = TypeVar("T")


class Receive(Wait[T]):
    """`found` is the place of the value in its queue, or None if the deadline passed."""

    def __init__(
        self, attempt: "Attempt", signal: Signal[T], key: SignalKey, timeout: float | None
    ) -> None:
        self._counter = f"%signal {escape(key.name)} {escape(key.key)}"
        super().__init__(attempt, attempt.sequencer.number(f"signal {key.name}, key {key.key}"))
        self._signal, self._key, self._timeout = signal, key, timeout
        # Receivers of one queue take turns, so that one which is cancelled leaves no gap.
        self._line = attempt.receivers.setdefault(key, [])
        self._is_first: asyncio.Future[None] | None = None
        self._id: str | None = None  # of the row that it waits on
        self._deadline: float | None = None
        self._value: str | None = None

    async def take(self) -> T:
        attempt, key = self.attempt, self._key
        if not self._signal.many:
            attempt.use_once(key, f"Signal {key.name}, key {key.key!r},")
        try:
            return await attempt.sequencer.wait(self)
        except asyncio.CancelledError:
            attempt.used_keys.discard(key)
            raise
        finally:
            if self in self._line:
                self._line.remove(self)
                if self._line:
                    self._line[0].wake()

    def wake(self) -> None:
        if self._is_first is not None and not self._is_first.done():
            self._is_first.set_result(None)

    async def run(self) -> None:
        attempt, timers, many = self.attempt, self.store.timers, self._signal.many
        if many and self._timeout is not None:
            self._deadline = attempt.sequencer.deadline_of(self.name, self._timeout)
        self._line.append(self)
        while self._line[0] is not self:
            if self._has_expired():
                return
            self.caught_up()
            self._is_first = timers.loop.create_future()
            await timers.sleep_until(self._deadline, self._is_first)
        position = attempt.children.identities.count(self._counter) if many else None
        self._id = signal_id(attempt.claim.fence.task_id, self._key, position)

        self.is_opening = True  # only the store knows its deadline

        def look(work: TaskWork, task: TaskRow) -> str | Pending | None:
            timeout = None if many else self._timeout
            return try_receive(
                work, task, self.progress, self._key, timeout, position, internals(self._signal)
            )

        while isinstance(found := await attempt.commit_aside(look), Pending):
            self._deadline, self.is_opening = found.deadline or self._deadline, False
            if many and self._has_expired():
                await self.cancel()
                return
            self.caught_up()
            await timers.sleep_until(self._deadline, self.store.arrivals.watch(self._id))
        self._value, self.found = found, None if found is None else position or 0
        self.over_at = attempt.past.signals.get(self._id, (None, None))[0]

    def _has_expired(self) -> bool:
        expired = self._deadline is not None and self._deadline <= self.store.timers.earliest_now()
        self.over_at = self._deadline if expired else None
        return expired

    async def cancel(self) -> None:
        if (id := self._id) is not None:
            await self.attempt.commit_aside(lambda work, task: stop_receiving(work, task, id))

    async def result(self) -> T:
        key, position = self._key, self.found
        if position is None:
            raise TimeoutError(f"Signal {key.name}, key {key.key!r}, did not come by its deadline.")
        id = signal_id(self.attempt.claim.fence.task_id, key, position)
        text = self._value or self.attempt.past.signals.pop(id, (None, None))[1]
        if text is None:
            row = await self.store.database.read_patiently(lambda sql: sql.require(SignalRow, id))
            text = str(row.value)
        if self._signal.many:
            self.attempt.children.identities.set_count(self._counter, position + 1)
        codec: Codec[T] = internals(self._signal)
        return await stored_value(self.attempt, codec, text, f"signal {key.name}", SignalRow, id)

    @property
    def outlasts_abort(self) -> bool:
        return self.found is not None  # its sender was told that it was delivered

    def park(self, terms: Terms) -> bool:
        if self._id is not None:
            terms.signals[self._id] = self._key
        terms.until = min(terms.until, self._deadline or math.inf)
        return True
