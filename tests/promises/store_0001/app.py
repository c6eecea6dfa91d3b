"""The application whose tasks and documents are in the store."""

import asyncio
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from uuid import UUID

from attrs import frozen

from perdure import (
    Context,
    Doc,
    Fail,
    Json,
    Retry,
    Runtime,
    Signal,
    TaskId,
    Tx,
    durable,
    task,
    transaction,
)
from perdure.agent import (
    Agent,
    AskApproval,
    AssistantMessage,
    Compaction,
    Hooks,
    ModelUsage,
    ScriptedModel,
    ToolCall,
    ToolContext,
    ToolResult,
    tool,
)

# The store's clock starts here, so a week's sleep in it is long over, and a century's is not.
FIRST_DAY = datetime(2025, 1, 1, tzinfo=UTC)
WEEK = 7 * 86_400
CENTURY = 5200 * WEEK

ran = []  # the code that has run in this process
cut_off = None  # while the store is made: a list of the places where code has stopped for good


async def crash_here(place):
    if cut_off is not None:
        cut_off.append(place)
        await asyncio.Event().wait()


approval = Signal("approval", str)

board = Doc("board", dict[str, Json], initial=dict, history="rewindable", fork="as_of")
label = Doc("label", list[str], initial=list, fork="current")
scratch = Doc("scratch", list[str], initial=list, scope="task")
ledger = Doc("ledger", list[str], initial=list, scope="global", history="rewindable")
old_charter = Doc("charter", dict[str, Json], initial=dict, history="rewindable")
charter = Doc(
    "charter",
    dict[str, Json],
    version=2,
    history="rewindable",
    migrate=lambda value, version: {**value, "migrated from": version},
)


# ---- Values and outcomes ----


class Size(Enum):
    LARGE = "large"


@frozen
class Parcel:
    text: str
    price: Decimal
    sent: datetime
    due: date
    takes: timedelta
    code: UUID
    seal: bytes
    size: Size
    tags: frozenset[str]
    weights: dict[int, float]
    place: tuple[int, int] | None


PARCEL = Parcel(
    text="tea \0 \ud800 é 🫖 'quoted' \\ 100%",
    price=Decimal("9.50"),
    sent=FIRST_DAY,
    due=date(2025, 2, 28),
    takes=timedelta(days=2, microseconds=1),
    code=UUID(int=7),
    seal=b"\xff\x00",
    size=Size.LARGE,
    tags=frozenset("ba"),
    weights={2: 1.0, 1: 1e16},
    place=(-1, 2**70),
)


@durable("echo")
async def echo(ctx: Context, parcel: Parcel) -> Parcel:
    return parcel


@durable("go_wrong")
async def go_wrong(ctx: Context, how: str) -> None:
    raise Fail("declined", {"code": 51}) if how == "fail" else ValueError("a bug")


@durable("flaky", retry=Retry(2, delay=3600, max_delay=3600))
async def flaky(ctx: Context, _: None) -> int:
    if ctx.attempt == 1:
        raise ConnectionError
    return ctx.attempt


# ---- Sleeps, signals and waits ----


@task("nap")
async def nap(rt: Runtime[str, str]) -> None:
    await rt.memo("dream", rt.input)
    await rt.sleep(WEEK, then=wake_up(price=Decimal("1.10")))


@nap.phase
async def wake_up(rt: Runtime[str, str], price: Decimal) -> None:
    await rt.complete(f"{await rt.memo('dream', 'forgotten')} {price!r} {rt.wake.reason}")


@task("review")
async def review(rt: Runtime[int, list[str]]) -> None:
    await rt.sleep(rt.input, signals=[approval.key()], then=decide())


@review.phase
async def decide(rt: Runtime[int, list[str]]) -> None:
    values = [await rt.signal_value(approval, key=key) for key in ("default", "early")]
    await rt.complete([rt.wake.reason, *map(repr, values)])


@task("gather")
async def gather(rt: Runtime[TaskId[list[str]] | None, Json]) -> None:
    """Waits for a task of another family, or else for children of its own."""
    async with rt.commit() as tx:
        members = [rt.input] if rt.input else [tx.create_task(nap, dream) for dream in "ab"]
        policy = "any" if rt.input else "fail_fast"
        tx.wait(members, policy=policy, then=collect(members))


