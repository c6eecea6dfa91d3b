"""What everything of one harness shares: its connections, caches, waiters and worker."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol
from weakref import WeakValueDictionary

from perdure._watch.hints import Hints
from perdure._watch.timers import Naps
from perdure._watch.waiters import Awaited
from perdure.docs_store.events import read_news
from perdure.storage import observer
from perdure.storage.codec import Codec
from perdure.storage.ids import age_of, id_array
from perdure.storage.postgres.patient_semaphore import Turnstile
from perdure.storage.postgres.pool import Database
from perdure.storage.rows.sql import IDS, Sql
from perdure.storage.rows.work import FamilyCache
from perdure.storage.settings import lock_timeout
from perdure.tasks.definition import Spec, result_type
from perdure.tasks.inbox.info import read_settled
from perdure.tasks.info import Ending, read_endings
from perdure.tasks.outcomes import StoredOutcome
from perdure.tasks.queue.starting import Claim
from perdure.tasks.rules.needs import record_needs
from perdure.tasks.rules.pauses import read_arrivals
from perdure.tasks.rules.work import QUEUE_HINT, TaskWork
from perdure.tasks.settling import settle

Operation = Callable[[TaskWork], Any]

_IDLE = f"SELECT id::text, holds = 0 FROM $schema.conversations WHERE id = ANY({IDS})"


class Runner(Protocol):
    """The worker, as commits see it."""

    def admit(self, work: TaskWork, claims: list[Claim]) -> None:
        """Start, in this commit, those of its due tasks for which there is room."""

    def launch(self, claims: list[Claim]) -> None: ...

    def forget(self, claims: list[Claim]) -> None: ...


def _read_idle(sql: Sql, ids: list[str]) -> dict[str, bool | None]:
    return {id: idle or None for id, idle in sql.rows(_IDLE, ids=id_array(ids))}


class Store:
    def __init__(self, database: Database, specs: dict[str, Spec]) -> None:
        self.database = database
        self.settings = database.settings
        self.specs = specs
        self.runner: Runner | None = None
        self.hints = Hints(database)
        self.task_ends = Awaited(database, self.hints, "task", read_endings)
        self.settlements = Awaited(database, self.hints, "submission", read_settled)
        self.idleness = Awaited(database, self.hints, "conversation", _read_idle)
        self.arrivals = Awaited(database, self.hints, "signal", read_arrivals)
        self.news = Awaited(database, self.hints, "conversation", read_news)
        self.waits: Sequence[Awaited[Any]] = (
            self.task_ends,
            self.settlements,
            self.idleness,
            self.arrivals,
            self.news,
        )
        self.naps = Naps(self.hints)
        self.cache = FamilyCache()
        self.commits = 0
        self.longest_wait: float | None = None  # for a host's wait that gives no timeout
        self._gates: WeakValueDictionary[str, Turnstile] = WeakValueDictionary()

    def result_type(self, name: str, version: int | None) -> Codec[Any]:
        return result_type(self.specs, name, version)

    def gate(self, family_id: str) -> Turnstile:
        """One transaction at a time waits for a family, so a busy one cannot drain the pool."""
        gate = self._gates.get(family_id)
        if gate is None:
            gate = self._gates[family_id] = Turnstile(1, lock_timeout(self.settings))
        return gate

    def new_work(self, sql: Sql | None, *, hosted: bool = False) -> TaskWork:
        """In a caller's transaction it may run on another thread, and so shares no cache."""
        return TaskWork(sql, self.settings, FamilyCache() if hosted else self.cache)

    def conclude(self, work: TaskWork, claims: list[Claim] | None) -> None:
        """The last step before a commit is stored. It may add to `claims`, unless that is None."""
        settle(work)
        record_needs(work)
        if self.runner is not None and claims is not None:
            self.runner.admit(work, claims)
        if any(task.run_at is not None for task in work.enqueued):
            work.hints.add(QUEUE_HINT)

    def stored(self, work: TaskWork, claims: list[Claim]) -> None:
        self.commits += work.written
        for callback in work.after_commit:
            callback()
        for task in work.ended:
            if observer.current.active:
                observer.current.ended(task.name, str(task.outcome_status), age_of(task.id))
            if self.task_ends.is_awaited(task.id) and "outcome" in task.body:
                outcome = StoredOutcome(str(task.outcome_status), task.body["outcome"])
                self.task_ends.resolve(task.id, Ending(task.name, task.version, outcome))
        work.recache()
        if self.runner is not None and claims:
            self.runner.launch(claims)
        if work.hints:
            self.hints.deliver(work.hints)

    def not_stored(self, claims: list[Claim]) -> None:
        if self.runner is not None and claims:
            self.runner.forget(claims)

    def stop_waiting(self) -> None:
        for part in self.waits:
            part.close()
        self.hints.close()
