"""Notes: what a stored value holds beside its plain JSON, and what people see in their place.

A note is the member "$perdure" of an object. No user's object may have that key.

    {"name": "Ann", "email": null, "$perdure": {"unset": ["email"]}}

A value that is no object is wrapped in one, so that it can have a note:

    {"root": "2030-03-29T09:00:00+01:00", "$perdure": {"wraps": true, "zone": "Europe/Berlin"}}

| In a note       | Says                                                                       |
|-----------------|----------------------------------------------------------------------------|
| unset           | the fields of a pydantic model that were not set                           |
| state           | the attributes beside its fields that an instance would not derive again   |
| zone, name, fold | the rest of a datetime or time                                            |
| class, maxlen   | the rest of a mapping or a deque                                           |
| member          | an enum's member, where its model keeps values                             |
| sealed          | a secret. Its first byte is `s` for a str, `b` for bytes and `j` for JSON  |
| kept            | in JSON from outside: the members that are in stored form, or true for all |
| given           | on a call's input: what its caller gave, which a rerun is compared with    |

A stored text that begins with a space came from outside, and has yet to be validated.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from perdure.storage.codec.json_text import Json, canonical, dump, load
from perdure.storage.sealing import MASK, Keys, MissingKey, each_first, resealed, seal, unseal

NOTE = "$perdure"


def wrap(data: Json, **note: Json) -> Json:
    return {"root": data, NOTE: {"wraps": True, **note}}


def note_of(data: Json) -> dict[str, Any]:
    return data.get(NOTE, {}) if isinstance(data, dict) else {}


def unwrap(data: Json) -> Json:
    """The value that `data` stands for. A secret stays wrapped, lest its mask be taken for it."""
    while "wraps" in (note := note_of(data)) and "sealed" not in note:
        data = data["root"]
    return data


def validated(data: Json) -> Json:
    """A call's input without the note of what its caller gave."""
    return data["root"] if "given" in note_of(data) else data


class Mask(str):
    """A secret as it is shown. Two differ if their secrets do, so that runs can be compared."""

    sealed: str
    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        return self.sealed == other.sealed if isinstance(other, Mask) else other == MASK

    def __ne__(self, other: object) -> bool:
        return not self == other


def plain(data: Json, *, keep_secrets: bool = False) -> Json:
    """A copy of `data` without its notes, and with each secret masked."""
    if isinstance(data, list):
        return [plain(item, keep_secrets=keep_secrets) for item in data]
    if sealed := note_of(data).get("sealed"):
        data = Mask(MASK)
        data.sealed = sealed
    if not isinstance(data, dict):
        return wrap(MASK, sealed=data.sealed) if keep_secrets and type(data) is Mask else data
    if "wraps" in note_of(data):
        return plain(data["root"], keep_secrets=keep_secrets)
    return {k: plain(item, keep_secrets=keep_secrets) for k, item in data.items() if k != NOTE}


def shown(text: str) -> Json:
    """The plain JSON of a stored text."""
    return plain(load(text)) if NOTE in text else load(text)


def resealed_json(data: Json, keys: Keys) -> Json:
    """A copy of plain JSON whose masks are equal if their secrets are, under whichever keys."""
    return shown(resealed(dump(plain(data, keep_secrets=True)), keys))


def from_outside(text: str) -> str:
    return text if is_from_outside(text) else f" {text}"


def is_from_outside(text: str) -> bool:
    return text.startswith(" ")


def sealed_whole(text: str, keys: Keys) -> str:
    """Seal a text in which only its type, which is not known here, could point out the secrets."""
    return dump(wrap(MASK, sealed=seal(b"j" + text.lstrip().encode(), keys))) if keys else text


def opened(data: Json, keys: Keys) -> Json:
    """Undo `sealed_whole`."""
    if (sealed := note_of(data).get("sealed")) and (clear := unseal(sealed, keys))[:1] == b"j":
        return load(clear[1:].decode())
    return data


def comparable(text: str, keys: Keys) -> Json:
    """What counts of an input when it is compared: its plain JSON as given, and its secrets."""
    if NOTE not in text:
        return load(text)
    data = load(text)
    data = note_of(data).get("given", data)
    with suppress(MissingKey):
        data = opened(data, keys)
    return load(resealed(dump(plain(data, keep_secrets=True)), keys))


def spellings(text: str, keys: Keys) -> Iterator[str]:
    """The texts that may be hashed for an input: its own first, then those under other keys."""
    is_sealed = NOTE in text and "sealed" in note_of(load(text))
    for order in each_first(keys):
        bare = canonical(comparable(text, order))
        if not is_sealed:
            yield bare
        yield sealed_whole(bare, order)
        yield bare
