"""What is loaded by those who may never use the library: `--help`, and any run of pytest."""

import sys

import pytest
from typer.testing import CliRunner

from perdure.cli.commands import app
from perdure.cli.outline import outline
from tests.support.programs import run_program

LIBRARIES = {"anyio", "attrs", "cattrs", "psycopg", "pydantic", "sqlalchemy", "structlog"}


def ours(modules):
    return {name for name in modules if name.partition(".")[0] == "perdure"}


@pytest.mark.parametrize("arguments", [[], ["-h"], ["--help"], ["--version"]])
def test_help_and_version_load_nothing_of_the_library(arguments, tmp_path):
    program = """
import atexit, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
from perdure.cli import main
main()
"""
    finished = run_program(sys.executable, "-c", program, *arguments, cwd=tmp_path, check=False)
    loaded = set(finished.stderr.split())

    assert "perdure" in finished.stdout
    assert ours(loaded) == {"perdure", "perdure.cli", "perdure.cli.outline"}
    assert not loaded & LIBRARIES


def test_the_quick_help_is_that_of_the_real_commands():
    quick, real = (
        CliRunner().invoke(each, ["--help"], prog_name="perdure") for each in (outline(), app)
    )
    assert (quick.exit_code, quick.output) == (0, real.output)


def test_the_pytest_plugin_loads_nothing_until_a_fixture_is_used(tmp_path):
    (tmp_path / "test_unrelated.py").write_text("""
import sys
from pathlib import Path
import pytest

@pytest.fixture
def perdure_database():
    return "postgresql://"

def test_without_a_fixture():
    Path("before").write_text(" ".join(sys.modules))

def test_with_one(perdure_harness):
    Path("after").write_text(" ".join(sys.modules))
""")
    only_ours = ["--disable-plugin-autoload", "-p", "perdure"]
    run_program(sys.executable, "-m", "pytest", *only_ours, cwd=tmp_path)
    before, after = (set((tmp_path / name).read_text().split()) for name in ("before", "after"))

    assert ours(before) == {"perdure", "perdure.testing", "perdure.testing.plugin"}
    assert not before & LIBRARIES
    assert "sqlalchemy" in after


def test_the_lazy_package_lists_its_names_and_gives_them_to_a_star_import(tmp_path):
    listing = "import perdure; assert 'Harness' in dir(perdure) and not hasattr(perdure, 'nope')"
    for program in (listing, "from perdure import *; Harness"):
        run_program(sys.executable, "-c", program, cwd=tmp_path)
