"""The checksum and the length of a document's text, kept up to date without writing that text.

The CRC-32 of two texts in a row follows from their own. So a digest is kept for each member of a
large object, and an edit costs only the members that it changes, or the items that it appends.
"""

import zlib
from functools import lru_cache
from typing import NamedTuple

from perdure.storage.codec.json_text import Json, dump

_POLYNOMIAL = 0xEDB88320
_ONE = 1 << 31  # a polynomial has its lowest power in its highest bit
_WORTH_KEEPING = 4096  # bytes
_MOST_MEMBERS = 32  # an object with more is quicker to write whole


class Digest(NamedTuple):
    """Of a value's text less its `last` character, so that a list can grow at its end."""

    crc: int
    length: int
    last: bytes
    items: int = 0  # of a list
    members: "dict[str, Digest] | None" = None

    @property
    def checksum(self) -> int:
        return zlib.crc32(self.last, self.crc)

    @property
    def size(self) -> int:
        return self.length + 1


def digest_of(data: Json) -> Digest:
    text = dump(data).encode()
    items = len(data) if isinstance(data, list) else 0
    return Digest(zlib.crc32(memoryview(text)[:-1]), len(text) - 1, text[-1:], items)


def after_edit(old: Digest | None, delta: Json, new: Json) -> Digest:
    """The digest of `new`, which `delta` makes of the value that `old` is the digest of."""
    if old is not None and not delta:
        return old
    if old is None or old.length < _WORTH_KEEPING:
        return digest_of(new)
    match delta:
        case ["list", [[0, kept], {"new": added}]] if kept == old.items:
            text = f",{dump(added)[1:-1]}".encode()
            return Digest(zlib.crc32(text, old.crc), old.length + len(text), old.last, len(new))
        case ["dict", _, _, *edits] if 0 < len(new) <= _MOST_MEMBERS:
            deltas, known = dict(zip(edits[::2], edits[1::2], strict=True)), old.members or {}
            return _of_object(
                {key: after_edit(known.get(key), deltas.get(key), new[key]) for key in new}
            )
    return digest_of(new)


def _of_object(members: dict[str, Digest]) -> Digest:
    crc = length = 0
    for key, member in members.items():
        opening = f"{',' if length else '{'}{dump(key)}:".encode()
        crc = _times(zlib.crc32(opening, crc), _shift_by(member.size)) ^ member.checksum
        length += len(opening) + member.size
    return Digest(crc, length, b"}", members=members)


def _times(a: int, b: int) -> int:
    product = 0
    while a:
        if a & _ONE:
            product ^= b
        a, b = (a << 1) & 0xFFFFFFFF, (b >> 1) ^ (_POLYNOMIAL if b & 1 else 0)
    return product


@lru_cache(maxsize=4096)
def _shift_by(size: int) -> int:
    """What a text's CRC is multiplied by when `size` bytes follow it."""
    if size < 2:
        return _ONE >> (8 * size)
    low = size & -size
    rest = size - low or low // 2
    return _times(_shift_by(rest), _shift_by(size - rest))
