"""Functions of races, timeouts and task groups, none of whose reruns may take another path."""

from collections import defaultdict

from tests.chaos import journal
from tests.functions import programs

LANES = 2
TASKS = programs.TASKS


def tell(run, what, path, seen):
    if what == "effect":
        journal.own.write("program effect", order=run, path=path, seen=seen)


programs.Witness.tell = tell


def part(random, depth):
    seconds = random.choice([0, 0.02, 0.2])
    if depth == 0:
        leaves = [[kind, seconds, random.random() < 0.1] for kind in ("call", "step", "map")]
        return random.choice([*leaves, ["delay", seconds], ["signal", 0.3], ["read"]])
    several = [part(random, depth - 1) for _ in range(2)]
    return random.choice(
        [
            ["group", random.choice(programs.GROUPS), several],
            ["within", random.choice(programs.TIMEOUTS), random.choice([0.1, 0.5, 60]), several[0]],
            [random.choice(["finally_", "caught"]), several[0]],
            ["sequence", several],
        ]
    )


def plan(random):
    return {"program": part(random, 3)}


async def send(client, order):
    handle = await client.start(programs.program, order)
    for key in programs.signal_keys(order["program"]):
        await client.request(
            order, "signal", lambda key=key: handle.signal(programs.poke, 1, key=key)
        )
    await client.await_outcome(order, handle)


async def audit(evidence, orders):
    told = defaultdict(list)
    for record in evidence.records["program effect"]:
        told[record["order"]].append(("effect", record["path"], record["seen"]))
    for order in orders:
        if problems := list(evidence.check_started_once(order, programs.program, "completed")):
            yield problems[0]
            continue
        (info,) = evidence.started(order, programs.program)
        for path, seen in programs.stray_effects(told[order["id"]], info.outcome.result):
            yield f"{order['id']}: {path} ran after {seen}, which is off the path that was taken"
