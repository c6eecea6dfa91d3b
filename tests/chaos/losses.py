"""After a run with asynchronous replication: telling what Postgres lost from what perdure did.

Only what was said while a primary was about to be replaced is excused. The orders that it concerns
are sent again, after which the usual audit applies to every order.
"""

import asyncio
from contextlib import suppress

from attrs import frozen

from perdure import Harness
from tests.chaos import journal
from tests.chaos.client import Client
from tests.chaos.jobs import TASKS

# These can only clear a run of a charge, or count only beside a stored result, so a lost one does
# no harm.
_NEVER_EXCUSED = {"order", "finished", "handler ended", "passed"}
_STALE_FOR = 10  # seconds for which a frozen worker's code may still act on what is lost
_AT_ONCE = 40


@frozen
class Losses:
    doubted: int  # orders
    tasks: int


def is_excused(record, spans):
    since, until = record.get("since", record["written"] - _STALE_FOR), record["written"]
    overlaps = any(since <= end and until >= start for start, end in spans)
    return overlaps and record["type"] not in _NEVER_EXCUSED


async def make_good(site, folder, patience):
    """Returns the records that must hold, and the losses. It needs workers, and no more faults."""
    spans, records = site.pulse.doubtful_spans(), journal.read_journals(folder)
    orders = {each["order"]["id"]: each["order"] for each in records if each["type"] == "order"}
    replies = [each for each in records if "since" in each and is_excused(each, spans)]
    doubted = {reply["order"] for reply in replies}
    started = {reply["value"] for reply in replies if reply["what"] == "start"}

    journal.own = journal.Journal(folder / "resender.journal")
    async with Harness.open(site.url, tasks=TASKS) as harness:
        lost = started - {info.id async for info in harness.tasks()}
        client, waiting = Client(harness, "resender", folder, seed=None), list(doubted)

        async def resend():
            while waiting:
                with suppress(TimeoutError):  # the audit names what did not end
                    await asyncio.wait_for(client.carry_out(orders[waiting.pop()]), patience)

        await asyncio.gather(*(resend() for _ in range(_AT_ONCE)))
    records = [each for each in journal.read_journals(folder) if not is_excused(each, spans)]
    return records, Losses(len(doubted), len(lost))
