"""What a user's type checker makes of the API. One run of mypy checks all the programs."""

import re
import sys

import pytest

from tests.support.programs import run_program

RIGHT = """
from typing import assert_type

from attrs import frozen

from perdure import Completed
from perdure import Doc
from perdure import Harness
from perdure import Runtime
from perdure import Signal
from perdure import TaskId
from perdure import task

@frozen
class Card:
    cents: int

wallet = Doc("wallet", list[Card])
approved = Signal("approved", bool)

@task("payment")
async def payment(rt: Runtime[Card, str]) -> None:
    assert_type(rt.input, Card)
    await rt.complete("charged")

@task("checkout")
async def checkout(rt: Runtime[list[Card], int]) -> None:
    async with rt.commit() as tx:
        assert_type(await tx.doc(wallet), list[Card])
        ids = [tx.create_task(payment, card) for card in rt.input]
        tx.wait(ids, policy="fail_fast", then=decide(ids, note="first"))

@checkout.phase
async def decide(rt: Runtime[list[Card], int], ids: list[TaskId[str]], note: str) -> None:
    for outcome in await rt.outcomes(ids):
        if isinstance(outcome, Completed):
            assert_type(outcome.result, str)
    async with rt.commit() as tx:
        tx.complete(len(ids))

async def main(harness: Harness) -> None:
    order = await harness.start(checkout, [Card(5)])
    await order.signal(approved, True)
    assert_type(await order.result(), int)
    assert_type(await (await harness.root()).read(wallet), list[Card] | None)
"""

LOOK_UPS = """
from typing import Any, assert_type

from perdure import Harness
from perdure import TaskId

async def main(harness: Harness, typed_id: TaskId[int], id: str) -> None:
    assert_type(await (await harness.task(typed_id)).result(), int)
    by_id = await harness.task(id)
    by_name = await harness.start("checkout", [5])
    in_root = await (await harness.root()).start("checkout", [5])
    assert_type(await by_id.result(), Any)
    assert_type(await by_name.result(), Any)
    assert_type(await in_root.result(), Any)
"""

# Each replaces one piece of the right program.
MISTAKES = {
    "input_of_start": ("start(checkout, [Card(5)])", "start(checkout, Card(5))"),
    "input_of_a_child": ("create_task(payment, card)", "create_task(payment, card.cents)"),
    "result": ('rt.complete("charged")', "rt.complete(5)"),
    "result_in_a_commit": ("tx.complete(len(ids))", "tx.complete(ids)"),
    "use_of_a_result": ("assert_type(await order.result(), int)", "len(await order.result())"),
    "checkpoint_argument": ('note="first"', "note=1"),
    "checkpoint_without_an_argument": (', note="first"', ""),
    "phase_in_place_of_a_checkpoint": ('decide(ids, note="first")', "decide"),
    "policy": ('"fail_fast"', '"failfast"'),
    "signal_value": ("signal(approved, True)", 'signal(approved, "yes")'),
}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    (folder / "right.py").write_text(RIGHT)
    (folder / "look_ups.py").write_text(LOOK_UPS)
    for name, (right, wrong) in MISTAKES.items():
        (folder / f"wrong_{name}.py").write_text(RIGHT.replace(right, wrong))
    mypy = run_program(sys.executable, "-m", "mypy", "--strict", ".", cwd=folder, check=False)
    assert f"checked {len(MISTAKES) + 2} source files" in mypy.stdout, mypy.stdout + mypy.stderr
    return mypy.stdout


def errors_in(report, module):
    """Messages by line number."""
    found = re.findall(rf"^{module}\.py:(\d+): error: (.*)", report, re.MULTILINE)
    return {int(line): message for line, message in found}


def test_mypy_accepts_a_right_program(report):
    assert errors_in(report, "right") == {}


def test_a_handle_has_the_result_type_of_its_id_or_else_needs_no_annotation(report):
    assert errors_in(report, "look_ups") == {}


def test_mypy_rejects_each_mistake_on_its_line(report):
    lines = {name: RIGHT.split(right)[0].count("\n") + 1 for name, (right, _) in MISTAKES.items()}
    assert [name for name in lines if lines[name] not in errors_in(report, f"wrong_{name}")] == []
