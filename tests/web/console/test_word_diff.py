import difflib
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perdure.web.console import word_diff
from perdure.web.console.word_diff import diff_values


def changes(a, b):
    return [(piece.kind, piece.text) for piece in diff_values(a, b).pieces if piece.kind != "same"]


def prose(seed, words, vocabulary=5000):
    chance = random.Random(seed)
    return " ".join(f"w{chance.randrange(vocabulary)}" for _ in range(words))


def test_whole_words_are_marked():
    assert changes("the cat sat", "the car sat") == [("removed", "cat"), ("added", "car")]
    assert changes({"n": 100}, {"n": 1100}) == [("removed", "100"), ("added", "1100")]
    assert changes("1", 1) == [("removed", '"'), ("removed", '"')]
    assert changes(["same"], ["same"]) == []


def test_an_escape_is_no_part_of_the_word_after_it():
    assert changes(["a\ncat"], ["a\ncar"]) == [("removed", "cat"), ("added", "car")]


@given(*[st.text("ab ,\n", max_size=400)] * 2)
def test_the_pieces_spell_each_side(a, b):
    pieces = diff_values(a, b).pieces
    if all(piece.text is not None for piece in pieces):
        assert "".join(piece.text for piece in pieces if piece.kind != "added") == a
        assert "".join(piece.text for piece in pieces if piece.kind != "removed") == b


@pytest.mark.parametrize("vocabulary", [50, 5000])
def test_changes_far_apart_in_a_large_text_are_found_and_the_rest_is_folded(vocabulary):
    start, middle, end = (prose(seed, n, vocabulary) for seed, n in enumerate([10**5, 9000, 10**5]))
    a, b = f"{start} cat {middle} dog {end}", f"{start} hen {middle} fox {end}"

    diff = diff_values(a, b)

    assert [text for _, text in changes(a, b)] == ["cat", "hen", "dog", "fox"]
    assert not diff.is_cut
    assert sum(len(piece.text or "") for piece in diff.pieces) < 1500


def test_an_insertion_too_long_to_compare_marks_nothing_as_removed():
    start, middle, end = (prose(seed, 2000) for seed in range(3))
    diff = diff_values(f"{start} {end}", f"{start} {middle} {end}")

    assert {piece.kind for piece in diff.pieces} == {"same", "added"}
    assert diff.is_cut


def test_a_change_deep_in_a_large_object_is_found():
    a = {"items": list(range(100_000)), "last": "cat"}
    assert changes(a, a | {"last": "hen"}) == [("removed", "cat"), ("added", "hen")]


@pytest.mark.parametrize("vocabulary", [2, 50, 10**6])
def test_unrelated_large_texts_take_bounded_work_and_say_that_they_are_cut(vocabulary, monkeypatch):
    lengths = []

    def matcher(is_junk, a, b):
        lengths.extend([len(a), len(b)])
        return difflib.SequenceMatcher(is_junk, a, b)

    monkeypatch.setattr(word_diff, "SequenceMatcher", matcher)

    diff = diff_values(prose(1, 100_000, vocabulary), prose(2, 100_000, vocabulary))

    assert diff.is_cut
    assert sum(lengths) <= 2000
    assert sum(len(piece.text or "") for piece in diff.pieces) < 15_000
