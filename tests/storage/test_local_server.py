import os
import pwd
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import psycopg
import pytest
import sqlalchemy
from psycopg.conninfo import conninfo_to_dict

from perdure._local import binaries as postgres_binaries
from perdure._local.cluster import Cluster, accepts_connections
from perdure._local.server import LocalServer
from perdure.storage.errors import Unavailable
from tests.support.postgres import kill_postgres

pytestmark = pytest.mark.slow

USER_PROGRAM = """
import sys
from pathlib import Path
from perdure._local.server import LocalServer

server = LocalServer(Path(sys.argv[1]))
print("imported", flush=True)
sys.stdin.readline()
print(server.acquire(), flush=True)
sys.stdin.readline()
server.release()
"""

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


class UserProcess:
    """Another process, in a group of its own, that joins and leaves when told to."""

    def __init__(self, directory, **options):
        self.process = subprocess.Popen(
            [sys.executable, "-c", USER_PROGRAM, directory],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
            **options,
        )
        assert self.process.stdout.readline() == "imported\n"

    def proceed(self):
        print(file=self.process.stdin, flush=True)

    def url(self):
        url = self.process.stdout.readline().strip()
        assert url
        return url

    def signal_group(self, number):
        os.killpg(self.process.pid, number)
        self.process.wait()


@pytest.fixture
def directory(tmp_path):
    return tmp_path / ".perdure"


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def new_user(directory, cleanup):
    def new_user(directory=directory):
        server = LocalServer(directory)
        cleanup.callback(server.release)
        return server

    return new_user


@pytest.fixture
def new_process(directory, cleanup):
    def stop_abandoned_server():
        with suppress(FileNotFoundError):
            Cluster(directory).stop()

    def new_process(**options):
        user = UserProcess(directory, **options)
        cleanup.enter_context(user.process)
        cleanup.callback(user.process.kill)
        return user

    cleanup.callback(stop_abandoned_server)
    return new_process


@pytest.fixture
def open_folder(cleanup):
    """A folder that the user who runs Postgres can enter, unlike tmp_path under root."""
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
    folder.chmod(0o755)
    return folder


@pytest.fixture
def no_installed_postgres(monkeypatch, open_folder):
    monkeypatch.setenv("PATH", str(open_folder))
    monkeypatch.setattr(postgres_binaries, "_PACKAGED_FOLDERS", ())
    monkeypatch.setattr(postgres_binaries, "_cache", lambda: open_folder / "cache")


@pytest.fixture
def no_local_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "rattler", None)


def fetch(url, query):
    with psycopg.connect(url) as connection:
        return connection.execute(query).fetchone()[0]


def store_answer(url):
    with psycopg.connect(url) as connection:
        connection.execute("CREATE TABLE kept AS SELECT 42 AS answer")


def stored_answer(url):
    return fetch(url, "SELECT answer FROM kept")


def started_at(url):
    return fetch(url, "SELECT pg_postmaster_start_time()")


def socket_directory(url):
    return Path(conninfo_to_dict(url)["host"])


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def write_script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def fake_installation(folder, version):
    folder.mkdir(exist_ok=True)
    folder.chmod(0o755)
    write_script(folder / "postgres", f"echo 'postgres (PostgreSQL) {version}'")
    write_script(folder / "initdb", "echo 'initdb: no space left on device'; exit 1")
    return folder.resolve()


def test_the_server_is_durable_utf8_private_and_hidden_from_git(new_user, directory):
    url = new_user().acquire()

    assert fetch(url, "SHOW server_encoding") == "UTF8"
    assert fetch(url, "SHOW fsync") == "on"
    assert fetch(url, "SHOW listen_addresses") == ""
    assert mode(socket_directory(url)) == mode(directory) == 0o700
    assert (directory / ".gitignore").read_text() == "*\n"


def test_sqlalchemy_takes_the_url_whatever_pg_variables_are_set(new_user, monkeypatch):
    for name in ("PGPORT", "PGUSER", "PGDATABASE", "PGDATA"):
        monkeypatch.setenv(name, "1")
    url = sqlalchemy.make_url(new_user().acquire()).set(drivername="postgresql+psycopg")

    with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect() as connection:
        assert connection.scalar(sqlalchemy.text("SELECT 1")) == 1


