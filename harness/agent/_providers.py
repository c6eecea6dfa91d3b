"""From a model's name to the model."""

from perdure import DefinitionError
from perdure.agent._model import Model


def resolve_model(model: Model | str) -> Model:
    """Raises DefinitionError for an unknown model, a missing key or a missing extra."""
    if isinstance(model, str):
        raise DefinitionError(f"Unknown model: {model}")
    return model
