"""PgBouncer in transaction mode, in front of a given server."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from perdure._local.account import hand_over, unprivileged_account
from perdure._local.cluster import accepts_connections
from tests.support.addresses import LOOPBACK, connection_parts, free_port, through_port

# Debian puts it in /usr/sbin, which is on root's PATH only.
PGBOUNCER = shutil.which("pgbouncer", path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))

CONFIG = """\
[databases]
{database} = {upstream}

[pgbouncer]
listen_addr = {host}
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = {pool_size}
max_client_conn = 500
"""


class PgBouncer:
    """Runs inside `with`. Clients connect to `url`, and share `pool_size` server connections."""

    def __init__(self, upstream_url, *, pool_size=10):
        self.port = free_port()
        self.url = through_port(upstream_url, self.port)
        parts = connection_parts(upstream_url)
        upstream = " ".join(
            f"{key}={quoted(parts[key])}"
            for key in ("host", "port", "dbname", "user", "password")
            if key in parts
        )
        self._config = CONFIG.format(
            database=parts["dbname"],
            upstream=upstream,
            host=LOOPBACK,
            port=self.port,
            pool_size=pool_size,
        )

    def __enter__(self):
        assert PGBOUNCER, "PgBouncer is not installed. On Debian: apt-get install pgbouncer"
        self._directory = Path(tempfile.mkdtemp(prefix="perdure-pgbouncer-"))
        self.log = self._directory / "pgbouncer.log"
        config = self._directory / "pgbouncer.ini"
        config.write_text(self._config)
        # It refuses root, and only the user who runs the local server can reach that socket.
        account = unprivileged_account()
        switch_user = ["-u", account.pw_name] if account else []
        with self.log.open("wb") as log:
            hand_over(self._directory)
            self._process = subprocess.Popen([PGBOUNCER, *switch_user, config], stderr=log)
        try:
            while not accepts_connections(self.url):
                assert self._process.poll() is None, self.log.read_text()
                time.sleep(0.02)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exc_info):
        self._process.kill()  # Newer versions answer SIGTERM by waiting for their clients.
        self._process.wait()
        shutil.rmtree(self._directory)


def quoted(value):
    return "'" + value.replace("'", "''") + "'"
