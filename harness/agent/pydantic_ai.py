"""Where perdure meets pydantic-ai: its models in our agent. Needs the `models` extra."""

from perdure._extras import needs_extra

with needs_extra("models"):
    from perdure.agent._provider_model import PydanticAIModel

__all__ = ["PydanticAIModel"]
