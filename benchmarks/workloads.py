"""What is measured, by whom, at which size, and against which target."""

from attrs import evolve, frozen

PEERS = ("absurd", "dbos", "langgraph")
SYSTEMS = ("perdure", *PEERS, "floor")


@frozen
class Figure:
    """One of the numbers that a workload's function returns."""

    key: str
    unit: str
    higher_is_better: bool = False
    ratio: float | None = None  # the target, against the best peer or the smallest size
    limit: float | None = None  # the target, in its own unit


@frozen
class Entrant:
    system: str
    function: str  # as `module:name`, in `systems/`
    style: str = ""  # each of perdure's gets a row; of a peer's, the best counts


@frozen
class Workload:
    name: str
    title: str  # `{size}` is filled in
    sizes: tuple[int, ...]  # with several, they are compared with each other
    entrants: list[Entrant]
    figures: list[Figure]
    workers: int = 0  # separate worker processes
    delay: float = 0  # seconds added to each round trip to the database
    counts_statements: bool = False  # which costs some speed, so it is done apart


def in_both_styles(function):
    return [Entrant("perdure", f"perdure:{function}_{s}", s) for s in ("calls", "phases")]


def alone(function):
    return [Entrant("perdure", function)]


def peers(function, systems=PEERS):
    return [Entrant(system, f"{system}:{function}") for system in systems]


def rate(unit="steps/s", ratio=None):
    return Figure("rate", unit, higher_is_better=True, ratio=ratio)


FLOOR = Entrant("floor", "floor:updates")
# LangGraph's library has no workers: a run belongs to the process that invokes it.
WITH_WORKERS = ("absurd", "dbos")
COSTS = [Figure("statements", "statements/step"), Figure("wal", "WAL bytes/step")]
CONVERSATION_TIMES = [
    Figure("append_ms", "ms to append"),
    Figure("fork_ms", "ms to fork"),
    Figure("as_of_ms", "ms to read `as_of`"),
]

chain = Workload(
    "chain",
    "Chain of {size} steps",
    (500,),
    [*in_both_styles("chain"), *peers("chain"), FLOOR],
    [rate(ratio=1.5)],
)
many = Workload(
    "many",
    "Many: {size} runs of 5 steps",
    (500,),
    [*in_both_styles("many"), *peers("many"), FLOOR],
    [rate(ratio=4)],
)
fan_out = Workload(
    "fan-out",
    "Fan-out of {size} children",
    (500,),
    [
        *in_both_styles("fan_out"),
        Entrant("absurd", "absurd:fan_out_steps", "steps"),
        Entrant("absurd", "absurd:fan_out_tasks", "tasks"),
        *peers("fan_out", ["dbos", "langgraph"]),
        FLOOR,
    ],
    [rate("children/s", ratio=4)],
)
wake = Workload(
    "wake",
    "Wake an idle worker, {size} times",
    (40,),
    [*alone("perdure:wake"), *peers("wake", WITH_WORKERS)],
    [Figure("ms", "ms", ratio=0.7)],
    workers=1,
)
history = Workload(
    "history",
    "History of {size} appends",
    (1000,),
    [*alone("perdure:history"), *peers("history", ["langgraph"])],
    [
        rate("edits/s", ratio=2),
        Figure("stored", "MB", ratio=0.4),
        Figure("ms", "ms to read the middle", ratio=1),
    ],
)
submissions = Workload(
    "submissions",
    "Submit: {size} inputs to 100 conversations, each answered before the next",
    (1000,),
    [*alone("perdure:submissions_to_many"), *peers("submissions", WITH_WORKERS)],
    [rate("submissions/s", ratio=3)],
)
remote_submissions = evolve(
    submissions,
    name="remote-submissions",
    title=f"{submissions.title}, from a client",
    figures=[rate("submissions/s", ratio=1.5)],
    workers=1,
)
hot = Workload(
    "hot",
    "Submit: {size} inputs to one conversation, from 20 writers",
    (1000,),
    alone("perdure:submissions_to_one"),
    [rate("submissions/s")],
)
long_history = evolve(
    history, name="long-history", sizes=(10_000,), entrants=alone("perdure:history")
)


def busy_with(workers):
    title = f"{many.title}, each using 3 ms of CPU, on {workers} of the workers"
    entrants, figures = alone("perdure:busy"), [rate(), COSTS[0]]
    return Workload(
        f"busy-{workers}", title, (500,), entrants, figures, workers, counts_statements=True
    )


twice_as_busy = evolve(
    busy_with(2),
    name="twice-as-busy",
    title=f"{busy_with(2).title}, with twice as many in flight",
    sizes=(1000,),
    entrants=alone("perdure:twice_as_busy"),
)


def cost_of(workload):
    name = f"{workload.name}-cost"
    return evolve(workload, name=name, figures=COSTS, counts_statements=True)


def many_with(name, circumstance, systems, **changes):
    title = f"{many.title}, {circumstance}"
    entrants = [*in_both_styles("many"), *peers("many", systems)]
    return evolve(many, name=name, title=title, entrants=entrants, figures=[rate()], **changes)


SPEED = [submissions, remote_submissions, history, chain, many, fan_out, wake]

EXTRAS = [
    hot,
    long_history,
    *map(busy_with, [1, 2]),
    twice_as_busy,
    *map(cost_of, [chain, many, fan_out, submissions, remote_submissions]),
    many_with("one-worker", "a client and 1 worker", WITH_WORKERS, workers=1),
    many_with("two-workers", "a client and 2 workers", WITH_WORKERS, workers=2),
    many_with("delay", "2 ms from the database", PEERS, delay=0.002),
]

