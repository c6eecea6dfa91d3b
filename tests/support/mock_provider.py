"""What the mock providers share: an HTTP server on loopback that streams scripted replies."""

import base64
import binascii
import json
import re
import threading
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from attrs import frozen

from tests.support.addresses import LOOPBACK

API_KEY = "mock-key"
SIGNATURES = {
    "image/png": b"\x89PNG",
    "image/jpeg": b"\xff\xd8\xff",
    "image/gif": b"GIF8",
    "image/webp": b"RIFF",
    "application/pdf": b"%PDF",
}


@frozen
class Reply:
    text: str = ""
    calls: tuple = ()  # of (id, name, the text of the arguments)
    reasoning: str = ""
    stop: str | None = None  # or "length", "refusal", or the provider's own word
    uncached_tokens: int = 10
    cached_tokens: int = 0
    output_tokens: int = 5
    # What comes in place of the end: "reset", "closed", "error" or "silence".
    breaks: str | None = None


class Rejection(Exception):
    def __init__(self, message, status=400, *, code=None, headers=None):
        self.message, self.status, self.code, self.headers = message, status, code, headers or {}


def require(condition, message, status=400):
    if not condition:
        raise Rejection(message, status)


def check_media(kind, media_type, encoded, largest):
    """`kind` is what its block says that it holds: "image" or "application"."""
    known = media_type in SIGNATURES and media_type.startswith(kind)
    require(known, f"Unsupported media type {media_type!r}.")
    require(len(encoded) <= largest, f"The {media_type} exceeds the maximum of {largest} bytes.")
    try:
        data = base64.b64decode(encoded, validate=True)
    except binascii.Error:
        raise Rejection("Invalid base64 data.") from None
    require(data.startswith(SIGNATURES[media_type]), f"The data is no valid {media_type}.")


def schemas_in(schema):
    yield schema
    nested = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    for inner in (*nested, *schema.get("anyOf", ()), *filter(None, [schema.get("items")])):
        yield from schemas_in(inner)


def pieces(text):
    return re.findall(r".{1,5}", text, re.DOTALL)


class MockProvider:
    """Subclasses give `check`, `events`, `error_body` and `error_event`."""

    def __init__(self):
        self.replies = deque()
        self.bodies = []  # as they were sent
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer((LOOPBACK, 0), _Handler)
        self._server.provider = self
        self.url = f"http://{LOOPBACK}:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def will(self, *replies):
        self.replies += replies

    @property
    def requests(self):
        return list(map(json.loads, self.bodies))

    def reply_to(self, path, headers, body):
        self.bodies.append(body)
        try:
            request = json.loads(body)
            text = json.dumps(request, ensure_ascii=False, allow_nan=False).encode()
        except ValueError as error:
            raise Rejection(f"The request body is not valid JSON: {error}") from None
        # Stricter than the two APIs, as are gateways that keep their requests in Postgres.
        require(b"\\u0000" not in text.replace(b"\\\\", b""), "The request holds a NUL.")
        self.check(path.partition("?")[0], headers, request)
        require(self.replies, "The mock has no reply left.")
        reply = self.replies.popleft()
        if isinstance(reply, Rejection):
            raise reply
        return request, reply


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # a client may leave at any time
            super().handle()

    def do_POST(self):
        provider = self.server.provider
        body = self.rfile.read(int(self.headers["Content-Length"]))
        try:
            request, reply = provider.reply_to(self.path, self.headers, body)
        except Rejection as rejection:
            self._begin(rejection.status, "application/json", rejection.headers)
            self._send(json.dumps(provider.error_body(rejection)))
            self._send("")
            return
        self._begin(200, "text/event-stream", {})
        content, end = provider.events(request, reply)
        for event in content if reply.breaks else content + end:
            self._send(event)
        if reply.breaks == "error":
            self._send(provider.error_event())
        if reply.breaks == "silence":
            provider.closing.wait()
        if reply.breaks in ("reset", "silence"):
            self.close_connection = True
        else:
            self._send("")

    def _begin(self, status, content_type, headers):
        self.send_response(status)
        headers = {"Content-Type": content_type, "Transfer-Encoding": "chunked", **headers}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _send(self, text):
        chunk = text.encode()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))

    def log_message(self, *arguments):
        pass
