"""`Limit`, and the other options that say when a task may start."""

from collections.abc import Iterable
from typing import Any

from attrs import field, frozen

from perdure.storage.checks import check_name, check_number
from perdure.storage.errors import DefinitionError, InvalidValue

PAUSE = "pause"  # what holds a paused task, where a limit's name would stand

_LARGEST = 2**31 - 2
_A_YEAR = 366 * 86_400


@frozen
class Limit:
    """At most `concurrency` running at once, and `rate` starting in any `per` seconds.

    It counts all the tasks that list it, on all workers, and each value of the label `by` apart.
    """

    name: str
    concurrency: int | None = field(default=None, kw_only=True)
    rate: int | None = field(default=None, kw_only=True)
    per: float = field(default=1, kw_only=True)
    by: str | None = field(default=None, kw_only=True)

    def __attrs_post_init__(self) -> None:
        name = check_option_name(self.name, "a limit's name")
        if name == PAUSE:
            raise DefinitionError(
                f"No limit may be named {PAUSE!r}.", advice="Choose another name."
            )
        if self.concurrency is None and self.rate is None:
            raise DefinitionError(
                f"Limit {name} limits nothing.", advice="Give it `concurrency`, `rate` or both."
            )
        for part in ("concurrency", "rate"):
            if (value := getattr(self, part)) is not None:
                check_number(value, f"`{part}` of limit {name}", least=1, most=_LARGEST, whole=True)
        check_number(self.per, f"`per` of limit {name}", least=0.001, most=_A_YEAR)
        if self.rate is None and self.per != 1:
            raise DefinitionError(
                f"Limit {name} has `per` and no `rate`.", advice="Say how many may start in that."
            )
        if self.by is not None:
            check_option_name(self.by, f"`by` of limit {name}")


def check_option_name(name: object, what: str) -> str:
    try:
        return check_name(name, what)
    except InvalidValue as error:
        raise DefinitionError(str(error)) from None


def as_limits(limits: Any) -> tuple[Limit, ...]:
    listed = tuple(limits) if isinstance(limits, Iterable) else (None,)
    if not all(isinstance(each, Limit) for each in listed):
        raise DefinitionError(f"`limits` is {limits!r}.", advice="Write limits=[Limit(…)].")
    check_agreement(listed)
    return tuple(dict.fromkeys(listed))


def check_agreement(limits: Iterable[Limit]) -> None:
    first: dict[str, Limit] = {}
    for limit in limits:
        if first.setdefault(limit.name, limit) != limit:
            raise DefinitionError(
                f"Limit {limit.name} has two definitions: {first[limit.name]} and {limit}.",
                advice="Define it once, and list that one wherever it applies.",
            )


def check_priority(priority: int | None, what: str = "`priority`") -> int | None:
    if priority is not None and (type(priority) is not int or abs(priority) > _LARGEST):
        raise InvalidValue(
            f"{what} is {priority!r}.",
            advice=f"Give a whole number from {-_LARGEST} to {_LARGEST}. Higher runs first.",
        )
    return priority
