"""schemathesis makes requests from the OpenAPI document. $PERDURE_FUZZ_EXAMPLES makes it longer."""

import json
import os
import re

import pytest

from perdure import Unavailable
from perdure.agent import Agent, ScriptedModel
from perdure.web import create_app
from perdure.web._server import serving
from perdure.web.api import events, parameters
from tests.agent.helpers import waiting_for_people
from tests.cli.helpers import Order, order
from tests.recovery.bank import Bank
from tests.support.harness_fixtures import until_status
from tests.support.processes import python_process
from tests.web.conftest import BEARER, TOKEN, client_of
from tests.web.helpers import NOTES, PRICES, scribble, write

pytestmark = pytest.mark.slow

EXAMPLES = int(os.environ.get("PERDURE_FUZZ_EXAMPLES", 5))
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance"


@pytest.fixture
async def real_values(worker, chat, open_worker):
    """What random requests would never hit upon, by the routes that it is for."""
    entry = await write(chat, NOTES, n=1)
    await write(chat, PRICES, tea=3)
    submission = await chat.submit("hello")
    ended = await worker.start(order, Order(["tea"], "Thanks"))
    failed = await worker.start(order, Order([], "Fail"))
    live = await worker.start(scribble, None)
    await submission.wait(30), await ended.wait(30), await failed.wait(30)
    await until_status(live, "sleeping")
    charge = Bank().charge
    paid = await (await open_worker(charge)).start(charge, "visa")
    broken = await worker.start(order, Order([], "Fail"))
    await paid.wait(30), await broken.wait(30)
    bot = Agent("bot", model=ScriptedModel(lambda *_: "ok"))
    answered = await (await open_worker(bot)).start(bot, ["hi"])
    await answered.wait(30)
    desk = await waiting_for_people(open_worker)
    for name in "kept", "other":
        await worker.schedule(name, "unknown", cron="@yearly")
    return {
        "^/api/schedules/.*/": {"path.name": "kept", "body.since": "2h ago", "body.until": "now"},
        r"^/api/schedules/\{name\}$": {"path.name": "other", "body.cron": "@yearly"},
        "^/api/approvals/.*/approve": {"path.id": desk.ids[0]},
        "^/api/approvals/.*/deny": {"path.id": desk.ids[1]},
        "^/api/questions/": {"path.id": desk.ids[3]},
        "^/api/(approvals|questions)$": {"query.conversation": "desk"},
        "/agent-forks$": {"path.id": answered.id, "body.before": "bot.request:0"},
        "/request$": {"path.id": desk.request_id},
        "^/api/conversations/": {
            "path.c": "chat",
            "path.other": "desk",
            "path.kind": "notes",
            "body.at": entry,
        },
        "^/api/tasks/.*/retry$": {"path.id": broken.id},
        "^/api/tasks/.*/undo$": {"path.id": paid.id},
        "^/api/docs/": {"path.kind": PRICES.kind},
        "^/api/submissions/": {"path.id": submission.id},
        r"^/api/tasks/\{id\}($|/docs|/signals)": {
            "path.id": live.id,
            "path.kind": "scratch",
        },
        r"^/api/tasks/\{id\}/(report|history|abort|fork|compare)": {
            "path.id": ended.id,
            "path.other": failed.id,
            "query.before": "letter",
            "body.before": "letter",
        },
    }


def configuration(real_values):
    sections = []
    for pattern, values in real_values.items():
        sections += ["[[operations]]", f"include-path-regex = '{pattern}'"]
        sections += ["[operations.parameters]"]
        sections += [f"{json.dumps(name)} = {json.dumps(v)}" for name, v in values.items()]
    return "\n".join(sections)


@pytest.mark.timeout(240 + 10 * EXAMPLES)
async def test_no_request_gets_a_5xx_or_a_reply_that_the_document_does_not_describe(
    harness, real_values, tmp_path, monkeypatch
):
    async def end_of_stream(_):
        raise Unavailable

    # Or the fuzzer would wait for these to end.
    monkeypatch.setattr(parameters, "LONGEST_WAIT", 0.01)
    monkeypatch.setattr(events, "_next_message", end_of_stream)
    (tmp_path / "schemathesis.toml").write_text(configuration(real_values))
    app, answers = create_app(harness, token=TOKEN), []

    @app.middleware("http")
    async def record(request, call_next):
        response = await call_next(request)
        answers.append((request.method, request.scope["raw_path"].decode(), response.status_code))
        return response

    async with serving(app, "127.0.0.1", 0) as address, client_of(address.url) as client:
        paths = (await client.get("/api/openapi.json")).json()["paths"]
        async with python_process(
            *["-m", "schemathesis.cli", "run", f"{address.url}/api/openapi.json"],
            f"--header=Authorization: {BEARER['Authorization']}",
            f"--checks={CHECKS},response_schema_conformance",
            f"--phases={'fuzzing' if EXAMPLES <= 5 else 'coverage,fuzzing,stateful'}",
            f"--max-examples={EXAMPLES}",
            "--seed=1",
            "--generation-database=none",
            "--suppress-health-check=all",
            cwd=tmp_path,
            env=os.environ | {"no_proxy": "127.0.0.1"},
        ) as fuzzer:
            report = (await fuzzer.communicate())[0].decode()

    print(report)
    assert fuzzer.returncode == 0
    assert [answer for answer in answers if answer[2] >= 500] == []
    served = [f"{method} {path}" for method, path, status in answers if status == 200]
    routes = [f"{method.upper()} {path}" for path in paths for method in paths[path]]
    patterns = {route: re.compile(re.sub(r"\{\w+\}", "[^/]+", route)) for route in routes}
    assert [route for route in routes if not any(map(patterns[route].fullmatch, served))] == []
