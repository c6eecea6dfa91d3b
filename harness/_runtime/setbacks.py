"""Working out which calls a retry of their owner runs again."""

from typing import Any

from perdure._runtime.branches import errors_behind
from perdure._runtime.waits import Wait
from perdure.tasks.rules.record import RecordEntry


class Setbacks:
    """The waits for calls that have failed or been cancelled since the code last made a call.

    What the code saw since then has led to no call, so a retry may see it otherwise.
    """

    def __init__(self) -> None:
        self._last_call: Wait[Any] | None = None
        self._errors: dict[Wait[Any], BaseException] = {}

    def began(self, wait: Wait[Any], position: int) -> None:
        wait.position = position
        if wait.makes_calls:
            self._last_call = wait
            self._errors.clear()

    def note(self, wait: Wait[Any], error: BaseException) -> None:
        if wait.makes_calls:
            self._errors[wait] = error

    def rewind_for(self, error: BaseException) -> RecordEntry | None:
        """The entry that has them run again, if one of them led to this error."""
        causes = {id(cause) for cause in errors_behind(error)}
        culprits = [wait for wait, raised in self._errors.items() if id(raised) in causes]
        return self._rewind() if any(wait.repeatable() for wait in culprits) else None

    def rewind_abort(self) -> RecordEntry | None:
        """The entry that takes an abort out of the record, unless calls were made to clean up."""
        return None if self._last_call and self._last_call.cleans_up else self._rewind()

    def _rewind(self) -> RecordEntry:
        last, again = self._last_call, [id for wait in self._errors for id in wait.repeatable()]
        return ["rewind", (last.position or 0) + (last not in self._errors) if last else 0, again]

    def clear(self) -> None:
        self._last_call, self._errors = None, {}
