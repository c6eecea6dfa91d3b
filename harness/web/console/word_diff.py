"""What changed between two values, word by word.

difflib takes quadratic time or worse, so it gets a capped stretch at a time, from a change on.
"""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import islice
from typing import Literal, TypeAlias

from attrs import frozen

from perdure.docs_store.matching import length_after
from perdure.operations.json_form import literal
from perdure.storage.codec.json_text import Json
from perdure.web.console.texts import indented

_WORDS = re.compile(r"\\u[0-9a-f]{4}|\\[\\nrtbf]|\w{1,100}|\s+|.", re.DOTALL)
_MOST_COMPARED = 1000  # words, spaces and marks at a time
_IN_STEP = 20  # this many alike in a row show that the two sides are lined up
_MOST_INDENTED = 100_000  # characters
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


def _common_words(a: str, b: str) -> int:
    """The length of the common start, less a word or an escape that it would split."""
    length = length_after(a, 0, b, 0, min(len(a), len(b)))
    split = re.match(r"\w{0,100}", a[max(0, length - 100) : length][::-1])
    goes_on = re.search(r"\w", a[length : length + 1] + b[length : length + 1])
    length -= split.end() if split and goes_on else 0
    return len(a[:length].rstrip("\\"))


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


def _align(a: str, b: str) -> Iterator[_Pair]:
    """Both texts in matching stretches. It stops early if it cannot line them up again."""
    start = _common_words(a, b)
    end = _common_words(a[start:][::-1], b[start:][::-1])
    a, b, tail = a[: len(a) - end], b[: len(b) - end], a[len(a) - end :]
    while a or b:
        start = _common_words(a, b)
        x, y = (
            [word[0] for word in islice(_WORDS.finditer(text, start), _MOST_COMPARED)]
            for text in (a, b)
        )
        steps = SequenceMatcher(None, x, y).get_opcodes()
        pairs = [("".join(x[i:i_end]), "".join(y[j:j_end])) for _, i, i_end, j, j_end in steps]
        # The cap blurs what follows the last long match, so the next round begins there.
        ends = [n for n, s in enumerate(steps, 1) if s[0] == "equal" and s[2] - s[1] >= _IN_STEP]
        kept = [(a[:start], a[:start]), *(pairs[: ends[-1]] if ends else pairs)]
        yield from kept
        a, b = a[sum(len(old) for old, _ in kept) :], b[sum(len(new) for _, new in kept) :]
        if not ends and (a or b):
            return
    yield tail, tail


def diff_texts(a: str, b: str) -> WordDiff:
    pieces: list[Piece] = []
    shown, compared, hides_changes = 0, 0, False
    for old, new in _stretches(_align(a, b)):
        compared += len(old) + len(new)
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
    return WordDiff(pieces, hides_changes or compared < len(a) + len(b))


def diff_values(a: Json, b: Json) -> WordDiff:
    if isinstance(a, str) and isinstance(b, str):
        return diff_texts(a, b)
    old, new = indented(a, _MOST_INDENTED), indented(b, _MOST_INDENTED)
    if old.is_cut or new.is_cut:
        return diff_texts(literal(a), literal(b))
    return diff_texts(old.text, new.text)
