"""Group commit: whatever queued while the last batch was in flight goes out as one statement.

A batch is decided from cached rows and takes no lock beforehand. Commits may name the rows that
they read, and one statement before the batch fetches those that are not cached. A family that still
lacks rows, has a large change, or stays locked or contended, goes in a transaction of its own,
where it delays no other.
"""

import asyncio
import random
from collections.abc import Callable, Coroutine
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from attrs import Factory, define, field
from sqlalchemy.exc import DBAPIError

from perdure._commit.fetcher import Fetcher
from perdure._commit.locked_commit import LockedCommit, commit_unknown, resolve_doubt
from perdure._commit.store import Operation, Store
from perdure.storage.errors import CommitConflict, PerdureError, Unavailable
from perdure.storage.postgres.batches import BatchLine
from perdure.storage.postgres.pool import RETRY_PAUSE
from perdure.storage.postgres.transactions import InDoubt
from perdure.storage.postgres.translating import Deadlock
from perdure.storage.rows.flush import Flush
from perdure.storage.rows.loading import Reads
from perdure.storage.rows.records import TaskRow
from perdure.storage.rows.work import LARGEST_STATEMENT
from perdure.tasks.queue.starting import Claim
from perdure.tasks.rules.work import TaskWork
from perdure.tasks.settling import settle

T = TypeVar("T")

_CLOSING_GRACE = 2
_SMALLEST_SPLIT, _LARGEST_BATCH = 32, 500  # in families
_MOST_SKIPS = 2  # by batches, before a commit waits for its family's lock


@define(eq=False)
class _Member:
    """One commit in a batch. Its operation may be run several times, and is stored at most once."""

    family_id: str
    operation: Operation
    future: asyncio.Future[Any]
    task_id: str | None  # a task's commit sits out outages; a client's reports them
    incidental: bool  # whether it is made depends on timing, and not on the task's code
    reads: Reads
    optional: bool  # it is left out, and answered None, if no batch can store it
    result: Any = None
    error: Exception | None = None
    retries: int = 0
    skips: int = 0

    def apply(self, work: TaskWork) -> None:
        work.next_commit()
        if self.task_id is not None and not self.incidental:
            work.committing[self.task_id] = self.family_id
        self.error = None
        self.result = self.operation(work)
        settle(work)

    def answer(self, error: Exception | None = None) -> None:
        error = error or self.error
        if self.future.done():
            return
        if error is None:
            self.future.set_result(self.result)
        else:
            self.future.set_exception(error)


@define
class _Decided:
    """One family's part of a batch."""

    family_id: str
    members: list[_Member]
    work: TaskWork
    claims: list[Claim] = Factory(list)
    weight: int = 0


@define
class _Spoiled(Exception):
    """A member was refused after it had changed rows, so the others must be applied afresh."""

    member: _Member
    error: Exception = field(repr=False)


def _give_up_on(members: list[_Member]) -> Callable[[], None]:
    def give_up() -> None:
        for member in members:
            if member.task_id is None:
                member.answer(commit_unknown())

    return give_up


def _turn_away(members: list[_Member]) -> None:
    for member in members:
        if member.task_id is None:
            member.answer(
                Unavailable(
                    "The database cannot be reached, and nothing was stored. Try again when it is"
                    " back."
                )
            )


