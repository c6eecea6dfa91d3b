"""The example services: their own tests, and each under its real server."""

import os
import socket
import subprocess
import sys
import uuid
from pathlib import Path

import httpx
import pytest

from perdure import Harness
from tests.support.processes import python_process
from tests.support.programs import run_program, scratch_database

pytestmark = pytest.mark.slow

PERDURE = Path(sys.executable).with_name("perdure")
SERVICES = Path(__file__).parents[2] / "examples" / "services"
SERVERS = {
    "flask": "gunicorn --preload --workers 2 --no-control-socket --bind fd://{fd}"
    " flask_service:create_app()",
    "django": "gunicorn --workers 2 --no-control-socket --bind fd://{fd}"
    " django.core.wsgi:get_wsgi_application()",
    "fastapi": "uvicorn --fd {fd} --factory fastapi_service:create_app",
}


@pytest.fixture
def url(database_url):
    with scratch_database(database_url) as url:
        yield url


@pytest.mark.parametrize(("folder", "count"), [("services", 11), ("billing", 1)])
def test_their_own_tests_pass(url, monkeypatch, folder, count):
    monkeypatch.setenv("PERDURE_TEST_URL", url)
    # With no configuration, as in a user's project.
    pytest_alone = [sys.executable, "-m", "pytest", "-c", os.devnull, "-p", "no:cacheprovider"]
    finished = run_program(*pytest_alone, ".", cwd=SERVICES.with_name(folder))
    assert f" {count} passed" in finished.stdout


@pytest.mark.parametrize("service", SERVERS)
async def test_an_order_placed_with_a_real_server_is_shipped_by_a_worker(service, url):
    options = {"cwd": SERVICES, "env": {**os.environ, "PERDURE_DATABASE_URL": url}}
    tasks = "shop:TASKS"
    if service == "django":
        tasks = "django_shop.worker:TASKS"
        options["env"]["DJANGO_SETTINGS_MODULE"] = "django_shop.settings"
        migrate = [sys.executable, "-m", "django", "migrate", "--run-syncdb"]
        subprocess.run(migrate, check=True, **options)
    order = {"id": str(uuid.uuid4()), "cents": 900}
    # Requests wait in this socket's backlog until the server is up.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = SERVERS[service].format(fd=listener.fileno()).split()
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        async with (
            python_process("-m", *command, pass_fds=[listener.fileno()], **options) as server,
            python_process(PERDURE, "worker", tasks, **options),
            httpx.AsyncClient(base_url=address, timeout=60, trust_env=False) as client,
            Harness.open(url) as harness,
        ):
            try:
                assert (await client.post("/orders", json={"cents": 0})).status_code == 422
                assert (await client.get(f"/orders/{order['id']}")).status_code == 404
                placed = await client.post("/orders", json=order)
                shipment = await client.post(f"/orders/{order['id']}/shipment")
                assert shipment.json() == {"delivery": "delivered"}

                handle = await harness.task(placed.json()["checkout_id"])
                assert await handle.result(timeout=60) == "shipped"
                assert (await client.get(f"/orders/{order['id']}")).json()["status"] == "shipped"
            finally:
                await client.aclose()
                server.terminate()  # SIGKILL would leave Gunicorn's workers running
                await server.wait()
