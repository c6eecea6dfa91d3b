"""The first page's small charts: a figure for the whole period, and a bar for each interval."""

from collections.abc import Callable, Sequence
from datetime import datetime

from attrs import frozen

from perdure.operations.trends import Interval, slowest_usual
from perdure.web.console.rendering import duration


@frozen
class Bar:
    start: datetime
    height: float  # from 0 to 1
    text: str


@frozen
class Chart:
    id: str
    figure: str
    caption: str
    peak: str
    bars: list[Bar]


def _count(value: float) -> str:
    return f"{round(value):,}"


def charts_of(intervals: Sequence[Interval]) -> list[Chart]:
    def about(figure: str) -> str:
        return "≈ " if any(figure in each.estimates for each in intervals) else ""

    def chart(
        id: str,
        figure: str,
        caption: str,
        values: Sequence[float | None],
        show: Callable[[float], str] = _count,
    ) -> Chart:
        peak = max(value or 0 for value in values)
        bars = [
            Bar(each.start, value / peak if value else 0, "none" if value is None else show(value))
            for each, value in zip(intervals, values, strict=True)
        ]
        return Chart(id, figure, caption, show(peak) if peak else "", bars)

    ended, failed = [each.ended for each in intervals], [each.failed for each in intervals]
    unfinished = [each.unfinished for each in intervals]
    slowest = slowest_usual([pair for each in intervals for pair in each.durations])
    return [
        chart("throughput", about("ended") + _count(sum(ended)), "tasks and calls ended", ended),
        chart(
            "failures",
            about("failed") + _count(sum(failed)),
            "runs failed or faulted",
            failed,
        ),
        chart(
            "latency",
            "none" if slowest is None else about("durations") + duration(slowest),
            "or less for 95% of runs",
            [slowest_usual(each.durations) for each in intervals],
            duration,
        ),
        chart("backlog", _count(unfinished[-1]), "tasks unfinished now", unfinished),
    ]
