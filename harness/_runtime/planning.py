"""Giving calls their identities as they are made, and comparing them with an earlier run's."""

import json
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from attrs import define

from perdure._runtime.arguments import new_task, task_name
from perdure._runtime.attempt import Attempt
from perdure._runtime.decorators import Task
from perdure.storage.checks import check_name
from perdure.storage.codec.json_text import canonical
from perdure.storage.errors import InvalidValue
from perdure.storage.ids import derived_id
from perdure.storage.notes import NOTE, comparable, spellings
from perdure.tasks.definition import Spec
from perdure.tasks.forks.past import read_bodies
from perdure.tasks.rules.identities import Earlier, as_read_today, digest_of, task_id_for
from perdure.tasks.rules.lifecycle import NewTask


@define(eq=False)
class Planned:
    """A call that has its identity, with what an earlier run stored of it."""

    new: NewTask
    own_id: str  # which it has unless an earlier run gave it another
    earlier: Earlier | None = None
    status: str | None = None  # of its outcome, once it has ended
    outcome: str | None = None
    again: bool = False  # it ended badly, and a retry of its owner runs it again

    def find(self, attempt: Attempt, earlier: Earlier | None) -> "Planned":
        self.earlier, self.new.id = earlier, earlier.id if earlier else self.new.id
        script, identity = attempt.past.script, self.new.identity
        if earlier is None or earlier.status is None or identity not in script.again:
            self.again = False
        else:
            is_due = earlier.status in ("faulted", "aborted") or (
                earlier.status == "completed" and earlier.holds_undone
            )
            self.again = identity in script.forced or (earlier.repeatable and is_due)
        self.status = None if earlier is None or self.again else earlier.status
        return self

    @property
    def went_bad(self) -> bool:
        return self.status not in (None, "completed")


def plan(attempt: Attempt, new: NewTask, key: str | None, call: str) -> Planned:
    attempt.check_may_wait(call)
    if key is not None:
        check_name(key, "a call's key")
    new.child = new.called = True
    earlier = attempt.children.identify(new, key, in_batch=False)
    return Planned(new, new.id).find(attempt, earlier)


def plan_map(
    attempt: Attempt,
    task: Task[Any, Any] | str,
    inputs: Iterable[Any],
    key: Callable[[Any], str] | None,
    concurrency: int | None,
) -> list[Planned]:
    if concurrency is not None and (type(concurrency) is not int or concurrency < 1):
        raise InvalidValue(f"`concurrency` is {concurrency!r}. Give a whole number of at least 1.")
    if key is not None and not callable(key):
        raise InvalidValue("A map's `key` is a function from an input to its key.")
    if isinstance(inputs, str | bytes) or not isinstance(inputs, Iterable):
        raise InvalidValue(f"A map's `inputs` is a {type(inputs).__name__}. Give a list.")
    attempt.check_may_wait("map()")
    children, news = attempt.children, []
    try:
        for input in inputs:
            item_key = None if key is None else check_name(key(input), "a map item's key")
            new = new_task(task, input, attempt.committer.store.settings)
            new.child = new.called = True
            children.name(new, item_key)
            news.append(new)
    except Exception:
        children.identities.give_back([str(new.identity) for new in news])
        raise
    if not news:
        children.follow_source(task_name(task), None)
        attempt.pending.empty_maps.append((children.progress, task_name(task)))
        return []
    first = str(news[0].identity)
    if key is None:
        _pair_by_input(news, children.identities.earlier, digest_of, lambda call: call.digest)
        _derive_ids(attempt, news, first)
    calls = [
        Planned(new, new.id).find(attempt, children.find(new, key is not None)) for new in news
    ]
    # Items that were made before keep their fan-out, so the new ones join it.
    batch = next((c.earlier.batch for c in calls if c.earlier and c.earlier.batch), first)
    for new in news:
        new.batch = batch
    return calls


def _pair_by_input(
    news: list[NewTask],
    earlier: dict[str, Earlier],
    of_input: Callable[[str], str],
    of_earlier: Callable[[Earlier], str],
) -> None:
    """Swap the items' identities, so that each has the one that its input had before."""
    if not earlier:
        return
    free = dict.fromkeys(str(new.identity) for new in news)
    stored: dict[str, deque[str]] = defaultdict(deque)
    for identity in free:
        if identity in earlier:
            stored[of_earlier(earlier[identity])].append(identity)
    unmatched = []
    for new in news:
        if identities := stored.get(of_input(new.input)):
            new.identity = identities.popleft()
            del free[new.identity]
        else:
            unmatched.append(new)
    for new, identity in zip(unmatched, free, strict=True):
        new.identity = identity


def _derive_ids(attempt: Attempt, news: list[NewTask], first: str) -> None:
    """Derive the ids of items from their inputs, since one may have run and not been stored."""
    owner_id, seen = attempt.claim.fence.task_id, Counter[str]()
    keys = (attempt.committer.store.settings.secret_keys or ())[::-1]  # a new key changes no id
    for new in news:
        if attempt.claim.records_order:
            text = next(spellings(new.input, keys)) if NOTE in new.input else new.input.lstrip()
            seen[digest := digest_of(_with_sorted_keys(text))] += 1
            new.id = derived_id(owner_id, "item", first, digest, str(seen[digest]))
        else:
            new.id = task_id_for(owner_id, str(new.identity))


def _with_sorted_keys(text: str) -> str:
    return json.dumps(json.loads(text), sort_keys=True) if "{" in text else text


async def compare_inputs(
    attempt: Attempt, spec: Spec | None, calls: list[Planned], *, may_swap: bool
) -> str | None:
    """Say how a call's input differs from the one that it had, if one's does."""
    changed = [
        (call, call.earlier)
        for call in calls
        if call.earlier
        and not (call.earlier.reuse or call.new.any_input)
        and not (call.again and call.new.identity in attempt.past.script.forced)
        and call.earlier.digest != digest_of(call.new.input)
    ]
    if large := {earlier.id: earlier for _, earlier in changed if earlier.input is None}:
        read = partial(read_bodies, column="input", ids=list(large))
        for id, text in (await attempt.read(read)).items():
            large[id].input = text
    if changed and may_swap:
        _pair_as_read_today(
            attempt, spec, [c for c, _ in changed] + [c for c in calls if not c.earlier]
        )
    for call in calls if changed else ():
        earlier, new = call.earlier, call.new
        if earlier is None or earlier.reuse or earlier.ordinal <= attempt.past.stale_accepted:
            continue
        if (
            path := earlier.input_differs_at(
                spec, new.version, new.input, attempt.committer.store.settings
            )
        ) is not None:
            return (
                f"This rerun reached {new.identity} with another input than before, at {path}."
                " Deploy the code that it began with, keep the recorded result with"
                ' retry(on_stale="reuse"), or abort it. Pass values that change between runs'
                " through `memo`."
            )
    return None


def _pair_as_read_today(attempt: Attempt, spec: Spec | None, calls: list[Planned]) -> None:
    """Pair the items of a map whose inputs are written otherwise now, as with a new field."""
    settings = attempt.committer.store.settings

    def as_given(input: str) -> str:
        return canonical(comparable(input, settings.secret_keys or ()))

    def today(call: Earlier) -> str:
        return canonical(as_read_today(spec, str(call.input), settings))

    earlier = {str(call.new.identity): call.earlier for call in calls if call.earlier}
    _pair_by_input([call.new for call in calls], earlier, as_given, today)
    for call in calls:
        call.new.id = call.own_id
        call.find(attempt, earlier.get(str(call.new.identity)))
