"""Testing your tasks on a real Postgres, with a clock that jumps and crashes on demand.

The pytest fixtures `perdure_harness` and `perdure_crashes` are these two functions on a database.
"""

from typing import TYPE_CHECKING

__all__ = ["CrashPoint", "TestHarness", "crash_at_every_commit", "fresh_harness"]

# pytest imports this package for the plugin in every run, even one that has no use for perdure.
if TYPE_CHECKING:
    from perdure.testing._crashes import CrashPoint, crash_at_every_commit
    from perdure.testing._harness import TestHarness, fresh_harness
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from perdure.testing import _crashes, _harness

        return getattr(_harness if hasattr(_harness, name) else _crashes, name)

    def __dir__() -> list[str]:
        return sorted([*globals(), *__all__])
