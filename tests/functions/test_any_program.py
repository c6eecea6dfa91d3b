"""Generated programs, under real kills, deploys, parking and aborts."""

import asyncio
import json
import multiprocessing
import os
import signal
import tempfile
from collections import defaultdict
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from perdure import Harness, Settings
from tests.functions import disturbed, programs
from tests.tasks.helpers import status

pytestmark = pytest.mark.slow

EXAMPLES = int(os.environ.get("PERDURE_EXAMPLES", 20))
seconds = st.sampled_from([0, 0.005, 0.02, 0.06])
limits = st.sampled_from([0.02, 0.05, 0.15, 600])
leaves = st.one_of(
    st.tuples(
        st.sampled_from(["call", "call", "step", "map"]),
        seconds,
        st.integers(0, 7).map(lambda n: n == 7),
    ),
    st.tuples(st.just("delay"), seconds),
    st.tuples(st.just("signal"), st.sampled_from([0.05, 0.3])),
    st.tuples(st.just("read")),
)


def nested(inner):
    several = st.lists(inner, min_size=2, max_size=3)
    return st.one_of(
        st.tuples(st.just("group"), st.sampled_from(programs.GROUPS), several),
        st.tuples(st.just("within"), st.sampled_from(programs.TIMEOUTS), limits, inner),
        st.tuples(st.sampled_from(["finally_", "caught"]), inner),
        st.tuples(st.just("sequence"), several),
    )


parts = nested(leaves | nested(leaves | nested(leaves)))
runs = st.tuples(
    st.tuples(st.just("sequence"), st.lists(parts, min_size=2, max_size=3)),
    st.sampled_from([None, None, None, 1, 3, 6]),  # after how many effects it is aborted
)
lives = st.tuples(
    st.sampled_from([signal.SIGKILL, signal.SIGTERM]), st.integers(3, 30), st.sampled_from([0, 5])
)

processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload([disturbed.__name__])


def read(journal):
    told = defaultdict(list)
    for line in journal.read_text().split("\n")[:-1]:
        run, *rest = json.loads(line)
        told[run].append(rest)
    return told


async def keep_a_worker(url, schema, journal, lives):
    for stop_with, after, park_after in [*lives, (0, 0, lives[-1][2])]:
        options = {"schema": schema, "park_after": park_after, "drain": 0, "restart_limit": 99}
        arguments = url, options | {"lease": 1.5, "poll": 0.1}, journal, stop_with, after
        worker = processes.Process(target=disturbed.work, args=arguments)
        worker.start()
        try:
            while worker.is_alive():
                await asyncio.sleep(0.01)
        finally:
            worker.kill()
            worker.join()
        assert worker.exitcode in (0, -signal.SIGKILL)


async def see_to_its_end(harness, journal, id, program, abort_after):
    task = programs.program if abort_after is None else programs.abortable
    handle = await harness.start(task, {"id": id, "program": json.loads(json.dumps(program))})
    try:
        await check(handle, journal, id, program, abort_after)
    except (AssertionError, asyncio.CancelledError):
        print("Run", handle.id, await status(handle), "of", json.dumps(program))
        raise


async def check(handle, journal, id, program, abort_after):
    keys = programs.signal_keys(program)
    while (info := await handle.info()).status != "terminal":
        assert info.blocked != "diverged", info.blocked_detail
        if keys:
            await handle.signal(programs.poke, len(keys), key=keys.pop())
        if abort_after is not None and len(read(journal)[id]) >= abort_after:
            await handle.abort()
            abort_after = None
        await asyncio.sleep(0.05)
    told = read(journal)[id]
    if info.outcome.status == "completed":
        made = info.outcome.result
    else:
        assert (info.outcome.status, info.abort_requested) == ("aborted", True), info.outcome
        assert told[-1][0] == "handler"
        made = [seen for what, _, seen in told if what == "made"][-1]
    assert programs.stray_effects(told, made) == [], (program, made)


@settings(
    max_examples=EXAMPLES,
    phases=[Phase.generate],  # timing decides the races, so a failure need not come again
    suppress_health_check=list(HealthCheck),
)
@given(st.lists(runs, min_size=6, max_size=6), st.lists(lives, min_size=2, max_size=4))
def test_every_rerun_decides_as_the_runs_before_it(database_url, schema, runs, lives):
    async def main(journal):
        async with (
            Harness.open(database_url, settings=Settings(schema=schema)) as harness,
            asyncio.timeout(60),
            asyncio.TaskGroup() as group,
        ):
            workers = group.create_task(keep_a_worker(database_url, schema, journal, lives))
            await asyncio.gather(
                *(see_to_its_end(harness, journal, id, *run) for id, run in enumerate(runs))
            )
            workers.cancel()

    with tempfile.NamedTemporaryFile() as journal:
        asyncio.run(main(Path(journal.name)))
