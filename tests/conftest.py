import gc
import os
import signal
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.invariants import violations
from tests.support.schemas import Schemas, drop_schema, new_name
from tests.support.shared_database import shared_database

pytest_plugins = ["tests.support.harness_fixtures"]

REPOSITORY = Path(__file__).parent.parent
DATABASE_URL = pytest.StashKey[str]()
FOLDERS_OF_SHORT_FILES = {"agent", "calls", "documents", "submissions"}
SLOW_FOLDERS = [
    REPOSITORY / "tests" / name for name in ("agent", "cli", "faults", "model", "package", "web")
]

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
    # A run in the background of a shell ignores SIGINT, and every child would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_itemcollected(item):
    if any(item.path.is_relative_to(folder) for folder in SLOW_FOLDERS):
        item.add_marker("slow")


def pytest_collection_modifyitems(items):
    # Workers take a file at a time. With short files last, none waits long for another to end.
    items.sort(key=lambda item: item.path.parent.name in FOLDERS_OF_SHORT_FILES)


def pytest_collection_finish():
    # Or each full collection walks all that the test modules have imported.
    gc.freeze()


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


@pytest.fixture(scope="session")
def schemas(database_url):
    with closing(Schemas(database_url)) as schemas:
        yield schemas


@pytest.fixture
def schema(request, database_url):
    """The name of a schema with empty tables, which is checked after the test."""
    marked = request.node.get_closest_marker
    lender = None if marked("no_tables") else request.getfixturevalue("schemas")
    name = lender.lend() if lender else new_name()
    yield name
    broken = [] if marked("damages") else violations(database_url, name)
    if lender:
        lender.take_back(name)
    else:
        drop_schema(database_url, name)
    assert broken == []
