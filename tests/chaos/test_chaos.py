import pytest

from tests.chaos.run import run_chaos

pytestmark = pytest.mark.slow


@pytest.mark.timeout(300)
async def test_nothing_is_lost_doubled_or_stuck_under_constant_faults(tmp_path):
    report = await run_chaos(tmp_path, seed=1, seconds=30, min_faults=40)

    print(report)
    assert not report.problems, report.problems[0]
    assert {"worker killed", "worker frozen past its lease", "Postgres crashed"} <= {*report.faults}
    assert {"completed", "failed", "aborted"} == {*report.endings}
    assert report.repeats > 0
