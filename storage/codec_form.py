"""A form is how the values of one type are stored. This is what all forms share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from perdure.storage.json_text import MAX_DEPTH, Json

NoneType = type(None)
JSON_KINDS: frozenset[type] = frozenset({NoneType, bool, int, float, str, list, dict})

_MAX_KEY_SHOWN = 60
_MAX_STEPS_SHOWN = 24


class TooDeep(Exception):
    pass


class TooLarge(Exception):
    pass


class Misfit(Exception):
    """A value that does not fit its form. Containers add to its path as it passes through them."""

    def __init__(self, problem: str, advice: str = "", *, wrong_shape: bool = False) -> None:
        self.problem = problem
        self.advice = advice or "Correct the value, or change the declared type."
        # Wrong fields or a wrong tag: in a union, a sign that another member was meant.
        self.wrong_shape = wrong_shape
        self.steps: list[str | int] = []  # innermost first

    def at(self, step: str | int) -> "Misfit":
        self.steps.append(step)
        return self

    @property
    def path(self) -> str:
        shown = [_show_step(step) for step in reversed(self.steps)]
        if len(shown) > _MAX_STEPS_SHOWN:
            shown[_MAX_STEPS_SHOWN // 2 : -_MAX_STEPS_SHOWN // 2] = ["[...]"]
        return "".join(shown).removeprefix(".")


def _show_step(step: str | int) -> str:
    if isinstance(step, int):
        return f"[{step}]"
    if len(step) > _MAX_KEY_SHOWN:
        return f"[{step[:_MAX_KEY_SHOWN]!r}...]"
    return f".{step}" if step.isidentifier() else f"[{step!r}]"


def type_name(value: object) -> str:
    return "None" if value is None else type(value).__name__


class Writing:
    """The state of one value's conversion to JSON."""

    __slots__ = ("form_by_type", "limit", "repeats", "size", "written")

    # `size` counts characters before escaping, and one digit for most numbers.
    MAX_UNDERCOUNT = 16

    def __init__(self, limit: int, form_by_type: "Callable[[type], Form] | None" = None) -> None:
        self.limit = limit
        self.size = 0  # never more than the length of the text
        self.form_by_type = form_by_type  # if given, `Any` takes typed values too
        # By the ids of a form and a value: the JSON, its size, its depth, and the value itself,
        # which is held so that its id is not used again.
        self.written: dict[tuple[int, int], tuple[Json, int, int, object]] = {}
        self.repeats = False  # whether the JSON holds one list or dict in several places

    def count(self, size: int) -> None:
        self.size += size
        if self.size > self.limit:
            raise TooLarge


class Form(ABC):
    name: str  # the type, as messages show it
    kinds: frozenset[type]  # the JSON types that it is stored as

    @abstractmethod
    def write(self, value: Any, writing: Writing, depth: int) -> Json:
        """Check `value` and make its JSON. `depth` is the number of containers around it."""

    @abstractmethod
    def read(self, data: Json, depth: int) -> Any:
        """Check `data` and make its value."""

    def misfit(self, value: object) -> Misfit:
        return Misfit(f"expected {self.name}, got {type_name(value)}")


class Container(Form):
    """A form that is stored as an array or an object."""

    def write(self, value: Any, writing: Writing, depth: int) -> Json:
        if depth >= MAX_DEPTH and self.takes(value):
            raise TooDeep
        # A few objects that refer to each other many times can stand for terabytes of JSON.
        # Each is walked once, so that the limit is met at the cost of the objects alone.
        key = id(self), id(value)
        earlier = writing.written.get(key)
        if earlier is not None and depth <= earlier[2]:
            writing.count(earlier[1])
            writing.repeats = True
            return earlier[0]
        if not self.takes(value):
            raise self.misfit(value)
        size_before = writing.size
        data = self.write_parts(value, writing, depth + 1)
        writing.written[key] = data, writing.size - size_before, depth, value
        return data

    def read(self, data: Json, depth: int) -> Any:
        if type(data) not in self.kinds and not isinstance(data, tuple(self.kinds)):
            raise self.misfit(data)
        if depth >= MAX_DEPTH:
            raise TooDeep
        return self.read_parts(data, depth + 1)

    @abstractmethod
    def takes(self, value: object) -> bool:
        """Whether `value` is of the right class, whatever its parts are."""

    # These two use loops, not comprehensions: on Python 3.11 a comprehension is one more frame
    # at each of 200 levels.

    @abstractmethod
    def write_parts(self, value: Any, writing: Writing, depth: int) -> Json: ...

    @abstractmethod
    def read_parts(self, data: Json, depth: int) -> Any: ...


class Alias(Form):
    """Stands for the form of a type alias while that form, which may contain it, is built."""

    target: Form

    def __init__(self, name: str) -> None:
        self.name = name
        self.kinds = JSON_KINDS

    def resolve(self, target: Form) -> None:
        self.target = target
        # Calls go straight to the target, which saves a frame at each level.
        vars(self).update(write=target.write, read=target.read)

    def write(self, value: Any, writing: Writing, depth: int) -> Json:
        return self.target.write(value, writing, depth)

    def read(self, data: Json, depth: int) -> Any:
        return self.target.read(data, depth)
