"""A program that runs one shell command, and then kills all that the command started.

It reads the command from standard input, as a line of JSON. Any more input, or its end, stops the
command. It is a process of its own so that it can do that after the worker has been killed.
"""

import ctypes
import io
import json
import os
import select
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36


def main() -> int:
    worker = int(sys.argv[1])
    command = json.loads(io.FileIO(0, closefd=False).readline())  # unbuffered, for `select`
    if sys.platform == "linux":
        # Orphans become this process's children, even those that left the shell's group.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        shell = subprocess.Popen(
            ["bash", "-c", command], stdin=subprocess.DEVNULL, start_new_session=True
        )
    except OSError as error:
        print(f"Cannot start bash: {error.strerror}.")
        return 127
    try:
        threading.Thread(target=kill_when_let_go, args=(shell.pid, worker), daemon=True).start()
        while (ended := os.wait())[0] != shell.pid:
            pass
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        kill_group(shell.pid)
        kill_orphans()
    status = os.waitstatus_to_exitcode(ended[1])
    return status if status >= 0 else 128 - status


def kill_when_let_go(group: int, worker: int) -> None:
    # A fork of the worker would hold the pipe open, so the parent is checked as well.
    while os.getppid() == worker and not select.select([sys.stdin], [], [], 1)[0]:
        pass
    kill_group(group)


def kill_group(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def kill_orphans() -> None:
    """Each that dies leaves its own children to this process, so it goes on until none is left."""
    while killed := [pid for pid in children() if kill(pid)]:
        for pid in killed:
            os.waitpid(pid, 0)


def kill(pid: int) -> bool:
    try:
        os.kill(pid, signal.SIGKILL)
    except PermissionError:  # it has become another user's, as under sudo
        return False
    return True


def children() -> list[int]:
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):
            parent = (folder / "stat").read_bytes().rpartition(b")")[2].split()[1]
            if int(parent) == os.getpid():
                found.append(int(folder.name))
    return found


if __name__ == "__main__":
    sys.exit(main())
