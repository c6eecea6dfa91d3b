"""One measurement, and what every system's workloads share. The peers' environment runs it too.

As a program: `python -m benchmarks.trial FUNCTION TRIAL_AS_JSON`, which prints the figures.
"""

import asyncio
import cProfile
import itertools
import json
import pkgutil
import random
import resource
import statistics
import sys
import time
from contextlib import asynccontextmanager, contextmanager
from dataclasses import asdict, dataclass

import psycopg

CALLS_PER_RUN = 5
IN_FLIGHT = 100
POLL_SECONDS = 0.01  # for the peers; perdure keeps its defaults
CONNECTIONS = 16  # as many as perdure has by default
READS = 50

_WARM_UP_SIZE = 100
_WARM_UP_TIMES = 10
_READY = "ready"
_STATEMENTS = """
SELECT coalesce(sum(calls), 0)::bigint FROM pg_stat_statements
WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
"""
_WAL_POSITION = "SELECT (pg_current_wal_insert_lsn() - '0/0')::bigint"
_STORED_BYTES = "SELECT sum(pg_total_relation_size(relid))::bigint FROM pg_stat_user_tables"


def text(length, seed=0):
    """Text that Postgres cannot compress away."""
    return random.Random(seed).randbytes(length // 2).hex()


PAYLOAD = text(100)


def history_items(count):
    return [text(200, seed) for seed in range(count)]


def check(found, expected):
    if found != expected:
        raise AssertionError(f"Expected {expected!r:.200}, and found {found!r:.200}.")


async def in_flight(count, run_one, at_once=IN_FLIGHT):
    """Await `run_one(n)` for each n below `count`."""
    numbers = iter(range(count))

    async def lane():
        for number in numbers:
            await run_one(number)

    await asyncio.gather(*(lane() for _ in range(at_once)))


async def median_ms(action, times, pause=lambda: 0):
    """The median time of an action, after a warm-up."""
    durations = []
    for _ in range(_WARM_UP_TIMES + times):
        await asyncio.sleep(pause())
        began = time.perf_counter()
        await action()
        durations.append(time.perf_counter() - began)
    return statistics.median(durations[-times:]) * 1000


def peak_megabytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


async def stay_until_dismissed():
    """For a function that `Trial.processes` runs: say that it is ready, and wait."""
    print(_READY, flush=True)
    await asyncio.to_thread(sys.stdin.read)


@dataclass(frozen=True)
class Trial:
    url: str  # of a database that is this trial's alone
    size: int
    workers: int = 0  # worker processes; with none, the measuring process is the worker
    profile: str | None = None  # where cProfile writes what it saw of the timed part

    @property
    def warm_up_size(self):
        return min(self.size, _WARM_UP_SIZE)

    def ask(self, query):
        with psycopg.connect(self.url, options="-c pg_stat_statements.track=none") as connection:
            return connection.execute(query).fetchone()[0]

    def statements(self):
        """How many have been run, BEGIN and COMMIT included. 0 unless the workload counts them."""
        return self.ask(_STATEMENTS)

    def wal_position(self):
        return self.ask(_WAL_POSITION)

    async def rate(self, run, steps_each=1):
        """Warm up, then time `run(size)`."""
        await run(self.warm_up_size)
        statements, wal = self.statements(), self.wal_position()
        with self.profiled():
            began = time.perf_counter()
            await run(self.size)
            seconds = time.perf_counter() - began
        steps = self.size * steps_each
        return {
            "rate": steps / seconds,
            "statements": (self.statements() - statements) / steps,
            "wal": (self.wal_position() - wal) / steps,
            "memory": peak_megabytes(),
        }

    async def many(self, run_one, at_once=IN_FLIGHT):
        return await self.rate(lambda runs: in_flight(runs, run_one, at_once), CALLS_PER_RUN)

    async def keyed(self, submit, at_once=IN_FLIGHT):
        """`submit(lane, request_id)` returns its answer. Each lane submits one at a time."""
        serial = itertools.count()

        async def run(count):
            async def lane(number):
                for _ in range(number, count, at_once):
                    check(await submit(number, f"request-{next(serial)}"), PAYLOAD)

            await asyncio.gather(*map(lane, range(at_once)))

        return await self.rate(run)

    async def wake(self, run_one):
        # Uneven pauses let the worker go idle, and keep the starts out of step with any polling.
        pauses = random.Random(0)
        with self.profiled():
            return {"ms": await median_ms(run_one, self.size, lambda: pauses.uniform(0.02, 0.04))}

    async def history(self, write):
        """`write(items)` stores a version for each item, and returns a reader of the middle one."""
        await write(history_items(self.warm_up_size))
        items = history_items(self.size)
        before = self.ask(_STORED_BYTES)
        with self.profiled():
            began = time.perf_counter()
            read_middle = await write(items)
            rate = self.size / (time.perf_counter() - began)
        stored = self.ask(_STORED_BYTES) - before

        async def read():
            check(await read_middle(), items[: self.size // 2])

        return {"rate": rate, "stored": stored / 1e6, "ms": await median_ms(read, READS)}

    @contextmanager
    def profiled(self):
        if self.profile is None:
            yield
            return
        with cProfile.Profile() as profiler:
            yield
        profiler.dump_stats(self.profile)

    def arguments(self, function):
        """What to give Python to run a function, named as `module:name`, on this trial."""
        return ["-m", "benchmarks.trial", function, json.dumps(asdict(self))]

    @asynccontextmanager
    async def processes(self, serve):
        """Run `serve(trial)` in each of the trial's worker processes."""
        arguments = self.arguments(f"{serve.__module__}:{serve.__name__}")
        pipe, started = asyncio.subprocess.PIPE, []
        try:
            for _ in range(self.workers):
                process = await asyncio.create_subprocess_exec(
                    sys.executable, *arguments, stdin=pipe, stdout=pipe
                )
                started.append(process)
                async for line in process.stdout:
                    if line.decode().strip() == _READY:
                        break
                else:
                    raise RuntimeError("A worker process ended before it was ready.")
            yield started
        finally:
            await asyncio.gather(*(process.communicate(b"\n") for process in started))

    def run(self, function):
        return asyncio.run(pkgutil.resolve_name(function)(self))


if __name__ == "__main__":
    print(json.dumps(Trial(**json.loads(sys.argv[2])).run(sys.argv[1])))
