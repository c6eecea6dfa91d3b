"""The peers' own environment, which keeps their dependencies apart from perdure's."""

import json
import subprocess
import venv
from pathlib import Path

REPOSITORY = Path(__file__).parent.parent
ENVIRONMENT = REPOSITORY / "benchmarks" / ".venv"
PYTHON = ENVIRONMENT / "bin" / "python"
PACKAGES = ["absurd-sdk", "absurdctl", "dbos", "langgraph", "langgraph-checkpoint-postgres"]

_PIP = [PYTHON, "-m", "pip", "--disable-pip-version-check"]


def install_newest():
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=True)
    subprocess.run([*_PIP, "install", "-qU", "psycopg[binary,pool]", *PACKAGES], check=True)


def versions():
    installed = json.loads(subprocess.check_output([*_PIP, "list", "--format=json"]))
    found = {package["name"].replace("_", "-"): package["version"] for package in installed}
    return {name: found[name] for name in PACKAGES}
