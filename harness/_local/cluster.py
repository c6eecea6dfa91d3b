"""One Postgres data folder, and the processes that run on it."""

import os
import shutil
import signal
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from psycopg import pq
from psycopg.conninfo import make_conninfo

from perdure._local.account import hand_over, run_unprivileged
from perdure._local.file_locks import is_locked, locked_for_children, opened
from perdure.storage.errors import Unavailable

SUPERUSER = "postgres"
PATIENCE_SECONDS = 60.0

_POLL_SECONDS = 0.02
_MAX_CONNECTIONS = 300
_STARTED_BY_US = "--cluster_name=perdure"
_DESCRIPTOR_PATHS = Path("/proc/self/fd")

# The shell exits at once, so the server is nobody's child: it needs no reaping, and a tool that
# kills the caller's process tree does not find it.
_IN_BACKGROUND = ("/bin/sh", "-c", '"$@" &', "sh")


class Cluster:
    """The cluster kept in `directory`. The caller lets one process at a time call its methods.

    Every process that works on the data inherits one lock. That says whether any is alive, which
    postmaster.pid cannot: ids are reused, and backends can outlive their postmaster.
    """

    def __init__(self, directory: Path) -> None:
        self.data = directory / "cluster"
        self.log = directory / "server.log"
        self._directory = directory
        self._process_lock = directory / "processes.lock"
        self._pid_file = self.data / "postmaster.pid"

    def major_version(self) -> int | None:
        """The version that made the data, or None if there is no data yet."""
        if not self.data.exists():
            return None
        version = (self.data / "PG_VERSION").read_text().strip()
        if not version.isdecimal():
            raise Unavailable(
                f"{self.data} is damaged: its PG_VERSION file holds {version!r}.\n"
                f"Restore it from a backup, or delete {self._directory} to start afresh."
            )
        return int(version)

    def is_running(self) -> bool:
        return is_locked(self._process_lock)

    def postmaster_pid(self) -> int:
        return int(self._pid_file.read_bytes().partition(b"\n")[0])

    def create(self, binaries: Path) -> None:
        """Make the data folder, whole or not at all."""
        unfinished = self._directory / "cluster.unfinished"
        if unfinished.exists():
            shutil.rmtree(unfinished)
        unfinished.mkdir(mode=0o700)
        initdb = [
            str(binaries / "initdb"),
            f"--username={SUPERUSER}",
            "--encoding=UTF8",
            "--locale=C",
            "--auth-local=trust",
            "--auth-host=reject",
            "--no-instructions",
        ]
        self._run(initdb, unfinished)
        with (unfinished / "postgresql.conf").open("a") as settings:
            settings.write(f"max_connections = {_MAX_CONNECTIONS}\n")
        unfinished.rename(self.data)
        # If a power cut undid the rename, the next start would discard the data as unfinished.
        with opened(self._directory, os.O_DIRECTORY) as descriptor:
            os.fsync(descriptor)

    def start(self, binaries: Path, settings: Mapping[str, str], url: str) -> None:
        """Start the server, which is not running, and wait until it answers at `url`."""
        # A server that was started by hand holds no lock of ours, so Postgres must judge its file.
        if not self._was_started_by_hand():
            self._pid_file.unlink(missing_ok=True)
        if self.log.exists():
            self.log.replace(self.log.with_suffix(".previous.log"))
        options = [f"--{name}={value}" for name, value in settings.items()]
        self._run(
            [*_IN_BACKGROUND, str(binaries / "postgres"), _STARTED_BY_US, *options], self.data
        )
        for _ in self.attempts("accept connections"):
            if accepts_connections(url):
                return
            if not self.is_running():
                raise self._failure("Postgres stopped while starting")

    def stop(self) -> None:
        """End open connections, write a checkpoint, and wait for the last process to exit."""
        if self.is_running():
            with suppress(FileNotFoundError, ProcessLookupError):  # It is already on its way out.
                os.kill(self.postmaster_pid(), signal.SIGINT)
        self.wait_until_stopped()

    def wait_until_stopped(self) -> None:
        for _ in self.attempts("stop"):
            if not self.is_running():
                return

    def attempts(self, goal: str) -> Iterator[None]:
        """Pace a polling loop, and raise if it goes on for too long."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            yield
            time.sleep(_POLL_SECONDS)
        raise Unavailable(
            f"The Postgres in {self._directory} did not {goal} within {PATIENCE_SECONDS:.0f} s.\n"
            f"See {self.log}. If it is stuck, end the process named in {self._pid_file}."
        )

    def _was_started_by_hand(self) -> bool:
        last_command = self.data / "postmaster.opts"
        return last_command.exists() and _STARTED_BY_US.encode() not in last_command.read_bytes()

    def _run(self, command: Sequence[str], data: Path) -> None:
        hand_over(data)
        with (
            locked_for_children(self._process_lock) as lock,
            opened(data, os.O_DIRECTORY) as descriptor,
            open(self.log, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as log,
        ):
            # Reached through a descriptor, the data may lie under folders that are closed to the
            # user who runs Postgres, and deeper than Postgres' limit on the length of a path.
            path = _DESCRIPTOR_PATHS / str(descriptor) if _DESCRIPTOR_PATHS.is_dir() else data
            result = run_unprivileged(
                [*command, "-D", path], output=log, pass_fds=(lock, descriptor)
            )
        if result.returncode != 0:
            raise self._failure(f"{command[0]} failed")

    def _failure(self, what: str) -> Unavailable:
        last_lines = self.log.read_text(errors="replace").strip().splitlines()[-8:]
        quoted = "".join(f"    {line}\n" for line in last_lines)
        return Unavailable(
            f"{what} in {self._directory}:\n{quoted}"
            f"Fix that and try again, or pass the URL of another server. The log is {self.log}."
        )


def accepts_connections(url: str) -> bool:
    return pq.PGconn.ping(make_conninfo(url, connect_timeout=2).encode()) == pq.Ping.OK
