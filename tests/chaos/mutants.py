"""`make mutants`: remove one safeguard at a time from a copy of the source, and see a test fail."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from xml.etree import ElementTree

from attrs import frozen

REPOSITORY = Path(__file__).parents[2]
CHAOS_TEST = "tests/chaos/test_chaos.py"


@frozen
class Patch:
    path: str
    old: str
    new: str

    def applied_to(self, source):
        if (count := source.count(self.old)) != 1:
            raise LookupError(f"{self.path} has {self.old!r} {count} times. Update the patch.")
        return source.replace(self.old, self.new)


@frozen
class Mutant:
    patches: list[Patch]
    caught_by: str


NO_EPOCH = Patch("tasks/rules/transitions.py", " and task.epoch == self.epoch", "")
NO_ROW_LOCK = Patch("storage/rows/work.py", "ORDER BY id FOR NO KEY UPDATE", "ORDER BY id")
NO_VERSION_CHECK = Patch("storage/rows/flush.py", " AND version = x.version", "")
# The flush then waits its turn, and overwrites whatever was stored meanwhile.
NO_SKIPPING = Patch("storage/rows/flush.py", "FOR NO KEY UPDATE SKIP LOCKED", "")
NO_REQUEST_LOOK_UP = Patch(
    "tasks/inbox/requests.py",
    "return None if stored is None else self.repeat_of(stored)",
    "return None",
)
NO_REQUEST_KEY = Patch(
    "migrations/versions/0001_create_tables.py",
    "fingerprint UUID NOT NULL,\n    PRIMARY KEY (id)",
    "fingerprint UUID NOT NULL",
)
NO_HANDLE = Patch("tasks/inbox/requests.py", 'hashed_id("request", request.id)', "None")
NO_SCHEDULE_LOCK = Patch("tasks/schedules/firing.py", " FOR UPDATE SKIP LOCKED", "")

# Two rules, to show that the reference model can tell.
NO_ABORT_BELOW = Patch("tasks/rules/lifecycle.py", "        mark_subtrees(work, [task])\n", "")
NEWEST_FIRST = Patch(
    "tasks/inbox/runs.py", "sorted(found, key=_ARRIVAL)", "sorted(found, key=_ARRIVAL)[::-1]"
)
NO_REPEAT_CHECK = Patch("storage/rows/work.py", "        self._presumed_new.append(id)\n", "")
NO_PLACE_AFTER_WAIT = Patch("harness/_runtime/sequencer.py", "await places.take()", "pass")

NO_ORDER = Patch(
    "harness/_runtime/sequencer.py",
    "Follower(self) if self._script.order else None",
    "None",
)

PROGRAMS = "tests/functions/test_any_program.py::test_every_rerun_decides_as_the_runs_before_it"
MODEL = "tests/model/test_model.py::test_the_system_does_what_the_model_does"
FROZEN_WORKER = (
    "tests/faults/test_leases.py"
    "::test_every_write_of_a_worker_frozen_past_its_lease_is_refused_and_it_rejoins"
)
CONCURRENT_COMMITS = (
    "tests/documents/test_drafts.py::test_concurrent_commits_lose_no_update_from_the_first_one_on"
)
CACHED_REPEAT = (
    "tests/submissions/test_request_ids.py"
    "::test_a_repeat_is_known_to_a_client_that_has_cached_all_but_the_request"
)
REPEATS = (
    "tests/submissions/test_request_ids.py"
    "::test_racing_repeats_make_one_thing_that_outlives_its_harness"
)
CONCURRENCY = (
    "tests/flow/test_limits.py::test_concurrency_holds_across_tasks_calls_steps_and_workers"
)
STALE_CACHE = (
    "tests/chaos/test_stale_cache.py"
    "::test_a_commit_decided_from_cached_rows_sees_another_processs_change"
)
FIRINGS = (
    "tests/schedules/test_firing.py::test_a_worker_passes_over_a_schedule_that_another_is_firing"
)

MUTANTS = {
    "epoch-check": Mutant([NO_EPOCH], FROZEN_WORKER),
    "family-lock": Mutant([NO_ROW_LOCK, NO_VERSION_CHECK, NO_SKIPPING], CONCURRENT_COMMITS),
    "row-lock": Mutant([NO_ROW_LOCK], CONCURRENT_COMMITS),
    "version-check": Mutant([NO_VERSION_CHECK], STALE_CACHE),
    "request-key": Mutant([NO_REQUEST_LOOK_UP, NO_REQUEST_KEY], REPEATS),
    "presumed-request": Mutant([NO_REPEAT_CHECK, NO_REQUEST_KEY], CACHED_REPEAT),
    "place-after-wait": Mutant([NO_PLACE_AFTER_WAIT], CONCURRENCY),
    "unique-handle": Mutant([NO_HANDLE], REPEATS),
    "schedule-lock": Mutant([NO_SCHEDULE_LOCK], FIRINGS),
    "recorded-order": Mutant([NO_ORDER], PROGRAMS),
    "abort-below": Mutant([NO_ABORT_BELOW], MODEL),
    "inbox-order": Mutant([NEWEST_FIRST], MODEL),
}


def build_package(folder, patches):
    """Lay a patched copy of the source out in `folder`, as it would be installed."""
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())
    copies = {}
    for package, source in project["tool"]["setuptools"]["package-dir"].items():
        copies[source] = folder.joinpath(*package.split("."))
        shutil.copytree(
            REPOSITORY / source,
            copies[source],
            ignore=shutil.ignore_patterns("__pycache__"),
            dirs_exist_ok=True,
        )
    for patch in patches:
        source, _, rest = patch.path.partition("/")
        file = copies[source] / rest
        file.write_text(patch.applied_to(file.read_text()))


def first_failure(patches, tests):
    """Run tests on a patched copy. Returns the message of the first to fail, if one does."""
    with tempfile.TemporaryDirectory(prefix="perdure-mutant-") as folder:
        build_package(Path(folder), patches)
        results = Path(folder, "results.xml")
        run = subprocess.run(
            [sys.executable, "-m", "pytest", "--exitfirst", f"--junit-xml={results}", *tests],
            cwd=REPOSITORY,
            env={**os.environ, "PYTHONPATH": folder},  # ahead of the installed package
            capture_output=True,
            text=True,
        )
        if run.returncode == 0:
            return None
        # A test that could not be collected or set up has caught nothing.
        failure = ElementTree.parse(results).find(".//failure") if results.exists() else None
        if failure is None:
            sys.exit(f"The tests did not run:\n{run.stdout}{run.stderr}")
        return " ".join(failure.get("message").split())[:200]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"by default all: {', '.join(MUTANTS)}")
    parser.add_argument("--chaos", action="store_true", help="have the chaos run catch each")
    options = parser.parse_args()
    if unknown := set(options.names) - MUTANTS.keys():
        parser.error(f"no such mutant: {', '.join(sorted(unknown))}")
    tests = {
        name: CHAOS_TEST if options.chaos else MUTANTS[name].caught_by
        for name in options.names or MUTANTS
    }

    if failure := first_failure([], sorted(set(tests.values()))):
        sys.exit(f"The tests fail with nothing removed: {failure}")
    print("The tests pass with nothing removed.", flush=True)
    survivors = []
    for name, test in tests.items():
        if failure := first_failure(MUTANTS[name].patches, [test]):
            print(f"{name}: caught by {test}\n    {failure}", flush=True)
        else:
            print(f"{name}: SURVIVED {test}", flush=True)
            survivors.append(name)
    if survivors:
        sys.exit(f"Not caught: {', '.join(survivors)}")


if __name__ == "__main__":
    main()
