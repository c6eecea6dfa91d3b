"""Where perdure meets pydantic-ai: its models in our agent, and its agents in our functions."""

from perdure._extras import needs_extra

with needs_extra("models"):
    from perdure.agent._durability import PerdureDurability
    from perdure.agent._provider_model import PydanticAIModel

__all__ = ["PerdureDurability", "PydanticAIModel"]
