"""Working out which calls a retry of their owner runs again."""

from collections.abc import Sequence
from typing import Any

from attrs import Factory, define

from perdure._runtime.branches import errors_behind
from perdure._runtime.waits import Wait
from perdure.tasks.rules.record import RecordEntry


@define(eq=False)
class _Trail:
    """What an error has to do with one run's waits. It is kept on the error, and goes with it."""

    run: object
    position: int  # in the record, of the first such wait
    culprits: list[str] = Factory(list)
    cleanups: list[str] = Factory(list)


class Setbacks:
    """The waits for calls that have failed or been cancelled since the code last made a call.

    What the code saw since then has led to no call, so a retry may see it otherwise.
    """

    def __init__(self) -> None:
        self._last_call: Wait[Any] | None = None
        self._errors: dict[Wait[Any], BaseException] = {}
        self._run = object()

    def began(self, wait: Wait[Any], position: int) -> None:
        wait.position = position
        if wait.makes_calls:
            self._last_call = wait
            self._errors.clear()
            if wait.handling is not None:
                self._trail(wait.handling, wait).cleanups += wait.identities
        wait.handling = None

    def note(self, wait: Wait[Any], error: BaseException) -> None:
        if wait.makes_calls:
            self._errors[wait] = error
        if wait.position is not None:
            self._trail(error, wait).culprits += wait.culprits()

    def note_returned(self, wait: Wait[Any], errors: Sequence[BaseException]) -> None:
        """Mark the errors that a map gives as results, which the code may go on to raise."""
        if errors and wait.position is not None:
            trail = _Trail(self._run, wait.position, wait.culprits())
            for error in errors:
                vars(error)["perdure_trail"] = trail

    def _trail(self, error: BaseException, wait: Wait[Any]) -> _Trail:
        trail: _Trail | None = vars(error).get("perdure_trail")
        if trail is None or trail.run is not self._run:
            trail = vars(error)["perdure_trail"] = _Trail(self._run, wait.position or 0)
        return trail

    def ending(self, error: BaseException | None) -> RecordEntry | None:
        """The entry that tells a retry by hand which waits led to this error, or followed it."""
        found = dict.fromkeys(vars(cause).get("perdure_trail") for cause in errors_behind(error))
        if not (trails := [trail for trail in found if trail and trail.run is self._run]):
            return None
        cleanups = [identity for trail in trails for identity in trail.cleanups]
        culprits = [each for trail in trails for each in trail.culprits if each not in cleanups]
        return ["ending", min(trail.position for trail in trails), culprits, cleanups]

    def rewind_for(self, error: BaseException) -> RecordEntry | None:
        """The entry that has them run again, if one of them led to this error."""
        causes = {id(cause) for cause in errors_behind(error)}
        culprits = [wait for wait, raised in self._errors.items() if id(raised) in causes]
        return self._rewind() if any(wait.repeatable() for wait in culprits) else None

    def rewind_abort(self) -> RecordEntry | None:
        """The entry that takes an abort out of the record, unless calls were made to clean up."""
        return None if self._last_call and self._last_call.cleans_up else self._rewind()

    def _rewind(self) -> RecordEntry:
        last, again = self._last_call, [id for wait in self._errors for id in wait.redone()]
        return ["rewind", (last.position or 0) + (last not in self._errors) if last else 0, again]

    def clear(self) -> None:
        self._last_call, self._errors = None, {}
