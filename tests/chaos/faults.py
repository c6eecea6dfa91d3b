"""The faults, dealt from a shuffled deck so that even a short run has every kind. They overlap."""

import asyncio
import random
import signal
from collections import Counter
from functools import partial

from tests.chaos.process import LEASE
from tests.support.proxy import Proxy

MEAN_PAUSE = 0.45
_TRAP_PATIENCE = 2
_CALM = 4, 10  # seconds from a cluster's being whole to its next upheaval

_COMMIT = b"COMMIT"
_WRITE = b'"family_id"'  # in the rows of any write; outside a transaction, that is its commit too


class Faults:
    def __init__(self, seed, site, workers, clients):
        self.counts = Counter()  # only those that struck
        self._random = random.Random(seed)
        self._site = site
        self._roles = workers, clients
        everyone = [*workers, *clients]
        cuts = {
            "all connections of a process cut": (8, self._cut_all),
            "cut before a write": (4, partial(self._trap, Proxy.cut_before, _WRITE)),
            "cut after a write": (7, partial(self._trap, Proxy.cut_after_reply, _WRITE)),
            "cut before COMMIT": (3, partial(self._trap, Proxy.cut_before, _COMMIT)),
            "cut after COMMIT": (5, partial(self._trap, Proxy.cut_after_reply, _COMMIT)),
        }
        # Each kind: its cards in the deck, what it does, and to whom. The first worker is never
        # killed, so that its memory tells of the whole run.
        self.kinds = {
            "worker killed": (5, self._kill, workers[1:]),
            "client killed": (2, self._kill, clients),
            "worker frozen past its lease": (4, self._freeze, workers),
            "client frozen": (1, self._freeze, clients),
            **{kind: (cards * site.pace, cut, everyone) for kind, (cards, cut) in cuts.items()},
            **{kind: (cards, fault, everyone) for kind, (cards, fault) in site.faults.items()},
        }

    async def deal(self, stop):
        """Cause faults until `stop` is set, and return when the last has passed."""
        deck = []
        async with asyncio.TaskGroup() as group:
            group.create_task(self._deal_upheavals(stop, random.Random(self._random.random())))
            while not stop.is_set():
                if not deck:
                    deck = [kind for kind, (cards, *_) in self.kinds.items() for _ in range(cards)]
                    self._random.shuffle(deck)
                await self._wait_for_recovery()
                group.create_task(self._cause(deck.pop(), random.Random(self._random.random())))
                await asyncio.sleep(self._random.uniform(0, 2 * MEAN_PAUSE / self._site.pace))

    async def _deal_upheavals(self, stop, chance):
        """The first round goes in the site's order, so that a short run knows what it gets."""
        deck = list(self._site.upheavals)
        while deck:
            for kind in deck:
                await asyncio.sleep(chance.uniform(*_CALM))
                if stop.is_set():
                    return
                self.counts.update([kind] * await self._site.cause(kind))
            chance.shuffle(deck)

    async def _wait_for_recovery(self):
        """On a slow machine, faults would otherwise leave nobody at work, and so test nothing."""
        workers, clients = self._roles
        while sum(w.available for w in workers) < 2 or not any(c.available for c in clients):
            await asyncio.sleep(0.05)

    async def _cause(self, kind, chance):
        _, fault, members = self.kinds[kind]
        while not (victims := [member for member in members if member.available]):
            await asyncio.sleep(0.05)
        victim = chance.choice(victims)
        if not victim.died and await fault(victim, chance):
            self.counts[kind] += 1

    async def _kill(self, victim, chance):
        await victim.start()
        return True

    async def _freeze(self, victim, chance):
        victim.available = False
        victim.process.send_signal(signal.SIGSTOP)
        await asyncio.sleep(LEASE * chance.uniform(1.5, 2.2))
        victim.process.send_signal(signal.SIGCONT)
        victim.available = True
        return True

    async def _cut_all(self, victim, chance):
        return sum(proxy.cut_all() for proxy in victim.seat.proxies) > 0

    async def _trap(self, cut, needle, victim, chance):
        armed = True
        traps = [
            cut(proxy, lambda request: armed and needle in request) for proxy in victim.seat.proxies
        ]
        for _ in range(_TRAP_PATIENCE * 10):
            await asyncio.sleep(0.1)
            if sprung := any(trap.is_set() for trap in traps):
                break
        armed = False
        return sprung
