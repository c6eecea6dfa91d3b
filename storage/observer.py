"""Where the kernel reports to telemetry. It does nothing until `perdure.otel` is switched on."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import TypeAlias

Attributes: TypeAlias = dict[str, str | int | float | bool]


class Observer:
    """A trace is text that only the observer reads: one line for each span that it stems from."""

    active = False

    def trace_here(self, span_name: str) -> str | None:
        """The trace that the caller is in, or else a new one that begins with this span."""
        return None

    def phase(
        self, name: str, phase: str, trace_text: str | None, attributes: Attributes
    ) -> AbstractContextManager[Attributes]:
        """Around one run of a phase. What is put in the result is added to its span."""
        return nullcontext({})

    def span(self, name: str, attributes: Attributes) -> AbstractContextManager[Attributes]:
        return nullcontext({})

    def used(self, model: str, input_tokens: int, output_tokens: int, cost: float) -> None:
        """A model call has been paid for."""

    def ended(self, name: str, outcome: str, seconds: float | None) -> None:
        """A task's end has been stored."""

    def backlog(self, schema: str, due: Mapping[str, tuple[int, float]]) -> None:
        """By name, how many tasks are due, and for how many seconds the first has been."""


current = Observer()
