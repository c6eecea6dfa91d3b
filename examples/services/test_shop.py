"""Both services and the checkout, tested with `perdure.testing`. Run `pytest` in this folder."""

import json
from contextlib import closing, contextmanager
from datetime import timedelta
from uuid import uuid4

import fastapi_service
import flask_service
import pytest
from fastapi.testclient import TestClient
from shop import TASKS, Order, bank, checkout, database_url, metadata
from sqlalchemy import create_engine

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def engine(perdure_database):
    """perdure's schema is new for each test. The shop's table and its bank are ours to reset."""
    bank.clear()
    engine = create_engine(database_url(perdure_database))
    metadata.create_all(engine)
    yield engine
    metadata.drop_all(engine)
    engine.dispose()


@pytest.fixture
async def harness(perdure_harness):
    async with perdure_harness(tasks=TASKS) as harness:
        yield harness


@contextmanager
def flask_client(url, settings):
    app = flask_service.create_app(url, settings)
    with closing(app.extensions["perdure"]):
        yield app.test_client()


def fastapi_client(url, settings):
    return TestClient(fastapi_service.create_app(url, settings), raise_server_exceptions=False)


@pytest.fixture(params=[flask_client, fastapi_client])
def client(request, harness):
    with request.param(harness.url, harness.settings) as client:
        yield client


@pytest.fixture
def order():
    return {"id": str(uuid4()), "cents": 900}


def status_of(client, order):
    return json.loads(client.get(f"/orders/{order['id']}").text)["status"]


async def test_an_order_that_is_sent_twice_is_charged_once(harness, client, order):
    assert client.post("/orders", json=order).status_code == 202
    assert client.post("/orders", json=order).status_code == 202
    assert client.post("/orders", json={**order, "cents": 1}).status_code == 409
    await harness.run_until_idle()

    client.post(f"/orders/{order['id']}/shipment")
    await harness.run_until_idle()
    assert status_of(client, order) == "shipped"

    await harness.prune(older_than=0)
    assert client.post("/orders", json=order).status_code == 409
    await harness.run_until_idle()
    assert list(bank.values()) == [900]


async def test_an_order_that_is_not_shipped_in_a_week_is_refunded(harness, client, order):
    client.post("/orders", json=order)
    await harness.advance(timedelta(days=6))
    assert status_of(client, order) == "placed"

    await harness.advance(timedelta(days=1))
    assert status_of(client, order) == "refunded"
    assert list(bank.values()) == [900, -900]


async def test_an_order_that_cannot_be_saved_starts_no_checkout(engine, harness, client, order):
    metadata.drop_all(engine)

    assert client.post("/orders", json=order).status_code == 500
    assert [info async for info in harness.tasks()] == []


async def test_no_crash_charges_or_refunds_twice(perdure_crashes, order):
    async def scenario(harness):
        bank.clear()
        handle = await harness.start(checkout, Order(**order))
        await harness.advance(timedelta(days=7))
        assert await handle.result() == "refunded"
        assert list(bank.values()) == [900, -900]

    await perdure_crashes(scenario, tasks=TASKS)
