"""What a run did and found."""

from collections import Counter
from statistics import median

from attrs import frozen

from tests.chaos.losses import Losses

_MEMORY_ROWS = 10
_PROBLEMS_SHOWN = 20


def spread(seconds):
    return f"median {median(seconds):.2f} s, longest {max(seconds):.2f} s"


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
    resumptions: list[float]  # seconds from each new primary's first write to work on it
    losses: Losses | None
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
        ]
        if self.resumptions:
            lines.append(
                f"New primaries: {len(self.resumptions)}. From the first write that each accepted"
                f" to the first task completed: {spread(self.resumptions)}"
            )
        if self.losses:
            lines.append(
                f"Orders sent again, since Postgres may have lost a part: {self.losses.doubted:,}."
                f" Acknowledged tasks that it did lose: {self.losses.tasks:,}"
            )
        lines += ["", "Resident memory of the worker that is never killed:"]
        last = len(self.samples) - 1
        for index in sorted({last * row // _MEMORY_ROWS for row in range(_MEMORY_ROWS + 1)}):
            at = self.samples[index]
            lines.append(f"{at.seconds:>7.0f} s {at.tasks:>9,} tasks {at.megabytes:>7.1f} MiB")
        if not self.problems:
            verdict = f"Nothing {'else ' if self.losses else ''}was lost, doubled or stuck."
            return "\n".join([*lines, "", verdict])
        lines += ["", f"Problems: {len(self.problems):,}"]
        return "\n".join(lines + [f"  {problem}" for problem in self.problems[:_PROBLEMS_SHOWN]])
