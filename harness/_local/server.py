"""The Postgres that perdure runs by itself when it is given no URL.

Its folder holds:

    cluster/          Postgres' data
    server.log        its log, and server.previous.log from the start before
    socket-directory  the name of the private folder that holds the socket
    turn.lock         held while joining or leaving, so those happen one at a time
    users.lock        shared by every user; whoever leaves and finds it free was the last
    processes.lock    held by Postgres' own processes
"""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from attrs import frozen

from perdure._local.account import hand_over
from perdure._local.binaries import find_binaries
from perdure._local.cluster import SUPERUSER, Cluster, accepts_connections
from perdure._local.file_locks import is_locked, locked
from perdure.storage.errors import Refused, Unavailable

# A socket's path is limited to about 100 bytes, which rules out the data folder and $TMPDIR.
_SOCKETS_PARENT = Path("/tmp")

# With no TCP the port only names the socket. It is spelled out so that $PGPORT has no say.
_PORT = 5432


@frozen(kw_only=True)
class ServerStatus:
    directory: str
    exists: bool = False
    running: bool = False
    in_use: bool = False  # by a live process
    version: int | None = None
    pid: int | None = None
    url: str | None = None
    log: str | None = None


class LocalServer:
    """One user of the server whose data is in `directory`. Its methods block."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory.absolute()
        self._cluster = Cluster(self._directory)
        self._socket_record = self._directory / "socket-directory"
        self._turn_lock = self._directory / "turn.lock"
        self._users_lock = self._directory / "users.lock"
        self._membership: ExitStack | None = None

    def acquire(self) -> str:
        """Start or join the server, and return its URL.

        Calling it again restarts a server that has died, and still counts as one user.
        """
        with self._explaining_os_errors():
            self._prepare_directory()
            with locked(self._turn_lock):
                url = self._join() or self._start()
                if self._membership is None:
                    membership = ExitStack()
                    membership.enter_context(locked(self._users_lock, shared=True))
                    self._membership = membership
                return url

    def release(self) -> None:
        """Leave, and stop the server if this was its last user."""
        membership, self._membership = self._membership, None
        if membership is None:
            return
        membership.close()
        # Postgres stops by itself when it finds that its folder has been deleted.
        with self._explaining_os_errors(), suppress(FileNotFoundError), locked(self._turn_lock):
            if not is_locked(self._users_lock):
                self._stop_for_good()

    def status(self) -> ServerStatus:
        """It starts nothing, and does not count as a user."""
        if not self._directory.exists():
            return ServerStatus(directory=str(self._directory))
        with self._explaining_os_errors(), locked(self._turn_lock):
            url, version = self._join(), self._cluster.major_version()
            return ServerStatus(
                directory=str(self._directory),
                exists=version is not None,
                running=url is not None,
                in_use=is_locked(self._users_lock),
                version=version,
                pid=self._cluster.postmaster_pid() if url else None,
                url=url,
                log=str(self._cluster.log),
            )

    def stop(self, *, force: bool) -> bool:
        """False if it was not running."""
        if not self._directory.exists():
            return False
        with self._explaining_os_errors(), locked(self._turn_lock):
            running = self._cluster.is_running()
            if not is_locked(self._users_lock):
                self._stop_for_good()
            elif running and not force:
                raise Refused(
                    f"A process is using the local server in {self._directory}, which stops when"
                    " the last one ends. End that process, or give --force."
                )
            else:
                # The socket's folder stays: it is in its users' URL, and the next start uses it.
                self._cluster.stop()
            return running

    def _stop_for_good(self) -> None:
        self._cluster.stop()
        if sockets := self._socket_directory():
            shutil.rmtree(sockets)

    def _prepare_directory(self) -> None:
        self._directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self._directory.stat().st_uid != os.geteuid():
            raise Unavailable(
                f"The local server's folder, {self._directory}, belongs to another user.\n"
                "Run as that user, work in another folder, or pass the URL of a server."
            )
        gitignore = self._directory / ".gitignore"
        if not gitignore.exists():
            gitignore.write_text("*\n")

    def _join(self) -> str | None:
        """The URL of the running server, or None once no process is at work on the data.

        A killed user can leave an initdb behind, or a server that is still starting or stopping.
        """
        for _ in self._cluster.attempts("accept connections"):
            if not self._cluster.is_running():
                break
            sockets = self._socket_directory()
            if sockets and accepts_connections(_url(sockets)):
                return _url(sockets)
        return None

    def _start(self) -> str:
        major = self._cluster.major_version()
        binaries = find_binaries(major)
        if major is None:
            self._cluster.create(binaries)

        # After a crash the old folder is used again, so that the URL its users hold stays good.
        sockets = self._socket_directory() or self._make_socket_directory()
        (sockets / f".s.PGSQL.{_PORT}.lock").unlink(missing_ok=True)
        hand_over(sockets)
        settings = {
            "listen_addresses": "",
            "port": str(_PORT),
            "unix_socket_directories": str(sockets),
            "unix_socket_permissions": "0700",
        }
        try:
            self._cluster.start(binaries, settings, _url(sockets))
        except Unavailable:
            # A server that is only slow is left to finish its recovery.
            if not self._cluster.is_running() and not is_locked(self._users_lock):
                shutil.rmtree(sockets)
            raise
        return _url(sockets)

    def _make_socket_directory(self) -> Path:
        sockets = Path(tempfile.mkdtemp(prefix=self._socket_prefix(), dir=_SOCKETS_PARENT))
        self._socket_record.write_text(sockets.name)
        return sockets

    def _socket_directory(self) -> Path | None:
        """The recorded folder, if it is still ours: anyone can take a name that /tmp has lost."""
        try:
            sockets = _SOCKETS_PARENT / self._socket_record.read_text()
            status = sockets.lstat()
            owner = self._cluster.data.stat().st_uid
        except FileNotFoundError:
            return None
        is_private = status.st_uid == owner and status.st_mode == stat.S_IFDIR | 0o700
        return sockets if is_private and sockets.name.startswith(self._socket_prefix()) else None

    def _socket_prefix(self) -> str:
        # A copy of the folder has a copy of the record, and must not take the original's socket.
        status = self._directory.stat()
        return f"perdure-{status.st_dev:x}-{status.st_ino:x}-"

    @contextmanager
    def _explaining_os_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Unavailable(
                f"The local server cannot use {self._directory}: {error}\n"
                "Fix that, work in another folder, or pass the URL of a server."
            ) from error


def _url(sockets: Path) -> str:
    return f"postgresql://{SUPERUSER}@/postgres?host={sockets}&port={_PORT}"
