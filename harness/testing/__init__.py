"""Testing your tasks on a real Postgres, with a clock that jumps and crashes on demand.

The pytest fixtures `perdure_harness` and `perdure_crashes` are these two functions on a database.
"""

from perdure.testing._crashes import CrashPoint, crash_at_every_commit
from perdure.testing._harness import TestHarness, fresh_harness

__all__ = ["CrashPoint", "TestHarness", "crash_at_every_commit", "fresh_harness"]
