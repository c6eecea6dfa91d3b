"""Looking at the local server, and stopping it, without becoming one of its users."""

import shutil

from attrs import frozen

from perdure.storage.errors import Refused
from perdure.storage.file_locks import is_locked, locked
from perdure.storage.local_server import LocalServer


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


class OperatedServer(LocalServer):
    def status(self) -> ServerStatus:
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
            running, in_use = self._cluster.is_running(), is_locked(self._users_lock)
            if running and in_use and not force:
                raise Refused(
                    f"A process is using the local server in {self._directory}, which stops when"
                    " the last one ends. End that process, or give --force."
                )
            self._cluster.stop()
            # Its users hold a URL with this folder in it, which the next start makes good again.
            if not in_use and (sockets := self._socket_directory()):
                shutil.rmtree(sockets)
            return running
