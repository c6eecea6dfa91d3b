"""Hosts in network namespaces of their own, between which packets can be dropped. Needs root."""

import ctypes
import itertools
import os
import subprocess
from contextlib import ExitStack, contextmanager

_CLONE_NEWNET = 0x40000000
_CURRENT = "/proc/thread-self/ns/net"
# Loopback addresses, so that a packet from outside the namespaces cannot leave the machine either.
_PREFIX = "127.77.0."


def _libc(function, *arguments):
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments):
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")


def _feed(program, option, *lines):
    subprocess.run([program, option, "-"], input="\n".join([*lines, ""]), text=True, check=True)


class Host:
    """A new namespace. It has no name, so it goes with the last process that uses it."""

    def __init__(self, address):
        self.address = address
        with _returning():
            _libc("unshare", _CLONE_NEWNET)
            self._descriptor = os.open(_CURRENT, os.O_RDONLY)
            with open("/proc/sys/net/ipv4/conf/all/route_localnet", "w") as setting:
                setting.write("1")
        self.path = f"/proc/{os.getpid()}/fd/{self._descriptor}"
        self.launcher = ["nsenter", f"--net={self.path}"]  # runs the command that follows it here
        # By default, lo would take all of 127/8 for itself.
        self.ip("link set lo up", "address flush dev lo", "address add 127.0.0.1/32 dev lo")

    @contextmanager
    def entered(self):
        """Moves this thread. The sockets, threads and processes that it makes here stay here."""
        with _returning():
            _libc("setns", self._descriptor, _CLONE_NEWNET)
            yield

    def ip(self, *commands):
        with self.entered():
            _feed("ip", "-batch", *commands)

    def nft(self, *commands):
        with self.entered():
            _feed("/usr/sbin/nft", "--file", *commands)

    def close(self):
        os.close(self._descriptor)


@contextmanager
def _returning():
    with open(_CURRENT) as home:
        try:
            yield
        finally:
            _libc("setns", home.fileno(), _CLONE_NEWNET)


class Network:
    """Inside `with`, this thread is on the bridge, and reaches every host through any partition."""

    def __enter__(self):
        self._numbers, self._partitions = itertools.count(2), itertools.count()
        with ExitStack() as stack:
            self._hub = Host(f"{_PREFIX}1")
            stack.callback(self._hub.close)
            self._hub.ip("link add name hub up type bridge", f"address add {_PREFIX}1/24 dev hub")
            stack.enter_context(self._hub.entered())
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exc_info):
        self._stack.close()

    def add_host(self):
        number = next(self._numbers)
        host = Host(f"{_PREFIX}{number}")
        self._stack.callback(host.close)
        self._hub.ip(
            f"link add name port{number} type veth peer name eth0 netns {host.path}",
            f"link set port{number} master hub up",
        )
        host.ip(f"address add {host.address}/24 dev eth0", "link set eth0 up")
        return host

    @contextmanager
    def partition(self, host, others):
        """Packets are dropped on arrival, so that their sender is told nothing."""
        table = f"ip partition{next(self._partitions)}"
        with ExitStack() as stack:
            for receiver, senders in [(host, others), *((other, [host]) for other in others)]:
                addresses = ", ".join(sender.address for sender in senders)
                receiver.nft(
                    f"add table {table}",
                    f"add chain {table} arriving {{ type filter hook input priority 0; }}",
                    f"add rule {table} arriving ip saddr {{ {addresses} }} drop",
                )
                stack.callback(receiver.nft, f"delete table {table}")
            yield
