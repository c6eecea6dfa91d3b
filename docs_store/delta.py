"""Deltas between two versions of a document. They are stored, so their format must stay readable.

A delta is a JSON array, in one of five forms:

    []                                          Nothing changed.
    ["set", value]                              The value is replaced.
    ["text", pieces]                            The string is the pieces, joined.
    ["list", pieces, index, delta, ...]         The list is the pieces, joined. Then each delta is
                                                applied to the item at its index in that new list.
    ["dict", dropped, moved, key, delta, ...]   The keys in `dropped` are removed. Each delta is
                                                applied at its key, and a new key goes last. Then
                                                each range of keys in `moved` goes to the end.

A range is `[start, stop]`, with `stop` excluded. A piece is a range of the old value, or new
content: a string in a text, `{"new": [item, ...]}` in a list. Text is counted in code points, and
the ranges in `moved` count keys as they stand before the first move. `pieces` is null for a list
whose items all stay in place.

When "log", a list of 100 items, loses its first and gains "c", and "n" becomes 2:

    ["dict", [], [], "log", ["list", [[1, 100], {"new": ["c"]}]], "n", ["set", 2]]

A delta nests one level for each level of the document, and at most three more.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, compress, pairwise
from operator import eq, is_, ne, not_

from perdure.docs_store.matching import Run, shared_runs, unused_in_old
from perdure.storage.codec.json_text import Json, clone, fingerprint, fingerprints, identical

_TEXT_BLOCKS = (512, 16)
_ITEM_BLOCKS = (256, 24, 1)
_WORTH_EDITING = 48  # bytes or characters: anything smaller is as cheap to store again
_MAX_SPLICES = 32  # each shifts the rest of the list, so more of them cost more than a new list


def diff(old: Json, new: Json) -> Json:
    """The delta that turns `old` into exactly `new`. It shares nothing mutable with either."""
    return clone(_diff(old, new))


def patch(value: Json, delta: Json) -> Json:
    """Apply `delta` to `value`, which may be changed in place, and return the result."""
    match delta:
        case []:
            return value
        case ["set", replacement]:
            return clone(replacement)
        case ["text", pieces]:
            return "".join(p if isinstance(p, str) else value[p[0] : p[1]] for p in pieces)
        case ["list", [[0, kept], dict(piece)]] if kept == len(value):  # the commonest, an append
            value += clone(piece["new"])
            return value
        case ["list", pieces, *edits]:
            if pieces is not None:
                _rearrange(value, pieces)
            for index, edit in zip(edits[::2], edits[1::2], strict=True):
                value[index] = patch(value[index], edit)
            return value
        case ["dict", dropped, moved, *edits]:
            for key in dropped:
                del value[key]
            for at in range(0, len(edits), 2):
                value[edits[at]] = patch(value.get(edits[at]), edits[at + 1])
            keys = list(value) if moved else []
            for start, stop in moved:
                for key in keys[start:stop]:
                    value[key] = value.pop(key)
            return value
    raise ValueError("This is not a delta.")


def _diff(old: Json, new: Json) -> Json:
    if isinstance(old, dict) and isinstance(new, dict):
        return _diff_dicts(old, new)
    if isinstance(old, list) and isinstance(new, list):
        return _diff_lists(old, new)
    if identical(old, new):
        return []
    if isinstance(old, str) and isinstance(new, str) and len(new) >= _WORTH_EDITING:
        return _diff_texts(old, new)
    return ["set", new]


def _diff_texts(old: str, new: str) -> Json:
    runs = [run for run in shared_runs(old, new, _TEXT_BLOCKS) if run.length >= _TEXT_BLOCKS[-1]]
    if not runs:
        return ["set", new]
    pieces = _pieces(runs, len(new))
    return ["text", [new[piece] if isinstance(piece, slice) else piece for piece in pieces]]


def _pieces(runs: list[Run], length: int) -> list[list[int] | slice]:
    """The new sequence as ranges of the old one, with slices of the new one between them."""
    pieces: list[list[int] | slice] = []
    position = 0
    for new_start, old_start, size in runs:
        if new_start > position:
            pieces.append(slice(position, new_start))
        if pieces and isinstance(last := pieces[-1], list) and last[1] == old_start:
            last[1] += size
        else:
            pieces.append([old_start, old_start + size])
        position = new_start + size
    if position < length:
        pieces.append(slice(position, length))
    return pieces


def _diff_dicts(old: dict[str, Json], new: dict[str, Json]) -> Json:
    old_keys, new_keys = list(old), list(new)
    if new_keys[: len(old)] == old_keys:
        kept, dropped, added, moved = old_keys, [], new_keys[len(old) :], []
    else:
        kept = list(filter(new.__contains__, old))
        if not kept:
            return ["set", new]
        dropped = [key for key in old if key not in new]
        added = [key for key in new if key not in old]
        moved = _moves(kept + added, new_keys)
    edits: list[Json] = []
    for key in _changed_keys(old, new, kept):
        edits += key, _diff(old[key], new[key])
    for key in added:
        edits += key, ["set", new[key]]
    return ["dict", dropped, moved, *edits] if dropped or moved or edits else []


def _changed_keys(old: dict[str, Json], new: dict[str, Json], keys: list[str]) -> list[str]:
    before, after = list(map(old.__getitem__, keys)), list(map(new.__getitem__, keys))
    equal = list(map(eq, before, after))
    # `==` overlooks key order, and 1 against 1.0. One more comparison, of all at once, does not.
    if fingerprint(list(compress(before, equal))) == fingerprint(list(compress(after, equal))):
        return list(compress(keys, map(not_, equal)))
    return list(compress(keys, map(ne, fingerprints(before), fingerprints(after))))


def _moves(keys: list[str], wanted: list[str]) -> list[list[int]]:
    """The ranges of `keys` to move to the end, in turn, to put them in the `wanted` order."""
    if keys == wanted:
        return []
    positions = {key: position for position, key in enumerate(keys)}
    ranges: list[list[int]] = []
    for position in map(positions.__getitem__, wanted):
        if ranges and ranges[-1][1] == position:
            ranges[-1][1] += 1
        else:
            ranges.append([position, position + 1])
    in_order = next(n for n, (a, b) in enumerate(pairwise(ranges), 1) if b < a)
    return ranges[in_order:]


def _diff_lists(old: list[Json], new: list[Json]) -> Json:
    if not old or not new:
        return ["set", new] if old or new else []
    if _are_the_same_objects(old, new) or identical(old, new[: len(old)]):
        added = new[len(old) :]
        return ["list", [[0, len(old)], {"new": added}]] if added else []
    old_prints, new_prints = fingerprints(old), fingerprints(new)
    runs = [
        run
        for run in shared_runs(old_prints, new_prints, _ITEM_BLOCKS)
        if _worth_a_range(run, new_prints)
    ]
    edits: list[Json] = []
    for new_index, old_index in _edited_items(old_prints, new_prints, runs):
        edit = _diff(old[old_index], new[new_index])
        if edit[:1] != ["set"] and len(fingerprint(edit)) < len(new_prints[new_index]):
            runs.append(Run(new_index, old_index, 1))
            edits += new_index, edit
    if not runs:
        return ["set", new]
    pieces = _pieces(sorted(runs), len(new))
    if pieces == [[0, len(old)]]:
        return ["list", None, *edits]
    return ["list", [{"new": new[p]} if isinstance(p, slice) else p for p in pieces], *edits]


def _are_the_same_objects(old: list[Json], new: list[Json]) -> bool:
    """Whether `new` begins with the very items of `old`, as it does if they are immutable."""
    return len(old) <= len(new) and all(map(is_, old, new))


def _worth_a_range(run: Run, prints: tuple[bytes, ...]) -> bool:
    """A few small items take less room than a range that points at them."""
    if run.length >= 8:
        return True
    return sum(map(len, prints[run.new_start : run.new_start + run.length])) >= _WORTH_EDITING


def _edited_items(
    old: tuple[bytes, ...], new: tuple[bytes, ...], runs: list[Run]
) -> list[tuple[int, int]]:
    """Pair the index of each large item in no run with that of the old item it likely came from."""
    gaps = [piece for piece in _pieces(runs, len(new)) if isinstance(piece, slice)]
    targets = [i for gap in gaps for i in range(len(new))[gap] if len(new[i]) >= _WORTH_EDITING]
    if not targets:
        return []
    unused = unused_in_old(runs, len(old))
    sources = [i for span in unused for i in range(*span) if len(old[i]) >= _WORTH_EDITING]
    pairs: dict[int, int] = {}
    taken: set[int] = set()
    if sources and len(sources) + len(targets) > 2:
        shared = _shared_bytes([old[i] for i in sources], [new[i] for i in targets])
        for (target, source), _ in shared.most_common():
            if targets[target] not in pairs and sources[source] not in taken:
                pairs[targets[target]] = sources[source]
                taken.add(sources[source])
    unpaired = [i for i in targets if i not in pairs]
    pairs.update(zip(unpaired, (i for i in sources if i not in taken), strict=False))
    return sorted(pairs.items())


def _shared_bytes(old: list[bytes], new: list[bytes]) -> Counter[tuple[int, int]]:
    """About how many bytes each new item has in common with each old one, by their indexes."""
    old_ends, new_ends = list(accumulate(map(len, old))), list(accumulate(map(len, new)))
    shared: Counter[tuple[int, int]] = Counter()
    for new_at, old_at, left in shared_runs(b"".join(old), b"".join(new), _TEXT_BLOCKS):
        while left:
            target, source = bisect_right(new_ends, new_at), bisect_right(old_ends, old_at)
            size = min(left, new_ends[target] - new_at, old_ends[source] - old_at)
            shared[target, source] += size
            new_at, old_at, left = new_at + size, old_at + size, left - size
    return shared


def _rearrange(items: list[Json], pieces: list[Json]) -> None:
    ranges = [piece for piece in pieces if isinstance(piece, list)]
    if len(ranges) <= _MAX_SPLICES and all(a[1] <= b[0] for a, b in pairwise(ranges)):
        for start, stop, inserted in reversed(list(_splices(pieces, len(items)))):
            items[start:stop] = inserted
        return
    rebuilt: list[Json] = []
    used = bytearray(len(items))
    for piece in pieces:
        if isinstance(piece, dict):
            rebuilt += clone(piece["new"])
            continue
        start, stop = piece
        # An item that is used twice is copied, or a later edit of one would change both.
        rebuilt += clone(items[start:stop]) if any(used[start:stop]) else items[start:stop]
        used[start:stop] = b"\1" * (stop - start)
    items[:] = rebuilt


def _splices(pieces: list[Json], length: int) -> Iterator[tuple[int, int, list[Json]]]:
    """What to put in place of each stretch between the ranges, which must be in order."""
    position = 0
    inserted: list[Json] = []
    for piece in pieces:
        if isinstance(piece, dict):
            inserted += clone(piece["new"])
        else:
            yield position, piece[0], inserted
            position, inserted = piece[1], []
    yield position, length, inserted
