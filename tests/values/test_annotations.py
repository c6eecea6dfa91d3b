"""Annotations may name what exists only for type checkers, or only further down."""

import sys
import types

import pytest

from perdure import DefinitionError

PROGRAM = """
import dataclasses
from typing import TYPE_CHECKING, ClassVar, NamedTuple
from typing_extensions import TypedDict
import attrs, pydantic
from perdure import durable, task

if TYPE_CHECKING:
    from logging import Logger
    from perdure import Context, Runtime

def double(number: int, log: Logger | None = None) -> Leaf:
    return Leaf(2 * number)

@durable("annotations.function")
async def function(ctx: Context, tree: Tree) -> Leaf:
    return await ctx.step(double, tree.branch.model.pair.options["leaf"].number)

@task("annotations.phases")
async def phases(rt: Runtime[int, Leaf]):
    await rt.checkpoint(last(Leaf(rt.input)))

@phases.phase
async def last(rt: Runtime[int, Leaf], leaf: Leaf):
    await rt.complete(leaf)

@durable("annotations.unreadable")
async def unreadable(ctx: Context, log: Logger) -> None: ...

@dataclasses.dataclass
class Tree:
    log: ClassVar[Logger]
    branch: Branch
    next: Tree | None = None

@attrs.define
class Branch:
    model: Model

@dataclasses.dataclass
class Leaf:
    number: int

class Options(TypedDict):
    leaf: Leaf

class Pair(NamedTuple):
    options: Options

class Model(pydantic.BaseModel):
    pair: Pair

TREE = Tree(Branch(Model.model_construct(pair=Pair({"leaf": Leaf(2)}))))
"""
DEFERRED = pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are not deferred")


@pytest.fixture(params=["from __future__ import annotations", pytest.param("", marks=DEFERRED)])
def app(request, monkeypatch):
    monkeypatch.setitem(sys.modules, "annotated_app", app := types.ModuleType("annotated_app"))
    exec(request.param + PROGRAM, vars(app))
    return app


async def test_only_the_annotations_of_stored_values_must_resolve(open_worker, app):
    worker = await open_worker(app.function, app.phases)

    assert await (await worker.start(app.function, app.TREE)).result(30) == app.Leaf(4)
    assert await (await worker.start(app.phases, 3)).result(30) == app.Leaf(3)
    with pytest.raises(DefinitionError, match=r"'Logger'.*outside `if TYPE_CHECKING`"):
        await open_worker(app.unreadable)
