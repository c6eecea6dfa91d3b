from uuid import UUID

import pytest

from perdure.storage.ids import try_parse_id

ID = "0194a3c2-7b1e-7c55-9d0a-3f6e8b2c41d7"


@pytest.mark.parametrize(
    "spelling", [ID, f" {ID.upper()}\n", ID.replace("-", ""), f"{{{ID}}}", UUID(ID), UUID(ID).urn]
)
def test_any_spelling_of_a_uuid_is_read_as_the_stored_one(spelling):
    assert try_parse_id(spelling) == ID


@pytest.mark.parametrize(
    "text", ["", None, ID[:-1], f"{ID}0", f"+{ID[1:]}", f"0x{ID[2:]}", f"0_{ID[2:]}"]
)
def test_what_only_resembles_a_uuid_is_no_id(text):
    assert try_parse_id(text) is None
