"""How a test and a task's code, in whichever process, see each other without the database."""

import asyncio
import os
import time
from pathlib import Path

from attrs import frozen

LEASE = 1.5
PATIENCE = 45


@frozen
class Stage:
    """A task's input. Each event is a file that lists the processes in which it happened."""

    directory: str
    schema: str
    name: str = "main"

    def part(self, name):
        return Stage(self.directory, self.schema, str(name))

    def note(self, event):
        with self._file(event).open("a") as file:
            file.write(f"{os.getpid()}\n")

    def pids(self, event):
        file = self._file(event)
        return [int(pid) for pid in file.read_text().split()] if file.exists() else []

    def count(self, event):
        return len(self.pids(event))

    async def reached(self, event, times=1):
        async with asyncio.timeout(PATIENCE):
            await self.cue(event, times)

    async def cue(self, event, times=1):
        """For task code, which waits as long as the test likes."""
        while self.count(event) < times:
            await asyncio.sleep(0.02)

    def block_until(self, event):
        deadline = time.monotonic() + PATIENCE
        while not self.count(event):
            assert time.monotonic() < deadline, f"{event} never happened"
            time.sleep(0.02)

    def _file(self, event):
        return Path(self.directory, f"{self.name}.{event}")
