"""What a fork inherits, and how it is kept on its source's path."""

import psycopg
import pytest

from perdure import Doc, NotFound, Refused, durable, transaction
from tests.calls.helpers import ended, identities, note, reuse, spy
from tests.tasks.helpers import Gate, echo, ending, home, kinds, order, outcome, result

first, second, item = (spy(name, []) for name in ("first", "second", "item"))
CALLEES = {function.name: function for function in (first, second, item)}


@durable("script")
async def script(ctx, steps):
    """A name is a call, and a list is a keyed map."""
    return [
        await (ctx.call(CALLEES[s], s) if isinstance(s, str) else ctx.map(item, s, key=str))
        for s in steps
    ]


@pytest.fixture
def run_script(launch):
    async def run(*steps):
        return await ended(await launch(script, *CALLEES.values(), input=list(steps)))

    return run


async def test_a_fork_has_the_entries_and_documents_of_its_cut(
    launch, client, database_url, schema
):
    words = Doc("words", list[str], history="rewindable", fork="as_of")

    @transaction("write")
    async def write(tx, word):
        tx.append(word, None)
        (await tx.doc(words)).append(word)

    @durable("subject")
    async def subject(ctx, suffix):
        for letter in "abc":
            await ctx.call(write, letter + suffix)

    async def written(handle):
        await result(handle)
        assert await (await home(client, handle)).read(words) == await kinds(client, handle)
        return " ".join(await kinds(client, handle))

    def stored_rows():
        with psycopg.connect(database_url) as connection:
            query = f"SELECT t::text FROM {schema}.tasks t"
            return set(connection.execute(query))

    source = await ended(await launch(subject, write, input="1"))
    before = stored_rows(), await source.inspect(), await source.history()
    stale = await outcome(await source.fork(before="write:2", input="2"))
    assert "write:0 is stale" in stale.message
    fork = await source.fork(before="write:2", input="2", on_stale="reuse")
    assert await written(fork) == "a1 b1 c2"
    earlier = await fork.fork(before="write:1", input="3", on_stale="reuse")
    assert await written(earlier) == "a1 b3 c3"
    assert (
        await written(await earlier.fork(before="write:2", input="4", on_stale="reuse"))
        == "a1 b3 c4"
    )
    assert await written(await earlier.fork(before="write", input="5")) == "a5 b5 c5"
    assert await written(source) == "a1 b1 c1"
    assert before[0] <= stored_rows()
    assert before[1:] == (await source.inspect(), await source.history())


async def test_what_a_reused_item_wrote_after_the_cut_is_not_inherited(launch, client):
    @durable("subject")
    async def subject(ctx, _):
        await ctx.map(note, list("abc"), concurrency=1)

    fork = await (await ended(await launch(subject, note))).fork(before="test.note:1")
    await result(fork)
    assert list((await reuse(fork)).values()) == ["reused", "ran", "reused"]
    assert await kinds(client, fork) == ["a", "b"]


async def test_a_fork_has_the_memos_and_delays_from_before_its_cut_only(launch):
    @durable("subject")
    async def subject(ctx, run):
        early = await ctx.memo("early", run)
        await ctx.delay(3600 * run)
        await ctx.call(echo, None)
        return [early, await ctx.memo("late", run)]

    source = await ended(await launch(subject, input=0))
    assert await result(await source.fork(before="test.echo", input=1)) == [0, 1]


async def test_a_fork_of_a_fork_keeps_a_memo_that_follows_a_shortened_map(launch):
    @durable("subject")
    async def subject(ctx, keys):
        await ctx.map(item, keys, key=str)
        kept = await ctx.memo("kept", keys)
        await ctx.call(first, None)
        await ctx.call(second, None)
        return kept

    source = await ended(await launch(subject, *CALLEES.values(), input=list("abc")))
    fork = await source.fork(before="second", input=["a"])
    assert await result(fork) == list("abc")
    assert await result(await fork.fork(before="first")) == list("abc")


async def test_a_fork_has_the_signals_that_were_received_before_its_cut_only(launch):
    gate = Gate()

    @durable("subject")
    async def subject(ctx, _):
        used = await ctx.receive(order, key="used")
        await ctx.call(echo, None)
        await gate.hold()
        return [used, await ctx.receive(order, key="kept"), await ctx.receive(order, key="late")]

    source = await launch(subject)
    for key in ("kept", "used"):
        await source.signal(order, key, key=key)
    await gate.reached()
    await source.signal(order, "late", key="late")
    gate.open()
    fork = await (await ended(source)).fork(before="test.echo")
    for key in ("kept", "late"):
        assert await fork.signal(order, "anew", key=key) == "delivered"
    assert await result(fork) == ["used", "anew", "anew"]


async def test_a_reused_result_is_the_same_to_the_last_digit_and_key(launch):
    value = {"z": 10**30, "a": [1.0, -0.0, 1e-7, True, "\0é"]}

    @durable("subject")
    async def subject(ctx, _):
        got = await ctx.call(echo, value)
        await ctx.call(echo, None)
        return repr(got)

    source = await launch(subject)
    assert await result(source) == await result(await source.fork(before="test.echo:1"))


