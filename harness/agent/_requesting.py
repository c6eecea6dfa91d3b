"""The task of one request to a model. It writes nothing to the conversation but its stream."""

import json
import math
import random
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

from attrs import Factory, evolve, frozen

from perdure import (
    Completed,
    Context,
    DefinitionError,
    Failed,
    Faulted,
    Json,
    Retry,
    Runtime,
    Task,
    TaskId,
)
from perdure.agent._configuration import Configuration
from perdure.agent._model import (
    CHARACTERS_PER_TOKEN,
    AssistantMessage,
    ContextOverflow,
    Listener,
    MediaRefused,
    Message,
    Model,
    ModelError,
    ModelRequest,
    ModelUsage,
    ToolSpec,
    UserMessage,
    price_of,
    usage_to_json,
)
from perdure.agent._reading import read_as_of
from perdure.agent._sizing import size_in_tokens
from perdure.agent._spending import record_usage
from perdure.agent._transcript import ActiveTranscript

_LONGEST_RETRY_AFTER = 86_400
_CHARACTERS_PER_ESTIMATE = 2000

Cause: TypeAlias = Literal["error", "transient", "overflow", "media", "crash", "shutdown", "abort"]


@frozen(kw_only=True)
class StoredRequest:
    """A request, at a size that does not grow with its conversation."""

    model: str
    instructions: str
    tools: Sequence[ToolSpec] = Factory(list)
    max_tokens: int | None = None
    output_schema: Json = None
    # Its messages are those of the transcript when that had this digest, or as a hook edited them.
    transcript: str | None = None
    edited: bool = False
    prompt: str | None = None  # for a summary, which has this one message

    def restored(self, active: ActiveTranscript) -> ModelRequest:
        messages: list[Message] = [UserMessage(text=self.prompt or "")]
        if self.prompt is None:
            messages = list(active.edited) if self.edited else active.messages()
        return ModelRequest(
            instructions=self.instructions,
            messages=messages,
            tools=self.tools,
            max_tokens=self.max_tokens,
            output_schema=self.output_schema,
            purpose="answer" if self.prompt is None else "summary",
        )


@frozen(kw_only=True)
class Setback:
    """Why a request gave no response."""

    message: str
    cause: Cause = "error"
    retry_after: float | None = None
    usage: ModelUsage = Factory(ModelUsage)

    @property
    def was_cut_off(self) -> bool:
        return self.cause in ("crash", "shutdown", "abort")

    def pause(self, failures: int, retry: Retry) -> float | None:
        """The seconds until the next attempt, or None if there is to be none."""
        if self.cause not in ("transient", "crash", "shutdown") or failures >= retry.attempts:
            return None
        if self.was_cut_off:
            return 0
        if self.retry_after is not None:
            return min(self.retry_after, _LONGEST_RETRY_AFTER)
        pause = retry.delay
        for _ in range(failures - 1):
            pause = min(pause * retry.factor, retry.max_delay)
        return min(pause * random.uniform(0.8, 1.2), retry.max_delay)


_RequestRuntime: TypeAlias = Runtime[StoredRequest, AssistantMessage]


class Requesting:
    def __init__(self, agent_name: str, configuration: Configuration) -> None:
        self._agent_name = agent_name
        self._configuration = configuration
        self.task: Task[StoredRequest, AssistantMessage] = Task(f"{agent_name}.request", self.send)

    async def send(self, rt: _RequestRuntime) -> None:
        stored, earlier = rt.input, await rt.stored_output(channel="usage")
        if rt.restarts:
            record_usage(rt, stored.model, used := _last_usage(earlier))
            message = "The process died in the last attempt to answer."
            return await _fail(rt, Setback(message=message, cause="crash", usage=used))
        if earlier:
            message, used = "The worker shut down.", _last_usage(earlier)
            return await _fail(rt, Setback(message=message, cause="shutdown", usage=used))
        try:
            model = self._configuration.model_named(stored.model)
        except DefinitionError as error:  # a deploy has changed the model, so the run asks anew
            return await _fail(rt, Setback(message=str(error), cause="transient"))
        digest = stored.transcript
        active = ActiveTranscript() if digest is None else await read_as_of(rt, digest)
        if active is None:
            message = "The transcript got a new head while the request was being made."
            return await _fail(rt, Setback(message=message, cause="transient", retry_after=0))
        request = stored.restored(active)
        tokens = size_in_tokens(active, request) + _tokens_in(len(stored.prompt or ""))
        stream = _Stream(rt, model, tokens, shown=request.purpose == "answer")
        try:
            ending: AssistantMessage | Setback = await self._ask(rt, model, request, stream)
        except ModelError as error:
            ending = self._setback(error, stream)
        except BaseException:
            record_usage(rt, model.name, stream.store_usage())
            raise
        record_usage(rt, model.name, ending.usage)
        return await (_fail(rt, ending) if isinstance(ending, Setback) else rt.complete(ending))

    async def _ask(
        self, context: Context, model: Model, request: ModelRequest, stream: Listener
    ) -> AssistantMessage:
        """A complete response, or one that its length limit cut off. All else is a ModelError."""
        name = getattr(model, "model_name", model.name)
        attributes: dict[str, Any] = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": getattr(model, "provider_name", "custom"),
            "gen_ai.request.model": name,
            "gen_ai.agent.name": self._agent_name,
            "gen_ai.conversation.id": context.conversation_id,
            "gen_ai.output.type": "text" if request.output_schema is None else "json",
        }
        if request.max_tokens is not None:
            attributes["gen_ai.request.max_tokens"] = request.max_tokens
        with context.span(f"chat {name}", attributes) as span:
            response = await _respond(model, request, stream)
            used = response.usage
            found: dict[str, Any] = {
                "gen_ai.response.finish_reasons": [response.stop.replace("tool_use", "tool_call")],
                "gen_ai.usage.input_tokens": used.input_tokens,
                "gen_ai.usage.output_tokens": used.output_tokens,
                "gen_ai.usage.cache_read.input_tokens": used.cache_read_tokens,
                "gen_ai.usage.cache_creation.input_tokens": used.cache_write_tokens,
            }
            span.update(found)
            return response

    def _setback(self, error: ModelError, stream: "_Stream") -> Setback:
        on = self._configuration.retry.on
        retried = error.transient and (isinstance(error, on) or isinstance(error.__cause__, on))
        cause: Cause = "transient" if retried else "error"
        if isinstance(error, ContextOverflow | MediaRefused):
            cause = "overflow" if isinstance(error, ContextOverflow) else "media"
        used = stream.so_far() if error.usage == ModelUsage() and stream.has_begun else error.usage
        wait = error.retry_after and min(max(error.retry_after, 0), _LONGEST_RETRY_AFTER)
        return Setback(message=str(error), cause=cause, retry_after=wait, usage=used)


