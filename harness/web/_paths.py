"""A request's path, as the client spelled it and below the prefix that the app is mounted at."""

from urllib.parse import quote, unquote_to_bytes

from starlette.types import Scope


def escaped_path(scope: Scope) -> str:
    """The whole path. A server decodes `%2F` in `path`, and a name may hold a slash."""
    raw: bytes = scope.get("raw_path") or quote(scope["path"]).encode()
    return "/".join(quote(unquote_to_bytes(part), safe="") for part in raw.split(b"/"))


def own_path(scope: Scope) -> str:
    """The escaped path, without the prefix."""
    return escaped_path(scope).removeprefix(quote(scope.get("root_path", "")))


def is_for_api(scope: Scope) -> bool:
    return f"{own_path(scope)}/".startswith("/api/")
