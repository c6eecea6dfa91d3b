"""Finds the Postgres programs: the machine's own, or else conda-forge's in the user's cache."""

import importlib.util
import os
import re
import subprocess
import sys
from collections.abc import Iterable
from glob import glob
from pathlib import Path

from perdure._local import download
from perdure._local.account import run_unprivileged
from perdure._local.file_locks import locked
from perdure.storage.errors import Unavailable

OLDEST_MAJOR = 15

# Packagers keep the server's programs off PATH, so that versions can stand side by side.
_PACKAGED_FOLDERS = (
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/usr/libexec/postgresql*",
    "/opt/homebrew/opt/postgresql*/bin",
    "/usr/local/opt/postgresql*/bin",
    "/Applications/Postgres.app/Contents/Versions/*/bin",
)

# Root's home is closed to the user who runs Postgres.
_ROOT_CACHE = Path("/var/cache/perdure")


def find_binaries(major: int | None = None) -> Path:
    """The folder of `postgres` and `initdb`, of this major version or of any that we support."""
    programs = (Path(folder, "postgres") for folder in os.get_exec_path())
    on_path = [program.resolve().parent for program in programs if os.path.isfile(program)]
    packaged = (Path(folder) for pattern in _PACKAGED_FOLDERS for folder in glob(pattern))
    return (
        next((folder for folder in on_path if _suitable_major(folder, major)), None)
        or _newest(packaged, major)
        or _newest(_downloaded_folders(), major)
        or _download(major)
    )


def _downloaded_folders() -> list[Path]:
    markers = _cache().glob(f"*/{download.COMPLETE_MARKER}")
    return [marker.parent / "bin" for marker in markers]


def _cache() -> Path:
    if os.geteuid() == 0:
        return _ROOT_CACHE
    default = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    return Path(os.environ.get("XDG_CACHE_HOME") or default, "perdure").expanduser().absolute()


def _newest(folders: Iterable[Path], major: int | None) -> Path | None:
    majors = {folder: found for folder in folders if (found := _suitable_major(folder, major))}
    return max(majors, key=majors.__getitem__, default=None)


def _suitable_major(folder: Path, major: int | None) -> int | None:
    """None if the folder has no such server that the user who runs Postgres can start."""
    if not os.path.isfile(folder / "initdb"):
        return None
    try:
        answer = run_unprivileged([folder / "postgres", "--version"], output=subprocess.PIPE)
    except OSError:
        return None
    version = re.search(rb"\(PostgreSQL\) (\d+)", answer.stdout)
    found = int(version[1]) if version else 0
    return found if found >= OLDEST_MAJOR and major in (None, found) else None


def _download(major: int | None) -> Path:
    wanted = f"Postgres {major}" if major else f"Postgres {OLDEST_MAJOR} or later"
    if importlib.util.find_spec("rattler") is None:
        reason = ", which made its data," if major else ","
        raise Unavailable(
            f"The local server needs {wanted}{reason} and none was found that it can run.\n"
            "Install it with your package manager, or let perdure's `local` extra fetch it: run"
            " `pip install '.[local]'` in your clone of perdure. To use a server that you already"
            " have, pass its URL."
        )

    cache = _cache()
    if not cache.exists():
        cache.mkdir(parents=True, exist_ok=True)
        cache.chmod(0o755)  # Whatever root's umask, the user who runs Postgres must get in.
    with locked(cache / "download.lock"):
        if _newest(_downloaded_folders(), major) is None:  # Another process may have been first.
            _run_download(f"{major}.*" if major else f">={OLDEST_MAJOR}", cache)
        folder = _newest(_downloaded_folders(), major)
    if folder is None:
        raise Unavailable(
            f"{wanted} was fetched into {cache}, but does not run on this machine.\n"
            "Install it with your package manager, or pass the URL of a server."
        )
    return folder


def _run_download(versions: str, cache: Path) -> None:
    # A process of its own has its own umask and event loop, and leaves no threads in the host.
    finished = subprocess.run(
        [sys.executable, "-P", download.__file__, versions, cache],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        umask=0o022,
    )
    if finished.returncode != 0:
        cause = finished.stdout.strip() or f"exit status {finished.returncode}"
        raise Unavailable(
            f"Postgres could not be fetched from conda-forge: {cause}\n"
            "Try again, install Postgres with your package manager, or pass the URL of a server."
        )
