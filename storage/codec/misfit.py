"""How a hook refuses a value."""

from collections.abc import Callable
from typing import Any

# cattrs passes a structure hook its type as well. Ours know it already, so it is optional.
Hook = Callable[..., Any]

_MAX_KEY_SHOWN = 60
_MAX_STEPS_SHOWN = 24


class Misfit(Exception):
    """A value that does not fit its type. Containers add to its path as it passes through them."""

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
