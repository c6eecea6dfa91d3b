"""Comparing two runs."""

from contextlib import suppress

import pytest

from perdure import Fail, TaskError, durable
from tests.calls.helpers import ended


@durable("step")
async def step(ctx, input):
    if "fail" in input:
        raise Fail(input["fail"])
    if "raise" in input:
        raise ValueError(input["raise"])
    return input["return"]


@durable("subject")
async def subject(ctx, steps):
    for key, input in steps.items():
        with suppress(TaskError):
            await ctx.call(step, input, key=key)


@pytest.fixture
async def compare(open_worker):
    worker = await open_worker(subject, step)

    async def compare(*runs):
        a, b = [await ended(await worker.start(subject, run)) for run in runs]
        return await worker.compare(a.id, b.id)

    return compare


async def test_rows_are_aligned_by_identity_and_one_sided_ones_are_changed(compare):
    comparison = await compare(*({key: {"return": 0} for key in keys} for keys in ("abd", "acde")))
    assert [(r.identity[-1], bool(r.a), bool(r.b), r.changed) for r in comparison.calls] == [
        ("a", True, True, False),
        ("b", True, False, True),
        ("c", False, True, True),
        ("d", True, True, False),
        ("e", False, True, True),
    ]


async def test_a_row_is_changed_when_its_outcomes_differ(compare):
    pairs = {
        "one and true": ({"return": 1}, {"return": True}, True),
        "two failures": ({"fail": "x"}, {"fail": "y"}, True),
        "two errors": ({"raise": "x"}, {"raise": "y"}, True),
        "failure and error": ({"fail": "x"}, {"raise": "x"}, True),
        "failure and result": ({"fail": "x"}, {"return": "x"}, True),
        "one failure": ({"fail": "x"}, {"fail": "x"}, False),
        "one error": ({"raise": "x"}, {"raise": "x"}, False),
        "order of keys": ({"return": {"a": 1, "b": 2}}, {"return": {"b": 2, "a": 1}}, False),
        "input alone": ({"return": 1, "x": 1}, {"return": 1, "x": 2}, False),
    }
    comparison = await compare(*({key: pair[n] for key, pair in pairs.items()} for n in (0, 1)))
    assert [row.changed for row in comparison.calls] == [pair[2] for pair in pairs.values()]


async def test_differences_of_input_and_output_are_given_apart_as_json_pointers(compare):
    runs = ({"only": {"return": {"a/b~": [0, n], "same": 0}}} for n in (1, 2))
    (row,) = (await compare(*runs)).calls
    assert list(row.input_paths) == ["/return/a~1b~0/1"]
    assert list(row.output_paths) == ["/a~1b~0/1"]
