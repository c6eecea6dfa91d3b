"""From a model's name to the model."""

import os
from functools import lru_cache

from perdure import DefinitionError
from perdure.agent._model import Model

_FORM = 'Name a provider and a model, as in "anthropic:NAME" or "openai-chat:NAME".'


def resolve_model(model: Model | str) -> Model:
    """Raises DefinitionError for an unknown model, a missing key or a missing extra."""
    if isinstance(model, str):
        return _model_named(model, frozenset(os.environ.items()))
    if not all(hasattr(model, member) for member in ("name", "context_window", "respond")):
        raise DefinitionError(
            f"A {type(model).__name__} is not a Model, which has `name`, `context_window` and"
            " `respond`. Wrap a model of pydantic-ai in perdure.agent.pydantic_ai.PydanticAIModel."
        )
    return model


@lru_cache
def _model_named(name: str, environment: frozenset[tuple[str, str]]) -> Model:
    """Providers read their keys and addresses from the environment, so it is part of the key."""
    provider, _, model_name = name.partition(":")
    if not (provider and model_name):
        raise DefinitionError(f"Unknown model {name!r}. {_FORM}")
    try:
        # Imported late, because it is optional and slow to load.
        from pydantic_ai.models import infer_model

        from perdure.agent.pydantic_ai import PydanticAIModel

        return PydanticAIModel(infer_model(name), name=name)
    except ImportError as error:
        raise DefinitionError(
            f"Model {name!r} needs a package that is not installed: {error}\n"
            "For Anthropic and OpenAI, run `pip install '.[models]'` in your clone of perdure."
        ) from error
    except Exception as error:  # each provider's SDK has errors of its own
        # What follows is advice on pydantic-ai's own Agent, which would mislead here.
        reason = str(error).partition(" To try Pydantic AI")[0]
        raise DefinitionError(f"Model {name!r} cannot be used. {reason}") from error
