"""The rows that a commit reads and changes, and the family locks that cover them.

The same rules run on a `Work` in two ways. With a connection, it locks families and loads what is
asked for. Without one, it knows only the rows that this process cached; the flush then checks
that each family's version is unchanged, and anything not cached raises `NeedsDatabase`.
"""

from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator
from datetime import datetime
from typing import Any, TypeVar, cast

from attrs import Factory, define

from perdure.storage.errors import PerdureError, Refused
from perdure.storage.ids import id_array, not_found
from perdure.storage.rows.flush import Flush
from perdure.storage.rows.records import (
    CACHED_BODY_BYTES,
    ConversationRow,
    KeyedRecord,
    Record,
    RequestRow,
)
from perdure.storage.rows.sql import IDS, Sql
from perdure.storage.settings import Settings

K = TypeVar("K", bound=KeyedRecord)

# Escaping can double this, which is still within the smallest packets that poolers are set to.
LARGEST_STATEMENT = 400_000

_LOCK_FAMILIES = f"""
SELECT id::text, version FROM $schema.families WHERE id = ANY({IDS})
ORDER BY id FOR NO KEY UPDATE
"""

# It looks first, because the conflict check waits for any open commit to the other family.
_CREATE_FAMILY = """
INSERT INTO $schema.families (id, version, handle)
SELECT CAST(:id AS uuid), 0, CAST(:handle AS uuid)
WHERE (SELECT id FROM $schema.families WHERE handle = CAST(:handle AS uuid)) IS NULL
ON CONFLICT DO NOTHING RETURNING id
"""

# This lock keeps the family from being removed, and holds up no commit to it.
_FAMILY_BY_HANDLE = "SELECT id::text FROM $schema.families WHERE handle = :handle FOR KEY SHARE"


def hint_for(key: str) -> str:
    """What a commit sends to tell other processes that those who wait on this key should look."""
    return key[-8:]


def progress_key(conversation_id: str) -> str:
    return conversation_id + "+"


class NeedsDatabase(Exception):
    """The commit cannot be decided from cached rows."""


@define(eq=False)
class Family:
    """The rows of one family that this process holds, as of `version`."""

    id: str
    version: int
    rows: dict[str, KeyedRecord] = Factory(dict)
    stored: bool = True
    handle: str | None = None
    due: deque[str] = Factory(deque)  # ids of cached tasks that found no slot when they fell due
    document_bytes: dict[str, int] = Factory(dict)  # of the values that its rows hold, by id

    @property
    def size(self) -> int:
        """In rows, where a large document counts as many."""
        return len(self.rows) + sum(self.document_bytes.values()) // CACHED_BODY_BYTES

    def absorb(self, other: "Family") -> None:
        """Add the rows of another copy of this version."""
        for id, record in other.rows.items():
            own = self.rows.setdefault(id, record)
            if isinstance(own, ConversationRow) and isinstance(record, ConversationRow):
                inbox = record.inbox if own.inbox is None else own.inbox
                own.inbox = inbox and {
                    id: cast(Any, self.rows.setdefault(id, each)) for id, each in inbox.items()
                }


class FamilyCache:
    """Families as this process last committed them. Whoever uses one takes it out."""

    _MAX_ROWS = 10_000

    def __init__(self) -> None:
        self._families: dict[str, Family] = {}
        self._rows = 0

    def peek(self, id: str) -> Family | None:
        return self._families.get(id)

    def take(self, id: str) -> Family | None:
        family = self._families.pop(id, None)
        if family is not None:
            self._rows -= family.size
        return family

    def put(self, family: Family) -> None:
        other = self.take(family.id)
        if other is not None and other.version > family.version:
            family = other
        if family.rows and (size := family.size) <= self._MAX_ROWS:
            self._families[family.id] = family
            self._rows += size
        while self._rows > self._MAX_ROWS:
            self.take(next(iter(self._families)))

    def merge(self, family: Family) -> None:
        """Put a family that has just been read, keeping what is cached of the same version."""
        if (other := self.take(family.id)) is not None and other.version >= family.version:
            if other.version == family.version:
                other.absorb(family)
            family = other
        self.put(family)


