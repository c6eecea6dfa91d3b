import shutil
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from tests.support.programs import run_program, scratch_database

REPOSITORY = Path(__file__).parent.parent
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation", "--disable-pip-version-check"]
FOLDERS = {
    "harness": "perdure",
    "docs_store": "perdure/docs_store",
    "migrations": "perdure/migrations",
    "storage": "perdure/storage",
    "tasks": "perdure/tasks",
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


def test_the_wheel_installs_one_top_level_name(wheel):
    tops = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {top for top in tops if not top.endswith(".dist-info")} == {"perdure"}


def test_the_wheel_ships_every_module_the_revisions_and_the_typing_marker(wheel):
    modules = {
        f"{package}/{path.relative_to(REPOSITORY / folder)}"
        for folder, package in FOLDERS.items()
        for path in (REPOSITORY / folder).rglob("*.py")
    }
    assert "perdure/migrations/versions/0001_create_tables.py" in modules
    assert {*modules, "perdure/py.typed"} - set(zipfile.ZipFile(wheel).namelist()) == set()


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

    assert "failed: a payment did not go through" in example.stdout
    assert "Schema perdure is now at revision" in command.stdout
    assert str(tmp_path / "venv") in where.stdout
