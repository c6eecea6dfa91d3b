"""Real providers, through pydantic-ai's direct model API."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any, cast

from pydantic_ai import RequestUsage, exceptions, messages, models
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings

from perdure import DefinitionError
from perdure.agent._model import (
    AssistantMessage,
    ContextOverflow,
    Listener,
    MediaRefused,
    ModelError,
    ModelRequest,
    ModelUsage,
    as_listener,
)
from perdure.agent._provider_messages import history_for, parameters_for, reply_from

# Wordings that pydantic-ai does not class as an overflow: llama.cpp's, and two of Anthropic's.
_OVERFLOW_WORDS = ("exceeds the available context", "exceed context limit", "request_too_large")
_ABOUT_THE_CONTENT = (400, 413, 415, 422)


class PydanticAIModel:
    """Makes a Model of one of pydantic-ai's, with the provider and settings that you gave it."""

    def __init__(
        self, model: models.Model, *, name: str | None = None, context_window: int | None = None
    ) -> None:
        if not isinstance(model, models.Model):
            raise DefinitionError(
                f"PydanticAIModel wraps a model of pydantic-ai, not {model!r}. A name goes"
                " straight to the agent: Agent(..., model=NAME)."
            )
        self.name = name or model.model_id
        self.context_window = context_window or model.context_window
        self._model, self._members = model, _members_of(model)
        self.model_name, self.provider_name = self._members[0].model_name, self._members[0].system
        for member in self._members:
            # Or a stream that a proxy closed early would pass for a whole answer.
            profile = cast(dict[str, Any], member.profile)
            profile["openai_chat_streaming_requires_finish_reason"] = True

    def price(self, usage: ModelUsage) -> Decimal:
        """What these tokens cost, or 0 if that is not known."""
        first = self._members[0]
        tokens = RequestUsage(input_tokens=usage.input_tokens, output_tokens=usage.output_tokens)
        return usage_of(
            messages.ModelResponse(
                [],
                usage=tokens,
                model_name=first.model_name,
                provider_name=first.system,
                provider_url=first.base_url,
            )
        ).cost

    async def respond(
        self, request: ModelRequest, on_text: Callable[[str], None]
    ) -> AssistantMessage:
        listener, stream = as_listener(on_text), None
        native = all(each.profile.get("supports_json_schema_output") for each in self._members)
        try:
            # Entering the model ties its connections to this event loop, not to the first one.
            async with (
                self._model,
                model_request_stream(
                    self._model,
                    history_for(self.name, request),
                    model_settings=self._settings(request),
                    model_request_parameters=parameters_for(request, enforces_schemas=native),
                ) as stream,
            ):
                await _relay(stream, listener)
        except Exception as error:
            usage = usage_of(stream.get()) if stream else None
            # Only a request that got no response can have been refused for its media.
            has_media = stream is None and any(getattr(m, "media", ()) for m in request.messages)
            if (ours := _model_error(error, usage, has_media)) is None:
                raise
            raise ours from error
        except BaseException:
            if stream is not None:  # it may have reported usage, and no event yet
                listener.usage(usage_of(stream.get()))
            raise
        response = stream.get()
        usage = usage_of(response)
        _check_ending(response, usage)
        return reply_from(self.name, response, usage)

    def _settings(self, request: ModelRequest) -> ModelSettings:
        own: list[dict[str, Any]] = [dict(member.settings or {}) for member in self._members]
        # The agent retries, with a pause that is stored.
        settings = ModelSettings(max_retries=0)
        if not any("cache" in each for each in own):
            settings["cache"] = True
        if request.max_tokens is not None:
            # Anthropic counts thinking toward the limit, and refuses one that leaves no more.
            budgets = (each.get("anthropic_thinking", {}).get("budget_tokens", 0) for each in own)
            settings["max_tokens"] = request.max_tokens + max(budgets)
        return settings


def _members_of(model: models.Model) -> Sequence[models.Model]:
    """The models that may come to answer for this one."""
    if isinstance(model, FallbackModel):
        return [member for each in model.models for member in _members_of(each)]
    return _members_of(model.wrapped) if isinstance(model, WrapperModel) else [model]


