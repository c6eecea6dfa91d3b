"""Finding the runs that two sequences share, in close to linear time.

Blocks of the old sequence go in a hash table, the new one is scanned for them, and each hit is
grown in both directions. Wide blocks go first: they are few and seldom ambiguous, and they leave
only the surroundings of the edits for narrower ones.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

Sliceable: TypeAlias = str | bytes | tuple[Any, ...]  # their slices can be hashed


class Run(NamedTuple):
    new_start: int
    old_start: int
    length: int


def shared_runs(old: Sliceable, new: Sliceable, widths: Sequence[int]) -> list[Run]:
    """Runs of `new` that are in `old` too, in the order of `new`, where they do not overlap."""
    shortest = min(len(old), len(new))
    head = length_after(old, 0, new, 0, shortest)
    tail = _length_before(old, len(old), new, len(new), shortest - head)
    ends = Run(0, 0, head), Run(len(new) - tail, len(old) - tail, tail)
    runs = [run for run in ends if run.length]
    for width in widths:
        gaps = list(_uncovered_in_new(runs, len(new), width))
        if not gaps:
            continue
        blocks = {
            old[position : position + width]: position
            for start, stop in reversed(list(unused_in_old(runs, len(old))))
            for position in reversed(range(start, stop - width + 1, width))
        }
        if blocks:
            for start, stop, shift in gaps:
                runs.extend(_scan(old, new, blocks, width, start, stop, shift))
            runs.sort()
    return runs


def unused_in_old(runs: list[Run], length: int) -> Iterator[tuple[int, int]]:
    """The ranges of the old sequence that are in no run."""
    position = 0
    for start, size in sorted((run.old_start, run.length) for run in runs):
        if start > position:
            yield position, start
        position = max(position, start + size)
    if position < length:
        yield position, length


def _uncovered_in_new(runs: list[Run], length: int, width: int) -> Iterator[tuple[int, int, int]]:
    """Each range of at least `width` between runs, and how far the run before it has shifted."""
    position = shift = 0
    for run in [*runs, Run(length, 0, 0)]:
        if run.new_start - position >= width:
            yield position, run.new_start, shift
        position, shift = run.new_start + run.length, run.old_start - run.new_start


def _scan(
    old: Sliceable,
    new: Sliceable,
    blocks: dict[Sliceable, int],
    width: int,
    start: int,
    stop: int,
    shift: int,
) -> Iterator[Run]:
    position, misses = start, 0
    while position + width <= stop:
        block = new[position : position + width]
        found = blocks.get(block)
        # Where content repeats, the place in line with the last run is the likeliest source.
        in_line = position + shift
        sources = [in_line] if old[in_line : in_line + width] == block else []
        if found is not None and found != in_line:
            sources.append(found)
        if not sources:
            position, misses = position + 1, misses + 1
            # `width` misses in a row have tried every alignment, so this part is new. Hurry
            # through it: a later hit grows backwards over what was skipped.
            if width > 1 and misses % width == 0:
                position += (position - start) // 4
            continue
        lengths = [
            length_after(old, source, new, position, min(len(old) - source, stop - position))
            for source in sources
        ]
        after = max(lengths)
        source = sources[lengths.index(after)]
        before = _length_before(old, source, new, position, min(source, position - start))
        yield Run(position - before, source - before, before + after)
        shift, misses = source - position, 0
        start = position = position + after


def length_after(old: Sliceable, i: int, new: Sliceable, j: int, most: int) -> int:
    """How far `old[i:]` and `new[j:]` agree. Whole slices are compared, so it runs at C speed."""
    length, step = 0, 1
    while step := min(step, most - length):
        if old[i + length : i + length + step] == new[j + length : j + length + step]:
            length, step = length + step, step * 2
        else:
            most, step = length + step - 1, step // 2
    return length


def _length_before(old: Sliceable, i: int, new: Sliceable, j: int, most: int) -> int:
    """How far `old[:i]` and `new[:j]` agree, from their ends."""
    length, step = 0, 1
    while step := min(step, most - length):
        if old[i - length - step : i - length] == new[j - length - step : j - length]:
            length, step = length + step, step * 2
        else:
            most, step = length + step - 1, step // 2
    return length
