"""The pytest fixtures. They are synchronous, so that they suit any plugin for async tests.

pytest loads this module in every run, so only a fixture's body may use a name of `testing`.
"""

from __future__ import annotations

import os
import tempfile
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager
from functools import partial
from pathlib import Path

import pytest

from perdure import testing


@pytest.fixture(scope="session")
def perdure_database() -> Iterator[str]:
    """The URL in $PERDURE_TEST_URL, or else that of a local server that lasts for this run."""
    if url := os.environ.get("PERDURE_TEST_URL", "").strip():
        yield url
        return
    from perdure._local.server import LocalServer  # it needs a Unix system

    with tempfile.TemporaryDirectory(prefix="perdure-tests-") as directory:
        server = LocalServer(Path(directory))
        try:
            yield server.acquire()
        finally:
            server.release()


@pytest.fixture
def perdure_harness(
    perdure_database: str,
) -> Callable[..., AbstractAsyncContextManager[testing.TestHarness]]:
    """`async with perdure_harness(tasks=[…]) as harness`: a worker on a fresh schema."""
    return partial(testing.fresh_harness, perdure_database)


@pytest.fixture
def perdure_crashes(perdure_database: str) -> Callable[..., Awaitable[list[testing.CrashPoint]]]:
    """`await perdure_crashes(scenario, tasks=[…])`: a run for a crash at each commit."""
    return partial(testing.crash_at_every_commit, perdure_database)
