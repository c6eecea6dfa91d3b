"""What every hook shares: the job that it works for, and how it refuses a value."""

from collections.abc import Callable
from typing import Any

from perdure.storage.sealing import Keys

Hook = Callable[[Any, "Job"], Any]
HookFor = Callable[[Any], Hook]
# By an instance's id: the instance, and its stored JSON, which has members that its class ignores.
Ignored = dict[int, tuple[Any, dict[str, Any]]]

_MAX_KEY_SHOWN = 60
_MAX_STEPS_SHOWN = 24


class Job:
    """One conversion of one value. Its defaults are on the class, so that it is quick to make."""

    keys: Keys | None = None  # None masks secrets for good
    room = 2**62  # the bytes left, less a lower bound on what has been written
    limit = 0  # set only for writing
    notes = True  # whether to write what plain JSON leaves out
    outside = False  # the data is to be validated
    exact = False  # the data must be just what the type writes, with no field more or less
    unpinned = False  # reading it again could give another value
    seed: str | None = None  # for data that cannot be rewritten: what a new UUID derives from
    large: Any = None  # by id, the large parts that have been written
    hidden: Any = None  # the instances written that have attributes beside their fields
    ignored: Ignored | None = None  # filled by reading, and used by writing
    on_instance: Any = None  # called with each instance that is read

    @classmethod
    def reading(cls, keys: Keys | None) -> "Job":
        job = cls()
        job.keys = keys
        return job

    @classmethod
    def writing(cls, keys: Keys | None, limit: int) -> "Job":
        job = cls()
        job.keys, job.limit, job.room = keys, limit, limit
        return job

    def spend(self, size: int) -> None:
        self.room -= size
        if self.room < 0:
            raise TooLarge


class TooLarge(Exception):
    pass


class Misfit(Exception):
    """A value that does not fit its type. Containers add to its path as it passes through them."""

    def __init__(self, problem: str, advice: str = "", *, wrong_shape: bool = False) -> None:
        self.problem = problem
        self.advice = advice or "Correct the value, or change the declared type."
        # Wrong fields or a wrong tag: in a union, a sign that another member was meant.
        self.wrong_shape = wrong_shape
        self.steps: list[str | int] = []  # innermost first

    def at(self, *steps: str | int) -> "Misfit":
        self.steps += reversed(steps)
        return self

    @property
    def path(self) -> str:
        shown = [_show_step(step) for step in reversed(self.steps)]
        if len(shown) > _MAX_STEPS_SHOWN:
            shown[_MAX_STEPS_SHOWN // 2 : -_MAX_STEPS_SHOWN // 2] = ["[...]"]
        return "".join(shown).removeprefix(".")


class WrongType(Misfit):
    def __init__(self, expected: str, value: object, *, wrong_shape: bool = False) -> None:
        super().__init__(f"expected {expected}, got {type_name(value)}", wrong_shape=wrong_shape)


def _show_step(step: str | int) -> str:
    if isinstance(step, int):
        return f"[{step}]"
    if len(step) > _MAX_KEY_SHOWN:
        return f"[{step[:_MAX_KEY_SHOWN]!r}...]"
    return f".{step}" if step.isidentifier() else f"[{step!r}]"


def type_name(value: object) -> str:
    return "None" if value is None else type(value).__name__
