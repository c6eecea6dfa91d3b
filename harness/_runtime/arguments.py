"""Users' arguments as the text that is stored, checked before anything is."""

from typing import Any

from perdure._runtime.decorators import Task
from perdure.storage import observer
from perdure.storage.checks import check_name
from perdure.storage.codec import untyped_text
from perdure.storage.errors import DefinitionError, InvalidValue
from perdure.storage.internals import internals
from perdure.storage.notes import from_outside, sealed_whole
from perdure.storage.settings import Settings
from perdure.tasks.definition import Spec, may_hold_secrets
from perdure.tasks.rules.lifecycle import NewTask


def task_name(task: Task[Any, Any] | str) -> str:
    if isinstance(task, Task):
        return task.name
    if not isinstance(task, str):
        shown = getattr(task, "__name__", None) or f"A {type(task).__name__}"
        raise DefinitionError(f"{shown} is not a task. Pass what @task returned, or its name.")
    return check_name(task, "a task's name")


def task_and_input(
    task: Task[Any, Any] | Spec | str, input: object, settings: Settings
) -> tuple[str, int | None, str]:
    """The name, version and input to store. A task given by name has no version yet."""
    spec = internals(task) if isinstance(task, Task) else task
    if isinstance(spec, Spec):
        if spec.code.prepare_input is not None:
            input = spec.code.prepare_input(input)
        text = spec.input.dump(input, f"the input of {spec.name}", settings)
        return spec.name, spec.version, text
    name = task_name(spec)
    text = untyped_text(input, f"the input of {name}", settings, noted=True)
    return name, None, outside_input(name, text, settings)


def outside_input(name: str, text: str, settings: Settings) -> str:
    """An input for its worker to validate. Until then it is sealed, if it may hold secrets."""
    keys = settings.secret_keys
    return from_outside(sealed_whole(text, keys) if keys and may_hold_secrets(name) else text)


def responder_name(responder: Task[Any, Any] | str | None) -> str | None:
    if responder is None:
        return None
    if isinstance(responder, Task):
        try:
            internals(responder).input.from_json([], "its input", Settings())
        except InvalidValue:
            raise DefinitionError(
                f"{responder.name} cannot be a responder, whose input is the list of submitted"
                " contents. Annotate it as Runtime[list[…], …]."
            ) from None
    return task_name(responder)


def new_task(task: Task[Any, Any] | str, input: object, settings: Settings) -> NewTask:
    """Encode a request for a task. Its id is chosen later."""
    name, version, text = task_and_input(task, input, settings)
    return NewTask("", name, version, text, trace=observer.current.trace_here(f"start {name}"))