async def ending_of(
    rt: Runtime[Any, Any], id: TaskId[AssistantMessage]
) -> AssistantMessage | Setback:
    """What came of a request whose task has ended."""
    (outcome,) = await rt.outcomes([id])
    if isinstance(outcome, Completed):
        return _with_its_stop(outcome.result)
    if isinstance(outcome, Failed):
        detail = {**outcome.detail, "usage": ModelUsage(**outcome.detail["usage"])}
        return Setback(message=outcome.message, **detail)
    used = _last_usage(await rt.stored_output(of=id, channel="usage"))
    if not isinstance(outcome, Faulted):
        return Setback(message="The request was aborted.", cause="abort", usage=used)
    cause: Cause = "crash" if outcome.error_type == "RestartLimit" else "error"
    return Setback(message=f"{outcome.error_type}: {outcome.message}", cause=cause, usage=used)


async def _respond(model: Model, request: ModelRequest, stream: Listener) -> AssistantMessage:
    try:
        response = await model.respond(request, stream)
    except ModelError:
        raise
    except Exception as error:
        transient = isinstance(error, TimeoutError | ConnectionError)
        raise ModelError(f"{type(error).__name__}: {error}", transient=transient) from error
    if not isinstance(response, AssistantMessage):
        kind = type(response).__name__
        raise ModelError(
            f"`respond` of {model.name} returned a {kind}. Return an AssistantMessage."
        )
    if response.stop in ("aborted", "error"):
        raise ModelError(f"The response stopped as {response.stop!r}.", usage=response.usage)
    return _with_its_stop(response)


def _with_its_stop(response: AssistantMessage) -> AssistantMessage:
    if response.stop == "length":
        return response
    calls = list(response.tool_calls)
    return evolve(response, stop="tool_use" if calls else "stop", tool_calls=calls)


class _Stream(Listener):
    """Streams as the run, and keeps the usage so far in the store, where a crash cannot lose it."""

    def __init__(self, context: Context, model: Model, prompt_tokens: int, *, shown: bool) -> None:
        self._context, self._model, self._shown = context, model, shown
        self._prompt_tokens = prompt_tokens
        self._characters = self._characters_stored = 0
        self._reported = ModelUsage()
        self.store_usage()

    def __call__(self, text: str) -> None:
        self._take(text, None)

    def reasoning(self, text: str) -> None:
        self._take(text, "reasoning")

    def usage(self, so_far: ModelUsage) -> None:
        if so_far != self._reported:
            self._reported = so_far
            self.store_usage()

    def _take(self, text: str, channel: str | None) -> None:
        if self._shown:
            self._context.output(text, channel=channel, as_owner=True)
        self._characters += len(text)
        if self._characters - self._characters_stored >= _CHARACTERS_PER_ESTIMATE:
            self.store_usage()

    @property
    def has_begun(self) -> bool:
        return bool(self._characters) or self._reported != ModelUsage()

    def so_far(self) -> ModelUsage:
        if self._reported != ModelUsage():
            return self._reported
        prompt, output = self._prompt_tokens, _tokens_in(self._characters)
        used = ModelUsage(input_tokens=prompt, output_tokens=output)
        return evolve(used, cost=price_of(self._model, used), estimated_tokens=prompt + output)

    def store_usage(self) -> ModelUsage:
        used, self._characters_stored = self.so_far(), self._characters
        self._context.output(json.dumps(usage_to_json(used)) + "\n", channel="usage")
        return used


def _tokens_in(characters: int) -> int:
    return math.ceil(characters / CHARACTERS_PER_TOKEN)


def _last_usage(lines: str) -> ModelUsage:
    return ModelUsage(**json.loads(lines.splitlines()[-1])) if lines else ModelUsage()


async def _fail(rt: _RequestRuntime, setback: Setback) -> None:
    detail = {"cause": setback.cause, "retry_after": setback.retry_after}
    await rt.fail(setback.message, {**detail, "usage": usage_to_json(setback.usage)})