GROWTH = [
    Workload(
        "wide",
        "Children in a fan-out",
        (10_000, 100_000),
        in_both_styles("fan_out"),
        [rate("children/s"), Figure("memory", "peak MB", limit=500)],
    ),
    Workload(
        "stored",
        "Ended tasks stored under many, and a tenth as many sleeping",
        (0, 100_000, 1_000_000),
        alone("perdure_growth:many_among_stored"),
        [rate(ratio=0.8)],
    ),
    Workload(
        "long",
        "Entries in a conversation",
        (10_000, 100_000),
        alone("perdure_growth:long_conversation"),
        CONVERSATION_TIMES,
    ),
    Workload(
        "deep", "Depth of forks", (5, 50), alone("perdure_growth:deep_forks"), CONVERSATION_TIMES
    ),
    Workload(
        "idle",
        "Sleeping tasks under an idle worker",
        (10_000, 100_000),
        alone("perdure_growth:idle_worker"),
        [Figure("statement_rate", "statements/s", limit=5), Figure("memory", "MB", limit=100)],
        workers=1,
        counts_statements=True,
    ),
    Workload(
        "schedules",
        "Schedules under an idle worker",
        (100, 10_000),
        alone("perdure_schedules:idle_worker"),
        [
            Figure("statement_rate", "statements/s", limit=5),
            Figure("rate", "firings/s when all are due", higher_is_better=True),
        ],
        workers=1,
        counts_statements=True,
    ),
    Workload(
        "bulk",
        "Tasks that `start_many` starts",
        (10_000, 100_000),
        alone("perdure_schedules:bulk_start"),
        [rate("starts/s"), Figure("memory", "peak MB", ratio=1.2)],
    ),
    Workload(
        "parked",
        "Functions that wait for a day, through a deploy",
        (0, 100_000),
        alone("perdure_growth:parked_functions"),
        [
            Figure("memory", "MB in the worker, at most", limit=150),
            Figure("reruns", "reruns after the deploy", limit=0),
            Figure("ms", "ms for a new task", ratio=1.2),
        ],
        workers=1,
    ),
]

FLOW = [
    Workload(
        "backlog",
        "One tenant's pending tasks, on which a worker is busy",
        (0, 100_000),
        alone("perdure_flow:behind_backlog"),
        [
            Figure("urgent", "ms for an urgent task", ratio=10),
            Figure("tenant", "ms for another tenant's", ratio=10),
        ],
        workers=1,
    ),
    *(
        Workload(name, title, (0, size), alone(f"perdure_flow:beside_{name}"), [rate(ratio=0.9)])
        for name, title, size in (
            ("limit", "Tasks that a limit holds, beside many", 100_000),
            ("pause", "Tasks that a pause holds, beside many", 100_000),
            ("keys", "Keys of a limit that each hold a task, beside many", 10_000),
        )
    ),
]

AGENT = [
    Workload(
        "answer",
        "Tokens in a streamed answer",
        (10_000, 20_000),
        alone("perdure_agent:long_answer"),
        [
            Figure("cpu_ms", "ms of the worker's CPU", ratio=2.2),
            Figure("wal_kb", "WAL kB", ratio=2.2),
        ],
    ),
    Workload(
        "turns",
        "Turns in a conversation, each with a tool call",
        (50, 500),
        alone("perdure_agent:many_turns"),
        [
            Figure("wal", "WAL bytes/turn, at the end", ratio=1.1),
            Figure("ms", "ms/turn, at the end", ratio=1.2),
        ],
    ),
    Workload(
        "streams",
        "Answers that one worker streams at once, each for 5 s at 50 tokens/s",
        (20, 200),
        alone("perdure_agent:many_streams"),
        [
            Figure("seconds", "s for all", ratio=1.5),
            Figure("cpu", "% of a core"),
            Figure("memory", "peak MB"),
        ],
    ),
]

CONSOLE = [
    Workload(
        "pages",
        "Ended tasks stored under the console, and a tenth as many sleeping",
        (10_000, 1_000_000),
        alone("perdure_console:among_stored"),
        [
            Figure("overview", "ms for the overview", limit=300),
            Figure("failures", "ms for a group of failures", limit=300),
            Figure("count", "ms to count before a retry", limit=300),
            Figure("list", "ms to list tasks", limit=250),
            Figure("search", "ms to search", limit=250),
            Figure("miss", "ms to search in vain", limit=250),
            Figure("task", "ms for a task", limit=250),
            Figure("conversation", "ms for a conversation", limit=250),
            Figure("workers", "ms for the workers", limit=250),
            Figure("others", "ms for the slowest other page", limit=250),
        ],
    ),
    Workload(
        "tree",
        "Calls in a tree that the console shows",
        (1000, 10_000),
        alone("perdure_console:large_tree"),
        [
            Figure("list", "ms to list tasks", limit=250),
            Figure("task", "ms for its timeline", limit=500),
            Figure("fork", "ms to preview a fork", limit=1000),
            Figure("compare", "ms to compare", limit=1000),
        ],
    ),
]


@frozen
class Group:
    workloads: list[Workload]
    rounds: int


GROUPS = {
    "speed": Group(SPEED, 3),
    "extras": Group(EXTRAS, 1),
    "growth": Group(GROWTH, 1),
    "flow": Group(FLOW, 1),
    "agent": Group(AGENT, 1),
    "console": Group(CONSOLE, 1),
}
WORKLOADS = {workload.name: workload for group in GROUPS.values() for workload in group.workloads}
