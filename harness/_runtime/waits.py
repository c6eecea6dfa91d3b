"""The things that running code can wait for, and the two simplest: a time and a submission."""

import asyncio
import sys
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Generic, TypeVar

from perdure._runtime.branches import Branch
from perdure._watch.blocked_warnings import RUN_OF_SUBMISSION
from perdure._watch.timeouts import wait_for
from perdure.storage.codec.json_text import Json
from perdure.storage.errors import Refused
from perdure.storage.rows.records import ConversationRow, SubmissionRow, TaskRow
from perdure.tasks.inbox.info import SubmissionInfo, read_settled
from perdure.tasks.rules.parking import Terms
from perdure.tasks.rules.transitions import set_dozing
from perdure.tasks.rules.work import TaskWork

if TYPE_CHECKING:
    from perdure._runtime.attempt import Attempt

T = TypeVar("T")


class Wait(ABC, Generic[T]):
    """One wait of a task's code. The sequencer decides when it runs, and when the code is told."""

    makes_calls = is_edited = False
    leaves_places = True  # in its task's limits

    def __init__(self, attempt: "Attempt", name: str) -> None:
        self.attempt, self.name = attempt, name
        self.store = attempt.committer.store
        self.progress = attempt.children.progress
        self.found: Json = None  # all that the record must keep of how it ended
        self.over_at: float | None = None  # by the database's clock, if that was before now
        # The sequencer's own:
        self.task: Branch
        self.turn: asyncio.Future[bool] | None = None
        self.position: int | None = None  # of its beginning, in the record's order
        self.is_new = self.cleans_up = self.cancelled = self.cancel_recorded = False
        self.is_running = self.is_opening = False
        self.handling = sys.exception()  # the error whose clean-up it is part of

    @abstractmethod
    async def run(self) -> None:
        """Wait until it is over. Before it first blocks for long, it calls `caught_up`."""

    @abstractmethod
    async def result(self) -> T:
        """What the code gets. On a rerun only `found` may have been set, and `run` left out."""

    @abstractmethod
    def park(self, terms: Terms) -> bool:
        """Add what must wake its task, and return whether it can do without a process."""

    async def cancel(self) -> None:
        """Take back what `run` began."""

    def put_down(self, *, for_good: bool) -> None:
        """Stop whatever runs only for the sake of this wait."""

    def misfit(self, found: Json) -> str | None:
        """Why it cannot end as the record says that it did, if it cannot."""
        return None

    def repeatable(self) -> list[str]:
        """The identities of its calls that a retry of their owner would run again."""
        return []

    def redone(self) -> list[str]:
        """Those, and the calls that were undone with them."""
        return self.repeatable()

    @property
    def identities(self) -> list[str]:
        return []

    def culprits(self) -> list[str]:
        """The identities of its calls that did not complete."""
        return []

    def rely_on_row(self) -> bool:
        """Let a row that it stores anyway stand for its entry in the record, if one can."""
        return False

    @property
    def was_begun(self) -> bool:
        """Whether an earlier run may have left something of it in the store."""
        return not (self.is_new and self.attempt.claim.records_order)

    @property
    def outlasts_abort(self) -> bool:
        """Whether the code must get this result even though its task is being aborted."""
        return False

    def caught_up(self) -> None:
        self.attempt.sequencer.caught_up(self)

    async def _doze(self, dozing: bool) -> None:
        await self.attempt.commit_aside(lambda work, task: set_dozing(work, task, dozing))


class Delay(Wait[None]):
    def __init__(self, attempt: "Attempt", name: str, seconds: float) -> None:
        super().__init__(attempt, f"delay {name}")
        self._seconds = seconds

    async def run(self) -> None:
        timers = self.store.timers
        deadline = self.over_at = self.attempt.sequencer.deadline_of(self.name, self._seconds)
        if deadline > timers.earliest_now():
            self.caught_up()
            await self._doze(True)
            await timers.sleep_until(deadline, timers.loop.create_future())
            await self._doze(False)

    async def result(self) -> None:
        return None

    @property
    def outlasts_abort(self) -> bool:
        """A run that has no record must get past it, to where it was cut off."""
        return not self.attempt.claim.records_order and self.attempt.has_unreached_past

    def park(self, terms: Terms) -> bool:
        terms.until = min(terms.until, self.over_at or 0)
        return True


class SubmissionWait(Wait[SubmissionInfo]):
    def __init__(self, attempt: "Attempt", id: str) -> None:
        super().__init__(attempt, attempt.sequencer.number(f"submission {id}"))
        self._id = id
        self._info: SubmissionInfo | None = None

    async def run(self) -> None:
        if await self.attempt.commit_aside(self._begin):
            self.over_at = 0
            return
        self.caught_up()
        store = self.store
        self._info = await wait_for(store, store.settlements, self._id, None, RUN_OF_SUBMISSION)
        await self._doze(False)

    def _begin(self, work: TaskWork, task: TaskRow) -> bool:
        submission = work.look_up(SubmissionRow, self._id, task.family_id)
        if submission is not None and submission.status in ("queued", "placed"):
            conversation = work.get(ConversationRow, submission.conversation_id, task.family_id)
            if conversation.run_id in (task.id, task.owner_id):
                raise Refused(
                    f"{task.label} cannot wait for submission {self._id}, which waits for its own"
                    " run. Submit to a conversation that the task owns."
                )
        settled = read_settled(work.sql, [self._id]).get(self._id) is not None
        set_dozing(work, task, not settled)
        return settled

    async def result(self) -> SubmissionInfo:
        return self._info or await self.store.settlements.watch(self._id)

    def park(self, terms: Terms) -> bool:
        terms.submissions.append(self._id)
        return True
