"""The logger. perdure never configures logging, and never logs a stored value or a URL."""

import structlog
from structlog.typing import FilteringBoundLogger

# Never pass `exc_info`: structlog's default renderer prints local variables, payloads included.
log: FilteringBoundLogger = structlog.get_logger("perdure")
