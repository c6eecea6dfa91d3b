"""What a worker knows of the queue, and whose turn it is.

The highest priority goes first. Names of one priority take equal turns, and so do the lines of one
name. A queue that a limit holds back rests until there may be room.
"""

import asyncio
import itertools
import math
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from operator import attrgetter

from attrs import Factory, define

from perdure._commit.store import Store
from perdure.storage.rows.records import SET_ASIDE_LANE
from perdure.storage.rows.sql import Sql
from perdure.tasks.queue.claiming import Ask
from perdure.tasks.queue.heads import Head, Line, Queue, Round, queue_heads, sort_due
from perdure.tasks.queue.holds import is_pausable
from perdure.tasks.queue.rooms import Bucket, Rooms, buckets_of, hint_of_limit
from perdure.tasks.queue.workers import describe_versions

_NO_LINE = Line("", None)
_REST_PER_LOOK = 25  # after a look at lines that are all held back, times as long as it took
_WHILE_LOCKED = 0.005  # seconds, for a limit or for rows


@define(eq=False)
class _Turns:
    """One queue with due tasks."""

    queue: Queue
    has_plain: bool = False  # due tasks that are claimed from no line
    has_lines: bool = False
    lines: deque[Line] = Factory(deque)  # whose turns come next
    # Each of those gets as many starts, however few a claim has to give.
    turn_size: int = 0
    turn_used: int = 0  # by the first
    round: Round = Factory(Round)
    rests_until: float = 0
    rests_for_room: bool = False  # and not to save work, so that a freed place ends the rest


