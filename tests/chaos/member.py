"""A worker or client as the run sees it: a process, its successors, and their seat."""

import asyncio
import os
import subprocess
from contextlib import AsyncExitStack, suppress

from tests.support.processes import python_process, read_until


class Member:
    def __init__(self, name, seat, folder, seed):
        self.name, self.seat = name, seat
        self.available = False  # it is at work, and not frozen, partitioned or being replaced
        self._arguments = ["-m", "tests.chaos.process", name, seat.url, folder, str(seed)]
        self._log = folder / f"{name}.log"
        self._life = AsyncExitStack()

    async def __aenter__(self):
        return self

    async def __aexit__(self, *exc_info):
        await self._life.aclose()

    async def start(self):
        """Start the process, after killing the one before it."""
        self.available = False
        await self._life.aclose()
        # Without cached bytecode, restarts would take most of the processor.
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
        with self._log.open("ab") as log:
            self.process = await self._life.enter_async_context(
                python_process(
                    *self._arguments, launcher=self.seat.launcher, stderr=log, env=environment
                )
            )
        with suppress(AssertionError):  # `died` reports it
            await read_until(self.process, "ready")
        self.available = True

    @property
    def died(self):
        return self.available and self.process.returncode is not None

    async def stop(self, patience):
        """Let it finish what it has begun. Returns what went wrong, if anything did."""
        self.process.stdin.close()
        try:
            code = await asyncio.wait_for(self.process.wait(), patience)
        except TimeoutError:
            return f"{self.name} is stuck: it had not finished {patience} s after the last fault"
        if code:
            last_words = "\n".join(self._log.read_text().splitlines()[-12:])
            return f"{self.name} exited with {code}:\n{last_words}"
        return None

    def resident_megabytes(self):
        command = ["ps", "-o", "rss=", "-p", str(self.process.pid)]
        return int(subprocess.run(command, capture_output=True).stdout or 0) / 1024
