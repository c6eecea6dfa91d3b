"""Real providers, through pydantic-ai's direct model API. Needs the `models` extra."""

from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any, cast

from perdure import DefinitionError
from perdure._extras import needs_extra
from perdure.agent._model import (
    AssistantMessage,
    ContextOverflow,
    ModelError,
    ModelRequest,
    ModelUsage,
)

with needs_extra("models"):
    from pydantic_ai import exceptions, messages, models
    from pydantic_ai.direct import model_request_stream
    from pydantic_ai.settings import ModelSettings

    from perdure.agent._provider_messages import history_for, reply_from, tools_for

__all__ = ["PydanticAIModel"]

# Wordings that pydantic-ai does not class as an overflow: llama.cpp's, and two of Anthropic's.
_OVERFLOW_WORDS = ("exceeds the available context", "exceed context limit", "request_too_large")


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
        self._model = model
        # Or a stream that a proxy closed early would pass for a whole answer.
        with suppress(NotImplementedError):  # a FallbackModel has no profile
            profile = cast(dict[str, Any], model.profile)
            profile["openai_chat_streaming_requires_finish_reason"] = True

    async def respond(
        self, request: ModelRequest, on_text: Callable[[str], None]
    ) -> AssistantMessage:
        stream = None
        try:
            # Entering the model ties its connections to this event loop, not to the first one.
            async with (
                self._model,
                model_request_stream(
                    self._model,
                    history_for(self.name, request),
                    model_settings=self._settings(request),
                    model_request_parameters=tools_for(request),
                ) as stream,
            ):
                async for event in stream:
                    if text := _text_of(event):
                        on_text(text)
        except (exceptions.AgentRunError, exceptions.UserError) as error:
            raise _model_error(error, _usage_of(stream.get()) if stream else None) from error
        response = stream.get()
        usage = _usage_of(response)
        if response.finish_reason == "content_filter":
            details = response.provider_details or {}
            reason = details.get("refusal") or details.get("finish_reason")
            raise ModelError(f"The provider withheld the response: {reason}", usage=usage)
        if response.state != "complete" or response.finish_reason == "error":
            raise ModelError("The response broke off before its end.", transient=True, usage=usage)
        return reply_from(self.name, response, usage)

    def _settings(self, request: ModelRequest) -> ModelSettings:
        # The agent retries, with a pause that is stored.
        settings = ModelSettings(max_retries=0)
        if "cache" not in (self._model.settings or {}):
            settings["cache"] = True
        if request.max_tokens is not None:
            settings["max_tokens"] = request.max_tokens
        return settings


def _text_of(event: messages.ModelResponseStreamEvent) -> str:
    match event:
        case messages.PartStartEvent(part=messages.TextPart(content=text)):
            return text
        case messages.PartDeltaEvent(delta=messages.TextPartDelta(content_delta=text)):
            return text
    return ""


def _usage_of(response: messages.ModelResponse) -> ModelUsage:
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


def _model_error(error: Exception, usage: ModelUsage | None) -> ModelError:
    if not isinstance(error, exceptions.ModelAPIError):
        return ModelError(str(error), usage=usage)
    words = _words_in(error.body) or error.message
    if isinstance(error, exceptions.ModelContextWindowExceededError) or any(
        wording in str(error.body) for wording in _OVERFLOW_WORDS
    ):
        return ContextOverflow(words, usage=usage)
    if isinstance(error, exceptions.ModelHTTPError):
        transient = error.status_code in (408, 429) or error.status_code >= 500
    else:  # the connection failed or timed out, or the stream did
        transient = not isinstance(
            error, exceptions.ModelRequestRejectedError | exceptions.ModelQuotaExceededError
        )
    return ModelError(words, transient=transient, retry_after=error.retry_after, usage=usage)


def _words_in(body: object) -> str | None:
    if isinstance(body, dict):
        return _words_in(body.get("error") or body.get("message") or body.get("detail"))
    return body if isinstance(body, str) else None
