import re
import sys
from pathlib import Path

import attrs
import pytest

from perdure import Settings
from tests.support.programs import run_program, scratch_database

REPOSITORY = Path(__file__).parent.parent
PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def program_of(page):
    return "\n\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text(), re.M | re.S))


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", list(filter(program_of, PAGES)), ids=lambda page: page.name)
def test_the_python_blocks_of_a_page_run_as_one_program(page, database_url, tmp_path):
    (tmp_path / "page.py").write_text(program_of(page))
    with scratch_database(database_url) as url:
        finished = run_program(sys.executable, "page.py", cwd=tmp_path, url=url)
    assert finished.stderr == ""


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_of_a_page_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)


def test_every_setting_is_documented():
    page = (REPOSITORY / "docs/setup.md").read_text()
    assert [name for name in attrs.fields_dict(Settings) if f"`{name}`" not in page] == []
