"""Input past a limit is refused before it has been parsed."""

import gc
import json
import threading
import tracemalloc
from typing import Any

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, field_validator

from perdure.storage.codec.json_text import is_too_deep
from tests.values.helpers import echo_of
from tests.web.conftest import client_of, problem_of

ENDS_DEEP = b"[" + b"[]," * 1_000_000 + b"[" * 300 + b"]" * 301


@pytest.fixture
def peak_memory():
    tracemalloc.start()
    yield lambda: tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()


async def test_a_file_without_end_is_refused(perdure):
    assert (
        "is larger than" in (await perdure("tasks", "start", "any", "--input", "/dev/zero")).error
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
async def test_a_file_that_ends_too_deep_is_refused_in_little_memory(
    perdure, tmp_path, peak_memory, encoding
):
    (file := tmp_path / "input.json").write_text(ENDS_DEEP.decode(), encoding)

    assert "nested deeper" in (await perdure("tasks", "start", "any", "--input", file)).error
    assert peak_memory() < 12 * len(ENDS_DEEP)  # its lists would take 25 times its length


async def test_a_body_that_ends_too_deep_is_refused_in_little_memory(harness, serve, peak_memory):
    async with client_of(await serve(harness)) as client:
        reply = await client.post("/api/tasks", content=b'{"name":"any","input":%b}' % ENDS_DEEP)

    assert "nested deeper" in problem_of(reply, 422)["detail"]
    assert peak_memory() < 12 * len(ENDS_DEEP)


def depth_of(value):
    parts = value.values() if isinstance(value, dict) else value
    return 1 + max(map(depth_of, parts), default=0) if isinstance(value, list | dict) else 0


TEXT = st.text('[]{}"\\a', max_size=4)


@given(st.recursive(TEXT, lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner)))
def test_depth_is_told_from_the_text_whatever_its_strings_hold(value):
    text, depth = json.dumps(value).encode(), depth_of(value)
    assert not is_too_deep(text, depth)
    assert is_too_deep(text, depth - 1)


async def test_a_large_value_comes_back_as_exactly_as_a_small_one(open_worker):
    echo = echo_of(list[Any])
    worker = await open_worker(echo)
    awkward = [10**40, 1.0, -0.0, 1e16, 1e-7, 5e-324, True, "\\u0000 \0\x7f😀é", {"b": 1, "a": 2}]
    for last in None, "\ud83d\ude00", 1 << 20_000:
        value = ["x" * 2**21, *awkward, last]
        result = await (await worker.start(echo, value)).result(30)
        assert (result, ascii(result[1:-1])) == (value, ascii(awkward))
    assert gc.isenabled()


async def test_large_json_from_outside_is_validated_once_and_off_the_event_loop(open_worker):
    threads = []

    class Upload(BaseModel):
        text: str

        @field_validator("text")
        @classmethod
        def mark(cls, text: str) -> str:
            threads.append(threading.current_thread())
            return f"{text}!"

    echo = echo_of(Upload)
    worker = await open_worker(echo)
    handle = await worker.start(echo.name, {"text": "x" * 2**21})

    assert (await handle.result(30)).text == "x" * 2**21 + "!"
    assert len(threads) == 1
    assert threads[0] is not threading.current_thread()
