# ruff: noqa: F811  (parameters name the imported fixtures)
import asyncio
import json
import sys
from decimal import Decimal

import pytest
from attrs import evolve
from pydantic import BaseModel, Field

from perdure import DefinitionError
from perdure.agent import (
    Agent,
    ContextOverflow,
    Listener,
    ModelError,
    ModelUsage,
    ToolCall,
    ToolSpec,
    usage,
)
from perdure.agent._providers import resolve_model
from tests.agent.helpers import AT_ONCE, double, responses, results, say, until_output
from tests.agent.providers import anthropic, ask, openai, provider  # noqa: F401
from tests.support.mock_provider import API_KEY, Rejection, Reply
from tests.support.programs import run_program

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error::UserWarning")]

SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
READ = ToolSpec(name="read", description="Read a file.", parameters=SCHEMA)


def configured(openai, **settings):
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    from perdure.agent.pydantic_ai import PydanticAIModel

    server = OpenAIProvider(base_url=f"{openai.url}/v1", api_key=API_KEY)
    return PydanticAIModel(OpenAIChatModel("local", provider=server, settings=settings))


async def failure_of(model, **options):
    with pytest.raises(ModelError) as raised:
        await ask(model, **options)
    return raised.value


async def test_an_agent_retries_calls_tools_and_answers_through_a_provider(provider, open_worker):
    calls = [("a", "double", '{"n": 21}'), ("b", "double", '{"n": ')]
    provider.will(
        Reply("Let m", breaks="closed"),
        Reply("Let me see.", reasoning="Doubling will do.", calls=calls),
        Rejection("Slow down", 429, headers={"Retry-After": "0"}),
        Reply("It is 42."),
    )
    agent = Agent("bot", model=provider.model, tools=[double], retry=AT_ONCE)
    chat = await (await open_worker(agent)).conversation(responder=agent)

    settled = await say(chat, "Double 21\0")

    assert settled.answer.data["text"] == "It is 42."
    assert (await responses(chat))[:2] == [("error", "Let m"), ("tool_use", "Let me see.")]
    assert {error for error, _ in await results(chat)} == {None, "invalid_arguments"}
    assert provider.bodies[0] == provider.bodies[1]
    assert b"Doubling will do." in provider.bodies[3]
    spent = (await chat.read(usage))[provider.model]
    assert spent.output_tokens >= 10
    assert spent.cost > 0


async def test_text_is_streamed_in_pieces(provider):
    provider.will(Reply("Hello there, wörld 🌍"))
    pieces = []

    reply = await ask(provider.model, on_text=pieces.append)

    assert len(pieces) > 1
    assert "".join(pieces) == reply.text == "Hello there, wörld 🌍"
    assert (reply.stop, reply.provider_data) == ("stop", None)


async def test_tools_are_offered_and_their_calls_come_back(provider):
    provider.will(Reply("Reading.", calls=[("a", "read", '{"path": "x"}'), ("b", "now", "")]))

    reply = await ask(provider.model, tools=[READ])

    assert (reply.text, reply.stop) == ("Reading.", "tool_use")
    assert reply.tool_calls == [
        ToolCall(id="a", name="read", arguments={"path": "x"}),
        ToolCall(id="b", name="now", arguments={}),
    ]
    (offered,) = provider.requests[0]["tools"]
    assert '"path": {"type": "string"}' in json.dumps(offered)


@pytest.mark.parametrize("text", ['{"path": ', "[1]", '{"n": NaN}', '{"n": 1e999}'])
async def test_arguments_that_are_no_json_object_come_back_as_text(provider, text):
    provider.will(Reply(calls=[("a", "read", text)]))
    assert (await ask(provider.model)).tool_calls[0].arguments == text


