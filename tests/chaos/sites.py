"""Where a run takes place: on one Postgres, or on a cluster. Each brings faults of its own."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

from attrs import frozen

from tests.chaos.process import LEASE
from tests.chaos.pulse import Pulse
from tests.support.network import Host, Network
from tests.support.patroni import PatroniCluster
from tests.support.postgres import ThrowawayPostgres
from tests.support.proxy import Proxy

REPLICATIONS = ("synchronous", "asynchronous")
_LINGER = 8  # seconds; so that work has to resume while the partition lasts


@frozen
class Seat:
    """A member's way to the database, with a proxy before each server."""

    url: str
    proxies: list[Proxy]
    host: Host | None = None

    @property
    def launcher(self):
        return self.host.launcher if self.host else ()


@asynccontextmanager
async def open_site(folder, replication):
    async with AsyncExitStack() as stack:
        if replication is None:
            yield OneServer(stack.enter_context(ThrowawayPostgres()), stack)
            return
        network = stack.enter_context(Network())
        patroni = PatroniCluster(network, folder, synchronous=replication == "synchronous")
        site = Cluster(network, await stack.enter_async_context(patroni), stack)
        for node in patroni.nodes:
            writing = asyncio.create_task(site.pulse.keep_writing(node.url))
            stack.push_async_callback(asyncio.wait, [writing])
            stack.callback(writing.cancel)
        yield site


class OneServer:
    may_lose_commits = False
    promotions = upheavals = ()
    pace = 1

    def __init__(self, postgres, stack):
        self.url = postgres.url
        self._postgres, self._stack = postgres, stack
        self._crashing = asyncio.Lock()
        self.faults = {"Postgres crashed": (1, self._crash)}

    def add_seat(self, *, proxied=True):
        if not proxied:
            return Seat(self.url, [])
        proxy = self._stack.enter_context(Proxy(self.url))
        return Seat(proxy.url, [proxy])

    async def _crash(self, victim, chance):
        async with self._crashing:
            await asyncio.to_thread(self._postgres.crash)
            await asyncio.to_thread(self._postgres.start)
        return True


class Cluster:
    """`upheavals` are the faults of the cluster itself, which come one at a time."""

    pace = 2  # times as many cuts, since they find nothing to strike while there is no primary

    def __init__(self, network, patroni, stack):
        self.url, self.pulse = patroni.url, Pulse(patroni.url)
        self.may_lose_commits = not patroni.synchronous
        self._network, self._patroni, self._stack = network, patroni, stack
        self._member_hosts = []
        self.faults = {"process partitioned from the database": (2, self._partition_member)}
        self.upheavals = {
            "switchover": patroni.switch_over,
            "primary killed": self._kill_primary,
            "primary partitioned from everything": self._isolate_primary,
            "primary partitioned from its cluster only": self._strand_primary,
            "primary crashed and restarted": self._restart_primary,
            "standby partitioned": self._isolate_standby,
        }

    @property
    def promotions(self):
        return self.pulse.promotions

    def add_seat(self, *, proxied=True):
        host, proxies = self._network.add_host(), []
        self._member_hosts.append(host)
        if not proxied:
            return Seat(self.url, [], host)
        for node in self._patroni.nodes:
            # On the node's host, so that a partition drops the member's own packets.
            with node.host.entered():
                proxies.append(self._stack.enter_context(Proxy(node.url, node.host.address)))
        hosts = ",".join(f"{proxy.address}:{proxy.port}" for proxy in proxies)
        options = "sslmode=disable&gssencmode=disable"
        return Seat(f"postgresql://postgres@{hosts}/postgres?{options}", proxies, host)

    async def cause(self, upheaval):
        """Returns whether it struck, once the cluster is whole again."""
        struck = await self.upheavals[upheaval](*await self._patroni.until_whole())
        await self._patroni.until_whole()
        return struck

    def _peers(self, node):
        return [each.host for each in (self._patroni.etcd, *self._patroni.nodes) if each != node]

    async def _partition_member(self, victim, chance):
        victim.available = False
        with self._network.partition(victim.seat.host, [n.host for n in self._patroni.nodes]):
            await asyncio.sleep(LEASE * chance.uniform(0.3, 2.2))
        victim.available = True
        return True

    async def _kill_primary(self, primary, heir):
        await primary.kill()
        await self._patroni.until_replaced(primary)
        primary.start()
        return True

    async def _restart_primary(self, primary, heir):
        await primary.kill()
        primary.start()
        return True

    async def _isolate_primary(self, primary, heir):
        with self._network.partition(primary.host, self._peers(primary) + self._member_hosts):
            await self._patroni.until_replaced(primary)
            await asyncio.sleep(_LINGER)
        return True

    async def _strand_primary(self, primary, heir):
        """Workers go on writing to it until it steps down, and no standby hears of that."""
        with self._network.partition(primary.host, self._peers(primary)):
            await self._patroni.until_replaced(primary)
        return True

    async def _isolate_standby(self, primary, heir):
        with self._network.partition(heir.host, self._peers(heir) + self._member_hosts):
            await asyncio.sleep(_LINGER)
        return True
