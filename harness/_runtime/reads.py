"""What code reads while it runs, kept so that a rerun reads the same."""

import math
import traceback
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from itertools import dropwhile, takewhile
from typing import Any

from perdure._runtime.attempt import Attempt
from perdure.storage.codec import Codec, codec_for, to_plain_json
from perdure.storage.codec.json_text import Json, same
from perdure.storage.errors import DefinitionError, InvalidValue
from perdure.tasks.rules.record import Value, part_of, read_value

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


def memo_codec(value: object, what: str, limit: int) -> Codec[Any]:
    """The type of a memo that declares none: plain JSON, or else the class of the value."""
    for annotation in (Any, type(value)):
        with suppress(InvalidValue, DefinitionError):
            codec = codec_for(annotation)
            back = codec.load(codec.dump(value, what, limit), what)
            if type(back) is type(value) and back == value:
                return codec
    to_plain_json(value, what, limit)  # raises if no type could store it
    raise InvalidValue(
        f"Cannot store {what}: a {type(value).__name__} like this would not come back as it is."
        " Say what it is with `type=`, as in type=list[Decimal]."
    )
