"""Running programs on the code of the first release, which git still has."""

import os
import subprocess
import tomllib
from pathlib import Path

from tests.support.processes import python_process

REPOSITORY = Path(__file__).parents[2]
COMMIT = "37be6f9"


def unpack(folder):
    """Lay the release out in `folder` as it would be installed."""
    source = folder / "source"
    source.mkdir()
    archive = subprocess.check_output(["git", "archive", COMMIT], cwd=REPOSITORY)
    subprocess.run(["tar", "-x"], input=archive, cwd=source, check=True)
    project = tomllib.loads((source / "pyproject.toml").read_text())
    for package, path in sorted(project["tool"]["setuptools"]["package-dir"].items()):
        (source / path).rename(folder.joinpath(*package.split(".")))
    return folder


def old_process(folder, *arguments):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(folder), str(REPOSITORY)])}
    return python_process("-u", *arguments, env=environment)