async def test_a_live_task_is_refused_and_an_aborted_one_can_be_forked(launch):
    gate = Gate()

    @durable("subject")
    async def subject(ctx, _):
        await ctx.call(echo, None)
        await gate.hold()
        return "done"

    source = await launch(subject)
    await gate.reached()
    for method in (source.fork, source.preview_fork):
        with pytest.raises(Refused, match="ended"):
            await method(before="test.echo")
    await source.abort()
    assert await ending(source) == "aborted"
    gate.open()
    assert await result(await source.fork(before="test.echo")) == "done"


async def test_a_run_with_no_calls_has_no_cut(run_script):
    with pytest.raises(NotFound, match="no calls"):
        await (await run_script()).fork(before="first")


@pytest.mark.parametrize(
    ("steps", "names"),
    [
        (["item", "second"], ("item", "first")),
        (["second"], ("second", "first")),
    ],
)
async def test_a_fork_that_strays_before_its_cut_faults_if_it_reuses_stale_calls(
    run_script, steps, names
):
    source = await run_script("first", "second")
    assert await result(await source.fork(before="second", input=steps)) == steps
    fault = await outcome(await source.fork(before="second", input=steps, on_stale="reuse"))
    assert fault.status == "faulted"
    assert all(part in fault.message for part in (*names, "earlier cut"))


async def test_a_fork_may_go_anywhere_from_its_cut_on(run_script):
    source = await run_script("first", "second", "first")
    fork = await source.fork(before="second", input=["first", "second", ["a"]])
    assert await result(fork) == ["first", "second", ["a"]]
    for steps in (["first", "first", "second"], ["first", ["a"], "second"]):
        assert (
            await result(await source.fork(before="second", input=steps, on_stale="reuse")) == steps
        )


@pytest.mark.parametrize("keys", [["c", "new", "a"], ["new"], []])
async def test_a_maps_new_keys_run_and_its_dropped_keys_are_left_out(run_script, keys):
    source = await run_script(list("abc"), "second")
    fork = await source.fork(before="second", input=[keys, "second"])
    assert await result(fork) == [keys, "second"]
    items = [(f"item:key:{key}", "ran" if key == "new" else "reused") for key in keys]
    assert list((await reuse(fork)).items()) == [*items, ("second:0", "ran")]


async def test_a_fork_may_drop_the_item_at_which_it_was_cut(run_script):
    source = await run_script(list("ab"), "second")
    await result(fork := await source.fork(before="item:key:b", input=[["a"], "second"]))
    assert await identities(fork) == ["item:key:a", "second:0"]


async def test_a_shorter_map_does_not_hand_its_results_to_the_call_at_the_cut(launch):
    @durable("subject")
    async def subject(ctx, pages):
        await ctx.map(echo, pages)
        return await ctx.call(echo, "summary")

    source = await ended(await launch(subject, input=["page 1", "page 2"]))
    ended_as = await outcome(await source.fork(before="test.echo:2", input=["page 1"]))
    assert ended_as.status == "faulted" or ended_as.result == "summary"


async def test_a_fork_before_the_item_that_failed_a_map_runs_that_item(launch):
    gate = Gate()

    @durable("fetch")
    async def fetch(ctx, page):
        await (gate.hold() if page["key"] == "slow" else gate.reached())
        return 1 // page["divisor"]

    @durable("subject")
    async def subject(ctx, divisor):
        pages = [{"key": "slow", "divisor": 1}, {"key": "broken", "divisor": divisor}]
        return await ctx.map(fetch, pages, key=lambda page: page["key"])

    source = await launch(subject, fetch, input=0)
    assert await ending(source) == "faulted"
    gate.open()
    assert await result(await source.fork(before="fetch:key:broken", input=1)) == [1, 1]


@pytest.mark.parametrize("options", [{"effects": True}, {"replay": "unsafe"}])
async def test_a_fork_that_would_repeat_an_effect_at_any_depth_is_refused(launch, options):
    ran = []
    send = spy("send", ran, **options)

    @durable("notify")
    async def notify(ctx, _):
        await ctx.call(send, None)

    @durable("subject")
    async def subject(ctx, _):
        for callee in (first, notify, second):
            await ctx.call(callee, None)

    source = await ended(await launch(subject, notify, send, first, second))
    after_it = await ended(await source.fork(before="second"))
    for run in (source, after_it):
        preview = await run.preview_fork(before="first")
        assert [call.identity for call in preview if call.effects] == ["notify:0/send:0"]
        with pytest.raises(Refused, match=r"notify:0/send:0.*repeat_effects"):
            await run.fork(before="first")
    assert len(ran) == 1
    await result(await source.fork(before="first", repeat_effects=True))
    assert len(ran) == 2


async def test_new_keys_run_in_a_map_that_was_empty_in_the_source(run_script):
    source = await run_script([], "second")
    fork = await source.fork(before="second", input=[["new"], "second"])
    assert await result(fork) == [["new"], "second"]