@gather.phase
async def collect(rt: Runtime[TaskId[list[str]] | None, Json], members: list[TaskId[Json]]) -> None:
    await rt.complete([outcome.result for outcome in await rt.outcomes(members)])


@task("leave_early")
async def leave_early(rt: Runtime[None, str]) -> None:
    async with rt.commit() as tx:
        tx.create_task(nap, "left behind")
        tx.complete("left")


# ---- A run to fork ----


@frozen
class Essay:
    topic: str
    tone: str


@durable("ask")
async def ask(ctx: Context, question: str) -> str:
    ran.append(f"ask {question}")
    ctx.record_usage("oracle", input_tokens=10, output_tokens=2, cost=Decimal("0.25"))
    return question.upper()


@durable("research")
async def research(ctx: Context, topic: str) -> str:
    facts = await ctx.map(ask, [f"{topic}/who", f"{topic}/why"], key=lambda question: question[-4:])
    return await ctx.call(ask, f"sum of {' and '.join(facts)}")


@durable("essay")
async def essay(ctx: Context, order: Essay) -> str:
    title = await ctx.memo("title", f"On {order.topic}")
    notes = await ctx.call(research, order.topic)
    return f"{title}: {await ctx.call(ask, f'{order.tone} {notes}')}"


# ---- Code that is running when its worker goes ----


@task("upload")
async def upload(rt: Runtime[None, Json]) -> None:
    async with rt.commit() as tx:
        (await tx.doc(scratch)).append("part 1")
        tx.checkpoint(send(part=2))


@upload.phase
async def send(rt: Runtime[None, Json], part: int) -> None:
    before = await rt.stored_output()
    rt.output("sending")
    token = await rt.memo("token", f"of start {rt.restarts}")
    await crash_here("upload")
    await rt.complete([part, token, rt.restarts, before, await rt.read(scratch)])


@durable("email", replay="unsafe")
async def email(ctx: Context, _: None) -> None:
    ran.append("email")
    await crash_here("email")


@task("booking")
async def booking(rt: Runtime[bool, None]) -> None:
    async with rt.commit() as tx:
        children = [tx.create_task(booking, False)] if rt.input else []
        tx.sleep(CENTURY, then=keep_booking(children))


@booking.phase
async def keep_booking(rt: Runtime[bool, None], children: list[TaskId[None]]) -> None:
    await rt.complete(None)


@booking.on_abort
async def cancel_booking(rt: Runtime[bool, None]) -> None:
    await crash_here("booking")
    ran.append(f"cancel {'trip' if rt.input else 'hotel'} at {rt.state.phase}")


@transaction("book_keeping")
async def book_keeping(tx: Tx, line: str) -> int:
    lines = await tx.doc(ledger)
    lines.append(line)
    return len(lines)


@durable("pack")
async def pack(ctx: Context, item: str) -> str:
    ran.append(f"pack {item}")
    if item == "jam":
        await crash_here("pack")
    return f"packed {item}"


@durable("order")
async def order(ctx: Context, items: list[str]) -> Json:
    quote = await ctx.call(ask, "price")
    line = await ctx.call(book_keeping, "ordered")
    approver = await ctx.receive(approval)
    packed = await ctx.map(pack, items, concurrency=1)
    return [quote, line, approver, packed, await ctx.call(book_keeping, "shipped")]


@durable("trial")
async def trial(ctx: Context, _: None) -> list[str | None]:
    return await asyncio.gather(ctx.delay(WEEK), ctx.receive(approval, timeout=CENTURY))


@task("desk")
async def desk(rt: Runtime[list[str], str]) -> None:
    if rt.input == ["second"]:
        await crash_here("desk")
    async with rt.commit() as tx:
        tx.complete("re: " + " + ".join(rt.input + await tx.boundary()))


# ---- An agent ----


@tool(replay="safe")
async def count(context: ToolContext, item: str) -> int:
    ran.append(f"count {item}")
    if item == "boots":
        await crash_here("count")
    return len(item)


