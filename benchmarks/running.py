"""Taking measurements: one server, and for each a new database and a new process."""

import json
import subprocess
import sys
from collections import defaultdict
from contextlib import ExitStack, contextmanager

import psycopg

from benchmarks import peers
from benchmarks.trial import Trial
from benchmarks.workloads import PEERS
from tests.support.postgres import ThrowawayPostgres
from tests.support.proxy import Proxy

SERVER_SETTINGS = {
    "fsync": "on",
    "synchronous_commit": "on",
    "shared_preload_libraries": "pg_stat_statements",
    "pg_stat_statements.track": "none",
}
_PATIENCE_SECONDS = 900


def start_server():
    return ThrowawayPostgres(**SERVER_SETTINGS)


@contextmanager
def new_trial(server, workload, size, profile=None):
    url = server.url.rpartition("/")[0] + "/trial"
    with psycopg.connect(server.url, autocommit=True) as admin, ExitStack() as stack:
        admin.execute("CREATE DATABASE trial")
        stack.callback(admin.execute, "DROP DATABASE trial WITH (FORCE)")
        with psycopg.connect(url) as connection:
            connection.execute("CREATE EXTENSION pg_stat_statements")
        if workload.counts_statements:
            admin.execute("ALTER DATABASE trial SET pg_stat_statements.track = 'top'")
        if workload.delay:
            proxy = stack.enter_context(Proxy(url))
            proxy.delay, url = workload.delay / 2, proxy.url
        yield Trial(url, size, workload.workers, profile)


def function_of(entrant):
    return f"benchmarks.systems.{entrant.function}"


def measure(server, workload, entrant, size):
    """The figures of one trial, or None if it failed, which it explains on standard error."""
    python = peers.PYTHON if entrant.system in PEERS else sys.executable
    with new_trial(server, workload, size) as trial:
        try:
            output = subprocess.check_output(
                [python, *trial.arguments(function_of(entrant))],
                cwd=peers.REPOSITORY,
                timeout=_PATIENCE_SECONDS,
            )
        except subprocess.SubprocessError:
            return None
    return json.loads(output.splitlines()[-1])


def measure_all(server, workload, rounds):
    """Each entrant's trials at each size. They take turns, so that drift touches all alike."""
    trials = defaultdict(list)
    turns = [(entrant, size) for entrant in workload.entrants for size in workload.sizes]
    for number in range(rounds):
        for entrant, size in reversed(turns) if number % 2 else turns:
            figures = measure(server, workload, entrant, size)
            trials[entrant, size].append(figures)
            print(progress(workload, entrant, size, figures), file=sys.stderr)
    return trials


def progress(workload, entrant, size, figures):
    said = "failed"
    if figures is not None:
        said = ", ".join(f"{figures[each.key]:,.2f} {each.unit}" for each in workload.figures)
    return f"{workload.name} {size}, {entrant.system} {entrant.style}".strip() + f": {said}"
