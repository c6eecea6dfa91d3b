"""The errors that perdure raises. Each message names the cause and the next step."""

from collections.abc import Mapping
from typing import Literal, Self, TypeAlias

AdviceName: TypeAlias = Literal[
    "discard_cleanup",
    "give_cursor",
    "give_of",
    "leave_out_of",
    "migrate",
    "proceed",
    "queue_when_busy",
    "raise_connections",
    "rename_fork",
    "repeat_effects",
    "replace_nan",
    "retry_effects",
    "set_responder",
    "shorten_commits",
    "start_when_idle",
]
# A front end's own words for some advice, each a `str.format` template of that advice's values.
Wording: TypeAlias = Mapping[AdviceName, str]


class Advice(str):
    """A next step in Python's terms, named so that a front end can give it in its own."""

    name: AdviceName
    values: Mapping[str, str]

    @classmethod
    def named(cls, name: AdviceName, text: str, **values: str) -> Self:
        advice = cls(text)
        advice.name, advice.values = name, values
        return advice


class PerdureError(Exception):
    """The base of every error that perdure raises.

    Its message is the `problem` and then the `advice`. Where the next step is not set apart, the
    problem is the whole message and the advice is empty.
    """

    problem: str = ""
    advice: str = ""

    def __init__(self, *args: object, advice: str = "") -> None:
        self.problem, self.advice = str(args[0]) if args else "", advice
        super().__init__(*((f"{self.problem} {advice}", *args[1:]) if advice else args))


def message_of(error: Exception, wording: Wording) -> str:
    """An error's message, with its advice in a front end's words if that has any for it."""
    if isinstance(error, PerdureError):
        advice = error.advice
        if isinstance(advice, Advice) and advice.name in wording:
            return f"{error.problem} {wording[advice.name].format_map(advice.values)}"
    return str(error)


class DefinitionError(PerdureError):
    """A task, document or setting that cannot work."""


class InvalidValue(PerdureError):
    """A value that cannot be stored, or read as its type."""


class NotFound(PerdureError):
    """An id or name that is not in the store."""


class Refused(PerdureError):
    """A commit that breaks a rule. Nothing of it was stored."""


class RequestConflict(Refused):
    """A request id that is already used for something else."""


class ConversationBusy(Refused):
    """The conversation has a run, and the caller asked not to queue."""


class ConversationIdle(Refused):
    """The conversation has no run, and the caller asked not to start one."""


class VersionError(PerdureError):
    """Stored data, or the schema, has a version that this code cannot use."""


class CommitConflict(PerdureError):
    """A deadlock or a lock timeout. Nothing was stored, so the commit can be tried again."""


class CommitUnknown(PerdureError):
    """The connection was lost at COMMIT. Repeat the request id to learn what happened."""


class Unavailable(PerdureError):
    """The database cannot be reached."""
