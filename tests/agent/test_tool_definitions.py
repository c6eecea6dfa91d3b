import asyncio
import enum
import json
import os
import random
import subprocess
import sys
import threading
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any, Literal

import pytest
from pydantic import AfterValidator, Field, SecretStr

from perdure import DefinitionError
from perdure.agent import ToolContext, tool
from perdure.agent._capping import MAX_BYTES, CappedText, cap
from perdure.agent._tools import InvalidArguments
from tests.agent.tool_runs import output_until, run_tool, task_for


class Speed(enum.Enum):
    FAST = "fast"


@dataclass
class Address:
    city: str


@tool()
def ship(context: ToolContext, count: int, to: Address, on: date | None = None, json: Any = 0):
    """Ship an order.

    It cannot be called back.

    Args:
        count: How many boxes.

    Returns:
        What was sent.
    """
    return {"count": count, "city": to.city, "weekday": on and on.weekday()}


def test_the_model_is_offered_the_docstring_and_the_parameters_but_not_the_context():
    schema = ship.spec.parameters
    assert (ship.spec.name, ship.replay, ship.keep) == ("ship", "unsafe", "head")
    assert ship.spec.description.split("\n\n") == [
        "Ship an order.",
        "It cannot be called back.",
        "Returns: What was sent.",
    ]
    assert list(schema["properties"]) == ["count", "to", "on", "json"]
    assert schema["properties"]["count"] == {"type": "integer", "description": "How many boxes."}
    assert (schema["required"], schema["additionalProperties"]) == (["count", "to"], False)


def test_a_schema_is_the_same_bytes_in_every_process_and_the_kernel_loads_no_schema_library():
    program = """
import json, sys, perdure
assert not {"pydantic", "docstring_parser"} & set(sys.modules)
from perdure.agent import tool
def tag(tags: set[str] = set("abcdefgh")): ...
print(json.dumps(tool()(tag).spec.parameters))
"""
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", program], env={**os.environ, "PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert first == second


def test_validated_arguments_are_plain_json_of_the_declared_types():
    given = {"count": "5", "to": {"city": "Oslo"}, "on": "2030-01-01"}
    assert ship.validate(given) == {**given, "count": 5}


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"to": {"city": "Oslo"}}, "count: Field required"),
        ({"count": "many", "to": {"city": "Oslo"}}, "count: Input should be a valid integer"),
        ({"count": 1, "to": {}}, "to.city: Field required"),
        ({"count": 1, "to": {"city": "Oslo"}, "x" * 10_000: 1}, "Extra inputs"),
        ({"count": 1, "to": {"city": "Oslo"}, "json": float("nan")}, "not JSON compliant"),
        ({"count": 1, "to": {"city": "\ud800"}}, "Invalid JSON"),
        ('{"count": ' * 10_000, "must be one JSON object"),
        (None, "must be one JSON object"),
    ],
    ids=range(8),
)
def test_bad_arguments_get_a_short_message_that_says_what_is_wrong(arguments, said):
    with pytest.raises(InvalidArguments, match=said) as raised:
        ship.validate(arguments)
    assert len(str(raised.value)) < 500


async def test_a_function_gets_typed_values_that_were_converted_once(open_worker):
    @tool()
    async def typed(
        key: SecretStr,
        cents: Annotated[int, AfterValidator(lambda euros: euros * 100)],
        speed: Speed,
        mode: Literal["a", "b"] = Field("b", description="Which."),
    ):
        return [key.get_secret_value(), cents, speed is Speed.FAST, mode]

    _, result = await run_tool(open_worker, typed, key="k", cents=2, speed="fast")
    assert json.loads(result) == ["k", 200, True, "b"]


def unannotated(x): ...
def variadic(*names: str): ...
def context_last(x: int, context: ToolContext): ...
def unknown_type(x: "Missing"): ...  # noqa: F821
def opaque(x: threading.Thread): ...
def fine(): ...
def generator():
    yield


@pytest.mark.parametrize(
    ("function", "options", "said"),
    [
        (unannotated, {}, "no annotation"),
        (variadic, {}, "variadic"),
        (context_last, {}, "Put it first"),
        (unknown_type, {}, "Missing"),
        (opaque, {}, "no JSON Schema"),
        (generator, {}, "generator"),
        (lambda: 0, {}, "name="),
        (ship, {}, "decorates a function"),
        (fine, {"name": "a.b"}, "cannot be named"),
        (fine, {"replay": "never"}, "replay="),
        (fine, {"keep": "both"}, "keep="),
    ],
)
def test_a_bad_definition_is_refused(function, options, said):
    with pytest.raises(DefinitionError, match=said):
        tool(**options)(function)


async def test_plain_functions_run_in_as_many_threads_as_there_are_calls(open_worker):
    everyone = threading.Barrier(45)

    @tool()
    def meet(context: ToolContext):
        everyone.wait(60)
        context.output("met")

    call = task_for(meet)
    harness = await open_worker(call, concurrency=45)
    handles = await asyncio.gather(*(harness.start(call, {}) for _ in range(45)))
    assert [await handle.result() for handle in handles] == [["met", ""]] * 45


async def test_a_tools_commit_can_write_but_cannot_move_its_task(open_worker):
    @tool()
    async def note(context: ToolContext):
        async with context.commit() as tx:
            tx.append("noted", 1)
            moves = ["checkpoint", "wait", "sleep", "complete", "fail", "boundary", "answer"]
            offered = [name for name in moves if hasattr(tx, name)]
        return offered, [entry.kind async for entry in context.entries()]

    assert await run_tool(open_worker, note) == ["", '[[],["noted"]]']


async def test_a_flood_stores_little_and_its_newest_part_while_the_tool_still_runs(open_worker):
    seen = asyncio.Event()

    @tool(keep="tail")
    async def flood(context: ToolContext):
        for _ in range(100):
            context.output("0123456789" * 9_999 + "012345678\n")
        context.output("the end")
        await seen.wait()

    call = task_for(flood)
    harness = await open_worker(call)
    handle = await harness.start(call, {})
    stored = await output_until(harness, handle, "the end")
    seen.set()

    assert len(stored) < 140_000
    assert "[9,864,839 characters of output were not stored.]" in stored
    captured, _ = await handle.result()
    assert captured.endswith("8\nthe end")
    assert "of 10,000,007 bytes in 101 lines" in captured


@pytest.mark.parametrize("keep", ["head", "tail"])
@pytest.mark.parametrize("text", ["", "x\n" * 2000, "é" * (MAX_BYTES // 2)], ids=range(3))
def test_text_at_the_limits_is_whole(text, keep):
    assert cap(text, keep) == text


def test_too_many_lines_are_cut_at_the_chosen_end():
    lines = [f"{number:04}\n" for number in range(2001)]
    dropped = "5 bytes were dropped, of 10,005 bytes in 2,001 lines"
    head, tail = "".join(lines[:2000]), "".join(lines[1:])
    assert cap("".join(lines), "head") == f"{head}[Output truncated: the last {dropped}.]"
    assert cap("".join(lines), "tail") == f"[Output truncated: the first {dropped}.]\n{tail}"


@pytest.mark.parametrize("keep", ["head", "tail"])
def test_too_many_bytes_are_cut_between_characters_however_the_text_comes(keep):
    text, rng = "€" * 40_000, random.Random(1)
    capped, cuts = CappedText(keep), sorted(rng.sample(range(len(text)), 50))
    for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True):
        capped.write(text[start:end])

    assert capped.text() == cap(text, keep)
    assert capped.text().count("€") == MAX_BYTES // 3
    assert "68,802 bytes were dropped" in capped.text()
