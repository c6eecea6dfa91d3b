"""Who Postgres runs as: the caller, or an unprivileged user if the caller is root."""

import os
import pwd
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from perdure.storage.errors import Unavailable

# The rest is withheld: PG* variables would steer the server, and others may hold root's secrets.
_INHERITED_VARIABLES = ("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")


def unprivileged_account() -> pwd.struct_passwd | None:
    """The account to switch to, or None if the caller is unprivileged already."""
    if os.geteuid() != 0:
        return None
    for name in ("postgres", "nobody"):
        with suppress(KeyError):
            return pwd.getpwnam(name)
    raise Unavailable(
        "Postgres will not run as root, and this machine has no user 'postgres' or 'nobody'.\n"
        "Add one with `useradd --system postgres`, or run as another user."
    )


def hand_over(directory: Path) -> None:
    """Give a folder that we made, and all that it holds, to the user who runs Postgres."""
    account = unprivileged_account()
    if account is None or directory.stat().st_uid == account.pw_uid:
        return
    for _, folders, files, parent in os.fwalk(directory):
        for name in folders + files:
            os.chown(name, account.pw_uid, account.pw_gid, dir_fd=parent, follow_symlinks=False)
    # Last, so that an interrupted hand-over is done again.
    os.chown(directory, account.pw_uid, account.pw_gid)


def run_unprivileged(
    command: Sequence[str | Path], *, output: IO[bytes] | int, pass_fds: Sequence[int] = ()
) -> subprocess.CompletedProcess[bytes]:
    """Run a command to its end, out of reach of Ctrl-C and of a kill of the caller's group."""
    account = unprivileged_account()
    inherited = {name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ}
    return subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=subprocess.STDOUT,
        pass_fds=pass_fds,
        cwd="/",
        env={**inherited, "LC_ALL": "C"},
        start_new_session=True,
        user=account.pw_uid if account else None,
        group=account.pw_gid if account else None,
        extra_groups=[] if account else None,
    )
