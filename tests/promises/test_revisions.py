import re
from pathlib import Path

import pytest

from perdure.migrations.schema import HEAD
from tests.promises.dumping import revision_stamps

HERE = Path(__file__).parent
STORES = {path.parent.name[-4:]: path for path in sorted(HERE.glob("store_*/store.sql"))}


def test_the_newest_revision_has_a_stored_database():
    assert HEAD in STORES, (
        f"Copy the newest tests/promises/store_* to store_{HEAD}, make it use what the revision"
        " adds, and run `make store`. The older stores stay as they are."
    )


@pytest.mark.parametrize("revision", STORES)
def test_no_revision_has_been_edited_since_a_database_was_stored_with_it(revision):
    stored = STORES[revision].read_text().partition("\n\n")[0].splitlines()

    assert [stamp for number, stamp in revision_stamps().items() if number <= revision] == stored, (
        "Users' databases have run this revision already, and will never see the edit. Undo it, and"
        " add a new revision. Only if it was never released, run `make store` instead."
    )


@pytest.mark.parametrize("revision", STORES)
def test_a_stored_database_is_small_plain_sql_with_no_path_of_a_machine(revision):
    text = STORES[revision].read_text()

    assert len(text.encode()) < 200_000
    assert re.findall(r"""^\\.*|[ "']/\w+/\S*""", text, re.MULTILINE) == []