async def test_arguments_too_deep_to_store_go_back_to_the_model(openai, open_worker):
    calls = [(f"c{n}", "double", '{"n": ' + "[" * n + "]" * n + "}") for n in (99, 198, 5000)]
    openai.will(Reply(calls=calls), Reply("Sorry."))
    agent = Agent("bot", model=openai.model, tools=[double])
    chat = await (await open_worker(agent)).conversation(responder=agent)

    assert (await say(chat, "hi")).status == "done"
    assert [error for error, _ in await results(chat)] == ["invalid_arguments"] * 3


async def test_a_response_cut_by_its_limit_says_so_even_with_a_call_in_it(provider):
    provider.will(Reply(calls=[("a", "read", '{"pa')], stop="length"))

    assert (await ask(provider.model, max_tokens=7)).stop == "length"
    (request,) = provider.requests
    assert request.get("max_tokens", request.get("max_completion_tokens")) == 7


async def test_openai_is_priced_with_its_cache_reads(openai):
    openai.will(Reply("Hi", uncached_tokens=1000, cached_tokens=2000, output_tokens=100))

    assert (await ask(openai.model)).usage == ModelUsage(
        input_tokens=3000, cache_read_tokens=2000, output_tokens=100, cost=Decimal("0.00036")
    )
    assert resolve_model(openai.model).context_window == 128_000


async def test_anthropic_is_asked_to_cache_and_priced_with_reads_and_writes(anthropic):
    anthropic.cache_write_tokens = 400
    anthropic.will(Reply("Hi", uncached_tokens=1000, cached_tokens=2000, output_tokens=100))

    assert (await ask(anthropic.model)).usage == ModelUsage(
        input_tokens=3400,
        cache_read_tokens=2000,
        cache_write_tokens=400,
        output_tokens=100,
        cost=Decimal("0.0022"),
    )
    assert b"cache_control" in anthropic.bodies[0]
    assert resolve_model(anthropic.model).context_window == 200_000


async def test_a_model_with_no_known_price_costs_nothing(openai):
    openai.will(Reply("Hi"))

    assert (await ask("openai-chat:local")).usage == ModelUsage(input_tokens=10, output_tokens=5)
    assert resolve_model("openai-chat:local").context_window is None


async def test_a_configured_model_keeps_its_settings_but_not_its_retries(openai):
    openai.will(Rejection("Down", 503), Reply("Hi"))

    assert (await failure_of(configured(openai, temperature=0.25, max_retries=3))).transient
    assert [request["temperature"] for request in openai.requests] == [0.25]


def test_one_model_serves_one_event_loop_after_another(provider):
    provider.will(Reply("one"), Reply("two"))
    model = resolve_model(provider.model)

    assert [asyncio.run(ask(model)).text for _ in range(2)] == ["one", "two"]


async def test_a_cancelled_request_leaves_the_models_other_requests_alone(provider):
    provider.will(Reply("one", breaks="silence"), Reply("two"), Reply("three"))
    model, streaming = resolve_model(provider.model), asyncio.Event()
    stalled = asyncio.create_task(ask(model, on_text=lambda text: streaming.set()))
    await asyncio.wait_for(streaming.wait(), 30)

    assert (await ask(model, on_text=lambda text: stalled.cancel())).text == "two"
    with pytest.raises(asyncio.CancelledError):
        await stalled
    assert (await ask(model)).text == "three"


@pytest.mark.parametrize("status", [400, 401, 404, 408, 429, 500, 529])
async def test_an_error_has_the_providers_words_and_is_not_retried(provider, status):
    provider.will(Rejection("In its own words", status), Reply("Hi"))

    error = await failure_of(provider.model)

    assert (type(error), str(error)) == (ModelError, "In its own words")
    assert error.transient == (status >= 408)
    assert len(provider.requests) == 1


@pytest.mark.parametrize(("header", "seconds"), [("7", 7), ("soon", None), ("inf", None)])
async def test_retry_after_is_passed_on(provider, header, seconds):
    provider.will(Rejection("Slow down", 429, headers={"Retry-After": header}))
    assert (await failure_of(provider.model)).retry_after == seconds


