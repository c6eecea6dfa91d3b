"""The five ways in which a task ends, and their stored form."""

from collections.abc import Callable
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from attrs import asdict, field, frozen

from perdure.storage.codec.json_text import Json, dump, load
from perdure.storage.errors import PerdureError
from perdure.storage.failures import describe
from perdure.storage.notes import shown

R = TypeVar("R")
ResultReader: TypeAlias = Callable[[str, str], Any]  # from a result's text, and its name in errors


def shown_result(text: str, what: str) -> Json:
    return shown(text)


@frozen(kw_only=True)
class Completed(Generic[R]):
    status: Literal["completed"] = "completed"
    result: R


@frozen(kw_only=True)
class Failed:
    """The task's own code said that it could not succeed."""

    status: Literal["failed"] = "failed"
    message: str
    detail: Json = None


@frozen(kw_only=True)
class Aborted:
    status: Literal["aborted"] = "aborted"
    reason: str


@frozen(kw_only=True)
class Faulted:
    """The task's code raised, or broke a rule."""

    status: Literal["faulted"] = "faulted"
    message: str
    error_type: str
    traceback: str = field(repr=False)


@frozen(kw_only=True)
class Orphaned:
    """The task was aborted while no worker had code for it, so no abort handler ran."""

    status: Literal["orphaned"] = "orphaned"
    reason: str


BadOutcome: TypeAlias = Failed | Aborted | Faulted | Orphaned
Outcome: TypeAlias = Completed[R] | Failed | Aborted | Faulted | Orphaned

_BAD: dict[str, Any] = {
    "failed": Failed,
    "aborted": Aborted,
    "faulted": Faulted,
    "orphaned": Orphaned,
}


class Fail(Exception):
    """Raise it in a task to end as `failed`. It is never retried."""

    def __init__(self, message: str, detail: Json = None) -> None:
        super().__init__(message)
        self.message = message
        self.detail = detail


class TaskError(PerdureError):
    """A task whose result was asked for did not complete."""

    def __init__(self, message: str, outcome: BadOutcome) -> None:
        super().__init__(message, outcome)
        self.outcome = outcome

    def __str__(self) -> str:
        return str(self.args[0])


class RemoteTraceback(Exception):
    """The cause of a `TaskError`: where the task that faulted had its error, as text."""

    def __str__(self) -> str:
        return f"\n{self.args[0].rstrip()}"


@frozen
class StoredOutcome:
    """`text` is the result of a completed task, and otherwise the outcome's fields."""

    status: str
    text: str

    @classmethod
    def of(cls, outcome: BadOutcome, reason: str | None = None) -> "StoredOutcome":
        """`reason` is what the inputs of a run are told, in place of the status."""
        fields = asdict(outcome, recurse=False)
        if reason is not None:
            fields["run_reason"] = reason
        return cls(fields.pop("status"), dump(fields))

    @classmethod
    def of_error(cls, error: BaseException) -> "StoredOutcome":
        message, error_type, traceback = describe(error)
        return cls.of(Faulted(message=message, error_type=error_type, traceback=traceback))

    def bad(self) -> BadOutcome:
        fields = load(self.text)
        fields.pop("run_reason", None)
        outcome: BadOutcome = _BAD[self.status](**fields)
        return outcome

    def run_reason(self) -> str:
        return str(load(self.text).get("run_reason", self.status))

    def read(self, result: ResultReader, name: str) -> Outcome[Any]:
        if self.status == "completed":
            return Completed(result=result(self.text, f"the result of {name}"))
        return self.bad()


def explain(outcome: BadOutcome) -> str:
    if isinstance(outcome, Faulted):
        return f"{outcome.error_type}: {outcome.message}"
    return outcome.message if isinstance(outcome, Failed) else outcome.reason


def error_of(outcome: BadOutcome, label: str) -> TaskError:
    error = TaskError(f"Task {label} ended {outcome.status}: {explain(outcome)}", outcome)
    if isinstance(outcome, Faulted) and outcome.traceback:
        error.__cause__ = RemoteTraceback(outcome.traceback)
    return error


def result_of(outcome: Outcome[R], label: str) -> R:
    if isinstance(outcome, Completed):
        return outcome.result
    raise error_of(outcome, label)


def aborted() -> StoredOutcome:
    return StoredOutcome.of(Aborted(reason="abort requested"))
