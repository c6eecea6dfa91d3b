"""The tasks that one run of a phase makes: their identities, and those that it finds again."""

import asyncio
import weakref

from perdure.storage.errors import Refused
from perdure.storage.ids import new_id
from perdure.tasks.forks.replay import Replay
from perdure.tasks.queue.starting import Claim, log_for
from perdure.tasks.rules.identities import (
    CHILD,
    DETACHED,
    UNWINDING,
    DivergedRerun,
    Earlier,
    Identities,
    task_id_for,
)
from perdure.tasks.rules.lifecycle import NewTask
from perdure.tasks.rules.pending_writes import PendingWrites
from perdure.tasks.rules.work import Progress


class Children:
    """Gives the tasks that a phase makes their identities, and matches them with earlier runs'."""

    def __init__(
        self,
        claim: Claim,
        pending: PendingWrites,
        earlier: dict[str, Earlier],
        replay: Replay | None,
    ) -> None:
        self.claim = claim
        self.identities = Identities(claim.at.counts, earlier)
        self.made = 0
        self.past_checkpoint = False
        self.new_conversations: set[str] = set()
        self.doom: Exception | None = None  # an error that faults the task, caught or not
        self._pending = pending
        self._replay = replay
        # Weak, or the asyncio task's context would close a cycle through its last commit block.
        self._main = weakref.ref(main) if (main := asyncio.current_task()) else None

    @property
    def progress(self) -> Progress:
        return Progress(self.claim.step, self.made)

    @property
    def in_main_task(self) -> bool:
        return self._main is not None and asyncio.current_task() is self._main()

    def counts(self) -> str:
        unchanged = not self.made and not self.identities.earlier
        return self.claim.at.counts if unchanged else self.identities.counts()

    def identify(
        self, new: NewTask, key: str | None, *, in_batch: bool = True, findable: bool = True
    ) -> Earlier | None:
        """Give a new task its identity and id. Returns the task, if it has been made before."""
        claim = self.claim
        new.identity = self._take_identity(new, key) if findable else None
        self.made += 1
        new.made_in, new.ordinal = claim.step, self.made
        if new.identity is None:
            new.id = new_id()
            return None
        new.id = task_id_for(claim.fence.task_id, new.identity)
        try:
            if new.child:
                self.follow_source(new.name, new.identity, in_batch=in_batch)
            earlier = self.identities.earlier.get(new.identity)
            new.key_may_be_used = earlier is None and key is not None and claim.made_before
            new.dormant = earlier is not None and earlier.reuse == "dormant"
            if earlier is None or new.dormant:
                return None
            self._compare(new, earlier)
        except DivergedRerun as error:
            self.doom = error
            raise
        return earlier

    def follow_source(self, name: str, identity: str | None, *, in_batch: bool = True) -> None:
        if self._replay is not None:
            self._replay.check(name, identity, in_batch=in_batch)

    def _take_identity(self, new: NewTask, key: str | None) -> str | None:
        """The next identity, or None for a task that is no child and that no rerun could find."""
        name = self.claim.spec.name
        if new.child and self.claim.unwinding:
            raise Refused(
                f"The abort handler of {name} cannot create a child or make a call. Use"
                ' create_task with owner="conversation".'
            )
        if key is None and (self.past_checkpoint or not self.in_main_task):
            if not new.child:
                return None
            when = (
                "after committing a checkpoint"
                if self.past_checkpoint
                else "in another asyncio task"
            )
            raise Refused(
                f"{name} makes a {new.name} {when}, where a rerun could number it otherwise and"
                " so mistake one child for another. Give it a `key=`."
            )
        prefix = CHILD if new.child else UNWINDING if self.claim.unwinding else DETACHED
        return self.identities.take(prefix, new.name, key)

    def _compare(self, new: NewTask, earlier: Earlier) -> None:
        path = earlier.input_differs_at(new.version, new.input)
        if earlier.reuse is None:
            if path is not None:
                raise DivergedRerun(
                    f"This rerun reached {new.identity} with another input than before, at {path}."
                    " Keep values that change between runs in `memo`, or tell the tasks apart"
                    " with `key=`."
                )
            return
        stale = path is not None
        if (new.ordinal, stale) != (earlier.ordinal, earlier.reuse == "stale"):
            self._pending.reached[new.id] = new.ordinal, stale
        if stale and self._replay is not None and self._replay.origin.on_stale == "fault":
            raise DivergedRerun(
                f"This fork would reuse {new.identity}, which is stale: its input now differs at"
                f' {path}. Cut before that call, or pass on_stale="reuse".'
            )
        if stale and earlier.reuse != "stale":
            log_for(self.claim).warning("fork reuses a stale call", call=new.identity)

    def unreached(self) -> list[str]:
        """The ids of the inherited calls that this fork has not made."""
        if self._replay is None:
            return []
        earlier, id = self.identities.earlier, self.claim.fence.task_id
        return [task_id_for(id, i) for i in self.identities.not_reached() if earlier[i].reuse]
