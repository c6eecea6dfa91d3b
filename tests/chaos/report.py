"""What a run did and found."""

from collections import Counter

from attrs import frozen

_MEMORY_ROWS = 10
_PROBLEMS_SHOWN = 20


@frozen
class Sample:
    seconds: float
    tasks: int
    megabytes: float


@frozen
class Report:
    seed: int
    faults: Counter
    tasks: Counter  # by name
    endings: Counter
    orders: Counter
    requests: int
    repeats: int
    samples: list[Sample]
    problems: list[str]

    def __str__(self):
        lines = [f"Chaos run with seed {self.seed}, {self.samples[-1].seconds:.0f} s"]
        for title, counts in [
            ("Faults", self.faults),
            ("Tasks", self.tasks),
            ("Orders", self.orders),
        ]:
            lines += ["", f"{title}: {counts.total():,}"]
            lines += [f"{count:>9,}  {kind}" for kind, count in counts.most_common()]
        lines += [
            "",
            "Endings: " + ", ".join(f"{n:,} {end}" for end, n in self.endings.most_common()),
            f"Requests acknowledged: {self.requests:,}, of which {self.repeats:,} as repeats",
            "",
            "Resident memory of the worker that is never killed:",
        ]
        last = len(self.samples) - 1
        for index in sorted({last * row // _MEMORY_ROWS for row in range(_MEMORY_ROWS + 1)}):
            at = self.samples[index]
            lines.append(f"{at.seconds:>7.0f} s {at.tasks:>9,} tasks {at.megabytes:>7.1f} MiB")
        if not self.problems:
            return "\n".join([*lines, "", "Nothing was lost, doubled or stuck."])
        lines += ["", f"Problems: {len(self.problems):,}"]
        return "\n".join(lines + [f"  {problem}" for problem in self.problems[:_PROBLEMS_SHOWN]])
