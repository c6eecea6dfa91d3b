"""The Django shop, tested with `perdure.testing`. Run `pytest` in this folder."""

import asyncio
import os
from datetime import timedelta
from importlib import import_module
from types import SimpleNamespace
from uuid import uuid4

import django
import pytest
from django.db import connection
from django.test import Client, override_settings

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def app(perdure_database):
    os.environ["PERDURE_DATABASE_URL"] = perdure_database
    os.environ["DJANGO_SETTINGS_MODULE"] = "django_shop.settings"
    django.setup()
    modules = ("jobs", "models", "views")
    return SimpleNamespace(**{name: import_module(f"django_shop.{name}") for name in modules})


@pytest.fixture(autouse=True)
def table(app):
    """No transaction is open around a test, or the worker would never see its tasks."""
    app.jobs.bank.clear()
    with app.jobs.using_orm(), connection.schema_editor() as editor:
        editor.create_model(app.models.Order)
    yield
    with app.jobs.using_orm(), connection.schema_editor() as editor:
        editor.delete_model(app.models.Order)


@pytest.fixture
async def harness(app, perdure_harness):
    async with perdure_harness(tasks=app.jobs.TASKS) as harness:
        with override_settings(PERDURE_SCHEMA=harness.settings.schema):
            yield harness
            app.views.harness().close()
            app.views.harness.cache_clear()


@pytest.fixture
def send(app, harness):
    """Makes a request in a thread, since the ORM refuses to run beside an event loop."""
    client = Client(raise_request_exception=False, SERVER_NAME="localhost")

    @app.jobs.using_orm()
    def request(path, body):
        return client.get(path) if body is None else client.post(path, body, "application/json")

    return lambda path, body=None: asyncio.to_thread(request, path, body)


@pytest.fixture
def order():
    return {"id": str(uuid4()), "cents": 900}


async def test_an_order_that_is_sent_twice_is_charged_once(app, harness, send, order):
    replies = await asyncio.gather(send("/orders", order), send("/orders", order))
    assert [reply.status_code for reply in replies] == [202, 202]
    assert (await send("/orders", {**order, "cents": 1})).status_code == 409

    await send(f"/orders/{order['id']}/shipment", {})
    await harness.run_until_idle()
    assert (await send(f"/orders/{order['id']}")).json()["status"] == "shipped"
    assert list(app.jobs.bank.values()) == [900]


async def test_an_order_that_is_not_shipped_in_a_week_is_refunded(app, harness, send, order):
    await send("/orders", order)
    await harness.advance(timedelta(days=7, minutes=1))
    assert (await send(f"/orders/{order['id']}")).json()["status"] == "refunded"
    assert list(app.jobs.bank.values()) == [900, -900]


async def test_an_order_that_is_rolled_back_starts_no_checkout(
    app, harness, send, order, monkeypatch
):
    save, started = app.models.Order.save, []

    def fail_once_started(self, **options):
        if self.checkout_id:
            started.append(self.checkout_id)
            raise OSError("the disk is full")
        save(self, **options)

    monkeypatch.setattr(app.models.Order, "save", fail_once_started)
    assert (await send("/orders", order)).status_code == 500
    assert started
    assert (await send(f"/orders/{order['id']}")).status_code == 404
    assert [info async for info in harness.tasks()] == []


async def test_steps_leave_no_connection_open(harness, send, order):
    opened = []

    def note(connection, **_):
        opened.append(connection.connection)

    await send("/orders", order)
    await harness.run_until_idle()
    django.db.backends.signals.connection_created.connect(note)
    await harness.advance(timedelta(days=8))
    assert [each.closed for each in opened] == [True]
