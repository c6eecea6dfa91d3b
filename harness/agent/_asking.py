"""One request to a model: how it can fail, when to try again, and what it cost."""

import random
from collections.abc import Callable

from attrs import astuple, fields

from perdure import Context, Doc, Retry, Tx
from perdure.agent._model import AssistantMessage, Model, ModelError, ModelRequest, ModelUsage

usage = Doc("agent.usage", dict[str, ModelUsage], initial=dict)

_LONGEST_RETRY_AFTER = 86_400


async def ask_model(
    context: Context, model: Model, request: ModelRequest, on_text: Callable[[str], None]
) -> AssistantMessage:
    """A complete response, or one that its length limit cut off. All else is a ModelError."""
    labels = {"gen_ai.operation.name": "chat", "gen_ai.request.model": model.name}
    with context.span(f"chat {model.name}", labels) as found:
        try:
            response = await model.respond(request, on_text)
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
        found["gen_ai.usage.input_tokens"] = response.usage.input_tokens
        found["gen_ai.usage.output_tokens"] = response.usage.output_tokens
        return response


def pause_after(error: ModelError, failures: int, retry: Retry) -> float | None:
    """The seconds until the next attempt, or None if there is to be none."""
    retried = isinstance(error, retry.on) or isinstance(error.__cause__, retry.on)
    if not (error.transient and retried and failures < retry.attempts):
        return None
    if error.retry_after is not None:
        return min(error.retry_after, _LONGEST_RETRY_AFTER)
    pause = retry.delay
    for _ in range(failures - 1):
        pause = min(pause * retry.factor, retry.max_delay)
    return min(pause * random.uniform(0.8, 1.2), retry.max_delay)


async def count_usage(context: Context, tx: Tx, model: Model, spent: ModelUsage) -> None:
    if not any(astuple(spent)):
        return
    context.record_usage(
        model.name,
        input_tokens=spent.input_tokens,
        output_tokens=spent.output_tokens,
        cost=spent.cost,
    )
    totals = await tx.doc(usage)
    before = totals.get(model.name, ModelUsage())
    totals[model.name] = ModelUsage(
        **{f.name: getattr(before, f.name) + getattr(spent, f.name) for f in fields(ModelUsage)}
    )
