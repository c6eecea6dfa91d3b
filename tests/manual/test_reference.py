"""docs/reference.md has a row for every public name, and its signatures are the real ones."""

import importlib
import inspect
import re
from pathlib import Path

import pytest

import perdure
from perdure.agent import Model

PAGE = Path(__file__).parents[2] / "docs" / "reference.md"
MODULES = [
    "perdure",
    "perdure.agent",
    "perdure.agent.pydantic_ai",
    "perdure.agent.tools",
    "perdure.migrations",
    "perdure.otel",
    "perdure.sync",
    "perdure.testing",
    "perdure.web",
    "perdure.web.chat",
]
ROW = re.compile(r"^\| `(?:await |async with |async for |with |@)?([\w.]+)(\(.*\))?` \| \S", re.M)


def rows_of(module):
    """Each name in the module's section, with its parameters as written, or an empty string."""
    section = PAGE.read_text().split(f"\n## {module}\n")[1].split("\n## ")[0]
    return dict(ROW.findall(section))


def methods_of(cls):
    public = (name for name in vars(cls) if not name.startswith("_"))
    return {name for name in public if inspect.isfunction(inspect.unwrap(getattr(cls, name)))}


def names_of(module):
    """Its exports, and their methods but for those that the page gives under another class."""
    for name in module.__all__:
        yield name
        cls = getattr(module, name)
        if inspect.isclass(cls):
            twin = getattr(perdure, name, None) if module.__name__ == "perdure.sync" else None
            others = [*cls.__bases__, twin, Model if cls is not Model else None]
            for method in methods_of(cls):
                if not any(hasattr(other, method) for other in others):
                    yield f"{name}.{method}"


def look_up(module, name):
    for part in name.split("."):
        module = getattr(module, part)
    return module


class Default:
    def __init__(self, value):
        self.value = value

    def __repr__(self):
        simple = isinstance(self.value, str | int | float | None) or self.value == ()
        return repr(self.value).replace("'", '"') if simple else "…"


def parameters_of(function):
    """As the page writes them: with no `self`, no types and only simple defaults."""
    parameters = [
        each.replace(
            annotation=each.empty,
            default=each.empty if each.default is each.empty else Default(each.default),
        )
        for each in inspect.signature(function).parameters.values()
        if each.name != "self"
    ]
    return str(inspect.Signature(parameters))


@pytest.mark.parametrize("name", MODULES)
def test_every_public_name_has_a_row(name):
    assert set(names_of(importlib.import_module(name))) - set(rows_of(name)) == set()


@pytest.mark.parametrize("name", MODULES)
def test_every_row_is_a_public_name_with_its_real_parameters(name):
    module = importlib.import_module(name)
    for row, written in rows_of(name).items():
        assert row.split(".")[0] in module.__all__
        member = look_up(module, row)
        if written or inspect.isroutine(member):
            assert row + written == row + parameters_of(member)