def test_the_last_user_stops_the_server_and_the_next_finds_the_data(new_user, directory):
    first, second = new_user(), new_user()
    url = first.acquire()
    assert second.acquire() == url

    first.release()
    first.release()
    store_answer(url)
    with psycopg.connect(url, autocommit=True):
        second.release()
    assert not Cluster(directory).is_running()
    assert not socket_directory(url).exists()

    assert stored_answer(first.acquire()) == 42


def test_processes_that_start_and_leave_together_share_one_server(new_process, directory):
    users = [new_process() for _ in range(4)]
    for user in users:
        user.proceed()
    [url] = {user.url() for user in users}
    assert accepts_connections(url)

    for user in users:
        user.proceed()
    assert [user.process.wait() for user in users] == [0] * 4
    assert not Cluster(directory).is_running()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT], ids=["kill", "ctrl-c"])
def test_the_server_outlives_a_signal_to_its_starters_group(new_process, new_user, number):
    starter = new_process(stderr=subprocess.DEVNULL)
    starter.proceed()
    url = starter.url()
    first_start = started_at(url)

    starter.signal_group(number)

    successor = new_user()
    assert started_at(successor.acquire()) == first_start
    successor.release()
    assert not accepts_connections(url)


@pytest.mark.parametrize("initdb_dies_too", [True, False])
def test_a_kill_during_initdb_leaves_nothing_in_the_way(
    new_process, new_user, open_folder, initdb_dies_too
):
    real = postgres_binaries.find_binaries()
    gate = open_folder / "gate"
    os.mkfifo(gate)
    gate.chmod(0o666)
    write_script(open_folder / "postgres", f'exec "{real}/postgres" "$@"')
    write_script(
        open_folder / "initdb",
        f'for data; do :; done; echo 15 > "$data/PG_VERSION"; echo $$ > "{gate}"\n'
        f'read go < "{gate}"; rm "$data/PG_VERSION"; exec "{real}/initdb" "$@"',
    )
    starter = new_process(env={**os.environ, "PATH": f"{open_folder}:{os.environ['PATH']}"})
    starter.proceed()
    initdb = int(gate.read_text())

    starter.signal_group(signal.SIGKILL)
    if initdb_dies_too:
        os.kill(initdb, signal.SIGKILL)
    else:
        gate.write_text("go\n")

    assert fetch(new_user().acquire(), "SELECT 1") == 1


def test_a_crashed_server_returns_at_the_same_url_though_its_pid_was_reused(
    new_user, directory, cleanup
):
    user = new_user()
    url = user.acquire()
    store_answer(url)
    cluster = Cluster(directory)
    kill_postgres(cluster)
    # Postgres takes any live process of its own user for the old postmaster.
    bystander = subprocess.Popen(["cat"], stdin=subprocess.PIPE, user=cluster.data.stat().st_uid)
    cleanup.enter_context(bystander)
    for stale in (cluster.data / "postmaster.pid", *socket_directory(url).glob(".*.lock")):
        _, rest = stale.read_text().split("\n", 1)
        stale.write_text(f"{bystander.pid}\n{rest}")

    assert user.acquire() == url
    assert stored_answer(url) == 42
    user.release()
    assert not cluster.is_running()
    assert bystander.poll() is None


def test_a_copy_of_a_running_folder_gets_a_server_of_its_own(new_user, directory, tmp_path):
    original = new_user().acquire()
    shutil.copytree(directory, tmp_path / "copy")

    store_answer(new_user(tmp_path / "copy").acquire())

    assert fetch(original, "SELECT to_regclass('kept')") is None


def test_a_socket_folder_that_is_no_longer_private_is_not_used_again(new_user, cleanup):
    user = new_user()
    old = socket_directory(user.acquire())
    user.release()
    old.mkdir()
    cleanup.callback(old.rmdir)
    old.chmod(0o777)

    assert socket_directory(user.acquire()) != old


