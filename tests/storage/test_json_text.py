import json
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perdure.storage.checks import check_name
from perdure.storage.codec.json_text import differences, dump, load, same
from perdure.storage.errors import InvalidValue
from perdure.storage.failures import MAX_MESSAGE_LENGTH, MAX_TRACEBACK_LENGTH, describe

HIGH, LOW = chr(0xD83D), chr(0xDE00)

awkward_text = st.lists(
    st.sampled_from([HIGH, LOW, "😀", "\\", "uD83D", "\\ude00", '"', "\0", "\x7f", "é", "a"])
).map("".join)
values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | awkward_text,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(awkward_text, inner, max_size=4),
    max_leaves=10,
)
seeded = settings(derandomize=True, deadline=None)


@seeded
@given(values)
def test_any_value_comes_back_unchanged_from_ascii_text(value):
    text = dump(value)
    assert text.isascii()
    assert ascii(load(text)) == ascii(value)
    assert load(f'[{text},{{"k":{text}}}]') == [value, {"k": value}]


def test_text_is_compact_and_keeps_key_order_and_number_types():
    assert dump({"b": [1, 1.0, -0.0, True], "a": "é"}) == '{"b":[1,1.0,-0.0,true],"a":"\\u00e9"}'


def test_two_surrogates_stay_apart_from_the_character_they_spell():
    value = {HIGH + LOW: "😀", "😀": HIGH + LOW}
    assert load(dump(value)) == value
    assert json.loads(dump(HIGH + LOW)) == "😀"


def test_upper_case_escapes_of_other_writers_are_one_character():
    assert load('"\\uD83D\\uDE00"') == "😀"


@pytest.mark.parametrize("sign", [1, -1])
def test_ints_beyond_the_digit_limit_come_back_and_the_limit_stays(sign):
    limit = sys.get_int_max_str_digits()
    value = {"n": [sign * 7**20_000, sign * 10**5000, True, HIGH + LOW]}
    assert load(dump(value)) == value
    assert dump(10**5000) == "1" + "0" * 5000
    assert sys.get_int_max_str_digits() == limit


def test_text_over_the_limit_is_refused_naming_it():
    assert dump("abc", limit=5) == '"abc"'
    with pytest.raises(InvalidValue, match=r"the memo.*max_value_bytes \(5 bytes\)"):
        dump("abcd", limit=5, what="the memo")


@pytest.mark.parametrize("value", [float("nan"), [float("inf")], {"a": object()}])
def test_what_is_not_json_is_not_dumped(value):
    with pytest.raises(InvalidValue):
        dump(value)


@pytest.mark.parametrize("text", ["", "{", "NaN", "[" * 100_000], ids=lambda text: text[:3])
def test_what_is_not_json_is_not_loaded(text):
    with pytest.raises(InvalidValue):
        load(text)


def test_key_order_does_not_make_values_differ():
    assert same([{"a": 1, "b": 2}], [{"b": 2, "a": 1}])


@pytest.mark.parametrize(("a", "b"), [(1, 1.0), (1, True), (0.0, -0.0), ([], {}), (None, False)])
def test_equal_looking_values_of_other_types_differ(a, b):
    assert not same({"k": [a]}, {"k": [b]})
    assert differences(a, b) == [""]


def test_differences_are_pointers_to_the_innermost_changes():
    a = {"a/b": {"~": 1}, "list": [1, 2], "gone": None, "kept": 1}
    b = {"a/b": {"~": 2}, "list": [1, 3, 4], "kept": 1, "new": None}
    assert differences(a, b) == ["/a~1b/~0", "/list/1", "/list/2", "/gone", "/new"]


@seeded
@given(values, values)
def test_there_are_no_differences_just_when_values_are_the_same(a, b):
    assert same(a, b) == (differences(a, b) == [])
    assert same(a, load(dump(a)))


@pytest.mark.parametrize(
    "name", ["a", "x" * 512, "👩\u200d💻", "a\u00a0b", "山\u3000田", "\U0001fae9"]
)
def test_names_that_people_type_are_accepted(name):
    assert check_name(name, "the key") == name


@pytest.mark.parametrize(
    "name", ["", "x" * 513, "a\n", "\0", "\x85", "\u2028", HIGH, None, 1], ids=ascii
)
def test_other_names_are_refused_with_a_short_printable_message(name):
    with pytest.raises(InvalidValue, match=r"the key.*512") as caught:
        check_name(name, "the key")
    assert str(caught.value).isprintable()
    assert len(str(caught.value)) < 200


def raised(error):
    try:
        raise error
    except BaseException as caught:
        return caught


def test_a_failure_is_described_with_its_cause():
    error = raised(ValueError("no stock"))
    error.__cause__ = raised(KeyError("sku"))
    message, name, trace = describe(error)
    assert (message, name) == ("no stock", "ValueError")
    assert "in raised" in trace
    assert "KeyError: 'sku'" in trace


def test_a_failure_whose_methods_raise_is_still_described():
    class Broken(Exception):
        def __str__(self):
            raise SystemExit

        @property
        def __notes__(self):
            raise RuntimeError

    message, name, trace = describe(raised(Broken()))
    assert name == "Broken"
    assert "Broken" in message
    assert "in raised" in trace


def test_huge_cyclic_and_endlessly_grouped_failures_are_described_briefly():
    huge = ValueError("x" * 5_000_000)
    huge.__cause__ = KeyError()
    huge.__cause__.__cause__ = huge
    group = ValueError()
    for _ in range(100):
        group = ExceptionGroup("both", [group, group])
    for error in huge, group:
        message, _, trace = describe(raised(error))
        assert len(message) <= MAX_MESSAGE_LENGTH
        assert len(trace) <= MAX_TRACEBACK_LENGTH
        assert "in raised" in trace
