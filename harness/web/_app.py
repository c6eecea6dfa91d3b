"""Putting the API, the console and their guards together."""

from collections.abc import Callable

from fastapi import FastAPI

from perdure._client.harness import Harness
from perdure.storage.errors import DefinitionError, Unavailable
from perdure.web._guards import (
    READ_TOKEN_VARIABLE,
    TOKEN_VARIABLE,
    AccessGuard,
    BodyLimit,
    SecurityHeaders,
    check_token,
    keep_out_of_access_log,
    token_in_environment,
)
from perdure.web._server import Stopping
from perdure.web.api import ApiRoutes
from perdure.web.console import ROUTES


def harness_getter(harness: Harness | Callable[[], Harness]) -> Callable[[], Harness]:
    if not isinstance(harness, Harness) and not callable(harness):
        raise DefinitionError(
            f"`harness` is a {type(harness).__name__}. Pass what `async with Harness.open()` gives,"
            " or a function that returns it."
        )

    def current_harness() -> Harness:
        found = harness if isinstance(harness, Harness) else harness()
        if not isinstance(found, Harness):
            raise Unavailable("The server has not opened its store yet. Try again shortly.")
        return found

    return current_harness


def create_app(
    harness: Harness | Callable[[], Harness],
    *,
    token: str | None = None,
    read_token: str | None = None,
) -> FastAPI:
    """An app to serve, or to mount in your own.

    If the harness is opened later, as in a lifespan, pass a function that returns it.
    `token` defaults to $PERDURE_TOKEN, and `read_token`, which can only read, to
    $PERDURE_READ_TOKEN.
    """
    current_harness = harness_getter(harness)
    if token is None and (token := token_in_environment()) is None:
        raise DefinitionError(f"The app needs a token. Pass token=, or set ${TOKEN_VARIABLE}.")
    if read_token is None:
        read_token = token_in_environment(READ_TOKEN_VARIABLE)
    if read_token == token:
        raise DefinitionError("The read-only token is the same as the full one. Make another.")
    keep_out_of_access_log(*(check_token(each) for each in (token, read_token) if each is not None))

    app = FastAPI(routes=list(ROUTES), openapi_url=None)
    app.state.stopping = Stopping()
    app.state.harness = current_harness  # called in each request: a host may open it after this
    # A request passes through these from the last to the first.
    app.add_middleware(ApiRoutes, state=app.state)
    app.add_middleware(BodyLimit)
    app.add_middleware(AccessGuard, token=token, read_token=read_token)
    app.add_middleware(SecurityHeaders)
    return app
