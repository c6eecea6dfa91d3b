"""Putting the API, the console and their guards together."""

from collections.abc import Callable

from fastapi import FastAPI

from perdure._client.harness import Harness
from perdure.storage.errors import DefinitionError, Unavailable
from perdure.web._access import TOKEN_VARIABLE, AccessGuard, check_token, token_in_environment
from perdure.web._body_limit import BodyLimit
from perdure.web._headers import SecurityHeaders
from perdure.web._stopping import Stopping
from perdure.web.api import ApiRoutes
from perdure.web.console import add_console


def create_app(harness: Harness | Callable[[], Harness], *, token: str | None = None) -> FastAPI:
    """An app to serve, or to mount in your own.

    If the harness is opened later, as in a lifespan, pass a function that returns it.
    `token` defaults to $PERDURE_TOKEN.
    """
    if not isinstance(harness, Harness) and not callable(harness):
        raise DefinitionError(
            f"`harness` is a {type(harness).__name__}. Pass what `async with Harness.open()` gives,"
            " or a function that returns it."
        )
    if token is None and (token := token_in_environment()) is None:
        raise DefinitionError(f"The app needs a token. Pass token=, or set ${TOKEN_VARIABLE}.")

    def current_harness() -> Harness:
        found = harness if isinstance(harness, Harness) else harness()
        if not isinstance(found, Harness):
            raise Unavailable("The server has not opened its store yet. Try again shortly.")
        return found

    app = FastAPI(openapi_url=None)
    app.state.stopping = Stopping()
    add_console(app, current_harness)
    # A request passes through these from the last to the first.
    app.add_middleware(ApiRoutes, harness=current_harness, stopping=app.state.stopping)
    app.add_middleware(BodyLimit, harness=current_harness)
    app.add_middleware(AccessGuard, token=check_token(token))
    app.add_middleware(SecurityHeaders)
    return app
