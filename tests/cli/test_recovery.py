"""`perdure tasks list`, `retry`, `abort` and `undo` with filters, and `perdure eval`."""

import asyncio

import pytest

from perdure import Context, durable
from tests.cli.helpers import gate
from tests.recovery.bank import Bank

paid = []


@durable("judge")
async def judge(ctx: Context, claim: dict) -> int:
    ctx.record_usage("model", cost=0.01)
    return claim["cents"] * (2 if claim["generous"] and claim["cents"] == 7 else 1)


@durable("pay out", effects=True)
async def pay_out(ctx: Context, cents: int) -> None:
    paid.append(cents)


@durable("support")
async def support(ctx: Context, claim: dict) -> None:
    await ctx.call(pay_out, await ctx.call(judge, claim))


SUPPORT = [support, judge, pay_out]
EVAL = ["eval", f"{__name__}:SUPPORT", "--name", "support"]


def half_marks(source, fork):
    return 0.5


@pytest.fixture
def bank():
    return Bank()


@pytest.fixture
async def runs(perdure, open_worker, bank):
    """By card: one checkout that has completed, and three that have faulted."""

    @durable("checkout")
    async def checkout(ctx, card):
        await ctx.call(bank.charge, card)

    worker = await open_worker(checkout, bank.charge, poll=0.05)
    bank.broken, runs = {"b", "c", "d"}, {}
    for card, tenant in zip("abcd", ["acme", "acme", "acme", "zenith"], strict=True):
        runs[card] = await worker.start(checkout, card, request_id=card, labels={"tenant": tenant})
        await runs[card].wait(30)
    bank.broken = set()
    return runs


async def endings(runs):
    return [(await run.wait(30)).status for run in runs.values()]


async def test_a_list_is_narrowed_by_each_filter(perdure, runs):
    async def cards(*filters):
        listed = await perdure("tasks", "list", "--top-level", "--json", *filters)
        by_id = {run.id: card for card, run in runs.items()}
        return "".join(by_id[item["id"]] for item in listed.json["items"])

    assert await cards("--label", "tenant=acme") == "cba"
    assert await cards("--label", "tenant=acme", "--outcome", "faulted") == "cb"
    assert await cards("--request-id", "d") == "d"
    assert await cards("--since", "1h ago") == "dcba"
    for nothing in ("--until=1h ago", "--label=tenant=x", "--request-id=x", "--undo-failed"):
        assert await cards(nothing) == ""


@pytest.mark.parametrize("command", ["list", "retry", "abort", "undo"])
@pytest.mark.parametrize("malformed", ["--label=tenant", "--outcome=broke", "--since=01/02/2026"])
async def test_a_malformed_filter_is_an_error(perdure, open_client, command, malformed):
    await open_client()
    assert malformed.split("=")[1] in (await perdure("tasks", command, malformed)).error


@pytest.mark.parametrize("command", ["retry", "abort", "undo"])
@pytest.mark.parametrize("arguments", [[], ["--dry-run"], ["abcd", "--name", "checkout"]])
async def test_it_takes_an_id_or_else_filters(perdure, open_client, command, arguments):
    await open_client()
    assert "or some filters" in (await perdure("tasks", command, *arguments)).error


@pytest.mark.parametrize("blank", ["--name=", "--conversation=", "--since=", "--label="])
async def test_a_blank_filter_never_stands_for_all_tasks(perdure, runs, bank, blank):
    assert (await perdure("tasks", "undo", blank)).status == 2
    await endings(runs)
    assert bank.kept == ["a"]


async def test_one_retry_finishes_all_that_match_and_a_dry_run_none(perdure, runs, bank):
    retry = ["tasks", "retry", "--outcome", "faulted", "--label", "tenant=acme"]
    assert (await perdure(*retry, "--dry-run")).lines == [
        runs["c"].id,
        runs["b"].id,
        "Tasks that match: 2. None was retried.",
    ]
    assert await endings(runs) == ["completed", "faulted", "faulted", "faulted"]
    assert (await perdure(*retry)).lines == ["Retried: 2 of 2 tasks."]
    assert await endings(runs) == ["completed", "completed", "completed", "faulted"]
    assert bank.kept == ["a", "b", "c"]


async def test_a_refusal_is_reported_and_does_not_stop_the_rest(perdure, runs, bank):
    retried = await perdure("tasks", "retry", "--name", "checkout", "--json")
    assert (retried.status, list(retried.json["refused"])) == (1, [runs["a"].id])
    assert (await endings(runs), bank.kept) == (["completed"] * 4, list("abcd"))


async def test_an_undo_that_failed_is_found_and_retried(perdure, runs, bank):
    bank.unrefundable = {"a"}
    assert (await perdure("tasks", "undo", "--outcome", "completed")).status == 0
    await endings(runs)
    assert "undo failed" in (await perdure("tasks", "list", "--undo-failed")).out
    bank.unrefundable = set()
    assert (await perdure("tasks", "retry", "--undo-failed")).lines == ["Retried: 1 of 1 tasks."]
    await endings(runs)
    assert (bank.kept, len(bank.charged)) == ([], 4)


async def test_an_abort_takes_the_live_tasks_that_match(perdure, worker):
    for tenant in ("acme", "acme", "zenith"):
        await perdure("tasks", "start", gate.name, "key", "--label", f"tenant={tenant}")
    abort = ["tasks", "abort", "--label", "tenant=acme"]
    assert len((await perdure(*abort, "--dry-run", "--json")).json["matched"]) == 2
    assert (await perdure(*abort)).lines == ["Aborted: 2 of 2 tasks."]
    assert [info.abort_requested async for info in worker.tasks()] == [True, True, False]


async def store_claims(open_worker, count):
    paid.clear()
    worker = await open_worker(*SUPPORT, poll=0.05)
    runs = [await worker.start(support, {"cents": n, "generous": False}) for n in range(count)]
    await asyncio.gather(*(run.result(60) for run in runs))
    return runs


async def test_an_eval_of_fifty_runs_catches_one_larger_refund_and_pays_none(perdure, open_worker):
    runs = await store_claims(open_worker, 50)
    found = await perdure(*EVAL, "--set", "generous=true")
    assert found.lines[0].startswith(runs[7].id)
    assert found.lines[0].endswith("would have new effects in pay out:0")
    assert found.lines[-3:] == [
        "Runs: 50, of which 1 changed.",
        "Calls that ran: 50, for 0.50.",
        "Failed: 1 of 50 runs would have had new outside effects.",
    ]
    assert (found.status, "50 of 50" in found.err, sorted(paid)) == (1, True, list(range(50)))


async def test_an_evals_status_follows_its_gates(perdure, open_worker):
    await store_claims(open_worker, 3)

    async def failures(*options):
        found = await perdure(*EVAL, "--json", *options)
        assert found.status == bool(found.json["failures"])
        return " ".join(found.json["failures"])

    assert "No call ran" in await failures()
    assert await failures("--before=judge", "--strict") == ""
    assert "would cost" in await failures("--before=judge", "--max-cost-ratio=0.5")
    assert "spending limit" in await failures("--before=judge", "--spend=0.01", "--concurrency=1")
    scored = ["--before=judge", f"--score={__name__}:half_marks"]
    assert "mean score is 0.5" in await failures(*scored, "--min-score=0.6")
    assert "--score" in (await perdure(*EVAL, "--before=judge", "--min-score=0.6")).error
    assert sorted(paid) == [0, 1, 2]
