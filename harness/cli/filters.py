"""The options by which commands choose tasks."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeVar, get_args

import typer
from attrs import asdict, frozen

from perdure._client.harness import Harness
from perdure.cli.options import choose
from perdure.operations.task_filters import complete_filter, parse_labels
from perdure.storage.errors import InvalidValue
from perdure.tasks.search import STATUS_FILTERS, OutcomeStatus, TaskFilter

T = TypeVar("T")


def _option(flag: str, metavar: str | None, help: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=help, rich_help_panel="Filters")


@frozen
class Filters:
    status: Annotated[
        str | None, _option("--status", "STATUS", f"One of {', '.join(STATUS_FILTERS)}.")
    ] = None
    outcome: Annotated[str | None, _option("--outcome", "OUTCOME", "How it ended.")] = None
    name: Annotated[str | None, _option("--name", "NAME", "With just this name.")] = None
    conversation: Annotated[
        str | None, _option("--conversation", "CONVERSATION", "In this one: its name or id.")
    ] = None
    label: Annotated[
        list[str] | None, _option("--label", "NAME=VALUE", "With this label. Repeatable.")
    ] = None
    since: Annotated[
        str | None, _option("--since", "MOMENT", "Ended since then, or started if it is live.")
    ] = None
    until: Annotated[str | None, _option("--until", "MOMENT", "The same, up to then.")] = None
    blocked: Annotated[bool, _option("--blocked", None, "No live worker can run it.")] = False
    undo_failed: Annotated[bool, _option("--undo-failed", None, "An undo of it failed.")] = False
    top_level: Annotated[
        bool, _option("--top-level", None, "Only those that no other task owns.")
    ] = False

    @property
    def are_given(self) -> bool:
        return self != Filters()

    async def resolve(self, harness: Harness) -> TaskFilter:
        for name, value in asdict(self).items():
            # An unset shell variable must not widen a command to every task.
            if isinstance(value, str) and not value.strip():
                raise InvalidValue(
                    f"--{name} is blank.", advice="Give it a value, or leave it out."
                )
        outcomes = get_args(OutcomeStatus)
        wanted = TaskFilter(
            status=None if self.status is None else choose(self.status, "--status", STATUS_FILTERS),
            outcome=None if self.outcome is None else choose(self.outcome, "--outcome", outcomes),
            name=self.name,
            labels=parse_labels(self.label or ()),
            blocked=self.blocked or None,
            undo_failed=self.undo_failed,
            top_level=self.top_level,
        )
        return await complete_filter(harness, wanted, self.conversation, self.since, self.until)


def with_filters(command: Callable[..., T]) -> Callable[..., T]:
    """Put the options of `Filters` in the place of a command's parameter `filters`."""
    options = inspect.signature(Filters).parameters

    @functools.wraps(command)
    def run(*arguments: Any, **given: Any) -> T:
        filters = Filters(**{name: given.pop(name) for name in options})
        return command(*arguments, filters=filters, **given)

    own = [
        each for each in inspect.signature(command).parameters.values() if each.name != "filters"
    ]
    added = [each.replace(kind=each.KEYWORD_ONLY) for each in options.values()]
    vars(run)["__signature__"] = inspect.Signature([*own, *added])  # what Typer reads
    return run
