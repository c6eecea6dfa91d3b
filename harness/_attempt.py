"""One run of one phase or abort handler: what it began with, and what it has committed."""

import asyncio
from typing import Any, Protocol

from structlog.typing import FilteringBoundLogger

from perdure._committer import Committer
from perdure.storage.errors import InvalidValue, Refused
from perdure.storage.json_text import load, same
from perdure.storage.log import log
from perdure.tasks.identities import (
    CHILD,
    DETACHED,
    UNWINDING,
    DivergedRerun,
    Earlier,
    Identities,
)
from perdure.tasks.lifecycle import NewTask
from perdure.tasks.outcomes import StoredOutcome
from perdure.tasks.phases import Checkpoint
from perdure.tasks.starting import Claim
from perdure.tasks.transitions import Step


class Seat(Protocol):
    """The worker's room for one task."""

    def offer(self, free: bool) -> None:
        """The task is about to leave, so the commit in which it does may fill its place."""


def log_for(claim: Claim) -> FilteringBoundLogger:
    return log.bind(
        task=claim.definition.name,
        task_id=claim.fence.task_id,
        phase=claim.at.phase,
        conversation_id=claim.conversation_id,
    )


class Attempt:
    def __init__(
        self, committer: Committer, seat: Seat, claim: Claim, earlier: dict[str, Earlier]
    ) -> None:
        self.committer = committer
        self.claim = claim
        self.step = claim.step
        self.at = claim.at  # the last checkpoint committed
        self.checkpoints = 0
        self.identities = Identities(claim.at.counts, earlier)
        self.made_tasks = False
        self.parked = False  # it has committed an outcome, a wait or a sleep
        self.over = False
        self.doom: Exception | None = None  # an error that faults the task, caught or not
        self._seat = seat
        self._in_flight: set[asyncio.Future[Any]] = set()
        self._main = asyncio.current_task()

    # ---- Checkpoints and outcomes ----

    def encode(self, at: Checkpoint) -> tuple[str, str]:
        definition = self.claim.definition
        if not isinstance(at, Checkpoint):
            raise InvalidValue(
                f"A checkpoint is needed, and this is a {type(at).__name__}. Call a function that"
                " is decorated with @<task>.phase, as in then=next_phase(arguments)."
            )
        if at._task_name not in (None, definition.name) or at.phase not in definition._phases:
            raise Refused(
                f"`{at.phase}` is a phase of {at._task_name or 'another task'}, so"
                f" {definition.name} cannot go on from it. Use one of its own, or create a child."
            )
        limit = self.committer.store.settings.max_value_bytes
        return at.phase, definition._phases[at.phase].encode(at.args, limit)

    def completion(self, result: object) -> StoredOutcome:
        definition, limit = self.claim.definition, self.committer.store.settings.max_value_bytes
        text = definition._codecs[1].dump(result, f"the result of {definition.name}", limit)
        return StoredOutcome("completed", text)

    def is_at(self, phase: str, args: str) -> bool:
        at = self.at
        return at.phase == phase and (at.args == args or same(load(at.args), load(args)))

    def passed(self, step: Step) -> None:
        self.at = step
        self.checkpoints += 1

    @property
    def progressed(self) -> bool:
        began = self.claim.at
        return self.checkpoints > 0 and not self.is_at(began.phase, began.args)

    def counts(self) -> str:
        unchanged = not self.made_tasks and not self.identities.earlier
        return self.at.counts if unchanged else self.identities.counts()

    # ---- The tasks that it makes ----

    def take_identity(self, new: NewTask, key: str | None) -> str | None:
        """None for a task that is no child and that a rerun could not find again."""
        name = self.claim.definition.name
        if new.child and self.claim.unwinding:
            raise Refused(
                f"The abort handler of {name} cannot create a child. Pass"
                ' owner="conversation" to create_task.'
            )
        self.made_tasks = True
        elsewhere = asyncio.current_task() is not self._main
        if key is None and (elsewhere or self.checkpoints):
            if not new.child:
                return None
            when = "in another asyncio task" if elsewhere else "after committing a checkpoint"
            raise Refused(
                f"{name} makes a {new.name} {when}, where a rerun could number it otherwise and"
                " so mistake one child for another. Give it a `key=`."
            )
        prefix = CHILD if new.child else UNWINDING if self.claim.unwinding else DETACHED
        return self.identities.take(prefix, new.name, key)

    def made_earlier(self, identity: str, new: NewTask) -> bool:
        try:
            return self.identities.exists(identity, new.version, new.input)
        except DivergedRerun as error:
            self.doom = error
            raise

    # ---- Commits ----

    def refusal(self) -> Exception | None:
        """Why it may commit no more, if it may not."""
        if self.parked or self.over:
            what = "committed an outcome, a wait or a sleep" if self.parked else "returned"
            return Refused(
                f"Phase `{self.claim.at.phase}` of {self.claim.definition.name} has {what}, so it"
                " can store no more. Put this in that commit, or in the next phase."
            )
        return self.doom

    def track(self, commit: asyncio.Future[Any], *, parks: bool = False) -> None:
        """A cancelled phase leaves its commit running, and what follows depends on how it ends."""

        def landed(_: object) -> None:
            self._in_flight.discard(commit)
            stored = not commit.cancelled() and commit.exception() is None
            if parks:
                self.parked = self.parked or stored
                self._seat.offer(self.parked)

        if parks:
            self._seat.offer(True)
        self._in_flight.add(commit)
        commit.add_done_callback(landed)

    async def finish(self) -> None:
        self.over = True
        while self._in_flight:
            await asyncio.wait(self._in_flight)
