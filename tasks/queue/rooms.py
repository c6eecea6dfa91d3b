"""How much room limits have, and taking some of it.

A limit has one bucket for each value of its `by`. A task's place is a column of its own row, so it
is free again with the very commit that stops the task, whoever makes that. Only taking needs the
limit's lock. A rate is a log of starts, so that it holds in every window.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

from perdure.storage.codec.json_text import dump
from perdure.storage.ids import hashed_id, id_array
from perdure.storage.rows.records import ABORTED, RESUMED
from perdure.storage.rows.sql import IDS, Sql
from perdure.storage.rows.work import hint_for
from perdure.tasks.limits import Limit
from perdure.tasks.rules.labels import load_labels

# Code begins a little after its start is stored, and not always equally long after.
_MARGIN, _LARGEST_MARGIN = 0.04, 1.0  # a share of `per`, and seconds

_LOCK = """
SELECT name FROM json_array_elements_text(CAST(:names AS json)) name
WHERE pg_try_advisory_xact_lock(hashtextextended('perdure limit ' || :schema || ' ' || name, 0))
"""
# `num_nonnulls` keeps the planner off the index of all running tasks.
PLACES_IN_USE = """
SELECT place::text, count(*), NULL::float FROM $schema.tasks, unnest(places) place
WHERE places IS NOT NULL AND num_nonnulls(worker_id) = 1 GROUP BY place
"""
_IN_USE = f"""{PLACES_IN_USE}
UNION ALL
SELECT bucket::text, sum(count), extract(epoch FROM min(until) - $schema.now())::float
FROM $schema.limit_starts WHERE bucket = ANY({IDS}) AND until > (SELECT $schema.now())
GROUP BY bucket
"""
_NOTE_STARTS = """
WITH swept AS (
    DELETE FROM $schema.limit_starts WHERE ctid = ANY(ARRAY(
        SELECT ctid FROM $schema.limit_starts
        WHERE until AT TIME ZONE 'UTC' < (SELECT $schema.now() AT TIME ZONE 'UTC')
        LIMIT 1000 FOR UPDATE SKIP LOCKED
    ))
)
INSERT INTO $schema.limit_starts (bucket, until, count)
SELECT bucket, $schema.now() + make_interval(secs => seconds), count
FROM json_to_recordset(CAST(:starts AS json)) AS x(bucket uuid, seconds float, count int)
"""


class Bucket(NamedTuple):
    id: str  # `hint_for` gives the same for all of one limit's
    limit: Limit
    counts_starts: bool


@lru_cache(maxsize=1024)
def hint_of_limit(name: str) -> str:
    return hint_for(hashed_id("limit", name))


def buckets_of(limits: Iterable[Limit], labels: str | None, stage: int) -> list[Bucket]:
    """Those that a task needs room in. Going on after a wait is no start, and aborts pass."""
    buckets, is_start = [], not stage & RESUMED
    for limit in () if stage & ABORTED else limits:
        if limit.concurrency or is_start:
            key = load_labels(labels).get(limit.by, "") if limit.by else ""
            hint = hint_of_limit(limit.name)
            id = hashed_id("bucket", limit.name, key)[: -len(hint)] + hint
            buckets.append(Bucket(id, limit, is_start and limit.rate is not None))
    return buckets


class Rooms:
    """The use of some buckets. It is exact for the limits that `lock` got, and else a guess."""

    def __init__(self, sql: Sql, reserved: Collection[str] = ()) -> None:
        """`reserved` are buckets whose next places are for tasks that have begun."""
        self._sql, self._reserved = sql, reserved
        self._running: Counter[str] = Counter()
        self._started: Counter[str] = Counter()
        self._expiry: dict[str, float] = {}
        self._loaded: set[str] = set()
        self._taken: Counter[Bucket] = Counter()
        self.contended: set[str] = set()  # the limits that another transaction has locked

    def lock(self, limits: Iterable[Limit]) -> None:
        """Call it before `load`. It does not wait, since the holder may be frozen."""
        if names := {limit.name for limit in limits}:
            rows = self._sql.rows(_LOCK, names=dump(sorted(names)), schema=self._sql.schema)
            self.contended = names - {name for (name,) in rows}

    def load(self, buckets: Iterable[Bucket]) -> None:
        if ids := {bucket.id for bucket in buckets} - self._loaded:
            for id, count, expiry in self._sql.rows(_IN_USE, ids=id_array(ids)):
                if expiry is not None:
                    self._started[id], self._expiry[id] = int(count), expiry
                elif id in ids:
                    self._running[id] = int(count)
            self._loaded |= ids

    def room_in(self, bucket: Bucket) -> float:
        id, limit, counts_starts = bucket
        if limit.name in self.contended or id in self._reserved:
            return 0
        places = (limit.concurrency or math.inf) - self._running[id]
        return max(
            0, min(places, (limit.rate or 0) - self._started[id] if counts_starts else places)
        )

    def room(self, buckets: Iterable[Bucket]) -> float:
        return min(map(self.room_in, buckets), default=math.inf)

    def opens_in(self, buckets: Iterable[Bucket]) -> float:
        """The seconds after which full buckets may have room, with no task ending meanwhile."""
        waits = [0.0]
        for bucket in buckets:
            if bucket.counts_starts and self._started[bucket.id] >= (bucket.limit.rate or 0):
                waits.append(self._expiry[bucket.id])
            elif not self.room_in(bucket):
                waits.append(math.inf)
        return max(waits)

    def take(self, buckets: Iterable[Bucket]) -> list[str] | None:
        """Count one task in, and return the `places` for its row."""
        places = []
        for bucket in buckets:
            if bucket.limit.concurrency:
                self._running[bucket.id] += 1
                places.append(bucket.id)
            if bucket.counts_starts:
                self._started[bucket.id] += 1
                self._taken[bucket] += 1
                self._expiry.setdefault(bucket.id, _window(bucket.limit))
        return places or None

    def store_starts(self) -> None:
        if starts := [
            {"bucket": bucket.id, "seconds": _window(bucket.limit), "count": count}
            for bucket, count in self._taken.items()
        ]:
            self._sql.run(_NOTE_STARTS, starts=dump(starts))


def _window(limit: Limit) -> float:
    return limit.per + min(limit.per * _MARGIN, _LARGEST_MARGIN)