class Work:
    """The working set of one commit: the rows that it has read, added and changed."""

    def __init__(self, sql: Sql | None, settings: Settings, cache: FamilyCache) -> None:
        self.settings = settings
        self.families: dict[str, Family] = {}
        self.wanted: set[str] = set()  # families that it has asked to lock
        self.hints: set[str] = set()
        self.changes = 0
        self.oversized = 0  # the bytes of a row that is being sent alone, for being so large
        self.after_commit: list[Callable[[], None]] = []
        self._absent: set[str] = set()
        self._presumed_new: list[str] = []  # requests
        self._sql = sql
        self._cache = cache
        self._new: dict[Record, None] = {}
        self._changed: dict[Record, None] = {}
        self._seen: list[KeyedRecord] = []
        self._commit_starts: dict[str, int] = {}
        self._now: datetime | None = None
        self._moment: datetime | None = None
        self.forbidden: Container[str] = ()  # families that the caller holds in another commit

    # ---- The database ----

    @property
    def connected(self) -> bool:
        return self._sql is not None

    @property
    def sql(self) -> Sql:
        """The connection, for a statement that need not see this commit's changes."""
        if self._sql is None:
            raise NeedsDatabase
        return self._sql

    def flushed(self) -> Sql:
        """The connection, with the changes so far written to it."""
        sql = self.sql
        if self._new or self._changed:
            # All of a commit has one moment, so that no moment shows half of it.
            self._moment = self._moment or self.now()
            new, changed = self._new, self._changed
            for piece in _pieces([*new, *changed]):
                self._new = {record: None for record in piece if record in new}
                self._changed = {record: None for record in piece if record not in new}
                self.oversized = self.weight if self.weight > LARGEST_STATEMENT else 0
                self.hand_over(flush := Flush())
                expect_all_held(flush.send(sql))
            self.oversized = 0
        return sql

    @property
    def weight(self) -> int:
        """About how many bytes the changes so far take in a statement."""
        return sum([record.weight for record in (*self._new, *self._changed)])

    @property
    def written(self) -> bool:
        """Whether there is anything to commit."""
        return self.changes > 0

    def hand_over(self, flush: Flush) -> None:
        """Move the changes so far into a flush."""
        changed = {record.family_id for record in (*self._new, *self._changed)}
        # Without a lock, even a commit that changes nothing rests on the version it was decided on.
        for family_id in changed if self.connected else self.families:
            family = self.families[family_id]
            if family.stored:
                flush.take_family(family.id, family.version)
            else:
                flush.create_family(family.id, family.handle)
            family.version += flush.leap
            family.stored = True
        flush.moment = self._moment
        flush.new_requests += self._presumed_new
        flush.write(self._new, new=True)
        flush.write(self._changed, new=False)
        self._new, self._changed = {}, {}

    def now(self) -> datetime:
        if self._now is None:
            self._now = self.sql.value("SELECT $schema.now()")
        return cast(datetime, self._now)

    def forget_time(self) -> None:
        self._now = None

    def recache(self) -> None:
        """After the commit, keep what the next one is likely to need."""
        for record in self._seen:
            if not record.keep_cached():
                family = self.families[record.family_id]
                family.rows.pop(record.id, None)
                family.document_bytes.pop(record.id, None)
        for family in self.families.values():
            self._cache.put(family)

    # ---- Families ----

    def family(self, id: str) -> Family:
        if id not in self.families:
            cached = None if self.connected or self.families else self._cache.take(id)
            if cached is not None:
                self.families[id] = cached
            else:
                self.lock([id])
            if id not in self.families:
                raise not_found("conversation", id)
        return self.families[id]

    def lock(self, family_ids: Iterable[str]) -> None:
        missing = set(family_ids) - self.families.keys()
        for id in missing:
            self._refuse_forbidden(id)
        if missing:
            self.wanted |= missing
            for id, version in self.sql.rows(_LOCK_FAMILIES, ids=id_array(missing)):
                self.locked(id, version)

    def locked(self, id: str, version: int) -> None:
        """Note a family whose lock the connection now holds."""
        if id not in self.families:
            cached = self._cache.take(id)
            fresh = cached is not None and cached.version == version
            self.families[id] = cached if cached and fresh else Family(id, version)
            self._now = self._moment = None  # it may have changed after either

    def _refuse_forbidden(self, id: str) -> None:
        if id in self.forbidden:
            raise Refused(
                f"This commit needs the lock on {id}, which a commit block around it holds. Use"
                " that block's `tx`, or move this commit out of the block."
            )

    def create_family(self, id: str, handle: str | None = None) -> str:
        """Create a family, or find the one that has this id or handle. Returns its id."""
        if not self.connected:
            if self.families:
                raise NeedsDatabase
            self.families[id] = Family(id, 0, stored=False, handle=handle)
            return id
        self._refuse_forbidden(id)
        while not self.sql.row(_CREATE_FAMILY, id=id, handle=handle):
            # A second statement, because the first one's snapshot may not show the winner.
            winner: str | None = self.sql.value(_FAMILY_BY_HANDLE, handle=handle) if handle else id
            if winner is not None:
                return winner
        self.families[id] = Family(id, 0)
        self.changes += 1
        return id

    # ---- Rows ----

    def _merge(self, records: list[K]) -> list[K]:
        merged = [self.families[r.family_id].rows.setdefault(r.id, r) for r in records]
        self._seen += merged
        return cast(list[K], merged)

    def preload(self, cls: type[KeyedRecord], ids: Iterable[tuple[str, str]]) -> None:
        """Load, in one statement, those of these (id, family id) pairs that are not here yet."""
        missing = {id for id, family_id in ids if id not in self.family(family_id).rows}
        if missing := missing - self._absent:
            found = self.sql.records(cls, f"id = ANY({IDS})", ids=id_array(missing))
            self._merge([record for record in found if record.family_id in self.families])
            self._absent |= missing - {record.id for record in found}

    def look_up(self, cls: type[K], id: str, family_id: str) -> K | None:
        rows = self.family(family_id).rows
        if id not in rows:
            self.preload(cls, [(id, family_id)])
        record = rows.get(id)
        return record if isinstance(record, cls) else None

    def earlier_request(self, id: str, family_id: str) -> RequestRow | None:
        """Without a connection it presumes that there is none, and leaves the flush to check."""
        if self.connected or id in self.family(family_id).rows:
            found = self.look_up(RequestRow, id, family_id)
            self._seen += [found] if found else []
            return found
        self._presumed_new.append(id)
        return None

    def get(self, cls: type[K], id: str, family_id: str) -> K:
        record = self.look_up(cls, id, family_id)
        if record is None:
            raise not_found(cls.noun(), id)
        return record

    def find_all(self, cls: type[K], ids: Iterable[str]) -> dict[str, K]:
        """The rows that exist among these, in whichever families, which it locks."""
        homes, unknown = {}, []
        for id in ids:
            home = next((f.id for f in self.families.values() if id in f.rows), None)
            if home is None:
                unknown.append(id)
            else:
                homes[id] = home
        if unknown:
            table = f"$schema.{cls.table.name}"
            statement = f"SELECT id::text, family_id::text FROM {table} WHERE id = ANY({IDS})"
            homes.update((id, home) for id, home in self.sql.rows(statement, ids=id_array(unknown)))
            self.lock(homes.values())
            self.preload(cls, homes.items())
        found = {id: self.families[home].rows.get(id) for id, home in homes.items()}
        return {id: record for id, record in found.items() if isinstance(record, cls)}

    def find(self, cls: type[K], id: str) -> K:
        record = self.find_all(cls, [id]).get(id)
        if record is None:
            raise not_found(cls.noun(), id)
        return record

    def select(self, cls: type[K], where: str, **parameters: Any) -> list[K]:
        """Query rows of families that are already locked."""
        return self._merge(self.flushed().records(cls, where, **parameters))

    def add(self, record: Record) -> None:
        self.changes += 1
        self._new[record] = None
        if isinstance(record, KeyedRecord):
            self.families[record.family_id].rows[record.id] = record
            self._seen.append(record)

    def save(self, record: KeyedRecord) -> None:
        self.changes += 1
        if record not in self._new and record not in self._changed:
            self._changed[record] = None
            self._seen.append(record)

    def put(self, record: KeyedRecord) -> None:
        """Add it or save it, whichever it needs."""
        (self.save if record.id in self.families[record.family_id].rows else self.add)(record)

    def is_new(self, record: Record) -> bool:
        return record in self._new

    # ---- Positions in a conversation ----

    def next_commit(self) -> None:
        """Several commits may share one transaction. Each has positions of its own."""
        self._commit_starts.clear()

    def next_position(self, conversation: ConversationRow) -> int:
        conversation.last_seq += 1
        self.hints.add(hint_for(progress_key(conversation.id)))
        self.save(conversation)
        self._commit_starts.setdefault(conversation.id, conversation.last_seq)
        return conversation.last_seq

    def commit_start(self, conversation: ConversationRow) -> int:
        return self._commit_starts.get(conversation.id, conversation.last_seq + 1)


def expect_all_held(skipped: list[str]) -> None:
    if skipped:
        raise PerdureError(
            f"Conversation {skipped[0]} changed while this commit held its lock, so nothing was"
            " stored. Make one perdure call at a time on a connection, and do not write to"
            " perdure's tables."
        )


def _pieces(records: list[Record]) -> Iterator[list[Record]]:
    piece: list[Record] = []
    weight = 0
    for record in records:
        if piece and weight + record.weight > LARGEST_STATEMENT:
            yield piece
            piece, weight = [], 0
        piece.append(record)
        weight += record.weight
    yield piece
