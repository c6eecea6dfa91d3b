import copy
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perdure.docs_store.delta import diff, patch
from perdure.storage.codec.json_text import MAX_DEPTH, dump, load

values = st.recursive(
    st.sampled_from([None, True, False, 0, 1, 1.0, 0.0, -0.0, "", "a", "ab" * 40, "ab" * 41]),
    lambda inner: st.lists(inner, max_size=6) | st.dictionaries(st.sampled_from("abcd"), inner),
    max_leaves=25,
)


def stored_size(old, new):
    """The size of the stored delta, having checked that it leads to exactly `new`."""
    old_text, new_text = dump(old), dump(new)
    text = dump(diff(old, new))
    assert dump(patch(load(old_text), load(text))) == new_text
    assert (dump(old), dump(new)) == (old_text, new_text)
    return len(text)


def prose(seed, length):
    return "".join(random.Random(seed).choices("abcdefghij \n", k=length))


@settings(derandomize=True, deadline=None)
@given(values, values)
def test_a_delta_leads_to_exactly_the_new_value(old, new):
    stored_size(old, new)
    assert (diff(old, new) == []) == (dump(old) == dump(new))


def edited(value, rng):
    if isinstance(value, dict):
        return {
            key: edited(item, rng) if rng.random() < 0.4 else item
            for key, item in respliced([*value.items(), (str(rng.random()), 1)], rng)
        }
    if isinstance(value, list):
        return [edited(v, rng) if rng.random() < 0.1 else v for v in respliced(value, rng)]
    return respliced(value, rng) if isinstance(value, str) else rng.choice([1, 1.0, True])


def respliced(sequence, rng):
    for _ in range(rng.randrange(3)):
        a, b, c, d = (rng.randint(0, len(sequence)) for _ in range(4))
        sequence = sequence[:a] + sequence[c:d][:40] + sequence[max(a, b) if c % 2 else a :]
    return sequence


@pytest.mark.parametrize("seed", range(10))
def test_a_chain_of_deltas_applied_in_place_follows_the_document(seed):
    rng = random.Random(seed)
    rows = [{"text": prose(n % 7, 120), "cells": [n % 3] * 20} for n in range(40)]
    current = {"rows": rows, "bits": rng.choices([0, 1], k=900), "text": prose(seed, 3000)}
    replica = load(dump(current))
    for _ in range(12):
        following = {key: edited(part, rng) for key, part in current.items()}
        replica = patch(replica, load(dump(diff(current, following))))
        assert dump(replica) == dump(following)
        current = following


SEQUENCES = {
    "numbers": list(range(20_000)),
    "rows": [{"id": n, "text": prose(n, 60)} for n in range(3_000)],
    "zeros": [0] * 20_000,
    "bits": random.Random(0).choices([0, 1], k=20_000),
    "sparse": random.Random(0).choices([0, 1], [50, 1], k=20_000),
    "text": prose(0, 100_000),
    "periodic text": "abc" * 30_000,
    "log": "".join(f"INFO the worker finished step {n}\n" for n in range(3_000)),
}
EDITS = {
    "append": lambda s, x: s + x,
    "prepend": lambda s, x: x + s,
    "insert": lambda s, x: s[:1500] + x + s[1500:],
    "delete": lambda s, x: s[:700] + s[1900:],
    "slide": lambda s, x: s[3:] + x,
    "far apart": lambda s, x: s[:5] + x + s[6:1500] + s[1503:-9] + x + s[-9:],
    "rotate": lambda s, x: s[1111:] + s[:1111],
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("kind", SEQUENCES)
def test_a_small_edit_of_a_long_sequence_has_a_small_delta(kind, edit):
    old = SEQUENCES[kind]
    new = EDITS[edit](old, "NEW" if isinstance(old, str) else ["NEW"])
    assert stored_size({"k": old}, {"k": new}) < 400


def test_an_edit_inside_an_item_is_small_even_as_the_item_moves():
    old = [{"body": {"text": prose(n, 5_000)}} for n in range(20)]
    new = copy.deepcopy(old)
    new[7]["body"]["text"] += "!"
    new[8]["body"]["text"] = "!" + new[8]["body"]["text"]
    new.insert(7, {"body": {"text": prose(99, 60)}})
    new.append(new.pop(9))
    assert stored_size(old, new[1:]) < 400


def test_an_edit_of_every_item_costs_the_edits_alone():
    old = [{"seen": 0, "text": prose(n, 1_000)} for n in range(200)]
    assert stored_size(old, [{**row, "seen": 1} for row in old[1:]]) < 200 * 50


@pytest.mark.parametrize(
    "edit",
    [
        lambda d: {**d, "new": 1},
        lambda d: {"new": 1, **d},
        lambda d: {"k5000": 5000, **d},
        lambda d: {**{k: v for k, v in d.items() if k != "k7"}, "k7": 7},
        lambda d: {k: v for k, v in d.items() if k != "k7"},
        lambda d: {**d, "k1": True, "k2": 2.0},
    ],
)
def test_a_key_added_moved_or_dropped_in_a_big_dict_has_a_small_delta(edit):
    old = {f"k{n}": n for n in range(10_000)}
    assert stored_size(old, edit(old)) < 100


def test_a_rewritten_document_costs_about_its_own_size():
    shuffled = random.Random(0).sample(range(20_000), 20_000)
    for old, new in (list(range(20_000)), shuffled), (prose(1, 50_000), prose(2, 50_000)):
        assert stored_size(old, new) < 1.1 * len(dump(new))


@pytest.mark.parametrize("wrap", [lambda v: [v], lambda v: {"k": v}, lambda v: [1, v]])
def test_deltas_work_at_the_greatest_depth(wrap):
    old = prose(0, 50_000)
    new = old + "!"
    for _ in range(MAX_DEPTH):
        old, new = wrap(old), wrap(new)
    assert stored_size(old, new) < 10_000


def test_a_delta_shares_nothing_with_the_documents():
    new = {"a": [[]]}
    delta = diff({}, new)
    text = dump(delta)
    new["a"][0].append(1)
    patch({}, delta)["a"][0].append(2)
    assert dump(delta) == text


def test_the_stored_format_stays_readable():
    old = {"gone": 0, "text": "hello", "list": [1, {"n": 1}, 3]}
    delta = load(
        '["dict", ["gone"], [[0, 1]], "text", ["text", [[0, 4], "!"]],'
        ' "list", ["list", [[1, 3], {"new": [4]}], 0, ["dict", [], [], "n", ["set", 2]]]]'
    )
    assert dump(patch(old, delta)) == '{"list":[{"n":2},3,4],"text":"hell!"}'
