"""A type checker follows a call from its input to its result."""

import re
import sys

import pytest

from tests.support.programs import run_program

pytestmark = pytest.mark.slow

PROGRAM = """
from typing import assert_type

from perdure import Context
from perdure import Harness
from perdure import Runtime
from perdure import Signal
from perdure import Tx
from perdure import durable
from perdure import task
from perdure import transaction

approved = Signal("approved", bool)

@durable("measure")
async def measure(ctx: Context, text: str) -> int:
    return len(text)

@transaction("save")
async def save(tx: Tx, size: int) -> str:
    return size  # wrong

@task("review")
async def review(rt: Runtime[str, bool]) -> None:
    assert_type(await rt.call(measure, rt.input), int)
    assert_type(await rt.receive(approved), bool)

@durable("main")
async def main(ctx: Context, texts: list[str]) -> list[int]:
    assert_type(await ctx.call(save, 1), str)
    assert_type(await ctx.call(review, ""), bool)
    await ctx.call(measure, 1)  # wrong
    await ctx.call(save, "")  # wrong
    await ctx.map(measure, [1])  # wrong
    await ctx.map(measure, texts, key=lambda text: text.missing)  # wrong
    await ctx.delay("1")  # wrong
    ctx.commit()  # wrong
    return await ctx.map(measure, texts, key=lambda text: text.lower())

async def host(harness: Harness) -> None:
    await harness.start(main, [1])  # wrong
    run = await harness.start(main, [""])
    assert_type(await (await run.fork(before="save")).result(), list[int])
"""


def test_mypy_rejects_exactly_the_wrong_lines(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    mypy = run_program(sys.executable, "-m", "mypy", "--strict", ".", cwd=tmp_path, check=False)
    rejected = {int(line) for line in re.findall(r"program\.py:(\d+): error", mypy.stdout)}
    lines = enumerate(PROGRAM.splitlines(), start=1)
    assert rejected == {number for number, line in lines if "# wrong" in line}, mypy.stdout
