"""`--health-port`: liveness and readiness over HTTP, on threads that no task can block."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

from perdure._worker.health import Health
from perdure.storage.errors import DefinitionError
from perdure.storage.log import log


class _Server(ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True

    def __init__(self, host: str, port: int, workers: Callable[[], list[Health]]) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.workers = workers
        super().__init__((host, port), _Probe)

    def handle_error(self, *_: object) -> None:
        """Say nothing of a prober that has hung up."""


class _Probe(BaseHTTPRequestHandler):
    server: _Server
    timeout = 5

    def do_GET(self) -> None:
        workers = self.server.workers()
        verdict = {
            "/livez": all(each.is_live for each in workers),
            "/readyz": all(each.is_ready for each in workers),
        }.get(self.path.partition("?")[0].rstrip("/"))
        lines = ["Ask for /livez or /readyz."] if verdict is None else [w.state for w in workers]
        body = "".join(f"{line}\n" for line in lines).encode()
        self.send_response_only({True: 200, False: 503, None: 404}[verdict])
        self.send_header("Content-Type", "text/plain")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_: object) -> None:
        """Keep probes out of the worker's log."""


@contextmanager
def answering_probes(
    host: str, port: int | None, workers: Callable[[], list[Health]]
) -> Iterator[None]:
    if port is None:
        yield
        return
    try:
        server = _Server(host, port, workers)
    except (OSError, TypeError) as error:  # TypeError is for a name that cannot be encoded
        raise DefinitionError(
            f"Cannot listen on {host} port {port}: {error}.",
            advice="Give another --health-host or --health-port.",
        ) from None
    with server:
        threading.Thread(target=server.serve_forever, name="perdure probes", daemon=True).start()
        log.info("answering probes", port=server.server_address[1])
        try:
            yield
        finally:
            server.shutdown()
