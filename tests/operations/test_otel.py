import pytest
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import StatusCode

from perdure import Context, Runtime, durable, otel, task
from perdure.agent import Agent, AssistantMessage, ModelUsage, ScriptedModel, tool
from tests.agent.helpers import using
from tests.support.harness_fixtures import until

SECRET = "card 4242"


@durable("otel.pay")
async def pay(ctx: Context, card: str) -> str:
    ctx.output(card)
    return card


@durable("otel.broken")
async def broken(ctx: Context, card: str) -> str:
    with ctx.span("bank", {"bank.name": "first"}):
        raise ValueError(card)


@task("otel.checkout")
async def checkout(rt: Runtime[str, str]) -> None:
    await rt.call(pay, rt.input)
    async with rt.commit() as tx:
        tx.wait([tx.create_task(broken, rt.input)], then=settle(rt.input))


@checkout.phase
async def settle(rt: Runtime[str, str], card: str) -> None:
    await rt.complete(card)


TASKS = [pay, broken, checkout]


class Telemetry:
    def __init__(self):
        self.exporter, self.reader = InMemorySpanExporter(), InMemoryMetricReader()
        self.tracers, self.meters = TracerProvider(), MeterProvider([self.reader])
        self.tracers.add_span_processor(SimpleSpanProcessor(self.exporter))
        self.switch_on()

    def switch_on(self):
        otel.instrument(tracer_provider=self.tracers, meter_provider=self.meters)

    def request(self, name="request"):
        return self.tracers.get_tracer("service").start_as_current_span(name)

    @property
    def spans(self):
        return self.exporter.get_finished_spans()

    def parents(self):
        names = {span.context.span_id: span.name for span in self.spans}
        return {span.name: span.parent and names[span.parent.span_id] for span in self.spans}

    def traces(self):
        return {span.context.trace_id for span in self.spans}

    def points(self, name):
        found = self.reader.get_metrics_data()
        return [
            point
            for resource in (found.resource_metrics if found else ())
            for scope in resource.scope_metrics
            for metric in scope.metrics
            if metric.name == name
            for point in metric.data.data_points
        ]

    def everything(self):
        return "".join(s.to_json() for s in self.spans) + self.reader.get_metrics_data().to_json()


@pytest.fixture
def telemetry():
    yield Telemetry()
    otel.uninstrument()


async def test_one_trace_runs_from_the_service_through_phases_and_children(
    telemetry, perdure_harness
):
    async with perdure_harness(tasks=TASKS) as harness:
        with telemetry.request():
            await harness.start(checkout, SECRET)
        await harness.run_until_idle()

    assert telemetry.parents() == {
        "request": None,
        "otel.checkout start": "request",
        "otel.pay start": "otel.checkout start",
        "otel.broken start": "otel.checkout start",
        "bank": "otel.broken start",
        "otel.checkout settle": "request",
    }
    failed = [span for span in telemetry.spans if span.status.status_code == StatusCode.ERROR]
    assert [span.attributes["error.type"] for span in failed] == ["ValueError"] * 2
    assert SECRET not in telemetry.everything()
    outcomes = {
        (point.attributes["perdure.task.name"], point.attributes["perdure.outcome"]): point.value
        for point in telemetry.points("perdure.task.outcomes")
    }
    assert outcomes == {
        ("otel.pay", "completed"): 1,
        ("otel.broken", "faulted"): 1,
        ("otel.checkout", "completed"): 1,
    }
    assert sum(point.count for point in telemetry.points("perdure.phase.duration")) == 4
    (latency,) = telemetry.points("perdure.task.duration")
    assert (latency.attributes["perdure.task.name"], latency.count) == ("otel.checkout", 1)
    assert 0 < latency.sum < 120


@pytest.mark.slow
async def test_a_restart_stays_in_the_trace(telemetry, perdure_crashes):
    restarts = []

    async def scenario(harness):
        telemetry.exporter.clear()
        await harness.start(checkout, SECRET)
        await harness.run_until_idle()
        assert len(telemetry.traces()) == 1
        restarts.extend(span.attributes.get("perdure.restarts") for span in telemetry.spans)

    await perdure_crashes(scenario, tasks=TASKS)
    assert 1 in restarts


async def test_a_task_from_a_client_with_no_telemetry_still_has_one_trace(telemetry, open_client):
    harness = await open_client(*TASKS)
    otel.uninstrument()
    handle = await harness.start(checkout, SECRET)
    telemetry.switch_on()
    with telemetry.request("the worker's start-up"):
        await harness.resume()
    await handle.wait()
    assert telemetry.parents()["otel.checkout start"] == "start otel.checkout"


async def test_a_queued_input_keeps_its_own_trace_down_to_the_model_call(telemetry, open_client):
    reply = AssistantMessage(text=SECRET, usage=ModelUsage(input_tokens=7, output_tokens=3))
    agent = Agent("bot", model=ScriptedModel([reply] * 2))
    harness = await open_client(agent, follow_up_mode="all")
    chat = await harness.conversation(responder=agent)
    requests = []
    for _ in range(3):
        with telemetry.request() as span:
            requests.append(span.get_span_context().trace_id)
            last = await chat.submit(SECRET)
    await harness.resume()
    await last.wait()

    async def runs():
        spans = [span for span in telemetry.spans if span.name == "bot start"]
        return len(spans) == 2 and spans

    assert [link.context.trace_id for link in (await until(runs))[1].links] == requests[2:]
    calls = [span for span in telemetry.spans if span.name.startswith("chat ")]
    assert [span.context.trace_id for span in calls] == requests[:2]
    assert calls[0].kind.name == "CLIENT"
    assert calls[0].attributes["gen_ai.usage.input_tokens"] == 7
    assert calls[0].attributes["gen_ai.provider.name"] == "custom"
    assert calls[0].attributes["gen_ai.response.finish_reasons"] == ("stop",)
    assert sorted(point.value for point in telemetry.points("perdure.model.tokens")) == [6, 14]
    assert SECRET not in telemetry.everything()


async def test_a_tools_call_has_a_span_without_its_arguments(telemetry, open_worker):
    def look_up(word: str) -> str:
        raise KeyError(word)

    agent = Agent(
        "bot", model=ScriptedModel(using("look_up", word=SECRET)), tools=[tool()(look_up)]
    )
    await (await (await open_worker(agent)).start(agent, ["hi"])).wait(30)
    (span,) = [span for span in telemetry.spans if span.name == "execute_tool look_up"]
    assert span.attributes["gen_ai.operation.name"] == "execute_tool"
    assert (span.attributes["gen_ai.tool.name"], span.attributes["error.type"]) == (
        "look_up",
        "KeyError",
    )
    assert SECRET not in telemetry.everything()


async def test_a_worker_reports_the_backlog(telemetry, open_client, schema):
    harness = await open_client(pay)
    for _ in range(3):
        await harness.start("otel.unserved", None)
    await harness.resume()

    async def backlog(name="perdure.backlog.size"):
        ours = [p for p in telemetry.points(name) if p.attributes["perdure.schema"] == schema]
        return {point.attributes["perdure.task.name"]: point.value for point in ours}

    assert await until(backlog) == {"otel.pay": 0, "otel.unserved": 3}
    assert (await backlog("perdure.backlog.age"))["otel.unserved"] > 0