async def test_a_request_that_is_too_long_is_an_overflow(provider):
    llama_cpp = Rejection("request (9000 tokens) exceeds the available context size (8192 tokens)")
    for rejection in (provider.overflow, llama_cpp):
        provider.will(rejection)
        error = await failure_of(provider.model)
        assert (type(error), str(error)) == (ContextOverflow, rejection.message)


@pytest.mark.parametrize("how", ["reset", "closed", "error"])
async def test_a_stream_that_breaks_off_is_transient(provider, how):
    provider.will(Reply("Half an ans", breaks=how), Reply(breaks=how))
    pieces = []

    assert (await failure_of(provider.model, on_text=pieces.append)).transient
    assert "".join(pieces) == "Half an ans"
    assert (await failure_of(provider.model)).transient


async def test_a_broken_stream_reports_what_it_has_cost(anthropic):
    anthropic.will(Reply("Half", uncached_tokens=1000, breaks="reset"))

    spent = (await failure_of(anthropic.model)).usage

    assert (spent.input_tokens, spent.cost) == (1000, Decimal("0.001005"))


async def test_a_silent_server_is_transient(openai):
    openai.will(Reply("Half", breaks="silence"))
    assert (await failure_of(configured(openai, timeout=0.2))).transient


async def test_a_server_that_is_down_is_transient(provider):
    provider.__exit__()
    assert (await failure_of(provider.model)).transient


async def test_a_refusal_is_final(provider):
    provider.will(Reply("Well", stop="refusal"))

    error = await failure_of(provider.model)

    assert "withheld" in str(error)
    assert not error.transient
    assert evolve(error.usage, cost=0) == ModelUsage(input_tokens=10, output_tokens=5)


@pytest.mark.parametrize("reason", ["abort", "error", "insufficient_system_resource"])
async def test_a_finish_reason_that_is_unknown_is_a_failed_attempt(openai, reason):
    openai.will(Reply("The answer is", stop=reason))
    error = await failure_of(openai.model)
    assert (error.transient, reason in str(error)) == (True, True)


async def test_a_quota_that_is_used_up_is_final(openai):
    openai.will(Rejection("You exceeded your current quota.", 429, code="insufficient_quota"))
    assert not (await failure_of(openai.model)).transient


async def test_a_response_that_runs_out_of_window_is_an_overflow(anthropic):
    anthropic.will(Reply("So", stop="model_context_window_exceeded"))
    assert isinstance(await failure_of(anthropic.model), ContextOverflow)


async def test_a_fallback_model_keeps_its_window_and_the_meaning_of_each_failure(openai):
    from pydantic_ai.models.fallback import FallbackModel

    from perdure.agent.pydantic_ai import PydanticAIModel

    model = PydanticAIModel(FallbackModel(openai.model, openai.model))
    assert model.context_window == 128_000
    busy = Rejection("Slow down", 429, headers={"Retry-After": "7"})
    openai.will(
        Rejection("Bad key", 401), busy, busy, openai.overflow, Reply("So", breaks="closed")
    )
    limited, overflow, cut = [await failure_of(model) for _ in range(3)]
    assert (limited.transient, limited.retry_after) == (True, 7)
    assert isinstance(overflow, ContextOverflow)
    assert (cut.transient, len(openai.bodies)) == (True, 5)


async def test_a_limit_on_the_response_leaves_room_for_a_thinking_budget(anthropic):
    from pydantic_ai.models.anthropic import AnthropicModel

    from perdure.agent.pydantic_ai import PydanticAIModel

    settings = {"anthropic_thinking": {"type": "enabled", "budget_tokens": 16_000}}
    anthropic.will(Reply("Gist."))
    await ask(
        PydanticAIModel(AnthropicModel("claude-haiku-4-5", settings=settings)), max_tokens=900
    )
    assert anthropic.requests[0]["max_tokens"] == 16_900


