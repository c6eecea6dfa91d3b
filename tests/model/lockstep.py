"""Gives each order to the model and to the real system, and holds them to the same result."""

import asyncio
import time
import uuid

import psycopg
from psycopg import sql

from perdure import Settings
from tests.model.model import Model
from tests.model.system import PATIENCE, System
from tests.support.invariants import violations

MOVING = ("task", "code", "entrances")


class Lockstep:
    def __init__(self, url, **modes):
        self.url, self.schema = url, f"model_{uuid.uuid4().hex[:16]}"
        settings = Settings(
            schema=self.schema, lease=5, poll=0.05, drain=0, restart_limit=1000, **modes
        )
        self.model, self.system = Model(**modes), System(url, settings)
        self.trail = [f"with {modes}"]
        self.runner = asyncio.Runner()
        self.inbox = asyncio.Queue()
        self.driver = self.runner.get_loop().create_task(self.drive())

    async def drive(self):
        # A harness must be closed by the task that opened it, so one task makes all the calls.
        while True:
            call, done = await self.inbox.get()
            try:
                done.set_result(await call)
            except asyncio.CancelledError:
                raise
            except BaseException as error:  # Ctrl-C and timeouts too, or closing would hang
                done.set_exception(error)

    def run(self, call):
        async def through_driver():
            done = asyncio.Future()
            self.inbox.put_nowait((call, done))
            return await done

        return self.runner.run(through_driver())

    @property
    def world(self):
        return self.model.world

    def begin(self):
        self.do("reopen_client")
        self.do("create_conversation", "c0")
        self.do("open_worker")

    def do(self, *order):
        expected = self.model.obey(*order)
        self.trail.append(f"do{order!r}  # {expected!r}")
        actual = self.run(self.system.obey(*order))
        # A block that breaks a rule and then raises stores nothing, and may report either.
        either = (expected, actual) == ("Refused", "RollBack") and ("roll_back",) in order[-1]
        if actual != expected and not either:
            self.fail({"result": (expected, actual)})
        if lasting := self.run(self.lasting_differences()):
            self.fail(lasting)
        return actual

    async def lasting_differences(self):
        """The model has come to rest, and the real system is given time to get there too."""
        expected = self.model.view()
        moving = {key: expected[key] for key in expected if key[0] in MOVING}
        deadline = time.monotonic() + PATIENCE
        while True:
            # Tasks are quick to read and the last to move, so the rest waits for them.
            actual = await self.system.view([])
            late = time.monotonic() > deadline
            if actual == moving or late:
                actual = await self.system.view(expected)
                if actual == expected or late:
                    return differences(expected, actual)
            await asyncio.sleep(0.01)

    def fail(self, differences):
        lines = [
            f"{subject}\n    model: {expected!r}\n    real:  {actual!r}"
            for subject, (expected, actual) in differences.items()
        ]
        raise AssertionError("\n".join(["The model and the system differ.", *self.trail, *lines]))

    def close(self):
        with self.runner:
            self.run(self.system.close())
        broken = violations(self.url, self.schema)
        with psycopg.connect(self.url, autocommit=True) as connection:
            drop = sql.SQL("DROP SCHEMA IF EXISTS {} CASCADE")
            connection.execute(drop.format(sql.Identifier(self.schema)))
        assert broken == []


def differences(expected, actual):
    pairs = {key: (expected.get(key), actual.get(key)) for key in expected | actual}
    return {key: pair for key, pair in pairs.items() if pair[0] != pair[1]}
