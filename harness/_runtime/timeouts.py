"""Making asyncio's and anyio's timeouts durable, once they are found to be around a wait."""

import asyncio
import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from perdure._runtime.branches import Branch, Branches, Timeout, held_up_by
from perdure._runtime.waits import Wait
from perdure._watch.timers import Timer, Timers
from perdure.tasks.rules.record import Recorder, Script

_SAME_LENGTH = 0.05


class Timeouts:
    """Gives such a timeout a number and a deadline in the record, or finds those that it had."""

    def __init__(
        self,
        branches: Branches,
        timers: Timers,
        script: Script,
        recorder: Recorder,
        on_due: Callable[[Timeout], None],
    ) -> None:
        self._branches, self._timers, self._recorder = branches, timers, recorder
        self._recorded, self._on_due = script.timers, on_due
        self._count = sum(entry[0] == "timer" for entry in script.entries)

    @property
    def loose(self) -> list[Timeout]:
        """Those that run by the loop's clock, innermost first."""
        return [each for each in reversed(self._branches.timeouts) if each.number is None]

    @property
    def first_deadline(self) -> float:
        return min((each.deadline for each in self._branches.timeouts), default=math.inf)

    def is_recorded_around(self, wait: Wait[Any]) -> bool:
        return bool(self._recorded.get(wait.name))

    def adopt(self, waits: Iterable[Wait[Any]], *, replaying: bool) -> bool:
        """Take over the loose timeouts around these waits. Returns whether any was new."""
        loose: dict[Branch | None, list[Timeout]] = {}
        for timeout in self.loose:
            loose.setdefault(timeout.task, []).append(timeout)
        seen: set[asyncio.Future[Any]] = set()
        count = self._count
        for wait in waits:
            if not loose:
                break
            if replaying and self.is_recorded_around(wait):
                seen = set()
            around = [each for task in held_up_by(wait.task, seen) for each in loose.get(task, ())]
            around = [each for each in around if each.number is None]
            self._find_again(around, self._recorded.get(wait.name, []))
            for timeout in around:
                timeout.is_around_wait = True
                if not replaying:
                    if timeout.number is None:
                        self._record(timeout, wait)
                    self._set(timeout)
        return self._count > count

    def _find_again(self, around: list[Timeout], recorded: list[tuple[int, float, float]]) -> None:
        """Pair those of the same length first, in case the code has gained or lost a timeout."""
        for tolerance in (_SAME_LENGTH, math.inf) if recorded else ():
            for timeout in around:
                fitting = (r for r in recorded if abs(r[2] - timeout.length) <= tolerance)
                if timeout.number is None and (match := next(fitting, None)):
                    recorded.remove(match)
                    timeout.number, timeout.deadline, _ = match
                    timeout.timer.cancel()

    def _record(self, timeout: Timeout, wait: Wait[Any]) -> None:
        left = timeout.when() - self._timers.loop.time()
        timeout.number, timeout.deadline = self._count, self._timers.latest_now() + left
        self._count += 1
        self._recorder.add(["timer", timeout.number, timeout.deadline, timeout.length, wait.name])

    def _set(self, timeout: Timeout) -> None:
        timeout.timer.cancel()
        if timeout.deadline <= self._timers.earliest_now():
            self._on_due(timeout)
        else:
            timeout.timer = Timer(self._timers, timeout.deadline, partial(self._on_due, timeout))

    def start_afresh(self) -> None:
        """Let those that a fork had inherited run for their whole length, from when it set them."""
        for timeout in self._branches.timeouts:
            timeout.number, timeout.deadline = None, math.inf

    def resume(self) -> None:
        """Let those run again that a rerun found while it followed the record."""
        for timeout in [each for each in self._branches.timeouts if each.number is not None]:
            self._set(timeout)

    def named(self, name: str) -> Timeout | None:
        return next((each for each in self._branches.timeouts if name_of(each) == name), None)

    def match_late(self, name: str) -> bool:
        """Find a timeout that fired, though a rerun set it only after its first wait had ended."""
        for recorded in self._recorded.values():
            if matches := [each for each in recorded if f"timer {each[0]}" == name]:
                self._find_again([each for each in self.loose if each.is_around_wait], matches)
        return self.named(name) is not None

    def close(self) -> None:
        for timeout in self._branches.timeouts:
            if timeout.number is not None:
                timeout.timer.cancel()


def name_of(timeout: Timeout) -> str:
    return f"timer {timeout.number}"
