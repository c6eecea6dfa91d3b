"""`sys.exit()` in a task's code, which asyncio would let end the whole event loop."""

import signal
import traceback
from collections.abc import Coroutine, Generator
from typing import Any


def as_fault(error: SystemExit) -> BaseException:
    """An ordinary error in its place, unless a signal handler of the host has raised it."""
    handlers = {getattr(signal.getsignal(n), "__code__", None) for n in signal.valid_signals()}
    if any(frame.f_code in handlers for frame, _ in traceback.walk_tb(error.__traceback__)):
        raise error
    fault: Exception = TaskExit(
        f"The task's code called sys.exit({error.code!r}). Return, or raise Fail."
    )
    fault.__cause__ = error
    return fault


# Its name is what a fault shows as its error's type.
TaskExit = type("SystemExit", (Exception,), {})


class ExitGuard(Coroutine[Any, Any, Any]):
    """Stands in for the coroutine of an asyncio task that a task's code starts."""

    def __init__(self, coroutine: Coroutine[Any, Any, Any]) -> None:
        self._coroutine = coroutine

    def __getattr__(self, name: str) -> Any:
        return getattr(self._coroutine, name)

    def __await__(self) -> Generator[Any, None, Any]:
        return self._coroutine.__await__()

    def send(self, value: Any) -> Any:
        try:
            return self._coroutine.send(value)
        except SystemExit as error:
            raise as_fault(error) from error

    def throw(self, *thrown: Any) -> Any:
        try:
            return self._coroutine.throw(*thrown)
        except SystemExit as error:
            raise as_fault(error) from error

    def close(self) -> None:
        self._coroutine.close()
