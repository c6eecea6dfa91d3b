"""A support ticket is answered wrongly, and then forked, inspected and compared."""

from decimal import Decimal

import pytest
from attrs import evolve, frozen
from structlog.testing import capture_logs

from perdure import InvalidValue, NotFound, Usage, durable
from tests.calls.helpers import ended, reuse
from tests.tasks.helpers import UNKNOWN_ID, listed, outcome, result

TOPICS = ["refunds", "shipping", "returns", "warranty"]
LOOK_UPS = [f"look_up:key:{topic}" for topic in TOPICS]
CALLS = ["plan:0", *LOOK_UPS, "draft:0"]


@frozen
class Ticket:
    question: str
    prompt: str


TICKET = Ticket("Can I have a refund?", "be kind")
STRICTER = evolve(TICKET, prompt="be strict")
ANOTHER = evolve(TICKET, question="Where is my parcel?")


@pytest.fixture
def ran():
    return []


@pytest.fixture
async def source(launch, ran):
    def pay(ctx, name, cost):
        ran.append(name)
        ctx.record_usage("model", input_tokens=10, cost=Decimal(cost))

    @durable("plan")
    async def plan(ctx, question: str) -> list[str]:
        pay(ctx, "plan", "0.1")
        return TOPICS

    @durable("look_up")
    async def look_up(ctx, topic: str) -> str:
        pay(ctx, "look_up", "0.01")
        return f"policy on {topic}"

    @durable("draft")
    async def draft(ctx, input: tuple[Ticket, list[str]]) -> dict[str, str]:
        pay(ctx, "draft", "0.3")
        refund = "no" if input[0].prompt == "be strict" else "yes"
        return {"about": input[0].question, "refund": refund}

    @durable("answer")
    async def answer(ctx, ticket: Ticket) -> dict[str, str]:
        policies = await ctx.map(look_up, await ctx.call(plan, ticket.question), key=str)
        return await ctx.call(draft, (ticket, policies))

    return await ended(await launch(answer, plan, look_up, draft, input=TICKET))


async def test_a_fork_before_the_draft_pays_for_the_draft_alone(source, client, ran):
    fork = await source.fork(before="draft", input=STRICTER)
    assert (await result(fork))["refund"] == "no"
    assert ran[6:] == ["draft"]
    assert await reuse(fork) == {**dict.fromkeys(CALLS, "reused"), "draft:0": "ran"}
    old, new = await source.inspect(), await fork.inspect()
    assert (old.forked_from, old.cut, old.spent.cost) == (None, None, Decimal("0.44"))
    assert (new.forked_from, new.cut) == (source.id, "draft")
    assert (await fork.info()).input == {"question": TICKET.question, "prompt": "be strict"}
    assert new.spent == Usage(input_tokens=10, cost=Decimal("0.3"))
    assert new.inherited == Usage(input_tokens=50, cost=Decimal("0.14"))
    assert not {call.task_id for call in old.calls} & {call.task_id for call in new.calls}
    rows = (await client.compare(source.id, fork.id)).calls
    assert [(row.identity, row.changed) for row in rows] == [(c, c == "draft:0") for c in CALLS]
    assert (list(rows[-1].input_paths), list(rows[-1].output_paths)) == (["/0/prompt"], ["/refund"])


async def test_the_four_runs_make_fourteen_calls(source, ran):
    await result(await source.fork(before="draft", input=STRICTER))
    with capture_logs() as logs:
        await result(same_cut := await source.fork(before="draft", input=ANOTHER, on_stale="reuse"))
    assert list((await reuse(same_cut)).values()) == ["stale", *["reused"] * 4, "ran"]
    assert [event["call"] for event in logs if "stale" in event["event"]] == ["plan:0"]
    await result(early_cut := await source.fork(before="plan", input=ANOTHER))
    assert await reuse(early_cut) == dict.fromkeys(CALLS, "ran")
    assert len(ran) == 14


async def test_a_stale_call_faults_the_fork_on_request(source, ran):
    fault = await outcome(await source.fork(before="draft", input=ANOTHER, on_stale="fault"))
    assert fault.status == "faulted"
    assert "plan:0" in fault.message
    assert len(ran) == 6


@pytest.mark.parametrize(
    ("before", "rerun"),
    [("look_up", CALLS[1:]), (LOOK_UPS[1], [LOOK_UPS[1], "draft:0"]), ("draft:0", ["draft:0"])],
)
async def test_a_fork_runs_what_its_preview_says(source, client, ran, before, rerun):
    preview = await source.preview_fork(before=before)
    assert [(call.identity, call.reused) for call in preview] == [
        (identity, identity not in rerun) for identity in CALLS
    ]
    assert len(await listed(client)) == 7
    await result(fork := await source.fork(before=before))
    assert [identity for identity, how in (await reuse(fork)).items() if how == "ran"] == rerun
    assert len(ran) == 6 + len(rerun)
    assert not (await client.compare(source.id, fork.id)).changed


async def test_a_fork_of_a_fork_keeps_its_input_and_judges_staleness_afresh(source):
    first = await ended(await source.fork(before="draft", input=ANOTHER, on_stale="reuse"))
    same = await ended(await first.fork(before="draft", on_stale="reuse"))
    back = await ended(await first.fork(before="draft", input=TICKET))
    early = await ended(await same.fork(before="plan"))
    assert [(await reuse(run))["plan:0"] for run in (same, back, early)] == [
        "stale",
        "reused",
        "ran",
    ]
    assert (await result(early))["about"] == ANOTHER.question
    report = await same.inspect()
    assert (report.forked_from, report.inherited.cost) == (first.id, Decimal("0.14"))


async def test_a_process_with_no_task_code_forks_inspects_and_compares(source, client):
    handle = await client.task(source.id)
    fork = await handle.fork(before="draft", input={"question": "?", "prompt": "be strict"})
    assert await result(fork) == {"about": "?", "refund": "no"}
    assert (await fork.inspect()).spent.cost == Decimal("0.4")  # the plan and the draft
    assert (await client.compare(handle.id, fork.id)).changed


async def test_a_misfit_input_is_refused_where_its_type_is_known_and_else_faults(source, client):
    with pytest.raises(InvalidValue, match="prompt"):
        await source.fork(before="draft", input=Ticket("?", 5))
    assert len(await listed(client)) == 7
    untyped = await client.task(source.id)
    fault = await outcome(await untyped.fork(before="draft", input={"question": "?", "prompt": 5}))
    assert fault.status == "faulted"
    assert "prompt" in fault.message


async def test_bad_arguments_are_refused_and_an_unknown_cut_lists_the_calls(source, client):
    for before in ("drafts", "draft:1", "plan:0/draft", "", "/", "\0"):
        for method in (source.fork, source.preview_fork):
            with pytest.raises(NotFound, match=", ".join(CALLS)):
                await method(before=before)
    with pytest.raises(InvalidValue, match="before"):
        await source.fork(before=5)
    with pytest.raises(InvalidValue, match="on_stale"):
        await source.fork(before="draft", on_stale="ignore")
    with pytest.raises(NotFound):
        await client.compare(source.id, UNKNOWN_ID)
    assert len(await listed(client)) == 7


async def test_a_request_id_makes_one_fork(source):
    first, second = [await source.fork(before="draft", request_id="once") for _ in range(2)]
    assert (second.id, first.duplicate, second.duplicate) == (first.id, False, True)
