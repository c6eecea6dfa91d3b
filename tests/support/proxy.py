"""A TCP proxy on loopback that breaks connections to Postgres on demand."""

import math
import re
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import attrs

from tests.support.addresses import LOOPBACK, connection_parts, through_port

READ_SIZE = 1 << 16
TERMINATE = b"X\x00\x00\x00\x04"
READY_FOR_QUERY = re.compile(rb"Z\x00\x00\x00\x05[ITE]\Z")


@attrs.frozen
class Trap:
    matches: Callable[[bytes], bool]
    after_reply: bool
    sprung: threading.Event = attrs.Factory(threading.Event)
    stay_away: bool = False
    # For one that holds a request instead of cutting:
    released: threading.Event | None = None
    answered: threading.Event = attrs.Factory(threading.Event)


class Proxy:
    """Runs inside `with`. Clients connect to `url`; `delay` is in seconds, each way.

    A predicate sees the bytes of one read from a client, which for a short statement is all of
    it. A statement that the driver has prepared is sent by name, without its text.
    """

    def __init__(self, upstream_url, address=LOOPBACK):
        self.address = address
        self.delay = 0.0
        self.most_bytes = math.inf  # in one request; it hangs up on a larger one
        self.swallowed = 0  # requests on silent connections, other than to close them
        self.refused = threading.Event()
        self._upstream = connection_parts(upstream_url)
        self._listener = socket.create_server((address, 0))
        self.port = self._listener.getsockname()[1]
        self.url = through_port(upstream_url, self.port, address)
        self._lock = threading.Lock()
        self._links = set()
        self._traps = []
        self._holds = []
        self._refusing = False
        self._closing = False
        self._acceptor = threading.Thread(target=self._accept, daemon=True)

    def __enter__(self):
        self._acceptor.start()
        return self

    def __exit__(self, *exc_info):
        self._closing = True
        socket.create_connection((self.address, self.port)).close()  # Wakes the acceptor.
        self._acceptor.join()
        self._listener.close()
        self.cut_all()
        for trap in self._holds:
            trap.released.set()

    def cut_all(self):
        """Cut every open connection. Returns how many there were."""
        with self._lock:
            for link in self._links:
                link.cut()
            return len(self._links)

    def silence_all(self):
        """Pass nothing more on the open connections, and leave them open. New ones work."""
        with self._lock:
            for link in self._links:
                link.silent = True

    def cut_clients(self):
        """Hang up on every client. A request that is being held can still reach the server."""
        with self._lock:
            for link in self._links:
                with suppress(OSError):
                    link.client.shutdown(socket.SHUT_RDWR)

    def refuse(self):
        """Turn new connections away until `admit`, setting `refused`. Open ones carry on."""
        with self._lock:
            self.refused.clear()
            self._refusing = True

    def admit(self):
        with self._lock:
            self._refusing = False

    def cut_before(self, predicate, *, stay_away=False):
        """Cut the next connection to send matching bytes, which the server never sees.

        Returns an event that is set at the cut. `stay_away` also does `refuse` and `cut_all`.
        """
        return self._arm(Trap(predicate, after_reply=False, stay_away=stay_away))

    def cut_after_reply(self, predicate, *, stay_away=False):
        """Let the server finish the next matching request, and cut instead of replying.

        Returns an event that is set at the cut. `stay_away` also does `refuse` and `cut_all`.
        """
        return self._arm(Trap(predicate, after_reply=True, stay_away=stay_away))

    def hold(self, predicate):
        """Keep the next matching request back. Returns a trap, whose `released` lets it go on."""
        trap = Trap(predicate, after_reply=False, released=threading.Event())
        self._holds.append(trap)
        self._arm(trap)
        return trap

    def _arm(self, trap):
        with self._lock:
            self._traps.append(trap)
        return trap.sprung

    def _take_trap(self, request):
        with self._lock:
            trap = next((trap for trap in self._traps if trap.matches(request)), None)
            if trap:
                self._traps.remove(trap)
            return trap

    def _accept(self):
        while True:
            client, _ = self._listener.accept()
            if self._closing:
                client.close()
                return
            with self._lock:
                try:
                    link = Link(client, self._connect_upstream())
                except OSError:
                    self.refused.set()
                    client.close()
                    continue
                self._links.add(link)
            threading.Thread(target=self._serve, args=[link], daemon=True).start()

    def _connect_upstream(self):
        if self._refusing:
            raise ConnectionRefusedError
        host, port = self._upstream["host"], self._upstream["port"]
        if not host.startswith("/"):
            return socket.create_connection((host, port))
        server = socket.socket(socket.AF_UNIX)
        try:
            server.connect(f"{host}/.s.PGSQL.{port}")
        except OSError:
            server.close()
            raise
        return server

    def _serve(self, link):
        replies = threading.Thread(target=link.run, args=[self._pass_replies], daemon=True)
        replies.start()
        link.run(self._pass_requests)
        replies.join()
        with self._lock:
            self._links.remove(link)
        link.close()

    def _pass_requests(self, link):
        while request := link.client.recv(READ_SIZE):
            if link.silent:
                self.swallowed += request != TERMINATE
                continue
            link.unanswered += len(request)
            if link.unanswered > self.most_bytes:
                return
            trap = None if link.trap else self._take_trap(request)
            if trap and trap.released:
                trap.sprung.set()
                trap.released.wait()
                link.awaited = trap.answered
                self._send(link.server, request)
                trap.answered.wait()
                continue
            if trap and not trap.after_reply:
                self._spring(trap)
                return
            link.trap = link.trap or trap
            # If the server has gone, its last words are still on their way to the client.
            with suppress(ConnectionError):
                self._send(link.server, request)

    def _pass_replies(self, link):
        withheld = b""
        while reply := link.server.recv(READ_SIZE):
            link.awaited.set()
            link.unanswered = 0
            if link.silent:
                continue
            if link.trap is None:
                self._send(link.client, reply)
                continue
            # A notice can come long before the statement ends, so the first bytes prove nothing.
            withheld += reply
            if READY_FOR_QUERY.search(withheld[-6:]):
                self._spring(link.trap)
                return

    def _spring(self, trap):
        if trap.stay_away:
            self.refuse()
            self.cut_all()
        trap.sprung.set()

    def _send(self, destination, data):
        if delay := self.delay:
            time.sleep(delay)
        destination.sendall(data)


class Link:
    """One client's connection, and ours to the server on its behalf."""

    def __init__(self, client, server):
        self.client = client
        self.server = server
        self.trap = None
        self.silent = False
        self.unanswered = 0
        self.awaited = threading.Event()  # set by the next reply, or the cut
        for end in (client, server):
            if end.family != socket.AF_UNIX:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def run(self, direction):
        """Pass bytes one way. When that ends, so does the other way."""
        try:
            with suppress(OSError):
                direction(self)
        finally:
            self.cut()

    def cut(self):
        self.awaited.set()
        for end in (self.client, self.server):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.client.close()
        self.server.close()