async def _relay(stream: models.StreamedResponse, listener: Listener) -> None:
    has_reported = False
    async for event in stream:
        if not has_reported and stream.usage.input_tokens:
            has_reported = True
            listener.usage(usage_of(stream.get()))
        match event:
            case (
                messages.PartStartEvent(part=messages.TextPart(content=text))
                | messages.PartDeltaEvent(delta=messages.TextPartDelta(content_delta=text))
            ) if text:
                listener(text)
            case (
                messages.PartStartEvent(part=messages.ThinkingPart(content=thought))
                | messages.PartDeltaEvent(delta=messages.ThinkingPartDelta(content_delta=thought))
            ) if thought:
                listener.reasoning(thought)


def _check_ending(response: messages.ModelResponse, usage: ModelUsage) -> None:
    details = response.provider_details or {}
    given = details.get("finish_reason")
    if response.finish_reason == "content_filter":
        reason = details.get("refusal") or given
        raise ModelError(f"The provider withheld the response: {reason}", usage=usage)
    if given == "model_context_window_exceeded":
        raise ContextOverflow("The response ran into the end of the context window.", usage=usage)
    is_unknown = given is not None and response.finish_reason is None
    if response.state != "complete" or response.finish_reason == "error" or is_unknown:
        why = f" Its finish reason is {given!r}." if given else ""
        raise ModelError(
            f"The response broke off before its end.{why}", transient=True, usage=usage
        )


def usage_of(response: messages.ModelResponse) -> ModelUsage:
    try:
        cost = response.cost().total_price
    except (LookupError, ValueError):  # no known price, or no tokens reported
        cost = Decimal(0)
    return ModelUsage(
        input_tokens=response.usage.input_tokens,
        output_tokens=response.usage.output_tokens,
        cache_read_tokens=response.usage.cache_read_tokens,
        cache_write_tokens=response.usage.cache_write_tokens,
        cost=cost,
    )


def _model_error(error: Exception, usage: ModelUsage | None, has_media: bool) -> ModelError | None:
    """None for an error that is neither the provider's nor pydantic-ai's."""
    if isinstance(error, exceptions.FallbackExceptionGroup):
        each = [_model_error(e, usage, has_media) or ModelError(str(e)) for e in error.exceptions]
        return min(each, key=_hopelessness)
    if not isinstance(error, exceptions.ModelAPIError):
        if has_media and not isinstance(error, TimeoutError | ConnectionError):
            return MediaRefused(str(error))  # it could not be converted, or fetched
        known = isinstance(error, exceptions.AgentRunError | exceptions.UserError)
        return ModelError(str(error), usage=usage) if known else None
    words = _words_in(error.body) or error.message
    if isinstance(error, exceptions.ModelContextWindowExceededError) or any(
        wording in str(error.body) for wording in _OVERFLOW_WORDS
    ):
        return ContextOverflow(words, usage=usage)
    if isinstance(error, exceptions.ModelQuotaExceededError):
        return ModelError(words, usage=usage)
    if isinstance(error, exceptions.ModelHTTPError):
        transient = error.status_code in (408, 429) or error.status_code >= 500
        about_content = error.status_code in _ABOUT_THE_CONTENT
    else:  # the connection failed or timed out, or the stream did
        transient = not isinstance(error, exceptions.ModelRequestRejectedError)
        about_content = not transient
    if has_media and about_content:
        return MediaRefused(words, usage=usage)
    return ModelError(words, transient=transient, retry_after=error.retry_after, usage=usage)


def _hopelessness(error: ModelError) -> tuple[bool, bool, float]:
    """Of the errors of several models, the one that the agent can do most about comes first."""
    has_remedy = isinstance(error, ContextOverflow | MediaRefused)
    return not has_remedy, not error.transient, error.retry_after or 0


def _words_in(body: object) -> str | None:
    if isinstance(body, dict):
        return _words_in(body.get("error") or body.get("message") or body.get("detail"))
    return body if isinstance(body, str) else None
