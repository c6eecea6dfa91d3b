"""The middleware that every request passes through.

`AccessGuard` admits the bearer of the token, or a browser that has traded it for a cookie.
`BodyLimit` refuses a body that is too large to store, without keeping more of it than the limit.
`SecurityHeaders` tells a browser that no other site may read, frame or script a response.
"""

import hmac
import os
import re
from urllib.parse import quote, unquote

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
READS = ("GET", "HEAD")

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


def token_in_environment() -> str | None:
    return os.environ.get(TOKEN_VARIABLE, "").strip() or None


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
    return f"perdure_{port[1]}" if port else "perdure"


def _is_from_same_origin(request: Request) -> bool:
    # Browsers send Sec-Fetch-Site to HTTPS and to localhost, and Origin with every POST.
    if site := request.headers.get("sec-fetch-site"):
        return site == "same-origin"
    origin = request.headers.get("origin", "").partition("://")[2]
    return bool(origin) and origin == request.headers.get("host")


class AccessGuard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._token = token
        self._cookie = hmac.new(token.encode(), b"perdure console", "sha256").hexdigest()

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
        has_token = scheme.lower() == "bearer" and _same(bearer.strip(), self._token)
        has_cookie = _same(request.cookies.get(_cookie_name(request), ""), self._cookie)
        is_link = in_link is not None and reads and not is_for_api(scope)
        if is_link and (has_cookie or _same(in_link or "", self._token)):
            return self._trade_for_cookie(request)
        if has_token or (has_cookie and (reads or _is_from_same_origin(request))):
            return None
        if has_cookie:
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

    def _trade_for_cookie(self, request: Request) -> Response:
        scope = request.scope
        # A browser would read //name as another host.
        path = "/" + escaped_path(scope).lstrip("/")
        query = scope["query_string"].decode("latin-1")
        response = RedirectResponse(f"{path}?{query}" if query else path, 303)
        response.set_cookie(
            _cookie_name(request),
            self._cookie,
            path=quote(scope.get("root_path", "")) or "/",
            secure=scope["scheme"] == "https",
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
