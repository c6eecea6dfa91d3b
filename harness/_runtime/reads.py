"""What code reads while it runs, kept so that a rerun reads the same."""

import math
import traceback
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import dropwhile, takewhile
from typing import Any, TypeVar

from perdure._runtime.attempt import Attempt
from perdure.docs_store.addresses import Home
from perdure.docs_store.definition import Doc, decode, encode
from perdure.docs_store.pinning import pin_document
from perdure.docs_store.revisions import Stored
from perdure.storage.codec import JSON, Codec, Unpinned, codec_for, untyped_text
from perdure.storage.codec.json_text import Json, dump, load, same
from perdure.storage.errors import DefinitionError, InvalidValue
from perdure.storage.ids import hashed_id
from perdure.storage.rows.records import TaskRow
from perdure.storage.sealing import MissingKey
from perdure.storage.settings import Settings
from perdure.tasks.outcomes import Completed, Outcome, StoredOutcome
from perdure.tasks.rules.memos import PINNED_READ, offer_memo
from perdure.tasks.rules.pinning import Holder, pin_value
from perdure.tasks.rules.record import Value, part_of, read_value
from perdure.tasks.rules.work import TaskWork

T = TypeVar("T")

_BELOW_CODE = ("perdure.", "asyncio.")


async def pinned(attempt: Attempt, what: str, look: Callable[[], Awaitable[Json]]) -> Json:
    """What this read gave in an earlier run, or else what `look` gives now.

    The record takes it only when a wait follows, so code that only reads stores nothing.
    """
    if attempt.checkpoints or attempt.over:  # no rerun comes to this point
        return await look()
    sequencer, claim = attempt.sequencer, attempt.claim
    name, values = sequencer.number(what), attempt.last_read
    last, row = values.get(what), attempt.past.script.values.get(name)
    if row is None:
        data = await look()
        value = last if last is not None and same(last.data, data) else Value(data)
        sequencer.recorder.add(["value", name, value], due=False, decisive=True)
    elif last is not None and last.row == row:
        value = last
    else:
        part = part_of(claim.step, handler=claim.unwinding)
        read = partial(read_value, task_id=claim.fence.task_id, part=part, row=row)
        value = Value(await attempt.read(read), row)
    values[what] = value
    await sequencer.take_turn(name)
    return value.data


async def stored_value(
    attempt: Attempt, codec: Codec[T], text: str, what: str, holder: Holder, id: str
) -> T:
    """The value in a stored text, pinned in its row first if a rerun could read another."""
    settings = attempt.committer.store.settings
    try:
        return codec.load(text, what, settings)
    except MissingKey as error:
        attempt.children.doom = error  # so that code which catches it takes no other path
        raise
    except Unpinned:
        if attempt.is_trial:
            return codec.pin(text, what, settings)[0]
    with needing_keys(attempt):
        value: T = await attempt.briefly(
            attempt.commit_aside(lambda work, task: pin_value(work, codec, what, holder, id))
        )
        return value


async def stored_outcome(
    attempt: Attempt, codec: Codec[Any] | None, stored: StoredOutcome, name: str, id: str
) -> Outcome[Any]:
    if stored.status != "completed":
        return stored.bad()
    what = f"the result of {name}"
    return Completed(
        result=await stored_value(attempt, codec or JSON, stored.text, what, TaskRow, id)
    )


async def stored_document(
    attempt: Attempt, doc: Doc[T], key: str | None, of: str | None, home: Home, stored: Stored
) -> Any:
    """The value that a read gave. If that is unpinned, a memo keeps it for reruns."""
    settings, progress = attempt.committer.store.settings, attempt.children.progress
    with needing_keys(attempt), suppress(Unpinned):
        return decode(doc, stored, settings, will_store=attempt.is_trial)
    name = f"{PINNED_READ} {hashed_id(doc.kind, key or '', dump(stored.data))}"

    def pin(work: TaskWork, task: TaskRow) -> str:
        data = encode(doc, pin_document(work, doc, key, of, home, stored), settings)
        return offer_memo(work, task, progress, name, dump(data), again=True)

    kept = await attempt.briefly(attempt.commit_aside(pin))
    return decode(doc, Stored(load(kept), doc.version), settings, will_store=True)


@contextmanager
def needing_keys(attempt: Attempt) -> Iterator[None]:
    """Leave the task to another worker if a key is missing, even if its code catches the error."""
    try:
        yield
    except MissingKey as error:
        attempt.children.doom = error
        raise


def has_changed(attempt: Attempt, name: str) -> bool:
    """Whether a run takes the new side of a change in its code, at this time of asking.

    The first place that asks decides, each time that the code comes to it. Other places get its
    latest answer, so that no run takes half of the old way and half of the new.
    """
    frames = (frame for frame, _ in traceback.walk_stack(None))
    own = dropwhile(
        lambda frame: frame.f_globals.get("__name__", "").startswith("perdure."), frames
    )
    callers = takewhile(
        lambda frame: not frame.f_globals.get("__name__", "").startswith(_BELOW_CODE), own
    )
    place = [(frame.f_code, frame.f_lasti) for frame in callers]
    first_place, asked = attempt.changes_asked.get(name, (place, 0))
    sequencer, changes = attempt.sequencer, attempt.past.script.changes
    if place == first_place:
        attempt.changes_asked[name] = place, (asked := asked + 1)
        is_behind = sequencer.follower is not None and sequencer.follower.goes_further
        if name not in changes and not (is_behind or attempt.has_unreached_past):
            changes[name] = asked
            sequencer.recorder.add(["changed", name, asked], due=False, decisive=True)
    return asked >= changes.get(name, math.inf)


def memo_codec(value: object, what: str, settings: Settings) -> Codec[Any]:
    """The type of a memo that declares none: plain JSON, or else the class of the value."""
    for annotation in (Any, type(value)):
        with suppress(InvalidValue, DefinitionError):
            codec = codec_for(annotation)
            back = codec.load(codec.dump(value, what, settings), what, settings)
            if type(back) is type(value) and back == value:
                return codec
    untyped_text(value, what, settings)  # raises if no type could store it
    raise InvalidValue(
        f"Cannot store {what}: a {type(value).__name__} like this would not come back as it is."
        " Say what it is with `type=`, as in type=list[Decimal]."
    )
