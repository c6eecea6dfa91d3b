"""`make chaos`."""

import argparse
import asyncio
import shutil
import sys
import tempfile
from pathlib import Path

from tests.chaos.run import run_chaos
from tests.chaos.sites import REPLICATIONS

parser = argparse.ArgumentParser(description="Run until all the minimums are met, then audit.")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--seconds", type=float, default=60)
parser.add_argument("--min-faults", type=int, default=0)
parser.add_argument("--min-tasks", type=int, default=0)
parser.add_argument("--cluster", choices=REPLICATIONS, help="three nodes under Patroni; needs root")
parser.add_argument("--min-failovers", type=int, default=0, help="switchovers count too")
options = parser.parse_args()
if options.min_failovers and not options.cluster:
    parser.error("only a cluster fails over")

folder = Path(tempfile.mkdtemp(prefix="perdure-chaos-"))
print(f"Journals and logs are in {folder}, and stay there if the run fails.", flush=True)
report = asyncio.run(run_chaos(folder, **vars(options)))
print(report)
if report.problems:
    sys.exit(1)
shutil.rmtree(folder)
