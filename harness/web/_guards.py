"""The middleware that every request passes through.

`AccessGuard` admits the bearer of a token, or a browser that has traded one for a cookie.
`BodyLimit` refuses a body that is too large to store, without keeping more of it than the limit.
`SecurityHeaders` tells a browser that no other site may read, frame or script a response.
"""

import hmac
import logging
import os
import re
from urllib.parse import quote, unquote
from zlib import crc32

from attrs import frozen
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from perdure._client.harness import Harness
from perdure.storage.errors import DefinitionError
from perdure.storage.internals import internals
from perdure.web._paths import escaped_path, is_for_api, own_path
from perdure.web._problems import problem, problem_for

TOKEN_VARIABLE = "PERDURE_TOKEN"
READ_TOKEN_VARIABLE = "PERDURE_READ_TOKEN"
READS = ("GET", "HEAD")
MAY_ACT = "perdure.may_act"  # a key of an admitted request's scope

_HEALTH = "/api/health"
_CHALLENGE = {"WWW-Authenticate": 'Bearer realm="perdure"'}
_WHERE_IT_IS = f"It is ${TOKEN_VARIABLE}, or else in the link that `perdure serve` printed."

_ENVELOPE = 16 * 1024  # for the fields around the value

_POLICY = [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "style-src-attr 'unsafe-inline'",
    "img-src 'self' data:",
    "connect-src 'self'",
    "form-action 'self'",
    "base-uri 'none'",
    "frame-ancestors 'none'",
]
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    # Under `no-referrer` a browser posts the console's own forms with `Origin: null`.
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def token_in_environment(variable: str = TOKEN_VARIABLE) -> str | None:
    return os.environ.get(variable, "").strip() or None


def check_token(token: object) -> str:
    if not isinstance(token, str) or not re.fullmatch(r"[!-~]+", token):
        raise DefinitionError(
            "The token cannot be sent in a header. Use printable ASCII with no spaces, such as"
            " what `openssl rand -hex 32` prints."
        )
    return token


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())


def _take_token_from_query(scope: Scope) -> str | None:
    """In place, because the server writes its access log from the same scope."""
    fields: list[bytes] = scope["query_string"].split(b"&")
    tokens = [field for field in fields if field.startswith(b"token=")]
    if not tokens:
        return None
    scope["query_string"] = b"&".join(f for f in fields if not f.startswith(b"token="))
    return unquote(tokens[-1].removeprefix(b"token="))


def _cookie_name(request: Request) -> str:
    # A browser shares cookies among a host's ports, and each port may have a console.
    port = re.search(r":([0-9]{1,5})$", request.headers.get("host", ""))
    name = f"perdure_{port[1]}" if port else "perdure"
    # A console under a prefix is also sent the cookie of one above it.
    prefix = request.scope.get("root_path", "").rstrip("/")
    return f"{name}_{crc32(prefix.encode()):x}" if prefix else name


def _came_by_tls(request: Request) -> bool:
    """Any proxy is believed, since a lie only keeps the liar's own cookie from being sent."""
    scheme = request.headers.get("x-forwarded-proto", "").partition(",")[0].strip()
    forwarded = re.search(r'proto="?https', request.headers.get("forwarded", "").lower())
    return "https" in (request.scope["scheme"], scheme.lower()) or bool(forwarded)


def _is_from_same_origin(request: Request) -> bool:
    # Browsers send Sec-Fetch-Site to HTTPS and to localhost, and Origin with every POST.
    if site := request.headers.get("sec-fetch-site"):
        return site == "same-origin"
    origin = request.headers.get("origin", "").partition("://")[2]
    return bool(origin) and origin == request.headers.get("host")


class _TokenFilter(logging.Filter):
    """Keeps our tokens out of uvicorn's log of the requests that never reach the app.

    A host answers `/prefix?token=…` itself, with a redirect to `/prefix/`.
    """

    def __init__(self) -> None:
        super().__init__()
        self.tokens: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        if isinstance(record.args, tuple):
            record.args = tuple(
                re.sub(r"(?<=[?&]token=)[^&]+", self._mask, each) if isinstance(each, str) else each
                for each in record.args
            )
        return True

    def _mask(self, found: re.Match[str]) -> str:
        return "hidden" if unquote(found[0]) in self.tokens else found[0]


