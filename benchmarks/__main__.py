"""Measure perdure beside its peers. The tables go to standard output, and progress to error."""

import argparse
import signal
import sys

from attrs import evolve

from benchmarks import peers, report
from benchmarks.running import function_of, measure_all, new_trial, progress, start_server
from benchmarks.workloads import GROUPS, PEERS, SYSTEMS, WORKLOADS


def add_names(parser, option, choices, default):
    def names(given):
        if unknown := set(given.split(",")) - set(choices):
            raise argparse.ArgumentTypeError(f"{unknown.pop()!r} is not one of {listed}")
        return given.split(",")

    listed = ", ".join(choices)
    parser.add_argument(option, type=names, default=default, metavar="A,B", help=f"of: {listed}")


def positive(kind):
    def number(given):
        if not kind(given) > 0:
            raise argparse.ArgumentTypeError("give a number above 0")
        return kind(given)

    return number


def parse_options():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add_names(parser, "--only", [*GROUPS, *WORKLOADS], list(GROUPS))
    add_names(parser, "--systems", SYSTEMS, SYSTEMS)
    parser.add_argument("--rounds", type=positive(int), help="by default 3 for speed, else 1")
    parser.add_argument("--scale", type=positive(float), default=1, help="multiplies every size")
    parser.add_argument(
        "--foreground",
        metavar="WORKLOAD[:STYLE]",
        help="run perdure once in this process, for a profiler: many, or many:phases",
    )
    parser.add_argument(
        "--profile", metavar="FILE", help="with --foreground: run the timed part under cProfile"
    )
    options = parser.parse_args()
    if options.profile and not options.foreground:
        parser.error("--profile needs --foreground")
    return options


def narrowed(workload, options):
    return evolve(
        workload,
        sizes=tuple(size and max(2, round(size * options.scale)) for size in workload.sizes),
        entrants=[each for each in workload.entrants if each.system in options.systems],
    )


def run_in_foreground(options):
    name, _, style = options.foreground.partition(":")
    if name not in WORKLOADS:
        sys.exit(f"There is no workload {name!r}. Use one of {', '.join(WORKLOADS)}.")
    workload = narrowed(WORKLOADS[name], options)
    ours = [each for each in WORKLOADS[name].entrants if each.system == "perdure"]
    entrant = next((each for each in ours if each.style.startswith(style)), None)
    if entrant is None:
        sys.exit(f"{name} has no style {style!r}. It has {[each.style for each in ours]}.")
    size = workload.sizes[-1]
    with start_server() as server, new_trial(server, workload, size, options.profile) as trial:
        print(f"The database is {trial.url}", file=sys.stderr)
        print(progress(workload, entrant, size, trial.run(function_of(entrant))))


def chosen_groups(options):
    for name, group in GROUPS.items():
        asked = [each for each in group.workloads if {name, each.name} & set(options.only)]
        workloads = [narrowed(each, options) for each in asked]
        if workloads := [each for each in workloads if each.entrants]:
            yield name, workloads, options.rounds or group.rounds


def run_groups(options):
    groups = list(chosen_groups(options))
    entrants = [each for _, workloads, _ in groups for one in workloads for each in one.entrants]
    peer_versions, failed = {}, False
    if any(entrant.system in PEERS for entrant in entrants):
        print("Installing the newest peers", file=sys.stderr)
        peers.install_newest()
        peer_versions = peers.versions()
    with start_server() as server:
        for name, workloads, rounds in groups:
            results = [(each, measure_all(server, each, rounds)) for each in workloads]
            failed |= any(None in each for _, trials in results for each in trials.values())
            print(report.section(name, results, rounds), flush=True)
        print(report.circumstances(server.url, peer_versions))
    if failed:
        sys.exit("Some measurements failed. Their errors are above.")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the server is stopped
    options = parse_options()
    (run_in_foreground if options.foreground else run_groups)(options)
