"""Three Postgres nodes under Patroni, and their etcd, each on a host of a `Network`."""

import asyncio
import http.client
import json
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import AsyncExitStack, closing, suppress
from pathlib import Path

from perdure._local.account import hand_over, unprivileged_account
from perdure._local.cluster import SUPERUSER
from tests.support.postgres import server_binaries

_POSTGRES_PORT, _PATRONI_PORT, _ETCD_PORT = 5432, 8008, 2379
_PATIENCE = 120
# Far below Patroni's defaults, to fit many failovers into a run. It needs
# ttl >= loop_wait + 2 * retry_timeout, so that a primary steps down before another is chosen.
_TIMING = {"ttl": 8, "loop_wait": 1, "retry_timeout": 3}


class Machine:
    """A program with process ids and shared memory of its own, so that one kill ends all of it."""

    def __init__(self, name, host, logs):
        self.name, self.host = name, host
        self._log = logs / f"{name}.log"
        self._process = None

    def run(self, *command):
        account = unprivileged_account()
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                [
                    *self.host.launcher,
                    *("setpriv", "--pdeathsig=KILL"),
                    *("unshare", "--pid", "--ipc", "--fork", "--mount-proc"),
                    *("setpriv", f"--reuid={account.pw_uid}", f"--regid={account.pw_gid}"),
                    *("--clear-groups", "--pdeathsig=KILL"),
                    *command,
                ],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd="/",
                env={"PATH": os.defpath, "LC_ALL": "C.UTF-8"},
                start_new_session=True,
            )

    async def kill(self):
        """The death of its first process kills the others, and `unshare` then returns."""
        while self._process and self._process.poll() is None:
            first = subprocess.run(["pgrep", "-P", str(self._process.pid)], capture_output=True)
            with suppress(ValueError, ProcessLookupError):
                os.kill(int(first.stdout), signal.SIGKILL)
            await asyncio.sleep(0.05)


class Node(Machine):
    def __init__(self, name, host, logs, directory):
        super().__init__(name, host, logs)
        self.url = f"postgresql://{SUPERUSER}@{host.address}:{_POSTGRES_PORT}/postgres"
        self.data, self.configuration = directory / name, directory / f"{name}.yml"

    def start(self):
        # Process ids begin anew, so the one in this file may be another process's by now.
        (self.data / "postmaster.pid").unlink(missing_ok=True)
        self.run("patroni", self.configuration)

    async def ask(self, path, body=None):
        """Patroni's status and reply, or (None, "") if it gives none."""

        def request():
            api = http.client.HTTPConnection(self.host.address, _PATRONI_PORT, timeout=30)
            with self.host.entered(), closing(api):
                api.request("POST" if body else "GET", path, body and json.dumps(body))
                response = api.getresponse()
                return response.status, response.read()

        with suppress(OSError, http.client.HTTPException):
            return await asyncio.to_thread(request)
        return None, ""


class PatroniCluster:
    """Runs inside `async with`. Its `url` names all three nodes, and logs are left in `logs`."""

    def __init__(self, network, logs, *, synchronous):
        self.synchronous = synchronous
        self._network, self._logs = network, logs

    async def __aenter__(self):
        async with AsyncExitStack() as stack:
            directory = Path(tempfile.mkdtemp(prefix="perdure-patroni-"))
            stack.callback(shutil.rmtree, directory)
            self.etcd = Machine("etcd", self._network.add_host(), self._logs)
            self.nodes = [
                Node(f"node-{n}", self._network.add_host(), self._logs, directory) for n in "123"
            ]
            hosts = ",".join(f"{node.host.address}:{_POSTGRES_PORT}" for node in self.nodes)
            self.url = f"postgresql://{SUPERUSER}@{hosts}/postgres?target_session_attrs=read-write"
            for node in self.nodes:
                node.configuration.write_text(json.dumps(self._configuration(node)))
            hand_over(directory)
            for machine in [self.etcd, *self.nodes]:
                stack.push_async_callback(machine.kill)
            etcd_url = f"http://{self.etcd.host.address}:{_ETCD_PORT}"
            self.etcd.run(
                "etcd",
                f"--data-dir={directory / 'etcd'}",
                f"--listen-client-urls={etcd_url}",
                f"--advertise-client-urls={etcd_url}",
            )
            for node in self.nodes:
                node.start()
            await self.until_whole()
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *exc_info):
        await self._stack.aclose()

    def _configuration(self, node):
        postgres, api = (f"{node.host.address}:{port}" for port in (_POSTGRES_PORT, _PATRONI_PORT))
        return {
            "scope": "perdure",
            "name": node.name,
            "etcd3": {"host": f"{self.etcd.host.address}:{_ETCD_PORT}"},
            "restapi": {"listen": api, "connect_address": api},
            "watchdog": {"mode": "off"},
            "bootstrap": {
                "initdb": [{"encoding": "UTF8"}, {"locale": "C"}, "no-sync"],
                "dcs": {
                    **_TIMING,
                    "synchronous_mode": self.synchronous,
                    "synchronous_mode_strict": self.synchronous,
                    "maximum_lag_on_failover": 1 << 40,
                    "postgresql": {
                        "use_pg_rewind": True,
                        "parameters": {"max_connections": 300, "wal_keep_size": "1GB"},
                    },
                },
            },
            "postgresql": {
                "listen": postgres,
                "connect_address": postgres,
                "bin_dir": str(server_binaries()),
                "data_dir": str(node.data),
                "pgpass": f"{node.data}.pgpass",
                "authentication": {
                    "superuser": {"username": SUPERUSER},
                    "replication": {"username": "replicator"},
                },
                "pg_hba": [f"host {what} all 127.0.0.0/8 trust" for what in ("all", "replication")],
                "basebackup": {"checkpoint": "fast"},
                "remove_data_directory_on_rewind_failure": True,
                "remove_data_directory_on_diverged_timelines": True,
                "parameters": {
                    "unix_socket_directories": "",
                    "dynamic_shared_memory_type": "sysv",  # which a killed node does not leak
                    "wal_retrieve_retry_interval": "500ms",
                    "wal_sender_timeout": "5s",
                    "wal_receiver_timeout": "5s",
                },
            },
        }

    async def _until(self, goal, look):
        with suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE):
                while True:
                    for node in self.nodes:
                        status, reply = await node.ask("/primary")
                        if status == 200 and (found := await look(node, json.loads(reply))):
                            return found
                    await asyncio.sleep(0.5)
        raise TimeoutError(f"Patroni had no {goal} within {_PATIENCE} s. See {self._logs}.")

    async def until_whole(self):
        """Returns the primary and the standby that is next in line, once both standbys stream."""

        async def look(primary, state):
            streaming = [
                each["application_name"]
                for each in state.get("replication", [])
                if each["state"] == "streaming"
            ]
            standbys = [node for node in self.nodes if node.name in streaming]
            for heir in standbys if len(standbys) == 2 else []:
                status, _ = await heir.ask("/synchronous" if self.synchronous else "/replica")
                if status == 200:
                    return primary, heir
            return None

        return await self._until("primary with two standbys", look)

    async def until_replaced(self, old):
        async def look(primary, state):
            return primary is not old and state["role"] != "replica"

        await self._until(f"primary in place of {old.name}", look)

    async def switch_over(self, primary, heir):
        """Returns whether Patroni did it."""
        status, _ = await primary.ask(
            "/switchover", {"leader": primary.name, "candidate": heir.name}
        )
        return status == 200
