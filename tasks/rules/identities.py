"""The identities of the tasks that a phase makes, by which a rerun finds them again."""

import hashlib
import json
from contextlib import suppress
from urllib.parse import unquote

from attrs import define

from perdure.storage.codec.json_text import Json, differences, dump, load
from perdure.storage.errors import InvalidValue, Refused
from perdure.storage.ids import derived_id
from perdure.storage.notes import comparable, is_from_outside, note_of
from perdure.storage.settings import Settings
from perdure.tasks.definition import Spec

# Escaping leaves `%` only before two hex digits, so no name can look like these prefixes.
CHILD = ""
DETACHED = "%loose:"  # a task that its conversation owns
UNWINDING = "%undo:"  # one that an abort handler made or called
REPLACED = "%was:"  # one that a retry has made anew


class DivergedRerun(Refused):
    """A fork, or a phase's commit, has left the path of its history. Catching it saves no task."""


@define
class Earlier:
    """A task that this phase made in an earlier run, or that its fork inherited.

    A large input or outcome is left in the store until it is needed.
    """

    id: str
    child: bool
    called: bool
    plain: bool
    version: int | None
    ordinal: int
    batch: str | None
    reuse: str | None
    repeatable: bool  # a retry of its owner may run it again
    digest: str  # of its input
    input: str | None
    status: str | None  # of its outcome, once it has ended
    ended_at: float | None
    size: int  # of its outcome
    outcome: str | None
    made_in: int
    effects: bool
    wrote: bool  # to its conversation; in a fork's copy, it or its subtree
    undone: bool  # its own work has been taken back
    holds_undone: bool  # it, or a task below it
    undo_failed: bool

    def input_differs_at(
        self, spec: Spec | None, version: int | None, input: str, settings: Settings
    ) -> str | None:
        """The first path at which an input differs from this one, as today's type reads that."""
        # After a deploy the input may have a new shape, and then there is nothing to compare.
        if self.input in (None, input) or (version and self.version not in (None, version)):
            return None
        keys = settings.secret_keys or ()
        new = comparable(input, keys)
        paths = differences(comparable(str(self.input), keys), new)
        if paths and spec is not None and not is_from_outside(input):
            once, again = (as_read_today(spec, str(self.input), settings) for _ in range(2))
            drawn = differences(once, again)  # a new field's random default is no difference
            paths = [path for path in differences(once, new) if path not in drawn]
        return (paths[0] or "its root") if paths else None


def as_read_today(spec: Spec | None, input: str, settings: Settings) -> Json:
    """What counts of a stored input, with the defaults of the fields that its type has gained."""
    with suppress(InvalidValue):
        if spec is not None:
            data = load(input)
            value, _ = spec.input.pin(dump(note_of(data).get("given", data)), "an input", settings)
            input = spec.input.dump(value, "an input", settings)
    return comparable(input, settings.secret_keys or ())


def digest_of(input: str) -> str:
    return hashlib.md5(input.encode(), usedforsecurity=False).hexdigest()


def escape(text: str) -> str:
    return text.replace("%", "%25").replace("/", "%2F").replace(":", "%3A")


def keyed(name: str, key: str) -> str:
    return f"{escape(name)}:key:{escape(key)}"


def name_in(identity: str) -> str:
    return unquote(identity.partition(":")[0])


def task_id_for(maker_id: str, identity: str) -> str:
    return derived_id(maker_id, "task", identity)


def key_used_twice(identity: str) -> Refused:
    return Refused(
        f"There is already a task with the identity {identity} under this owner. A key names one"
        " task for the owner's whole life: use another, or keep the first task's id."
    )


class Identities:
    """Hands out identities for one run of one phase."""

    def __init__(self, counts: str, earlier: dict[str, Earlier]) -> None:
        self.earlier = earlier
        self._counts: dict[str, int] = json.loads(counts) if counts != "{}" else {}
        self._taken: set[str] = set()

    def take(self, prefix: str, name: str, key: str | None) -> str:
        if key is not None:
            identity = prefix + keyed(name, key)
            if identity in self._taken:
                raise key_used_twice(identity)
        else:
            counter = prefix + escape(name)
            number = self._counts.get(counter, 0)
            self._counts[counter] = number + 1
            identity = f"{counter}:{number}"
        self._taken.add(identity)
        return identity

    def count(self, counter: str) -> int:
        return self._counts.get(counter, 0)

    def set_count(self, counter: str, count: int) -> None:
        self._counts[counter] = count

    def give_back(self, identities: list[str]) -> None:
        """Undo `take` for a commit that was not stored, so that trying again gives the same ids."""
        for identity in reversed(identities):
            self._taken.discard(identity)
            counter, _, number = identity.rpartition(":")
            if counter in self._counts and str(self._counts[counter] - 1) == number:
                self._counts[counter] -= 1

    def not_reached(self) -> list[str]:
        return [identity for identity in self.earlier if identity not in self._taken]

    def counts(self) -> str:
        """The counts to store with a checkpoint: past every number that any run has used."""
        counts = dict(self._counts)
        for identity in (each for each in self.not_reached() if not self.earlier[each].reuse):
            counter, _, number = identity.rpartition(":")
            if ":" not in counter.removeprefix(DETACHED).removeprefix(UNWINDING):
                counts[counter] = max(counts.get(counter, 0), int(number) + 1)
        return json.dumps(counts, separators=(",", ":"))
