import shutil
import sys
import sysconfig
import tomllib
import venv
import zipfile
from pathlib import Path

import pytest

from tests.support.programs import run_program, scratch_database

REPOSITORY = Path(__file__).parents[2]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation", "--disable-pip-version-check"]
FOLDERS = {
    "harness": "perdure",
    "docs_store": "perdure/docs_store",
    "migrations": "perdure/migrations",
    "storage": "perdure/storage",
    "tasks": "perdure/tasks",
}
MODULES_OF_EXTRAS = {
    "local": ["rattler"],
    "mcp": ["fastmcp", "mcp"],
    "models": ["anthropic", "openai", "pydantic_ai"],
    "otel": ["opentelemetry"],
    "secrets": ["cryptography"],
    "ui": ["ag_ui"],
    "web": ["fastapi", "jinja2", "starlette", "uvicorn"],
}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A git repository of the working tree, so that a build leaves nothing in the real one."""
    copy = tmp_path_factory.mktemp("source")
    for name in FOLDERS:
        shutil.copytree(
            REPOSITORY / name, copy / name, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ["pyproject.toml", "README.md"]:
        shutil.copy(REPOSITORY / name, copy)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in [["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Copy"]]:
        run_program("git", *command, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run_program(sys.executable, "-m", "pip", "wheel", *OFFLINE, source, cwd=folder)
    (wheel,) = folder.glob("perdure-*.whl")
    return wheel


@pytest.fixture
def git_url(source):
    return f"git+{source.as_uri()}"


def environment_with(requirement, folder):
    """The `bin` of a new virtual environment, which borrows only our dependencies from this one."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/python*/site-packages")
    # Python reads no .pth files in a folder added this way, so the editable install stays out.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    pip = [folder / "bin/python", "-m", "pip"]
    run_program(*pip, "install", *OFFLINE, "--ignore-installed", requirement, cwd=folder)
    return folder / "bin"


def test_building_the_wheel_warns_of_nothing(git_url, tmp_path):
    # pip shows what setuptools says only when it is verbose.
    build = run_program(sys.executable, "-m", "pip", "wheel", "-v", *OFFLINE, git_url, cwd=tmp_path)
    said = (build.stdout + build.stderr).splitlines()

    assert any("console.js" in line for line in said)
    assert [line for line in said if "Warning" in line] == []


def test_the_wheel_installs_one_top_level_name(wheel):
    tops = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {top for top in tops if not top.endswith(".dist-info")} == {"perdure"}


def test_the_wheel_ships_every_module_revision_template_and_static_file(wheel):
    files = {
        f"{package}/{path.relative_to(REPOSITORY / folder)}"
        for folder, package in FOLDERS.items()
        for path in (REPOSITORY / folder).rglob("[!.]*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert files >= {
        "perdure/migrations/versions/0001_create_tables.py",
        "perdure/py.typed",
        "perdure/web/console/static/console.js",
        "perdure/web/console/templates/layout.html",
    }
    assert files - set(zipfile.ZipFile(wheel).namelist()) == set()


@pytest.mark.parametrize("requirement", ["wheel", "git_url"])
def test_an_installed_copy_runs_an_example_beside_a_users_own_tasks_and_migrations(
    requirement, request, database_url, tmp_path
):
    bin = environment_with(request.getfixturevalue(requirement), tmp_path / "venv")
    project = shutil.copytree(REPOSITORY / "examples", tmp_path / "project")
    (project / "migrations").mkdir()
    for name in ["tasks.py", "storage.py", "migrations/__init__.py", "migrations/env.py"]:
        (project / name).write_text(f"raise SystemExit('perdure imported {name}')")

    with scratch_database(database_url) as url:
        example = run_program(bin / "python", "1_checkout.py", cwd=project, url=url)
        command = run_program(bin / "perdure", "migrate", cwd=project, url=url)
    where = run_program(bin / "python", "-c", "import perdure; print(perdure)", cwd=project)

    assert "failed: declined" in example.stdout
    assert "Schema perdure is now at revision" in command.stdout
    assert str(tmp_path / "venv") in where.stdout


def test_importing_perdure_loads_no_extra_nor_alembic_nor_pytest(tmp_path):
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    assert MODULES_OF_EXTRAS.keys() == project["optional-dependencies"].keys()
    program = """
import sys, perdure, perdure.agent.tools, perdure.migrations, perdure.sync, perdure.testing
print(*sys.modules)
"""
    loaded = set(run_program(sys.executable, "-c", program, cwd=tmp_path).stdout.split())

    assert "sqlalchemy" in loaded
    assert loaded & {"alembic", "pytest"}.union(*MODULES_OF_EXTRAS.values()) == set()


# The tests of the local server and of providers cover `local`, and `models` for a model's name.
@pytest.mark.parametrize(
    ("extra", "missing", "program"),
    [
        ("models", "pydantic_ai", "import perdure.agent.pydantic_ai"),
        ("otel", "opentelemetry", "from perdure import otel"),
        ("ui", "ag_ui", "import perdure.web.chat"),
        ("web", "fastapi", "import perdure.web"),
        ("web", "uvicorn", "from perdure.cli import main; main(['serve'])"),
        ("web", "watchfiles", "from perdure.cli import main; main(['dev', 'jobs:TASKS'])"),
    ],
)
def test_a_missing_extra_gives_the_install_command(extra, missing, program, tmp_path):
    program = f"import sys; sys.modules[{missing!r}] = None; {program}"
    finished = run_program(sys.executable, "-c", program, cwd=tmp_path, check=False)

    assert finished.returncode != 0
    assert f"Run `pip install '.[{extra}]'`" in finished.stderr.splitlines()[-1]