async def test_reasoning_goes_to_the_listener_apart_from_the_text(provider):
    provider.will(Reply("42", reasoning="Six times seven."))
    texts, thoughts = [], []
    listener = Listener(texts.append)
    listener.reasoning = thoughts.append
    await ask(provider.model, on_text=listener)
    assert ("".join(texts), "".join(thoughts)) == ("42", "Six times seven.")


async def test_a_stopped_request_is_priced_as_reported_or_as_estimated(provider, open_worker):
    provider.will(Reply("Once upon", breaks="silence", uncached_tokens=5000))
    chat = await (await open_worker(Agent("bot", model=provider.model))).conversation(
        responder="bot"
    )
    await chat.submit("x" * 350)
    await until_output(chat, "Once upon")
    await chat.abort()
    spent = (await chat.read(usage))[provider.model]
    reports_early = provider.model.startswith("anthropic")
    assert (spent.input_tokens, spent.estimated_tokens) == (
        (5000, 0) if reports_early else (100, 103)
    )
    assert spent.cost > 0


class Line(BaseModel):
    cents: int = Field(ge=0)
    note: str = ""


@pytest.mark.parametrize(
    ("output_type", "text", "result"),
    [(Line, '{"cents": 5}', Line(cents=5)), (list[Line], '{"response": []}', [])],
)
async def test_a_provider_is_given_the_schema_of_the_answer(
    provider, open_worker, output_type, text, result
):
    provider.will(Reply(calls=[("a", "double", '{"n": 1}')]), Reply("{}"), Reply(text))
    agent = Agent("bot", model=provider.model, tools=[double], output_type=output_type)
    assert await (await (await open_worker(agent)).start(agent, ["?"])).result(30) == result
    last = provider.requests[-1]
    assert "cents" in str(last.get("response_format") or last["output_config"]["format"])


async def test_a_model_that_takes_no_schema_is_told_it_in_its_instructions(openai):
    from pydantic_ai.models.openai import OpenAIChatModel

    from perdure.agent.pydantic_ai import PydanticAIModel

    plain = OpenAIChatModel("local", profile={"supports_json_schema_output": False})
    openai.will(Reply("{}"))
    await ask(PydanticAIModel(plain), output_schema=SCHEMA, instructions="Be brief.")
    said = str([m["content"] for m in openai.requests[0]["messages"] if m["role"] == "system"])
    assert ("Be brief." in said, "path" in said) == (True, True)


def test_a_name_is_resolved_once_for_each_environment(openai, monkeypatch):
    model = resolve_model(openai.model)

    assert resolve_model(openai.model) is model
    assert model.name == openai.model
    monkeypatch.setenv("OPENAI_API_KEY", "another")
    assert resolve_model(openai.model) is not model


@pytest.mark.parametrize("name", ["", "test", "gpt-4o", "anthropic:", "antropic:claude-haiku-4-5"])
def test_an_unknown_model_is_refused(name):
    with pytest.raises(DefinitionError, match="Unknown model"):
        resolve_model(name)


def test_what_is_no_model_is_refused():
    with pytest.raises(DefinitionError, match="is not a Model"):
        resolve_model(None)


def test_a_missing_key_is_named(anthropic, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    with pytest.raises(DefinitionError, match=r"ANTHROPIC_API_KEY.* provider\.$"):
        resolve_model(anthropic.model)


def test_without_the_extra_the_agent_imports_and_a_name_gives_the_command(tmp_path):
    program = """
import sys
sys.modules["pydantic_ai"] = None
from perdure.agent import Agent
import perdure
try:
    Agent("bot", model="anthropic:claude-haiku-4-5")
except perdure.DefinitionError as error:
    print(error)
"""
    finished = run_program(sys.executable, "-c", program, cwd=tmp_path)
    assert "pip install '.[models]'" in finished.stdout
