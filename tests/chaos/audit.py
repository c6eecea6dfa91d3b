"""After the run: what the processes wrote down, against what the database holds."""

import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from perdure import Harness, NotFound
from tests.chaos.jobs import JOBS, TASKS
from tests.chaos.ledger import read_ledger


class Evidence:
    def __init__(self, harness, tasks, ledger, records):
        self.harness = harness
        self.tasks = {info.id: info for info in tasks}
        self.ledger = ledger
        self.records = defaultdict(list)  # of all journals, by type
        for record in records:
            self.records[record["type"]].append(record)
        self.orders = [record["order"] for record in self.records["order"]]

        self._replies = defaultdict(set)
        for record in self.records["acknowledged"] + self.records["reply"]:
            value = record["value"]
            value = tuple(value) if isinstance(value, list) else value
            self._replies[record["order"], record["what"]].add(value)
        self._started = defaultdict(list)
        for info in tasks:
            if isinstance(info.input, dict):
                self._started[info.input.get("id"), info.name].append(info)

    def replies(self, order, what):
        """The different replies that clients had to one request of an order."""
        return self._replies[order["id"], what]

    def started(self, order, task):
        """The stored tasks of one name whose input has this order's id."""
        return self._started[order["id"], task.name]

    def check_started_once(self, order, task, ending):
        stored = self.started(order, task)
        acknowledged = self.replies(order, "start")
        if len(stored) != 1 or acknowledged != {stored[0].id}:
            ids = [info.id for info in stored]
            yield f"{order['id']}: acknowledged as {acknowledged}, and stored as {ids}"
            return
        status, seen = stored[0].outcome and stored[0].outcome.status, self.replies(order, "ending")
        if {status} != {ending} or seen != {ending}:
            yield f"{order['id']}: it should end {ending}; it is {status}, and clients saw {seen}"


async def audit(url, records):
    """Returns the evidence, and a sentence for each thing that is wrong."""
    problems = _run_perdure_check(url)
    async with Harness.open(url, tasks=TASKS) as harness:
        tasks = [info async for info in harness.tasks()]
        evidence = Evidence(harness, tasks, read_ledger(url), records)
        for info in tasks:
            if info.status != "terminal":
                problems.append(f"{info.name} {info.id} is still {info.status}")
            elif info.outcome.status in ("faulted", "orphaned"):
                problems.append(f"{info.name} {info.id} ended as {info.outcome}")
        for name, job in JOBS.items():
            orders = [order for order in evidence.orders if order["job"] == name]
            if not orders:
                problems.append(f"no {name} were sent")
            try:
                async for problem in job.audit(evidence, orders):
                    problems.append(problem)
            except NotFound as error:
                problems.append(f"one of the acknowledged {name} is lost: {error}")
    return evidence, problems


def _run_perdure_check(url):
    command = [Path(sys.executable).with_name("perdure"), "check", "--database", url]
    check = subprocess.run(command, capture_output=True, text=True)
    if check.returncode == 0:
        return []
    lines = (check.stdout + check.stderr).splitlines() or [f"exited with {check.returncode}"]
    return [f"perdure check: {line}" for line in lines]
