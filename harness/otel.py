"""Traces and metrics through OpenTelemetry. They hold names, ids and numbers, and no payloads."""

import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import partial

from perdure._extras import needs_extra
from perdure.storage import observer
from perdure.storage.observer import Attributes, Observer

with needs_extra("otel"):
    from opentelemetry import metrics, trace
    from opentelemetry.context import Context
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

__all__ = ["instrument", "uninstrument"]

_SECONDS = [0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 60, 300, 1800, 3600, 21_600, 86_400]
_BACKLOG_LIFE = 30  # seconds after which a worker that has stopped looking reports nothing
_W3C = TraceContextTextMapPropagator()


def instrument(
    *,
    tracer_provider: trace.TracerProvider | None = None,
    meter_provider: metrics.MeterProvider | None = None,
) -> None:
    """Report on every harness of this process, by default to the global providers."""
    observer.current = _Telemetry(
        trace.get_tracer("perdure", tracer_provider=tracer_provider),
        metrics.get_meter("perdure", meter_provider=meter_provider),
    )


def uninstrument() -> None:
    observer.current = Observer()


def _to_text(span: trace.Span) -> str | None:
    headers: dict[str, str] = {}
    _W3C.inject(headers, trace.set_span_in_context(span))
    return " ".join(headers.values()) or None


def _from_text(line: str) -> Context:
    parent, _, state = line.partition(" ")
    return _W3C.extract({"traceparent": parent, "tracestate": state}, Context())


# By schema. A meter keeps a gauge's first callback only, so this outlives any one `_Telemetry`.
_backlogs: dict[str, tuple[float, Mapping[str, tuple[int, float]]]] = {}


def _observe_backlog(figure: int, _: metrics.CallbackOptions) -> Iterable[metrics.Observation]:
    for schema, (seen_at, due) in list(_backlogs.items()):
        if time.monotonic() - seen_at < _BACKLOG_LIFE:
            for name, figures in due.items():
                labels = {"perdure.schema": schema, "perdure.task.name": name}
                yield metrics.Observation(figures[figure], labels)


class _Telemetry(Observer):
    active = True

    def __init__(self, tracer: trace.Tracer, meter: metrics.Meter) -> None:
        self._tracer = tracer
        timing = partial(
            meter.create_histogram, unit="s", explicit_bucket_boundaries_advisory=_SECONDS
        )
        self._phase_time = timing("perdure.phase.duration", description="One run of a phase")
        self._task_time = timing("perdure.task.duration", description="From start to end")
        self._outcomes = meter.create_counter("perdure.task.outcomes", "{task}", "Tasks ended")
        self._tokens = meter.create_counter("perdure.model.tokens", "{token}", "Tokens used")
        self._cost = meter.create_counter("perdure.model.cost", "1", "The cost of model calls")
        meter.create_observable_gauge(
            "perdure.backlog.size", [partial(_observe_backlog, 0)], "{task}", "Due, and not started"
        )
        meter.create_observable_gauge(
            "perdure.backlog.age",
            [partial(_observe_backlog, 1)],
            "s",
            "The longest wait among them",
        )

    def trace_here(self, span_name: str) -> str | None:
        span = trace.get_current_span()
        if not span.get_span_context().is_valid:
            span = self._tracer.start_span(span_name, kind=trace.SpanKind.PRODUCER)
            span.end()
        return _to_text(span)

    @contextmanager
    def _current(self, span: trace.Span) -> Iterator[Attributes]:
        added: Attributes = {}
        # An error's message and traceback may quote a payload, so only its type is recorded.
        with trace.use_span(span, True, record_exception=False, set_status_on_exception=False):
            try:
                yield added
            except Exception as error:
                added["error.type"] = type(error).__name__
                raise
            finally:
                span.set_attributes(added)
                if "error.type" in added:
                    span.set_status(trace.StatusCode.ERROR)

    def span(self, name: str, attributes: Attributes) -> AbstractContextManager[Attributes]:
        # The GenAI conventions ask this of a request to a model.
        is_request = attributes.get("gen_ai.operation.name") == "chat"
        kind = trace.SpanKind.CLIENT if is_request else trace.SpanKind.INTERNAL
        return self._current(self._tracer.start_span(name, kind=kind, attributes=attributes))

    @contextmanager
    def phase(
        self, name: str, phase: str, trace_text: str | None, attributes: Attributes
    ) -> Iterator[Attributes]:
        parent, *others = map(_from_text, (trace_text or "").split("\n"))
        labels = {"perdure.task.name": name, "perdure.phase": phase}
        span = self._tracer.start_span(
            f"{name} {phase}",
            parent,
            trace.SpanKind.CONSUMER,
            attributes | labels,
            [trace.Link(trace.get_current_span(other).get_span_context()) for other in others],
        )
        began = time.perf_counter()
        with self._current(span) as added:
            yield added
            self._phase_time.record(time.perf_counter() - began, labels)

    def used(self, model: str, input_tokens: int, output_tokens: int, cost: float) -> None:
        labels = {"gen_ai.request.model": model}
        self._tokens.add(input_tokens, labels | {"gen_ai.token.type": "input"})
        self._tokens.add(output_tokens, labels | {"gen_ai.token.type": "output"})
        self._cost.add(cost, labels)

    def ended(self, name: str, outcome: str, seconds: float | None) -> None:
        labels = {"perdure.task.name": name, "perdure.outcome": outcome}
        self._outcomes.add(1, labels)
        if seconds is not None:
            self._task_time.record(seconds, labels)

    def backlog(self, schema: str, due: Mapping[str, tuple[int, float]]) -> None:
        _backlogs[schema] = time.monotonic(), due
