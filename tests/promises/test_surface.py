import pytest

from tests.promises.surface import current_outline
from tests.promises.surface.outline import PINNED, complaint, differences

SHOP = """\
shop: module
    order: def -> str
        item: required #1 str
        count: keyword int = 1
"""


def test_the_public_api_is_the_one_that_was_promised():
    breaks, additions = differences(PINNED.read_text(), current_outline())
    if breaks or additions:
        pytest.fail(complaint(breaks, additions), pytrace=False)


@pytest.mark.parametrize(
    ("current", "finding"),
    [
        ("shop: module\n", "removed  shop > order: def -> str"),
        (SHOP.replace("= 1", "= 2"), "changed  shop > order > count"),
        (SHOP + "        to: required keyword str\n", "demanded shop > order > to"),
    ],
)
def test_a_removal_a_change_and_a_new_required_parameter_are_breaks(current, finding):
    breaks, additions = differences(SHOP, current)

    assert (len(breaks), additions) == (1, [])
    assert "BREAKS" in complaint(breaks, additions)
    assert finding in complaint(breaks, additions)


@pytest.mark.parametrize(
    "more",
    ["        gift: keyword bool = False\n", "    cancel: def\n        id: required #1 str\n"],
)
def test_a_new_name_or_optional_parameter_is_an_addition_and_gives_the_command(more):
    breaks, additions = differences(SHOP, SHOP + more)

    assert (breaks, len(additions)) == ([], 1)
    assert "run `make surface`." in complaint(breaks, additions)
