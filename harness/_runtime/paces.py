"""Which tasks are worth sharing with other workers, judged by how long they take here."""

QUICK = 0.002  # seconds; going through the queue would cost such a task more than it takes


class Paces:
    def __init__(self) -> None:
        self.peers: dict[str, int] = {}  # how many other workers have each name
        self._seconds: dict[str, float] = {}

    def note(self, name: str, seconds: float) -> None:
        # Capped, so that one pause of the process does not make a quick task look slow.
        seconds = min(seconds, 2 * QUICK)
        self._seconds[name] = 0.75 * self._seconds.get(name, seconds) + 0.25 * seconds

    def is_known(self, name: str) -> bool:
        return name in self._seconds

    def sharers(self, name: str) -> int:
        """Among how many workers its tasks are shared out. 1 for a quick one."""
        return 1 + self.peers.get(name, 0) if self._seconds.get(name, QUICK) >= QUICK else 1
