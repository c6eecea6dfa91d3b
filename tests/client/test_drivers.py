"""`connection=` with Django's connection, and with those of psycopg and psycopg2."""

from contextlib import closing, contextmanager
from types import SimpleNamespace

import django
import psycopg
import psycopg2
import psycopg2.extras
import pytest
from django.conf import settings as django_settings
from django.db import connection as django_connection
from django.db import connections, transaction
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import dict_row

from perdure import (
    ConversationBusy,
    Debounce,
    InvalidValue,
    Refused,
    Settings,
    Signal,
    Unavailable,
    sync,
)
from tests.documents.helpers import Count, counter

go = Signal("drivers.go", str)


@contextmanager
def on_django(url):
    if not django_settings.configured:
        options = conninfo_to_dict(url)
        default = {"ENGINE": "django.db.backends.postgresql", "NAME": options.pop("dbname")}
        django_settings.configure(
            DATABASES={"default": default | {"OPTIONS": options}},
            USE_TZ=False,  # with which its connection gives times with no zone
            TIME_ZONE="UTC",
            LOGGING_CONFIG=None,
        )
        django.setup()
    yield SimpleNamespace(connection=django_connection, atomic=transaction.atomic)
    connections.close_all()


@contextmanager
def on_psycopg(url):
    options = {"row_factory": dict_row, "cursor_factory": psycopg.RawCursor}
    with psycopg.connect(url, autocommit=True, **options) as connection:
        yield SimpleNamespace(connection=connection, atomic=connection.transaction)


@contextmanager
def on_psycopg2(url):
    with closing(psycopg2.connect(url, cursor_factory=psycopg2.extras.RealDictCursor)) as it:
        it.autocommit = True
        yield SimpleNamespace(connection=it, atomic=lambda: it)


@pytest.fixture(params=[on_django, on_psycopg, on_psycopg2])
def host(request, database_url):
    with request.param(database_url) as host:
        yield host


@pytest.fixture
def client(database_url, schema):
    with sync.Harness.open(database_url, settings=Settings(schema=schema)) as harness:
        yield harness


@pytest.fixture
def chat(client):
    return client.conversation("chat", responder="drivers.responder")


def do_everything(client, chat, connection):
    chat.submit("100% :sure", request_id="first", connection=connection)
    for number in 1, 2:
        burst = Debounce("key", 60, at_most=90)
        client.start("drivers.burst", number, debounce=burst, connection=connection)
    for _ in range(2):
        client.start("drivers.later", 3, request_id="r", delay=60, connection=connection)
    with chat.commit(connection=connection) as tx:
        tx.doc(counter).n += 1


def test_the_work_is_stored_if_and_only_if_the_transaction_commits(client, chat, host):
    waiting = client.start("drivers.waiting", 0)
    with pytest.raises(ZeroDivisionError), host.atomic():  # noqa: PT012
        do_everything(client, chat, host.connection)
        waiting.signal(go, "lost", connection=host.connection)
        raise ZeroDivisionError
    with host.atomic():
        do_everything(client, chat, host.connection)
        assert waiting.signal(go, "kept", connection=host.connection) == "delivered"
        assert [info.id for info in client.tasks()] == [waiting.id]

    inputs = {info.name.removeprefix("drivers."): info.input for info in client.tasks()}
    assert inputs == {"waiting": 0, "responder": ["100% :sure"], "burst": 2, "later": 3}
    assert (len(list(client.tasks())), chat.read(counter)) == (4, Count(1))


def test_outside_a_transaction_it_is_refused(client, host):
    with pytest.raises(Refused, match=r"no transaction to join.*transaction\.atomic"):
        client.start("drivers.task", 1, connection=host.connection)
    assert list(client.tasks()) == []


def test_a_refusal_leaves_the_transaction_usable(chat, host):
    with host.atomic():
        chat.submit("first", connection=host.connection)
        with pytest.raises(ConversationBusy):
            chat.submit("second", when_busy="reject", connection=host.connection)
        chat.submit("third", connection=host.connection)
    assert len(chat.queued()) == 1


def test_an_inner_block_of_django_takes_its_start_back(client, database_url):
    with on_django(database_url), transaction.atomic():
        client.start("drivers.task", "outer", connection=django_connection)
        with transaction.atomic():
            client.start("drivers.task", "inner", connection=connections["default"])
            transaction.set_rollback(True)
    assert [info.input for info in client.tasks()] == ["outer"]


@pytest.mark.parametrize("driver", [psycopg, psycopg2])
def test_a_connection_that_is_lost_or_closed_is_named_as_such(client, database_url, driver):
    with closing(driver.connect(database_url)) as connection:
        with psycopg.connect(database_url) as other:
            other.execute("SELECT pg_terminate_backend(%s, 5000)", [connection.info.backend_pid])
        with pytest.raises(Unavailable):
            client.start("drivers.task", 1, connection=connection)
    with pytest.raises(Refused, match="not open"):
        client.start("drivers.task", 1, connection=connection)


async def test_the_asynchronous_client_joins_psycopgs_transaction(open_client, database_url):
    client = await open_client()
    async with await psycopg.AsyncConnection.connect(database_url, row_factory=dict_row) as host:
        await client.start("drivers.task", "lost", connection=host)
        await host.rollback()
        async with (await client.root()).commit(connection=host) as tx:
            tx.create_task("drivers.task", "kept")
            assert await tx.connection() is host
        assert [info async for info in client.tasks()] == []
    assert [info.input async for info in client.tasks()] == ["kept"]

    with psycopg.connect(database_url) as host, pytest.raises(InvalidValue, match=r"sync\.Harness"):
        await client.start("drivers.task", 1, connection=host)
