"""The tasks that one run of a phase makes: their identities, and those that it finds again."""

import asyncio
from bisect import bisect_right
from functools import partial

from perdure._runtime.branches import Branches
from perdure.storage.errors import Refused
from perdure.storage.ids import derived_id, new_id
from perdure.storage.postgres.pool import Database
from perdure.storage.sealing import each_first, resealed
from perdure.storage.settings import Settings
from perdure.tasks.definition import defined
from perdure.tasks.forks.past import Past, next_page, read_bodies
from perdure.tasks.queue.starting import Claim, log_for
from perdure.tasks.rules.identities import (
    CHILD,
    DETACHED,
    UNWINDING,
    DivergedRerun,
    Earlier,
    Identities,
    digest_of,
    task_id_for,
)
from perdure.tasks.rules.lifecycle import NewTask
from perdure.tasks.rules.origins import Origin
from perdure.tasks.rules.pending_writes import PendingWrites
from perdure.tasks.rules.work import Progress

_CALLS_AHEAD = 1000
_CAPTURED = "a value that it captures"


class Children:
    """Gives the tasks that a phase makes their identities, and matches them with earlier runs'."""

    def __init__(
        self,
        claim: Claim,
        settings: Settings,
        pending: PendingWrites,
        past: Past,
        branches: Branches,
    ) -> None:
        self.claim, self._settings = claim, settings
        self.identities = Identities(claim.at.counts, past.earlier)
        self.made = 0
        if claim.unwinding:  # an abort handler's calls come after those of its phase
            phase = (e.ordinal for i, e in past.earlier.items() if not i.startswith(UNWINDING))
            self.made = max(phase, default=0)
        self.past_checkpoint = False
        self.new_conversations: set[str] = set()
        self.doom: Exception | None = None  # an error that faults the task, caught or not
        self._pending, self._replay, self._branches = pending, past.replay, branches
        self._script = past.script
        self._in_order = list(past.earlier.values())
        # Whether a fork has had another input, or another call, than its source.
        self._left_source = past.replay is not None and past.replay.origin.input_digest not in (
            None,
            *(
                digest_of(resealed(claim.input_text, keys))
                for keys in each_first(settings.secret_keys or ())
            ),
        )

    @property
    def progress(self) -> Progress:
        return Progress(self.claim.step, self.made)

    @property
    def in_main_task(self) -> bool:
        return asyncio.current_task() is self._branches.main

    def identify(
        self, new: NewTask, key: str | None, *, in_batch: bool = True, findable: bool = True
    ) -> Earlier | None:
        """Give a new task its identity and id. Returns the task, if it has been made before."""
        self.name(new, key, findable=findable)
        return None if new.identity is None else self.find(new, key is not None, in_batch=in_batch)

    def name(self, new: NewTask, key: str | None, *, findable: bool = True) -> None:
        claim = self.claim
        identity = new.identity = self._take_identity(new, key) if findable else None
        self.made += 1
        new.made_in, new.ordinal = claim.step, self.made
        new.id = new_id() if identity is None else task_id_for(claim.fence.task_id, identity)

    def find(self, new: NewTask, has_key: bool, *, in_batch: bool = True) -> Earlier | None:
        try:
            if new.child:
                self.follow_source(new.name, new.identity, in_batch=in_batch)
            earlier = self.identities.earlier.get(str(new.identity))
            new.key_may_be_used = earlier is None and has_key and self.claim.made_before
            new.dormant = earlier is not None and earlier.reuse == "dormant"
            new.id = new.id if earlier is None else earlier.id
            if earlier is not None and not new.dormant:
                self._compare(new, earlier)
            if earlier is None or new.dormant or new.replaces:
                self._left_source = True
                return None
        except DivergedRerun as error:
            self.doom = error
            raise
        return earlier

    async def take_outcome(self, call: Earlier, database: Database) -> str:
        """An earlier call's outcome, which is not kept. Large ones are read a few at a time."""
        if call.outcome is None:
            start = bisect_right(self._in_order, call.ordinal, key=lambda each: each.ordinal)
            later = self._in_order[start : start + _CALLS_AHEAD]
            page = {each.id: each for each in next_page([call, *later])}
            read = partial(read_bodies, column="outcome", ids=list(page))
            texts = await database.read_patiently(read)
            for id, text in texts.items():
                page[id].outcome = text
            call.outcome = texts[call.id]
        text, call.outcome, call.input, call.size = call.outcome, None, None, 0
        return text

    def follow_source(self, name: str, identity: str | None, *, in_batch: bool = True) -> None:
        if self._replay is not None:
            self._replay.check(name, identity, in_batch=in_batch)

    def _take_identity(self, new: NewTask, key: str | None) -> str | None:
        """The next identity, or None for a task that is no child and that no rerun could find."""
        name = self.claim.spec.name
        if new.child and self.claim.unwinding and not new.called:
            raise Refused(
                f"The abort handler of {name} cannot create a child. Call the task, or use"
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
        prefix = UNWINDING if self.claim.unwinding else CHILD if new.child else DETACHED
        return self.identities.take(prefix, new.name, key)

    def _compare(self, new: NewTask, earlier: Earlier) -> None:
        """Decide whether an earlier task stands for this one, or is replaced or run again."""
        if self._must_be_made_anew(new, earlier):
            new.replaces, new.id = earlier.id, derived_id(earlier.id, "again")
        elif earlier.reuse is not None:
            self._compare_with_copy(new, earlier)
        elif not (new.called or new.any_input) and (path := self._difference(new, earlier)):
            # A call's wait compares the inputs, and does not fault the task.
            raise DivergedRerun(
                f"This rerun reached {new.identity} with another input than before, at {path}."
                " Keep values that change between runs in `memo`, or tell the tasks apart"
                " with `key=`."
            )

    def _difference(self, new: NewTask, earlier: Earlier) -> str | None:
        if earlier.input is None and earlier.digest != digest_of(new.input):
            return "its root"
        spec = defined.get((new.name, new.version))
        return earlier.input_differs_at(spec, new.version, new.input, self._settings)

    def _must_be_made_anew(self, new: NewTask, earlier: Earlier) -> bool:
        script = self._script
        if earlier.id in script.anew:
            return True
        if earlier.undone and new.identity in script.again:
            return earlier.repeatable and earlier.status != "failed"
        if earlier.id not in script.loose or new.any_input:
            return False
        path = self._difference(new, earlier)
        if new.opaque and script.anew:  # it may hold the result of a call that was undone
            path = path or _CAPTURED
        if path and (obstacle := script.loose[earlier.id]):
            raise DivergedRerun(
                f"This retry gives {new.identity} another input, at {path}, and {obstacle}."
            )
        return path is not None

    def _compare_with_copy(self, new: NewTask, copy: Earlier) -> None:
        path = None if copy.reuse == "edited" else self._difference(new, copy)
        if new.opaque and self._left_source and copy.reuse != "edited":
            path = path or _CAPTURED
        origin = self._replay.origin if self._replay else None
        if path is not None and origin is not None and origin.on_stale != "reuse":
            if obstacle := _obstacle_to_rerun(copy, origin):
                raise DivergedRerun(
                    f"In this fork {new.identity} is stale: its input now differs at {path}."
                    f" {obstacle}"
                )
            new.dormant = True
            return
        place, stale = Progress(self.claim.step, new.ordinal), path is not None
        was = Progress(copy.made_in, copy.ordinal), copy.reuse == "stale"
        if (place, stale) != was or copy.reuse == "edited":
            self._pending.reached[new.id] = place, stale
        self._left_source = self._left_source or copy.reuse == "edited"
        if stale and copy.reuse != "stale":
            log_for(self.claim).warning("fork reuses a stale call", call=new.identity)

    def unreached(self) -> list[str]:
        calls = (self.identities.earlier[identity] for identity in self.identities.not_reached())
        return [call.id for call in calls if call.reuse]


def _obstacle_to_rerun(copy: Earlier, origin: Origin) -> str | None:
    if origin.on_stale == "fault":
        return 'Cut before that call, or pass on_stale="rerun".'
    if copy.wrote:
        return "It wrote to the conversation, which the fork has inherited. Cut before that call."
    if copy.effects and not origin.repeat_effects:
        return "It has outside effects. Pass repeat_effects=True to run it again."
    return None
