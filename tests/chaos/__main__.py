"""`make chaos`."""

import argparse
import asyncio
import shutil
import sys
import tempfile
from pathlib import Path

from tests.chaos.run import run_chaos

parser = argparse.ArgumentParser(description="Run until all three minimums are met, then audit.")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--seconds", type=float, default=60)
parser.add_argument("--min-faults", type=int, default=0)
parser.add_argument("--min-tasks", type=int, default=0)
options = parser.parse_args()

folder = Path(tempfile.mkdtemp(prefix="perdure-chaos-"))
print(f"Journals and logs are in {folder}, and stay there if the run fails.", flush=True)
report = asyncio.run(run_chaos(folder, **vars(options)))
print(report)
if report.problems:
    sys.exit(1)
shutil.rmtree(folder)
