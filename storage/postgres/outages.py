"""Saying once that the database cannot be used, and once that it can again."""

import threading
import time

from perdure.storage.log import log


class Outages:
    """Shared by a worker's threads. An outage lasts until each that reported it has recovered."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._cut_off: set[object] = set()
        self._since = 0.0

    def began(self, reporter: object, cause: str) -> None:
        with self._lock:
            if not self._cut_off:
                self._since = time.monotonic()
                log.warning("the database cannot be used; this worker keeps trying", cause=cause)
            self._cut_off.add(reporter)

    def ended(self, reporter: object) -> None:
        with self._lock:
            if self._cut_off == {reporter}:
                seconds = round(time.monotonic() - self._since, 1)
                log.warning("the database can be used again", seconds=seconds)
            self._cut_off.discard(reporter)
