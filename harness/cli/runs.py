"""How a run, the preview of a fork and a comparison read in a terminal."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from perdure.cli import cells
from perdure.cli.output import Cell, print_section, print_table, say, say_lines, shorten
from perdure.cli.values import steps_of, value_at
from perdure.operations.json_form import as_json, literal
from perdure.storage.codec.json_text import Json
from perdure.tasks.forks.reports import Call, CallDiff, Comparison, RunReport
from perdure.tasks.info import TaskEvent, TaskInfo
from perdure.tasks.outcomes import Completed, Faulted, Outcome, explain
from perdure.tasks.rules.usage import Usage

_LEAD_IN = 40  # characters shown ahead of the point where two long values part


def print_run(info: TaskInfo[Any], report: RunReport) -> None:
    state, outcome, blocked = info.state, info.outcome, info.blocked
    cut = f", before {report.cut}" if report.cut else ""
    facts: dict[str, Cell | None] = {
        "task": f"{info.name} {info.id}",
        "status": _status(info),
        "created": cells.moment(info.created_at),
        "due": cells.moment(info.due_at) if info.due_at else None,
        "conversation": info.conversation_id,
        "owner": info.owner_id,
        "abort": "requested" if info.abort_requested and not outcome else None,
        "phase": shorten(f"{state.phase} {literal(state.args)}") if state else None,
        "waits for": awaited_signals(info),
        "restarts": str(info.restarts or ""),
        "blocked": blocked and cells.blockage(info.name, blocked, info.blocked_detail),
        "held by": info.held_by,
        "priority": str(info.priority) if info.priority else None,
        "took": _duration(info.created_at, info.ended_at) if info.ended_at else None,
        "undo": info.undo and cells.styled(info.undo),
        "labels": shorten(
            ", ".join(f"{name}={value}" for name, value in info.labels.items()), 1000
        ),
        "request id": info.request_id,
        "fork of": report.forked_from and f"{report.forked_from}{cut}",
        "input": shorten(literal(info.input)),
    }
    if isinstance(outcome, Completed):
        facts["result"] = shorten(literal(outcome.result))
    elif outcome:
        facts["reason"] = shorten(explain(outcome), 1000)
    facts["spent"] = _usage(report.spent)
    if any(call.reused for call in report.calls):
        facts["inherited"] = _usage(report.inherited)
    print_table([[name, value] for name, value in facts.items() if value])
    if isinstance(info.outcome, Faulted) and info.outcome.traceback:
        say()
        say_lines(info.outcome.traceback, "    ")
    if report.calls:
        say()
        print_table([_call_row(call) for call in report.calls], ["CALL", "STATUS", "TIME", "COST"])


def awaited_signals(info: TaskInfo[Any]) -> str:
    keys = [
        s.name if s.key == "default" else f"{s.name} --key {s.key}" for s in info.awaiting_signals
    ]
    return shorten(", ".join(keys), 1000)


def print_history(events: Sequence[TaskEvent]) -> None:
    rows = [
        [
            cells.moment(event.at),
            event.type,
            event.phase,
            shorten(" ".join(literal(part) for part in (event.args, event.detail) if part)),
        ]
        for event in events
    ]
    print_section("History", rows, ["AT", "EVENT", "PHASE", ""])


def _call_row(call: Call) -> list[Cell]:
    *owners, identity = call.identity.split("/")
    notes = [_reuse(call), call.undo and f"undo {call.undo}"]
    if call.outcome and not isinstance(call.outcome, Completed):
        notes.append(shorten(explain(call.outcome)))
    return [
        "  " * len(owners) + identity,
        _status(call),
        "-" if call.reused else _duration(call.created_at, call.ended_at),
        f"{call.usage.cost:f}",
        ("; ".join(filter(None, notes)), "yellow" if call.stale else ""),
    ]


def print_preview(calls: Sequence[Call], input_paths: Sequence[str], refusal: str | None) -> None:
    rows: list[list[Cell]] = [
        [
            call.identity,
            ("reuse", "dim") if call.reused else ("run", "bold"),
            f"{call.usage.cost:f}",
            ("outside effects", "yellow") if call.effects and not call.reused else "",
        ]
        for call in calls
    ]
    print_table(rows, ["CALL", "WOULD", "COST", ""])
    say()
    if input_paths:
        say(f"The input would differ at {cells.paths(input_paths)}.")
    reused = sum(call.reused for call in calls)
    say(f"A fork would reuse {reused} and run {len(calls) - reused}. None was made.")
    if refusal:
        say(f"It would be refused. {refusal}")


def print_comparison(comparison: Comparison, a: RunReport, b: RunReport) -> None:
    rows: list[list[Cell]] = []
    for diff in comparison.calls:
        inputs = f"input differs at {cells.paths(diff.input_paths)}" if diff.input_paths else ""
        rows.append([diff.identity, _verdict(diff), _side(diff.a), _side(diff.b), inputs])
        if diff.a and diff.b:
            rows += _changes(diff.output_paths, diff.a.outcome, diff.b.outcome)
    own = ("changed", "yellow") if comparison.output_paths else ("same", "dim")
    rows.append(["(the task itself)", own, _ending(a.outcome), _ending(b.outcome), ""])
    rows += _changes(comparison.output_paths, a.outcome, b.outcome)
    print_table(rows, ["CALL", "OUTCOME", "A", "B", ""])
    say()
    for name, run in (("A", a), ("B", b)):
        say(f"{name} spent {run.spent.cost:f} and inherited {run.inherited.cost:f}.")
    changed = sum(diff.changed for diff in comparison.calls)
    verdict = "differ" if comparison.changed else "are the same"
    say(f"The runs {verdict}. Calls changed: {changed} of {len(comparison.calls)}.")


def _verdict(diff: CallDiff) -> Cell:
    if diff.a is None or diff.b is None:
        return f"only in {'A' if diff.a else 'B'}", "yellow"
    return ("changed", "yellow") if diff.changed else ("same", "dim")


def _side(call: Call | None) -> Cell:
    if call is None:
        return "-"
    return (_reuse(call), "yellow" if call.stale else "") if call.reused else _status(call)


def _changes(
    pointers: Sequence[str], a: Outcome[Json] | None, b: Outcome[Json] | None
) -> list[list[Cell]]:
    rows: list[list[Cell]] = []
    for pointer in pointers[: cells.MOST_PATHS]:
        texts = [_part(outcome, pointer) for outcome in (a, b)]
        start = _excerpt_start(*texts)
        label = f"{shorten(pointer)}: " if pointer else ""
        for side, style, text in zip("AB", ("red", "green"), texts, strict=True):
            excerpt = shorten(f"...{text[start:]}" if start else text)
            rows.append([(f"  {side} {label}{excerpt}", style)])
    if len(pointers) > cells.MOST_PATHS:
        rows.append([f"  and {len(pointers) - cells.MOST_PATHS} more, which --json lists"])
    return rows


def _excerpt_start(a: str, b: str) -> int:
    if shorten(a) == a and shorten(b) == b:
        return 0
    parting = (index for index, (x, y) in enumerate(zip(a, b, strict=False)) if x != y)
    return max(0, next(parting, min(len(a), len(b))) - _LEAD_IN)


def _part(outcome: Outcome[Json] | None, pointer: str) -> str:
    if outcome is None:
        return "(no outcome yet)"
    if not isinstance(outcome, Completed) and not pointer:
        return f"{outcome.status}: {explain(outcome)}"
    whole = outcome.result if isinstance(outcome, Completed) else as_json(outcome)
    try:
        return literal(value_at(whole, steps_of(pointer)))
    except LookupError:
        return "(absent)"


def _status(task: TaskInfo[Any] | Call) -> Cell:
    return _ending(task.outcome) if task.status == "terminal" else task.status


def _ending(outcome: Outcome[Any] | None) -> Cell:
    return cells.styled(outcome.status) if outcome else "live"


def _reuse(call: Call) -> str:
    if call.edited:
        return "edited"
    return "reused, stale" if call.stale else "reused" if call.reused else ""


def _usage(usage: Usage) -> str:
    return f"{usage.cost:f} ({usage.input_tokens} tokens in, {usage.output_tokens} out)"


def _duration(start: datetime | None, end: datetime | None) -> str:
    if start is None or end is None:
        return "-"
    return cells.duration((end - start).total_seconds())
