import os
import re
import sys
from pathlib import Path

import attrs
import pytest

from perdure import Settings
from tests.support.programs import run_program, scratch_database

REPOSITORY = Path(__file__).parents[2]
PAGES = [
    REPOSITORY / "README.md",
    REPOSITORY / "CHANGELOG.md",
    REPOSITORY / "CONTRIBUTING.md",
    *sorted((REPOSITORY / "docs").glob("*.md")),
]


def blocks_of(page, language):
    return "\n\n".join(re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S))


def defined_tests(page):
    return re.findall(r"^(?:async )?def test_", blocks_of(page, "python"), re.M)


def pages_where(condition):
    return pytest.mark.parametrize("page", list(filter(condition, PAGES)), ids=lambda p: p.name)


def is_program(page):
    return blocks_of(page, "python") and not defined_tests(page) and not blocks_of(page, "console")


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.fixture
def url(database_url):
    with scratch_database(database_url) as url:
        yield url


@pytest.mark.slow
@pages_where(is_program)
def test_the_python_blocks_of_a_page_run_as_one_program(page, url, tmp_path):
    (tmp_path / "page.py").write_text(blocks_of(page, "python"))
    logged = run_program(sys.executable, "page.py", cwd=tmp_path, url=url).stderr.splitlines()
    faults_on_purpose = {"recovery.md": 2, "services.md": 1}.get(page.name, 0)
    assert [line.partition(" task=")[0] for line in logged] == ["task faulted"] * faults_on_purpose


@pytest.mark.slow
@pages_where(defined_tests)
def test_the_tests_on_a_page_pass_under_pytest(page, url, tmp_path, monkeypatch):
    (tmp_path / "test_page.py").write_text(blocks_of(page, "python"))
    monkeypatch.setenv("PERDURE_TEST_URL", url)
    finished = run_program(sys.executable, "-m", "pytest", "test_page.py", cwd=tmp_path)
    assert f" {len(defined_tests(page))} passed in " in finished.stdout


@pytest.mark.slow
@pages_where(lambda page: blocks_of(page, "console"))
def test_the_commands_on_a_page_print_what_it_shows(page, url, tmp_path, monkeypatch):
    name = re.search(r"Save this as `(.*?)`", page.read_text())[1]
    (tmp_path / name).write_text(blocks_of(page, "python"))
    lines = list(filter(None, blocks_of(page, "console").splitlines()))
    commands = [line.removeprefix("$ ") for line in lines if line.startswith("$ ")]
    shown = [line for line in lines if not line.startswith("$ ")]
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    script = "\n".join(["trap 'jobs -rp | xargs -r kill' EXIT", *commands])

    printed = run_program("bash", "-ec", script, cwd=tmp_path, url=url).stdout.splitlines()

    # Ids and times are not shown, but what is shown must come in order, and only once.
    assert [line for line in printed if line in shown] == shown


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_of_a_page_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)


def test_every_setting_is_documented():
    page = (REPOSITORY / "docs/setup.md").read_text()
    assert [name for name in attrs.fields_dict(Settings) if f"`{name}`" not in page] == []


def test_the_readme_lists_every_page():
    readme = (REPOSITORY / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"{page.name})" not in readme] == []
