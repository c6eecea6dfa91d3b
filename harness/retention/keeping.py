"""A worker's own pruning, under `Settings.keep`."""

import asyncio
import random

from perdure.retention.pruning import prune
from perdure.storage.errors import PerdureError
from perdure.storage.log import log
from perdure.storage.postgres.pool import Database

_SHORTEST_PAUSE, _LONGEST_PAUSE = 1, 3600


async def keep_pruning(database: Database, keep: float) -> None:
    pause = min(max(keep / 10, _SHORTEST_PAUSE), _LONGEST_PAUSE)
    while True:
        # At random, so that workers which started together do not all prune together.
        await asyncio.sleep(pause * random.uniform(0, 2))
        try:
            report = await prune(database, keep, named=False, dry_run=False, on_progress=None)
        except PerdureError as error:
            log.warning("pruning failed, and will be tried again", error=str(error))
        else:
            if report.conversations:
                log.info("pruned", conversations=report.conversations, tasks=report.tasks)
