"""The identities of the tasks that a phase makes, by which a rerun finds them again."""

import json
from urllib.parse import unquote

from attrs import frozen

from perdure.storage.codec.json_text import differences, load
from perdure.storage.errors import Refused
from perdure.storage.ids import derived_id
from perdure.storage.rows.sql import Sql

# Escaping leaves `%` only before two hex digits, so no name can look like these prefixes.
CHILD = ""
DETACHED = "%loose:"  # a task that its conversation owns
UNWINDING = "%undo:"  # one that an abort handler made

_MADE_IN_STEP = """
SELECT identity, owner_id IS NOT NULL, version, ordinal, batch, reuse, input, outcome_status,
    CASE WHEN status = 'terminal' THEN outcome END
FROM $schema.tasks WHERE maker_id = :id AND made_in = :step AND identity IS NOT NULL
ORDER BY ordinal
"""


class DivergedRerun(Refused):
    """A rerun or a fork has left the path that its history took. Catching it saves no task."""


@frozen
class Earlier:
    """A task that this phase made in an earlier run, or that its fork inherited."""

    child: bool
    version: int | None
    ordinal: int
    batch: str | None
    reuse: str | None
    input: str
    outcome_status: str | None
    outcome: str | None  # once it has ended

    def input_differs_at(self, version: int | None, input: str) -> str | None:
        # After a deploy the input may have a new shape, and then there is nothing to compare.
        if self.input == input or (version is not None and self.version not in (None, version)):
            return None
        paths = differences(load(self.input), load(input))
        return (paths[0] or "its root") if paths else None


def escape(text: str) -> str:
    return text.replace("%", "%25").replace("/", "%2F").replace(":", "%3A")


def keyed(name: str, key: str) -> str:
    return f"{escape(name)}:key:{escape(key)}"


def name_in(identity: str) -> str:
    return unquote(identity.partition(":")[0])


def task_id_for(maker_id: str, identity: str) -> str:
    return derived_id(maker_id, "task", identity)


def made_in_step(sql: Sql, task_id: str, step: int) -> dict[str, Earlier]:
    rows = sql.rows(_MADE_IN_STEP, id=task_id, step=step)
    return {identity: Earlier(*fields) for identity, *fields in rows}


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
        for identity in self.not_reached():
            counter, _, number = identity.rpartition(":")
            if ":" not in counter.removeprefix(DETACHED).removeprefix(UNWINDING):
                counts[counter] = max(counts.get(counter, 0), int(number) + 1)
        return json.dumps(counts, separators=(",", ":"))