@tool()
async def ship(context: ToolContext) -> None:
    ran.append("ship")
    context.output("loading the van")
    await context.memo("flush", None)  # a commit stores the output ahead of it
    await crash_here("ship")


@tool()
def refund(cents: int) -> str:
    ran.append("refund")
    return f"refunded {cents}"


CALLS = {
    "Count the hats.": [("count", {"item": "hats"})],
    "Do it all.": [
        ("count", {"item": "gloves"}),
        ("count", {"item": "boots"}),
        ("ship", {}),
        ("refund", {"cents": 500}),
    ],
}


async def respond(request, on_text):
    last = request.messages[-1]
    spent = ModelUsage(input_tokens=100, output_tokens=10, cost=Decimal("0.01"))
    if isinstance(last, ToolResult):
        results = [m for m in request.messages[-4:] if isinstance(m, ToolResult)]
        text = ", ".join(result.error or result.output for result in results)
        return AssistantMessage(text=text, usage=spent)
    if last.text in CALLS:
        calls = [
            ToolCall(id=f"{last.text[0]}{index}", name=name, arguments=arguments)
            for index, (name, arguments) in enumerate(CALLS[last.text])
        ]
        return AssistantMessage(tool_calls=calls, usage=spent)
    on_text("Once upon")
    await crash_here("model")
    on_text(" a time.")
    return AssistantMessage(text="Once upon a time.", usage=spent)


def guard(context, call):
    return AskApproval("It is money.", timeout=CENTURY) if call.name == "refund" else None


model = ScriptedModel(respond)
clerk = Agent(
    "clerk",
    model=model,
    tools=[count, ship, refund],
    compaction=Compaction(keep_recent_tokens=1),
    hooks=Hooks(before_tool=guard, before_compact=lambda context, messages: "There are 4 hats."),
)

# ---- What is in the store ----

# The first have a worker that stops cleanly, and the second one that goes without a word.
SETTLING = [echo, go_wrong, flaky, nap, review, gather, leave_early, essay, research, ask]
CRASHING = [upload, email, booking, order, ask, book_keeping, pack, trial, desk, clerk]

# Tasks and their inputs, by request id.
SETTLED = {
    "completed": (echo, PARCEL),
    "failed": (go_wrong, "fail"),
    "faulted": (go_wrong, "fault"),
    "aborted": (nap, "cut short"),
    "orphaned": ("retired", None),
    "retrying": (flaky, None),
    "sleeping": (nap, "of tea"),
    "expiring": (review, WEEK),
    "awaiting": (review, CENTURY),
    "waiting": (gather, None),
    "completing": (leave_early, None),
    "essay": (essay, Essay("bees", "pompous")),
}
CRASHED = {
    "running": (upload, None),
    "unsafe": (email, None),
    "unwinding": (booking, True),
    "calling": (order, ["tea", "jam", "oat"]),
    "dozing": (trial, None),
}
UNSTARTED = {"pending": (echo, PARCEL), "pending by name": ("go_wrong", "fail")}

# The forks of "essay", by request id.
ENDED_FORK = {"before": "ask", "input": Essay("wasps", "plain")}
NESTED_FORK = {"before": "research:0/ask:0", "input": Essay("bees", "brief")}

# Large enough for deltas to be worth storing.
PROSE = " ".join(f"Sentence {number}." for number in range(120))
CARDS = [{"title": f"Card {n}, with a title that is long enough", "done": False} for n in range(4)]
TICKED = {**CARDS[2], "done": True}
BOARDS = [
    {"prose": PROSE, "cards": CARDS[:3], "n": 1},
    {"prose": PROSE, "cards": CARDS, "n": 1.0},
    {"prose": f"🫖 {PROSE[:500]}\0{PROSE[520:]}", "cards": CARDS, "n": 1.0},
    {"prose": PROSE, "cards": [*CARDS[:2], TICKED, CARDS[3]], "n": True},
    {"prose": PROSE, "cards": [CARDS[3], CARDS[0], TICKED], "n": True},
    {"cards": [TICKED, "new", CARDS[3]], "prose": PROSE, "owner": None},
    {"owner": "Ada", "cards": [], "prose": PROSE},
]
