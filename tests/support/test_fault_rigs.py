import psycopg
import pytest

from tests.support.pgbouncer import PGBOUNCER, PgBouncer
from tests.support.postgres import ThrowawayPostgres
from tests.support.proxy import Proxy

pytestmark = pytest.mark.no_tables


def fetch(url, query):
    with psycopg.connect(url) as connection:
        return connection.execute(query).fetchone()[0]


def is_commit(request):
    return b"COMMIT" in request


@pytest.fixture
def proxy(database_url):
    with Proxy(database_url) as proxy:
        yield proxy


@pytest.fixture
def table(database_url, schema):
    with psycopg.connect(database_url) as connection:
        connection.execute(f"CREATE SCHEMA {schema} CREATE TABLE payments (amount int)")
    return f"{schema}.payments"


def test_a_throwaway_postgres_keeps_its_url_and_data_through_stops_and_crashes():
    with ThrowawayPostgres(work_mem="7MB") as postgres, Proxy(postgres.url) as proxy:
        with psycopg.connect(postgres.url) as connection:
            connection.execute("CREATE TABLE kept AS SELECT 42 AS answer")

        postgres.crash()
        with pytest.raises(psycopg.OperationalError):
            psycopg.connect(proxy.url)
        postgres.start()
        assert "automatic recovery" in postgres.log.read_text()

        postgres.stop()
        with pytest.raises(psycopg.OperationalError):
            psycopg.connect(postgres.url)
        postgres.start()

        postgres.restart()
        assert "automatic recovery" not in postgres.log.read_text()
        assert fetch(proxy.url, "SELECT answer FROM kept") == 42
        assert fetch(postgres.url, "SHOW work_mem") == "7MB"


def test_the_proxy_cuts_open_connections_and_takes_new_ones(proxy):
    with psycopg.connect(proxy.url) as first, psycopg.connect(proxy.url) as second:
        proxy.cut_all()
        for connection in (first, second):
            with pytest.raises(psycopg.OperationalError):
                connection.execute("SELECT 1")
    assert fetch(proxy.url, "SELECT 1") == 1


def test_a_refusing_proxy_turns_away_new_connections_only(proxy):
    with psycopg.connect(proxy.url) as earlier:
        proxy.refuse()
        with pytest.raises(psycopg.OperationalError):
            psycopg.connect(proxy.url)
        assert proxy.refused.is_set()
        earlier.execute("SELECT 1")
    proxy.admit()
    assert fetch(proxy.url, "SELECT 1") == 1


def test_a_delay_holds_traffic_back(proxy):
    with psycopg.connect(proxy.url) as connection:
        connection.execute("SET idle_in_transaction_session_timeout = '100ms'")
        proxy.delay = 0.5
        with pytest.raises(psycopg.errors.IdleInTransactionSessionTimeout):
            connection.execute("SELECT 1")


@pytest.mark.parametrize(("cut_at", "stored"), [(Proxy.cut_before, 0), (Proxy.cut_after_reply, 1)])
def test_a_cut_at_commit_falls_on_the_chosen_side_of_it(proxy, table, cut_at, stored):
    cut = cut_at(proxy, is_commit)
    with psycopg.connect(proxy.url) as connection:
        connection.execute(f"INSERT INTO {table} VALUES (5)")
        assert not cut.is_set()
        with pytest.raises(psycopg.OperationalError):
            connection.commit()
    assert cut.is_set()
    assert fetch(proxy.url, f"SELECT count(*) FROM {table}") == stored


def test_a_cut_after_the_reply_is_not_set_off_by_an_early_notice(proxy, table):
    proxy.cut_after_reply(lambda request: b"INSERT" in request)
    slow_insert = f"RAISE NOTICE 'begun'; PERFORM pg_sleep(0.2); INSERT INTO {table} VALUES (5);"
    with (
        psycopg.connect(proxy.url, autocommit=True) as connection,
        pytest.raises(psycopg.OperationalError),
    ):
        connection.execute(f"DO $$ BEGIN {slow_insert} END $$")
    assert fetch(proxy.url, f"SELECT count(*) FROM {table}") == 1


@pytest.mark.slow
@pytest.mark.skipif(PGBOUNCER is None, reason="PgBouncer is not installed")
def test_pgbouncer_lends_one_server_connection_to_two_clients(database_url):
    with (
        PgBouncer(database_url, pool_size=1) as pooler,
        psycopg.connect(pooler.url, autocommit=True) as first,
        psycopg.connect(pooler.url, autocommit=True) as second,
    ):
        backends = {each.execute("SELECT pg_backend_pid()").fetchone() for each in (first, second)}
    assert len(backends) == 1
