"""An eval's gates hold under odd input, and its forks never come back to life."""

import math

import pytest

from perdure import DefinitionError, Doc, Refused, durable, transaction
from tests.functions.helpers import DAY, queue
from tests.tasks.helpers import result


@pytest.fixture
async def stored(perdure_harness, world):
    """A harness, and the id of a run in it that breaks if its input is "break"."""

    @durable("subject")
    async def subject(ctx, what):
        await ctx.call(world.act, what)

    async with perdure_harness(tasks=[subject, *world.tasks]) as harness:
        await result(source := await harness.start(subject, "work"))
        yield harness, source.id


async def test_a_score_that_is_no_number_misses_the_gate(stored):
    harness, id = stored
    found = await harness.evaluate([id], before="act", score=lambda source, fork: math.nan)
    assert found.failures(min_score=0.5) == ["The mean score is nan, and 0.5 is needed."]


async def test_a_run_that_is_listed_twice_is_tried_once(stored, world):
    harness, id = stored
    found = await harness.evaluate([id, id], before="act")
    assert (len(found.trials), world.effects) == (1, ["work", "work"])


@pytest.mark.parametrize(
    "option", [{"spending_limit": math.nan}, {"spending_limit": -1}, {"timeout": "10m"}]
)
async def test_a_limit_that_cannot_hold_is_refused_before_anything_runs(stored, world, option):
    harness, id = stored
    with pytest.raises(DefinitionError, match=next(iter(option))):
        await harness.evaluate([id], before="act", **option)
    assert world.effects == ["work"]


@pytest.mark.parametrize("action", ["retry", "fork", "preview_fork"])
async def test_an_evals_fork_is_refused_with_its_source(stored, action):
    harness, id = stored
    (trial,) = (await harness.evaluate([id], input=lambda _: "break")).trials
    assert trial.got_worse
    with pytest.raises(Refused, match=f"made by an eval.*{id}"):
        await getattr(await harness.task(trial.fork_id), action)()


@pytest.mark.parametrize("write", ["global", "document", "entry", "task", "submission", "signal"])
async def test_an_eval_commits_nothing_outside_its_fork(perdure_harness, world, write):
    shared, notes = Doc("shared", list[int], scope="global"), Doc("notes", list[int])

    @transaction("leak")
    async def leak(tx, n):
        match write:
            case "global":
                (await tx.doc(shared)).append(n)
            case "document":
                (await tx.doc(notes, of=other.id)).append(n)
            case "entry":
                tx.append("note", n, conversation=other.id)
            case "task":
                tx.create_task(world.act, n, conversation=other.id)
            case "submission":
                await tx.write("note", n, conversation=other.id)
            case "signal":
                await tx.signal(waiting.id, queue, n)

    async with perdure_harness(tasks=[leak, *world.tasks]) as harness:
        other = await harness.conversation()
        waiting = await harness.start(world.later, ["never", DAY])
        await result(source := await harness.start(leak, 1))
        (trial,) = (await harness.evaluate([source.id], input=lambda _: 2)).trials
        await harness.run_until_idle()
        assert trial.new_effects == ["the task itself"]
        seen = [await harness.read(shared), await other.read(notes), world.effects]
        seen.append([entry.data async for entry in other.entries()])
        assert not any(2 in (each or ()) for each in seen)
