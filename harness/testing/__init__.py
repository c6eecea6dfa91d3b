"""Testing your tasks on a real Postgres, with a clock that jumps and crashes on demand.

The pytest fixtures `perdure_harness` and `perdure_crashes` are `fresh_harness` and
`crash_at_every_commit` on a database.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "CrashPoint",
    "ReplayReport",
    "ReplayedRun",
    "TestHarness",
    "crash_at_every_commit",
    "fresh_harness",
    "replay",
]

# pytest imports this package for the plugin in every run, even one that has no use for perdure.
if TYPE_CHECKING:
    from perdure.operations.replaying import ReplayedRun, ReplayReport
    from perdure.testing._crashes import CrashPoint, crash_at_every_commit
    from perdure.testing._harness import TestHarness, fresh_harness
    from perdure.testing._replaying import replay
else:
    _HOMES = ("testing._harness", "testing._crashes", "testing._replaying", "operations.replaying")

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        homes = (import_module(f"perdure.{home}") for home in _HOMES)
        return next(getattr(home, name) for home in homes if hasattr(home, name))

    def __dir__() -> list[str]:
        return sorted([*globals(), *__all__])
