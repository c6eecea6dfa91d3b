"""A durable runtime on Postgres: typed tasks, submissions and forkable documents.

The names here are the public API. The submodules are internal, but for what the manual names.
"""

from typing import TYPE_CHECKING

# The pytest plugin and `perdure --help` import this package too, and must not pay for SQLAlchemy.
if TYPE_CHECKING:
    from perdure._api import *  # noqa: F403
else:

    def _load() -> dict[str, object]:
        import perdure._api as api

        names = {name: value for name, value in vars(api).items() if name[0].isalpha()}
        globals().update(names, __all__=sorted(names))
        return globals()

    def __getattr__(name: str) -> object:
        # Tools probe modules for private names, which is no reason to load anything.
        if (name == "__all__" or not name.startswith("_")) and name in _load():
            return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted(_load())
