"""A client: it makes up orders, and writes down each before it is sent and each reply after."""

import asyncio
import itertools
import random
import time
from contextvars import ContextVar

from perdure import CommitConflict, CommitUnknown, NotFound, Unavailable
from tests.chaos import journal
from tests.chaos.jobs import JOBS

_REPEATED_SHARE = 0.1
# When this sending made its latest request. What it is told was true at some time since.
_asked_at = ContextVar("asked_at")


def failover_notice(folder):
    """A file that is there if the database may lose commits, and grows each time that it has."""
    return folder / "failovers"


async def persist(call):
    """Repeat a call until the database answers it."""
    while True:
        try:
            return await call()
        except (Unavailable, CommitConflict, CommitUnknown):
            await asyncio.sleep(0.1)


class Client:
    def __init__(self, harness, name, folder, seed):
        self.harness = harness
        self._name, self._folder, self._seed = name, folder, seed
        self._conversations = {}
        self._notice = failover_notice(folder)

    # ---- For jobs ----

    def saw(self, order, what, value):
        self._write("reply", order, what, value)

    def _write(self, type, order, what, value, **more):
        journal.own.write(
            type, order=order["id"], what=what, value=value, since=_asked_at.get(), **more
        )

    async def request(self, order, what, call):
        """Make a request until it is acknowledged. A handle is written down as its id."""
        _asked_at.set(time.time())
        reply = await persist(call)
        value = getattr(reply, "id", reply)
        duplicate = getattr(reply, "duplicate", False)
        self._write("acknowledged", order, what, value, duplicate=duplicate)
        return reply

    async def start(self, task, order):
        return await self.request(
            order, "start", lambda: self.harness.start(task, order, request_id=order["id"])
        )

    async def await_outcome(self, order, handle):
        self.saw(order, "ending", (await handle.wait()).status)

    async def conversation(self, name, **options):
        if name not in self._conversations:
            found = await persist(lambda: self.harness.conversation(name, **options))
            self._conversations[name] = found
        return self._conversations[name]

    # ---- Sending ----

    async def run(self, stop):
        """Send orders until `stop` is set, and see them all to their end."""
        records = list(journal.read_journal(self._folder / f"{self._name}.journal"))
        orders = [record["order"] for record in records if record["type"] == "order"]
        finished = {record["order"] for record in records if record["type"] == "finished"}
        numbers = itertools.count(len(orders))
        # What a killed predecessor left unfinished takes up lanes, so that kills add no load.
        unfinished = [order for order in orders if order["id"] not in finished]
        async with asyncio.TaskGroup() as group:
            for name, job in JOBS.items():
                backlog = [order for order in unfinished if order["job"] == name]
                for _ in range(job.LANES):
                    group.create_task(self._run_lane(name, backlog, numbers, stop))

    async def _run_lane(self, job, backlog, numbers, stop):
        while backlog:
            await self._send(backlog.pop())
        while not stop.is_set():
            id = f"{self._name}/{next(numbers)}"
            chance = random.Random(f"{self._seed}/{id}")
            order = {"id": id, "job": job, **JOBS[job].plan(chance)}
            journal.own.write("order", order=order)
            async with asyncio.TaskGroup() as group:
                group.create_task(self._send(order))
                if chance.random() < _REPEATED_SHARE:
                    for repeat in self._newest_orders():
                        group.create_task(self.carry_out(repeat))

    async def _send(self, order):
        await self.carry_out(order)
        journal.own.write("finished", order=order["id"])

    async def carry_out(self, order):
        if not self._notice.exists():
            await JOBS[order["job"]].send(self, order)
            return
        # Its task may be waiting for a signal that was lost, so each failover adds a sending. The
        # earlier ones are not cancelled: a wait that never ends must show.
        async with asyncio.TaskGroup() as group:
            sendings, seen = set(), None
            while seen is None or sendings:
                if seen != (seen := self._notice.stat().st_size):
                    sendings.add(group.create_task(self._send_until_it_stays(order)))
                _, sendings = await asyncio.wait(sendings, timeout=1)

    async def _send_until_it_stays(self, order):
        while True:
            try:
                return await JOBS[order["job"]].send(self, order)
            except NotFound:
                self._conversations.clear()

    def _newest_orders(self):
        """One of each client. Its first sending is likely still under way, so the two race."""
        for path in self._folder.glob("client-*.journal"):
            records = journal.read_journal(path, tail_only=True)
            yield from [record["order"] for record in records if record["type"] == "order"][-1:]
