"""The HTTP API and the console, as one ASGI app. It needs the `web` extra."""

from importlib.util import find_spec as _find_spec

if _missing := [name for name in ("fastapi", "jinja2", "uvicorn") if _find_spec(name) is None]:
    raise ImportError(
        f"The HTTP API and the console need {', '.join(_missing)}."
        " Run `pip install '.[web]'` in your clone of perdure."
    )

from perdure.web._app import create_app

__all__ = ["create_app"]
