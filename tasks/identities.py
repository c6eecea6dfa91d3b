"""The identities of the tasks that a phase makes, by which a rerun finds them again."""

import json

from attrs import frozen

from perdure.storage.errors import Refused
from perdure.storage.ids import derived_id
from perdure.storage.json_text import differences, load
from perdure.storage.sql import Sql

# Escaping leaves `%` only before two hex digits, so no name can look like these prefixes.
CHILD = ""
DETACHED = "%loose:"  # a task that its conversation owns
UNWINDING = "%undo:"  # one that an abort handler made

_MADE_IN_STEP = """
SELECT identity, version, input FROM $schema.tasks
WHERE maker_id = :id AND made_in = :step AND identity IS NOT NULL
"""


class DivergedRerun(Refused):
    """A rerun asked for an earlier task with another input. Catching it does not save the task."""


@frozen
class Earlier:
    version: int | None
    input: str


def escape(text: str) -> str:
    return text.replace("%", "%25").replace("/", "%2F").replace(":", "%3A")


def keyed(name: str, key: str) -> str:
    return f"{escape(name)}:key:{escape(key)}"


def task_id_for(maker_id: str, identity: str) -> str:
    return derived_id(maker_id, "task", identity)


def made_in_step(sql: Sql, task_id: str, step: int) -> dict[str, Earlier]:
    rows = sql.rows(_MADE_IN_STEP, id=task_id, step=step)
    return {identity: Earlier(version, input) for identity, version, input in rows}


def key_used_twice(identity: str) -> Refused:
    return Refused(
        f"There is already a task with the identity {identity} under this owner. A key names one"
        " task for the owner's whole life: use another, or keep the first task's id."
    )


class Identities:
    """Hands out identities for one run of one phase."""

    def __init__(self, counts: str, earlier: dict[str, Earlier]) -> None:
        self.earlier = earlier
        self._counts: dict[str, int] = json.loads(counts)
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

    def give_back(self, identities: list[str]) -> None:
        """Undo `take` for a commit that was not stored, so that trying again gives the same ids."""
        for identity in reversed(identities):
            self._taken.discard(identity)
            counter, _, number = identity.rpartition(":")
            if counter in self._counts and str(self._counts[counter] - 1) == number:
                self._counts[counter] -= 1

    def exists(self, identity: str, version: int | None, input: str) -> bool:
        """Whether an earlier run of this phase made the task."""
        earlier = self.earlier.get(identity)
        if earlier is None:
            return False
        # After a deploy the input may have a new shape, and then there is nothing to compare.
        comparable = version is None or earlier.version in (None, version)
        if comparable and (paths := differences(load(earlier.input), load(input))):
            raise DivergedRerun(
                f"This rerun reached {identity} with another input than before, at"
                f" {paths[0] or 'its root'}. Keep values that change between runs in"
                " `rt.memo`, or tell the tasks apart with `key=`."
            )
        return True

    def counts(self) -> str:
        """The counts to store with a checkpoint: past every number that any run has used."""
        counts = dict(self._counts)
        for identity in self.earlier.keys() - self._taken:
            counter, _, number = identity.rpartition(":")
            if ":" not in counter.removeprefix(DETACHED).removeprefix(UNWINDING):
                counts[counter] = max(counts.get(counter, 0), int(number) + 1)
        return json.dumps(counts, separators=(",", ":"))
