"""What a worker says of itself to a probe."""

from attrs import frozen


@frozen
class Health:
    state: str
    is_live: bool = True  # False: only a restart is likely to help

    @property
    def is_ready(self) -> bool:
        return self == READY


READY = Health("ready")
STARTING = Health("starting")
DRAINING = Health("draining")
DISCONNECTED = Health("the database cannot be reached")
BLOCKED = Health("the event loop is blocked")
STALLED = Health("stalled for longer than its lease", is_live=False)
