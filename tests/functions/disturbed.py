"""A worker of generated programs, which kills or stops itself after so many effects."""

import asyncio
import json
import os
import signal

import structlog
import uvloop

from perdure import Harness, Settings
from tests.functions.programs import TASKS, Witness


def work(url, settings, journal, stop_with, after):
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())
    file, count = os.open(journal, os.O_WRONLY | os.O_APPEND), 0

    def tell(*line):
        nonlocal count
        os.write(file, json.dumps(line).encode() + b"\n")
        count += 1
        if count == after:
            os.kill(os.getpid(), stop_with)

    async def serve():
        stop = asyncio.Event()
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
        async with Harness.open(url, tasks=TASKS, settings=Settings(**settings)) as harness:
            await harness.resume()
            await stop.wait()

    Witness.tell = tell
    (uvloop.run if after % 2 else asyncio.run)(serve())