def test_any_path_will_do_and_closed_folders_stay_closed(new_user, tmp_path):
    closed = tmp_path / "données 数据 'a' \"b\" $c, 100%"
    closed.mkdir(mode=0o700)

    url = new_user(closed.joinpath(*["long" * 25] * 6, ".perdure")).acquire()

    assert fetch(url, "SELECT 1") == 1
    assert mode(closed) == 0o700


@as_root
def test_under_root_the_server_runs_unprivileged(new_user, directory):
    new_user().acquire()

    postmaster = str(Cluster(directory).postmaster_pid())
    ids = subprocess.check_output(["ps", "-o", "uid=,gid=", "-p", postmaster]).split()
    assert b"0" not in ids


@as_root
def test_another_users_folder_is_refused(new_user, directory):
    directory.mkdir()
    os.chown(directory, pwd.getpwnam("nobody").pw_uid, -1)

    with pytest.raises(Unavailable, match="belongs to another user"):
        new_user().acquire()
    assert list(directory.iterdir()) == []


def test_a_file_in_the_folders_place_is_named(new_user, directory):
    directory.touch()

    with pytest.raises(Unavailable, match=r"cannot use .*\.perdure: .*File exists"):
        new_user().acquire()


def test_a_server_that_cannot_start_is_quoted(new_user, directory):
    user = new_user()
    user.acquire()
    user.release()
    (directory / "cluster" / "postgresql.auto.conf").write_text("work_mem = 'plenty'\n")

    with pytest.raises(Unavailable, match='invalid value for parameter "work_mem"'):
        user.acquire()


@pytest.mark.usefixtures("no_installed_postgres")
def test_a_failed_initdb_is_quoted(new_user, open_folder):
    fake_installation(open_folder, "16.2")

    with pytest.raises(Unavailable, match="no space left on device"):
        new_user().acquire()


@pytest.mark.usefixtures("no_installed_postgres", "no_local_extra")
def test_without_a_recent_postgres_the_error_names_both_ways_out(new_user, open_folder):
    fake_installation(open_folder, "14.9")

    both = r"15 or later(.|\n)*package manager.*`pip install '\.\[local\]'`"
    with pytest.raises(Unavailable, match=both):
        new_user().acquire()


@pytest.mark.usefixtures("no_local_extra")
def test_existing_data_asks_for_the_version_that_made_it(new_user, directory):
    (directory / "cluster").mkdir(parents=True)
    (directory / "cluster" / "PG_VERSION").write_text("99\n")

    with pytest.raises(Unavailable, match="needs Postgres 99, which made its data"):
        new_user().acquire()


@pytest.mark.usefixtures("no_installed_postgres")
def test_binaries_on_the_path_come_first_and_then_the_newest(open_folder, monkeypatch):
    monkeypatch.setattr(postgres_binaries, "_PACKAGED_FOLDERS", [f"{open_folder.resolve()}/v*"])
    older = fake_installation(open_folder / "v16", "16.4")
    newer = fake_installation(open_folder / "v18", "18beta1")
    assert postgres_binaries.find_binaries() == newer

    on_path = fake_installation(open_folder, "15.1")
    assert postgres_binaries.find_binaries() == on_path
    assert postgres_binaries.find_binaries(16) == older


@pytest.mark.usefixtures("no_installed_postgres")
def test_a_failed_download_names_its_cause(new_user, tmp_path, monkeypatch):
    (tmp_path / "rattler.py").write_text("raise OSError('the network is down')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    with pytest.raises(Unavailable, match="conda-forge: the network is down"):
        new_user().acquire()


@pytest.mark.skipif(
    not os.environ.get("PERDURE_TEST_DOWNLOAD"), reason="set PERDURE_TEST_DOWNLOAD=1 to download"
)
@pytest.mark.usefixtures("no_installed_postgres")
def test_the_local_extra_fetches_postgres_once_and_says_so(new_user, capfd):
    user = new_user()
    store_answer(user.acquire())
    user.release()
    printed = capfd.readouterr()
    assert "fetching Postgres" in printed.err
    assert printed.out == ""

    assert stored_answer(user.acquire()) == 42
    assert capfd.readouterr().err == ""
