"""The one Postgres that a test run shares."""

import os
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import docker
from testcontainers.community.postgres import PostgresContainer

from perdure._local.server import LocalServer


@contextmanager
def shared_database():
    """Yield a URL: $PERDURE_TEST_URL, else a container's, else a local server's."""
    if url := os.environ.get("PERDURE_TEST_URL"):
        yield url
    elif docker_engine_answers():
        container = PostgresContainer("postgres:17", driver=None)
        with container.with_command("postgres -c max_connections=300"):
            yield container.get_connection_url()
    else:
        with tempfile.TemporaryDirectory(prefix="perdure-tests-") as directory:
            server = LocalServer(Path(directory))
            try:
                yield server.acquire()
            finally:
                server.release()


def docker_engine_answers():
    try:
        with closing(docker.from_env(timeout=5)) as client:
            return client.ping()
    except (docker.errors.DockerException, OSError):
        return False
