"""The logger. perdure never configures logging, and never logs a stored value or a URL.

Events go to structlog if the host has configured it, and otherwise to the standard library's
`perdure` logger. Never pass `exc_info`: structlog's default renderer prints local variables.
"""

import logging
from contextlib import suppress
from functools import partial
from typing import Any, cast

import structlog
from structlog.typing import FilteringBoundLogger

_standard = structlog.wrap_logger(
    logging.getLogger("perdure"),
    processors=[
        structlog.stdlib.filter_by_level,
        structlog.contextvars.merge_contextvars,
        structlog.processors.format_exc_info,
        lambda _, __, event: " ".join(
            [str(event.pop("event", "")), *(f"{name}={value!r}" for name, value in event.items())]
        ),
    ],
    wrapper_class=structlog.make_filtering_bound_logger(logging.NOTSET),
)
_WRITES = frozenset({"debug", "info", "warning", "warn", "error", "exception", "critical", "log"})


class _Log:
    """Chooses its logger at each event, and drops an event that cannot be written."""

    def __init__(self, context: dict[str, Any]) -> None:
        self._context = context

    def bind(self, **context: Any) -> "_Log":
        return _Log(self._context | context)

    def __getattr__(self, name: str) -> Any:
        logger = structlog.get_logger("perdure") if structlog.is_configured() else _standard
        method = getattr(logger.bind(**self._context), name)
        return partial(_write, method) if name in _WRITES else method


def _write(method: Any, /, *args: Any, **event: Any) -> None:
    with suppress(OSError, ValueError):  # a broken pipe, a full disk, a closed stream
        method(*args, **event)


log = cast(FilteringBoundLogger, _Log({}))
