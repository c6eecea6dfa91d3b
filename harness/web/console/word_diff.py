"""What changed between two values, word by word, in time that grows as their size does.

Words that both sides hold equally often are lined up first. Only the short gaps between them get
an exact comparison, which is quadratic.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Literal, TypeAlias

from attrs import frozen

from perdure.storage.codec.json_text import Json
from perdure.web.console.texts import indented, one_line

_WORDS = re.compile(r"\w{1,100}|\s+|.", re.DOTALL)
_MOST_COMPARED = 100_000  # characters, between the common start and the common end
_MOST_EXACT = 120  # words in a gap
_MOST_LEVELS = 3
_MOST_SHOWN = 6000
_LONGEST_CHANGE = 2000
_CONTEXT = 160
_MARKUP_COST = 20

_Kind: TypeAlias = Literal["same", "removed", "added"]
_Pair: TypeAlias = tuple[str, str]  # a stretch of each side


@frozen
class Piece:
    kind: _Kind
    text: str | None  # None stands for a stretch that is left out


@frozen
class WordDiff:
    pieces: list[Piece]
    is_cut: bool  # some of what changed is not shown


def _common_length(a: Sequence[str], b: Sequence[str]) -> int:
    low, high = 0, min(len(a), len(b))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if a[low:middle] == b[low:middle] else (low, middle - 1)
    return low


def _common_words(a: str, b: str) -> int:
    """The length of the common start, less a word that it would split."""
    length = _common_length(a, b)
    split = re.match(r"\w{0,100}", a[max(0, length - 100) : length][::-1])
    goes_on = re.search(r"\w", a[length : length + 1] + b[length : length + 1])
    return length - split.end() if split and goes_on else length


def _places(words: list[str]) -> dict[str, list[int]]:
    places = defaultdict(list)
    for index, word in enumerate(words):
        if not word.isspace():
            places[word].append(index)
    return places


def _anchors(a: list[str], b: list[str]) -> list[tuple[int, int]]:
    """The longest run of matching places that rises on both sides."""
    in_b = _places(b)
    matches = sorted(
        match
        for word, places in _places(a).items()
        if len(places) == len(in_b.get(word, ()))
        for match in zip(places, in_b[word], strict=True)
    )
    ends: list[int] = []
    lengths = []
    for _, j in matches:
        lengths.append(length := bisect_left(ends, j))
        ends[length : length + 1] = [j]
    run, wanted = [], len(ends) - 1
    for match, length in zip(reversed(matches), reversed(lengths), strict=True):
        if length == wanted:
            run.append(match)
            wanted -= 1
    return run[::-1]


def _align(a: list[str], b: list[str], level: int = 0) -> Iterator[_Pair]:
    start = _common_length(a, b)
    end = _common_length(a[start:][::-1], b[start:][::-1])
    yield "".join(a[:start]), "".join(a[:start])
    yield from _align_middles(a[start : len(a) - end], b[start : len(b) - end], level)
    yield "".join(a[len(a) - end :]), "".join(a[len(a) - end :])


def _align_middles(a: list[str], b: list[str], level: int) -> Iterator[_Pair]:
    if not a or not b:
        yield "".join(a), "".join(b)
    elif max(len(a), len(b)) <= _MOST_EXACT:
        for _, i, i_end, j, j_end in SequenceMatcher(str.isspace, a, b, False).get_opcodes():
            yield "".join(a[i:i_end]), "".join(b[j:j_end])
    elif level < _MOST_LEVELS and (anchors := _anchors(a, b)):
        i = j = 0
        for i_end, j_end in anchors:
            yield from _align(a[i:i_end], b[j:j_end], level + 1)
            yield a[i_end], b[j_end]
            i, j = i_end + 1, j_end + 1
        yield from _align(a[i:], b[j:], level + 1)
    else:
        yield "".join(a), "".join(b)


def _stretches(pairs: Iterator[_Pair]) -> Iterator[_Pair]:
    """Same and changed by turns. A lone space does not part two changes."""
    same: list[str] = []
    changes: list[_Pair] = []

    def close() -> Iterator[_Pair]:
        yield "".join(old for old, _ in changes), "".join(new for _, new in changes)
        yield "".join(same), "".join(same)

    for old, new in pairs:
        if old == new:
            same += [old] if old else []
            continue
        if changes and same in ([], [" "]):
            changes += [(space, space) for space in same]
        else:
            yield from close()
            changes = []
        same = []
        changes.append((old, new))
    yield from close()


def _folded(kind: _Kind, text: str, kept: int) -> list[Piece]:
    if len(text) <= 2 * kept + _CONTEXT:
        return [Piece(kind, text)] if text else []
    return [Piece(kind, text[:kept]), Piece(kind, None), Piece(kind, text[-kept:])]


def diff_texts(a: str, b: str) -> WordDiff:
    start = _common_words(a, b)
    end = _common_words(a[start:][::-1], b[start:][::-1])
    middles = [text[start : len(text) - end] for text in (a, b)]
    is_cut = max(map(len, middles)) > _MOST_COMPARED

    def pairs() -> Iterator[_Pair]:
        yield a[:start], a[:start]
        old, new = (_WORDS.findall(middle[:_MOST_COMPARED]) for middle in middles)
        yield from _align(old, new)
        if not is_cut:
            yield a[len(a) - end :], a[len(a) - end :]

    pieces: list[Piece] = []
    shown, hides_changes = 0, is_cut
    for old, new in _stretches(pairs()):
        if old == new:
            more = _folded("same", old, _CONTEXT)
        elif shown > _MOST_SHOWN:
            return WordDiff(pieces, True)
        else:
            kept = _LONGEST_CHANGE // 2
            more = _folded("removed", old, kept) + _folded("added", new, kept)
            hides_changes |= any(piece.text is None for piece in more)
        pieces += more
        shown += sum(len(piece.text or "") + _MARKUP_COST for piece in more)
    return WordDiff(pieces, hides_changes)


def diff_values(a: Json, b: Json) -> WordDiff:
    if isinstance(a, str) and isinstance(b, str):
        return diff_texts(a, b)
    old, new = indented(a, _MOST_COMPARED), indented(b, _MOST_COMPARED)
    if old.is_cut or new.is_cut:
        return diff_texts(one_line(a), one_line(b))
    return diff_texts(old.text, new.text)