_token_filter = _TokenFilter()


def keep_out_of_access_log(*tokens: str) -> None:
    _token_filter.tokens.update(tokens)
    logging.getLogger("uvicorn.access").addFilter(_token_filter)


@frozen
class _Pass:
    token: str
    may_act: bool

    @property
    def cookie(self) -> str:
        return hmac.new(self.token.encode(), b"perdure console", "sha256").hexdigest()


class AccessGuard:
    def __init__(self, app: ASGIApp, token: str, read_token: str | None) -> None:
        self._app = app
        self._passes = [_Pass(token, True), *([_Pass(read_token, False)] if read_token else [])]

    def _pass_for(self, token: str) -> _Pass | None:
        return next((each for each in self._passes if _same(token, each.token)), None)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            await send({"type": "websocket.close"})
            return
        answer = self._intercept(Request(scope)) if scope["type"] == "http" else None
        await (answer or self._app)(scope, receive, send)

    def _intercept(self, request: Request) -> Response | None:
        """The answer to a request that goes no further."""
        scope, reads = request.scope, request.method in READS
        in_link = _take_token_from_query(scope)
        if reads and own_path(scope) == _HEALTH:
            return None
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        by_header = self._pass_for(bearer.strip()) if scheme.lower() == "bearer" else None
        cookie = request.cookies.get(_cookie_name(request), "")
        by_cookie = next((each for each in self._passes if _same(cookie, each.cookie)), None)
        is_link = in_link is not None and reads and not is_for_api(scope)
        if is_link and (held := self._pass_for(in_link or "") or by_cookie):
            return self._trade_for_cookie(request, held)
        if held := by_header or (by_cookie if reads or _is_from_same_origin(request) else None):
            scope[MAY_ACT] = held.may_act
            detail = "This token can only read. To change anything, use the other one."
            return None if reads or held.may_act else problem(403, "read_only", detail)
        if by_cookie:
            return problem(
                403,
                "cross_origin",
                "Only the console's own pages may change anything with its cookie."
                " Send `Authorization: Bearer TOKEN` instead.",
            )
        if is_for_api(scope):
            detail = "The token is missing or wrong. Send `Authorization: Bearer TOKEN`."
            return problem(401, "unauthorized", f"{detail} {_WHERE_IT_IS}", _CHALLENGE)
        advice = "This console needs its token. Add ?token=TOKEN to this address, once."
        return PlainTextResponse(f"{advice}\n{_WHERE_IT_IS}\n", 401, _CHALLENGE)

    def _trade_for_cookie(self, request: Request, held: _Pass) -> Response:
        scope = request.scope
        # A browser would read //name as another host.
        path = "/" + escaped_path(scope).lstrip("/")
        query = scope["query_string"].decode("latin-1")
        response = RedirectResponse(f"{path}?{query}" if query else path, 303)
        response.set_cookie(
            _cookie_name(request),
            held.cookie,
            path=quote(scope.get("root_path", "")) or "/",
            secure=_came_by_tls(request),
            httponly=True,
            samesite="lax",  # under `strict`, a link from a chat or a ticket would not get in
        )
        return response


async def _read_up_to(request: Request, limit: int) -> bytes | None:
    if int(request.headers.get("content-length", 0)) > limit:
        return None
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            return None
    return bytes(body)


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] in READS:  # no route reads their bodies
            return await self._app(scope, receive, send)
        try:
            harness: Harness = scope["app"].state.harness()
            limit = internals(harness).store.settings.max_value_bytes + _ENVELOPE
            body = await _read_up_to(Request(scope, receive), limit)
        except ClientDisconnect:
            return None
        except Exception as error:
            return await problem_for(error)(scope, receive, send)
        if body is None:
            detail = f"The body is over {limit} bytes. Keep large data elsewhere, and send a link."
            return await problem(413, "too_large", detail)(scope, receive, send)
        unread: list[Message] = [{"type": "http.request", "body": body, "more_body": False}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, replay, send)


class SecurityHeaders:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await self._app(scope, receive, send_with_headers)