class Committer:
    """Stores this process's commits, as many as it can in each statement."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._database = store.database
        self._line = BatchLine(store.database)
        self._fetcher = Fetcher(store, self._line)
        store.database.closers.append(self._line.close)
        self._queue: dict[str, list[_Member]] = {}
        self._locked_queues: dict[
            str, list[_Member]
        ] = {}  # those behind a family's own transaction
        self._stalled: set[str] = set()  # lanes that wait for the database to settle a doubt
        self._unanswered: set[asyncio.Future[Any]] = set()
        self._has_work = asyncio.Event()
        self._last_size = 0
        # Claims take turns with batches, or each would find the other's families locked.
        self.batch_lock = asyncio.Lock()
        store.loops.on_failure.append(self._stop_answering)
        store.loops.start("committer", self._drain)

    def submit(
        self,
        family_id: str,
        operation: Callable[[TaskWork], T],
        task_id: str | None = None,
        *,
        incidental: bool = False,
        reads: Reads = (),
        optional: bool = False,
    ) -> asyncio.Future[T]:
        self._database.check_open()
        self._database.check_loop()
        future = asyncio.get_running_loop().create_future()
        self._unanswered.add(future)
        future.add_done_callback(self._unanswered.discard)
        member = _Member(family_id, operation, future, task_id, incidental, reads, optional)
        self._enqueue(family_id, [member])
        return future

    @property
    def is_idle(self) -> bool:
        return not self._unanswered

    @property
    def has_queue(self) -> bool:
        return bool(self._queue)

    async def close(self) -> None:
        """Give the commits that are under way a moment, and then stop waiting for them."""
        if self._unanswered:
            await asyncio.wait(self._unanswered, timeout=_CLOSING_GRACE)
        self._stop_answering()

    def _stop_answering(self, failure: PerdureError | None = None) -> None:
        for future in self._unanswered:
            if not future.done():
                future.set_exception(commit_unknown(failure))

    def _enqueue(self, family_id: str, members: list[_Member]) -> None:
        if self._database.closed:
            return
        self._queue.setdefault(family_id, []).extend(members)
        self._has_work.set()

    # ---- Batches ----

    def _spawn(self, helper: Coroutine[Any, Any, None]) -> None:
        self._database.spawn(helper).add_done_callback(partial(self.store.loops.check, "committer"))

    async def _drain(self) -> None:
        while await self._has_work.wait():
            while self._queue:
                async with self.batch_lock:
                    ids = self._next_families()
                    if lacking := self._lacking(ids):
                        await self._fetcher.fetch(lacking)
                    if batch := self._batch_of(ids):
                        await self._send(batch)
            self._has_work.clear()

    def _next_families(self) -> list[str]:
        """Take half of the busy families, so that the rest can run while Postgres stores these."""
        size = max(_SMALLEST_SPLIT, (len(self._queue) + self._last_size + 1) // 2)
        return list(islice(self._queue, min(size, _LARGEST_BATCH)))

    def _lacking(self, ids: list[str]) -> dict[str, Reads]:
        lacking: dict[str, Reads] = {}
        for id in ids:
            reads = [row for member in self._queue[id] for row in member.reads]
            if reads and id not in self._locked_queues and self._fetcher.lacks(id, reads):
                lacking[id] = reads
        return lacking

    def _batch_of(self, ids: list[str]) -> list[_Decided]:
        batch, weight, self._last_size = [], 0, 0
        for id in ids:
            self._last_size += 1
            if part := self._decide(id, self._queue.pop(id)):
                batch.append(part)
                if (weight := weight + part.weight) > LARGEST_STATEMENT // 2:
                    break
        return batch

    def _decide(self, family_id: str, members: list[_Member]) -> _Decided | None:
        members = [member for member in members if not member.future.done()]
        if not members:
            return None
        part = _Decided(family_id, members, self.store.new_work(None))
        if family_id not in self._locked_queues:
            try:
                for member in members:
                    member.apply(part.work)
                self.store.conclude(part.work, part.claims)
            except Exception:
                # Even a refusal may rest on stale rows. It counts only under the lock.
                if not part.work.written:
                    part.work.recache()
            else:
                part.weight = part.work.weight
                if part.weight <= LARGEST_STATEMENT // 2:
                    return part
        self._to_locked_queue(part)
        return None

    async def _send(self, batch: list[_Decided]) -> None:
        flush, hints = Flush(), set()
        for part in batch:
            part.work.hand_over(flush)
            hints |= part.work.hints
        try:
            skipped = await self._line.send(flush, self.store.hints.payload(hints))
        except InDoubt as doubt:
            self._spawn(self._resolve(batch, doubt))
        except Exception:
            self._report(batch, None)
        else:
            self._report(batch, skipped)

    async def _resolve(self, batch: list[_Decided], doubt: InDoubt) -> None:
        give_up = _give_up_on([member for part in batch for member in part.members])
        self._report(batch, await resolve_doubt(self.store, doubt, give_up))

    def _report(self, batch: list[_Decided], skipped: list[str] | None) -> None:
        """Answer a batch's commits, and retry the `skipped` families. None means all of them."""
        left_out = {part.family_id for part in batch} if skipped is None else set(skipped)
        for part in batch:
            if part.family_id in left_out:
                if skipped is None or not self._fetch_afresh(part):
                    self._to_locked_queue(part)
            else:
                for member in part.members:
                    member.answer()
                self.store.stored(part.work, part.claims)

    def _fetch_afresh(self, part: _Decided) -> bool:
        """Give a skipped family to a later batch, if that can fetch what its commits read."""
        for member in part.members:
            member.skips += 1
        if not all(member.reads and member.skips < _MOST_SKIPS for member in part.members):
            return False
        self.store.not_stored(part.claims)
        self._enqueue(part.family_id, part.members + self._queue.pop(part.family_id, []))
        return True

    # ---- One family under its lock ----

    def _to_locked_queue(self, part: _Decided) -> None:
        self.store.not_stored(part.claims)
        if all(member.optional for member in part.members):
            for member in part.members:
                member.result = None
                member.answer()
        elif part.family_id in self._locked_queues:
            self._locked_queues[part.family_id] += part.members
            if part.family_id in self._stalled:
                _turn_away(part.members)
        else:
            self._locked_queues[part.family_id] = []
            self._spawn(self._run_locked_queue(part.family_id, part.members))

    async def _run_locked_queue(self, family_id: str, members: list[_Member]) -> None:
        groups, families = [members], {family_id}
        try:
            while groups:
                if group := [member for member in groups.pop(0) if not member.future.done()]:
                    groups[:0] = await self._commit_locked(family_id, group, families)
        finally:
            # The family is cached now, so those who came meanwhile may well fit in a batch.
            if waiting := self._locked_queues.pop(family_id):
                self._enqueue(family_id, waiting + self._queue.pop(family_id, []))

    async def _commit_locked(
        self, family_id: str, members: list[_Member], families: set[str]
    ) -> list[list[_Member]]:
        """Store one family's commits under its lock, and return the groups to try next.

        `families` gathers the families that a retry must lock at its start, to avoid a deadlock.
        """

        def apply(work: TaskWork) -> None:
            work.lock(families)
            if family_id in work.families:
                work.preload(TaskRow, [(m.task_id, family_id) for m in members if m.task_id])
            for member in members:
                changes = work.changes
                try:
                    member.apply(work)
                except DBAPIError:
                    raise
                except Exception as error:
                    if work.changes != changes:
                        raise _Spoiled(member, error) from None
                    member.error = error

        def give_up() -> None:
            _give_up_on(members)()
            self._stalled.add(family_id)
            _turn_away(self._locked_queues[family_id])

        locked = LockedCommit(self.store, family_id)
        try:
            await locked.commit(apply, give_up)
        except _Spoiled as spoiled:
            spoiled.member.answer(spoiled.error)
            return [members]
        except Exception as error:
            wanted = locked.work.wanted if locked.work else set()
            one_to_blame = not isinstance(error, Unavailable | CommitConflict) or len(wanted) > 1
            if isinstance(error, Deadlock):
                families |= wanted
            elif one_to_blame and len(members) > 1:
                return [[member] for member in members]
            return [self._after_failure(members, error, connected=locked.work is not None)]
        else:
            for member in members:
                member.answer()
            return []
        finally:
            self._stalled.discard(family_id)
            await locked.close()

    def _after_failure(
        self, members: list[_Member], error: Exception, *, connected: bool
    ) -> list[_Member]:
        """Answer or postpone the members of a failed commit, and return those to retry at once."""
        transient = isinstance(error, Unavailable | CommitConflict)
        worth_retrying = isinstance(error, Deadlock) or (
            connected and isinstance(error, Unavailable)
        )
        now, later = [], []
        for member in members:
            member.retries += 1
            if worth_retrying and member.retries <= 2:
                now.append(member)
            elif transient and member.task_id is not None:
                later.append(member)
            else:
                member.answer(error)
        if later:
            pause = RETRY_PAUSE * random.uniform(1, 2)
            asyncio.get_running_loop().call_later(pause, self._enqueue, later[0].family_id, later)
        return now
