"""Pruning the store in small batches, and deleting one conversation."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from inspect import isawaitable

from attrs import frozen

from perdure.retention.removal import remove
from perdure.retention.verdicts import judge, read_mentions
from perdure.storage.errors import InvalidValue, Refused
from perdure.storage.ids import id_array
from perdure.storage.postgres.pool import Database
from perdure.storage.postgres.transactions import in_transaction
from perdure.storage.rows.sql import IDS, Sql

_FAMILIES_PER_BATCH = 200
_ROWS_PER_BATCH = 5000  # tasks and entries; a larger family has a batch to itself
_LONGEST_AGE = 1000 * 365 * 86_400
_NEVER = datetime(9999, 1, 1, tzinfo=UTC)

# Newest first, so that a fork goes before the conversation that it keeps.
_CANDIDATES = f"""
SELECT id::text, id = family_id AND holds = 0 AND created_at <= :cutoff AND (:named OR name IS NULL)
FROM $schema.conversations c WHERE id < CAST(:before AS uuid)
ORDER BY c.id DESC LIMIT {_FAMILIES_PER_BATCH}
"""
# A schedule's last firing stays, for its listing.
_OLD_FIRINGS = f"""
DELETE FROM $schema.firings WHERE ctid = ANY(ARRAY(
    SELECT old.ctid FROM $schema.schedules s, LATERAL (
        SELECT ctid FROM $schema.firings
        WHERE schedule = s.name AND status <> 'queued' AND scheduled_for < least(
            CAST(:cutoff AS timestamptz),
            (SELECT max(scheduled_for) FROM $schema.firings WHERE schedule = s.name)
        ) AND NOT EXISTS (SELECT FROM $schema.tasks WHERE id = task_id)
        FOR UPDATE SKIP LOCKED
    ) old LIMIT {_ROWS_PER_BATCH}
)) RETURNING 1
"""
_LOCK = f"SELECT id::text FROM $schema.families f WHERE id = ANY({IDS}) ORDER BY f.id DESC"


@frozen(kw_only=True)
class PruneReport:
    """What has been removed, or in a dry run would be."""

    conversations: int = 0
    tasks: int = 0
    entries: int = 0
    kept: int = 0  # families that are old enough, and that a fork or a task still needs


def _seconds_in(age: object) -> float:
    seconds = age.total_seconds() if isinstance(age, timedelta) else age
    if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not seconds >= 0:
        raise InvalidValue(f"`older_than` is {age!r}. Give a timedelta or seconds, of at least 0.")
    return min(seconds, _LONGEST_AGE)


class _Pruner:
    def __init__(self, sql: Sql, *, age: float, named: bool, dry_run: bool) -> None:
        self._cutoff: datetime = sql.value("SELECT $schema.now()") - timedelta(seconds=age)
        self._named, self._dry_run = named, dry_run
        self._mentions = read_mentions(sql)
        self._doomed_forks: set[str] = set()
        # An id begins with the time that it was made at, by a clock that may be somewhat off.
        self.start = f"{max(0, int(self._cutoff.timestamp()) + 86_400) * 1000:012x}{'0' * 20}"

    def drop_firings(self, sql: Sql) -> bool:
        """Remove a batch of old firings that have no task, and say whether there were any."""
        return bool(sql.rows(_OLD_FIRINGS, cutoff=self._cutoff))

    def batch(self, sql: Sql, report: PruneReport, before: str) -> tuple[PruneReport, str] | None:
        """The report with one more batch counted in, and the id that the batch has reached."""
        rows = sql.rows(_CANDIDATES, cutoff=self._cutoff, named=self._named, before=before)
        if not rows:
            return None
        # A family whose lock is held is in use, and so not one to remove.
        lock = _LOCK if self._dry_run else f"{_LOCK} FOR UPDATE SKIP LOCKED"
        ids = [id for (id,) in sql.rows(lock, ids=id_array(id for id, old in rows if old))]
        removed, kept, size, reached = [], 0, 0, rows[-1][0]
        for verdict in judge(sql, ids, self._cutoff, self._mentions):
            if not verdict.has_ended:
                continue
            if verdict.what_keeps(self._doomed_forks) is not None:
                kept += 1
                continue
            removed.append(verdict)
            if verdict.is_fork:
                self._doomed_forks.add(verdict.id)
            size += verdict.tasks + verdict.entries
            if size >= _ROWS_PER_BATCH:
                reached = verdict.id
                break
        if not self._dry_run:
            self._doomed_forks.clear()
            if removed:
                remove(sql, removed)
        return PruneReport(
            conversations=report.conversations + sum(len(v.conversation_ids) for v in removed),
            tasks=report.tasks + sum(verdict.tasks for verdict in removed),
            entries=report.entries + sum(verdict.entries for verdict in removed),
            kept=report.kept + kept,
        ), reached


async def prune(
    database: Database,
    older_than: float | timedelta,
    named: bool,
    dry_run: bool,
    on_progress: Callable[[PruneReport], object] | None,
) -> PruneReport:
    begin_pruning = partial(_Pruner, age=_seconds_in(older_than), named=named, dry_run=dry_run)
    pruner = await database.read(in_transaction(database, begin_pruning))
    report, before = PruneReport(), pruner.start
    while batch := await database.read(
        in_transaction(database, partial(pruner.batch, report=report, before=before))
    ):
        report, before = batch
        if on_progress is not None and isawaitable(told := on_progress(report)):
            await told
    while not dry_run and await database.read(in_transaction(database, pruner.drop_firings)):
        pass
    return report


async def delete_conversation(database: Database, id: str, family_id: str) -> None:
    if id != family_id:
        raise Refused(
            f"Conversation {id} is owned by a task, and goes only with all that it belongs to."
            f" Delete conversation {family_id} instead."
        )

    def delete(sql: Sql) -> None:
        mentions = read_mentions(sql)
        if sql.row(f"{_LOCK} FOR UPDATE", ids=id_array([id])):
            (verdict,) = judge(sql, [id], _NEVER, mentions)
            if why := verdict.what_keeps():
                raise Refused(f"Conversation {id} cannot be deleted: {why}.")
            remove(sql, [verdict])

    await database.read(in_transaction(database, delete))
