"""The results as Markdown."""

import os
import platform
import re
import statistics
from collections import defaultdict
from importlib.metadata import version
from pathlib import Path

import psycopg

from benchmarks.workloads import PEERS

NAMES = {"absurd": "Absurd", "dbos": "DBOS", "langgraph": "LangGraph", "floor": "Floor"}


def median(trials, figure):
    """None if any failed: the rest would make a flattering sample."""
    return None if None in trials else statistics.median(each[figure.key] for each in trials)


def number(value):
    if value is None:
        return "failed"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def judged(figure, value, baseline):
    """The cells for the ratio and the target."""
    ratio = value / baseline if value is not None and baseline else None
    shown = "" if ratio is None else f"{ratio:.2f}x"
    if figure.limit is not None:
        reached, goal, unit = value, figure.limit, ""
    else:
        reached, goal, unit = ratio, figure.ratio, "x"
    if goal is None or reached is None:
        return [shown, ""]
    met = reached >= goal if figure.higher_is_better else reached <= goal
    sign = "≥" if figure.higher_is_better else "≤"
    return [shown, f"{sign} {goal:g}{unit}: {'met' if met else '**missed**'}"]


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def titled(title, entrant):
    return f"{title} ({entrant.style})" if entrant.style else title


def best(figure, values):
    measured = [value for value in values if value is not None]
    return (max if figure.higher_is_better else min)(measured, default=None)


def rows_beside_peers(workload, trials, figure, others):
    [size] = workload.sizes
    title = workload.title.format(size=f"{size:,}")
    values = {each: median(trials[each, size], figure) for each in workload.entrants}
    by_system = defaultdict(list)
    for entrant, value in values.items():
        by_system[entrant.system].append(value)
    cells = [number(best(figure, by_system[each])) if each in by_system else "" for each in others]
    best_peer = best(figure, [value for peer in PEERS for value in by_system.get(peer, ())])
    ours = [
        [titled(title, each), figure.unit, number(value), *cells, *judged(figure, value, best_peer)]
        for each, value in values.items()
        if each.system == "perdure"
    ]
    return ours or [[title, figure.unit, "", *cells, "", ""]]


def beside_peers(results):
    present = {entrant.system for workload, _ in results for entrant in workload.entrants}
    others = [system for system in NAMES if system in present]
    rows = [
        row
        for workload, trials in results
        for figure in workload.figures
        for row in rows_beside_peers(workload, trials, figure, others)
    ]
    names = [NAMES[system] for system in others]
    return table(["Workload", "Unit", "perdure", *names, "To the best peer", "Target"], rows)


def across_sizes(results):
    rows = []
    for workload, trials in results:
        sizes = " → ".join(f"{size:,}" for size in workload.sizes)
        for entrant in workload.entrants:
            for figure in workload.figures:
                values = [median(trials[entrant, size], figure) for size in workload.sizes]
                shown = " → ".join(map(number, values))
                verdict = judged(figure, values[-1], values[0])
                rows.append([titled(workload.title, entrant), sizes, figure.unit, shown, *verdict])
    return table(["What grows", "Sizes", "Unit", "perdure", "Last to first", "Target"], rows)


def section(name, results, rounds):
    layout = across_sizes if len(results[0][0].sizes) > 1 else beside_peers
    method = "One round." if rounds == 1 else f"Medians of {rounds} interleaved rounds."
    return f"## {name.capitalize()}\n\n{layout(results)}\n\n{method}\n"


def processor():
    details = Path("/proc/cpuinfo")
    model = details.exists() and re.search(r"model name\s*: (.+)", details.read_text())
    return model[1] if model else platform.machine()


def circumstances(url, peer_versions):
    with psycopg.connect(url) as connection:
        postgres, fsync, synchronous = (
            connection.execute(f"SHOW {name}").fetchone()[0].split()[0]
            for name in ("server_version", "fsync", "synchronous_commit")
        )
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    versions = {name: version(name) for name in ("perdure", "psycopg")} | peer_versions
    return (
        f"- {platform.system()}, {os.cpu_count()} cores of {processor()}, {memory:.0f} GiB.\n"
        f"- Postgres {postgres} on the same machine, over TCP, with `fsync={fsync}` and"
        f" `synchronous_commit={synchronous}`.\n"
        f"- Python {platform.python_version()}, "
        + ", ".join(f"{name} {number}" for name, number in versions.items())
        + "."
    )
