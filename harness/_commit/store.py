"""What everything of one harness shares: its connections, caches, waiters and worker."""

from collections import Counter
from collections.abc import Callable
from typing import Any, Protocol
from weakref import WeakValueDictionary

from perdure._watch.lookout import Lookout
from perdure._watch.openings import Openings
from perdure.storage import observer
from perdure.storage.ids import age_of
from perdure.storage.postgres.patient_semaphore import PatientSemaphore
from perdure.storage.postgres.pool import Database
from perdure.storage.rows.sql import Sql
from perdure.storage.rows.work import FamilyCache, hint_for
from perdure.storage.settings import lock_timeout
from perdure.tasks.definition import Spec, defined, result_reader, result_type
from perdure.tasks.info import Ending
from perdure.tasks.outcomes import ResultReader
from perdure.tasks.queue.heads import sort_as_stored
from perdure.tasks.queue.starting import Claim
from perdure.tasks.rules.needs import record_needs
from perdure.tasks.rules.work import QUEUE_HINT, TaskWork
from perdure.tasks.settling import settle

Operation = Callable[[TaskWork], Any]


class Runner(Protocol):
    """The dispatcher, as commits see it from the layer below."""

    def admit(self, work: TaskWork, claims: list[Claim]) -> None:
        """Start, in this commit, those of its due tasks for which there are slots."""

    def launch(self, claims: list[Claim]) -> None: ...

    def forget(self, claims: list[Claim]) -> None: ...


class Store(Lookout):
    """The state that every commit of one harness reads, and the steps before and after each."""

    def __init__(self, database: Database, specs: dict[str, Spec]) -> None:
        super().__init__(database)
        self.settings = database.settings
        self.specs = specs
        self.deps: Any = None
        self.middleware: tuple[Callable[[Any], Any], ...] = ()
        self.runner: Runner | None = None
        self.cache = FamilyCache()
        database.history.on_break.append(self._forget_cache)
        self.failures_to_send: Counter[tuple[str | None, int]] = Counter()
        self.lane: int | None = None  # if its worker serves one eval, and nothing else
        self.commits = 0
        self.openings = Openings(self.hints)
        self.older_workers: list[str] = []
        self._family_locks: WeakValueDictionary[str, PatientSemaphore] = WeakValueDictionary()

    def _forget_cache(self, _: bool) -> None:
        self.cache = FamilyCache()  # a new one, which no commit that is under way puts rows in

    def result_type(self, name: str, version: int | None) -> ResultReader:
        return result_reader(result_type(self.specs, name, version), self.settings)

    def family_lock(self, family_id: str) -> PatientSemaphore:
        """The queue for a family's row lock, so that a busy family cannot drain the pool."""
        family_lock = self._family_locks.get(family_id)
        if family_lock is None:
            family_lock = self._family_locks[family_id] = PatientSemaphore(
                1, lock_timeout(self.settings)
            )
        return family_lock

    def new_work(self, sql: Sql | None, *, in_callers_transaction: bool = False) -> TaskWork:
        """Begin a working set. One in a caller's transaction may change thread, so has no cache."""
        work = TaskWork(sql, self.settings, FamilyCache() if in_callers_transaction else self.cache)
        work.older_workers = self.older_workers
        return work

    def conclude(self, work: TaskWork, claims: list[Claim] | None) -> None:
        """Finish a commit's changes. It starts due tasks too, unless `claims` is None."""
        settle(work)
        record_needs(work)
        for task in work.placed:
            if task.places and task.worker_id is None:
                work.hints.update(map(hint_for, task.places))
        if self.runner is not None and claims is not None:
            self.runner.admit(work, claims)
        for task in work.enqueued:
            if task.run_at is not None:
                work.hints.add(QUEUE_HINT)
                if spec := self.specs.get(task.name) or defined.get((task.name, task.version)):
                    sort_as_stored(task, spec)

    def stored(self, work: TaskWork, claims: list[Claim]) -> None:
        self.commits += work.written
        for callback in work.after_commit:
            callback()
        for task in work.ended:
            if observer.current.active:
                observer.current.ended(task.name, str(task.outcome_status), age_of(task.id))
            if self.task_ends.is_awaited(task.id) and "outcome" in task.body:
                self.task_ends.resolve(task.id, Ending.of(task))
        work.recache()
        if self.runner is not None and claims:
            self.runner.launch(claims)
        if work.hints:
            self.hints.deliver(work.hints)

    def not_stored(self, claims: list[Claim]) -> None:
        if self.runner is not None and claims:
            self.runner.forget(claims)
