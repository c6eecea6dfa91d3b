import os
import uuid
from contextlib import ExitStack
from pathlib import Path

import psycopg
import pytest
from hypothesis import HealthCheck, settings
from psycopg import sql

from tests.support.invariants import violations
from tests.support.shared_database import shared_database

pytest_plugins = ["tests.support.harness_fixtures"]

REPOSITORY = Path(__file__).parent.parent
DATABASE_URL = pytest.StashKey[str]()

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=50,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


def pytest_configure():
    # Child processes import from `tests` too, whatever their working directory.
    paths = [str(REPOSITORY), os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    # The xdist controller owns the server, since it outlives every worker.
    node.workerinput["database_url"] = open_database_once(node.config)


def open_database_once(config):
    if DATABASE_URL not in config.stash:
        cleanup = ExitStack()
        config.add_cleanup(cleanup.close)
        config.stash[DATABASE_URL] = cleanup.enter_context(shared_database())
    return config.stash[DATABASE_URL]


@pytest.fixture(scope="session")
def database_url(pytestconfig):
    """The `postgresql://` URL of the server that the whole run shares. Never stop or crash it."""
    if hasattr(pytestconfig, "workerinput"):
        return pytestconfig.workerinput["database_url"]
    return open_database_once(pytestconfig)


@pytest.fixture(scope="session")
def perdure_database(database_url):
    return database_url


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture
def schema(request, database_url):
    """The name of a schema that does not exist yet. After the test it is checked and dropped."""
    name = f"test_{uuid.uuid4().hex[:16]}"
    yield name
    broken = [] if request.node.get_closest_marker("damages") else violations(database_url, name)
    with psycopg.connect(database_url, autocommit=True) as connection:
        # A transaction that the test leaked should fail it, not hang the run.
        connection.execute("SET lock_timeout = '20s'")
        connection.execute(sql.SQL("DROP SCHEMA IF EXISTS {} CASCADE").format(sql.Identifier(name)))
    assert broken == []
