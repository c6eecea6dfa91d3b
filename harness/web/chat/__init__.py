"""Routes that serve an agent's conversations to a browser. They need the `web` and `ui` extras."""

from perdure._extras import needs_extra as _needs_extra

with _needs_extra("ui"):
    from perdure.web.chat._routes import create_chat_app

__all__ = ["create_chat_app"]
