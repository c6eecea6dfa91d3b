import os
import shutil

import pytest

from tests.chaos.losses import is_excused
from tests.chaos.run import run_chaos


@pytest.mark.slow
@pytest.mark.timeout(420)
@pytest.mark.skipif(
    "CI" not in os.environ and (os.geteuid() != 0 or not shutil.which("patroni")),
    reason="needs root, and the packages that .ci/run installs",
)
async def test_nothing_is_lost_doubled_or_stuck_in_a_switchover_and_a_failover(tmp_path):
    report = await run_chaos(tmp_path, seed=1, seconds=0, min_failovers=2, cluster="synchronous")

    print(report)
    assert not report.problems, report.problems[0]
    assert {"switchover", "primary killed"} <= {*report.faults}


@pytest.mark.parametrize(
    ("since", "written", "excused"), [(1, 9, False), (9, 11, True), (19, 25, True), (21, 22, False)]
)
def test_a_reply_is_excused_only_if_a_lost_primary_can_have_given_it(since, written, excused):
    reply = {"type": "acknowledged", "since": since, "written": written}
    assert is_excused(reply, [(10, 20)]) == excused
