"""The HTTP API and the console, as one ASGI app. It needs the `web` extra."""

from perdure._extras import needs_extra as _needs_extra

with _needs_extra("web"):
    import uvicorn as _uvicorn  # noqa: F401  # `perdure serve` needs it next

    from perdure.web._app import create_app

__all__ = ["create_app"]