class Queues:
    def __init__(
        self, store: Store, worker_id: Callable[[], str], look_within: Callable[[float], None]
    ) -> None:
        self._store, self._worker_id, self._look_within = store, worker_id, look_within
        self._known = describe_versions(store.specs.values())
        self._clock = asyncio.get_running_loop().time
        self._turns: dict[Queue, _Turns] = {}
        self._served: dict[object, int] = {}  # when each name and queue last had a turn
        self._ticks = itertools.count(1)
        self._pause_changes = 0
        limits = (limit for spec in store.specs.values() for limit in spec.limits)
        self._limit_hints = {hint_of_limit(limit.name) for limit in limits}
        self._freed: set[str] = set()  # those heard since `line_up`, maybe after a count was read
        self.paused: set[str] | None = None  # None while that is not known
        self.due: list[Queue] = []  # those worth a claim
        self.has_set_aside = False

    # ---- Looking ----

    def forget_pauses(self) -> None:
        self.paused, self._pause_changes = None, self._pause_changes + 1

    def hear_of_room(self, hints: Collection[str]) -> bool:
        """End the rests of the queues that wait for these limits. Returns whether there was one."""
        if not (freed := self._limit_hints.intersection(hints)):
            return False
        self._freed |= freed
        resting = [t for t in self._turns.values() if t.rests_for_room and self._was_freed(t.queue)]
        for turns in resting:
            turns.rests_until = 0
        return bool(resting)

    def end_rests(self) -> None:
        self.hear_of_room(self._limit_hints)

    def _was_freed(self, queue: Queue) -> bool:
        limits = self._store.specs[queue.name].limits
        return any(hint_of_limit(limit.name) in self._freed for limit in limits)

    def _read(self, sql: Sql, with_set_aside: bool) -> tuple[dict[Queue, Head], set[str]]:
        heads, paused = queue_heads(
            sql, self._worker_id(), self._known, self._store.lane, with_set_aside=with_set_aside
        )
        return {
            queue: head
            for queue, head in heads.items()
            if not (queue.name in paused and is_pausable(queue.stage))
        }, paused

    def _is_unsorted(self, queue: Queue, head: Head) -> bool:
        is_due = head.wait is not None and head.wait <= 0
        return is_due and queue.is_sorted(self._store.specs[queue.name])

    async def look(self, *, with_set_aside: bool) -> None:
        def sort_and_read(sql: Sql) -> tuple[dict[Queue, Head], set[str]]:
            heads, paused = self._read(sql, with_set_aside)
            unsorted = [queue for queue, head in heads.items() if self._is_unsorted(queue, head)]
            for queue in unsorted:
                sort_due(sql, queue, self._store.specs[queue.name])
            return self._read(sql, with_set_aside) if unsorted else (heads, paused)

        changes = self._pause_changes
        heads, paused = await self._store.database.read(sort_and_read)
        self.paused = paused if changes == self._pause_changes else None
        self.has_set_aside = any(queue.lane == SET_ASIDE_LANE for queue in heads)
        known, self._turns = self._turns, {}
        for queue, head in heads.items():
            is_due = head.wait is not None and head.wait <= 0
            if is_unsorted := self._is_unsorted(queue, head):
                self._look_within(_WHILE_LOCKED)
            elif head.wait is not None and not is_due:
                self._look_within(head.wait)
            if head.has_lines or (is_due and not is_unsorted):
                turns = self._turns[queue] = known.get(queue) or _Turns(queue)
                turns.has_plain, turns.has_lines = is_due and not is_unsorted, head.has_lines
        for queue in known.keys() - self._turns.keys():
            self._served.pop(queue, None)
        now = self._clock()
        self.due = [queue for queue, turns in self._turns.items() if turns.rests_until <= now]
        for turns in self._turns.values():
            if turns.rests_until > now:
                self._look_within(turns.rests_until - now)

    async def line_up(self) -> None:
        """Find the next lines of each due queue that has used up those it had."""
        self._freed.clear()
        for turns in [self._turns[queue] for queue in self.due]:
            if turns.lines:
                continue
            turns.turn_size = turns.turn_used = 0
            if turns.has_lines:
                await self._store.database.read(partial(self._find_lines, turns=turns))
            if turns.has_plain:
                turns.lines.append(_NO_LINE)

    def _find_lines(self, sql: Sql, turns: _Turns) -> None:
        began, was_whole = self._clock(), turns.round.is_whole
        shares = turns.round.next_page(sql, turns.queue, self._store.specs[turns.queue.name])
        needs = {
            line: [each for each in self.buckets(turns.queue, line.labels) if each.limit.by]
            for lines in shares.values()
            for line in lines
        }
        rooms = Rooms(sql, self._store.openings.wanted)
        rooms.load(itertools.chain(*needs.values()))
        # A share has one turn in a round, so the lines after its first wait for later rounds.
        for lines in shares.values():
            if line := next((each for each in lines if rooms.room(needs[each])), None):
                turns.lines.append(line)
                turns.round.stop_at(line, lines)
        if turns.lines or turns.has_plain:
            return
        if not shares:
            self._rest(turns, 0)
        elif was_whole and turns.round.is_whole:
            saving = _REST_PER_LOOK * (self._clock() - began)
            self._rest(turns, saving, for_room=True, looks=False)
            self._look_within(min(map(rooms.opens_in, needs.values())))
        else:
            self._rest(turns, _REST_PER_LOOK * (self._clock() - began))

    def _rest(
        self, turns: _Turns, seconds: float, *, for_room: bool = False, looks: bool = True
    ) -> None:
        if for_room and self._was_freed(turns.queue):
            seconds, looks = 0, True
        turns.rests_until, turns.rests_for_room = self._clock() + seconds, for_room
        self.drop(turns.queue)
        if looks:
            self._look_within(seconds)

    def drop(self, queue: Queue) -> None:
        """Claim no more from a queue until the next look."""
        if queue in self.due:
            self.due.remove(queue)

    def seconds_to_work(self, sql: Sql) -> float:
        """How long there is nothing to start, unless a task ends or a new one comes."""
        waits = [math.inf]
        for queue, head in self._read(sql, True)[0].items():
            spec, lines, round = self._store.specs[queue.name], [], Round()
            if head.wait is not None:
                is_held = head.wait <= 0 and not queue.is_sorted(spec)
                lines += [_NO_LINE] * is_held
                waits += [] if is_held else [head.wait]
            while head.has_lines:
                lines += itertools.chain(*round.next_page(sql, queue, spec).values())
                if not spec.limits or round.is_whole:
                    break
            needs, rooms = [self.buckets(queue, line.labels) for line in lines], Rooms(sql)
            rooms.load(itertools.chain(*needs))
            waits += map(rooms.opens_in, needs)
        return min(waits)

    # ---- Claiming ----

    def buckets(self, queue: Queue, labels: str | None) -> list[Bucket]:
        return buckets_of(self._store.specs[queue.name].limits, labels, queue.stage)

    def plan(self, queues: list[Queue], wanted: int, rooms: Rooms) -> list[Ask]:
        """Share `wanted` starts out. It locks the limits that those need."""
        specs, served = self._store.specs, self._served
        queues = sorted(queues, key=lambda q: (q.rank, served.get(q.name, 0), served.get(q, 0)))
        rooms.lock(limit for queue in queues for limit in specs[queue.name].limits)
        rooms.load(
            bucket
            for queue in queues
            if specs[queue.name].limits
            for line in itertools.islice(self._turns[queue].lines, wanted)
            for bucket in self.buckets(queue, line.labels)
        )
        asks: list[Ask] = []
        promised: Counter[str] = Counter()
        for _, of_rank in itertools.groupby(queues, attrgetter("rank")):
            level = [queue for queue in of_rank if self._has_room(queue, rooms)]
            names = Counter(queue.name for queue in level)
            new = [
                ask
                for queue in level
                for ask in self._asks(
                    queue, math.ceil(wanted / len(names) / names[queue.name]), rooms, promised
                )
            ]
            asks += new
            # A lower priority gets only what is left, which a share of `wanted` cannot tell.
            if len(new) > 1 or any(ask.line for ask in new):
                break
        return asks

    def _has_room(self, queue: Queue, rooms: Rooms) -> bool:
        turns, buckets = self._turns[queue], self.buckets(queue, None)
        shared = [bucket for bucket in buckets if not bucket.limit.by]
        if any(bucket.limit.name in rooms.contended for bucket in buckets):
            self._rest(turns, _WHILE_LOCKED)
        elif turns.lines and not rooms.room(shared):
            wait = rooms.opens_in(shared)
            if turns.has_lines and wait < math.inf:
                # More lines may come while it waits, so these must not use up the next window.
                turns.turn_size = turns.turn_size or 1
            self._rest(turns, min(wait, self._store.settings.poll), for_room=True)
        else:
            return bool(turns.lines)
        return False

    def _asks(
        self, queue: Queue, count: int, rooms: Rooms, promised: Counter[str]
    ) -> Iterator[Ask]:
        def room(buckets: Iterable[Bucket]) -> float:
            return min((rooms.room_in(each) - promised[each.id] for each in buckets), default=count)

        turns = self._turns[queue]
        count = int(min(count, room(b for b in self.buckets(queue, None) if not b.limit.by)))
        if count > 0 and not turns.turn_size:
            turns.turn_size = max(1, count // len(turns.lines))
        for number, line in enumerate(turns.lines):
            if count <= 0:
                return
            buckets = self.buckets(queue, line.labels)
            if line is _NO_LINE:  # its tasks' own buckets are yet to be seen
                buckets = [bucket for bucket in buckets if not bucket.limit.by]
            due = turns.turn_size - (0 if number else turns.turn_used)
            share = int(min(due, count, room(buckets)))
            promised.update({bucket.id: share for bucket in buckets})
            yield Ask(
                queue, line.name, share, is_cut_short=bool(line.name) and count == share < due
            )
            count -= share

    def note_turns(self, asks: list[Ask], *, all_reached: bool) -> bool:
        """Returns whether a queue has run dry, so that it is time for another look."""
        last = max((n for n, ask in enumerate(asks) if ask.got), default=-1)
        reached, got = asks if all_reached else asks[: last + 1], Counter[Queue]()
        for ask in reached:
            turns = self._turns[ask.queue]
            if ask.is_cut_short and len(ask.got) == ask.count:
                turns.turn_used += ask.count
            else:
                turns.lines.popleft()
                turns.turn_used = 0
            self._served[ask.queue] = self._served[ask.queue.name] = next(self._ticks)
            got[ask.queue] += len(ask.got)
        dry = {
            ask.queue
            for ask in reached
            if all_reached and len(ask.got) < max(1, ask.count) and not ask.line
        } | {queue for queue, count in got.items() if not count and not self._turns[queue].lines}
        for queue in dry:
            self.drop(queue)
        return bool(dry)
