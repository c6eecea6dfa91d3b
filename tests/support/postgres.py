"""A throwaway Postgres on a loopback port, for tests that stop or crash their server."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psycopg

from perdure._local.binaries import find_binaries
from perdure._local.cluster import SUPERUSER, Cluster
from tests.support.addresses import LOOPBACK, free_port


def server_binaries():
    chosen = os.environ.get("PERDURE_TEST_PG_BIN")
    return Path(chosen).absolute() if chosen else find_binaries()


class ThrowawayPostgres:
    """Runs inside `with`, and keeps its `url` and its data across restarts.

    Keyword arguments are server settings. Each method returns once it has taken effect.
    """

    def __init__(self, **settings):
        self.binaries = server_binaries()
        self.port = free_port()
        self.url = f"postgresql://{SUPERUSER}@{LOOPBACK}:{self.port}/postgres"
        self._settings = {
            "listen_addresses": LOOPBACK,
            "port": self.port,
            "unix_socket_directories": "",
            **settings,
        }

    def __enter__(self):
        self._directory = Path(tempfile.mkdtemp(prefix="perdure-throwaway-"))
        # Without Linux's paths to descriptors, root's server has to walk through this folder.
        self._directory.chmod(0o711)
        self._cluster = Cluster(self._directory)
        self.log = self._cluster.log
        try:
            self._cluster.create(self.binaries)
            (self._cluster.data / "pg_hba.conf").write_text(f"host all all {LOOPBACK}/32 trust\n")
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exc_info):
        self.stop()
        shutil.rmtree(self._directory)

    def start(self):
        assert not self._cluster.is_running(), "The server is running already."
        self._cluster.start(self.binaries, self._settings, self.url)

    def stop(self):
        self._cluster.stop()

    def restart(self):
        self.stop()
        self.start()

    def crash(self):
        kill_postgres(self._cluster)

    def back_up(self):
        self.crash()
        subprocess.run(["cp", "-a", self._cluster.data, self._directory / "backup"], check=True)
        self.start()

    def go_back(self, *, as_promoted_standby):
        """Put the backup in the server's place, on the same timeline or on a new one."""
        self.crash()
        shutil.rmtree(self._cluster.data)
        (self._directory / "backup").rename(self._cluster.data)
        if as_promoted_standby:
            (self._cluster.data / "standby.signal").touch()
        self.start()
        if as_promoted_standby:
            self.execute("SELECT pg_promote()")

    def execute(self, statement):
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute("SET default_transaction_read_only = off")
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def set(self, setting):
        self.execute(f"ALTER SYSTEM SET {setting}")
        self.execute("SELECT pg_reload_conf()")


def kill_postgres(cluster):
    """SIGKILL a running cluster's postmaster and all its children, as a power cut would."""
    assert cluster.is_running(), "The server is not running."
    postmaster = cluster.postmaster_pid()
    # Frozen, it neither forks another child nor reacts to the death of one.
    os.kill(postmaster, signal.SIGSTOP)
    children = subprocess.run(["pgrep", "-P", str(postmaster)], capture_output=True).stdout.split()
    for pid in [*map(int, children), postmaster]:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    cluster.wait_until_stopped()
