"""Finding the tasks that `MODULE:ATTR` names."""

import importlib
import shlex
import sys
import traceback
from collections.abc import Iterable, Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

import typer

from perdure._runtime.decorators import Task
from perdure._runtime.schedules import Listed, Schedule, check_listed
from perdure.cli.output import shorten
from perdure.storage.errors import DefinitionError


def _module_of(spec: str) -> tuple[ModuleType, str]:
    location, _, attribute = spec.strip().partition(":")
    name = ".".join(Path(location.removesuffix(".py")).parts)
    if not name or name.startswith((".", "/")):
        raise DefinitionError(
            f"{location!r} is not a module under the current folder. Write MODULE:ATTR, as in"
            " shop.jobs:TASKS."
        )
    return _import(name), attribute


def load_attribute(spec: str) -> Any:
    """What MODULE:ATTR names. MODULE may be written as a path."""
    module, attribute = _module_of(spec)
    try:
        return reduce(getattr, attribute.split("."), module)
    except AttributeError:
        raise DefinitionError(
            f"Module {module.__name__} has no {attribute!r}.", advice="Write MODULE:ATTR."
        ) from None


def load_tasks(spec: str) -> list[Listed]:
    """ATTR is a task or a schedule, or an iterable of them."""
    module, attribute = _module_of(spec)
    if not attribute:
        raise DefinitionError(f"{spec} names no tasks. Write MODULE:ATTR. {_choices(module)}")
    try:
        found: object = load_attribute(spec)
    except DefinitionError as error:
        raise DefinitionError(error.problem, advice=_choices(module)) from None
    if isinstance(found, Task | Schedule):
        found = [found]
    if not isinstance(found, Iterable) or isinstance(found, str | bytes | Mapping):
        raise DefinitionError(
            f"{spec} is a {type(found).__name__}, and not a task or a list of tasks."
            f" {_choices(module)}"
        )
    if not (tasks := list(found)):
        raise DefinitionError(f"{spec} is empty, so a worker would run nothing. Add tasks to it.")
    return check_listed(tasks)


def load_lifespan(spec: str | None) -> AbstractAsyncContextManager[object]:
    """ATTR is an async context manager, or a function of no arguments that makes one."""
    if spec is None:
        return nullcontext()
    found = load_attribute(spec)
    if callable(found) and (isinstance(found, type) or not hasattr(found, "__aenter__")):
        found = found()
    if not isinstance(found, AbstractAsyncContextManager):
        raise DefinitionError(
            f"--lifespan {spec} gives a {type(found).__name__}, and not an async context manager.",
            advice="Decorate it with @contextlib.asynccontextmanager, and yield the deps.",
        )
    return found


def _import(name: str) -> ModuleType:
    sys.path.insert(0, str(Path.cwd()))
    try:
        return importlib.import_module(name)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            raise DefinitionError(
                f"There is no module {name} in {Path.cwd()} or on Python's path. Check its name,"
                " and run this from the folder that holds it."
            ) from None
        # The innermost frame at a module's top level is the statement that the user has to see.
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.name == "<module>"]
        place = f" at {frames[-1].filename}, line {frames[-1].lineno}" if frames else ""
        again = shlex.join([sys.executable, "-c", f"import {name}"])
        raise DefinitionError(
            f"Importing {name} failed{place}: {type(error).__name__}: {str(error).rstrip('.')}."
            f" For the traceback, run: {again}"
        ) from None


def _choices(module: ModuleType) -> str:
    def holds_tasks(value: object) -> bool:
        items = value if isinstance(value, list | tuple | set | frozenset) else [value]
        return any(isinstance(item, Task | Schedule) for item in items)

    if names := [name for name, value in vars(module).items() if holds_tasks(value)]:
        return f"These are tasks, or lists of them: {shorten(', '.join(sorted(names)), 500)}."
    return f"{getattr(module, '__file__', None) or module.__name__} has no tasks. Check the module."


TasksArgument = Annotated[
    str, typer.Argument(metavar="MODULE:ATTR", help="A task or a list of them, as in jobs:TASKS.")
]
LifespanOption = Annotated[
    str | None,
    typer.Option(metavar="MODULE:ATTR", help="An async context manager that yields ctx.deps."),
]
MiddlewareOption = Annotated[
    str | None, typer.Option(metavar="MODULE:ATTR", help="A middleware, or a list of them.")
]
